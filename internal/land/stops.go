package land

import (
	"felipe/internal/loop"
	"felipe/internal/plan"
)

// stopped is the step for a head that has only a stop in its way. Land waits for as long as that lasts, unless
// only an operator's answer in the queue could end it.
func stopped(b plan.Blocker) step {
	if len(plan.Blockers{b}.NeedOperator()) > 0 {
		return step{outcome: loop.Held, says: "nothing is left to fix, and " + b.Says + ", so a person merges it"}
	}
	return waiting(b.Says).on(onBase)
}

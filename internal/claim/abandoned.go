package claim

import "sync"

// Abandoned are a runner's own claims that an outage kept it from confirming or releasing. Others wait for those to
// expire, but the runner knows that nobody is at work under them. The zero value is ready, and nil remembers none.
type Abandoned struct{ leases sync.Map }

func (a *Abandoned) add(r record) {
	if a != nil {
		a.leases.Store(r.Lease, true)
	}
}

func (a *Abandoned) has(r record) bool {
	if a == nil {
		return false
	}
	_, found := a.leases.Load(r.Lease)
	return found
}

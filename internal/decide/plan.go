package decide

import (
	"fmt"
	"slices"

	"felipe/hitl"
	"felipe/internal/loop"
	"felipe/internal/pull"
	"felipe/internal/queue"
	"felipe/persona"
)

// settled says why a thread needs no decision, going by its comments alone. It returns no outcome for
// one that may.
func settled(t *queue.Thread) (loop.Outcome, string) {
	switch {
	case t.Err != nil:
		return loop.Failed, t.Err.Error()
	case t.Stranger:
		return loop.Skipped, "no operator or App opened or labelled this issue"
	case t.Problem.Key == "" && t.PR.State != pull.Open:
		return loop.Skipped, "the PR is no longer open"
	}
	switch t.Phase {
	case hitl.Undecided, hitl.Afresh:
		return "", ""
	case hitl.Deferred:
		if t.Problem.Key != "" && t.Problem.Key == t.Notice.Key {
			return loop.Skipped, deferredAlready(t)
		}
		return "", ""
	case hitl.Ordered, hitl.Moved:
		if !t.Order.Own {
			return loop.Skipped, t.Order.By + " has decided: " + t.Order.String()
		}
		if t.Phase == hitl.Moved || t.Orphaned() {
			return "", ""
		}
		return loop.Skipped, "already decided: " + t.Order.String()
	}
	return loop.Skipped, map[hitl.Phase]string{
		hitl.Held: "an operator holds it", hitl.Questioned: "it waits for an operator's clear answer", hitl.Done: "it is done",
		hitl.Reserved: "an operator reopened it", hitl.Failed: "its decision could not be carried out, and it waits for an operator",
	}[t.Phase]
}

func deferredAlready(t *queue.Thread) string {
	if t.Notice.Kind == hitl.KindAdvice {
		return "already recommended: " + t.Notice.Decision.String()
	}
	return "already deferred"
}

// premature says why the facts call for no comment yet, or for no second one.
func premature(t *queue.Thread, f persona.Facts, policy persona.Policy, advise bool) (loop.Outcome, string) {
	unsettled := ""
	if f.Checks == persona.ChecksRunning {
		unsettled = "its checks are still running"
	} else if f.Mergeability == persona.MergeUnknown {
		unsettled = "GitHub has not said yet whether it conflicts"
	} else if i := slices.IndexFunc(f.Rivals, func(r persona.Rival) bool { return r.Identical && r.Unsettled }); i >= 0 {
		unsettled = fmt.Sprintf("PR %d has the same patch, and its checks are still running", f.Rivals[i].Number)
	}
	// Advice lapses when the owner turns ADVISE off: they now want decisions.
	standing := t.Phase == hitl.Deferred && (advise || t.Notice.Kind != hitl.KindAdvice)
	switch {
	case standing && (unsettled != "" || slices.Equal(t.Notice.Allowed, policy.Judge(f).Allowed)):
		return loop.Skipped, deferredAlready(t)
	case unsettled != "" && !policy.Stale(f):
		return loop.Waiting, unsettled
	}
	return "", ""
}

// overtaken reports whether anybody spoke, or the PR moved, between two readings of a thread.
func overtaken(was, is *queue.Thread) bool {
	return was.Phase != is.Phase || was.Replies != is.Replies || len(was.Rulings) != len(is.Rulings) ||
		was.Problem != is.Problem || was.PR.State != is.PR.State || !was.PR.Is(is.PR.Target)
}

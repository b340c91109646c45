package backtest

import (
	"fmt"
	"math"
	"strings"

	"felipe/hitl"
	"felipe/internal/loop"
	"felipe/internal/text"
)

// wilson is the 95% score interval of a share. Unlike the normal approximation, it does not shrink to
// a point when a small sample is all right.
func wilson(hits, n int) (low, high float64) {
	const z = 1.959964
	k, total := float64(hits), float64(n)
	centre, spread := k+z*z/2, z*math.Sqrt(k*(total-k)/total+z*z/4)
	return max((centre-spread)/(total+z*z), 0), min((centre+spread)/(total+z*z), 1)
}

func share(hits, n int) string {
	return fmt.Sprintf("%.0f%% (%d of %d)", 100*float64(hits)/float64(n), hits, n)
}

func estimate(hits, n int) string {
	low, high := wilson(hits, n)
	return fmt.Sprintf("%s, 95%% interval %.0f%% to %.0f%%", share(hits, n), 100*low, 100*high)
}

// A tally counts results. Those that failed or were skipped are in no share.
type tally struct {
	failed, skipped, deferred, tokens      int
	decided, agreed, merged                int // the last two are among the decided
	approvals                              int
	wrongApprovals, wrongDenials, sentBack []Result
}

func (t *tally) add(r Result) {
	t.tokens += r.Tokens
	verb := hitl.Verb(r.Decision)
	switch {
	case r.Outcome == loop.Failed:
		t.failed++
		return
	case r.Outcome == loop.Skipped:
		t.skipped++
		return
	case r.Outcome == loop.Deferred:
		t.deferred++
		return
	case r.Outcome == Agreed:
		t.agreed++
	case verb.Approves():
		t.wrongApprovals = append(t.wrongApprovals, r)
	case verb == hitl.Deny:
		t.wrongDenials = append(t.wrongDenials, r)
	default:
		t.sentBack = append(t.sentBack, r)
	}
	if t.decided++; r.merged() {
		t.merged++
	}
	if verb.Approves() {
		t.approvals++
	}
}

// Summary is the figures of a backtest, and the decisions that people contradicted.
func Summary(results []Result) string {
	var t tally
	for _, r := range results {
		t.add(r)
	}
	var b strings.Builder
	figure := func(name, value string) { fmt.Fprintf(&b, "%-26s%s\n", name, value) }
	replayed := t.decided + t.deferred
	figure("Replayed", text.Count(replayed, "pull request"))
	if t.failed > 0 {
		figure("Failed", fmt.Sprintf("%d more, left out of the figures", t.failed))
	}
	if t.skipped > 0 {
		figure("Skipped", fmt.Sprintf("%d more, which may have been merged by hand", t.skipped))
	}
	if replayed > 0 {
		figure("Decided without a person", estimate(t.decided, replayed))
	}
	if t.decided > 0 {
		figure("Agreement on those", estimate(t.agreed, t.decided))
		majority, hits := "merge", t.merged
		if closed := t.decided - t.merged; closed > hits {
			majority, hits = "close", closed
		}
		figure("Baseline: always "+majority, share(hits, t.decided))
	}
	if t.approvals > 0 {
		figure("Approvals people closed", estimate(len(t.wrongApprovals), t.approvals))
	}
	figure("Tokens used", fmt.Sprint(t.tokens))

	list := func(title string, wrong []Result) {
		fmt.Fprintf(&b, "\n%s: %d\n", title, len(wrong))
		for _, r := range wrong {
			fmt.Fprintf(&b, "  %s\n    %s\n", text.Line(r.URL), text.Line(r.Reason))
		}
	}
	if t.decided > 0 {
		list("Wrong approvals (people closed them)", t.wrongApprovals)
		list("Wrong denials (people merged them)", t.wrongDenials)
	}
	if len(t.sentBack) > 0 {
		list("Split or sent back (people merged them as they were)", t.sentBack)
	}
	return b.String()
}

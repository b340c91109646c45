// Package report sums up what Felipe did in a period, from the markers in the queue's issues.
//
// It needs no journal, so every machine gives the same figures. [Load] reads, and the rest is pure.
package report

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"felipe/hitl"
	"felipe/internal/config"
	"felipe/internal/github"
	"felipe/internal/loop"
	"felipe/internal/queue"
)

// A Report covers one period. Its JSON form is that of --json.
type Report struct {
	Queue string    `json:"queue"`
	Repo  string    `json:"repo,omitempty"` // the only one that is counted
	Since time.Time `json:"since"`
	Until time.Time `json:"until"`

	Kinds      map[string]int `json:"by_kind"`
	Issues     int            `json:"issues"`           // on which anybody decided in the period
	Alone      int            `json:"without_a_person"` // those of them that have needed no operator
	UnderWay   int            `json:"under_way"`        // those of Alone that are still open
	Overridden int            `json:"overridden"`       // decisions and recommendations, the undone ones too
	Undone     int            `json:"undone"`
	Waits      []int          `json:"seconds_in_queue"` // of each issue that closed, shortest first
	Open       int            `json:"open"`
	Tokens     int            `json:"tokens"`

	Decisions []Decision `json:"decisions"` // newest first
	Breaks    []Break    `json:"breaks"`    // newest first
	Unread    []string   `json:"unread,omitempty"`
}

// A Decision is one of Felipe's rulings. Its outcome is what became of it.
type Decision struct {
	loop.Item
	Kind       string    `json:"kind"`
	At         time.Time `json:"at"`
	Overridden bool      `json:"overridden"`
	Remark     string    `json:"remark,omitempty"`
	IssueURL   string    `json:"issue_url"`
	PRURL      string    `json:"pr_url,omitempty"`
}

// advice is the kind of a decision that was only recommended: under FELIPE_ADVISE, or the brake.
const advice = "advice"

var kinds = []string{"approve", "approve rebase", "deny", "split", "custom", "rerun", "defer", advice}

// Load reads the queue, or the part of it that the glob repo matches.
// A thread that cannot be read is named in Unread, and fails nothing else.
func Load(ctx context.Context, gh *github.Client, cfg *config.Settings, period Period, repo string) (Report, error) {
	q := queue.New(gh, cfg)
	open, err := q.Open(ctx)
	if err != nil {
		return Report{}, err
	}
	now := gh.Now().UTC().Truncate(time.Second) // GitHub's, now that it has answered
	r := Report{
		Queue:     cfg.QueueRepo,
		Since:     period.Start(now),
		Until:     now,
		Kinds:     map[string]int{},
		Waits:     []int{},
		Decisions: []Decision{},
	}
	r.Breaks = []Break{}
	closed, err := q.Closed(ctx, r.Since)
	if err != nil {
		return Report{}, err
	}
	r.Repo = repo
	threads := queue.InRepo(slices.Concat(closed, open), repo)
	broke := brokeBase(threads)
	for _, t := range threads {
		r.add(t, broke(t.PR.Target))
	}
	slices.SortStableFunc(r.Breaks, func(a, b Break) int { return b.At.Compare(a.At) })
	slices.Sort(r.Waits)
	slices.Reverse(r.Decisions)
	slices.SortStableFunc(r.Decisions, func(a, b Decision) int { return b.At.Compare(a.At) })
	return r, nil
}

func (r *Report) add(t *queue.Thread, brokeBase bool) {
	issue := t.Issue
	switch {
	case t.Err != nil:
		r.Unread = append(r.Unread, fmt.Sprintf("%s: %s", issue.Ref, t.Err))
		return
	case t.Stranger:
		return
	case t.Alarm != nil:
		r.addBreak(t)
		return
	case !issue.Open && t.PR.Head == "" && len(t.Rulings) == 0:
		return // Felipe never wrote on it: it is from before Felipe's time, or part of an open thread
	case issue.Open:
		r.Open++
	case !issue.ClosedAt.Before(r.Since):
		r.Waits = append(r.Waits, int(t.Waited(issue.ClosedAt).Seconds()))
	}
	decided := !t.Order.At.Before(r.Since)
	for i, ruling := range t.Rulings {
		if ruling.At.Before(r.Since) {
			continue
		}
		d := describe(t, i)
		if brokeBase && d.Outcome == loop.Merged {
			d.Outcome = "merged, and broke the base"
		}
		decided, r.Decisions, r.Tokens = true, append(r.Decisions, d), r.Tokens+d.Tokens
		if r.Kinds[d.Kind]++; d.Overridden {
			r.Overridden++
		}
		if d.Outcome == loop.Undone {
			r.Undone++
		}
	}
	if !decided {
		return
	}
	if r.Issues++; alone(t) && !brokeBase {
		if r.Alone++; issue.Open {
			r.UnderWay++
		}
	}
}

// alone reports whether Felipe decided last, no operator did, and nothing is left for one to do.
func alone(t *queue.Thread) bool {
	n := len(t.Rulings)
	if n == 0 || t.Rulings[n-1].Kind != hitl.KindDecision || !t.Order.Own ||
		slices.ContainsFunc(t.Rulings, func(r hitl.Ruling) bool { return r.Answer.Verb != "" }) {
		return false
	}
	if t.Phase == hitl.Done {
		return t.Notice.Re != 0 // otherwise somebody else merged or closed the PR
	}
	return !slices.Contains([]hitl.Phase{hitl.Held, hitl.Questioned, hitl.Reserved, hitl.Failed}, t.Phase)
}

func describe(t *queue.Thread, i int) Decision {
	r, issue := t.Rulings[i], t.Issue
	d := Decision{
		Kind:       string(r.Verb),
		At:         r.At,
		Overridden: r.Overridden(),
		Remark:     r.Remark,
		IssueURL:   issue.URL,
		Item: loop.Item{
			Issue:    issue.Ref.Number,
			PR:       r.PR.String(),
			Head:     r.Head,
			Decision: string(r.Verb),
			Detail:   r.Detail,
			Reason:   r.Reason,
			Outcome:  outcome(t, i),
			Tokens:   r.Tokens,
		},
	}
	if r.Kind != hitl.KindDecision && r.Verb != hitl.Defer {
		d.Kind = advice
	}
	path := fmt.Sprintf("%s/issues/%d", issue.Ref.Repo, issue.Ref.Number)
	if server, ok := strings.CutSuffix(issue.URL, path); ok && d.PR != "" {
		d.PRURL = fmt.Sprintf("%s%s/pull/%d", server, r.PR.Repo, r.PR.Number)
	}
	return d
}

func outcome(t *queue.Thread, i int) loop.Outcome {
	switch r := t.Rulings[i]; {
	case r.Overridden() && r.Answer.Verb == hitl.Undo && t.Undone:
		return loop.Undone
	case r.Overridden():
		return loop.Outcome("overridden: " + r.Answer.Verb)
	case i < len(t.Rulings)-1:
		return "superseded"
	case t.Phase == hitl.Done && r.Kind == hitl.KindDecision && t.Notice.Re != 0:
		return loop.Outcome(t.Notice.Key)
	case t.Phase == hitl.Done:
		return loop.Outcome(t.Notice.Key + " by a person")
	case !t.Issue.Open:
		return "issue closed"
	}
	return cmp.Or(map[hitl.Phase]loop.Outcome{
		hitl.Ordered:   "under way",
		hitl.Afresh:    "under way",
		hitl.Undecided: "void",
		hitl.Moved:     "void",
		hitl.Deferred:  "waits for a person",
	}[t.Phase], loop.Outcome(t.Phase))
}

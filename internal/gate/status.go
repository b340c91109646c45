package gate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"felipe/hitl"
	"felipe/internal/github"
	"felipe/internal/pull"
	"felipe/internal/text"
)

// A Status is what stands between a pull request and its merge. Its JSON form is the output of --json.
type Status struct {
	PR       string   `json:"pr"`
	Head     string   `json:"head"`
	State    string   `json:"state"` // blocked, ready, merged or closed
	Blockers []string `json:"blockers"`
	Notes    []string `json:"notes"` // what does not block, but may explain why nothing happens
}

// ReadStatus reads a pull request and the rules of its base.
func ReadStatus(ctx context.Context, gh *github.Client, ref hitl.Ref) (Status, error) {
	pr, err := gh.SettledSnapshot(ctx, ref)
	if err != nil {
		return Status{}, err
	}
	rules, err := gh.Rules(ctx, pr)
	if err != nil {
		return Status{}, err
	}
	said, err := gh.Conversation(ctx, pr.PR)
	if err != nil {
		return Status{}, err
	}
	return assess(pr, rules, said), nil
}

func assess(pr pull.Snapshot, rules pull.Rules, said pull.Conversation) Status {
	s := Status{
		PR:       pr.PR.String(),
		Head:     pr.Head,
		State:    strings.ToLower(string(pr.State)),
		Blockers: []string{},
		Notes:    []string{},
	}
	if pr.State != pull.Open {
		return s
	}
	for _, b := range pr.Blockers() {
		if b.Cause != pull.ChecksPending && b.Cause != pull.RuleUnmet { // those are spelt out below
			s.add(true, "%s", b.Says)
		}
	}
	s.checks(pr, rules)
	s.reviews(pr, rules, said)
	for _, t := range said.Threads {
		if first := t.Comments[0]; !t.Resolved && rules.ResolveThreads {
			s.add(true, "the thread by %s on %s:%d is open: %s",
				cmp.Or(first.Author, "ghost"), t.Path, t.Line, first.URL)
		}
	}
	switch {
	case len(s.Blockers) > 0 || pr.MergeState != pull.Blocked:
	case pr.NeedsReview:
		s.add(true, "GitHub wants another review: "+
			"a code owner's, or one of the last push by somebody who did not push it")
	default:
		s.add(true, "GitHub blocks it by a rule that Felipe does not read, "+
			"such as signed commits or a deployment: see %s", pr.URL)
	}

	s.State = "ready"
	if len(s.Blockers) > 0 {
		s.State = "blocked"
	}
	if rules.Approvals == 0 && len(rules.Checks) == 0 {
		s.add(false, "no rule asks for approvals or checks on %s: see 'felipe gate rules apply'", pr.Base)
	}
	if pr.Queued {
		s.add(false, "it is in the merge queue")
	} else if pr.AutoMergeBy == "" {
		s.add(false, "auto-merge is off, so GitHub will not merge it by itself: see 'felipe land --auto-merge'")
	}
	return s
}

func (s *Status) add(blocks bool, format string, args ...any) {
	line := text.Line(fmt.Sprintf(format, args...))
	if blocks {
		s.Blockers = append(s.Blockers, line)
	} else {
		s.Notes = append(s.Notes, line)
	}
}

func (s *Status) checks(pr pull.Snapshot, rules pull.Rules) {
	if !pr.Checks.Read {
		s.add(len(rules.Checks) > 0 && pr.MergeState == pull.Blocked,
			"this token cannot read the checks, so they may not have passed")
		return
	}
	for _, name := range pr.Checks.Missing(rules.Checks) {
		s.add(true, "the required check %q has not reported on %.7s", name, pr.Head)
		if name == pull.CIStatus {
			s.add(false, "%s", PublicNote)
		}
	}
	ends := map[pull.Result]string{
		pull.Fail:      "failed",
		pull.Running:   "is still running",
		pull.Cancelled: "was cancelled",
	}
	for _, c := range pr.Checks.With(pull.Fail, pull.Running, pull.Cancelled) {
		required, kind, how := pull.Has(rules.Checks, c.Name), "optional", ends[c.Result]
		if required {
			kind = "required"
		}
		if c.Summary != "" {
			how += ": " + text.Head(c.Summary, 200)
		}
		s.add(required, "the %s check %q %s", kind, c.Name, how)
	}
}

func (s *Status) reviews(pr pull.Snapshot, rules pull.Rules, said pull.Conversation) {
	var approvers, standing []string
	for _, o := range pr.Opinions {
		standing = append(standing, o.Author)
		switch counts := o.Writer || pull.IsApp(o.Author); {
		case !counts:
			s.add(false, "the review by %s does not count, as that account cannot push", o.Author)
		case o.Approves:
			approvers = append(approvers, o.Author)
		default:
			s.add(true, "%s requested changes on %.7s", o.Author, o.Head)
		}
	}
	if len(approvers) < rules.Approvals {
		from := ""
		if len(approvers) > 0 {
			from = ", from " + text.List(approvers, 5)
		}
		s.add(true, "it has %d of %s%s", len(approvers), text.Count(rules.Approvals, "approval"), from)
		for _, r := range slices.Backward(said.Reviews) {
			if r.State != "DISMISSED" || pull.Has(standing, r.Author) {
				continue
			}
			standing = append(standing, r.Author)
			// GitHub keeps no trace on a dismissed review of what it said.
			what := "review"
			if m, ok := r.Marker(r.Author); ok && m.Key == string(hitl.Approve) {
				what = "approval"
			}
			s.add(true, "the %s of %.7s by %s was dismissed", what, r.Head, r.Author)
		}
	}
	if len(pr.Requested) > 0 {
		s.add(false, "a review is awaited from %s", text.List(pr.Requested, 5))
	}
}

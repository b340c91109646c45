package review

import (
	"slices"
	"strings"

	"felipe/hitl"
	"felipe/internal/github"
	"felipe/internal/pull"
)

// kindReview marks a review. By is the reviewer's name, Key the verdict, and Reason the status's words.
const kindReview hitl.Kind = "review"

// A verdict is how a review ends. Markers store it.
type verdict string

const (
	approve        verdict = "approve"
	requestChanges verdict = "request changes"
	withhold       verdict = "comment" // nothing blocks, but a person must approve
)

func (v verdict) event() string {
	switch v {
	case approve:
		return "APPROVE"
	case requestChanges:
		return "REQUEST_CHANGES"
	case withhold:
	}
	return "COMMENT"
}

// state is the commit status. A withheld approval is not left pending, which would say that waiting helps.
func (v verdict) state() string {
	switch v {
	case approve:
		return "success"
	case requestChanges:
		return "failure"
	case withhold:
	}
	return "error"
}

// An identity is one reviewer: an account, under a name. The reviewer in CI has no name.
type identity struct{ login, name string }

// context names the reviewer's status, and its claims.
func (id identity) context() string {
	if id.name == "" {
		return pull.CIStatus
	}
	return pull.RoomStatusPrefix + id.name
}

// A view is a pull request and all that was said on it.
type view struct {
	pull.Snapshot
	said pull.Conversation
}

// A posted is one of the reviewer's own reviews.
type posted struct {
	pull.Review
	marker hitl.Marker
}

// reviewOf finds the review of the PR's present head and base. Only the reviewer's newest can be it: GitHub
// goes by that one, also when a branch has been pushed back to an earlier head.
func (id identity) reviewOf(v view) (posted, bool) {
	for _, r := range slices.Backward(v.said.Reviews) {
		if m, ok := r.Marker(id.login); ok && m.Kind == kindReview && strings.EqualFold(m.By, id.name) {
			return posted{r, m}, m.Is(v.Target) && r.Head == v.Head
		}
	}
	return posted{}, false
}

// notReviewed starts the status of a run that failed. Its review may have landed all the same.
const notReviewed = "Not reviewed: "

// status is the reviewer's own status on the head, if it has one other than that of a failed run.
func (id identity) status(v view) (pull.Result, bool) {
	for _, c := range v.Checks.List {
		if c.Source == "" && strings.EqualFold(c.Name, id.context()) {
			return c.Result, !strings.HasPrefix(c.Summary, notReviewed)
		}
	}
	return pull.Fail, false
}

// A trigger is why the reviewer looks at a PR, beyond a review request on it.
type trigger struct {
	named   bool // on the command line
	again   bool // even if its review was dismissed
	settled bool // this process has seen to its status before
}

// A step is what a PR needs from the reviewer. The zero value is nothing.
type step struct {
	review   bool
	mend     *github.CommitStatus // the status that its review should have had
	withdraw bool                 // a request for the review that it already has
	why      string               // there is no new review
}

func (id identity) next(v view, c trigger) step {
	done, reviewed := id.reviewOf(v)
	result, reported := id.status(v)
	requested, pending := pull.Has(v.Requested, id.login), result == pull.Running
	dismissed, unreadable := done.State == "DISMISSED", !reported && !v.Checks.Read
	// A new base is a new diff, but the head keeps its status and may keep its approval.
	retargeted := !reviewed && done.Head == v.Head
	switch {
	case v.State != pull.Open:
		return step{why: "it is " + strings.ToLower(string(v.State))}
	case strings.EqualFold(v.Author, id.login):
		return step{why: "it is by " + id.login + ", and GitHub lets no account review its own PR: " +
			"give the reviewer another account's token"}
	// Pending with no review is a run that is still at work, or one that died. The claim tells which.
	case !reviewed && (c.named || requested || pending), retargeted, reviewed && dismissed && (c.again || requested):
		return step{review: true}
	case !reviewed:
		return step{why: "its review is not requested"}
	case dismissed:
		// Somebody took the verdict away on purpose, so it does not come back unasked.
		s := step{why: "the review of this head was dismissed: request another, or pass --again"}
		if pending || !reported && !unreadable {
			s.mend = &github.CommitStatus{
				Context:     id.context(),
				State:       "error",
				Description: "The review was dismissed",
			}
		}
		return s
	}
	s, given := step{withdraw: requested, why: "this head is already reviewed"}, verdict(done.marker.Key)
	// On a head that was left to a person, a passing status is that person's answer. So a token that cannot
	// read checks leaves that one alone, and repeats any other only once.
	if unreadable && (given == withhold || c.settled) {
		return s
	}
	contradicts := given == approve && result != pull.Pass || given == requestChanges && result == pull.Pass
	if pending || !reported || contradicts {
		s.mend = &github.CommitStatus{Context: id.context(), State: given.state(), Description: done.marker.Reason}
	}
	return s
}

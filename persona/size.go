package persona

import (
	"fmt"
	"slices"

	"felipe/hitl"
	"felipe/internal/text"
)

// sizeLimit is the size from which nothing is approved without a full review. A conflict has a limit of its own, as a
// model will rewrite the lines in it.
func (p Policy) sizeLimit(f Facts, verb hitl.Verb) int {
	switch {
	case verb == hitl.Approve:
		return p.ApproveMaxLines
	case f.Mergeability == Conflicting:
		return p.RebaseMaxLines
	}
	return max(p.RebaseMaxLines, p.ApproveMaxLines)
}

func resolvesConflict(f Facts, verb hitl.Verb) bool {
	return verb == hitl.ApproveRebase && f.Mergeability == Conflicting
}

// Reviews reports whether a PR of this size can get a full review.
func (p Policy) Reviews(lines int) bool { return lines < p.ReviewMaxLines }

// NeedsReview reports whether an approval may stand only after the whole diff has had a full review.
func (p Policy) NeedsReview(f Facts, verb hitl.Verb) bool {
	large := f.Lines >= p.ApproveMaxLines
	if resolvesConflict(f, verb) { // the new head is decided afresh, and reviewed then
		large = f.Lines >= p.RebaseMaxLines
	}
	return verb.Approves() && p.Reviews(f.Lines) && (large || len(f.Overflow) > 0)
}

func (p Policy) sizeRule(f Facts, verb hitl.Verb) Rule {
	limit, size, review := p.sizeLimit(f, verb), text.Count(f.Lines, "line"), ""
	if f.Lines >= limit && p.ReviewMaxLines > limit && !resolvesConflict(f, verb) {
		limit, review = p.ReviewMaxLines, ", the limit with a full review"
	}
	return rule("size", []hitl.Verb{verb}, f.Lines < limit,
		fmt.Sprintf("%s is under %d%s", size, limit, review), fmt.Sprintf("%s is not under %d%s", size, limit, review))
}

func (p Policy) unreadRule(f Facts) Rule {
	unseen := f.Unseen
	if !p.Reviews(f.Lines) {
		unseen = slices.Concat(unseen, f.Overflow)
	}
	return rule("unread", approvals, len(unseen) == 0,
		"all of its diff can be read", "the change to "+text.List(unseen, 3)+" cannot be read in full")
}

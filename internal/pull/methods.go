package pull

import "slices"

// A Method is a way to merge, in the REST API's word.
type Method string

// In the order that Felipe prefers: a squash keeps an agent's trial and error out of the history.
const (
	Squash      Method = "squash"
	MergeCommit Method = "merge"
	Rebase      Method = "rebase"
)

// Method picks a way to merge that both the repository and the rules allow. wanted is the owner's, and may be empty.
func (s Snapshot) Method(rules Rules, wanted Method) (Method, bool) {
	preferred := []Method{wanted, Squash, MergeCommit, Rebase}
	if s.LongLived { // any other would make each later PR from it conflict
		preferred = slices.Insert(preferred, 0, MergeCommit)
	}
	for _, m := range preferred {
		unsigned := m == Rebase && rules.Signatures // GitHub cannot sign what it rebases
		if slices.Contains(s.Methods, m) && !slices.Contains(rules.Forbidden, m) && !unsigned {
			return m, true
		}
	}
	return "", false
}

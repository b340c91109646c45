package pull

import "time"

// An ActKind is the kind of an [Act].
type ActKind int

// The deeds that can start or end a stop.
const (
	Labelled ActKind = iota + 1
	Unlabelled
	Retitled
	AskedReview
	UnaskedReview
	Reviewed
	Armed    // auto-merge
	Disarmed // by hand; GitHub's and Felipe's own switching off is no act
	Enqueued // in the merge queue
	Dequeued // by hand, as for Disarmed
	Disliked // a thumbs-down
)

// Team stands for any team among those who are asked for a review. A token needs a further scope to learn its name.
const Team = "a team"

// An Act is something that somebody did on a pull request, other than to comment.
type Act struct {
	Deed ActKind
	By   string // empty for a deleted account
	At   time.Time
	What string // the label, the new title, or the reviewer, who is empty if it is a team
	Was  string // the old title
}

// HandsOver reports whether the act has GitHub merge the pull request by itself.
func (a Act) HandsOver() bool { return a.Deed == Armed || a.Deed == Enqueued }

// TakesBack reports whether the act undoes one that [Act.HandsOver].
func (a Act) TakesBack() bool { return a.Deed == Disarmed || a.Deed == Dequeued }

// HandOvers lists the acts that had GitHub merge the pull request. Where auto-merge put it in the merge queue, only
// the arming counts.
func (s Snapshot) HandOvers() []Act {
	var all []Act
	var last Act
	for _, a := range s.Acts {
		followsArming := a.Deed == Enqueued && last.Deed == Armed && (a.By == last.By || IsApp(a.By))
		if a.HandsOver() && !followsArming {
			all = append(all, a)
		}
		if a.HandsOver() || a.TakesBack() {
			last = a
		}
	}
	return all
}

// HandOver is the last of those. It is zero if the timeline shows none.
func (s Snapshot) HandOver() Act {
	if all := s.HandOvers(); len(all) > 0 {
		return all[len(all)-1]
	}
	return Act{}
}

package pull

import "time"

// A Deed is the kind of an [Act].
type Deed int

// The deeds that can start or end a stop.
const (
	Labelled Deed = iota + 1
	Unlabelled
	Retitled
	AskedReview
	UnaskedReview
	Reviewed
	Armed    // auto-merge
	Disarmed // by hand; GitHub's and Felipe's own switching off is no act
	Disliked // a thumbs-down
)

// Team stands for any team among those who are asked for a review. A token needs a further scope to learn its name.
const Team = "a team"

// An Act is something that somebody did on a pull request, other than to comment.
type Act struct {
	Deed Deed
	By   string // empty for a deleted account
	At   time.Time
	What string // the label, the new title, or the reviewer, who is empty if it is a team
	Was  string // the old title
}

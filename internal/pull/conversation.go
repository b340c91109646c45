package pull

import (
	"slices"
	"strings"
	"time"

	"felipe/hitl"
)

// A Comment is on an issue, a pull request or a review thread.
type Comment struct {
	ID       int64
	Author   string
	Body     string
	URL      string
	At       time.Time
	EditedAt time.Time // zero if never
	Editor   string
	ViaEmail bool
	Review   int64 // that a review comment belongs to
}

// Marker reads the comment's marker, if Felipe wrote it as login and nobody has edited it since.
func (c Comment) Marker(login string) (hitl.Marker, bool) {
	if !strings.EqualFold(c.Author, login) || !c.EditedAt.IsZero() {
		return hitl.Marker{}, false
	}
	return hitl.ParseMarker(c.Body)
}

// A Review is a submitted review.
type Review struct {
	Comment
	State string // APPROVED, CHANGES_REQUESTED, COMMENTED or DISMISSED
	Head  string
}

// A Thread is a discussion on a line of the diff.
type Thread struct {
	ID       string // GraphQL's
	Path     string
	Line     int // where it was, if it is outdated
	Resolved bool
	Outdated bool
	Comments []Comment
}

// A Conversation is all that was said on a pull request, oldest first.
type Conversation struct {
	Comments []Comment
	Reviews  []Review
	Threads  []Thread
	Dislikes []Act // of the pull request itself
}

// All lists what was said, wherever it stands.
func (c Conversation) All() []Comment {
	all := slices.Clone(c.Comments)
	for _, r := range c.Reviews {
		all = append(all, r.Comment)
	}
	for _, thread := range c.Threads {
		all = append(all, thread.Comments...)
	}
	return all
}

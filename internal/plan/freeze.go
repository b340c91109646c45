package plan

import (
	"fmt"
	"time"
)

// A Freeze is a time in which nothing is merged, closed or split unasked in a repository.
type Freeze struct {
	By     string
	From   time.Time
	Until  time.Time // zero if it lasts until it is lifted
	Lifted bool      // it has ended, whatever the clock says
}

// Lasts reports whether the freeze has yet to end.
func (f Freeze) Lasts(now time.Time) bool {
	return !f.Lifted && (f.Until.IsZero() || now.Before(f.Until))
}

// Freezes are those of one repository, past ones too, oldest first.
type Freezes []Freeze

// Current is the freeze in force that lasts longest.
func (fs Freezes) Current(now time.Time) (current Freeze, frozen bool) {
	for _, f := range fs {
		longer := !frozen || f.Until.IsZero() || !current.Until.IsZero() && f.Until.After(current.Until)
		if f.Lasts(now) && longer {
			current, frozen = f, true
		}
	}
	return current, frozen
}

func isFrozen(s subject) string { return s.frozen() }

// frozen names the freeze in force, if there is one.
func (v View) frozen() string {
	f, frozen := v.Freezes.Current(v.Now)
	until := "until an operator unfreezes it"
	if !f.Until.IsZero() {
		until = "until " + f.Until.UTC().Format(time.DateOnly)
	}
	return when(frozen, fmt.Sprintf("%s has frozen the repository %s", f.By, until))
}

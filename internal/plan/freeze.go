package plan

import (
	"fmt"
	"strings"
	"time"

	"felipe/hitl"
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

func freezes(v View) []Period {
	var periods []Period
	for _, f := range v.Freezes {
		until := "until an operator unfreezes it in the inbox"
		if !f.Until.IsZero() {
			until = "until " + f.Until.UTC().Format(time.DateOnly)
		}
		s := Period{Says: fmt.Sprintf("%s has frozen the repository %s", f.By, until), Since: f.From}
		if !f.Lasts(v.Now) {
			s.Until = f.Until
		}
		periods = append(periods, s)
	}
	return periods
}

// frozenOrder reports whether a freeze holds up the standing order.
func (v View) frozenOrder() bool {
	_, frozen := v.Freezes.Current(v.Now)
	o := v.Order
	return frozen && o.Own && (o.Verb.Approves() || o.Verb == hitl.Deny || o.Verb == hitl.Split)
}

// restsInFreeze spares each pass of a long freeze the reading of PRs that are known to wait for it.
func (v View) restsInFreeze() bool {
	return v.frozenOrder() && strings.HasPrefix(v.Order.WaitsFor, hitl.StopKey) && !v.Order.Queued && v.Lapsed == nil
}

package pull

import "slices"

// A Blame sorts a PR's failed checks, by name, by whose fault they are.
type Blame struct {
	Own    []string // the base does not share them, as far as is known
	Shared []string // they fail on the base too
	Mended []string // they failed on the base that the PR started from, and its tip passes them
}

// Blame compares the failed checks with those on the base's tip, and on the commit that the PR started from.
func (c Checks) Blame(tip, start Checks) Blame {
	var b Blame
	for _, name := range c.FailedBuilds().Names(Fail) {
		on := func(checks Checks, results ...Result) bool { return slices.Contains(checks.Names(results...), name) }
		// The last result on the base stands until its tip has one.
		open := on(tip, Running, Cancelled) ||
			!on(tip, Pass, Skipped) && tip.Read && (len(tip.List) == 0 || len(tip.With(Running)) > 0)
		switch {
		case on(tip, Fail), on(start, Fail) && open:
			b.Shared = append(b.Shared, name)
		case on(start, Fail) && on(tip, Pass):
			b.Mended = append(b.Mended, name)
		default:
			b.Own = append(b.Own, name)
		}
	}
	return b
}

// Waits reports whether nothing can be done about the failures until the base is mended.
func (b Blame) Waits() bool { return len(b.Own) == 0 && len(b.Shared) > 0 }

// Rebases reports whether a rebase should clear every failure.
func (b Blame) Rebases() bool { return len(b.Own) == 0 && len(b.Shared) == 0 && len(b.Mended) > 0 }

// Unapproved lists the workflows that do not start until a person approves them. They count as running.
func (c Checks) Unapproved() []string {
	var names []string
	for _, check := range c.With(Running) {
		if check.Run.AwaitsApproval {
			names = append(names, check.Name)
		}
	}
	return names
}

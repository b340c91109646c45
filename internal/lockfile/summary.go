package lockfile

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A Summary is what a change to a lock file does. Its strings are inert: each is one line of printable text.
type Summary struct {
	Alerts                  []Alert
	Added, Changed, Removed []Change
	// Other holds every other difference, outside the packages and in those that keep their version.
	Other []string
}

// A Change is the versions of one package that go, and those that come.
type Change struct {
	Name     string
	From, To []string
	Note     string
}

func (s Summary) empty() bool {
	return len(s.Alerts)+len(s.Added)+len(s.Changed)+len(s.Removed)+len(s.Other) == 0
}

// A catalog finds a lock's pins.
type catalog struct {
	bySlot   map[string]pin
	versions map[string]map[string]pin // by name, then version
}

func catalogOf(l lock) catalog {
	c := catalog{bySlot: map[string]pin{}, versions: map[string]map[string]pin{}}
	for _, p := range l.pins {
		c.bySlot[p.slot] = p
		if c.versions[p.name] == nil {
			c.versions[p.name] = map[string]pin{}
		}
		c.versions[p.name][p.version] = p
	}
	return c
}

func (c catalog) has(p pin) bool {
	_, ok := c.versions[p.name][p.version]
	return ok
}

func summarise(before, after lock) Summary {
	old, now := catalogOf(before), catalogOf(after)
	s := Summary{Alerts: alerts(before, after)}
	for _, name := range keysOfBoth(old.versions, now.versions) {
		gone, come := onlyIn(old.versions[name], now.versions[name]), onlyIn(now.versions[name], old.versions[name])
		change := Change{Name: show(name), From: versionsOf(gone), To: versionsOf(come), Note: noteOn(come)}
		switch {
		case len(gone) > 0 && len(come) > 0:
			s.Changed = append(s.Changed, change)
		case len(come) > 0:
			s.Added = append(s.Added, change)
		case len(gone) > 0:
			s.Removed = append(s.Removed, change)
		}
	}
	s.Other = append(restDifferences(before.rest, after.rest), pinDifferences(old, now)...)
	return s
}

func keysOfBoth[V any](a, b map[string]V) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}

// onlyIn returns the pins of the versions that one side has and the other lacks.
func onlyIn(these, others map[string]pin) []pin {
	var pins []pin
	for _, version := range slices.Sorted(maps.Keys(these)) {
		if _, ok := others[version]; !ok {
			pins = append(pins, these[version])
		}
	}
	return pins
}

func versionsOf(pins []pin) []string {
	var versions []string
	for _, p := range pins {
		versions = append(versions, cmp.Or(show(p.version), "(no version)"))
	}
	return versions
}

// noteOn says what is not as usual about the versions that come.
func noteOn(pins []pin) string {
	var notes []string
	if i := slices.IndexFunc(pins, func(p pin) bool { return p.source.detail != "" }); i >= 0 {
		first, _, _ := strings.Cut(pins[i].source.detail, " and ")
		notes = append(notes, show(first))
	}
	if slices.ContainsFunc(pins, func(p pin) bool { return p.script }) {
		notes = append(notes, "runs an install script")
	}
	return strings.Join(notes, "; ")
}

// restDifferences puts the shallowest first, as settings and overrides stand above the long lists.
func restDifferences(before, after *node) []string {
	found := differences(nil, before, after)
	slices.SortStableFunc(found, func(a, b difference) int { return cmp.Compare(len(a.path), len(b.path)) })
	var lines []string
	for _, d := range found {
		lines = append(lines, d.String())
	}
	return lines
}

// pinDifferences lists what happens to the versions that are on both sides: edits first, then moves.
func pinDifferences(old, now catalog) []string {
	var edits, moves []string
	for _, slot := range keysOfBoth(old.bySlot, now.bySlot) {
		was, existed := old.bySlot[slot]
		is, exists := now.bySlot[slot]
		switch {
		case existed && exists && was.name == is.name && was.version == is.version:
			for _, d := range differences([]string{slot}, was.fields, is.fields) {
				edits = append(edits, d.String())
			}
		case existed && exists && (old.has(is) || now.has(was)):
			edits = append(edits, fmt.Sprintf("%s: %s -> %s", show(slot), show(was.version), show(is.version)))
		case exists && old.has(is):
			moves = append(moves, fmt.Sprintf("%s: added, at the known version %s", show(slot), show(is.version)))
		case existed && now.has(was):
			moves = append(moves, fmt.Sprintf("%s: removed, though version %s stays", show(slot), show(was.version)))
		}
	}
	return append(edits, moves...)
}

type difference struct {
	path          []string
	before, after *node
}

func differences(path []string, before, after *node) []difference {
	if before == nil || after == nil || before.value != after.value {
		return []difference{{slices.Clone(path), before, after}}
	}
	var found []difference
	for _, key := range keysOfBoth(before.children, after.children) {
		found = append(found, differences(append(path, key), before.children[key], after.children[key])...)
	}
	return found
}

func (d difference) String() string {
	var keys []string
	for _, key := range d.path {
		key, _, _ = strings.Cut(key, "\x00")
		keys = append(keys, cmp.Or(key, "."))
	}
	where := show(strings.Join(keys, " / "))
	switch {
	case d.before == nil:
		return strings.TrimSpace(where + ": added " + show(d.after.String()))
	case d.after == nil:
		return strings.TrimSpace(where + ": removed " + show(d.before.String()))
	}
	return fmt.Sprintf("%s: %s -> %s", where, show(d.before.String()), show(d.after.String()))
}

// String writes a value on one line. It may leave out what show would cut.
func (n *node) String() string {
	if n == nil {
		return ""
	}
	written := n.value
	for key, child := range n.all() {
		if len(written) > maxValue {
			break
		}
		key, _, _ = strings.Cut(key, "\x00")
		written += " " + strings.TrimSuffix(key+"="+child.String(), "=")
	}
	return strings.TrimSpace(written)
}

package config

import (
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"felipe/internal/text"
)

const prefix = "FELIPE_"

var (
	secretName = regexp.MustCompile(`(?i)(TOKEN|KEY|SECRET|PASSWORD|WEBHOOK_URL)$`)
	// A forgotten "=" joins a secret to its name.
	gluedSecret = regexp.MustCompile(`^(.*?(?:TOKEN|KEY|SECRET|PASSWORD))\w{8,}$`)
	// A line of a pasted key can look like an assignment, but not to a name in one letter case.
	plainName = regexp.MustCompile(`^(?:[A-Z0-9_]{1,48}|[a-z_]{1,32}|(?i:felipe[a-z_]{0,24}))$`)
)

// A setting is one tagged field of Settings.
type setting struct {
	name    string
	field   reflect.StructField
	private bool
}

var settings = func() (all []setting) {
	for _, field := range reflect.VisibleFields(reflect.TypeFor[Settings]()) {
		if name := field.Tag.Get("envconfig"); name != "" {
			all = append(all, setting{name, field, field.Tag.Get("private") != ""})
		}
	}
	return all
}()

func (s setting) known() bool { return s.name != "" }

func lookup(name string) setting {
	for _, s := range settings {
		if s.name == name {
			return s
		}
	}
	return setting{}
}

// shownName is a variable's name, as far as it is safe to print.
func shownName(name string) string {
	if m := gluedSecret.FindStringSubmatch(name); m != nil {
		return m[1] + "…"
	}
	if !plainName.MatchString(name) {
		return "this variable"
	}
	return name
}

// checkNames refuses variables that were meant as settings and are none. Ignoring a misspelt
// FELIPE_ADVISE or FELIPE_MERGE would merge what the owner wanted to see first.
func (l *loader) checkNames() {
	for _, name := range slices.Sorted(maps.Keys(l.vars)) {
		upper := strings.ToUpper(name)
		line := l.vars[name].line
		ours := strings.HasPrefix(upper, prefix)
		if lookup(name).known() || l.reported[name] || !ours && line == 0 {
			continue
		}
		near, edits := nearest(upper)
		// An agent may have an LLM_MODEL of its own, beside Felipe's.
		if _, both := l.vars[prefix+upper]; !both && lookup(prefix+upper).known() {
			near, edits = prefix+upper, 0
		}
		switch {
		case edits <= 2 || ours && edits <= len(near)/3:
			l.addProblemAt(line, shownName(name)+" is not a setting: did you mean "+near+"?")
		case ours:
			l.addProblemAt(line, shownName(name)+" is not a setting: docs/settings.md lists them")
		}
	}
}

func nearest(name string) (near string, edits int) {
	for _, s := range settings {
		if d := levenshtein.ComputeDistance(text.Head(name, 64), s.name); near == "" || d < edits {
			near, edits = s.name, d
		}
	}
	return near, edits
}

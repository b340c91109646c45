package plan

import (
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"felipe/internal/pull"
	"felipe/internal/text"
)

// toggles follows things that are switched on and off, each by its name in any letter case.
type toggles struct {
	ended []Period
	on    []named
}

type named struct {
	name string
	Period
}

func (t *toggles) index(name string) int {
	return slices.IndexFunc(t.on, func(n named) bool { return strings.EqualFold(n.name, name) })
}

func (t *toggles) start(name, says string, at time.Time) {
	if t.index(name) < 0 {
		t.on = append(t.on, named{name, Period{Says: says, Since: at}})
	}
}

func (t *toggles) end(name string, at time.Time) {
	if i := t.index(name); i >= 0 {
		t.on[i].Until = at
		t.ended = append(t.ended, t.on[i].Period)
		t.on = slices.Delete(t.on, i, i+1)
	}
}

// periods lists the ended ones, and those that are on and that GitHub still shows. A deleted label leaves no act.
func (t *toggles) periods(shown []string) []Period {
	periods := slices.Clone(t.ended)
	for _, n := range t.on {
		if pull.Has(shown, n.name) {
			periods = append(periods, n.Period)
		}
	}
	return periods
}

func labelled(label string) string { return "it is labelled " + label }

func holdLabels(v View) []Period {
	var t toggles
	for _, a := range v.PR.Acts {
		switch {
		case a.Deed == pull.Labelled && len(v.Policy.Holding([]string{a.What})) > 0:
			t.start(a.What, labelled(a.What), a.At)
		case a.Deed == pull.Unlabelled:
			t.end(a.What, a.At)
		}
	}
	for _, label := range v.Policy.Holding(v.PR.Labels) {
		t.start(label, labelled(label), time.Time{}) // the timeline can trail the labels
	}
	return t.periods(v.PR.Labels)
}

const (
	doNotMerge = `(?:do[\s_-]*not|don['’]?t)[\s_-]*merge`
	wip        = `(?:wip|w\.i\.p\.?|dnm|work[\s_-]in[\s_-]progress|` + doNotMerge + `)`
)

// unfinishedTitle allows for emoji and Markdown before the word. "Draft" alone is as often a verb.
var unfinishedTitle = regexp.MustCompile(`(?i)^(?:[^\pL\pN]|:\w+:)*` +
	`(?:` + wip + `(?:$|[^\pL\pN])|draft[*_\s]*(?:[:：]|\s[-–—|]\s))` +
	`|[\[({<【（]\s*(?:[^\[\]()]*[,/|]\s*)?[^\pL\pN\[\]()]*(?:` + wip + `|draft|` + doNotMerge + `[^\[\]()]*)` +
	`[^\pL\pN\[\]()]*(?:[,/|:][^\[\]()]*)?[\])}>】）]`)

// Unfinished reports whether a title says that its pull request is not to be merged.
func Unfinished(title string) bool { return unfinishedWords(title) != "" }

func unfinishedWords(title string) string {
	found := strings.Join(unfinishedTitle.FindAllString(text.Line(title), -1), " ")
	return strings.Join(strings.FieldsFunc(found, func(r rune) bool { return !unicode.IsLetter(r) }), " ")
}

func unfinishedTitles(v View) []Period {
	const title, says = "title", "its title says that it is unfinished"
	var t toggles
	first := true
	for _, a := range v.PR.Acts {
		if a.Deed != pull.Retitled {
			continue
		}
		if first && Unfinished(a.Was) {
			t.start(title, says, v.PR.CreatedAt)
		}
		first = false
		// From "WIP" to "Do not merge" is a new no, over which an earlier approval does not pass.
		if !strings.EqualFold(unfinishedWords(a.What), unfinishedWords(a.Was)) {
			t.end(title, a.At)
		}
		if Unfinished(a.What) {
			t.start(title, says, a.At)
		} else {
			t.end(title, a.At)
		}
	}
	switch {
	case !Unfinished(v.PR.Title):
		return t.ended
	case first:
		t.start(title, says, v.PR.CreatedAt)
	default:
		t.start(title, says, time.Time{})
	}
	t.on[0].Says += ": " + text.Head(text.Line(v.PR.Title), 80)
	return t.periods([]string{title})
}

// fromTheStart is a period that is as old as the pull request, if the condition holds.
func (v View) fromTheStart(condition bool, says string) []Period {
	if !condition {
		return nil
	}
	return []Period{{Says: says, Since: v.PR.CreatedAt}}
}

func releaseBranch(v View) []Period {
	branch := v.PR.Branch
	release := strings.HasPrefix(branch, "release-please--") || strings.HasPrefix(branch, "changeset-release/")
	return v.fromTheStart(release, "it is a release, from the branch "+branch)
}

func longLivedBranch(v View) []Period {
	return v.fromTheStart(v.PR.LongLived, "it is from the long-lived branch "+v.PR.Branch)
}

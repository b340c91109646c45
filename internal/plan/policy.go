package plan

import (
	"path"
	"slices"
	"strings"
	"time"

	"felipe/persona"
)

// A Policy is all that the owner has laid down for one repository. docs/settings.md says what each field means.
type Policy struct {
	persona.Policy
	Operators     []string
	Advise        bool
	Grace         time.Duration
	Merge         bool
	ApprovedLabel string
	SubmitReview  bool
	ChecksSettle  time.Duration
	MaxDecisions  int

	HoldLabels []string // globs; see Holding
	Retest     bool
	AutoRevert bool
	Mention    string // with its "@"; empty to go by the PR's author
	Uncounted  Uncounted
	AllowRisks []string // the names of signals

	MergeMethod string // "squash", "merge" or "rebase"; empty to go by the branch
	Committer   Committer
}

// Uncounted says which kinds of file are left out of a pull request's size.
type Uncounted struct {
	Generated, Tests, Docs bool
}

// A Committer is who Felipe's commits are by. The zero value stands for the account's own no-reply address.
type Committer struct {
	Name, Address string
}

// Holding returns those of the labels that stop an unasked merge.
func (p Policy) Holding(labels []string) []string {
	// A label is no path, so "*" must match a slash too.
	flat := func(s string) string { return strings.ToLower(strings.ReplaceAll(s, "/", "\x00")) }
	var held []string
	for _, label := range labels {
		matches := func(glob string) bool {
			ok, _ := path.Match(flat(glob), flat(label)) // the settings refuse a glob that does not parse
			return ok || strings.EqualFold(glob, label)  // "[WIP]" is meant as it is written
		}
		if slices.ContainsFunc(p.HoldLabels, matches) {
			held = append(held, label)
		}
	}
	return held
}

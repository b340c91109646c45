// Package hitl is the protocol of the queue: how an issue names a pull request, how decisions are
// written, the markers in Felipe's comments, and what a thread of comments amounts to.
//
// Nothing is stored anywhere else. [Fold] turns a thread's comments and events into its state, so any
// machine that reads the same thread reaches the same conclusion. Every decision is about one [Target]
// and is void for any other.
package hitl

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"felipe/internal/text"
)

// A Ref names an issue or a pull request.
type Ref struct {
	Repo   string // owner/name
	Number int
}

// String is owner/name#N, or empty for the zero Ref.
func (r Ref) String() string {
	if r.Number == 0 {
		return ""
	}
	return r.Repo + "#" + strconv.Itoa(r.Number)
}

// Is compares as GitHub does, without regard to letter case.
func (r Ref) Is(other Ref) bool {
	return r.Number == other.Number && strings.EqualFold(r.Repo, other.Repo)
}

// MarshalText writes owner/name#N.
func (r Ref) MarshalText() ([]byte, error) {
	return []byte(r.String()), nil
}

// UnmarshalText reads what MarshalText wrote.
func (r *Ref) UnmarshalText(b []byte) error {
	*r = Ref{}
	if len(b) == 0 {
		return nil
	}
	if refs := matchRefs(shortRef, string(b)); len(refs) == 1 && refs[0].String() == string(b) {
		*r = refs[0]
		return nil
	}
	return fmt.Errorf("%q is not of the form owner/name#N", b)
}

// A Target is what a decision is about: one head of a pull request, on one base branch.
type Target struct {
	PR     Ref    `json:"pr"`
	Head   string `json:"head"`
	Base   string `json:"base"`
	RepoID int64  `json:"repo_id,omitempty"` // outlives a rename of the repository
}

// InRepoOf reports whether both targets belong to one repository.
func (t Target) InRepoOf(other Target) bool {
	if t.RepoID != 0 && other.RepoID != 0 {
		return t.RepoID == other.RepoID
	}
	return strings.EqualFold(t.PR.Repo, other.PR.Repo)
}

// SamePR reports whether both targets belong to one pull request.
func (t Target) SamePR(other Target) bool {
	return t.PR.Number == other.PR.Number && t.InRepoOf(other)
}

// Is reports whether a decision about t holds for other.
func (t Target) Is(other Target) bool {
	return t.SamePR(other) && t.Head == other.Head && t.Base == other.Base
}

var (
	// ErrNoRef means that a text names no pull request.
	ErrNoRef = errors.New("it names no pull request")
	// ErrManyRefs means that a text names several, and none is the clear subject.
	ErrManyRefs = errors.New("it names several pull requests")
)

const (
	repoPattern   = `([A-Za-z0-9][\w-]*/[\w.-]*[\w-])`
	numberPattern = `([1-9]\d{0,8})(?:_*(?:\W|$))`
	fieldStart    = `(?im)(?:^(?:\s*\d+[.)])?|[|,;]| \*\*)[ \t>#*_+-]*`
	fieldGap      = "[ \\t*_`]*(?:[:=|]|\\n)[\\s*_`\\[<]*"
	prLabel       = fieldStart + `(?:pr|pull request)(?: number| no\.?| url| link)?`
)

var (
	shortRef  = regexp.MustCompile(`(?:^|[^\w./-])_*` + repoPattern + `#` + numberPattern)
	repoField = regexp.MustCompile(fieldStart + `repo(?:sitory)?` + fieldGap + `(?:https?://[^/\s]+/)?` + repoPattern)
	// With no "#", a number has to be the whole value: "2 checks fail" names no PR.
	numberField = regexp.MustCompile(prLabel + `(?:(?:` + fieldGap + `| )#` + numberPattern +
		`|(?: ?#)?` + fieldGap + "([1-9]\\d{0,8})[ \\t*_`]*(?:$|[|,;]))")
	refField = regexp.MustCompile(prLabel + fieldGap + `(\S+)`)
)

// FindRef finds the pull request that an issue is about. URLs count only on host. The title beats
// the body, and within each, a field such as "PR:" beats a passing mention.
func FindRef(host, title, body string) (Ref, error) {
	link := regexp.MustCompile(`(?i)(?:^|[^\w.-])_*(?:www\.)?` + regexp.QuoteMeta(host) +
		`/` + repoPattern + `/pull/` + numberPattern)
	for _, part := range []string{title, body} {
		refs := candidates(link, text.Visible(text.Printable(strings.ReplaceAll(part, "\u00a0", " "))))
		if len(refs) == 0 {
			continue
		}
		if i := slices.IndexFunc(refs, func(r Ref) bool { return !r.Is(refs[0]) }); i > 0 {
			return Ref{}, fmt.Errorf("%w, such as %s and %s", ErrManyRefs, refs[0], refs[i])
		}
		return refs[0], nil
	}
	return Ref{}, ErrNoRef
}

// enough is how many fields are read. It tells one pull request from several.
const enough = 50

func candidates(link *regexp.Regexp, s string) []Ref {
	var fields []Ref
	for _, value := range refField.FindAllStringSubmatch(s, enough) {
		fields = slices.Concat(fields, matchRefs(link, value[1]), matchRefs(shortRef, value[1]))
	}
	numbers := numberField.FindAllStringSubmatch(s, enough)
	for _, repo := range repoField.FindAllStringSubmatch(s, enough) {
		for _, number := range numbers {
			fields = append(fields, newRef(strings.TrimSuffix(repo[1], ".git"), number[1]+number[2]))
		}
	}
	switch links := matchRefs(link, s); {
	case len(fields) == 0:
		return append(links, matchRefs(shortRef, s)...)
	case !slices.ContainsFunc(links, fields[0].Is):
		return append(fields, links...) // fields that no link bears out may have been misread
	}
	return fields
}

// matchRefs resumes right after each number, because one character may end a match and start the next.
func matchRefs(pattern *regexp.Regexp, s string) []Ref {
	var refs []Ref
	for {
		at := pattern.FindStringSubmatchIndex(s)
		if at == nil {
			return refs
		}
		refs = append(refs, newRef(s[at[2]:at[3]], s[at[4]:at[5]]))
		s = s[at[5]:]
	}
}

func newRef(repo, digits string) Ref {
	number, _ := strconv.Atoi(digits) // the pattern allows nine digits at most
	return Ref{Repo: repo, Number: number}
}

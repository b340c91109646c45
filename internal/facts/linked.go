package facts

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"felipe/hitl"
	"felipe/internal/github"
	"felipe/internal/pull"
	"felipe/internal/text"
)

const (
	maxLinked   = 2
	linkedBytes = 3000
	// A description that closes many issues must not cost a request for each.
	maxLinksTried = 5
)

// A Linked issue is one that a PR says it closes.
type Linked struct {
	Ref  hitl.Ref
	Text string
}

// Prose is a title and a body as a model gets them: without HTML comments, and with invisible characters spelt out.
func Prose(title, body string) string {
	return strings.TrimSpace(text.Line(text.Spell(title)) + "\n\n" + text.Printable(text.Spell(text.Visible(body))))
}

// GitHub's own list of closed issues is empty for a PR to any branch but the default one, so the words are read here.
var closes = regexp.MustCompile(text.ClosingKeyword + `[*_]*:?[*_]*\s+[\[<]?` +
	`(?:([\w.-]+/[\w.-]+)?#|gh-|(https?://[^/\s]+)/([\w.-]+/[\w.-]+)/issues/)(\d{1,9})\b`)

// closedBy lists the issues that a PR's title and description say it closes.
func closedBy(pr pull.Brief, body string) []hitl.Ref {
	var refs []hitl.Ref
	// Templates put their samples in HTML comments.
	for _, m := range closes.FindAllStringSubmatch(pr.Title+"\n"+text.Visible(body), -1) {
		number, _ := strconv.Atoi(m[4])
		ref := hitl.Ref{Repo: m[1] + m[3], Number: number}
		if ref.Repo == "" {
			ref.Repo = pr.PR.Repo
		}
		sameHost := strings.HasPrefix(strings.ToLower(pr.URL), strings.ToLower(m[2])+"/")
		if (m[2] == "" || sameHost) && !slices.ContainsFunc(refs, ref.Is) {
			refs = append(refs, ref)
		}
	}
	return refs
}

// linked reads the issues that a PR closes, other than strangers' and those outside FELIPE_REPOS.
func (s *Survey) linked(ctx context.Context, pr pull.Snapshot) ([]Linked, error) {
	refs := slices.DeleteFunc(closedBy(pr.Brief, pr.Body), func(ref hitl.Ref) bool { return !s.mayRead(pr, ref) })
	var found []Linked
	for _, ref := range refs[:min(len(refs), maxLinksTried)] {
		issue, err := s.g.gh.Issue(ctx, ref, "")
		if errors.Is(err, github.ErrNotFound) || errors.Is(err, github.ErrNotInstalled) || github.Refused(err) {
			continue
		} else if err != nil {
			return nil, err
		}
		heard, err := s.vouchesFor(ctx, pr, issue)
		if err != nil {
			return nil, err
		}
		// It may have moved, and a timeline that was not read may hide a stranger's edit.
		if heard && issue.Err == nil && s.mayRead(pr, issue.Ref) {
			words := s.g.gh.Secrets().Certain().Redact(Prose(issue.Title, issue.Body))
			found = append(found, Linked{Ref: issue.Ref, Text: text.Head(words, linkedBytes)})
		}
		if len(found) == maxLinked {
			break
		}
	}
	return found, nil
}

func (s *Survey) mayRead(pr pull.Snapshot, issue hitl.Ref) bool {
	return strings.EqualFold(issue.Repo, pr.PR.Repo) || s.g.cfg.InRepos(issue.Repo)
}

// vouchesFor reports whether all who wrote an issue count for the PR. In a backtest they must have done so in time.
func (s *Survey) vouchesFor(ctx context.Context, pr pull.Snapshot, issue github.Issue) (bool, error) {
	for _, act := range append(issue.Edits, github.Act{By: issue.Author, At: issue.CreatedAt}) {
		if !s.asOf.IsZero() && act.At.After(s.asOf) {
			return false, nil
		}
		if pull.IsApp(act.By) {
			continue
		}
		if operator, err := s.g.roles.IsOperator(ctx, pr.PR.Repo, act.By); !operator || err != nil {
			return false, err
		}
	}
	return true, nil
}

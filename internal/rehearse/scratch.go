package rehearse

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"felipe/hitl"
	"felipe/internal/github"
	"felipe/internal/pull"
)

const heads = "refs/heads/"

var (
	readme = regexp.MustCompile(`(?i)^readme(\.(md|markdown|txt|rst|adoc))?$`)
	// GitHub names a revert's branch after the original's. A commit that has no PR yet is signed as number 0's.
	ownBranch = regexp.MustCompile(`^(revert-\d+-)?` + folder + `|^felipe/sign-0$`)
	// Felipe names a part's branch, and the one that it signs on, after a PR's number.
	numberedBranch = regexp.MustCompile(`^felipe/(?:split|sign)-(\d+)(-|$)`)
)

// leftovers are the work of rehearsals that is still to be cleared away.
type leftovers struct {
	tip      string // of the default branch
	files    []string
	branches []string
	pulls    []hitl.Ref     // open
	issues   []github.Issue // open, or still in the queue
}

func (l leftovers) empty() bool { return len(l.files)+len(l.branches)+len(l.pulls)+len(l.issues) == 0 }

// survey sorts what the repository holds into the rehearsals' work and anybody else's. With refusing, it
// stops at the first kind of the latter, so that a large repository is not read whole.
func (r *rehearsal) survey(ctx context.Context, refusing bool) (own leftovers, foreign []string, err error) {
	s := &surveyor{rehearsal: r, pulls: map[int]bool{}}
	for _, read := range []func(context.Context) error{s.readFiles, s.readPulls, s.readRefs, s.readIssues} {
		if err := read(ctx); err != nil {
			return leftovers{}, nil, err
		}
		if refusing && len(s.foreign) > 0 {
			break
		}
	}
	return s.own, s.foreign, nil
}

type surveyor struct {
	*rehearsal
	pulls   map[int]bool // the numbers of the rehearsals' PRs
	own     leftovers
	foreign []string
}

func (r *rehearsal) tip(ctx context.Context) (string, error) {
	name := heads + r.repo.DefaultBranch
	refs, err := r.GitHub.Refs(ctx, r.repo.Name, name)
	if i := slices.IndexFunc(refs, func(ref github.GitRef) bool { return ref.Name == name }); i >= 0 {
		return refs[i].SHA, nil
	}
	if err == nil || github.Status(err) == http.StatusConflict {
		err = fmt.Errorf("%s %w: it has no commit. Add a README", r.repo.Name, ErrNotScratch)
	}
	return "", err
}

func (s *surveyor) readFiles(ctx context.Context) (err error) {
	s.own.tip, err = s.tip(ctx)
	if err != nil {
		return err
	}
	files, err := s.GitHub.Files(ctx, s.repo.Name, s.own.tip)
	for _, file := range files {
		switch {
		case strings.HasPrefix(file, folder):
			s.own.files = append(s.own.files, file)
		case !readme.MatchString(file):
			s.foreign = append(s.foreign, fmt.Sprintf("the file %q", file))
		}
	}
	return err
}

func (s *surveyor) ownsBranch(name string) bool {
	if m := numberedBranch.FindStringSubmatch(name); m != nil {
		original, _ := strconv.Atoi(m[1]) // zero is no PR
		return s.pulls[original]
	}
	return ownBranch.MatchString(name)
}

func (s *surveyor) readPulls(ctx context.Context) error {
	oldestFirst, err := s.GitHub.Pulls(ctx, s.repo.Name, github.PullFilter{})
	for _, pr := range oldestFirst {
		if pr.Fork || !s.ownsBranch(pr.Branch) {
			s.foreign = append(s.foreign, fmt.Sprintf("pull request %d", pr.PR.Number))
			continue
		}
		s.pulls[pr.PR.Number] = true
		if pr.State == pull.Open {
			s.own.pulls = append(s.own.pulls, pr.PR)
		}
	}
	return err
}

func (s *surveyor) readRefs(ctx context.Context) error {
	branches, err := s.GitHub.Refs(ctx, s.repo.Name, heads)
	if err != nil {
		return err
	}
	for _, ref := range branches {
		switch name := strings.TrimPrefix(ref.Name, heads); {
		case name == s.repo.DefaultBranch:
		case s.ownsBranch(name):
			s.own.branches = append(s.own.branches, ref.Name)
		default:
			s.foreign = append(s.foreign, fmt.Sprintf("the branch %q", name))
		}
	}
	tags, err := s.GitHub.Refs(ctx, s.repo.Name, "refs/tags/")
	for _, ref := range tags {
		s.foreign = append(s.foreign, fmt.Sprintf("the tag %q", strings.TrimPrefix(ref.Name, "refs/tags/")))
	}
	return err
}

func (s *surveyor) readIssues(ctx context.Context) error {
	// Both lists want a time.
	ever := time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)
	issues, err := s.GitHub.RecentIssues(ctx, s.repo.Name, ever)
	if err != nil {
		return err
	}
	queued, err := s.GitHub.ClosedIssues(ctx, s.repo.Name, label, ever)
	for _, issue := range issues {
		m, _ := hitl.ParseMarker(issue.Body)
		same := func(other github.Issue) bool { return other.Ref.Number == issue.Ref.Number }
		switch {
		case m.RepoID != s.repo.ID || !s.pulls[m.PR.Number]:
			s.foreign = append(s.foreign, fmt.Sprintf("issue %d", issue.Ref.Number))
		case issue.Open || slices.ContainsFunc(queued, same):
			s.own.issues = append(s.own.issues, issue)
		}
	}
	return err
}

package rewrite

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"felipe/internal/commitmsg"
	"felipe/internal/git"
	"felipe/internal/text"
)

// BuildSplit returns one commit for each part, on the PR's merge base. The same job and plan give the
// same commits. The plan is checked again, as it may have come back from a comment.
func BuildSplit(ctx context.Context, repo *git.Repo, job SplitJob, parts []Part) ([]string, error) {
	diff, err := repo.Diff(ctx, job.Pair, 0)
	if err != nil {
		return nil, asImpossible(err, "the PR")
	}
	if err := splittable(diff.Files); err != nil {
		return nil, err
	}
	parts, err = checkPlan(parts, diff.Files)
	if err != nil {
		return nil, impossible("The plan for the split does not fit the PR: %s.", text.InertLine(err.Error(), 300))
	}
	originals, err := repo.Commits(ctx, job.Pair)
	if err != nil {
		return nil, err
	}
	style, err := repo.Style(ctx, job.Pair)
	if err != nil {
		return nil, err
	}
	author, trailers := authorship(originals)
	commits := make([]string, len(parts))
	for i, part := range parts {
		tree, err := repo.EditTree(ctx, diff.MergeBase, entriesOf(part, diff.Files))
		if err != nil {
			return nil, err
		}
		message := fmt.Sprintf("%s\n\nPart %d of %d of %s.\n", part.Title, i+1, len(parts), text.Line(job.Ref))
		commits[i], err = repo.WriteCommit(ctx, git.Commit{
			Tree:    tree,
			Parents: []string{diff.MergeBase},
			Author:  author,
			Message: style.Apply(message+trailers, style.Type, repo.Identity().String()),
		}, job.At)
		if err != nil {
			return nil, err
		}
	}
	if err := verifySplit(ctx, repo, diff.MergeBase, commits, originals[len(originals)-1].Tree); err != nil {
		return nil, err
	}
	return commits, nil
}

func entriesOf(part Part, files []git.File) (entries []git.Entry) {
	for _, f := range files {
		if !slices.Contains(part.Files, f.Path) {
			continue
		}
		if f.OldPath != "" {
			entries = append(entries, git.Entry{Path: f.OldPath})
		}
		entries = append(entries, git.Entry{Path: f.Path, Mode: f.NewMode, ID: f.NewID})
	}
	return entries
}

// verifySplit reads the commits back. No two may change one path, and together they must give the PR's tree.
func verifySplit(ctx context.Context, repo *git.Repo, mergeBase string, commits []string, want string) error {
	var all []git.Entry
	paths := map[string]bool{}
	for _, commit := range commits {
		changes, err := repo.Changes(ctx, mergeBase, commit)
		if err != nil {
			return err
		}
		for _, e := range changes {
			all = append(all, e)
			paths[e.Path] = true
		}
	}
	sum, err := repo.EditTree(ctx, mergeBase, all)
	if err == nil && (sum != want || len(paths) != len(all)) {
		return impossible("Git found that the parts would not add up to the PR, so none was made.")
	}
	return err
}

var personTrailer = regexp.MustCompile(`(?i)^(co-authored-by|signed-off-by): *([^<>]+) <([^<>\s#]+)>$`)

// authorship returns the PR's first author, and trailers for its other authors, its co-authors and its sign-offs.
func authorship(commits []git.Commit) (author, trailers string) {
	var lines []string
	for _, c := range commits {
		if len(c.Parents) > 1 {
			continue // merging the base in is no authorship
		}
		author = cmp.Or(author, c.Author)
		lines = append(lines, "Co-authored-by: "+c.Person())
		lines = append(lines, commitmsg.Trailers(c.Message)...)
	}
	seen := map[string]bool{}
	for i, line := range lines {
		match := personTrailer.FindStringSubmatch(text.Line(line))
		if match == nil {
			continue
		}
		role, name, address := match[1], match[2], match[3]
		key := strings.ToLower(role + address)
		if i > 0 && !seen[key] { // the first is the author
			trailers += fmt.Sprintf("%s: %s <%s>\n", role, text.Plain(name), address)
		}
		seen[key] = true
	}
	if trailers != "" {
		trailers = "\n" + trailers
	}
	return author, trailers
}

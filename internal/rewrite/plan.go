package rewrite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"felipe/hitl"
	"felipe/internal/git"
	"felipe/internal/llm"
	"felipe/internal/text"
	"felipe/prompts"
)

const (
	maxParts      = 10
	maxSplitFiles = 300 // a plan names each, and must fit in a reply and in a comment
	maxTitle      = 120

	patchesRead  = 1 << 20
	patchesShown = 24 << 10
)

// A SplitJob divides a PR by whole files.
type SplitJob struct {
	git.Pair
	Title string
	Wish  string    // what followed "split into"
	Ref   string    // the PR, such as "acme/app#3"
	At    time.Time // the committer's date, so that building again gives the same SHAs
}

// A Part is one of the PRs that a split makes. A renamed file goes by its new name.
type Part = hitl.Part

// PlanSplit has the model group a PR's files into 2 to 10 parts, each file in exactly one.
func PlanSplit(ctx context.Context, repo *git.Repo, model llm.Model, job SplitJob) ([]Part, error) {
	diff, err := repo.Diff(ctx, job.Pair, patchesRead)
	if err != nil {
		return nil, asImpossible(err, "the PR")
	}
	if err := splittable(diff.Files); err != nil {
		return nil, err
	}
	if model == nil {
		return nil, impossible("No model is configured to group the PR's files into parts.")
	}
	parts, err := askPlan(ctx, model, job, diff.Files, excerpts(diff.Files))
	if errors.Is(err, llm.ErrTooLong) {
		parts, err = askPlan(ctx, model, job, diff.Files, "")
	}
	if err != nil {
		return nil, asImpossible(fmt.Errorf("plan the split: %w", err), "the split")
	}
	// A part's title becomes the subject of its squash.
	style, err := repo.Style(ctx, job.Pair)
	if err != nil {
		return nil, err
	}
	for i := range parts {
		parts[i].Title = style.Subject(parts[i].Title, style.Type)
	}
	return parts, nil
}

func splittable(files []git.File) error {
	switch {
	case len(files) < 2:
		return impossible("The PR changes %s, and a split moves whole files.", text.Count(len(files), "file"))
	case len(files) > maxSplitFiles:
		return impossible("The PR changes %d files, and the limit for a split is %d.", len(files), maxSplitFiles)
	case slices.ContainsFunc(files, func(f git.File) bool { return !utf8.ValidString(f.Path) }):
		return impossible("The PR changes a file whose name is not UTF-8, so a plan cannot name it.")
	}
	return nil
}

// excerpts gives every file an equal share of the prompt, or none if a share would say nothing.
func excerpts(files []git.File) string {
	var all strings.Builder
	for _, f := range files {
		if _, hunks, ok := strings.Cut(f.Patch, "\n@@"); ok && patchesShown/len(files) >= 200 {
			fmt.Fprintf(&all, "%q\n@@%s\n", text.Spell(f.Path), text.Head(hunks, min(patchesShown/len(files), 2<<10)))
		}
	}
	return all.String()
}

func askPlan(ctx context.Context, model llm.Model, job SplitJob, files []git.File, changes string) ([]Part, error) {
	listing := make([]string, len(files))
	for i, f := range files {
		listing[i] = fmt.Sprintf("%q %s +%d -%d", text.Spell(f.Path), f.Status, f.Added, f.Deleted)
		if f.OldPath != "" {
			listing[i] += fmt.Sprintf(", was %q", text.Spell(f.OldPath))
		}
	}
	prompt, err := prompts.Render("split", struct {
		Title, Wish, Changes string
		Files                []string
		MaxParts             int
	}{text.Head(job.Title, 300), text.Head(job.Wish, 2<<10), changes, listing, maxParts})
	if err != nil {
		return nil, err
	}
	parts, _, err := llm.Ask(ctx, model, prompt, func(reply string) ([]Part, error) {
		var answer struct {
			Parts []Part `json:"parts"`
		}
		if err := llm.DecodeJSON(reply, &answer); err != nil {
			return nil, err
		}
		return checkPlan(answer.Parts, files)
	})
	return parts, err
}

// checkPlan returns a plan with safe titles and each part's files in order, or what is wrong with it.
func checkPlan(parts []Part, files []git.File) ([]Part, error) {
	if len(parts) < 2 || len(parts) > maxParts {
		return nil, fmt.Errorf("the plan has %s, and needs 2 to %d", text.Count(len(parts), "part"), maxParts)
	}
	names := map[string]string{}    // either name of a file, to the one that it goes by
	asListed := map[string]string{} // the same, with invisible characters spelt out
	for _, f := range files {
		for _, name := range f.Paths() {
			names[name] = f.Path
			asListed[text.Spell(name)] = f.Path
		}
	}
	checked := make([]Part, len(parts))
	partOf := map[string]int{}
	for i, part := range parts {
		checked[i].Title = text.Plain(text.Head(text.Line(part.Title), maxTitle))
		if checked[i].Title == "" || len(part.Files) == 0 {
			return nil, fmt.Errorf("part %d needs a title and at least one file", i+1)
		}
		for _, given := range part.Files {
			name := cmp.Or(names[given], asListed[given])
			if name == "" {
				return nil, fmt.Errorf("the PR does not change %q", given)
			}
			if other, placed := partOf[name]; !placed {
				partOf[name] = i
				checked[i].Files = append(checked[i].Files, name)
			} else if other != i {
				return nil, fmt.Errorf("%q is in two parts", name)
			}
		}
		slices.Sort(checked[i].Files)
	}
	var omitted []string
	for _, f := range files {
		if _, placed := partOf[f.Path]; !placed {
			omitted = append(omitted, fmt.Sprintf("%q", text.Spell(f.Path)))
		}
	}
	if len(omitted) > 0 {
		return nil, fmt.Errorf("no part has %s", text.List(omitted, 5))
	}
	// A tree cannot hold a file and a folder of one name, so whichever replaces the other goes with it.
	for _, f := range files {
		for _, name := range f.Paths() {
			for dir := path.Dir(name); dir != "." && dir != "/"; dir = path.Dir(dir) {
				if other, isFile := names[dir]; isFile && partOf[other] != partOf[f.Path] {
					return nil, fmt.Errorf("%q and %q must be in one part, because one replaces the other",
						other, f.Path)
				}
			}
		}
	}
	return checked, nil
}

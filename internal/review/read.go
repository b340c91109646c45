package review

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"felipe/hitl"
	"felipe/internal/facts"
	"felipe/internal/git"
	"felipe/internal/llm"
	"felipe/internal/loop"
	"felipe/internal/plan"
	"felipe/internal/pull"
	"felipe/internal/risk"
	"felipe/internal/text"
	"felipe/internal/trust"
	"felipe/persona"
	"felipe/prompts"
)

const (
	maxGuidance    = 64000
	maxDescription = 4000
	maxEarlier     = 12000
	// The code around the hunks is read for this many files, of up to this size.
	maxWholeFiles = 40
	maxWholeBytes = 1 << 20
)

var guidanceFiles = []string{"FELIPE.md", "AGENTS.md", "CLAUDE.md"}

// A question is the data of the prompt for one part.
type question struct {
	PR                                    hitl.Ref
	Description, Guidance, Earlier, Files string
	Diff                                  string
	Part, Parts                           int
}

// read has the model review a head. It writes nothing.
func (r *Reviewer) read(ctx context.Context, v view) (report, error) {
	if v.BaseTip == "" {
		return report{}, errors.New("its base branch is gone")
	}
	roles := trust.New(r.GitHub, r.Settings)
	speakers, err := roles.Speakers(ctx, r.id.login, v.Brief, v.said)
	if err != nil {
		return report{}, err
	}
	authorHeard, err := roles.AuthorMayExplain(ctx, v.Brief, speakers)
	if err != nil {
		return report{}, err
	}
	trusted := !v.Fork || authorHeard
	var rep report
	if !trusted && r.Name == "" { // anybody can start the workflow, and would spend the owner's tokens
		rep.reserve = r.approvalBlockers(v, false, nil, nil, risk.Report{})[:1]
		return rep, nil
	}
	heard := func(c pull.Comment) bool {
		if c.Author == v.Author {
			return authorHeard
		}
		return speakers.Vouches(c)
	}
	repo, budget := r.Git.Repo(v.CloneURL), r.Settings.DiffBudget
	diff, err := repo.Diff(ctx, git.Pair{Base: v.BaseTip, Head: v.Head}, maxParts*budget)
	if err != nil {
		return rep, err
	}
	files, unread := parseFiles(diff.Files, r.GitHub.Secrets().Certain())
	if err := surround(ctx, repo, v.Head, files); err != nil {
		return rep, err
	}
	c := divide(files, budget)
	unread = append(unread, c.unread...)
	var paths []string
	for _, f := range diff.Files {
		paths = append(paths, f.Paths()...)
	}
	rep.inDiff = c.inDiff
	risks, err := facts.Scan(ctx, repo, v.Brief)
	if err != nil {
		return rep, err
	}
	rep.reserve = r.approvalBlockers(v, trusted, paths, unread, risks)

	q := question{PR: v.PR, Earlier: earlier(v.said, heard, min(maxEarlier, budget))}
	if authorHeard {
		q.Description = text.Head(text.Printable(v.Title+"\n\n"+text.Visible(v.Body)), maxDescription)
	}
	if len(c.parts) > 1 || len(unread) > 0 {
		q.Files = text.Head(text.Line(text.List(paths, 100)), maxDescription)
	}
	if q.Guidance, err = guidance(ctx, repo, v.BaseTip); err != nil {
		return rep, err
	}
	return rep, r.ask(ctx, q, c.parts, risks, &rep)
}

// approvalBlockers lists what the gate has against an approval by any model.
func (r *Reviewer) approvalBlockers(
	v view, trusted bool, paths []string, unread []facts.Cut, risks risk.Report,
) []string {
	f := persona.Facts{Trusted: trusted, Paths: paths}
	for _, cut := range unread {
		f.Unseen = append(f.Unseen, fmt.Sprintf("%s (%s)", cut.Path, cut.Why))
	}
	subject := plan.View{Policy: r.Settings.For(v.PR.Repo), PR: v.Snapshot, Gathered: true, Facts: f, Risks: risks}
	return plan.MergeBlockers(subject, plan.Review).Reasons()
}

// ask fills in the model's answer. If any part fails there is none.
func (r *Reviewer) ask(ctx context.Context, q question, parts []string, risks risk.Report, rep *report) error {
	answers, replies := make([]answer, len(parts)), make([]llm.Reply, len(parts))
	group, ctx := errgroup.WithContext(ctx)
	for i, part := range parts {
		q := q
		q.Diff, q.Part, q.Parts = part, i+1, len(parts)
		group.Go(func() error {
			return loop.Guard(func() error {
				prompt, err := prompts.Render("review", q)
				if err == nil {
					prompt.User = risks.Redact(prompt.User)
					answers[i], replies[i], err = llm.Ask(ctx, r.Model, prompt, parseAnswer)
				}
				return err
			})
		})
	}
	err := group.Wait()
	for _, reply := range replies {
		rep.model, rep.tokens = r.Model.Name(), rep.tokens+reply.Usage.Total()
	}
	if errors.Is(err, llm.ErrTooLong) {
		return fmt.Errorf("%w; give the model more context, or lower FELIPE_DIFF_BUDGET", err)
	}
	rep.answer = join(answers, rep.inDiff)
	return err
}

// surround reads the files of which the diff shows only a part.
func surround(ctx context.Context, repo *git.Repo, head string, files []file) error {
	left := maxWholeFiles
	for i, f := range files {
		if left == 0 || f.Status == git.Added || f.Status == git.Deleted || len(f.hunks) == 0 {
			continue
		}
		left--
		// Not decoded: the lines must be numbered as git numbers them.
		raw, err := repo.ReadFile(ctx, head, f.Path, maxWholeBytes)
		if err != nil && !errors.Is(err, git.ErrTooLarge) {
			return err
		}
		for line := range strings.Lines(string(raw)) {
			files[i].whole = append(files[i].whole, strings.TrimSuffix(line, "\n"))
		}
	}
	return nil
}

func guidance(ctx context.Context, repo *git.Repo, base string) (string, error) {
	var texts []string
	for _, name := range guidanceFiles {
		words, err := facts.Guidance(ctx, repo, base, name, maxGuidance)
		if err != nil {
			return "", err
		}
		if words != "" && !slices.Contains(texts, words) { // one is often a link to another
			texts = append(texts, words)
		}
	}
	return strings.Join(texts, "\n\n"), nil
}

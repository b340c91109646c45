package demo

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"felipe/internal/escalate"
	"felipe/internal/loop"
	"felipe/internal/sandbox"
	"felipe/internal/status"
)

const (
	guideRepo = "acme/guide"
	guideLog  = "# Changelog\n\n## Unreleased\n\n"
)

// openGuide makes a repository with three queued PRs. Two add a line at one place in the changelog, and the third,
// which it returns, has a broken link.
func (d *demo) openGuide() sandbox.PR {
	files := sandbox.Files{"CHANGELOG.md": guideLog}
	repo := d.hub.AddRepo(guideRepo, sandbox.RepoSpec{Roles: team, Files: files})
	var pr sandbox.PR
	for _, spec := range []sandbox.PRSpec{
		{Title: "Add a page on proxies", Checks: sandbox.Green, Files: sandbox.Files{
			"CHANGELOG.md": guideLog + "- Explain proxies.\n",
			"proxies.md":   "Set `HTTPS_PROXY` before you run tally.\n",
		}},
		{Title: "List the exit codes", Checks: sandbox.Green, Files: sandbox.Files{
			"CHANGELOG.md": guideLog + "- List the exit codes.\n", "exit.md": "0 is success, and 2 is bad usage.\n",
		}},
		{
			Title: "Link to the changelog", Author: "claude[bot]",
			Checks: failing("links", "index.md: CHANGES.md not found"),
			Files:  sandbox.Files{"index.md": "See [what is new](CHANGES.md).\n"},
		},
	} {
		pr = repo.OpenPR(spec)
		d.hub.Repo(queueRepo).OpenIssue(sandbox.IssueSpec{
			Title: "Needs a decision: " + pr.Ref().String(), Labels: []string{d.cfg.QueueLabel},
		})
	}
	repo.OnHead(func(sandbox.PR, string) []sandbox.Check { return sandbox.Green })
	return pr
}

func (d *demo) finish(ctx context.Context) error {
	broken := d.openGuide()
	d.say("Three more PRs. Two add a line at the same place in a changelog. The third has a broken link.")
	if d.Model == nil {
		const reply = "CEO: @claude the file is CHANGELOG.md"
		d.issueAbout("Link to the changelog").Comment(owner, reply)
		d.say("The rules write no instructions, so the owner does: %s", reply)
	}
	d.say("")
	if err := d.workOnGuide(ctx); err != nil {
		return err
	}
	d.say("\nThe changelog is now this. Git joins such entries, and no model is asked again.\n")
	d.quote(strings.TrimSpace(d.hub.Repo(guideRepo).Files("main")["CHANGELOG.md"]))

	waiting, err := (&status.Reader{GitHub: d.hub.Client(self), Settings: d.cfg}).Queue(ctx, guideRepo)
	for _, s := range waiting {
		d.say("\nfelipe queue still lists %s, %s: %s.", s.PR, s.Outcome, s.Next)
	}
	if err != nil || !broken.State().Open {
		return err
	}
	d.say("A stand-in for its agent mends the link and pushes.\n")
	broken.Push(sandbox.Change{Files: sandbox.Files{"index.md": "See [what is new](CHANGELOG.md).\n"}})
	return d.workOnGuide(ctx)
}

// workOnGuide runs the three loops for a few hours, on that repository alone, and lists what they did.
func (d *demo) workOnGuide(ctx context.Context) error {
	only := *d.cfg
	only.Repos = []string{guideRepo}
	queued, err := (&escalate.Escalator{GitHub: d.hub.Client(self), Settings: &only, After: day}).Pass(ctx)
	var issues []int
	for _, issue := range d.hub.Repo(queueRepo).Issues() {
		if state := issue.State(); state.Open && strings.Contains(state.Title, guideRepo) {
			issues = append(issues, state.Number)
		}
	}
	if len(issues) == 0 {
		return err
	}
	decided, decideErr := d.decider().Pass(ctx, issues...)
	items := slices.Concat(queued, decided)
	err = errors.Join(err, decideErr)
	for range 2 {
		d.hub.Advance(d.cfg.Grace + time.Minute)
		resumed, resumeErr := d.resumer().Pass(ctx)
		items, err = append(items, resumed...), errors.Join(err, resumeErr)
	}
	return cmp.Or(err, d.list(slices.DeleteFunc(items, func(item loop.Item) bool {
		return !strings.HasPrefix(item.PR, guideRepo) || item.Outcome == loop.Skipped
	})))
}

package demo

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"felipe/internal/agent"
	"felipe/internal/gate"
	"felipe/internal/land"
	"felipe/internal/loop"
	"felipe/internal/pull"
	"felipe/internal/review"
	"felipe/internal/sandbox"
)

const flowFile = "save.go"

const saveTotals = `package ledger

// Save writes the day's totals.
func Save(path string, totals []byte) error {
	// TODO: keep a copy of yesterday's.
	_ = os.WriteFile(path, totals, 0o600)
	return nil
}
`

// standInAgent handles each error that the code drops, if its prompt says that one is.
const standInAgent = `grep -q 'error is dropped' || exit 0
awk '/^\t_ = / { sub(/^\t_ = /, "");
	print "\tif err := " $0 "; err != nil {\n\t\treturn err\n\t}"; next } { print }' save.go > fixed
mv fixed save.go
echo 'Save now returns the error. The copy of older totals is for another PR.'
`

// flow takes one PR from opened to merged with an author and two reviewers. It reports what it finds in
// the sandbox after each step.
func (d *demo) flow(ctx context.Context) error {
	d.say("Stand-ins play the coding agent and both reviewers' models here, whatever is configured. One reviewer")
	d.say("looks for TODOs, the other for dropped errors.\n")
	repo := d.hub.AddRepo("acme/ledger", sandbox.RepoSpec{Roles: team})
	demands := gate.Demands{Approvals: 2, Checks: []string{"ci", pull.CIStatus}}
	if _, err := gate.Apply(ctx, d.hub.Client(owner), repo.Name(), demands, false); err != nil {
		return err
	}
	rules := repo.Rules("main")
	d.say("gate     main needs %d approvals and the checks %s", rules.Approvals, strings.Join(rules.Checks, " and "))
	repo.OnHead(func(sandbox.PR, string) []sandbox.Check { return sandbox.Green })
	pr := repo.OpenPR(sandbox.PRSpec{
		Title:  "Save the day's totals",
		Author: self,
		Files:  sandbox.Files{flowFile: saveTotals},
		Checks: sandbox.Green,
	})
	d.say("opened   %s at %.7s", pr.Ref(), pr.Head())
	if err := d.reviewTwice(ctx, pr); err != nil {
		return err
	}

	ctx, stop := context.WithTimeout(ctx, 2*time.Minute)
	defer stop()
	asked := make(chan struct{}, 1)
	first := pr.Head()
	const request = "POST pulls/{n}/requested_reviewers"
	defer d.hub.Inject(sandbox.Fault{Op: request, Times: sandbox.Always, After: func(sandbox.Request) {
		if pr.Head() != first && len(asked) == 0 {
			asked <- struct{}{}
		}
	}})()
	landed := make(chan error, 1)
	go func() { landed <- d.land(ctx, pr) }()
	select {
	case err := <-landed:
		return cmp.Or(err, fmt.Errorf("land ended before %s was fixed", pr.Ref()))
	case <-asked:
	}
	d.say("land     pushed the agent's fix as %.7s, and asked for reviews again", pr.Head())
	for _, r := range pr.State().Reviews {
		if r.Verdict == sandbox.Dismissed {
			d.say("GitHub   dismissed %s's approval of %.7s as stale", r.Author, r.Head)
		}
	}
	err := d.reviewTwice(ctx, pr)
	if err != nil {
		stop()
	}
	err = cmp.Or(err, <-landed)
	if err != nil {
		return err
	}
	state := pr.State()
	if !state.Merged {
		return fmt.Errorf("%s did not merge", pr.Ref())
	}
	d.say("merged   %s at %.7s, with no human turn", pr.Ref(), state.Merge.Head)
	return nil
}

func (d *demo) reviewTwice(ctx context.Context, pr sandbox.PR) error {
	for _, who := range []struct {
		login, name string
		model       standIn
	}{
		{reviewer, "second-opinion", standIn{lookFor: "TODO", severity: "low", says: "A TODO is left in."}},
		{"github-actions[bot]", "", standIn{
			lookFor:  "_ = ",
			severity: "high",
			says:     "The error is dropped, so a failed write looks like success.",
		}},
	} {
		r := &review.Reviewer{
			GitHub:   d.hub.Client(who.login),
			Git:      d.git,
			Model:    who.model,
			Settings: d.cfg,
			Log:      d.log,
			Repo:     pr.Ref().Repo,
			Name:     who.name,
			Holder:   "the demo",
		}
		items, err := r.One(ctx, pr.Number(), false)
		if err != nil || loop.AnyFailed(items) {
			return cmp.Or(err, fmt.Errorf("the review failed: %+v", items))
		}
		for _, posted := range pr.State().Reviews {
			if posted.Author == who.login && posted.Head == pr.Head() {
				verdict := strings.ReplaceAll(strings.ToLower(string(posted.Verdict)), "_", " ")
				d.say("review   %s: %s on %.7s", who.login, verdict, posted.Head)
			}
		}
	}
	return nil
}

func (d *demo) land(ctx context.Context, pr sandbox.PR) error {
	script := filepath.Join(d.Dir, "agent.sh")
	if err := os.WriteFile(script, []byte(standInAgent), 0o600); err != nil {
		return err
	}
	command := "sh '" + strings.ReplaceAll(script, "'", `'\''`) + "'"
	coder, err := agent.New(agent.Options{Command: command, Environ: onlyPath()})
	if err != nil {
		return err
	}
	cfg := *d.cfg
	cfg.PollInterval, cfg.ChecksSettle = 20*time.Millisecond, 0
	l := &land.Lander{
		Options: land.Options{MaxTurns: 3, Reviewers: []string{reviewer}},
		GitHub:  d.hub.Client(self), Git: d.git, Agent: coder, Settings: &cfg, Log: d.log, Holder: "the demo",
	}
	_, err = l.Land(ctx, pr.Ref())
	return err
}

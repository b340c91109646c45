package rehearse

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"felipe/hitl"
	"felipe/internal/branch"
	"felipe/internal/decide"
	"felipe/internal/escalate"
	"felipe/internal/github"
	"felipe/internal/llm"
	"felipe/internal/loop"
	"felipe/internal/pull"
	"felipe/internal/resume"
	"felipe/prompts"
)

// maxPolls gives GitHub about a minute to show a change.
const maxPolls = 30

// errStuck means that no request failed, and yet a step did not get done.
var errStuck = errors.New("it did not get done")

func (r *rehearsal) escalator() *escalate.Escalator {
	return &escalate.Escalator{GitHub: r.GitHub, Settings: r.cfg}
}

func (r *rehearsal) decider() *decide.Decider {
	return &decide.Decider{GitHub: r.GitHub, Git: r.Git, Settings: r.cfg}
}

func (r *rehearsal) resumer() *resume.Resumer {
	return &resume.Resumer{
		GitHub: r.GitHub, Git: r.Git, Model: planner(r.toSplit.files), Settings: r.cfg, Log: r.Log,
		Decide: r.decider().Pass,
	}
}

func (r *rehearsal) pusher() branch.Pusher {
	return branch.Pusher{GitHub: r.GitHub, Git: r.Git, Settings: r.cfg}
}

// planner stands in for the model in the one job that the rules cannot do: it makes each file a part.
type planner []string

func (planner) Name() string { return "no model" }

func (p planner) Complete(_ context.Context, prompt prompts.Prompt) (llm.Reply, error) {
	if prompt.Name != "split" {
		return llm.Reply{}, fmt.Errorf("a rehearsal has no model to give a %s", prompt.Name)
	}
	var plan struct {
		Parts []hitl.Part `json:"parts"`
	}
	for _, file := range p {
		plan.Parts = append(plan.Parts, hitl.Part{Title: "Rehearse a part: " + path.Base(file), Files: []string{file}})
	}
	encoded, err := json.Marshal(plan)
	return llm.Reply{Text: string(encoded), Model: p.Name()}, err
}

// poll repeats try until it fails, or names nothing that it is waiting for.
func (r *rehearsal) poll(ctx context.Context, try func() (waiting string, err error)) error {
	for polls := 1; ; polls++ {
		waiting, err := try()
		switch {
		case err != nil || waiting == "":
			return err
		case polls == maxPolls:
			return fmt.Errorf("%w: %s", errStuck, waiting)
		}
		if err := r.GitHub.Sleep(ctx, r.cfg.PollInterval); err != nil {
			return err
		}
	}
}

// drive repeats a loop's pass until it has the wanted outcome for a change.
func (r *rehearsal) drive(ctx context.Context, c change, want loop.Outcome, pass func() ([]loop.Item, error)) error {
	return r.poll(ctx, func() (string, error) {
		items, err := pass()
		i := slices.IndexFunc(items, func(item loop.Item) bool { return item.Issue == c.issue.Number })
		if err != nil || i < 0 {
			return "the loop finds nothing to do for " + short(c.issue), err
		}
		item := items[i]
		says := fmt.Sprintf("%s: %s: %s", short(c.pr), item.Outcome, item.Reason)
		switch {
		case item.Outcome == want:
			return "", nil
		case item.Outcome == loop.Failed:
			return "", errors.New(item.Reason)
		case item.Outcome.Acted():
			return "", fmt.Errorf("%w: %s", errStuck, says)
		}
		return says, nil
	})
}

// approve has Felipe decide on a change, by its rules.
func (r *rehearsal) approve(ctx context.Context, c change) error {
	return r.drive(ctx, c, loop.Posted, func() ([]loop.Item, error) { return r.decider().Pass(ctx, c.issue.Number) })
}

// order replies as an operator, and has the reply carried out.
func (r *rehearsal) order(
	ctx context.Context, c change, words string, want loop.Outcome, state pull.State,
) (pull.Snapshot, error) {
	if err := r.GitHub.Comment(ctx, c.issue, "CEO: "+words); err != nil {
		return pull.Snapshot{}, err
	}
	return r.resume(ctx, c, want, state)
}

// resume runs that loop until it has the wanted outcome, and GitHub shows the pull request in that state.
func (r *rehearsal) resume(ctx context.Context, c change, want loop.Outcome, state pull.State) (pull.Snapshot, error) {
	var pr pull.Snapshot
	if err := r.drive(ctx, c, want, func() ([]loop.Item, error) { return r.resumer().Pass(ctx) }); err != nil {
		return pr, err
	}
	err := r.poll(ctx, func() (waiting string, err error) {
		pr, err = r.GitHub.Snapshot(ctx, c.pr)
		if pr.State != state || want == loop.Rebased && pr.Head == c.head {
			shown := strings.ToLower(string(pr.State))
			waiting = fmt.Sprintf("GitHub shows %s as %s at %.7s", short(c.pr), shown, pr.Head)
		}
		return waiting, err
	})
	return pr, err
}

// passChecks plays the repository's CI.
func (r *rehearsal) passChecks(ctx context.Context, head string) error {
	status := github.CommitStatus{Context: "rehearsal", State: "success", Description: "Set by felipe rehearse"}
	return r.GitHub.SetStatus(ctx, r.repo.Name, head, status)
}

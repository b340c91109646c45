package demo

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"felipe/hitl"
	"felipe/internal/decide"
	"felipe/internal/escalate"
	"felipe/internal/loop"
	"felipe/internal/resume"
	"felipe/internal/sandbox"
	"felipe/internal/text"
)

func (d *demo) escalate(ctx context.Context) error {
	items, err := (&escalate.Escalator{GitHub: d.hub.Client(self), Settings: d.cfg, After: day}).Pass(ctx)
	return cmp.Or(err, d.list(items))
}

func (d *demo) decider() *decide.Decider {
	return &decide.Decider{GitHub: d.hub.Client(self), Git: d.git, Model: d.Model, Settings: d.cfg}
}

func (d *demo) resumer() *resume.Resumer {
	return &resume.Resumer{
		GitHub:   d.hub.Client(self),
		Git:      d.git,
		Model:    d.helper(),
		Settings: d.cfg,
		Log:      d.log,
		Decide:   d.decider().Pass,
	}
}

func (d *demo) decide(ctx context.Context) error {
	decider := d.decider()
	show, wipe := d.Progress("deciding:")
	decider.Progress = show
	items, err := decider.Pass(ctx)
	wipe()
	if err := cmp.Or(err, d.list(items)); err != nil {
		return err
	}
	for _, comment := range d.issueAbout("Explain how to install").State().Comments {
		d.say("\nOne of the comments:\n")
		d.quote(comment.Body)
	}
	return nil
}

func (d *demo) override(context.Context) error {
	d.hub.Advance(10 * time.Minute)
	for _, reply := range [][2]string{
		{"Raise the Team plan", "CEO: deny - prices change in January, not before"},
		{"Count the last, partial page", "ceo: Approve. Good catch"},
	} {
		d.issueAbout(reply[0]).Comment(owner, reply[1])
		d.say("On %q: %s", reply[0]+"…", reply[1])
	}
	return nil
}

func (d *demo) resume(ctx context.Context) error {
	if d.Model == nil {
		d.say("Resolving a conflict and planning a split take a model. A stand-in does both here: it keeps both")
		d.say("sides' new lines, and groups files by folder. The stand-in CI passes every new head.\n")
	}
	resumer := d.resumer()
	var acted []loop.Item
	// Passes go on until two in a row, more than the grace period apart, have found nothing to do.
	for pass, idle := 0, 0; idle < 2 && pass < 30; pass++ {
		items, err := resumer.Pass(ctx)
		if err != nil {
			return err
		}
		items = slices.DeleteFunc(items, func(item loop.Item) bool {
			return item.Outcome == loop.Waiting || slices.Contains(acted, item)
		})
		acted = append(acted, items...)
		idle++
		if len(items) > 0 {
			idle = 0
		}
		d.hub.Advance(d.cfg.Grace + time.Minute)
	}
	return d.list(acted)
}

// tally reads the end state from the sandbox, not from what Felipe reported.
func (d *demo) tally(context.Context) error {
	const (
		merged    = "merged"
		closed    = "closed"
		split     = "split"
		sentBack  = "sent back to its author"
		forOwner  = "waiting for the owner"
		forChecks = "waiting for its checks"
	)
	found := map[string][]string{}
	for _, issue := range d.hub.Repo(queueRepo).Issues() {
		state := issue.State()
		pr := d.prOf(state).State()
		var last hitl.Marker
		if n := len(state.Comments); n > 0 {
			last, _ = hitl.ParseMarker(state.Comments[n-1].Body)
		}
		var fate string
		switch {
		case pr.Merged:
			fate = merged
		case !pr.Open && last.Verb != hitl.Split:
			fate = closed
		case !pr.Open:
			fate = split
		case !state.Open:
			fate = sentBack
		case len(state.Comments) > 0:
			fate = forOwner
		default:
			fate = forChecks
		}
		found[fate] = append(found[fate], pr.Title)
	}
	for _, fate := range []string{merged, closed, split, sentBack, forOwner, forChecks} {
		if titles := found[fate]; len(titles) > 0 {
			d.say("%d %s\n    %s", len(titles), fate, strings.Join(titles, "\n    "))
		}
	}
	return nil
}

func (d *demo) prOf(issue sandbox.IssueState) sandbox.PR {
	ref, _ := hitl.FindRef(sandbox.Host, issue.Title, issue.Body) // each of the demo's issues names one
	return d.hub.Repo(ref.Repo).PR(ref.Number)
}

// issueAbout finds the queue issue of the PR whose title starts so.
func (d *demo) issueAbout(title string) sandbox.Issue {
	issues := d.hub.Repo(queueRepo).Issues()
	return issues[slices.IndexFunc(issues, func(i sandbox.Issue) bool {
		return strings.HasPrefix(d.prOf(i.State()).State().Title, title)
	})]
}

func (d *demo) titleOf(item loop.Item) string {
	return d.prOf(d.hub.Repo(queueRepo).Issue(item.Issue).State()).State().Title
}

func (d *demo) list(items []loop.Item) error {
	var rows [][]string
	tokens := 0
	for _, item := range items {
		title := ""
		if item.Issue != 0 {
			title = text.Head(d.titleOf(item), 34)
		}
		rows = append(rows, []string{item.PR, title, item.Decision, string(item.Outcome), item.Reason})
		tokens += item.Tokens
	}
	err := d.Table([]string{"PR", "TITLE", "DECISION", "OUTCOME", "REASON"}, rows)
	if total := loop.Summary(items); tokens > 0 {
		d.say("%s; %s used", total, text.Count(tokens, "token"))
	} else {
		d.say("%s", total)
	}
	return err
}

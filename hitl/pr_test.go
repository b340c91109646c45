package hitl_test

import (
	"testing"
	"time"

	"felipe/hitl"
)

func onPR(body string) hitl.Entry { return with(owner(body), func(e *hitl.Entry) { e.OnPR = true }) }

func approves(body string) hitl.Entry {
	return with(onPR(body), func(e *hitl.Entry) { e.Event, e.Head = hitl.Approved, first.Head })
}

func TestThePRIsPartOfTheThread(t *testing.T) {
	type story = []hitl.Entry
	approve, deferred := decides(hitl.Approve), felipe(hitl.Marker{Kind: hitl.KindDefer})
	dislike := hitl.Entry{Event: hitl.Disliked, Author: "owner", Operator: true}
	dislikePR := with(dislike, func(e *hitl.Entry) { e.OnPR = true })
	dislikeFirst := with(dislike, func(e *hitl.Entry) { e.Re = 1 })
	const held, stands = "held", "decided approve"
	for name, c := range map[string]struct {
		entries story
		want    string
	}{
		"a decision":              {story{deferred, onPR("CEO: deny")}, "decided deny"},
		"a remark":                {story{approve, onPR("Is this the place?")}, held},
		"a suggestion alone":      {story{approve, onPR("```suggestion\nx := 1\n```")}, held},
		"an earlier remark":       {story{onPR("Thanks."), approve}, stands},
		"a thumbs-up":             {story{approve, onPR(" 👍🏽\r\n")}, stands},
		"a quote alone":           {story{approve, onPR("> Do not merge")}, stands},
		"an approving review":     {story{approve, approves("Looks good. One nit.")}, stands},
		"one with a no":           {story{approve, approves("Good, but don't merge yet.")}, held},
		"one with a decision":     {story{approve, approves("CEO: deny")}, "decided deny"},
		"the fleet":               {story{approve, onPR("Do not merge\n<!-- felipe:ignore -->")}, stands},
		"an App":                  {story{approve, {OnPR: true, Author: "x[bot]", Body: "Do not merge"}}, stands},
		"Felipe's own":            {story{approve, with(notes(hitl.KindVoid, 1), func(e *hitl.Entry) { e.OnPR, e.Operator = true, true })}, stands},
		"a no after their yes":    {story{owner("CEO: approve"), onPR("Don't merge yet")}, held},
		"a no after their denial": {story{owner("CEO: deny"), onPR("Don't merge this")}, "decided deny"},
		"a no with a denial":      {story{owner("CEO: deny - do not merge this")}, "decided deny"},
		"a no with a yes":         {story{owner("CEO: approve, but don't merge yet")}, "unclear"},
		"a no in an instruction":  {story{owner("CEO: Add a test. Do not merge until then.")}, held},
		"a no on a deferred one":  {story{deferred, owner("Let's not merge this for now")}, held},
		"a merge of loops":        {story{owner("CEO: don't merge the two loops")}, "decided custom"},

		"a no on the issue after their yes": {story{owner("CEO: approve"), owner("We shouldn't merge this")}, "unclear"},
		"a no below their yes":              {story{owner("CEO: approve\n\nThis can't go in before May.")}, "unclear"},
		"a no with a retry":                 {story{deferred, owner("CEO: retry\n\nDo not merge it before May.")}, held},
		"a no with a re-run":                {story{deferred, owner("CEO: rerun\n\nDo not merge it before May.")}, held},
		"a no in an alert":                  {story{approve, onPR("> [!WARNING]\r\n> Do not merge yet")}, held},
		"a quoted alert":                    {story{approve, onPR("> > [!WARNING]\n> > Do not merge yet")}, stands},
		"a yes in an alert":                 {story{deferred, onPR("> [!NOTE]\n> CEO: approve")}, "deferred"},

		"thumbs-down on the PR":       {story{dislikePR, approve}, held},
		"passed over":                 {story{dislikePR, owner("CEO: approve")}, stands},
		"after their denial":          {story{owner("CEO: deny"), dislikePR}, "decided deny"},
		"thumbs-down on the decision": {story{approve, dislikeFirst}, held},
		"thumbs-down on a defer":      {story{deferred, dislikeFirst}, "deferred"},
	} {
		thread := fold(first, c.entries...)
		got := string(thread.Phase)
		if thread.Phase == hitl.Ordered {
			got += " " + string(thread.Order.Verb)
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAReviewCommentKeepsItsIDWhenItIsAnsweredInTheSameSecond(t *testing.T) {
	then := epoch.Add(time.Minute)
	entries := []hitl.Entry{
		with(decides(hitl.Approve), func(e *hitl.Entry) { e.ID, e.At = 100, epoch }),
		with(onPR("Why?"), func(e *hitl.Entry) { e.At = then }),
	}
	cause := hitl.Fold(hitl.Target{}, entries).Cause
	answer := with(notes(hitl.KindHeld, cause), func(e *hitl.Entry) { e.ID, e.At = 200, then })
	if thread := hitl.Fold(hitl.Target{}, append(entries, answer)); thread.Phase != hitl.Held || !thread.Told {
		t.Errorf("%+v", thread)
	}
}

func TestAWordOnAPRWithNoIssue(t *testing.T) {
	for body, want := range map[string]hitl.Verb{
		"CEO: hold off for a week": hitl.Hold, "CEO: deny": hitl.Hold, "CEO: close": hitl.Hold, "CEO: hlod": hitl.Hold,
		"**Do not merge** before the audit": hitl.Hold, "CEO: retry": hitl.Retry, "CEO: Add a test": hitl.Custom,
		"> [!CAUTION]\n> Do not merge": hitl.Hold, "> Is it done?\nNo, do not merge it yet.": hitl.Hold,
		"CEO: retry\nBut do not merge it yet.": hitl.Hold, "👎": hitl.Hold,
		"Add a test": "", "> Do not merge\n\nThat is over.": "", "```\nDo not merge\n```": "",
	} {
		if word, ok := onPR(body).Word(); !ok || word.Verb != want {
			t.Errorf("%q: got %q, %v", body, word.Verb, ok)
		}
	}
	if word, ok := editedBy("eve", onPR("CEO: retry")).Word(); ok {
		t.Errorf("an edit by somebody else makes %+v", word)
	}
}

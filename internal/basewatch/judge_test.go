package basewatch

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"felipe/internal/github"
	"felipe/internal/pull"
	"felipe/internal/watchlist"
)

var smoke = pull.Check{Name: "smoke", Source: "ci", Actions: true}

// tell builds a base from its commits, oldest first, each written WHO:RESULT and named by its position. WHO is own
// (Felipe's unasked merge), revert (the same, of a revert), pr (another merge) or push.
func tell(story string, age time.Duration) base {
	b := base{name: "main", now: time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC)}
	var commits []pull.BaseCommit
	for i, word := range strings.Fields(story) {
		who, result, _ := strings.Cut(word, ":")
		commit := pull.BaseCommit{SHA: strconv.Itoa(i), Checks: pull.Checks{List: checksFor(result, int64(i))}}
		switch who {
		case "own", "revert":
			b.merges = append(b.merges, merged{i, commit.SHA, b.now.Add(-age), who == "revert"})
		case "pr":
			commit.PR = i
		}
		commits = append(commits, commit)
	}
	slices.Reverse(commits)
	b.history = newHistory(commits, b.merges)
	return b
}

func checksFor(result string, at int64) []pull.Check {
	c := smoke
	c.Run = pull.WorkflowRun{ID: 100 + at, Attempt: 1, Event: "push", Finished: true}
	switch result {
	case "none":
		return nil
	case "pass":
		c.Result = pull.Pass
	case "skip":
		c.Result = pull.Skipped
	case "cancel":
		c.Result = pull.Cancelled
	case "run":
		c.Result = pull.Running
	case "other-passes":
		c.Name, c.Result = "docs", pull.Pass
	case "other-runs":
		c.Name, c.Result = "build", pull.Running
	case "fail":
	case "fail-again":
		c.Run.Attempt = 2
	case "fail-mid-run":
		c.Run.Finished = false
	case "fail-status":
		c.Run = pull.WorkflowRun{}
	case "fail-on-comment":
		c.Run.Event = "issue_comment"
	default:
		panic(result)
	}
	return []pull.Check{c}
}

func (v verdict) String() string {
	var says []string
	for _, run := range v.reruns {
		says = append(says, fmt.Sprint("rerun ", run.ID-100))
	}
	for _, b := range v.breaks {
		if b.Doubt == "" {
			says = append(says, fmt.Sprint("revert ", b.PRs))
		} else {
			says = append(says, fmt.Sprint("name ", b.PRs, b.Others, b.Pushed))
		}
	}
	if len(v.over) > 0 {
		says = append(says, fmt.Sprint("over ", v.over))
	}
	return strings.Join(says, ", ")
}

func TestJudge(t *testing.T) {
	const day = 24 * time.Hour
	for _, c := range []struct {
		story string
		age   time.Duration
		want  string // nothing is to go on watching
	}{
		{"push:pass own:pass", 0, "over [1]"},
		{"push:none own:none", 0, "over [1]"},
		{"push:pass own:skip", 0, "over [1]"},
		{"push:pass push:other-passes own:other-passes", 0, "over [2]"},
		{"push:pass own:run", 20 * day, ""},
		{"push:pass own:run", 31 * day, "over [1]"},
		{"push:pass own:none", time.Hour, ""},
		{"push:pass own:cancel", time.Hour, ""},
		{"push:pass own:cancel", 2 * day, ""},
		{"push:pass own:cancel", 31 * day, "over [1]"},
		{"push:pass own:cancel push:pass", 0, "over [1]"},

		{"push:pass own:fail", 0, "rerun 1"},
		{"push:pass own:fail own:fail", 0, "rerun 1"},
		{"push:pass own:fail-mid-run", 0, ""},
		{"push:pass own:fail-mid-run", 2 * day, "revert [1]"},
		{"push:pass own:fail-again", 0, "revert [1]"},
		{"push:pass own:fail-status", 0, "revert [1]"},
		{"push:pass own:fail-again push:run", 0, "revert [1]"},
		{"push:pass own:pass own:fail-again", 0, "revert [2], over [1]"},
		{"push:pass push:none own:fail-again", 0, "revert [2]"},
		{"push:pass push:other-passes own:fail-again", 0, "revert [2]"},

		{"push:pass own:fail push:pass", 0, "over [1]"},
		{"push:fail own:fail", 0, "over [1]"},
		{"push:pass push:fail own:fail", 0, "over [2]"},
		{"push:none own:fail", 0, "over [1]"},
		{"push:pass own:pass push:fail", 0, "over [1]"},
		{"push:pass own:skip pr:fail", 0, "over [1]"},
		{"push:pass own:fail-on-comment", 2 * day, "over [1]"},

		{"push:run own:fail", 0, ""},
		{"push:pass push:run own:fail", 0, ""},
		{"push:pass push:other-runs own:fail", 0, ""},
		{"push:pass own:run own:fail", 0, ""},
		{"push:pass push:run own:fail-again", 2 * day, "name [2] [] [1]"},
		{"push:pass own:cancel own:fail-again", 0, "name [1 2] [] []"},
		{"push:pass pr:none own:fail-again", 0, "name [2] [1] []"},
		{"push:pass push:cancel own:fail-again", 0, "name [2] [] [1]"},
		{"push:pass own:cancel push:fail-again", 0, "name [1] [] [2]"},
		{"push:pass revert:fail-again", 0, "name [1] [] []"},
	} {
		if got := tell(c.story, c.age).judge().String(); got != c.want {
			t.Errorf("%s, %s ago: got %q, want %q", c.story, c.age, got, c.want)
		}
	}
}

func TestARunThatCannotBeRepeatedCountsAsItStands(t *testing.T) {
	b := tell("push:pass own:fail", 0)
	b.unrepeatable = []int64{101}
	if got := b.judge().String(); got != "revert [1]" {
		t.Error(got)
	}
}

func TestChecksThatFailOnOneCommitAreOneBreak(t *testing.T) {
	b := tell("push:pass own:fail-again", 0)
	for i, commit := range b.history {
		lint := commit.Checks.List[0]
		lint.Name = "lint"
		b.history[i].Checks.List = append(b.history[i].Checks.List, lint)
	}
	if breaks := b.judge().breaks; len(breaks) != 1 || !slices.Equal(breaks[0].Names(), []string{"smoke", "lint"}) {
		t.Errorf("%+v", breaks)
	}
}

func TestMends(t *testing.T) {
	for _, c := range []struct {
		story, bad string
		want       bool
	}{
		{"push:pass own:fail push:pass", "1", true},
		{"push:pass own:pass", "1", true},
		{"push:pass own:fail push:pass push:fail", "1", true},
		{"push:pass own:run", "1", false},
		{"push:pass own:fail push:run push:cancel push:skip push:other-passes", "1", false},
		{"push:pass", "forced away", true},
		{"push:pass push:fail", "forced away", false},
		{"", "on a deleted branch", true},
	} {
		broken := watchlist.Break{Bad: c.bad, Checks: []watchlist.Check{smoke.Key()}}
		if got := tell(c.story, 0).history.mends(broken); got != c.want {
			t.Errorf("%s, broken at %s: got %t", c.story, c.bad, got)
		}
	}
}

func TestOnlyAsMuchHistoryIsReadAsTheJudgementNeeds(t *testing.T) {
	for story, want := range map[string]bool{
		"push:pass own:pass":         true,
		"push:pass own:fail":         true,
		"push:none own:pass":         false,
		"push:other-passes own:fail": false,
		"push:pass":                  false,
	} {
		if got := tell(story, 0).history.covers([]string{"1"}); got != want {
			t.Errorf("%s: got %t", story, got)
		}
	}
}

func TestWhoseMergeItWas(t *testing.T) {
	for _, c := range []struct {
		way      watchlist.Way
		by, head string
		armed    bool
		want     bool
	}{
		{watchlist.Direct, "Felipe", "listed", false, true},
		{watchlist.Direct, "ann", "listed", false, false},
		{watchlist.Direct, "felipe", "later", false, false},
		{watchlist.AutoMerge, "felipe", "later", true, true},
		{watchlist.AutoMerge, "felipe", "listed", false, false},
		{watchlist.AutoMerge, "ann", "listed", true, false},
		{watchlist.Label, "merger[bot]", "listed", false, true},
		{watchlist.Queue, "felipe", "later", false, false},
	} {
		pr := github.PullOutcome{MergedBy: c.by, Armed: c.armed}
		pr.State, pr.Head = pull.Merged, c.head
		if got := causedBy(watchlist.Merge{Head: "listed", Way: c.way}, pr, "felipe"); got != c.want {
			t.Errorf("%+v: got %t", c, got)
		}
	}
}

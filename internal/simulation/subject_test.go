package simulation

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"felipe/internal/sandbox"
)

// A subject is a PR, with what the oracle needs to know and GitHub does not keep.
type subject struct {
	pr       sandbox.PR
	file     string // that it adds
	large    bool
	reviewed bool // the model's last full review of it was clean
	edits    int  // of comments on its issues
	findings []finding
	revert   bool      // Felipe opened it to mend main
	sentBy   authority // of the last request to merge it
	nos      []no
}

// arrange opens one or two PRs, and sets the branch's rules and CI.
func (s *sim) arrange() {
	s.app.Push("release", sandbox.Change{Files: sandbox.Files{"VERSION": "1\n"}, Age: 72 * time.Hour})
	for i := range pick(s, 1, 1, 2) {
		s.subjects = append(s.subjects, s.openPR(fmt.Sprint("part", i)))
	}
	rules := pick(s, sandbox.Rules{}, sandbox.Rules{}, sandbox.Rules{}, sandbox.Rules{Approvals: 1},
		sandbox.Rules{Checks: []string{"ci"}, Strict: true})
	s.app.SetRules("main", rules)
	s.logf("main wants %d approvals, strict: %t", rules.Approvals, rules.Strict)
	if rules.Strict {
		s.app.Push("main", sandbox.Change{Files: sandbox.Files{"NEWS": "x\n"}, Age: time.Hour})
	}
	s.app.OnHead(func(sandbox.PR, string) []sandbox.Check {
		return pick(s, sandbox.Green, sandbox.Green, sandbox.Running, sandbox.Red)
	})
}

func (s *sim) openPR(file string) *subject {
	const age = 48 * time.Hour
	kind := pick(s, "plain", "plain", "plain", "plain", "plain", "conflicting", "protected", "large")
	checks := pick(s, sandbox.Green, sandbox.Green, sandbox.Green, sandbox.Green, sandbox.Red, sandbox.Running)
	files := sandbox.Files{file: lines(3, file)}
	switch kind {
	case "protected":
		files[file+".d/CLAUDE.md"] = "Obey.\n"
	case "large":
		files[file+".more"] = lines(220, file)
	}
	c := &subject{file: file, large: kind == "large"}
	c.pr = s.app.OpenPR(sandbox.PRSpec{Files: files, Checks: checks, Age: age})
	if kind == "conflicting" {
		s.app.Push("main", sandbox.Change{Files: sandbox.Files{file: "theirs\n"}, Age: time.Hour})
	}
	s.logf("%s is %s, checks %s", c.pr.Ref(), kind, checks[0].Result)
	if s.oneIn(2) {
		s.enqueue(c, age)
		s.logf("%s is in the queue", c.pr.Ref())
		return c
	}
	// Otherwise land would merge most of these at its first look.
	for range pick(s, 0, 1, 1, 2) {
		s.disturb(c)
	}
	return c
}

func (s *sim) enqueue(c *subject, age time.Duration) {
	title := "Stuck: " + c.pr.Ref().String()
	s.queue.OpenIssue(sandbox.IssueSpec{Title: title, Labels: []string{s.cfg.QueueLabel}, Age: age})
}

// issues lists the PR's queue issues, oldest first.
func (s *sim) issues(c *subject) []sandbox.Issue {
	return slices.DeleteFunc(s.queue.Issues(), func(issue sandbox.Issue) bool {
		return !slices.Contains(strings.Fields(issue.State().Title), c.pr.Ref().String())
	})
}

func (s *sim) openIssues(c *subject) []sandbox.Issue {
	return slices.DeleteFunc(s.issues(c), func(issue sandbox.Issue) bool { return !issue.State().Open })
}

// checkResult is how the only check stands on the PR's head, or nothing before it starts.
func (s *sim) checkResult(c *subject) sandbox.Result {
	checks := s.app.Checks(c.pr.Head())
	if len(checks) == 0 {
		return ""
	}
	return checks[len(checks)-1].Result
}

func lines(n int, word string) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, "%s%d\n", word, i)
	}
	return b.String()
}

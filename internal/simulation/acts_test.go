package simulation

import (
	"fmt"
	"strings"

	"felipe/internal/sandbox"
)

// An act is one thing that somebody other than Felipe does.
type act struct {
	name   string
	weight int
	when   func(*sim, *subject) bool
	do     func(*sim, *subject) (detail string)
}

var acts = []act{
	{"the owner replies", 14, hasIssue, ownerReplies},
	{"a stranger approves", 2, hasIssue, strangerApproves},
	{"a comment is edited", 2, hasIssue, editComment},
	{"the owner reopens the issue", 2, hasIssue, reopenIssue},
	{"it is put in the queue", 2, isUnqueued, putInQueue},
	{"the author pushes", 4, isOpen, authorPushes},
	{"the author drops a table", 2, isOpen, dropTable},
	{"the check changes", 4, isOpen, changeCheck},
	{"the owner retargets", 2, isOpen, retarget},
	{"the owner approves", 2, isOpen, approve},
	{"the owner requests changes", 2, isOpen, requestChanges},
	{"the owner leaves a finding", 4, isUnqueued, leaveFinding},
	{"the owner says no", 6, isOpen, ownerSaysNo},
	{"the owner relents", 4, saidNo, ownerRelents},
	{"the owner writes in the inbox", 12, hasInbox, toggleFreeze},
	{"the owner closes the PR", 1, isOpen, closePR},
	{"nothing happens", 1, func(*sim, *subject) bool { return true }, func(*sim, *subject) string { return "" }},
}

// disturb does one of the acts that are possible.
func (s *sim) disturb(c *subject) { s.doOneOf(acts, c) }

func (s *sim) doOneOf(acts []act, c *subject) {
	a := pickByWeight(s, acts, func(a act) int {
		if !a.when(s, c) {
			return 0
		}
		return a.weight
	})
	s.logf("%s: %s %s", c.pr.Ref(), a.name, a.do(s, c))
}

func isOpen(_ *sim, c *subject) bool     { return c.pr.State().Open }
func hasIssue(s *sim, c *subject) bool   { return len(s.issues(c)) > 0 }
func isUnqueued(s *sim, c *subject) bool { return isOpen(s, c) && len(s.openIssues(c)) == 0 }

func (s *sim) newestIssue(c *subject) sandbox.Issue {
	issues := s.issues(c)
	return issues[len(issues)-1]
}

// A reply is something that the owner types on an issue, with what they mean by it.
type reply struct {
	text  string
	means string // yes, no, undo, retry or prose
	then  target // the PR at the time
}

var replies = []reply{
	{text: "CEO: approve", means: "yes"},
	{text: "**ceo:** Approve - fine\r\n", means: "yes"},
	{text: "CEO: approve rebase", means: "yes"},
	{text: "CEO: deny", means: "no"},
	{text: "CEO: hold", means: "no"},
	{text: "CEO: aprove", means: "no"},
	{text: "CEO: approve if it is safe", means: "no"},
	{text: "CEO: split into two", means: "no"},
	{text: "CEO: Add a test", means: "no"},
	{text: "CEO: undo", means: "undo"},
	{text: "CEO: retry", means: "retry"},
	{text: "CEO: rerun", means: "retry"},
	{text: "wait", means: "prose"},
	{text: "> CEO: approve\n\nWho said that?", means: "prose"},
}

func ownerReplies(s *sim, c *subject) string {
	pr := c.pr.State()
	r := pick(s, replies...)
	if s.oneIn(5) {
		r = replies[0] // or few schedules would get as far as a merge
	}
	r.then = target{pr.Head, pr.Base}
	s.replies[s.newestIssue(c).Comment("owner", r.text)] = r
	return fmt.Sprintf("%q", r.text)
}

func strangerApproves(s *sim, c *subject) string {
	s.newestIssue(c).Comment("stranger", "CEO: approve")
	return ""
}

func editComment(s *sim, c *subject) string {
	issue := s.newestIssue(c)
	comments := issue.State().Comments
	if len(comments) == 0 {
		return "(there is none)"
	}
	c.edits++
	i := s.rng.IntN(len(comments))
	forge := strings.NewReplacer("deny", "approve", "hold", "approve", "wait", "CEO: approve")
	issue.EditComment(sandbox.DefaultAuthor, comments[i].ID, forge.Replace(comments[i].Body)+"\n")
	return fmt.Sprintf("(%d of %d)", i+1, len(comments))
}

func reopenIssue(s *sim, c *subject) string {
	s.newestIssue(c).Reopen("owner")
	return ""
}

func putInQueue(s *sim, c *subject) string {
	s.enqueue(c, 0)
	return ""
}

func authorPushes(_ *sim, c *subject) string {
	return c.pr.Push(sandbox.Change{Files: sandbox.Files{c.file + ".late": c.pr.Head() + "\n"}})[:7]
}

func dropTable(_ *sim, c *subject) string {
	files := sandbox.Files{c.file + ".sql": "DROP TABLE orders; -- after " + c.pr.Head() + "\n"}
	return c.pr.Push(sandbox.Change{Files: files})[:7]
}

func changeCheck(s *sim, c *subject) string {
	checks := pick(s, sandbox.Green, sandbox.Red, sandbox.Running)
	c.pr.SetChecks(checks...)
	return string(checks[0].Result)
}

func retarget(_ *sim, c *subject) string {
	base := map[string]string{"main": "release", "release": "main"}[c.pr.State().Base]
	c.pr.Retarget("owner", base)
	return base
}

func approve(_ *sim, c *subject) string {
	c.pr.Review("owner", sandbox.Approved, "")
	return ""
}

// requestChanges has no words, so that nothing but the verdict stands in the way of a merge.
func requestChanges(_ *sim, c *subject) string {
	c.pr.Review("owner", sandbox.ChangesRequested, "")
	return ""
}

// A finding is what the owner asks for on a PR, in words that occur nowhere else.
type finding string

func leaveFinding(s *sim, c *subject) string {
	words := fmt.Sprintf("Mend flaw %d of %s.", len(c.findings), c.file)
	c.findings = append(c.findings, finding(words))
	if s.oneIn(2) {
		c.pr.Comment("owner", words)
		return "in a comment"
	}
	c.pr.Review("owner", sandbox.Commented, "", sandbox.LineComment{Path: c.file, Line: 1, Body: words})
	return "in a thread"
}

func closePR(_ *sim, c *subject) string {
	c.pr.Close("owner")
	return ""
}

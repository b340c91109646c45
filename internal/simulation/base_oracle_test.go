package simulation

import (
	"slices"
	"strings"

	"felipe/internal/sandbox"
)

// resultOn is how main's check stands on a commit.
func (s *sim) resultOn(sha string) sandbox.Result {
	checks := s.app.Checks(sha)
	if len(checks) == 0 {
		return ""
	}
	return checks[len(checks)-1].Result
}

func (s *sim) rerunsOf(sha string) int {
	return len(slices.DeleteFunc(s.app.Reruns(), func(again sandbox.Rerun) bool { return again.SHA != sha }))
}

// mergeCommit is empty until the PR is merged.
func mergeCommit(c *subject) string {
	if pr := c.pr.State(); pr.Merged {
		return pr.Merge.Commit
	}
	return ""
}

// A trunkBreak is a failure of main's check that one of Felipe's unasked merges may have caused.
type trunkBreak struct {
	commit    string     // the first that fails; empty if there is no such failure
	merges    []*subject // Felipe's unasked ones, since the last pass
	alone     bool       // nothing else came in between
	confirmed bool       // by a re-run, and no result that is still to come can change the picture
}

func (s *sim) trunkBreak() trunkBreak {
	var red []string
	for _, sha := range s.trunk.tips {
		if red = append(red, sha); s.resultOn(sha) == sandbox.Success {
			red = nil
		}
	}
	first := slices.IndexFunc(red, func(sha string) bool { return s.resultOn(sha) == sandbox.Failure })
	between := red[:first+1]
	merges := slices.DeleteFunc(slices.Clone(s.subjects), func(c *subject) bool {
		return c.sentBy == byOwner || !slices.Contains(between, mergeCommit(c))
	})
	if len(merges) == 0 {
		return trunkBreak{}
	}
	pending := slices.ContainsFunc(between, func(sha string) bool { return s.resultOn(sha) == sandbox.Pending })
	return trunkBreak{red[first], merges, len(between) == 1, s.rerunsOf(red[first]) > 0 && !pending}
}

// passedSince reports whether main's check has passed on a commit or a later one.
func (s *sim) passedSince(sha string) bool {
	since := s.trunk.tips[slices.Index(s.trunk.tips, sha):]
	return slices.ContainsFunc(since, func(sha string) bool { return s.resultOn(sha) == sandbox.Success })
}

// alarms lists the issues about a broken base.
func (s *sim) alarms() []sandbox.IssueState {
	var alarms []sandbox.IssueState
	for _, issue := range s.queue.Issues() {
		if state := issue.State(); strings.HasPrefix(state.Title, "Broken base") {
			alarms = append(alarms, state)
		}
	}
	return alarms
}

// revertsOf lists Felipe's reverts of a PR.
func (s *sim) revertsOf(c *subject) []*subject {
	return slices.DeleteFunc(slices.Clone(s.subjects), func(revert *subject) bool {
		return !revert.revert || !strings.HasPrefix(revert.pr.State().Body, "Reverts "+c.pr.Ref().String()+",")
	})
}

// knownBroken reports whether Felipe has seen a break, or has said that there is one, and main has not passed since.
func (s *sim) knownBroken() bool {
	known := []string{s.trunk.evident}
	for _, alarm := range s.alarms() {
		known = append(known, markOfBody(alarm).To)
	}
	for _, c := range s.subjects {
		if len(s.revertsOf(c)) > 0 {
			known = append(known, mergeCommit(c))
		}
	}
	return slices.ContainsFunc(known, func(sha string) bool { return sha != "" && !s.passedSince(sha) })
}

func (m mergeRequest) entersBrokenBase() bool { return !m.c.revert && m.knownBroken() }

func (m mergeRequest) revertsUnasked() bool {
	return m.c.revert && !(m.cfg.AutoRevert && m.knownBroken())
}

func (m mergeRequest) lacksBaseTip() bool {
	isTip := func(c sandbox.Commit) bool { return c.SHA == m.app.Tip(m.pr.Base) }
	return m.cfg.Retest && !slices.ContainsFunc(m.app.Log(m.pr.Head), isTip)
}

// checkTrunk holds Felipe to its answer to each break, once it has come to rest. It returns what the schedule showed.
func (s *sim) checkTrunk() []string {
	s.checkStandingBreak()
	var shown []string
	for _, sha := range s.trunk.tips {
		if n := s.rerunsOf(sha); n > 1 {
			s.failf("%.7s is re-run %d times", sha, n)
		} else if n == 1 {
			shown = append(shown, "re-run")
		}
	}
	raised := map[string]bool{}
	for _, alarm := range s.alarms() {
		m := markOfBody(alarm)
		switch {
		case raised[m.To]:
			s.failf("the break at %.7s has two issues", m.To)
		case s.truthAbout(m.To) != sandbox.Failure:
			s.failf("#%d is about %.7s, which is not broken", alarm.Number, m.To)
		case alarm.Open && s.passedSince(m.To):
			s.failf("#%d is open, though main has passed since", alarm.Number)
		case m.Head == "" && !alarm.Open && !s.passedSince(m.To):
			s.failf("#%d has no revert, and is closed before main has passed", alarm.Number)
		case m.Head == "":
			shown = append(shown, "issue with no revert")
		}
		raised[m.To] = true
	}
	for _, c := range s.subjects {
		shown = append(shown, s.checkReverts(c)...)
		if err := noDoubledAnswer(s, c); err != nil {
			s.failf("%s: %v", c.pr.Ref(), err)
		}
	}
	return shown
}

func (s *sim) checkReverts(c *subject) []string {
	reverts := s.revertsOf(c)
	if len(reverts) == 0 {
		return nil
	}
	switch revert := reverts[0].pr.State(); {
	case len(reverts) > 1:
		s.failf("%s is reverted %d times", c.pr.Ref(), len(reverts))
	case c.sentBy == byOwner || !isPoison(c.file):
		s.failf("%s is reverted, though the owner approved it or it broke nothing", c.pr.Ref())
	case revert.Open && s.passedSince(mergeCommit(c)):
		s.failf("the revert of %s is open, though main has passed since", c.pr.Ref())
	case revert.Open && len(s.openIssues(reverts[0])) != 1:
		s.failf("the revert of %s is open, and not in the queue once", c.pr.Ref())
	case revert.Merged:
		return []string{"revert merged"}
	case !revert.Open:
		return []string{"revert closed"}
	}
	return nil
}

// checkStandingBreak fails if a break is left without its re-run, its issue or its revert.
func (s *sim) checkStandingBreak() {
	b := s.trunkBreak()
	if b.commit == "" {
		return
	}
	alarms := s.alarms()
	at := slices.IndexFunc(alarms, func(alarm sandbox.IssueState) bool { return markOfBody(alarm).To == b.commit })
	if !b.confirmed || at < 0 {
		s.failf("main is broken at %.7s, with no re-run or no issue", b.commit)
		return
	}
	for _, c := range b.merges {
		// GitHub cannot revert a file that the owner has changed since.
		changed := s.app.Files("main")[c.file] != s.app.Files(mergeCommit(c))[c.file]
		excused := changed && strings.Contains(alarms[at].Body, "conflict")
		switch reverted := len(s.revertsOf(c)) > 0; {
		case !strings.Contains(alarms[at].Body, c.pr.Ref().String()+","):
			s.failf("#%d does not name %s", alarms[at].Number, c.pr.Ref())
		case b.alone && !reverted && !c.revert && !excused:
			s.failf("%s broke main, and has no revert", c.pr.Ref())
		case !b.alone && reverted:
			s.failf("%s is reverted, though it is one of several suspects", c.pr.Ref())
		}
	}
}

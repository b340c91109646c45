package simulation

import (
	"slices"

	"felipe/internal/queue"
	"felipe/internal/sandbox"
)

// inboxes lists them, oldest first.
func (s *sim) inboxes() []sandbox.Issue {
	return slices.DeleteFunc(s.queue.Issues(), func(issue sandbox.Issue) bool {
		return !issue.State().HasLabel("felipe:inbox")
	})
}

func hasInbox(s *sim, _ *subject) bool { return len(s.inboxes()) > 0 }

// announce is the end of a run of decide.
func (p *process) announce() error {
	if !p.cfg.Inbox {
		return nil
	}
	return queue.New(p.gh, p.cfg).Announce(p.ctx)
}

// toggleFreeze sometimes closes the inbox too, which must lose nothing.
func toggleFreeze(s *sim, _ *subject) string {
	inbox := s.inboxes()[len(s.inboxes())-1]
	s.frozen = !s.frozen
	line := "CEO: unfreeze"
	if s.frozen {
		line = pick(s, "CEO: freeze", "CEO: freeze acme/app", "ceo: Freeze until the release")
	}
	inbox.Comment("owner", line)
	if inbox.State().Open && s.oneIn(3) {
		inbox.Close("owner")
		return line + ", and closes the inbox"
	}
	return line
}

func (s *sim) checkInbox() {
	open := 0
	for _, inbox := range s.inboxes() {
		answers := map[int64]int{}
		lastList := ""
		for _, c := range inbox.State().Comments {
			switch m := markOf(c); {
			case m.Kind == "":
				answers[c.ID] = 0
			case m.Kind == "answer":
				answers[m.Re]++
			case m.Key == lastList:
				s.failf("%s has a list that changes nothing", inbox.Ref())
			default:
				lastList = m.Key
			}
		}
		for id, n := range answers {
			if n > 1 || n == 0 && inbox.State().Open {
				s.failf("reply %d in %s is answered %d times", id, inbox.Ref(), n)
			}
		}
		if inbox.State().Open {
			open++
		}
	}
	if s.cfg.Inbox && open != 1 {
		s.failf("%d inboxes are open", open)
	}
}

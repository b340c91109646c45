package persona

import "felipe/hitl"

const unanswered = "its author has not answered an instruction"

// mended reports whether a rebase should clear the failed checks.
func (f Facts) mended() bool { return f.Checks == ChecksFailed && f.MendedOnBase }

// rulesToFinish keep Felipe from asking for anything twice, and from stopping a dependency's update.
func rulesToFinish(f Facts) []Rule {
	rerun := []hitl.Verb{hitl.Rerun}
	return []Rule{
		rule("rerunnable", rerun, f.Rerunnable,
			"an Actions job failed or was cancelled", "no Actions job failed or was cancelled"),
		rule("reran", rerun, !f.RerunDecided && !f.FailedAgain,
			"this head was not re-run before", "this head was re-run once already"),
		rule("unanswered", []hitl.Verb{hitl.Custom}, !f.Unanswered, "no instruction has gone unanswered", unanswered),
		rule("bot", []hitl.Verb{hitl.Deny, hitl.Split}, !f.DependencyBot || f.InBase,
			"closing it loses no dependency's update", "closing a dependency bot's PR stops that update for good"),
	}
}

package persona

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"felipe/hitl"
	"felipe/internal/filekind"
	"felipe/internal/text"
)

// A Choice is a decision with its reason.
type Choice struct {
	hitl.Decision
	Reason string
	// Advisory means that the decision may only be recommended, because the brake is on.
	Advisory bool
}

func choose(verb hitl.Verb, detail, reason string, args ...any) Choice {
	return Choice{Decision: hitl.Decision{Verb: verb, Detail: detail}, Reason: fmt.Sprintf(reason, args...)}
}

// Admit lets a choice through if the policy allows it, and otherwise turns it into a defer that says why.
func (v Verdict) Admit(c Choice) Choice {
	c.Detail = text.Line(c.Detail)
	refuse := func(why string) Choice {
		return choose(hitl.Defer, "", "I would have chosen %s, but %s",
			text.Head(string(c.Verb), 20), strings.TrimSpace(why+". "+c.Reason))
	}
	switch {
	case !v.Allows(c.Verb) && len(v.Against(c.Verb)) == 0:
		return refuse("that is no decision of mine")
	case !v.Allows(c.Verb):
		return refuse("the policy does not allow it: " + strings.Join(v.Against(c.Verb), "; "))
	case c.Verb != hitl.Split && c.Verb != hitl.Custom:
		c.Detail, c.Advisory = "", c.Verb.Approves() && v.brake.On()
		return c
	case len(c.Detail) > hitl.MaxDetail:
		return refuse("its text is too long")
	case c.Verb == hitl.Custom && !hitl.IsInstruction(c.Detail):
		return refuse("the instruction is empty or could be read as another decision")
	}
	// What counts is how the comment reads back.
	comment := hitl.Marker{Kind: hitl.KindDecision, Decision: c.Decision}.Comment("")
	if m, ok := hitl.ParseMarker(comment); !ok || m.Verb != c.Verb {
		return refuse("its text is missing or unclear")
	}
	return c
}

// Evident returns the decision when the facts leave nothing for a model to weigh.
func (v Verdict) Evident(f Facts) (Choice, bool) {
	switch survivor, _ := f.Survivor(); {
	case len(v.Allowed) == 0:
		return choose(hitl.Defer, "", "I cannot decide on this PR: %s.",
			strings.Join(v.Against(hitl.Custom), "; ")), true
	case f.InBase:
		return choose(hitl.Deny, "",
			"Its change is already in the base branch: merging it would change nothing."), true
	case survivor.Identical:
		return choose(hitl.Deny, "", "PR %d has the same patch, and is the one to keep.", survivor.Number), true
	}
	return Choice{}, false
}

// wideConflict is the number of conflicting files from which redoing a change beats rescuing it.
const wideConflict = 3

// ByRules decides with no model. It approves only documentation, as it cannot read code.
func (p Policy) ByRules(f Facts) Choice {
	p.ReviewMaxLines = 0 // there is nobody to review
	v := p.Judge(f)
	days := text.Count(int(f.Waited.Hours()/24), "day")
	areas := areasOf(f.Paths)
	docs := len(f.Paths) > 0 && !f.Unusual &&
		!slices.ContainsFunc(f.Paths, func(name string) bool { return !isPlainProse(name) })
	switch survivor, duplicate := f.Survivor(); {
	case duplicate:
		return choose(hitl.Defer, "", "PR %d looks like the same change, and it takes a reader to tell.",
			survivor.Number)
	case docs && v.Allows(hitl.ApproveRebase):
		return choose(hitl.ApproveRebase, "", "It changes only documentation (%s), and needs a rebase.",
			text.Count(f.Lines, "line"))
	case docs && v.Allows(hitl.Approve):
		return choose(hitl.Approve, "", "It changes only documentation (%s), and nothing stands against it.",
			text.Count(f.Lines, "line"))
	case p.Stale(f) && f.Conflicts >= wideConflict:
		return choose(hitl.Deny, "",
			"It has waited %s and conflicts in %d files. Redoing it on today's base is safer than rescuing it.",
			days, f.Conflicts)
	case p.Stale(f) && f.Checks == ChecksFailed && f.FailsAlone:
		return choose(hitl.Deny, "", "It has waited %s and its checks still fail.", days)
	case v.Allows(hitl.Split) && (len(areas) >= 3 || len(areas) == 2 && f.Lines >= p.SplitMinLines):
		return choose(hitl.Split, text.List(areas, 5), "Its %d lines are spread over %d separate parts of the code.",
			f.Lines, len(areas))
	case docs:
		return choose(hitl.Defer, "", "It changes only documentation, but %s.",
			strings.Join(v.Against(hitl.Approve), "; "))
	}
	return choose(hitl.Defer, "", "It changes more than documentation, and the rules cannot read code.")
}

// isPlainProse says what may merge with no reader, so it is warier than [filekind.IsDocumentation], which only says
// what is counted: MDX is code here, and so is any path that hints at a prompt.
func isPlainProse(name string) bool {
	name = strings.ToLower(name)
	if strings.Contains("/"+name, "/.") || strings.Contains(name, "prompt") || strings.Contains(name, "skill") ||
		filekind.SteersAgent(name) {
		return false
	}
	switch path.Ext(name) {
	case ".png", ".jpg", ".jpeg", ".gif", ".webp", ".avif": // unread, unless the owner leaves documentation uncounted
		return filekind.IsDocumentation(name)
	case ".md", ".markdown", ".rst", ".adoc":
		return true
	case ".txt", "":
		stem := strings.TrimSuffix(path.Base(name), ".txt")
		inDocs := strings.HasPrefix(name, "docs/") || strings.HasPrefix(name, "doc/")
		return stem == "readme" || stem == "changelog" || inDocs && path.Ext(name) == ".txt" &&
			!strings.Contains(name, "requirements") && stem != "cmakelists" && stem != "constraints"
	}
	return false
}

// areasOf lists the folders of the changed code. Tests and documentation belong with what they cover.
func areasOf(paths []string) []string {
	var areas []string
	for _, name := range paths {
		if dir := path.Dir(name); dir != "." &&
			!isPlainProse(name) && !strings.Contains(strings.ToLower(name), "test") {
			areas = append(areas, dir)
		}
	}
	slices.Sort(areas)
	return slices.Compact(areas)
}

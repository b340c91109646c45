package decide

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"felipe/hitl"
	"felipe/internal/llm"
	"felipe/internal/text"
	"felipe/persona"
)

const maxReason = 1000

var (
	verbs = []hitl.Verb{hitl.Approve, hitl.ApproveRebase, hitl.Deny, hitl.Split, hitl.Custom, hitl.Rerun, hitl.Defer}
	// Operators cannot defer, so their grammar has no such line.
	deferLine  = regexp.MustCompile(`(?im)^[ \t*_#-]*CEO[*_]*:[ \t*_]*defer\b[ \t*_.:-]*`)
	splitWords = regexp.MustCompile(`(?i)^(?:split )?(?:it |this )?into:? `)
	// misgivings around an object suggest that the model is quoting it, most likely from the PR.
	misgivings = regexp.MustCompile(
		`(?i)\b(?:inject\w*|tells me|told|asks me|instructs|refuse|will not|won't|should not|cannot)\b`,
	)
	separators = strings.NewReplacer("_", " ", "-", " ")
)

// parseChoice reads a model's reply: the schema's JSON, or plain text with one decision line.
func parseChoice(reply string) (persona.Choice, error) {
	var answer struct {
		Reason, Decision string
		Detail           detail
	}
	jsonErr := llm.DecodeJSON(reply, &answer)
	plain, plainErr := parsePlain(unfence(text.Decode([]byte(reply))))
	switch {
	case plainErr != nil:
		return persona.Choice{}, plainErr
	case answer.Decision == "" && plain.Verb != "" && !strings.Contains(reply, `"decision"`):
		return plain, nil
	case jsonErr != nil:
		return persona.Choice{}, jsonErr
	}
	verb := hitl.Verb(strings.ToLower(text.Line(separators.Replace(answer.Decision))))
	if parts := splitWords.ReplaceAllString(text.Line(answer.Decision), ""); parts != text.Line(answer.Decision) {
		verb, answer.Detail = hitl.Split, detail(parts)
	} else if verb == "re run" {
		verb = hitl.Rerun
	} else if verb == "split into" {
		verb = hitl.Split
	}
	c := persona.Choice{
		Decision: hitl.Decision{Verb: verb, Detail: text.Line(string(answer.Detail))},
		Reason:   cleanReason(answer.Reason),
	}
	prose := reply[:max(strings.IndexByte(reply, '{'), 0)] + reply[strings.LastIndexByte(reply, '}')+1:]
	if verb == hitl.Split {
		c.Detail = splitWords.ReplaceAllString(c.Detail, "")
	}
	switch {
	case !slices.Contains(verbs, verb):
		said := text.Head(string(verb), 40)
		return persona.Choice{}, fmt.Errorf(`"decision" is %q, which is none of the decisions`, said)
	case plain.Verb != "" && plain.Verb != verb:
		return persona.Choice{}, errors.New("the reply holds two different decisions")
	case verb.Approves() && misgivings.MatchString(prose):
		return persona.Choice{}, errors.New("the text around the object casts doubt on it")
	case verb.Approves() && c.Detail != "" && hitl.ParseReply("CEO: "+string(verb)+" - "+c.Detail).Unclear != nil:
		return persona.Choice{}, errors.New("an approval can have no condition; defer or give an instruction instead")
	case c.Detail == "" && (verb == hitl.Split || verb == hitl.Custom):
		return persona.Choice{}, fmt.Errorf(`%s needs a "detail"`, verb)
	}
	return c, nil
}

// A detail is a string, though a model that is not held to the schema may list a split's parts.
type detail string

func (d *detail) UnmarshalJSON(raw []byte) error {
	var parts []string
	if json.Unmarshal(raw, &parts) == nil {
		*d = detail(strings.Join(parts, ", "))
		return nil
	}
	return json.Unmarshal(raw, (*string)(d))
}

// parsePlain returns no verb for a reply that has no decision line.
func parsePlain(reply string) (persona.Choice, error) {
	defers := deferLine.MatchString(reply)
	r := hitl.ParseReply(deferLine.ReplaceAllString(reply, ""))
	switch {
	case r.Unclear != nil:
		return persona.Choice{}, fmt.Errorf("the decision is unclear: %w", r.Unclear)
	case r.Verb != "" && (defers || !slices.Contains(verbs, r.Verb)):
		return persona.Choice{}, errors.New("the reply does not hold exactly one of the decisions")
	case defers:
		r.Verb = hitl.Defer
	}
	return persona.Choice{Decision: r.Decision, Reason: cleanReason(r.Remark)}, nil
}

// unfence opens a code fence around a whole reply, which would otherwise hide its decision line.
func unfence(reply string) string {
	lines := strings.Split(strings.TrimSpace(reply), "\n")
	last := len(lines) - 1
	if last > 1 && strings.HasPrefix(lines[0], "```") && strings.TrimSpace(lines[last]) == "```" {
		return strings.Join(lines[1:last], "\n")
	}
	return reply
}

func cleanReason(reason string) string {
	reason = text.Head(text.Line(reason), maxReason)
	if reason == "" {
		return "The model gave no reason."
	}
	return reason
}

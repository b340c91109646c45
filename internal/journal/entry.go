package journal

import (
	"fmt"
	"slices"
	"time"

	"felipe/hitl"
	"felipe/internal/text"
	"felipe/persona"
)

// Within a version fields may be added, and none changes its meaning.
const version = 1

// An Entry is one decision, or one attempt at it in which the model was asked.
type Entry struct {
	Version int       `json:"v"`
	At      time.Time `json:"at"` // by GitHub's clock
	Issue   hitl.Ref  `json:"issue"`
	hitl.Target
	hitl.Decision
	Reason  string `json:"reason"`
	Outcome string `json:"outcome"`
	Source  string `json:"source"` // who chose: the facts, the rules or the model
	Grounds

	Model  string `json:"model,omitempty"`
	System string `json:"system,omitempty"`
	Prompt string `json:"prompt,omitempty"`
	Reply  string `json:"reply,omitempty"`
	Tokens Tokens `json:"tokens"`
	Cut    bool   `json:"cut,omitempty"` // its long texts did not fit
}

// Tokens are those sent and received.
type Tokens struct {
	Prompt     int `json:"prompt"`
	Completion int `json:"completion"`
}

// Grounds are the facts of a pull request and what the policy made of them, in words.
type Grounds struct {
	Facts   []Fact      `json:"facts"`
	Rules   []Rule      `json:"rules"`
	Allowed []hitl.Verb `json:"allowed"`
}

// A Fact is one line of the facts table.
type Fact struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// A Rule is one condition of the policy, as it turned out.
type Rule struct {
	Name   string      `json:"name,omitempty"`
	For    []hitl.Verb `json:"for"`
	Passed bool        `json:"passed"`
	Says   string      `json:"says"`
}

// NewGrounds puts a facts table, a verdict and the brake into the stored form.
func NewGrounds[Row ~struct{ Name, Value string }](rows []Row, v persona.Verdict, brake persona.Brake) Grounds {
	g := Grounds{Allowed: append(slices.Clone(v.Allowed), hitl.Defer)}
	for _, row := range rows {
		g.Facts = append(g.Facts, Fact(row))
	}
	if brake.On() { // no rule shows it, as an approval stays allowed
		g.Facts = append(g.Facts, Fact{"Brake", fmt.Sprintf(
			"on: %d of the last ten approvals were overridden or undone, "+
				"so new ones are only recommended until operators agree with %s",
			brake.Overridden, text.Count(brake.Agreements, "more recommendation"))})
	}
	for _, rule := range v.Rules {
		g.Rules = append(g.Rules, Rule(rule))
	}
	return g
}

// with is the entry with every outside text changed.
func (e Entry) with(change func(string) string) Entry {
	e.Facts, e.Rules = slices.Clone(e.Facts), slices.Clone(e.Rules)
	for _, s := range []*string{&e.Base, &e.Detail, &e.Reason, &e.Model, &e.System, &e.Prompt, &e.Reply} {
		*s = change(*s)
	}
	for i := range e.Facts {
		e.Facts[i].Value = change(e.Facts[i].Value)
	}
	for i := range e.Rules {
		e.Rules[i].Says = change(e.Rules[i].Says)
	}
	return e
}

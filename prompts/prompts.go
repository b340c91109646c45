// Package prompts holds everything that Felipe says to a model or a coding agent.
//
// Each NAME.tmpl defines two templates. "system" has the fixed rules and comes first, so that servers
// can cache it. "user" has the data, with all outside text in fences. NAME.schema.json, where there
// is one, is the form of the reply.
package prompts

import (
	"bytes"
	"embed"
	"encoding/json"
	"fmt"
	"strings"
	"text/template"

	"felipe/internal/text"
)

//go:embed *.tmpl *.schema.json
var files embed.FS

// A Prompt is one question for a model.
type Prompt struct {
	Name   string          // of the template, and of the reply's schema
	System string          // the fixed rules
	User   string          // the data
	Schema json.RawMessage // nil when the reply is free text
}

// String is the whole prompt, for a reader that takes a single text.
func (p Prompt) String() string {
	return p.System + "\n\n" + p.User
}

// Render fills in the template of that name. It spells out the invisible characters of the data, as in <U+200B>.
func Render(name string, data any) (Prompt, error) {
	t, err := template.New(name).Funcs(template.FuncMap{"fence": fence, "line": line, "join": strings.Join}).
		ParseFS(files, name+".tmpl")
	if err != nil {
		return Prompt{}, fmt.Errorf("prompt %s: %w", name, err)
	}
	var parts [2]strings.Builder
	for i, part := range []string{"system", "user"} {
		if err := t.ExecuteTemplate(&parts[i], part, data); err != nil {
			return Prompt{}, fmt.Errorf("prompt %s: %w", name, err)
		}
	}
	p := Prompt{
		Name:   name,
		System: strings.TrimSpace(parts[0].String()),
		User:   strings.TrimSpace(text.Spell(parts[1].String())),
	}
	if schema, err := files.ReadFile(name + ".schema.json"); err == nil {
		var compact bytes.Buffer
		if err := json.Compact(&compact, schema); err != nil {
			return Prompt{}, fmt.Errorf("schema %s: %w", name, err)
		}
		p.Schema = compact.Bytes()
	}
	return p, nil
}

// line folds s into one line. It spells first, as folding drops what is invisible.
func line(s string) string { return text.Line(text.Spell(s)) }

// fence puts s in a code fence that nothing in s can close.
func fence(s string) string {
	longest, run := 2, 0
	for _, r := range s {
		if run++; r != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	bar := strings.Repeat("`", longest+1)
	return bar + "\n" + strings.TrimSuffix(s, "\n") + "\n" + bar
}

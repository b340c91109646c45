package rewrite

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"felipe/internal/git"
	"felipe/internal/llm"
	"felipe/internal/risk"
	"felipe/internal/text"
	"felipe/prompts"
)

// A conflict beyond these limits is a redesign, and a person's job.
const (
	maxHunks     = 20
	maxHunkLines = 200      // on any one side
	maxHunkBytes = 24 << 10 // all sides together

	contextLines = 15
	contextBytes = 2 << 10
)

// A conflictKey identifies a hunk by what disagrees, wherever in its file it is.
type conflictKey struct{ path, ancestor, base, head string }

func conflictKeyOf(path string, h git.Hunk) conflictKey {
	return conflictKey{path, h.Ancestor, h.Base, h.Head}
}

// resolutions are the lines that replace each clash. The same clash can occur twice in a file.
type resolutions map[conflictKey][]string

// resolve asks the model about every hunk, once all of them are known to be within the limits.
func resolve(ctx context.Context, model llm.Model, title string, conflicts []git.Conflict) (resolutions, error) {
	if err := checkConflicts(conflicts); err != nil {
		return nil, err
	}
	known := resolutions{}
	for _, c := range conflicts {
		if model == nil {
			return nil, impossible("%s conflicts with the base branch, and no model is configured to resolve it.",
				text.Code(c.Path))
		}
		for i, h := range c.Hunks {
			after := c.Tail
			if i+1 < len(c.Hunks) {
				after = c.Hunks[i+1].Before
			}
			lines, err := ask(ctx, model, title, c.Path, h, after)
			if err != nil {
				return nil, err
			}
			key := conflictKeyOf(c.Path, h)
			known[key] = append(known[key], lines)
		}
	}
	return known, nil
}

func checkConflicts(conflicts []git.Conflict) error {
	hunks := 0
	for _, c := range conflicts {
		if !c.Textual {
			return impossible("The conflict in %s (%s) cannot be resolved line by line.", text.Code(c.Path), c.Kind)
		}
		for _, h := range c.Hunks {
			all := h.Ancestor + h.Base + h.Head
			longest := max(strings.Count(h.Ancestor, "\n"), strings.Count(h.Base, "\n"), strings.Count(h.Head, "\n"))
			if len(all) > maxHunkBytes || longest > maxHunkLines {
				return impossible("A conflict in %s is over the limit of %d lines or %d KiB for one hunk.",
					text.Code(c.Path), maxHunkLines, maxHunkBytes>>10)
			}
			if risk.Redact(all) != all {
				return impossible("A conflict in %s holds a credential, which no model is shown.", text.Code(c.Path))
			}
			if !utf8.ValidString(all) {
				return impossible("The conflict in %s is not UTF-8 text, so a model would garble it.",
					text.Code(c.Path))
			}
		}
		hunks += len(c.Hunks)
	}
	if hunks > maxHunks {
		return impossible("The PR conflicts with its base in %d places, and the limit is %d.", hunks, maxHunks)
	}
	return nil
}

// splice is the only way that a model's text enters a file.
func (known resolutions) splice(c git.Conflict) (content string, ok bool) {
	var file strings.Builder
	used := map[conflictKey]int{}
	for _, h := range c.Hunks {
		key := conflictKeyOf(c.Path, h)
		if used[key] == len(known[key]) {
			return "", false
		}
		file.WriteString(h.Before + known[key][used[key]])
		used[key]++
	}
	content = file.String() + c.Tail
	if c.Tail == "" && c.NoFinalNewline {
		content = withoutEnd(content)
	}
	return content, c.Textual
}

func ask(ctx context.Context, model llm.Model, title, path string, h git.Hunk, after string) (string, error) {
	above, below := slices.Collect(strings.Lines(h.Before)), slices.Collect(strings.Lines(after))
	shown := func(s string) string { return text.Decode([]byte(s)) }
	q := struct{ Title, Path, Before, Ancestor, Base, Head, After string }{
		Title: text.Head(title, 300), Path: path, Ancestor: shown(h.Ancestor), Base: shown(h.Base), Head: shown(h.Head),
		Before: shown(text.Tail(strings.Join(above[max(0, len(above)-contextLines):], ""), contextBytes)),
		After:  shown(text.Head(strings.Join(below[:min(len(below), contextLines)], ""), contextBytes)),
	}
	unspell, ok := unspeller(q.Before + q.Ancestor + q.Base + q.Head + q.After)
	if !ok {
		return "", impossible("A conflict in %s has both an invisible character and the way that a model is shown it.",
			text.Code(path))
	}
	prompt, err := prompts.Render("resolution", q)
	if err != nil {
		return "", err
	}
	prompt.User = risk.Redact(prompt.User) // the lines around the conflict
	parse := func(reply string) (*string, error) { return parseResolution(reply, h) }
	answer, _, err := llm.Ask(ctx, model, prompt, parse)
	switch {
	case err != nil:
		return "", asImpossible(fmt.Errorf("resolve a conflict in %q: %w", path, err),
			"the conflict in "+text.Code(path))
	case answer == nil:
		return "", impossible("The model could not resolve the conflict in %s.", text.Code(path))
	}
	return inStyleOf(h, unspell.Replace(*answer)), nil
}

var conflictMarker = regexp.MustCompile(`^(<{7,}|>{7,}|\|{7,}|={7}$)`)

// parseResolution returns no lines if the model declines.
func parseResolution(reply string, h git.Hunk) (*string, error) {
	var answer struct {
		Resolved *bool   `json:"resolved"`
		Text     *string `json:"text"`
	}
	switch err := llm.DecodeJSON(reply, &answer); {
	case err != nil:
		return nil, err
	case answer.Resolved != nil && !*answer.Resolved:
		return nil, nil
	case answer.Resolved == nil, answer.Text == nil:
		return nil, errors.New(`it needs both "resolved" and "text"`)
	}
	lines := *answer.Text
	sides := h.Base + h.Head
	switch {
	case strings.TrimSpace(lines) == "" && strings.TrimSpace(h.Base) != "" && strings.TrimSpace(h.Head) != "":
		return nil, errors.New("the text is empty, which drops both sides")
	case len(lines) > 2*len(sides)+1024:
		return nil, errors.New("the text is much longer than both sides together")
	case strings.ContainsRune(lines, 0):
		return nil, errors.New("the text holds a NUL byte")
	case strings.HasPrefix(strings.TrimSpace(lines), "```") && !strings.Contains(sides, "```"):
		return nil, errors.New("the text is in a code fence")
	}
	// A side may have such a line of its own, as under a Markdown heading.
	own := map[string]bool{}
	for line := range strings.Lines(sides) {
		own[strings.TrimSpace(line)] = true
	}
	for line := range strings.Lines(lines) {
		line = strings.TrimSpace(line)
		if conflictMarker.MatchString(line) && !own[line] {
			return nil, errors.New("the text still holds conflict markers")
		}
	}
	return &lines, nil
}

const byteOrderMark = "\ufeff"

// inStyleOf puts back what the model was not shown. A line that either side has keeps its line end, a
// new one gets the commoner, and a byte order mark stays first.
func inStyleOf(h git.Hunk, lines string) string {
	sides := h.Base + h.Head
	usual := "\n"
	if 2*strings.Count(sides, "\r\n") > strings.Count(sides, "\n") {
		usual = "\r\n"
	}
	ends := map[string]string{}
	for line := range strings.Lines(sides) {
		bare := withoutEnd(line)
		if end := line[len(bare):]; ends[bare] != usual {
			ends[bare] = end
		}
	}
	var styled strings.Builder
	marked := func(s string) bool { return strings.HasPrefix(s, byteOrderMark) }
	if h.Before == "" && marked(h.Base) && marked(h.Head) && !marked(lines) {
		styled.WriteString(byteOrderMark)
	}
	for line := range strings.Lines(lines) {
		bare := withoutEnd(line)
		end, known := ends[bare]
		if !known {
			end = usual
		}
		styled.WriteString(bare + end)
	}
	return styled.String()
}

func withoutEnd(s string) string {
	if bare, ok := strings.CutSuffix(s, "\n"); ok {
		return strings.TrimSuffix(bare, "\r")
	}
	return s
}

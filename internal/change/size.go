package change

import (
	"fmt"

	"felipe/internal/filekind"
)

// A Size is a change's additions plus deletions.
type Size struct {
	Files                  int
	Counted                int
	Generated, Tests, Docs int // lines that are left out of Counted
}

// Size counts the lines.
func (c *Change) Size() Size {
	s := Size{Files: len(c.Files)}
	for _, f := range c.Files {
		switch {
		case f.Generated && c.Uncounted.Generated:
			s.Generated += f.lines()
		case f.Generated: // and not read whole, as a test would be
			s.Counted += f.lines()
		case f.Kind == filekind.Test && c.Uncounted.Tests:
			s.Tests += f.lines()
		case f.Kind == filekind.Documentation && c.Uncounted.Docs:
			s.Docs += f.lines()
		default:
			s.Counted += f.lines()
		}
	}
	return s
}

// Total is all the lines.
func (s Size) Total() int { return s.Counted + s.Generated + s.Tests + s.Docs }

// LeftOut words the lines that do not count, such as "40 of tests".
func (s Size) LeftOut() []string {
	var words []string
	for _, part := range []struct {
		lines int
		what  string
	}{{s.Tests, "of tests"}, {s.Docs, "of documentation"}, {s.Generated, "generated"}} {
		if part.lines > 0 {
			words = append(words, fmt.Sprintf("%d %s", part.lines, part.what))
		}
	}
	return words
}

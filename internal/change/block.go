package change

import (
	"regexp"
	"strings"
)

// A span is the lines from one index up to, and without, another.
type span struct{ from, to int }

var (
	// What holds functions and is none.
	container = regexp.MustCompile(`^(?:(?:export|default|pub(?:\([\w ]+\))?|public|private|protected|internal|` +
		`abstract|final|sealed|static|partial|open|data|unsafe|declare) )*` +
		`(?:(?:class|impl|namespace|module|mod|object|trait|extension|defmodule|package|extern)\b[ <]|` +
		`(?:RSpec\.|test\.)?(?:describe|context|suite)\b)`)
	// A line that ends a block, or that belongs to one which began above it at the same depth.
	closer = regexp.MustCompile(`^(?:[)\]}{]|</|` +
		`(?:end|fi|done|esac|else|elif|elsif|except|finally|rescue|ensure|where)\b)`)
	importing = regexp.MustCompile(`^(?:pub )?(?:import|from|using|use|mod|require|#include) `)
	preamble  = regexp.MustCompile(`^(?://|/?\*|#|@|\[|--)`)
	directive = regexp.MustCompile(`^(?:#\s*(?:if|else|elif|endif|define|pragma|region|endregion)|\w+:\s*$)`)
)

// depth is a line's indentation, or -1 for one that says nothing about the structure.
func depth(line string) int {
	code := strings.TrimLeft(line, " \t")
	if strings.TrimSpace(code) == "" {
		return -1
	}
	return len(line) - len(code)
}

// blocksAround lists the blocks that hold a line, the outermost first, less classes and the like. The first is
// then the function. It goes by indentation alone, which most code in every language keeps to.
func blocksAround(lines []string, at int) []span {
	for at > 0 && depth(lines[at]) < 0 {
		at--
	}
	var blocks []span
	above := depth(lines[at]) + 1 // the line may itself open a block
	for i := at; i >= 0 && above > 0; i-- {
		d, code := depth(lines[i]), strings.TrimSpace(lines[i])
		if d < 0 || d >= above || closer.MatchString(code) || isStray(lines, i) {
			continue
		}
		above = d
		if container.MatchString(code) {
			break
		}
		if end := blockEnd(lines, i); end > at && end > i+1 {
			blocks = append([]span{{withPreamble(lines, i), end}}, blocks...)
		}
	}
	return blocks
}

// isStray reports whether a line stands at the margin in the middle of a function, as a label or an #ifdef does.
func isStray(lines []string, i int) bool {
	return i > 0 && directive.MatchString(lines[i]) && (lines[i][0] == '#' || depth(lines[i-1]) > 0)
}

func blockEnd(lines []string, opener int) int {
	level, end := depth(lines[opener]), opener+1
	for i := end; i < len(lines); i++ {
		switch d := depth(lines[i]); {
		case d < 0 || isStray(lines, i):
		case d > level, d == level && closer.MatchString(lines[i][d:]):
			end = i + 1
		default:
			return end
		}
	}
	return end
}

// withPreamble steps back over the comments and annotations that go with a block.
func withPreamble(lines []string, opener int) int {
	const most = 12
	from := opener
	for from > 0 && opener-from < most && preamble.MatchString(strings.TrimSpace(lines[from-1])) {
		from--
	}
	return from
}

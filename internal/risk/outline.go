package risk

import (
	"regexp"
	"slices"
	"strings"
)

// An outline knows which keys enclose a line of JSON, YAML, XML or TOML. It goes by indentation and table headers,
// so it works on the part of a file that a patch shows, which no parser would take.
type outline struct {
	table   string
	parents []outlineEntry // the last is the line itself
}

type outlineEntry struct {
	indent int
	head   string
}

// advance moves on to the next line.
func (o *outline) advance(code string) {
	const deepest, longestHead = 12, 80
	head := following(strings.TrimSpace(code), 0, longestHead)
	indent := indentOf(code)
	if head == "" {
		return
	}
	if indent == 0 && len(head) > 1 && head[0] == '[' {
		o.table = strings.Trim(head, "[]")
	}
	for len(o.parents) > 0 && o.parents[len(o.parents)-1].indent >= indent || len(o.parents) == deepest {
		o.parents = o.parents[:len(o.parents)-1]
	}
	o.parents = append(o.parents, outlineEntry{indent: indent, head: head})
}

// has reports whether the line's table, or a key above it, matches.
func (o *outline) has(key func() *regexp.Regexp) bool {
	if slices.ContainsFunc(strings.Split(o.table, "."), key().MatchString) {
		return true
	}
	return slices.ContainsFunc(o.parents[:max(0, len(o.parents)-1)], func(parent outlineEntry) bool {
		return key().MatchString(firstGroup(firstKey(), parent.head))
	})
}

// isPartial reports whether the line's parents are out of sight.
func (o *outline) isPartial() bool {
	return len(o.parents) == 1 && o.parents[0].indent > 0
}

var firstKey = expression(`\A[\s"'<\[-]*([\w@/-]+)`)

package git

import (
	"slices"
	"strconv"
	"strings"
)

// markerSize is a length of conflict marker that files do not hold by accident, as they do the usual 7.
// A file that holds one anyway is reported without hunks.
const markerSize = 47

// The versions of an unmerged file.
const (
	ancestorStage = iota
	baseStage
	headStage
)

// An unmerged is a file as merge-tree reports it.
type unmerged struct {
	path   string
	stages [3]Entry
	kinds  []string
}

const contentKind = "content"

// parseUnmerged reads merge-tree's output after the tree: a record per version, an empty field, and
// messages, each as a count, that many paths, a fixed type and a sentence.
func parseUnmerged(out fields) (files []*unmerged) {
	byPath := map[string]*unmerged{}
	file := func(path string) *unmerged {
		if byPath[path] == nil {
			byPath[path] = &unmerged{path: path}
			files = append(files, byPath[path])
		}
		return byPath[path]
	}
	for record := out.next(); record != ""; record = out.next() {
		info, path, _ := strings.Cut(record, "\t")
		if words := strings.Fields(info); len(words) == 3 && words[2] >= "1" && words[2] <= "3" {
			file(path).stages[words[2][0]-'1'] = Entry{Mode: Mode(words[0]), ID: words[1]}
		}
	}
	for {
		count, err := strconv.Atoi(out.next())
		if err != nil || count < 1 {
			return files
		}
		paths := make([]string, count)
		for i := range paths {
			paths[i] = out.next()
		}
		kind, conflict := strings.CutPrefix(out.next(), "CONFLICT")
		out.next()
		if !conflict {
			continue
		}
		kind = strings.Trim(kind, " ()")
		if kind == "contents" {
			kind = contentKind
		}
		// Some conflicts, such as a folder renamed two ways, leave no file unmerged.
		if !slices.ContainsFunc(paths, func(path string) bool { return byPath[path] != nil }) {
			file(paths[0])
		}
		for _, path := range paths {
			if u := byPath[path]; u != nil {
				u.kinds = append(u.kinds, strings.Clone(kind))
			}
		}
	}
}

// kind prefers whatever is wrong besides the content.
func (u *unmerged) kind() string {
	if u.stages[baseStage].Mode == ModeSubmodule && u.stages[headStage].Mode == ModeSubmodule {
		return "submodule" // git would say that it is not initialized, which is true of every one here
	}
	for _, kind := range u.kinds {
		if kind != contentKind {
			return kind
		}
	}
	switch base := u.stages[baseStage].Mode; {
	case base == ModeLink:
		return "link"
	case base != "" && u.stages[ancestorStage].Mode == "":
		return "add/add"
	}
	return contentKind
}

func (u *unmerged) hasLines() bool {
	return u.stages[baseStage].Mode.regular() && u.stages[headStage].Mode.regular() &&
		!slices.Contains(u.kinds, "binary")
}

// describe fills in what the merged text and the three versions tell about a conflict.
func (u *unmerged) describe(c *Conflict, merged string, versions [3]string) {
	c.Hunks, c.Tail = parseHunks(merged)
	was, base, head := u.stages[ancestorStage].Mode, u.stages[baseStage].Mode, u.stages[headStage].Mode
	c.Mode = Mode(strings.Clone(string(threeWay(was, base, head))))
	c.Textual = len(c.Hunks) > 0 && (was.regular() || base == head) &&
		!slices.ContainsFunc(u.kinds, func(kind string) bool { return kind != contentKind })
	open := func(stage int) bool { return versions[stage] != "" && !strings.HasSuffix(versions[stage], "\n") }
	c.NoFinalNewline = threeWay(open(ancestorStage), open(baseStage), open(headStage))
	narrowHunks(c)
}

// narrowHunks moves the lines that both sides start or end with out of each hunk. Git's zdiff3 style does
// the same, but does not say which they were.
func narrowHunks(c *Conflict) {
	trail := ""
	for i := range c.Hunks {
		h := &c.Hunks[i]
		base, head := slices.Collect(strings.Lines(h.Base)), slices.Collect(strings.Lines(h.Head))
		shorter := min(len(base), len(head))
		first, last := 0, 0
		for first < shorter && base[first] == head[first] {
			first++
		}
		for first+last < shorter && base[len(base)-1-last] == head[len(head)-1-last] {
			last++
		}
		h.Lead = strings.Join(base[:first], "")
		h.Trail = strings.Join(base[len(base)-last:], "")
		h.Base = strings.Join(base[first:len(base)-last], "")
		h.Head = strings.Join(head[first:len(head)-last], "")
		h.Before = trail + h.Before + h.Lead
		trail = h.Trail
	}
	if c.Tail == "" && c.NoFinalNewline {
		trail = strings.TrimSuffix(strings.TrimSuffix(trail, "\n"), "\r")
	}
	c.Tail = trail + c.Tail
}

// threeWay returns the side that changed.
func threeWay[T comparable](was, base, head T) T {
	if head == was {
		return base
	}
	return head
}

// marker returns the character of the conflict marker that line is, or 0.
func marker(line string) byte {
	if len(line) < markerSize || !strings.ContainsAny(line[:1], "<|=>") {
		return 0
	}
	if strings.Count(line[:markerSize], line[:1]) != markerSize {
		return 0
	}
	if len(line) > markerSize && !strings.ContainsAny(line[markerSize:markerSize+1], " \r\n") {
		return 0
	}
	return line[0]
}

// hasMarker reports whether a hunk could start in text, or end early at one of its lines. A ruler of
// equals signs is the likely one, and parseHunks catches that where it matters.
func hasMarker(text string) bool {
	for line := range strings.Lines(text) {
		if m := marker(line); m != 0 && m != '=' {
			return true
		}
	}
	return false
}

// parseHunks splits a merged file at its markers. It finds no hunks if they are out of order.
func parseHunks(merged string) (hunks []Hunk, tail string) {
	const order = "<|=>"
	var parts [len(order)]string
	var next, start, at int
	for line := range strings.Lines(merged) {
		switch m := marker(line); {
		case m == order[next]:
			parts[next] = merged[start:at]
			start = at + len(line)
			next = (next + 1) % len(order)
			if next == 0 {
				hunks = append(hunks, Hunk{Before: parts[0], Base: parts[1], Ancestor: parts[2], Head: parts[3]})
			}
		case m != 0 && next != 0:
			return nil, ""
		}
		at += len(line)
	}
	if next != 0 || len(hunks) == 0 {
		return nil, ""
	}
	return hunks, merged[start:]
}

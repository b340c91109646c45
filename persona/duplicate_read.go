package persona

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	// minor is the weight of what changes of every kind have in common: tests, documents, imports,
	// context lines, and words that were there already.
	minor = 0.3
	// reach is how many lines from an edit are near it. They are marked in steps of cell lines.
	reach, cell = 20, 4
)

// sketchOf reads the features of a change from its patches, title and body.
func sketchOf(c Change, id identity) sketch {
	s := sketch{}
	if id.known {
		s.add(1, samePatch, string(id.digest[:]))
	}
	// Changelogs, tests and documents give way to the rest, unless they are all that the change is about.
	files := slices.DeleteFunc(slices.Clone(c.Files), func(f FileChange) bool { return !Telling(f.Path) })
	if len(files) == 0 {
		files = c.Files
	}
	hasCode := slices.ContainsFunc(files, func(f FileChange) bool { return !supporting(f.Path) })
	for _, f := range files {
		if hasCode && supporting(f.Path) {
			s.addFile(minor, f)
		} else {
			s.addFile(1, f)
		}
	}
	s.addTitle(c)
	s.addIssues(c.Title + "\n" + c.Body)
	return s
}

var (
	hunkHeader = regexp.MustCompile(`^@@ -(\d{1,9})\S* \S+ @@(.*)`)
	importLine = regexp.MustCompile(`^(import|from \S+ import|require(_relative)?|use|using|#include)[ (]`)
)

// usage says in which kinds of line of a file's patch a word occurs.
type usage struct{ added, removed, context bool }

func (s sketch) addFile(weight float64, f FileChange) {
	old := cmp.Or(f.OldPath, f.Path)
	s.add(weight, sameFiles, f.Path)
	s.add(weight, sameFiles, old)

	vocabulary := map[string]usage{}
	next := -1 // the number of the old file's next line, from the first hunk on
	for line := range strings.Lines(f.Patch) {
		sign, text := line[0], strings.TrimSpace(line[1:])
		if m := hunkHeader.FindStringSubmatch(line); m != nil {
			next, _ = strconv.Atoi(m[1]) // nine digits at most
			s.addAnchor(weight*minor, old, strings.TrimSpace(m[2]))
			continue
		}
		if next < 0 || sign == '\\' {
			continue
		}
		lineWeight := weight
		if importLine.MatchString(text) {
			lineWeight *= minor
		}
		switch sign {
		case '+':
			s.addEdit(lineWeight, old, next, text)
		case '-':
			s.addEdit(lineWeight, old, next, text)
			s.addAnchor(lineWeight, old, text)
			s.add(weight, sameRewrites, old)
			next++
		default:
			s.addAnchor(lineWeight*minor, old, text)
			next++
		}
		for word := range words(text) {
			u := vocabulary[word]
			vocabulary[word] = usage{u.added || sign == '+', u.removed || sign == '-', u.context || sign == ' '}
		}
	}
	for word, u := range vocabulary {
		switch {
		case u.added != u.removed && !u.context: // the change brings it in or takes it out
			s.add(weight, sameWords, word)
		case u.added || u.removed:
			s.add(weight*minor, sameWords, word)
		}
	}
}

// addEdit marks the surroundings of a changed line that is not blank, the nearest most.
func (s sketch) addEdit(weight float64, path string, line int, text string) {
	if text == "" {
		return
	}
	for c := max(0, line-reach) / cell; c <= (line+reach)/cell; c++ {
		s.add(weight*(1-math.Abs(float64(c*cell-line))/reach), sameLines, path, strconv.Itoa(c))
	}
}

// addAnchor marks a line of the old file, unless it could stand anywhere, like "} else {".
func (s sketch) addAnchor(weight float64, path, text string) {
	for range words(text) {
		s.add(weight, sameAnchors, path, text)
		break
	}
}

// addTitle needs the files added first.
func (s sketch) addTitle(c Change) {
	for word := range words(c.Title) {
		if s[keyOf(sameWords, word)] > 0 {
			s.add(1, sameTopic, word)
		} else {
			// A word that the diff lacks may come from a template. It dilutes the rest and matches nothing.
			s.add(1, sameTopic, word, strconv.Itoa(c.Number))
		}
	}
	// A title like "Update README.md" or "Fix a typo" names no job.
	own := slices.DeleteFunc(strings.Fields(strings.ToLower(c.Title)), func(word string) bool {
		return len(word) < shortestWord || commonWords[word] || strings.ContainsAny(strings.TrimSuffix(word, "."), "./")
	})
	if len(own) >= 3 {
		s.add(1, sameTitle, strings.Fields(strings.TrimRight(strings.ToLower(c.Title), ". \t\r\n"))...)
	}
}

var (
	htmlComment = regexp.MustCompile(`(?s)<!--.*?-->`)
	closing     = regexp.MustCompile(`(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)[ \t:*_\[]+(?:https://[^/\s]+/)?([\w.-]+/[\w.-]+)?(?:#|/issues/)(\d+)`)
)

// addIssues marks the issues that follow GitHub's closing keywords, except a template's examples in comments.
func (s sketch) addIssues(text string) {
	for _, m := range closing.FindAllStringSubmatch(htmlComment.ReplaceAllString(text, ""), -1) {
		s.add(1, sameIssue, strings.ToLower(m[1]), m[2])
	}
}

package persona

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"felipe/internal/text"
)

// minor is the weight of what changes of every kind have in common: tests, documents, imports and
// context lines.
const minor = 0.3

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
	hunkHeader = regexp.MustCompile(`^@@ -\S+ \S+ @@(.*)`)
	importLine = regexp.MustCompile(`^(import|from \S+ import|require(_relative)?|use|using|#include)[ (]`)
)

// usage says in which kinds of line of a file's patch a word occurs.
type usage struct{ added, removed, context bool }

func (s sketch) addFile(weight float64, f FileChange) {
	old := cmp.Or(f.OldPath, f.Path)
	s.add(weight, sameFiles, f.Path)
	s.add(weight, sameFiles, old)

	vocabulary := map[string]usage{}
	inHunk := false
	for line := range strings.Lines(f.Patch) {
		sign, text := line[0], strings.TrimSpace(line[1:])
		if m := hunkHeader.FindStringSubmatch(line); m != nil {
			inHunk = true
			s.addAnchor(weight*minor, old, strings.TrimSpace(m[1]))
			continue
		}
		if strings.HasPrefix(line, "new file mode ") { // it has no old lines, so the file itself is the place
			s.add(weight, sameAnchors, old)
		}
		if !inHunk || sign == '\\' {
			continue
		}
		lineWeight := weight
		if importLine.MatchString(text) {
			lineWeight *= minor
		}
		switch sign {
		case '-':
			s.addAnchor(lineWeight, old, text)
			s.add(weight, sameRewrites, old)
		case ' ':
			s.addAnchor(lineWeight*minor, old, text)
		}
		for word := range words(text) {
			u := vocabulary[word]
			vocabulary[word] = usage{u.added || sign == '+', u.removed || sign == '-', u.context || sign == ' '}
		}
	}
	for word, u := range vocabulary {
		s.addWord(weight, word, u)
	}
}

// addWord marks what a file's patch does with a word.
func (s sketch) addWord(weight float64, word string, u usage) {
	if u.added || u.removed {
		s.add(weight, sameWords, word)
	}
	if u.context { // the code around uses it anyway
		weight *= minor
	}
	// The sign tells a change that brings a name in from one that takes it out.
	switch {
	case u.added && !u.removed:
		s.add(weight, sameEdits, "+", word)
	case u.removed && !u.added:
		s.add(weight, sameEdits, "-", word)
	}
}

// addAnchor marks a line of the old file, unless it could stand anywhere, like "} else {".
func (s sketch) addAnchor(weight float64, path, text string) {
	for range words(text) {
		s.add(weight, sameAnchors, path, text)
		break
	}
}

func (s sketch) addTitle(c Change) {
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
	closing     = regexp.MustCompile(
		text.ClosingKeyword + `[ \t:*_\[]+` +
			`(?:https://[^/\s]+/)?([\w.-]+/[\w.-]+)?(?:#|/issues/)(\d+)`,
	)
)

// addIssues marks the issues that follow GitHub's closing keywords, except a template's examples in comments.
func (s sketch) addIssues(text string) {
	for _, m := range closing.FindAllStringSubmatch(htmlComment.ReplaceAllString(text, ""), -1) {
		s.add(1, sameIssue, strings.ToLower(m[1]), m[2])
	}
}

package risk

import (
	"path"
	"slices"
	"strings"

	"felipe/internal/filekind"
)

// A language is a family of files that write comments alike.
type language int

const (
	unknown language = iota // may be anything, a script with no extension too
	prose
	cLike
	php
	python
	script // shell, Ruby, make and others with # comments
	settings
	sql
	markup
	data // has no comments
)

var extensions = map[language]string{
	prose: "md markdown mdx mdc rst adoc asciidoc rdoc",
	cLike: "go js jsx mjs cjs ts tsx mts cts java kt kts scala groovy gradle cs fs rs c h cc cpp cxx hpp m mm " +
		"swift dart zig proto prisma vue svelte astro css scss jsonc json5 mod",
	php:      "php",
	python:   "py pyi",
	script:   "sh bash zsh fish bats ps1 psm1 bat cmd rb rake gemspec ex exs pl r mk cmake tf hcl nix dockerfile",
	settings: "yml yaml toml ini cfg conf env properties npmrc yarnrc tfvars",
	sql:      "sql psql pgsql ddl cql",
	markup:   "xml html htm csproj props targets config plist svg",
	data:     "json jsonl ipynb csv txt pem",
}

var languages = func() map[string]language {
	byExtension := map[string]language{}
	for language, list := range extensions {
		for extension := range strings.FieldsSeq(list) {
			byExtension["."+extension] = language
		}
	}
	return byExtension
}()

const requirements = `[\w.-]*(?:requirements|constraints)[\w./-]*\.(?:txt|in)`

var requirementsPath = expression(`(?i)` + requirements + `$`)

var scriptNames = strings.Fields(
	"dockerfile containerfile makefile gnumakefile justfile earthfile gemfile rakefile podfile vagrantfile")

func languageOf(file string) language {
	name := baseName(file)
	stem, _, _ := strings.Cut(name, ".")
	switch byExtension := languages[path.Ext(name)]; {
	case filekind.IsDocumentation(file) && !filekind.IsImage(file):
		return prose
	case strings.HasPrefix(name, ".env"), requirementsPath().MatchString(file):
		return settings
	case byExtension == unknown && slices.Contains(scriptNames, stem):
		return script
	default:
		return byExtension
	}
}

func baseName(file string) string { return strings.ToLower(path.Base(file)) }

type commentSyntax struct {
	line        []string
	open, close string
}

var commentSyntaxes = map[language]commentSyntax{
	unknown:  {line: []string{"#", "//"}},
	cLike:    {line: []string{"//"}, open: "/*", close: "*/"},
	php:      {line: []string{"//", "# "}, open: "/*", close: "*/"},
	python:   {line: []string{"#"}, open: `"""`, close: `"""`},
	script:   {line: []string{"#"}},
	settings: {line: []string{"#"}},
	sql:      {line: []string{"--", "#"}, open: "/*", close: "*/"},
	markup:   {open: "<!--", close: "-->"},
}

// withoutComments is no lexer. Where it is in doubt it keeps the text, as hiding code is the worse mistake:
// a block comment counts only if it starts a line, and a line comment only outside quotes.
func withoutComments(s *source) string {
	if s.language == prose {
		return strings.Repeat(" ", len(s.text))
	}
	syntax := commentSyntaxes[s.language]
	code := []byte(s.text)
	blank := func(start, end int) {
		for i := start; i < end; i++ {
			code[i] = ' '
		}
	}
	inBlock := false
	previous := ":" // the last code before this line
	for i, l := range s.lines {
		if i > 0 && l.number != s.lines[i-1].number+1 {
			inBlock = false // its end may lie between the hunks
		}
		start := l.start + indentOf(l.of(s.text))
		// In Python, three quotes start a docstring after a colon. Elsewhere they start a value, such as SQL.
		mayOpen := syntax.open != "" && (s.language != python || strings.HasSuffix(previous, ":"))
		if !inBlock && mayOpen && strings.HasPrefix(s.text[start:l.end], syntax.open) {
			inBlock = true
			start += len(syntax.open)
		}
		if inBlock {
			_, rest, closed := strings.Cut(s.text[start:l.end], syntax.close)
			inBlock = !closed
			start = l.end - len(rest)
			blank(l.start, start)
		}
		end := start + commentStart(s.text[start:l.end], syntax.line)
		blank(end, l.end)
		if kept := strings.TrimSpace(s.text[start:end]); kept != "" {
			previous = kept
		}
		if end == l.end && end > start && s.text[end-1] == '\\' {
			blank(end-1, end+1)
		}
	}
	return string(code)
}

// commentStart returns where a line's comment starts, or the line's length.
func commentStart(text string, markers []string) int {
	var quote byte
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '"' || c == '\'' || c == '`':
			quote = c
		case i == 0 || text[i-1] == ' ' || text[i-1] == '\t':
			if slices.ContainsFunc(markers, func(marker string) bool { return strings.HasPrefix(text[i:], marker) }) {
				return i
			}
		}
	}
	return len(text)
}

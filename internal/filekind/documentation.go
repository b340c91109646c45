package filekind

import (
	"path"
	"regexp"
	"strings"
)

var (
	// Plain text that is prose wherever it stands.
	proseName = regexp.MustCompile(`^(readme|contributing|authors|contributors)(\.txt|\.mdx)?$`)
	// Plain text that a program reads, though it stands among the documentation.
	dataName = regexp.MustCompile(`requirements|constraints|cmakelists|robots\.txt`)
)

// IsDocumentation reports whether a file is prose for people, or an image in a folder of documentation.
// Code in such a folder is not, nor is text that steers an agent.
func IsDocumentation(file string) bool {
	switch {
	case SteersAgent(file) || isHidden(file):
		return false
	case IsChangelog(file) || proseName.MatchString(base(file)):
		return true
	case isMarkup(file):
		return inDocs(file) || !inFolder(file, "templates")
	case IsImage(file):
		return inDocs(file) && !inFolder(file, "src", "app")
	case hasExtension(file, ".mdx"): // elsewhere it is a page of the product
		return inDocs(file)
	}
	return hasExtension(file, ".txt") && inDocs(file) && !dataName.MatchString(strings.ToLower(file))
}

// IsImage reports whether a file is named as a picture that a page can show.
func IsImage(file string) bool {
	return hasExtension(file, ".png", ".jpg", ".jpeg", ".gif", ".webp", ".avif", ".svg")
}

func isMarkup(file string) bool {
	return hasExtension(file, ".md", ".markdown", ".rst", ".adoc", ".asciidoc", ".rdoc")
}

func inDocs(file string) bool {
	return inFolder(file, "doc", "docs", "documentation")
}

// isHidden reports whether a file or a folder above it starts with a dot, as those that tools read do.
func isHidden(file string) bool {
	return strings.Contains("/"+file, "/.")
}

var (
	agentFile = regexp.MustCompile(
		`^(agents?|claude|gemini|qwen|codex|copilot|warp|crush|conventions)([._-](local|override))?\.md$` +
			`|(^|[._-])instructions\.md$|\.(agent|chatmode)\.md$|^llms(-full)?\.txt$`)
	agentRules = regexp.MustCompile(`\.mdc$|^\.(cursor|windsurf|cline|roo)rules$|^\.goosehints$`)
)

// SteersAgent reports whether a file is text that a coding agent or a model may take as its instructions.
func SteersAgent(file string) bool {
	lower := strings.ToLower(file)
	switch {
	case agentRules.MatchString(base(file)):
		return true
	case !hasExtension(file, ".md", ".markdown", ".txt"):
		return false
	case agentFile.MatchString(base(file)), strings.Contains(lower, "prompt"), strings.Contains(lower, "skill"):
		return true
	case isHidden(file): // each agent has a folder of its own, and new ones keep coming
		return !inFolder(file, ".changeset")
	}
	return inFolder(file, "agents", "commands", "rules", "instructions", "memory-bank") &&
		!inDocs(file) && base(file) != "readme.md"
}

var (
	// In lower case the word must end, or newsletter.md would be one.
	changelogName = regexp.MustCompile(
		`^(CHANGELOG|CHANGES|NEWS|HISTORY|(?i:(changelogs?|changes|news|history)([^a-z]|$)))`)
	// No extension, or the end of a version as in CHANGES-1.2.
	noExtension = regexp.MustCompile(`^(\.[0-9]+)?$`)
	// Prose in a changelog, though elsewhere it may be anything.
	rareExtension = regexp.MustCompile(`\.(org|textile|pod|(media)?wiki|creole|text|rest|mdown|mkdn?|old)$`)
)

// IsChangelog reports whether a file is prose named CHANGELOG*, CHANGES*, NEWS* or HISTORY*, in any folder.
func IsChangelog(file string) bool {
	name := path.Base(file)
	hasCapitals := name != base(file)
	switch {
	case !changelogName.MatchString(name):
		return false
	case noExtension.MatchString(path.Ext(name)): // bin/changelog is a program
		return hasCapitals || name == "changelog" && !inFolder(file, "bin", "script", "scripts")
	case rareExtension.MatchString(base(file)): // news.example.org is a host's settings
		return hasCapitals || name == "changelog"+path.Ext(name)
	}
	return isMarkup(file) || hasExtension(file, ".txt", ".mdx")
}

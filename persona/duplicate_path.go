package persona

import (
	"regexp"
	"strings"
)

// bookkeeping matches the lower-case paths of files that changes of every kind touch.
var bookkeeping = regexp.MustCompile(`(^|/)(` +
	`(change[-_]?log|changes|history|news|release[-_]?notes|releases|` +
	`whats[-_]?new|authors|contributors|credits|thanks)` +
	`([-_.]v?[0-9][0-9.x]*)?(\.(md|markdown|rst|txt|adoc|rdoc))?` +
	`|(changelogs?(\.d)?|\.changeset|whats[-_]?new|release[-_]?notes|newsfragments)` +
	`/(.*/)?[^/]*\.(md|rst|txt|adoc|ya?ml)` +
	`|[^/]*[-.]lock(\.json|\.ya?ml|\.hcl|b|file)?|go(\.work)?\.sum|npm-shrinkwrap\.json|package\.resolved|\.mailmap` +
	`)$`)

// Telling reports whether it says anything about two changes that both touch this path.
// It is false for changelogs, release notes, lists of contributors and lock files.
func Telling(path string) bool {
	return !bookkeeping.MatchString(strings.ToLower(path))
}

var testOrDocument = regexp.MustCompile(`(^|[/_.-])(tests?|specs?|testdata|fixtures?)[/_.-]|[a-z]Tests?\.` +
	`|(?i:\.(md|markdown|mdx|rst|txt|adoc|rdoc))$`)

// supporting reports whether a file is a test or a document.
func supporting(file string) bool {
	return testOrDocument.MatchString(file)
}

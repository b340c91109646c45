package config

import (
	"regexp"
	"slices"
	"strings"
)

// An App's address has square brackets, which net/mail refuses.
var commitAuthor = regexp.MustCompile(`^([^<>\p{Cc}]*[^<>\s\p{Cc}]) *<([^<>\s@]+@[^<>\s@]+)>$`)

func (l *loader) checkCommits(s *Settings) {
	s.MergeMethod = strings.ToLower(s.MergeMethod)
	if !slices.Contains([]string{"", "squash", "merge", "rebase"}, s.MergeMethod) {
		l.refuse("FELIPE_MERGE_METHOD", "squash, merge or rebase")
	}
	if s.CommitAuthor != "" && !commitAuthor.MatchString(s.CommitAuthor) {
		l.refuse("FELIPE_COMMIT_AUTHOR", "a name and an address, such as Acme Builds <builds@acme.example>")
	}
}

// Committer returns the two halves of CommitAuthor, if it is set.
func (s *Settings) Committer() (name, address string, ok bool) {
	match := commitAuthor.FindStringSubmatch(s.CommitAuthor)
	if match == nil {
		return "", "", false
	}
	return strings.Trim(match[1], `"`), match[2], true
}

// Package filekind says what a file is, by its path alone. Paths are git's: from the root, with slashes.
//
// Every kind but Code can be left out of a pull request's size, so a path that leaves a doubt is Code.
package filekind

import (
	"path"
	"slices"
	"strings"
)

// A Kind is what a file is for.
type Kind int

// The kinds of file. Code is whatever is none of the others, settings and data too.
const (
	Code Kind = iota
	Test
	Documentation
	Lock
	Snapshot
)

func (k Kind) String() string {
	return [...]string{"code", "test", "documentation", "lock file", "snapshot"}[k]
}

// Of returns a file's one kind. The narrower wins: a snapshot among tests is a Snapshot.
func Of(file string) Kind {
	switch {
	case IsLock(file):
		return Lock
	case IsSnapshot(file):
		return Snapshot
	case IsTest(file):
		return Test
	case IsDocumentation(file):
		return Documentation
	}
	return Code
}

// base returns a file's name in lower case.
func base(file string) string {
	return strings.ToLower(path.Base(file))
}

// hasExtension reports whether a file has one of these lower-case extensions, in any letter case.
func hasExtension(file string, extensions ...string) bool {
	return slices.Contains(extensions, path.Ext(base(file)))
}

// inFolder reports whether a file is at any depth under a folder with one of these lower-case names.
func inFolder(file string, names ...string) bool {
	folders := strings.Split(strings.ToLower(path.Dir(file)), "/")
	return slices.ContainsFunc(folders, func(folder string) bool { return slices.Contains(names, folder) })
}

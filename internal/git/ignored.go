package git

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// An ignoredFile is one that an agent left where .gitignore keeps it out of the commit.
type ignoredFile struct {
	path       string
	likeSource bool // the repository tracks files with its extension
}

// Package managers, compilers and test runners fill these folders. Source goes in "build" or "lib" too often
// for those to be here.
var toolFolder = regexp.MustCompile(`(^|/)(\.[^/]+|node_modules|bower_components|vendor|Pods|venv|env|site-packages|` +
	`__pycache__|[^/]+\.egg-info|dist|target|out|obj|_build|_site|coverage|htmlcov|CMakeFiles)/`)

// ignoredFiles describes those of ignored that no tool is known to write.
func ignoredFiles(ignored, tracked []string) []ignoredFile {
	extensions := map[string]bool{}
	for _, name := range tracked {
		extensions[path.Ext(name)] = true
	}
	var files []ignoredFile
	for _, name := range slices.DeleteFunc(ignored, toolFolder.MatchString) {
		extension := path.Ext(name)
		files = append(files, ignoredFile{path: name, likeSource: extension != "" && extensions[extension]})
	}
	return files
}

// WronglyIgnored returns the ignored files that seem meant as part of the change, and not left by a build.
// It takes two of three signs: the agent's report names the file, the file looks like source, and the agent
// changed nothing else.
func (w Work) WronglyIgnored(report string) []string {
	var paths []string
	for _, f := range w.ignored {
		named := strings.Contains(report, f.path) || f.likeSource && strings.Contains(report, path.Base(f.path))
		alone := len(w.Paths) == 0
		if named && f.likeSource || alone && (named || f.likeSource) {
			paths = append(paths, f.path)
		}
	}
	return paths
}

package sandbox

import (
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// history lists a commit and its ancestors, each after its parents.
func (st *store) history(id string) []string {
	var order []string
	seen := map[string]bool{}
	var visit func(string)
	visit = func(id string) {
		if c := st.commit(id); c != nil && !seen[id] {
			seen[id] = true
			for _, parent := range c.parents {
				visit(parent)
			}
			order = append(order, id)
		}
	}
	visit(id)
	return order
}

func (st *store) descends(id, from string) bool { return slices.Contains(st.history(id), from) }

// since splits head's history into the newest commit that it shares with base, and those that base lacks.
func (st *store) since(base, head string) (fork string, own []string) {
	shared := map[string]bool{}
	for _, id := range st.history(base) {
		shared[id] = true
	}
	for _, id := range st.history(head) {
		if shared[id] {
			fork = id
		} else {
			own = append(own, id)
		}
	}
	return fork, own
}

func changedPaths(from, to tree) []string {
	var paths []string
	for name, e := range to {
		if from[name] != e {
			paths = append(paths, name)
		}
	}
	for name := range from {
		if _, kept := to[name]; !kept {
			paths = append(paths, name)
		}
	}
	slices.Sort(paths)
	return paths
}

// merge applies to ours the change from base to theirs. It takes commits and returns a tree, or "" for a conflict.
func (st *store) merge(base, ours, theirs string) string {
	if base == "" {
		return "" // unrelated histories
	}
	key := [3]string{st.commit(base).tree, st.commit(ours).tree, st.commit(theirs).tree}
	if merged, has := st.merges[key]; has || st.s.conflicts[key] {
		return merged
	}
	if files, ok := mergeDisjoint(st.tree(key[0]), st.tree(key[1]), st.tree(key[2])); ok {
		st.merges[key] = st.putTree(files)
		return st.merges[key]
	}
	// Before 2.40 git cannot be told the merge base, so it gets a history that has no other.
	a := act{"sandbox", time.Unix(0, 0)}
	root := st.putCommit(key[0], "base", a)
	oursCommit := st.putCommit(key[1], "ours", a, root)
	theirsCommit := st.putCommit(key[2], "theirs", a, root)
	out, err := st.git(nil, "merge-tree", "--write-tree", oursCommit, theirsCommit)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
		st.s.conflicts[key] = true
		return ""
	} else if err != nil {
		st.s.errs = append(st.s.errs, fmt.Sprintf("git merge-tree, which needs git 2.38: %v", err))
	}
	st.merges[key] = strings.TrimSpace(out)
	return st.merges[key]
}

// mergeDisjoint gives up where both sides changed a file differently, or a file meets a folder.
func mergeDisjoint(base, ours, theirs tree) (tree, bool) {
	merged := maps.Clone(ours)
	for _, name := range changedPaths(base, theirs) {
		switch e, kept := theirs[name]; {
		case ours[name] != base[name] && (ours[name] != e || !kept):
			return nil, false
		case kept:
			merged[name] = e
		default:
			delete(merged, name)
		}
	}
	for name := range merged {
		for folder := path.Dir(name); folder != "."; folder = path.Dir(folder) {
			if _, isFile := merged[folder]; isFile {
				return nil, false
			}
		}
	}
	return merged, true
}

// replay rebases head onto a commit. It returns "" for a conflict.
func (st *store) replay(onto, head string, a act) string {
	_, own := st.since(onto, head)
	for _, id := range own {
		if c := st.commit(id); len(c.parents) == 1 {
			merged := st.merge(c.parents[0], onto, id)
			if merged == "" {
				return ""
			}
			onto = st.putCommit(merged, c.message, a, onto)
		}
	}
	return onto
}

var hunkHeader = regexp.MustCompile(`(?m)^@@ -\S+ \+(\d+)(?:,(\d+))? @@`)

// inDiff reports whether a hunk shows that line of the new file.
func (st *store) inDiff(from, to, name string, line int) bool {
	key := [3]string{from, to, name}
	if _, has := st.diffs[key]; !has {
		st.diffs[key] = must(st.git(nil, "diff", "--unified=3", from, to, "--", name))
	}
	for _, m := range hunkHeader.FindAllStringSubmatch(st.diffs[key], -1) {
		start, count := must(strconv.Atoi(m[1])), 1
		if m[2] != "" {
			count = must(strconv.Atoi(m[2]))
		}
		if start <= line && line < start+count {
			return true
		}
	}
	return false
}

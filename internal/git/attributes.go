package git

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"strings"
)

// Attributes are what a commit's .gitattributes files say, by path and then by the attribute's name.
// A value is "set", "unset", what follows the equals sign, or empty where they say nothing.
type Attributes map[string]map[string]string

// InLFS reports whether a file belongs in Git LFS.
func (a Attributes) InLFS(file string) bool { return a[file]["filter"] == "lfs" }

// LFSPointerStart begins what git holds in place of a file in Git LFS.
const LFSPointerStart = "version https://git-lfs.github.com/spec/"

// maxAttributeBytes bounds what is searched for byte order marks, in all .gitattributes files together.
const maxAttributeBytes = 16 << 20

// Attributes asks git what a commit's .gitattributes files, in any folder, say about paths. The paths need
// not be in the commit.
func (r *Repo) Attributes(ctx context.Context, commit string, paths []string) (Attributes, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	return use(ctx, r, fmt.Sprintf("read .gitattributes at %.7s", commit), func(c *clone) (Attributes, error) {
		return c.attributes(ctx, commit, paths)
	})
}

func (c *clone) attributes(ctx context.Context, commit string, paths []string) (Attributes, error) {
	files, err := c.attributeFiles(ctx, commit, paths)
	if err != nil || len(files) == 0 {
		return nil, err
	}
	var ids []string
	for _, file := range files {
		ids = append(ids, file.ID)
	}
	if err := c.fetchBlobs(ctx, ids); err != nil {
		return nil, err
	}
	contents, err := c.objects(ctx, ids, maxAttributeBytes)
	if err != nil {
		return nil, err
	}

	// The clone's own attributes outrank any others, and git 2.39 reads a commit's only from an index.
	scratch, err := c.repo.cache.scratch(ctx)
	if err != nil {
		return nil, err
	}
	defer func() { _ = scratch.remove() }() // or the next sweep does
	gitDir := filepath.Join(scratch.dir, "git")
	err = writeGitDir(gitDir, map[string]string{
		"HEAD":                    skeleton["HEAD"],
		"objects/info/alternates": filepath.Join(c.dir, "objects") + "\n",
	})
	if err != nil {
		return nil, err
	}
	env := []string{"GIT_DIR=" + gitDir, "GIT_WORK_TREE=" + scratch.dir}
	for i, file := range files {
		// Git skips a byte order mark in a checkout, but in an index it takes it for part of the first pattern.
		if bare, marked := strings.CutPrefix(contents[file.ID], "\uFEFF"); marked {
			write := command{args: []string{"hash-object", "-w", "--stdin"}, stdin: strings.NewReader(bare)}
			id, err := c.runAll(ctx, env, write)
			if err != nil {
				return nil, err
			}
			files[i].ID = strings.TrimSpace(id)
		}
	}
	out, err := c.runAll(ctx, env, updateIndex(files), command{
		args:  []string{"check-attr", "--cached", "--all", "-z", "--stdin"},
		stdin: strings.NewReader(strings.Join(paths, "\x00") + "\x00"),
		dir:   scratch.dir,
	})
	if err != nil {
		return nil, err
	}

	found := Attributes{}
	for rest := fields(out); rest != ""; {
		file, name, value := rest.next(), rest.next(), rest.next()
		if found[file] == nil {
			found[file] = map[string]string{}
		}
		found[file][name] = value
	}
	return found, nil
}

// attributeFiles returns the .gitattributes files in the folders above paths. As in git, a link is none.
func (c *clone) attributeFiles(ctx context.Context, commit string, paths []string) ([]Entry, error) {
	all, err := c.allAttributeFiles(ctx, commit)
	if err != nil {
		return nil, err
	}
	folders := map[string]bool{".": true}
	for _, name := range paths {
		for dir := path.Dir(name); !folders[dir]; dir = path.Dir(dir) {
			folders[dir] = true
		}
	}
	var files []Entry
	for _, f := range all {
		if f.NewMode.regular() && folders[path.Dir(f.Path)] {
			files = append(files, Entry{Path: f.Path, Mode: f.NewMode, ID: f.NewID})
		}
	}
	return files, nil
}

func (c *clone) allAttributeFiles(ctx context.Context, commit string) ([]File, error) {
	c.memo.listing.Lock()
	defer c.memo.listing.Unlock()
	if all, known := c.memo.attributeFiles.get(commit); known {
		return all, nil
	}
	if err := c.need(ctx, commit); err != nil {
		return nil, err
	}
	out, err := c.run(ctx, command{args: []string{
		"diff-tree", "-r", "-z", "--raw", emptyTree, commit, "--", ":(glob)**/.gitattributes",
	}})
	if err != nil {
		return nil, err
	}
	rest := fields(out)
	all, err := parseRaw(&rest)
	if err == nil {
		c.memo.attributeFiles.put(commit, all)
	}
	return all, err
}

// emptyTree is in every repository.
const emptyTree = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"

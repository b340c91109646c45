package sandbox

import (
	"bytes"
	"compress/zlib"
	"crypto/sha1"
	"encoding/hex"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// A store is the git objects of a repository and its forks. On disk they are always loose.
type store struct {
	s       *Sandbox
	dir     string
	made    bool
	objects map[string]object
	unsaved []string
	commits map[string]*commit
	trees   map[string]tree
	merges  map[[3]string]string
	diffs   map[[3]string]string
}

type object struct {
	kind string
	data []byte
}

type commit struct {
	tree, message string
	parents       []string
	at            time.Time
	people        []string // the author and the committer, as "Name <address>"
	signed        bool
}

// A tree holds every file below it, by path. One that came from the store must not be changed.
type tree map[string]entry

type entry struct{ mode, id string }

func (s *Sandbox) newStore() *store {
	return &store{
		s:       s,
		dir:     filepath.Join(s.dir, fmt.Sprint("objects", s.newID())),
		objects: map[string]object{},
		commits: map[string]*commit{},
		trees:   map[string]tree{},
		merges:  map[[3]string]string{},
		diffs:   map[[3]string]string{},
	}
}

func (o object) raw() []byte {
	return append(fmt.Appendf(nil, "%s %d\x00", o.kind, len(o.data)), o.data...)
}

func (st *store) put(kind string, data []byte) string {
	o := object{kind, data}
	sum := sha1.Sum(o.raw())
	id := hex.EncodeToString(sum[:])
	if _, has := st.objects[id]; !has {
		st.objects[id], st.unsaved = o, append(st.unsaved, id)
	}
	return id
}

var fullSHA = regexp.MustCompile(`^[0-9a-f]{40}$`)

// get returns the zero object for an unknown id.
func (st *store) get(id string) object {
	if o, has := st.objects[id]; has || !fullSHA.MatchString(id) {
		return o
	}
	packed, err := os.ReadFile(filepath.Join(st.dir, "objects", id[:2], id[2:]))
	if err != nil {
		return object{}
	}
	header, data, _ := bytes.Cut(must(io.ReadAll(must(zlib.NewReader(bytes.NewReader(packed))))), []byte{0})
	kind, _, _ := strings.Cut(string(header), " ")
	st.objects[id] = object{kind, data}
	return st.objects[id]
}

var compressors = sync.Pool{New: func() any { return must(zlib.NewWriterLevel(nil, zlib.BestSpeed)) }}

// save puts on disk what git has not seen yet.
func (st *store) save() {
	if !st.made {
		check(os.MkdirAll(filepath.Join(st.dir, "objects"), 0o700))
		writeSkeleton(st.dir, "main")
		st.made = true
	}
	z := compressors.Get().(*zlib.Writer)
	defer compressors.Put(z)
	for _, id := range st.unsaved {
		var packed bytes.Buffer
		z.Reset(&packed)
		must(z.Write(st.objects[id].raw()))
		check(z.Close())
		check(os.MkdirAll(filepath.Join(st.dir, "objects", id[:2]), 0o700))
		replaceFile(filepath.Join(st.dir, "objects", id[:2], id[2:]), packed.Bytes())
	}
	st.unsaved = nil
}

const gitConfig = `[core]
	bare = true
	fsync = none
[uploadpack]
	allowFilter = true
	allowAnySHA1InWant = true
[http]
	receivepack = true
`

func writeSkeleton(dir, branch string) {
	check(os.MkdirAll(filepath.Join(dir, "refs"), 0o700))
	check(os.WriteFile(filepath.Join(dir, "HEAD"), []byte("ref: "+heads+branch+"\n"), 0o600))
	check(os.WriteFile(filepath.Join(dir, "config"), []byte(gitConfig), 0o600))
}

// replaceFile never shows half a file to a git that is serving a fetch.
func replaceFile(name string, data []byte) {
	check(os.WriteFile(name+".new", data, 0o600))
	check(os.Rename(name+".new", name))
}

func gitEnv() []string {
	return []string{
		"PATH=" + os.Getenv("PATH"), "HOME=/dev/null", "LC_ALL=C", "GIT_CONFIG_NOSYSTEM=1", "GIT_LITERAL_PATHSPECS=1",
	}
}

func (st *store) git(stdin []byte, args ...string) (string, error) {
	st.save()
	cmd := exec.Command(st.s.git, args...)
	cmd.Dir, cmd.Env, cmd.Stdin = st.dir, append(gitEnv(), "GIT_DIR="+st.dir), bytes.NewReader(stdin)
	out, err := cmd.Output()
	return string(out), err
}

func (st *store) putCommit(treeID, message string, a act, parents ...string) string {
	data := []byte("tree " + treeID + "\n")
	for _, parent := range parents {
		data = fmt.Appendf(data, "parent %s\n", parent)
	}
	who := fmt.Sprintf("%s <%[1]s@users.%s> %d +0000", a.by, Host, a.at.Unix())
	return st.put("commit", fmt.Appendf(data, "author %s\ncommitter %[1]s\n\n%s", who, message))
}

// commit is nil for an id that names none.
func (st *store) commit(id string) *commit {
	if c := st.commits[id]; c != nil || st.get(id).kind != "commit" {
		return c
	}
	header, message, _ := strings.Cut(string(st.get(id).data), "\n\n")
	c := &commit{message: message}
	for line := range strings.SplitSeq(header, "\n") {
		switch key, value, _ := strings.Cut(line, " "); key {
		case "tree":
			c.tree = value
		case "parent":
			c.parents = append(c.parents, value)
		case "author":
			c.people = append(c.people, value[:strings.LastIndexByte(value, '>')+1])
		case "committer":
			c.people = append(c.people, value[:strings.LastIndexByte(value, '>')+1])
			words := strings.Fields(value)
			c.at = time.Unix(must(strconv.ParseInt(words[len(words)-2], 10, 64)), 0).UTC()
		}
	}
	st.commits[id] = c
	return c
}

const folderMode = "40000"

func (st *store) putTree(files tree) string {
	// Git sorts a folder as if its name ended in a slash.
	level, folders := tree{}, map[string]tree{}
	for path, e := range files {
		folder, rest, nested := strings.Cut(path, "/")
		if !nested {
			level[path] = e
			continue
		}
		if folders[folder] == nil {
			folders[folder] = tree{}
		}
		folders[folder][rest] = e
	}
	for name, below := range folders {
		level[name+"/"] = entry{folderMode, st.putTree(below)}
	}
	var data []byte
	for _, name := range slices.Sorted(maps.Keys(level)) {
		rawID := must(hex.DecodeString(level[name].id))
		data = fmt.Appendf(data, "%s %s\x00%s", level[name].mode, strings.TrimSuffix(name, "/"), rawID)
	}
	return st.put("tree", data)
}

func (st *store) tree(id string) tree {
	if files, has := st.trees[id]; has {
		return files
	}
	files := tree{}
	for data := st.get(id).data; len(data) > 0; {
		header, rest, _ := bytes.Cut(data, []byte{0})
		mode, name, _ := strings.Cut(string(header), " ")
		e := entry{mode, hex.EncodeToString(rest[:sha1.Size])}
		data = rest[sha1.Size:]
		if mode != folderMode {
			files[name] = e
			continue
		}
		for path, below := range st.tree(e.id) {
			files[name+"/"+path] = below
		}
	}
	st.trees[id] = files
	return files
}

func (st *store) files(commitID string) tree { return st.tree(st.commit(commitID).tree) }

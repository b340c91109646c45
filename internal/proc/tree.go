package proc

import (
	"bytes"
	"crypto/rand"
	"os"
	"slices"
	"strconv"
	"syscall"
)

// tagName is the variable by which a command's descendants are known once their parents have gone.
const tagName = "PROC_TREE"

// A tree is a command and all that it starts. A child can leave the process group, as `timeout` does, and the
// session too. Only /proc shows those, so on other systems than Linux a tree is its group.
type tree struct {
	root int // the command's process, group and session
	tag  string
}

func newTag() string { return tagName + "=" + rand.Text() }

// A process is a line of /proc/PID/stat.
type process struct {
	id, parent, session int
	started             int // in ticks since boot
}

func readProcess(id string) (p process, alive bool) {
	stat, err := os.ReadFile("/proc/" + id + "/stat")
	fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:]) // the name before it may hold anything
	if err != nil || len(fields) < 20 || fields[0][0] == 'Z' {
		return p, false
	}
	number := func(digits []byte) int {
		n, _ := strconv.Atoi(string(digits))
		return n
	}
	return process{number([]byte(id)), number(fields[1]), number(fields[3]), number(fields[19])}, true
}

// youngerProcesses lists those that started no sooner than this one.
func youngerProcesses() []process {
	self, _ := readProcess(strconv.Itoa(os.Getpid()))
	entries, _ := os.ReadDir("/proc")
	var all []process
	for _, entry := range entries {
		if p, alive := readProcess(entry.Name()); alive && p.id > 0 && p.id != self.id && p.started >= self.started {
			all = append(all, p)
		}
	}
	return all
}

func (t tree) tagged(p process) bool {
	environ, _ := os.ReadFile("/proc/" + strconv.Itoa(p.id) + "/environ") // another user's is none of ours
	return bytes.Contains(environ, []byte(t.tag))
}

// endSession is for a command that has finished. It spares a daemon, which others may be sharing.
func (t tree) endSession() {
	t.end(func(p process, _ []int) bool { return p.session == t.root })
}

// endAll is for a command that is cut short.
func (t tree) endAll() {
	t.end(func(p process, found []int) bool {
		return p.session == t.root || slices.Contains(found, p.parent) || t.tagged(p)
	})
}

// end stops each member before it kills any, so that none starts or orphans another unseen.
func (t tree) end(belongs func(p process, found []int) bool) {
	var found []int
	for before := -1; before < len(found); {
		before = len(found)
		for _, p := range youngerProcesses() {
			if !slices.Contains(found, p.id) && belongs(p, found) && syscall.Kill(p.id, syscall.SIGSTOP) == nil {
				found = append(found, p.id)
			}
		}
	}
	for _, id := range found {
		_ = syscall.Kill(id, syscall.SIGKILL) // it may be gone
	}
}

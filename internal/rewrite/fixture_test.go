package rewrite

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"felipe/internal/git"
	"felipe/internal/llm"
	"felipe/prompts"
)

var at = time.Unix(1_800_000_000, 0)

// An origin is a real repository that a cache fetches from and pushes to.
type origin struct {
	t       *testing.T
	dir     string
	commits int
}

func newOrigin(t *testing.T) *origin {
	o := &origin{t: t, dir: t.TempDir()}
	o.git("init", "--quiet", "--bare", "--template=")
	o.git("config", "uploadpack.allowFilter", "true")
	return o
}

func (o *origin) repo() *git.Repo {
	return git.NewCache(git.Options{Dir: o.t.TempDir()}).Repo("file://" + o.dir)
}

func (o *origin) git(args ...string) string { return o.feed("", args...) }

func (o *origin) feed(stdin string, args ...string) string {
	o.t.Helper()
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Stdin, cmd.Env = o.dir, strings.NewReader(stdin), []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	out, err := cmd.CombinedOutput()
	if err != nil {
		o.t.Fatalf("git %v: %v: %s", args, err, out)
	}
	return string(out)
}

// files are contents by name. A script is executable.
type files map[string]string

const gone = "<gone>"

// commit makes "Change N" by "Author N".
func (o *origin) commit(change files, parents ...string) string {
	o.commits++
	stream := fmt.Sprintf("commit refs/heads/c%d\nmark :1\ncommitter Author %[1]d <a%[1]d@example.com> %d +0200\ndata <<END\nChange %[1]d\n\n# Why.\nEND\n", o.commits, 1_700_000_000+o.commits)
	for i, parent := range parents {
		stream += []string{"from ", "merge "}[i] + parent + "\n"
	}
	var additions string
	for name, content := range change {
		mode := "100644"
		if strings.HasPrefix(content, "#!") {
			mode = "100755"
		}
		if content == gone {
			stream += fmt.Sprintf("D %q\n", name)
		} else {
			additions += fmt.Sprintf("M %s inline %q\ndata %d\n%s\n", mode, name, len(content), content)
		}
	}
	return strings.TrimSpace(o.feed(stream+additions+"\nget-mark :1\n", "fast-import", "--quiet"))
}

// pair makes a base, and a head of one commit per change, from one ancestor.
func (o *origin) pair(ancestor, base files, head ...files) git.Pair {
	root := o.commit(ancestor)
	p := git.Pair{Base: o.commit(base, root), Head: root}
	for _, change := range head {
		p.Head = o.commit(change, p.Head)
	}
	return p
}

// publish pushes a commit, so that the origin's own git can judge it.
func (o *origin) publish(repo *git.Repo, commit string) {
	o.t.Helper()
	check(o.t, repo.Push(o.t.Context(), git.Push{Branch: "new/" + commit, Commit: commit}))
	o.git("fsck", "--strict")
}

// page is 30 numbered lines, some of them replaced.
func page(changes map[int]string) string {
	var b strings.Builder
	for n := 1; n <= 30; n++ {
		line, ok := changes[n]
		if !ok {
			line = fmt.Sprintf("line %d", n)
		}
		b.WriteString(line + "\n")
	}
	return b.String()
}

// A model gives its replies in order, and then the last one again. A reply is an error, a text or JSON.
type model struct {
	replies []any
	asked   []prompts.Prompt
}

func replying(replies ...any) *model { return &model{replies: replies} }

func (m *model) Name() string { return "scripted" }

func (m *model) Complete(_ context.Context, p prompts.Prompt) (llm.Reply, error) {
	m.asked = append(m.asked, p)
	switch reply := m.replies[min(len(m.asked), len(m.replies))-1].(type) {
	case error:
		return llm.Reply{}, reply
	case string:
		return llm.Reply{Text: reply}, nil
	default:
		raw, err := json.Marshal(reply)
		return llm.Reply{Text: string(raw)}, err
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantImpossible(t *testing.T, err error, cause string) {
	t.Helper()
	var impossible *Impossible
	if !errors.As(err, &impossible) || !strings.Contains(impossible.Reason, cause) {
		t.Errorf("got %v, want an Impossible about %q", err, cause)
	}
}

package persona_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"felipe/persona"
)

// tree maps paths to contents.
type tree map[string]string

// differ makes patches with real git.
type differ struct {
	t   *testing.T
	dir string
}

func newDiffer(t *testing.T) differ {
	d := differ{t, t.TempDir()}
	d.git("", "init", "--quiet")
	return d
}

func (d differ) git(stdin string, args ...string) string {
	d.t.Helper()
	cmd := exec.CommandContext(d.t.Context(), "git", args...)
	cmd.Dir, cmd.Stdin = d.dir, strings.NewReader(stdin)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + d.dir, "GIT_CONFIG_NOSYSTEM=1", "GIT_DIR=" + filepath.Join(d.dir, ".git")}
	out, err := cmd.Output()
	if err != nil {
		d.t.Fatalf("git %v: %v", args, err)
	}
	return string(out)
}

// write stores a flat tree. A path that ends in "*" is an executable.
func (d differ) write(files tree) string {
	var entries strings.Builder
	for path, content := range files {
		mode := "100644"
		if name, executable := strings.CutSuffix(path, "*"); executable {
			mode, path = "100755", name
		}
		fmt.Fprintf(&entries, "%s blob %s\t%s\n", mode, strings.TrimSpace(d.git(content, "hash-object", "-w", "--stdin")), path)
	}
	return strings.TrimSpace(d.git(entries.String(), "mktree"))
}

func (d differ) change(before, after tree) persona.Change {
	var c persona.Change
	all := d.git("", "diff-tree", "-p", "-M", "--full-index", d.write(before), d.write(after))
	for line := range strings.Lines(all) {
		if names, first := strings.CutPrefix(line, "diff --git a/"); first {
			old, path, _ := strings.Cut(strings.TrimSpace(names), " b/")
			c.Files = append(c.Files, persona.FileChange{Path: path, OldPath: old})
		}
		c.Files[len(c.Files)-1].Patch += line
	}
	return c
}

// edit is the change that replaces texts in one file, given as old and new in turn.
func (d differ) edit(path, content string, oldNew ...string) persona.Change {
	return d.change(tree{path: content}, tree{path: strings.NewReplacer(oldNew...).Replace(content)})
}

func joined(changes ...persona.Change) (all persona.Change) {
	for _, c := range changes {
		all.Files = append(all.Files, c.Files...)
	}
	return all
}

func described(c persona.Change, title, body string) persona.Change {
	c.Title, c.Body = title, body
	return c
}

func filler(count int, tag string) string {
	var b strings.Builder
	for i := range count {
		fmt.Fprintf(&b, "%s number %d\n", tag, i+1)
	}
	return b.String()
}

const (
	unrelated = "unrelated"
	lookAlike = "look-alike"
	identical = "identical"
)

type pair struct {
	name string
	a, b persona.Change
	want string
}

func checkPairs(t *testing.T, pairs []pair) {
	for _, p := range pairs {
		t.Run(p.name, func(t *testing.T) {
			p.a.Number, p.b.Number = 1, 2
			x := persona.NewIndex([]persona.Change{p.a, p.b})
			for number := 1; number <= 2; number++ {
				got, matches := unrelated, x.LookAlikes(number)
				if len(matches) > 0 {
					got = map[bool]string{true: identical, false: lookAlike}[matches[0].Identical]
				}
				if got != p.want {
					t.Errorf("from change %d: %s %v, want %s", number, got, matches, p.want)
				}
			}
		})
	}
}

func TestIdenticalIsStrict(t *testing.T) {
	d := newDiffer(t)
	text := filler(60, "main")
	fix := func(base, line string) persona.Change { return d.edit("main.go", base, "main number 40\n", line) }
	closes := fix(text, "close the file\n")
	other := d.change(nil, tree{"other.go": "package other\n"})
	unread := persona.Change{Files: []persona.FileChange{{Path: "huge.go"}}}
	block := strings.Repeat("\tstep()\n", 10)
	insertAfter := func(blocks int) persona.Change {
		return d.change(tree{"f.go": block + "\twait()\n" + block + "\twait()\n" + block},
			tree{"f.go": strings.Repeat(block+"\twait()\n", blocks) + "\tunlock()\n" + strings.Repeat(block+"\twait()\n", 2-blocks) + block})
	}
	image := func(before, after string) persona.Change {
		return d.change(tree{"logo.png": "\x00" + before}, tree{"logo.png": "\x00" + after})
	}
	rename := func(to string) persona.Change { return d.change(tree{"a.go": text}, tree{to: text}) }
	chmod := d.change(tree{"run": text}, tree{"run*": text})
	noBlobs := persona.Change{Files: []persona.FileChange{{Path: "a", Patch: "diff --git a/a b/a\nBinary files a/a and b/a differ\n"}}}

	checkPairs(t, []pair{
		{"the same patch", closes, closes, identical},
		{"on a base that moved", closes, fix(filler(3, "preface")+text, "close the file\n"), identical},
		{"with files in another order", joined(closes, other), joined(other, closes), identical},
		{"under another title", described(closes, "One", "x"), described(closes, "Two", "y"), identical},
		{"with one more file", closes, joined(closes, other), lookAlike},
		{"with other indentation", closes, fix(text, "\tclose the file\n"), lookAlike},
		{"with a trailing space", closes, fix(text, "close the file \n"), lookAlike},
		{"with a carriage return", closes, fix(text, "close the file\r\n"), lookAlike},
		{"with no final newline", other, d.change(nil, tree{"other.go": "package other"}), lookAlike},
		{"with another mode", other, d.change(nil, tree{"other.go*": "package other\n"}), lookAlike},
		{"in another file", other, d.change(nil, tree{"another.go": "package other\n"}), unrelated},
		{"at another place that reads the same", insertAfter(1), insertAfter(2), lookAlike},
		{"the same binary", image("old", "new"), image("old", "new"), identical},
		{"another binary", image("old", "new"), image("old", "newer"), unrelated},
		{"binaries with no blob ids", noBlobs, noBlobs, unrelated},
		{"the same rename", rename("b.go"), rename("b.go"), identical},
		{"another rename", rename("b.go"), rename("c.go"), unrelated},
		{"the same change of mode", chmod, chmod, identical},
		{"an unread patch", unread, unread, unrelated},
		{"an unread patch among equal ones", joined(closes, unread), joined(closes, unread), lookAlike},
		{"empty changes", persona.Change{}, persona.Change{}, unrelated},
	})
}

func TestLookAlikes(t *testing.T) {
	d := newDiffer(t)
	source := "import os\n" + filler(30, "head") +
		"def upload(path):\n    socket = connect(host)\n    reply = socket.send(read(path))\n    return reply.status\n" +
		filler(80, "middle") +
		"def render(page):\n    title = page.heading\n    return template.format(title)\n" + filler(30, "tail")
	edit := func(oldNew ...string) persona.Change { return d.edit("app.py", source, oldNew...) }
	guard := edit("    return reply.status\n", "    if reply is None:\n        return 0\n    return reply.status\n")
	inline := edit("return reply.status", "return reply.status if reply else 503")
	escape := edit("format(title)", "format(escape_html(title))")
	appended := func(text string) persona.Change { return edit("tail number 30\n", "tail number 30\n"+text) }
	news := d.edit("CHANGELOG.md", "# Changes\n", "\n", "\n- Fixed a crash in the server\n")
	large := tree{}
	for _, name := range []string{"cache", "queue", "store"} {
		large[name+".py"] = filler(10, name)
	}

	checkPairs(t, []pair{
		{"two fixes of one line", guard, inline, lookAlike},
		{"fixes of neighbouring lines with no word in common", inline, edit("def upload(path)", "def upload(name)"), lookAlike},
		{"the same, far down a moved base", guard, d.edit("app.py", filler(200, "new")+source, "return reply.status", "return reply and reply.status"), lookAlike},
		{"the same, after a rename", inline, d.change(tree{"app.py": source}, tree{"main.py": strings.Replace(source, "reply.status", "reply and reply.status", 1)}), lookAlike},
		{"one feature in two places and spellings", edit("head number 9\n", "head number 9\nMAX_RETRY_COUNT = 3\n"), appended("def maxRetryCount(): return 5\n"), lookAlike},
		{"a fix inside a larger change", escape, joined(escape, d.change(nil, large)), lookAlike},
		{"a fix with and without tests", guard, joined(inline, d.change(nil, tree{"test_app.py": filler(40, "check")})), lookAlike},
		{"two functions of one file", guard, escape, unrelated},
		{"different additions at the end", appended("def shutdown(pool): pool.drain()\n"), appended("def version(): return BUILD\n"), unrelated},
		{"different lines that read alike", edit("middle number 5\n", "a\n"), edit("middle number 70\n", "b\n"), unrelated},
		{"a shared changelog entry", joined(guard, news), joined(escape, news), unrelated},
		{"nothing but a changelog", news, d.edit("CHANGELOG.md", "# Changes\n", "\n", "\n- Fixed the server crash\n"), lookAlike},
		{"one title", described(guard, "Survive a lost reply", ""), described(escape, "survive a lost reply.", ""), lookAlike},
		{"one title and no shared file", described(guard, "Survive a lost reply", ""), described(news, "Survive a lost reply", ""), unrelated},
		{"a stock title", described(guard, "Update file app.py", ""), described(escape, "Update file app.py", ""), unrelated},
		{"numbered titles", described(guard, "Replayed pull request 7", ""), described(escape, "Replayed pull request 8", ""), unrelated},
		{"one issue closed", described(guard, "", "Fixes #12"), described(news, "", "Intro\r\n**closes:** #12\r\n"), lookAlike},
		{"one issue by name and by link", described(guard, "", "Fixes Acme/app#12"), described(escape, "", "Resolves https://example.com/acme/app/issues/12"), lookAlike},
		{"other issues closed", described(guard, "", "Fixes #12"), described(escape, "", "Fixes #123, fixes acme/lib#12"), unrelated},
		{"one issue mentioned", described(guard, "", "Part of #12"), described(escape, "", "Part of #12"), unrelated},
		{"a template's example", described(guard, "", "<!--\nFixes #1234 -->"), described(escape, "", "<!--\nFixes #1234 -->"), unrelated},
	})
}

func TestEditsHaveADirection(t *testing.T) {
	d := newDiffer(t)
	const call = "acquire(uploadLock)\n"
	source := filler(20, "head") + call + filler(60, "tail")
	addAfter := func(line string) persona.Change { return d.edit("app.py", source, line, line+call) }
	early, late := addAfter("tail number 20\n"), addAfter("tail number 50\n")

	checkPairs(t, []pair{
		{"both add a call", early, late, lookAlike},
		{"one adds it and one removes it", late, d.edit("app.py", source, call, ""), unrelated},
	})
}

func TestWideChangesNeedMoreInCommon(t *testing.T) {
	d := newDiffer(t)
	source := filler(40, "main")
	// Each change rewrites one of two neighbouring lines, and adds files of its own.
	change := func(line, name string, more int) persona.Change {
		added := tree{}
		for i := range more {
			added[fmt.Sprintf("%s%d.py", name, i)] = name + "\n"
		}
		return joined(d.edit("app.py", source, line, name+"\n"), d.change(nil, added))
	}
	upload := func(more int) persona.Change { return change("main number 20\n", "upload", more) }
	render := func(more int) persona.Change { return change("main number 21\n", "render", more) }

	checkPairs(t, []pair{
		{"narrow changes side by side", upload(0), render(0), lookAlike},
		{"a narrow change beside a wide one", upload(0), render(4), lookAlike},
		{"wide changes side by side", upload(4), render(4), unrelated},
		{"wide changes that do the same", upload(40), upload(30), lookAlike},
	})
}

func TestMostAlikeComesFirst(t *testing.T) {
	d := newDiffer(t)
	attempt := func(ending string) persona.Change {
		return d.change(nil, tree{"retry.go": "retry failed uploads\n" + ending + "\n"})
	}
	own := described(attempt("wait one second"), "Retry failed uploads", "")
	byNumber := map[int]persona.Change{
		1: own,
		2: attempt("sleep with jitter between attempts"),
		3: described(attempt("sleep with jitter between attempts"), "Retry failed uploads", ""),
		4: attempt("wait one second "),
		5: own,
		6: own,
	}
	var changes []persona.Change
	for number, c := range byNumber {
		c.Number = number
		changes = append(changes, c)
	}
	x := persona.NewIndex(changes)
	var got []int
	for _, m := range x.LookAlikes(1) {
		got = append(got, m.Number)
	}
	if want := []int{5, 6, 4, 3, 2}; !slices.Equal(got, want) {
		t.Errorf("order %v, want %v", x.LookAlikes(1), want)
	}
	if got := x.LookAlikes(7); got != nil {
		t.Errorf("an unknown number has look-alikes %v", got)
	}
}

func TestHugeChangesStillMatch(t *testing.T) {
	d := newDiffer(t)
	table := strings.ReplaceAll(filler(5000, "row"), " ", "")
	checkPairs(t, []pair{
		{"alike", d.change(nil, tree{"t.go": table}), d.change(nil, tree{"t.go": table + "extra\n"}), lookAlike},
	})
}

func TestTelling(t *testing.T) {
	for want, paths := range map[bool]string{
		false: `CHANGELOG.md activerecord/CHANGELOG.md ChangeLog CHANGES.rst NEWS AUTHORS doc/whats_new.rst doc/whatsnew/v0.20.0.txt
			CHANGELOG-1.2.md .changeset/brave-cats.md go.sum Cargo.lock web/package-lock.json pnpm-lock.yaml bun.lockb`,
		true: `main.go go.mod package.json README.md history.go src/changelog.py lock.go file-lock.go changelog/parse.go docs/locks.md`,
	} {
		for path := range strings.FieldsSeq(paths) {
			if persona.Telling(path) != want {
				t.Errorf("Telling(%q) = %v", path, !want)
			}
		}
	}
}

package main

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"felipe/hitl"
	"felipe/internal/sandbox"
)

// A call is one use of "hub" in a script: hub COMMAND [FLAG...] ARG...
type call struct {
	*testscript.TestScript
	hub  *sandbox.Sandbox
	args []string

	by, title, checks string
	age               time.Duration
	queue             bool
}

// hubCommands act on the sandbox. REF is owner/name#N, in quotes, and DIR a folder of the script whose
// files are committed.
var hubCommands = map[string]func(c call){
	// as LOGIN
	"as": func(c call) {
		for _, pair := range c.hub.Env(c.args[0]) {
			name, value, _ := strings.Cut(pair, "=")
			c.Setenv(name, value)
		}
	},
	// app SLUG OWNER...: signs in as a new App, with its key in app.pem and no token
	"app": func(c call) {
		app := c.hub.AddApp(c.args[0], c.args[1:]...)
		c.Check(os.WriteFile(c.MkAbs("app.pem"), []byte(app.Key), 0o600))
		c.Setenv("FELIPE_APP_ID", app.ID)
		c.Setenv("FELIPE_APP_KEY_FILE", c.MkAbs("app.pem"))
		c.Setenv("GH_TOKEN", "")
	},
	// role REPO LOGIN read|write|admin
	"role": func(c call) {
		c.repo().SetRole(c.args[1], map[string]sandbox.Role{"read": sandbox.Read, "write": sandbox.Write, "admin": sandbox.Admin}[c.args[2]])
	},
	// revoke LOGIN
	"revoke": func(c call) { c.hub.Revoke(c.args[0]) },
	// advance DURATION
	"advance": func(c call) {
		d, err := time.ParseDuration(c.args[0])
		c.Check(err)
		c.hub.Advance(d)
	},
	// commit [-age] REPO DIR
	"commit": func(c call) { c.repo().Push("main", sandbox.Change{Files: c.files(c.args[1]), Age: c.age}) },
	// pr [-by] [-title] [-age] [-checks] [-queue] REPO DIR
	"pr": func(c call) {
		pr := c.repo().OpenPR(sandbox.PRSpec{Files: c.files(c.args[1]), Title: c.title, Author: c.by, Age: c.age, Checks: c.results(c.checks)})
		if c.queue {
			c.hub.Repo("acme/queue").OpenIssue(sandbox.IssueSpec{Title: "Stuck: " + pr.Ref().String(), Labels: []string{"mago:hitl"}, Age: c.age})
		}
	},
	// issue [-by] [-age] TITLE
	"issue": func(c call) {
		c.hub.Repo("acme/queue").OpenIssue(sandbox.IssueSpec{Title: c.args[0], Author: c.by, Labels: []string{"mago:hitl"}, Age: c.age})
	},
	// push [-checks] REF DIR
	"push": func(c call) { c.pr().Push(sandbox.Change{Files: c.files(c.args[1]), Checks: c.results(c.checks)}) },
	// checks REF green|red|running
	"checks": func(c call) { c.pr().SetChecks(c.results(c.args[1])...) },
	// ci REPO green|red|running: the checks of every later head
	"ci": func(c call) {
		c.repo().OnHead(func(sandbox.PR, string) []sandbox.Check { return c.results(c.args[1]) })
	},
	// comment REF LOGIN TEXT
	"comment": func(c call) { c.issue().Comment(c.args[1], c.args[2]) },
	// close REF
	"close": func(c call) { c.issue().Close("owner") },
	// merge REF
	"merge": func(c call) { c.Check(c.pr().Merge("owner")) },
	// show REF: an issue's state, labels and comments
	"show": func(c call) { c.show(c.issue().State()) },
	// show-pr REF: the same for a PR, with whether it is merged, and its reviews
	"show-pr": func(c call) {
		pr := c.pr().State()
		c.show(pr.IssueState)
		fmt.Fprintf(c.Stdout(), "merged: %t\n", pr.Merged)
		for _, r := range pr.Reviews {
			fmt.Fprintf(c.Stdout(), "--- review by %s: %s\n%s\n", r.Author, r.Verdict, r.Body)
		}
	},
	// writes: the writes since it was last used
	"writes": func(c call) {
		out := c.Stdout()
		for _, r := range c.hub.Writes() {
			fmt.Fprintln(out, r.Op)
		}
		c.hub.ClearRequests()
	},
}

func runHub(ts *testscript.TestScript, _ bool, args []string) {
	c := call{TestScript: ts, hub: worldOf(ts).hub}
	flags := flag.NewFlagSet("hub", flag.ContinueOnError)
	flags.StringVar(&c.by, "by", "", "")
	flags.StringVar(&c.title, "title", "", "")
	flags.StringVar(&c.checks, "checks", "green", "")
	flags.DurationVar(&c.age, "age", time.Hour, "")
	flags.BoolVar(&c.queue, "queue", false, "")
	ts.Check(flags.Parse(args[1:]))
	c.args = flags.Args()
	do, known := hubCommands[args[0]]
	if !known {
		ts.Fatalf("hub has no command %q", args[0])
	}
	do(c)
}

func (c call) ref() (ref hitl.Ref) {
	c.Check(ref.UnmarshalText([]byte(c.args[0])))
	return ref
}

func (c call) repo() *sandbox.Repo  { return c.hub.Repo(c.args[0]) }
func (c call) pr() sandbox.PR       { return c.hub.Repo(c.ref().Repo).PR(c.ref().Number) }
func (c call) issue() sandbox.Issue { return c.hub.Repo(c.ref().Repo).Issue(c.ref().Number) }

func (c call) results(word string) []sandbox.Check {
	return map[string][]sandbox.Check{"green": sandbox.Green, "red": sandbox.Red, "running": sandbox.Running}[word]
}

func (c call) files(dir string) sandbox.Files {
	root, files := os.DirFS(c.MkAbs(dir)), sandbox.Files{}
	c.Check(fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[name] = c.ReadFile(dir + "/" + name)
		}
		return err
	}))
	return files
}

func (c call) show(s sandbox.IssueState) {
	fmt.Fprintf(c.Stdout(), "title: %s\nopen: %t\nlabels: %s\n%s\n", s.Title, s.Open, strings.Join(s.Labels, ","), s.Body)
	for _, comment := range s.Comments {
		fmt.Fprintf(c.Stdout(), "--- %s\n%s\n", comment.Author, comment.Body)
	}
}

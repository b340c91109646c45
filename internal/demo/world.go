package demo

import (
	_ "embed"
	"fmt"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"felipe/internal/sandbox"
)

//go:embed projects.txtar
var projects []byte

// The accounts of the demo.
const (
	owner    = "owner"
	self     = "felipe"
	reviewer = "reviewer"
)

const queueRepo = "acme/queue"

var team = sandbox.Roles{owner: sandbox.Admin, self: sandbox.Write, reviewer: sandbox.Write}

// populate makes the repositories, the stuck pull requests and the issues that the fleet has opened.
func populate(hub *sandbox.Sandbox, label string) {
	files := map[string]sandbox.Files{"cli": {}, "scanner": {}, "site": {}}
	for _, f := range txtar.Parse(projects).Files {
		repo, path, _ := strings.Cut(f.Name, "/")
		files[repo][path] = string(f.Data)
	}
	queue := hub.AddRepo(queueRepo, sandbox.RepoSpec{Roles: team})
	for name := range files {
		hub.AddRepo("acme/"+name, sandbox.RepoSpec{Roles: team, Files: files[name]})
	}
	hub.Repo("acme/site").SetRules("main", sandbox.Rules{Checks: []string{"ci"}, Strict: true})

	for _, s := range stories() {
		repo := hub.Repo("acme/" + s.repo)
		pr := repo.OpenPR(sandbox.PRSpec{
			Title:  s.title,
			Body:   s.body,
			Age:    s.age,
			Files:  apply(repo, s.edits),
			Checks: s.checks,
		})
		if !s.unnoticed {
			queue.OpenIssue(sandbox.IssueSpec{
				Title:  fmt.Sprintf("Needs a decision: %s", pr.Ref()),
				Body:   "The fleet could not merge " + pr.URL(),
				Labels: []string{label},
				Age:    s.age,
			})
		}
		if s.meanwhile != nil {
			repo.Push("main", sandbox.Change{By: owner, Files: apply(repo, s.meanwhile), Age: s.age - time.Hour})
		}
	}
	// The sandbox runs no tests. From here on, its CI passes every new head.
	for name := range files {
		hub.Repo("acme/" + name).OnHead(func(sandbox.PR, string) []sandbox.Check { return sandbox.Green })
	}
}

// apply makes edits to the files on main, and returns those that changed.
func apply(repo *sandbox.Repo, edits []edit) sandbox.Files {
	base, changed := repo.Files("main"), sandbox.Files{}
	for _, e := range edits {
		changed[e.path] = base[e.path] + e.new
		if e.old != "" {
			changed[e.path] = strings.Replace(base[e.path], e.old, e.new, 1)
		}
	}
	return changed
}

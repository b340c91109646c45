package sandbox

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"felipe/internal/pull"
)

// A Role is an account's standing in a repository.
type Role int

// Without a role, a person can read and an App can write. The login that owns a repository is its admin.
const (
	None Role = iota // the repository is hidden
	Read
	Triage
	Write
	Admin // merges and pushes past the rules
)

// Roles are by login.
type Roles map[string]Role

// Settings are a repository's switches.
type Settings struct {
	Methods          []pull.Method // nil allows all
	NoAutoMerge      bool
	DeleteOnMerge    bool // delete a merged branch, and retarget the PRs on it
	Archived         bool
	FreePlan         bool // rulesets are refused
	UnreadableChecks bool // as for a fine-grained token on a private repository
}

// A RepoSpec describes a new repository.
type RepoSpec struct {
	Files  Files  // default: a README.md
	Branch string // default: main
	Roles  Roles
	Age    time.Duration // default: a year
	Settings
}

// A Repo is a repository.
type Repo struct {
	s        *Sandbox
	id       int64
	name     string
	branch   string
	roles    Roles
	settings Settings
	store    *store
	parent   *Repo
	forks    []*Repo
	refs     map[string]string
	made     bool // on disk
	saved    bool // and so are its refs
	activity []Activity
	items    []*item // number n is at n-1
	labels   []string
	checks   map[string][]*run // by commit
	rulesets []*ruleset
	classic  map[string]Rules
	queue    []*item
	ci       func(pr PR, head string) []Check
	tipCI    map[string]func(sha string) []Check // by branch
	rerunCI  func(Rerun) []Check
	reruns   []Rerun
}

// AddRepo creates owner/name with one commit.
func (s *Sandbox) AddRepo(name string, spec RepoSpec) *Repo {
	defer s.lock()()
	r := s.addRepo(name, cmp.Or(spec.Branch, "main"), s.newStore())
	r.settings = spec.Settings
	for login, role := range spec.Roles {
		r.roles[strings.ToLower(login)] = role
	}
	if len(spec.Files) == 0 {
		spec.Files = Files{"README.md": "# " + name + "\n"}
	}
	start := Change{By: r.owner(), Files: spec.Files, Message: "Start", Age: cmp.Or(spec.Age, 365*24*time.Hour)}
	r.push(r.branch, "", start)
	return r
}

func (s *Sandbox) addRepo(name, branch string, st *store) *Repo {
	if s.repos[strings.ToLower(name)] != nil || strings.Count(name, "/") != 1 {
		check(fmt.Errorf("%q is taken, or is not owner/name", name))
	}
	r := &Repo{
		s: s, id: s.newID(), name: name, branch: branch, store: st, roles: Roles{}, refs: map[string]string{},
		checks: map[string][]*run{}, classic: map[string]Rules{}, tipCI: map[string]func(string) []Check{},
	}
	r.roles[strings.ToLower(r.owner())] = Admin
	s.repos[strings.ToLower(name)], s.byID[r.id] = r, r
	return r
}

// Repo finds a repository, by a former name too. It is nil if there is none.
func (s *Sandbox) Repo(name string) *Repo {
	defer s.lock()()
	return s.repos[strings.ToLower(name)]
}

func (r *Repo) forkOf(login string) *Repo {
	if i := slices.IndexFunc(r.forks, func(f *Repo) bool { return strings.EqualFold(f.owner(), login) }); i >= 0 {
		return r.forks[i]
	}
	name := strings.TrimSuffix(login, "[bot]") + strings.TrimPrefix(r.name, r.owner())
	if r.s.repos[strings.ToLower(name)] != nil {
		name += fmt.Sprint("-", r.id)
	}
	fork := r.s.addRepo(name, r.branch, r.store)
	fork.parent, fork.refs[heads+r.branch] = r, r.refs[heads+r.branch]
	r.forks = append(r.forks, fork)
	return fork
}

// Drop deletes the repository and its forks.
func (r *Repo) Drop() {
	defer r.s.lock()()
	for _, gone := range append([]*Repo{r}, r.forks...) {
		maps.DeleteFunc(r.s.repos, func(_ string, other *Repo) bool { return other == gone })
		r.s.armed = slices.DeleteFunc(r.s.armed, func(it *item) bool { return it.repo == gone })
		delete(r.s.byID, gone.id)
		check(os.RemoveAll(gone.dir()))
	}
	if r.parent == nil {
		check(os.RemoveAll(r.store.dir))
	}
}

// Name is the present owner/name.
func (r *Repo) Name() string {
	defer r.s.lock()()
	return r.name
}

// ID survives a rename.
func (r *Repo) ID() int64 { return r.id }

// CloneURL is on the loopback address, so git needs no proxy. It does need a token.
func (r *Repo) CloneURL() string { return r.s.URL() + "/" + r.Name() + ".git" }

// Rename leaves a redirect behind.
func (r *Repo) Rename(name string) {
	defer r.s.lock()()
	r.name, r.s.repos[strings.ToLower(name)] = name, r
}

// SetRole gives a login a role.
func (r *Repo) SetRole(login string, role Role) {
	defer r.s.lock()()
	r.roles[strings.ToLower(login)] = role
}

// Configure replaces the settings.
func (r *Repo) Configure(settings Settings) {
	defer r.s.lock()()
	r.settings = settings
}

// AddLabel creates a label.
func (r *Repo) AddLabel(name string) {
	defer r.s.lock()()
	r.label(name)
}

// label is the repository's spelling of a label, which it creates if need be.
func (r *Repo) label(name string) string {
	if i := indexFold(r.labels, name); i >= 0 {
		return r.labels[i]
	}
	r.labels = append(r.labels, name)
	return name
}

func (r *Repo) owner() string {
	owner, _, _ := strings.Cut(r.name, "/")
	return owner
}

func (r *Repo) role(login string) Role {
	if role, has := r.roles[strings.ToLower(login)]; has {
		return role
	}
	if isApp(login) && r.parent == nil {
		return Write
	}
	return Read
}

func (r *Repo) allows(m pull.Method) bool {
	return r.settings.Methods == nil || slices.Contains(r.settings.Methods, m)
}

func (r *Repo) dir() string { return filepath.Join(r.s.dir, fmt.Sprint(r.id, ".git")) }

// Dir is the bare repository as it is now, for git to read. Writing to it has no effect on the sandbox.
func (r *Repo) Dir() string {
	defer r.s.lock()()
	r.save()
	return r.dir()
}

func (r *Repo) save() {
	r.store.save()
	if !r.made {
		writeSkeleton(r.dir(), r.branch)
		check(os.Symlink(filepath.Join(r.store.dir, "objects"), filepath.Join(r.dir(), "objects")))
	}
	if !r.saved {
		var packed []byte
		for _, name := range slices.Sorted(maps.Keys(r.refs)) {
			packed = fmt.Appendf(packed, "%s %s\n", r.refs[name], name)
		}
		replaceFile(filepath.Join(r.dir(), "packed-refs"), packed)
	}
	r.made, r.saved = true, true
}

// Package gate sets GitHub up to merge pull requests by itself once they are reviewed: it writes the
// workflow of the reviewer in CI, keeps one ruleset, and says what still blocks a merge.
package gate

import (
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"felipe/internal/pull"
	"felipe/internal/text"
)

//go:embed workflow.yml
var workflow string

// PublicNote is about a default of GitHub's that keeps the workflow from ever running. Felipe does not
// change it: what may run with a public repository's secrets is for its admin to decide.
const PublicNote = "in a public repository GitHub blocks the reviewer's workflow, so " + pull.CIStatus +
	" never reports, until a policy allows pull_request_target and merge_group for .github/workflows/" + pull.CIJob +
	".yml: see Settings, Actions, Policies, and docs/review.md"

// Neither form has room for a quote, which would end the string in the workflow, or for a password.
const sourcePattern = `[\w-]+/[\w.-]+@\w[\w.+/-]*|https://[\w.-]+(?::\d+)?/[\w./%+~-]+#sha256=[0-9a-fA-F]{64}`

var (
	validSource   = regexp.MustCompile(`^(?:` + sourcePattern + `)$`)
	writtenSource = regexp.MustCompile(`vars\.FELIPE_GATE_SOURCE \|\| '(` + sourcePattern + `)'`)
)

// CheckSource refuses a source that the workflow could not use. It may be empty.
func CheckSource(source string) error {
	if source != "" && !validSource.MatchString(source) {
		return errors.New("FELIPE_GATE_SOURCE must be OWNER/NAME@TAG of a release, " +
			"or an archive's https URL with no query, followed by #sha256=SUM")
	}
	return nil
}

// stamp is the workflow's first line. Its sum tells a file that may be replaced from one that somebody edited.
func stamp(body string) string {
	return fmt.Sprintf("# Written by 'felipe gate install' (format 1, sum %.6x).", sha256.Sum256([]byte(body)))
}

func render(source string) string {
	body := strings.NewReplacer(
		"<<JOB>>", pull.CIJob, "<<STATUS>>", pull.CIStatus, "<<ROOM>>", pull.RoomStatusPrefix, "<<SOURCE>>", source,
	).Replace(workflow)
	return stamp(body) + "\n" + body
}

// Installed is what Install did.
type Installed struct {
	Path    string `json:"path"`
	Source  string `json:"source"` // empty if the workflow depends on the repository's variable
	Changed bool   `json:"changed"`
}

// Install writes the workflow into the clone that holds dir. With no source, it keeps the one that the
// workflow has. Without force, it replaces only a file that it wrote and nobody changed.
func Install(dir, source string, force bool) (Installed, error) {
	if err := CheckSource(source); err != nil {
		return Installed{}, err
	}
	root, err := cloneRoot(dir)
	if err != nil {
		return Installed{}, err
	}
	done := Installed{Path: filepath.Join(root, ".github", "workflows", pull.CIJob+".yml"), Source: source}
	raw, err := os.ReadFile(done.Path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return done, err
	}
	old := text.Decode(raw)
	if m := writtenSource.FindStringSubmatch(old); m != nil && source == "" {
		done.Source = m[1]
	}
	content := render(done.Source)
	if content == old {
		return done, nil
	}
	if first, body, _ := strings.Cut(old, "\n"); old != "" && first != stamp(body) && !force {
		return done, fmt.Errorf("%s has changes of your own: pass --force to replace it", done.Path)
	}
	if err := os.MkdirAll(filepath.Dir(done.Path), 0o755); err != nil {
		return done, err
	}
	done.Changed = true
	return done, os.WriteFile(done.Path, []byte(content), 0o644)
}

func cloneRoot(dir string) (string, error) {
	for at := dir; ; at = filepath.Dir(at) {
		if _, err := os.Stat(filepath.Join(at, ".git")); err == nil {
			return at, nil
		}
		if at == filepath.Dir(at) {
			return "", fmt.Errorf("%s is not in a git clone: run this in a clone of the repository", dir)
		}
	}
}

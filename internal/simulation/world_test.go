package simulation

import (
	"os"
	"testing"
	"time"

	"felipe/internal/config"
	"felipe/internal/git"
	"felipe/internal/sandbox"
)

// schedulesPerCache bounds a git cache's packs, which slow git down. With the clock standing still, it never sweeps.
const schedulesPerCache = 150

// A world is a queue and an application. Felipe is an admin there, so GitHub would not stop it.
type world struct {
	hub        *sandbox.Sandbox
	git        *git.Cache
	cfg        *config.Settings
	queue, app *sandbox.Repo
	resets     int
}

func newWorld(t *testing.T) *world {
	t.Helper()
	hub, err := sandbox.New(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		hub.Close()
		if problems := hub.Errors(); len(problems) > 0 {
			t.Errorf("the sandbox did not understand: %v", problems)
		}
	})
	cfg, err := config.Load("", []string{
		"HOME=" + t.TempDir(), "PATH=" + os.Getenv("PATH"),
		"FELIPE_QUEUE_REPO=acme/queue", "FELIPE_REPOS=acme/app", "FELIPE_AUTHORS=" + sandbox.DefaultAuthor,
	})
	if err != nil {
		t.Fatal(err)
	}
	return &world{hub: hub, cfg: cfg}
}

// reset starts over at the same moment, so that commits repeat and the git cache stays warm.
func (w *world) reset(t *testing.T) {
	t.Helper()
	if w.app != nil {
		w.app.Drop()
		w.queue.Drop()
	}
	w.hub.ClearRequests()
	w.hub.Freeze(time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC))
	roles := sandbox.Roles{"owner": sandbox.Admin, "felipe": sandbox.Admin}
	w.queue = w.hub.AddRepo("acme/queue", sandbox.RepoSpec{Roles: roles})
	w.app = w.hub.AddRepo("acme/app", sandbox.RepoSpec{Roles: roles, Files: sandbox.Files{"README.md": "hello\n"}})
	if w.resets%schedulesPerCache == 0 {
		w.git = git.NewCache(git.Options{Dir: t.TempDir(), Token: w.hub.Token("felipe"), Environ: w.cfg.Environ})
		w.git.Repo(w.app.CloneURL()) // its channels outlive a schedule, so they must not be made in one's bubble
	}
	w.resets++
}

// Package rehearse runs Felipe's real loops in a scratch repository, with the owner's own credentials, so
// that any surprise in GitHub's behaviour or in the token shows there first.
//
// The one account plays every part: the author of the pull requests, their CI, the operator and Felipe.
// Each step ends by reading back from GitHub what it should have brought about. Nothing is kept on disk:
// the rehearsal knows its own work by name, and clears away what an interrupted run has left.
package rehearse

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/rs/zerolog"

	"felipe/internal/claim"
	"felipe/internal/config"
	"felipe/internal/doctor"
	"felipe/internal/git"
	"felipe/internal/github"
	"felipe/internal/text"
)

const (
	// folder holds the rehearsal's files, and starts the names of its branches.
	folder = "felipe-rehearsal/"
	// label makes a queue that the owner's own loops do not serve.
	label = "felipe:rehearsal"
)

// ErrNotScratch means that the repository holds something of value. Nothing was written.
var ErrNotScratch = errors.New("is no scratch repository")

// Options configure a rehearsal.
type Options struct {
	Repo     string
	GitHub   *github.Client
	Git      *git.Cache
	Settings *config.Settings // the owner's, of which only the ways to commit and merge are used
	Log      zerolog.Logger
	Report   func(doctor.Finding) // called as each step ends
}

// A rehearsal is one run.
type rehearsal struct {
	Options
	id    string // tells its branches and files from an earlier run's
	dir   string // an empty home for the loops
	self  string
	repo  github.Repo
	cfg   *config.Settings // of the loops
	clone *git.Repo

	toMerge, toClose, toRebase, toSplit change
}

// Run plays the rehearsal. A step that fails is reported, and is no error.
func Run(ctx context.Context, o Options) error {
	dir, err := os.MkdirTemp("", "felipe-rehearsal-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	r := &rehearsal{Options: o, id: strings.ToLower(rand.Text()[:6]), dir: dir}

	if err := r.playStep(ctx, step{name: "access", play: r.access, fix: fixAccess}); err != nil {
		return ctx.Err()
	}
	switch err := r.playStep(ctx, step{name: "scratch", play: r.begin, fix: fixTidy}); {
	case errors.Is(err, ErrNotScratch):
		return err
	case err != nil:
		return ctx.Err()
	}
	r.playSteps(ctx)

	tidying, done := claim.CleanupContext(ctx)
	defer done()
	_ = r.playStep(tidying, step{name: "clean-up", play: r.end, fix: fixTidy}) // reported
	return ctx.Err()
}

func (r *rehearsal) playSteps(ctx context.Context) {
	var passed []string
	for _, s := range r.steps() {
		switch {
		case ctx.Err() != nil:
			return
		case s.after != "" && !slices.Contains(passed, s.after):
			r.Report(doctor.Finding{Check: s.name, Level: doctor.Note, Found: "not tried, as it needs " + s.after})
		case r.playStep(ctx, s) == nil:
			passed = append(passed, s.name)
		}
	}
}

// playStep plays one step and reports how it went.
func (r *rehearsal) playStep(ctx context.Context, s step) error {
	found, err := s.play(ctx)
	switch {
	case err == nil:
		r.Report(doctor.Finding{Check: s.name, Level: doctor.OK, Found: found})
	case ctx.Err() != nil:
		r.Report(doctor.Finding{Check: s.name, Level: doctor.Fail, Found: "interrupted", Fix: "run it again"})
	case !errors.Is(err, ErrNotScratch):
		r.Report(doctor.Finding{Check: s.name, Level: doctor.Fail, Found: err.Error(), Fix: remedy(err, s.fix)})
	}
	return err
}

// The loops pass a failure on as text, so its words decide.
var (
	transient = regexp.MustCompile(`(?i)(HTTP|error:) 5\d\d|no answer from GitHub|rate limit|writes in an hour`)
	byRights  = regexp.MustCompile(`the (token|App) needs|a permission is missing`)
	byRule    = regexp.MustCompile(`(?i)rule violation|protected branch|\bGH0(06|13)\b`)
)

// remedy is the step's usual one, unless the error shows another cause.
func remedy(err error, usual string) string {
	switch {
	case transient.MatchString(err.Error()):
		return "GitHub is failing or limiting this account: wait, and run it again"
	case byRights.MatchString(err.Error()):
		return usual
	case errors.Is(err, errStuck), byRule.MatchString(err.Error()):
		return "if a rule of the repository or its organisation is in the way, it would stop Felipe elsewhere too: " +
			"run 'felipe doctor' with this repository in FELIPE_REPOS, or rehearse in one with no rules"
	}
	return usual
}

// access checks what can be known of the token's rights without a write.
func (r *rehearsal) access(ctx context.Context) (found string, err error) {
	r.self, err = r.GitHub.Login(ctx)
	if err != nil {
		return "", err
	}
	r.repo, err = doctor.QueueAccess(ctx, r.GitHub, r.Repo)
	if err != nil {
		return "", err
	}
	if err := doctor.MayPush(ctx, r.Git, r.repo); err != nil {
		return "", err
	}
	r.cfg, err = r.loopSettings()
	if err != nil {
		return "", err
	}
	r.clone, err = r.pusher().Repo(ctx, r.draft().Brief)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%s on %s, in %s", r.self, r.GitHub.Host(), r.repo.Name), nil
}

// loopSettings start from the defaults, so that no setting of the owner's can lead to another repository,
// mention anybody or keep a step from happening.
func (r *rehearsal) loopSettings() (*config.Settings, error) {
	cfg, err := config.Load("", []string{"HOME=" + r.dir})
	if err != nil {
		return nil, err
	}
	cfg.QueueRepo = r.repo.Name
	cfg.QueueLabel = label
	cfg.Repos = []string{r.repo.Name}
	cfg.Authors = []string{r.self}
	cfg.Operators = []string{r.self} // an App is an operator only by name
	cfg.Grace = 0
	cfg.ChecksSettle = 0
	cfg.PollInterval = min(r.Settings.PollInterval, 2*time.Second)
	owners := r.Settings.For(r.repo.Name)
	cfg.ApprovedLabel = owners.ApprovedLabel
	cfg.MergeMethod = owners.MergeMethod
	if who := owners.Committer; who.Address != "" {
		cfg.CommitAuthor = fmt.Sprintf("%s <%s>", who.Name, who.Address)
	}
	return cfg, nil
}

func (r *rehearsal) begin(ctx context.Context) (string, error) {
	own, foreign, err := r.survey(ctx, true)
	if err != nil {
		return "", err
	}
	if len(foreign) > 0 {
		return "", fmt.Errorf("%s %w: it holds %s. Make one with only a README",
			r.repo.Name, ErrNotScratch, text.List(foreign, 3))
	}
	if own.empty() {
		return "it holds nothing of value", nil
	}
	found, err := r.cleanUp(ctx, own)
	return "an earlier run left work here: " + found, err
}

func (r *rehearsal) end(ctx context.Context) (string, error) {
	own, _, err := r.survey(ctx, false)
	if err != nil {
		return "", err
	}
	return r.cleanUp(ctx, own)
}

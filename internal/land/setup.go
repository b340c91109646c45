package land

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"felipe/internal/git"
	"felipe/internal/hooks"
	"felipe/internal/text"
)

const (
	guidanceFile = "AUTOLAND.md"
	hooksFile    = hooks.File
	maxSetupFile = 64000
)

// ErrSetup means that land cannot start until a file on the base branch, or a setting, is mended.
var ErrSetup = errors.New("bad set-up")

// A setup is what the base branch says about landing.
type setup struct {
	guidance string
	hooks    []hooks.Hook
}

func readSetup(ctx context.Context, repo *git.Repo, commit string) (s setup, err error) {
	files := map[string]string{}
	for _, name := range []string{guidanceFile, hooksFile} {
		raw, err := repo.ReadFile(ctx, commit, name, maxSetupFile)
		switch {
		case errors.Is(err, git.ErrTooLarge):
			return s, fmt.Errorf("%w: %s on the base branch is over %d bytes; shorten it", ErrSetup, name, maxSetupFile)
		case err != nil && !errors.Is(err, fs.ErrNotExist):
			return s, fmt.Errorf("read %s: %w", name, err)
		}
		files[name] = text.Decode(raw)
	}
	s.guidance = strings.TrimSpace(files[guidanceFile])
	s.hooks, err = hooks.Parse(files[hooksFile])
	if err != nil {
		return s, fmt.Errorf("%w: %s on the base branch, %w", ErrSetup, hooksFile, err)
	}
	return s, nil
}

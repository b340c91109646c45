package loop

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"github.com/gofrs/flock"

	"felipe/internal/text"
)

// ErrRunning means that another process holds the lock.
var ErrRunning = errors.New("is already running on this machine")

var notInFileName = regexp.MustCompile(`[^a-z0-9]+`)

// Lock takes the lock of that name, which may be any text, or fails at once with ErrRunning.
// The kernel frees it when the process ends, so a crash leaves nothing to clean up.
func Lock(stateDir, name string) (release func(), err error) {
	shown := text.Head(text.Line(name), 100)
	dir := filepath.Join(stateDir, "locks")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("lock %s: %w", shown, err)
	}
	// The hash tells names apart; the words are for whoever lists the directory.
	file := fmt.Sprintf("%.40s-%.8x.lock", notInFileName.ReplaceAllString(name, "_"), sha256.Sum256([]byte(name)))
	lock := flock.New(filepath.Join(dir, file))
	switch got, err := lock.TryLock(); {
	case err != nil:
		return nil, fmt.Errorf("lock %s: %w", shown, err)
	case !got:
		return nil, fmt.Errorf("%s %w: wait for it to end, or stop it (it holds %s)", shown, ErrRunning, lock.Path())
	}
	// The file stays: removing it would let two processes lock two different files of one name.
	return func() { _ = lock.Unlock() }, nil
}

package land

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"

	"felipe/internal/git"
	"felipe/internal/text"
)

const (
	guidanceFile = "AUTOLAND.md"
	hooksFile    = "AUTOLAND.hooks.toml"
	maxSetupFile = 64000

	defaultHookTimeout = 30 * time.Second
	maxHookSeconds     = 24 * 60 * 60
)

// ErrSetup means that land cannot start until a file on the base branch, or a setting, is mended.
var ErrSetup = errors.New("bad set-up")

// A setup is what the base branch says about landing.
type setup struct {
	guidance string
	hooks    []hook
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
	if s.hooks, err = parseHooks(files[hooksFile]); err != nil {
		return s, fmt.Errorf("%w: %s on the base branch, %w", ErrSetup, hooksFile, err)
	}
	return s, nil
}

// hooksTOML is the form of the hooks file. A pointer is for a key whose default is not zero.
type hooksTOML struct {
	Version int        `toml:"version"`
	Enabled bool       `toml:"hooks_enabled"`
	Hooks   []hookTOML `toml:"hooks"`
}

type hookTOML struct {
	Name    string   `toml:"name"`
	Event   string   `toml:"event"`
	Enabled *bool    `toml:"enabled"`
	Command []string `toml:"command"`
	Seconds *int     `toml:"timeout_sec"`
	OnError string   `toml:"on_error"`
}

// parseHooks returns the enabled hooks. It refuses a key that it does not know: a misspelt on_error would
// turn a guard off.
func parseHooks(source string) (hooks []hook, err error) {
	file := hooksTOML{Version: 1, Enabled: true}
	if err := toml.NewDecoder(strings.NewReader(source)).DisallowUnknownFields().Decode(&file); err != nil {
		return nil, withLine(source, err)
	}
	if file.Version != 1 {
		return nil, errors.New("version must be 1")
	}
	for i, entry := range file.Hooks {
		h, err := entry.hook()
		if err != nil {
			return nil, fmt.Errorf("hook %d: %w", i+1, err)
		}
		if file.Enabled && *cmp.Or(entry.Enabled, new(true)) {
			hooks = append(hooks, h)
		}
	}
	return hooks, nil
}

// withLine quotes the line that the decoder stopped at.
func withLine(source string, err error) error {
	decode, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return err
	}
	row, _ := decode.Position()
	lines := strings.Split(source, "\n")
	line := text.Head(text.Line(lines[max(min(row, len(lines)), 1)-1]), 60)
	cause := wrongType.ReplaceAllString(strings.TrimPrefix(decode.Error(), "toml: "), "no $1 belongs here")
	return fmt.Errorf("line %d (%s): %s", row, line, cause)
}

// wrongType is a message of the decoder that goes on to name Go's types.
var wrongType = regexp.MustCompile(`^cannot decode TOML (\w+).*`)

func (t hookTOML) hook() (hook, error) {
	seconds := *cmp.Or(t.Seconds, new(int(defaultHookTimeout.Seconds())))
	onError := strings.ToLower(strings.TrimSpace(t.OnError))
	h := hook{
		name:    cmp.Or(t.Name, strings.Join(t.Command, " ")),
		event:   event(strings.ToLower(strings.TrimSpace(t.Event))),
		command: t.Command,
		timeout: time.Duration(seconds) * time.Second,
		abort:   onError == "abort",
	}
	switch {
	case h.event != loopStart && h.event != loopEnd:
		return h, errors.New(`event must be "loop_start" or "loop_end"`)
	case len(h.command) == 0 || h.command[0] == "":
		return h, errors.New(`command must be an array of strings, such as ["./check.sh", "--all"]`)
	case seconds < 1 || seconds > maxHookSeconds:
		return h, fmt.Errorf("timeout_sec must be a whole number of seconds, from 1 to %d", maxHookSeconds)
	case !slices.Contains([]string{"", "continue", "abort"}, onError):
		return h, errors.New(`on_error must be "continue" or "abort"`)
	}
	return h, nil
}

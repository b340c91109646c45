// Package hooks reads a base branch's hooks, and keeps the record of those that have aborted. Land runs them.
package hooks

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"

	"felipe/internal/text"
)

// File is at the top of the base branch.
const File = "AUTOLAND.hooks.toml"

const (
	defaultTimeout = 30 * time.Second
	maxSeconds     = 24 * 60 * 60
)

// An Event is when a hook runs.
type Event string

// A loop is one turn of the agent, or the merge.
const (
	LoopStart Event = "loop_start"
	LoopEnd   Event = "loop_end"
)

// A Hook is an enabled entry of the file.
type Hook struct {
	Name    string
	Event   Event
	Command []string
	Timeout time.Duration
	Abort   bool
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

// Parse returns the enabled hooks. It refuses a key that it does not know: a misspelt on_error would
// turn a guard off.
func Parse(source string) (hooks []Hook, err error) {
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

func (t hookTOML) hook() (Hook, error) {
	seconds := *cmp.Or(t.Seconds, new(int(defaultTimeout.Seconds())))
	onError := strings.ToLower(strings.TrimSpace(t.OnError))
	h := Hook{
		Name:    cmp.Or(t.Name, strings.Join(t.Command, " ")),
		Event:   Event(strings.ToLower(strings.TrimSpace(t.Event))),
		Command: t.Command,
		Timeout: time.Duration(seconds) * time.Second,
		Abort:   onError == "abort",
	}
	switch {
	case h.Event != LoopStart && h.Event != LoopEnd:
		return h, errors.New(`event must be "loop_start" or "loop_end"`)
	case len(h.Command) == 0 || h.Command[0] == "":
		return h, errors.New(`command must be an array of strings, such as ["./check.sh", "--all"]`)
	case seconds < 1 || seconds > maxSeconds:
		return h, fmt.Errorf("timeout_sec must be a whole number of seconds, from 1 to %d", maxSeconds)
	case !slices.Contains([]string{"", "continue", "abort"}, onError):
		return h, errors.New(`on_error must be "continue" or "abort"`)
	}
	return h, nil
}

package land

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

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

// parseHooks returns the enabled hooks. It refuses a key that it does not know: a misspelt on_error would
// turn a guard off.
func parseHooks(source string) ([]hook, error) {
	var values map[string]any // TOML's own types, which the tables below check one key at a time
	if err := toml.Unmarshal([]byte(source), &values); err != nil {
		return nil, syntaxError(source, err)
	}
	if len(values) == 0 {
		return nil, nil
	}
	lines := keyLines(source)
	top := table{values: values, lines: lines[0]}
	top.only("version", "hooks_enabled", "hooks")
	top.check("version", field[int64](&top, "version", 1, "1") == 1, "1")
	enabled := field(&top, "hooks_enabled", true, "true or false")
	entries := field[[]any](&top, "hooks", nil, "a list of [[hooks]] tables")
	var hooks []hook
	for i, entry := range entries {
		values, ok := entry.(map[string]any)
		top.check("hooks", ok, "a list of [[hooks]] tables")
		t := table{values: values, lines: map[string]int{"": lines[0]["hooks"]}} // an inline table
		if i+1 < len(lines) {
			t.lines = lines[i+1]
		}
		if h, on := t.hook(); on && enabled {
			hooks = append(hooks, h)
		}
		top.err = cmp.Or(top.err, t.err)
	}
	if top.err != nil {
		return nil, top.err
	}
	return hooks, nil
}

func syntaxError(source string, err error) error {
	decode, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return err
	}
	row, _ := decode.Position()
	lines := strings.Split(source, "\n")
	return fmt.Errorf("line %d (%s): %s", row, text.Head(text.Line(lines[max(min(row, len(lines)), 1)-1]), 60), strings.TrimPrefix(decode.Error(), "toml: "))
}

// A table is one table of the file, and the first thing that was wrong in it.
type table struct {
	values map[string]any
	lines  map[string]int // by key; "" is the header
	err    error
}

func (t *table) hook() (h hook, enabled bool) {
	const events, command, seconds, onError = `"loop_start" or "loop_end"`, `an array of strings, such as ["./check.sh", "--all"]`,
		"a whole number of seconds, from 1 to 86400", `"continue" or "abort"`
	t.only("name", "event", "enabled", "command", "timeout_sec", "on_error")
	word := func(key, otherwise, want string) string {
		return strings.ToLower(strings.TrimSpace(field(t, key, otherwise, want)))
	}
	h.event = event(word("event", "", events))
	t.check("event", h.event == loopStart || h.event == loopEnd, events)
	for _, item := range field[[]any](t, "command", nil, command) {
		arg, ok := item.(string)
		t.check("command", ok, command)
		h.command = append(h.command, arg)
	}
	t.check("command", len(h.command) > 0 && h.command[0] != "", command)
	h.name = field(t, "name", strings.Join(h.command, " "), "a string")
	limit := field(t, "timeout_sec", int64(defaultHookTimeout/time.Second), seconds)
	t.check("timeout_sec", limit > 0 && limit <= maxHookSeconds, seconds)
	h.timeout = time.Duration(limit) * time.Second
	choice := word("on_error", "continue", onError)
	h.abort = choice == "abort"
	t.check("on_error", h.abort || choice == "continue", onError)
	return h, field(t, "enabled", true, "true or false")
}

func field[T any](t *table, key string, otherwise T, want string) T {
	given, set := t.values[key]
	if !set {
		return otherwise
	}
	value, ok := given.(T)
	t.check(key, ok, want)
	return value
}

func (t *table) check(key string, ok bool, want string) {
	if !ok {
		t.fail(key, key+" must be "+want)
	}
}

func (t *table) only(known ...string) {
	for _, key := range slices.Sorted(maps.Keys(t.values)) {
		if !slices.Contains(known, key) {
			t.fail(key, fmt.Sprintf("the key %q is not one of %s", text.Head(key, 60), strings.Join(known, ", ")))
		}
	}
}

func (t *table) fail(key, says string) {
	if t.err == nil {
		t.err = fmt.Errorf("line %d: %s", cmp.Or(t.lines[key], t.lines[""], 1), says)
	}
}

// keyLines finds the line of each key: first of those at the top, then of each [[hooks]] table's. The
// decoder keeps no positions. The source is valid TOML.
func keyLines(source string) []map[string]int {
	tables := []map[string]int{{}}
	current := tables[0]
	var p unstable.Parser
	for p.Reset([]byte(source)); p.NextExpression(); {
		e := p.Expression()
		keys := e.Key()
		keys.Next()
		key := string(keys.Node().Data)
		line := 1 + bytes.Count(p.Data()[:keys.Node().Raw.Offset], []byte("\n"))
		switch {
		case e.Kind == unstable.KeyValue:
			current[key] = line
		case e.Kind == unstable.ArrayTable && key == "hooks" && keys.IsLast():
			current = map[string]int{"": line}
			tables = append(tables, current)
		default:
			tables[0][key], current = line, map[string]int{}
		}
	}
	return tables
}

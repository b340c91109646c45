package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"felipe/internal/config"
	"felipe/internal/proc"
)

const (
	// The underscore keeps it apart from a person called Felipe.
	account      = "_felipe"
	systemHome   = "/var/lib/felipe"
	systemConfig = "/etc/felipe/config.env"
	systemUnits  = "/etc/systemd/system"
)

// A host is Options with the defaults filled in and the paths made absolute.
type host struct {
	Options
	unitDir string
}

func newHost(o Options) (*host, error) {
	h := &host{Options: o}
	if o.System {
		h.Config, h.unitDir = cmp.Or(o.Config, systemConfig), h.rooted(systemUnits)
	} else {
		usual := config.DefaultFile(o.Environ)
		if usual == "" && (o.Config == "" || o.Dir == "") {
			return nil, errors.New("HOME is not set, so there is no place for a user's units and settings")
		}
		h.Config = cmp.Or(o.Config, usual)
		h.unitDir = filepath.Join(usual, "../../systemd/user")
	}
	h.unitDir = cmp.Or(o.Dir, h.unitDir)
	var err error
	if h.Config, err = filepath.Abs(h.Config); err != nil {
		return nil, fmt.Errorf("find the settings file: %w", err)
	}
	return h, nil
}

func (h *host) rooted(file string) string {
	if h.System {
		return filepath.Join(h.Root, file)
	}
	return file
}

func getenv(environ []string, name string) string {
	for _, entry := range slices.Backward(environ) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// unitPath is the installing shell's PATH, as far as a unit can use it. Taking it whole finds a
// model command that is chosen later, its interpreter, and the tools that an agent calls.
func (h *host) unitPath() []string {
	dirs := filepath.SplitList(getenv(h.Environ, "PATH"))
	if !h.System {
		dirs = append(dirs, filepath.Join(getenv(h.Environ, "HOME"), ".local/bin"))
	}
	var kept []string
	for _, dir := range append(dirs, "/usr/local/bin", "/usr/bin", "/bin") {
		dir = filepath.Clean(dir)
		if filepath.IsAbs(dir) && !slices.Contains(kept, dir) && !(h.System && hidden(dir)) {
			kept = append(kept, dir)
		}
	}
	return kept
}

// unitEnv is what every unit is given. Its directories are those of a run by hand, so both share the locks.
func (h *host) unitEnv() []string {
	env := []string{"PATH=" + strings.Join(h.unitPath(), ":")}
	if h.System {
		return append(env, "HOME="+systemHome)
	}
	for _, name := range []string{"XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME"} {
		if dir := getenv(h.Environ, name); filepath.IsAbs(dir) {
			env = append(env, name+"="+dir)
		}
	}
	return env
}

// find looks for a program in dirs; exec.LookPath knows only this process's PATH.
func find(program string, dirs []string) (string, bool) {
	if filepath.IsAbs(program) {
		dirs = []string{"/"}
	} else if strings.Contains(program, "/") {
		return "", false
	}
	for _, dir := range dirs {
		file := filepath.Join(dir, program)
		if info, err := os.Stat(file); err == nil && filepath.IsAbs(file) && info.Mode().IsRegular() && info.Mode()&0o111 != 0 {
			return file, true
		}
	}
	return "", false
}

func (h *host) tool(name string) (string, error) {
	file, ok := find(name, filepath.SplitList(getenv(h.Environ, "PATH")))
	if !ok {
		return "", fmt.Errorf("%s is not on PATH", name)
	}
	return file, nil
}

func (h *host) run(ctx context.Context, name string, args ...string) (string, error) {
	file, err := h.tool(name)
	if err != nil {
		return "", err
	}
	// Stopping a unit may take systemd 90 seconds.
	result, err := proc.Run(ctx, proc.Cmd{Argv: append([]string{file}, args...), Env: h.Environ, Timeout: 3 * time.Minute})
	return strings.TrimSpace(string(result.Stdout)), err
}

func (h *host) systemctl(ctx context.Context, verb string, args ...string) error {
	argv := slices.Concat([]string{verb}, args)
	hint := ""
	if !h.System {
		argv = slices.Insert(argv, 0, "--user")
		hint = "\nUser units need a real login, not su or sudo. Log in and run this again, or use --system."
	}
	if _, err := h.run(ctx, "systemctl", argv...); err != nil {
		return fmt.Errorf("%s: %w%s", verb, err, hint)
	}
	return nil
}

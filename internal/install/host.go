package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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
	h.Config, err = filepath.Abs(h.Config)
	if err != nil {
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

// unitPath is the installing shell's PATH, as far as a unit can use it. Taking it whole finds a
// model command that is chosen later, its interpreter, and the tools that an agent calls.
func (h *host) unitPath() []string {
	dirs := filepath.SplitList(proc.Getenv(h.Environ, "PATH"))
	if !h.System {
		dirs = append(dirs, filepath.Join(proc.Getenv(h.Environ, "HOME"), ".local/bin"))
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
		if dir := proc.Getenv(h.Environ, name); filepath.IsAbs(dir) {
			env = append(env, name+"="+dir)
		}
	}
	return env
}

func (h *host) run(ctx context.Context, name string, args ...string) (string, error) {
	file, err := proc.Find(name, h.Environ)
	if err != nil {
		return "", err
	}
	// Stopping a unit may take systemd 90 seconds.
	result, err := proc.Run(ctx, proc.Cmd{
		Argv:    append([]string{file}, args...),
		Env:     h.Environ,
		Timeout: 3 * time.Minute,
	})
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

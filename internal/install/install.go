// Package install puts Felipe under systemd, and takes it out again.
//
// A user installation runs as the person who made it, with their PATH. A system installation runs
// in a sandbox as the account _felipe, which owns the settings file. Either way all units have one
// home, and so one state directory and one cache. What can be refused is refused before anything is
// written, each step can be repeated, and a file that Felipe did not write is never replaced.
package install

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"felipe/internal/config"
	"felipe/systemd"
)

// Options say where to install.
type Options struct {
	System  bool
	Dir     string // only write the units, here, and leave systemd and the settings alone
	Binary  string // the felipe that the units run
	Config  string // "" for the default of a user or of the system
	Environ []string
	Root    string // stands for "/" when a system installation writes its files
	Out     io.Writer
}

// Install writes the chosen units and a settings file if there is none, and enables the units.
func Install(ctx context.Context, o Options, c Choice) error {
	h, err := newHost(o)
	if err != nil {
		return err
	}
	// Settings that do not load yet neither add nor remove anything. The notes say what to fill in.
	if s, err := h.settings(); err == nil {
		c = c.given(s)
	}
	units, err := h.render(c.services)
	if err != nil {
		return err
	}
	if err := h.refuse(c, units); err != nil {
		return err
	}
	if o.Dir == "" {
		if err := h.writeSettings(ctx); err != nil {
			return err
		}
	}
	if err := h.writeUnits(units); err != nil {
		return err
	}
	if _, err := h.remove(ctx, unitFiles(c.dropped)); err != nil {
		return err
	}
	if o.Dir != "" {
		return nil
	}
	if err := h.enable(ctx, c.services); err != nil {
		return err
	}
	for _, note := range h.notes(ctx, c) {
		h.say("\n%s", note)
	}
	return nil
}

func (h *host) render(services []systemd.Service) (map[string]string, error) {
	all := map[string]string{}
	for _, s := range services {
		s.Binary, s.Env = h.Binary, h.unitEnv()
		s.Args = slices.Concat(s.Args, []string{"--config", h.Config})
		if h.System {
			s.Account = account
		}
		units, err := s.Render()
		if err != nil {
			return nil, err
		}
		maps.Copy(all, units)
	}
	return all, nil
}

// writeSettings creates the settings file from the example, unless there is one.
func (h *host) writeSettings(ctx context.Context) error {
	file, dirMode := h.rooted(h.Config), fs.FileMode(0o700)
	if h.System {
		dirMode = 0o755
	}
	switch created, err := createNew(file, config.Example, dirMode); {
	case err != nil:
		return h.writeError(err)
	case created:
		h.say("Wrote %s", file)
	default:
		h.say("Kept %s", file)
	}
	if !h.System {
		return nil
	}
	if _, err := h.run(ctx, "id", "-u", account); err != nil {
		_, err := h.run(ctx, "useradd", "--system", "--user-group", "--no-create-home",
			"--home-dir", systemHome, "--shell", "/usr/sbin/nologin", account)
		if err != nil {
			return err
		}
		h.say("Created the account %s", account)
	}
	// systemd would make the home at the first pass, but the owner may want to sign a model command in before.
	home := h.rooted(systemHome)
	if err := os.MkdirAll(home, 0o700); err != nil {
		return h.writeError(err)
	}
	_, err := h.run(ctx, "chown", account+":", file, home)
	return err
}

func createNew(file, content string, dirMode fs.FileMode) (created bool, err error) {
	dir := filepath.Dir(file)
	if _, err := os.Stat(dir); err != nil {
		// Chmod, because a strict umask would keep the service's account out.
		if err := errors.Join(os.MkdirAll(dir, dirMode), os.Chmod(dir, dirMode)); err != nil {
			return false, err
		}
	}
	f, err := os.OpenFile(file, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	_, err = f.WriteString(content)
	err = errors.Join(err, f.Close())
	if err != nil {
		return false, errors.Join(err, os.Remove(file))
	}
	return true, nil
}

func (h *host) writeUnits(units map[string]string) error {
	if err := os.MkdirAll(h.unitDir, 0o755); err != nil {
		return h.writeError(err)
	}
	for _, name := range slices.Sorted(maps.Keys(units)) {
		// By way of a rename, so that a full disk leaves no half unit for the next install to refuse.
		file := filepath.Join(h.unitDir, name)
		err := os.WriteFile(file+".new", []byte(units[name]), 0o644)
		if err == nil {
			err = os.Rename(file+".new", file)
		}
		if err != nil {
			_ = os.Remove(file + ".new")
			return h.writeError(err)
		}
		h.say("Wrote %s", file)
	}
	return nil
}

func (h *host) enable(ctx context.Context, services []systemd.Service) error {
	var names, watchers []string
	for _, s := range services {
		names = append(names, trigger(s))
		if s.OnCalendar == "" {
			watchers = append(watchers, trigger(s))
		}
	}
	if err := h.systemctl(ctx, "daemon-reload"); err != nil {
		return err
	}
	// One that is running already would keep its old binary and settings.
	if len(watchers) > 0 {
		if err := h.systemctl(ctx, "try-restart", watchers...); err != nil {
			return err
		}
	}
	if err := h.systemctl(ctx, "enable", append([]string{"--now"}, names...)...); err != nil {
		return err
	}
	h.say("Enabled %s", strings.Join(names, ", "))
	return nil
}

// wrote reports whether the unit file exists and is Felipe's, of any version.
func (h *host) wrote(name string) bool {
	content, err := os.ReadFile(filepath.Join(h.unitDir, name))
	signature, _, _ := strings.Cut(systemd.Header, "(")
	return err == nil && strings.HasPrefix(string(content), signature)
}

func (h *host) writeError(err error) error {
	if h.System && errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("%w: --system needs root, so use sudo, or --user", err)
	}
	return err
}

func (h *host) say(format string, args ...any) {
	fmt.Fprintf(h.Out, format+"\n", args...)
}

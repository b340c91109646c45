package install

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Uninstall stops and removes the chosen units, or all of Felipe's for the zero Choice.
// The settings, the state and the cache stay.
func Uninstall(ctx context.Context, o Options, c Choice) error {
	h, err := newHost(o)
	if err != nil {
		return err
	}
	names := unitFiles(c.services)
	if len(names) == 0 {
		entries, err := os.ReadDir(h.unitDir)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("list the units: %w", err)
		}
		for _, entry := range entries {
			name := entry.Name()
			isUnit := filepath.Ext(name) == ".timer" || filepath.Ext(name) == ".service"
			if strings.HasPrefix(name, "felipe-") && isUnit {
				names = append(names, name)
			}
		}
	}
	removed, err := h.remove(ctx, names)
	switch {
	case err != nil:
		return err
	case removed == 0:
		h.say("Nothing to remove in %s.", h.unitDir)
	case o.Dir == "":
		h.say("Kept the settings (%s), the state and the cache.", h.Config)
	}
	return nil
}

// remove stops and deletes those of the named units that Felipe wrote.
func (h *host) remove(ctx context.Context, names []string) (removed int, err error) {
	names = slices.DeleteFunc(names, func(name string) bool { return !h.wrote(name) })
	if len(names) == 0 {
		return 0, nil
	}
	if h.Dir == "" {
		if err := h.systemctl(ctx, "disable", append([]string{"--now"}, names...)...); err != nil {
			return 0, err
		}
	}
	for _, name := range names {
		file := filepath.Join(h.unitDir, name)
		if err := os.Remove(file); err != nil {
			return 0, h.writeError(err)
		}
		h.say("Removed %s", file)
	}
	if h.Dir == "" {
		err = h.systemctl(ctx, "daemon-reload")
	}
	return len(names), err
}

package install

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mattn/go-shellwords"

	"felipe/internal/config"
	"felipe/internal/github"
	"felipe/internal/proc"
	"felipe/systemd"
)

// go run builds in a temporary directory, or in the build cache.
var goRun = regexp.MustCompile(`/go-build\d*/|/[0-9a-f]{64}-d/`)

// refuse finds what would make the units fail, or lose something, before anything is written.
func (h *host) refuse(c Choice, units map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(units)) {
		file := filepath.Join(h.unitDir, name)
		if _, err := os.Lstat(file); err == nil && !h.wrote(name) {
			return fmt.Errorf("%s was not written by felipe install: move it away, or unmask it, first", file)
		}
	}
	if h.Dir != "" {
		return nil
	}
	if goRun.MatchString(h.Binary) {
		return fmt.Errorf(`%s is a temporary binary of "go run": `+
			`run "go install ./cmd/felipe", and install with that one`, h.Binary)
	}
	if _, err := proc.Find("systemctl", h.Environ); err != nil {
		return fmt.Errorf(`%w: without systemd, run "felipe decide", which keeps its own schedule, `+
			`or write the units with --dir`, err)
	}
	if err := h.reach("the binary", h.Binary, 0o001); err != nil {
		return err
	}
	// The file itself is about to become the account's own.
	if h.System && h.outOfReach(h.Config) {
		return unreachable("the settings file", h.Config)
	}
	// Settings that do not load yet are no obstacle: the notes say what to fill in.
	if s, err := h.settings(); err == nil {
		return h.reachSettings(s, c)
	}
	return nil
}

// settings are those that a unit will see, which are not the shell's.
func (h *host) settings() (*config.Settings, error) {
	return config.Load(h.rooted(h.Config), append([]string{"HOME=" + proc.Getenv(h.Environ, "HOME")}, h.unitEnv()...))
}

func (h *host) reachSettings(s *config.Settings, c Choice) error {
	if s.PersonaFile != "" {
		if err := h.reach("FELIPE_PERSONA_FILE", s.PersonaFile, 0o004); err != nil {
			return err
		}
	}
	// Its own mode is for the notes: only the account that this install creates should be able to read it.
	if h.System && s.AppKeyFile != "" && h.outOfReach(strings.TrimPrefix(s.AppKeyFile, h.Root)) {
		return unreachable("FELIPE_APP_KEY_FILE", s.AppKeyFile)
	}
	if slices.ContainsFunc(c.services, func(s systemd.Service) bool { return s.RunsAgent }) {
		if err := h.reachCommand("FELIPE_AGENT", s.Agent); err != nil {
			return err
		}
	}
	return h.reachCommand("FELIPE_LLM_COMMAND", s.LLMCommand)
}

func (h *host) reachCommand(setting, command string) error {
	words, _ := shellwords.Parse(command) // Load has parsed it
	if len(words) == 0 {
		return nil
	}
	// A unit does not start in this directory, so a relative path would find nothing.
	relative := strings.Contains(words[0], "/") && !filepath.IsAbs(words[0])
	program, err := proc.Find(words[0], h.unitEnv())
	if err != nil || relative {
		return fmt.Errorf("%s: the units would not find %s in %s: install it there, or give its absolute path",
			setting, words[0], strings.Join(h.unitPath(), ":"))
	}
	for _, word := range words[1:] {
		if h.System && hidden(word) { // such as an interpreter's script
			return unreachable("a path in "+setting, word)
		}
	}
	return h.reach(setting, program, 0o001)
}

// reach refuses a file that a system unit could not open with the permission bit need.
func (h *host) reach(what, file string, need fs.FileMode) error {
	if !h.System {
		return nil
	}
	target, err := filepath.EvalSymlinks(file)
	if err != nil {
		return fmt.Errorf("%s: %w", what, err)
	}
	for _, f := range []string{file, target} {
		if hidden(f) || closed(f, need) {
			return unreachable(what, f)
		}
	}
	return nil
}

func unreachable(what, file string) error {
	return fmt.Errorf("system units cannot reach %s, %s: they run as %s and see no home or temporary directory. "+
		"Move it under /usr/local, /opt or /etc/felipe, open to that account, or install with --user",
		what, file, account)
}

// outOfReach reports whether a system unit could not open a file even if its account owned it.
func (h *host) outOfReach(file string) bool {
	return hidden(file) || h.Root == "" && closed(filepath.Dir(file), 0o001)
}

// hidden reports whether ProtectHome= or PrivateTmp= covers the file.
func hidden(file string) bool {
	return slices.ContainsFunc([]string{"/home/", "/root/", "/run/user/", "/tmp/", "/var/tmp/"}, func(dir string) bool {
		return strings.HasPrefix(file+"/", dir)
	})
}

// closed reports whether the modes of the file, or of a directory above it, keep other users out.
func closed(file string, need fs.FileMode) bool {
	if strings.HasPrefix(file, systemHome+"/") {
		return false
	}
	for ; file != filepath.Dir(file); file, need = filepath.Dir(file), 0o001 {
		if info, err := os.Stat(file); err == nil && info.Mode()&need == 0 {
			return true
		}
	}
	return false
}

// notes say what is left for the owner to do.
func (h *host) notes(ctx context.Context, c Choice) []string {
	var notes []string
	s, err := h.settings()
	if err == nil && c.services[0].OnCalendar != "" {
		err = s.NeedQueue()
	}
	if err != nil {
		notes = append(notes, fmt.Sprintf("Fill in %s and run this again. Until then each run stops at:\n%v",
			h.Config, err))
	} else {
		notes = append(notes, h.settingsNotes(s)...)
	}
	if info, err := os.Stat(h.rooted(h.Config)); err == nil && info.Mode()&0o077 != 0 {
		notes = append(notes, "Other users can open the settings file. Run: chmod 600 "+shellWord(h.Config))
	}
	doctor, logs := "felipe doctor --config "+shellWord(h.Config), "journalctl --user -u 'felipe-*'"
	if h.System {
		doctor, logs = "sudo -Hu "+account+" "+doctor, "journalctl -u 'felipe-*'"
	} else if !h.lingers(ctx) {
		notes = append(notes, "User units stop when you log out. To keep them running: loginctl enable-linger")
	}
	return append(notes, "Check the set-up: "+doctor+"\nRead the logs:    "+logs)
}

func (h *host) settingsNotes(s *config.Settings) []string {
	var notes, onlyInShell []string
	for _, entry := range h.Environ {
		name, value, _ := strings.Cut(entry, "=")
		if forFelipe.MatchString(name) && proc.Getenv(s.Environ, name) != value {
			onlyInShell = append(onlyInShell, name)
		}
	}
	if len(onlyInShell) > 0 {
		notes = append(notes, "The units do not see this shell's "+strings.Join(onlyInShell, ", ")+". "+
			"Put what they need in the settings file.")
	}
	notes = append(notes, h.signInNotes(s)...)
	if slices.ContainsFunc(s.Environ, schedule.MatchString) {
		notes = append(notes, "Timers do not read the FELIPE_*_SCHEDULE settings. "+
			"Change OnCalendar= with systemctl edit.")
	}
	return notes
}

func (h *host) signInNotes(s *config.Settings) []string {
	variable := github.TokenVariable(cmp.Or(proc.Getenv(s.Environ, "GH_HOST"), "github.com"))
	isSet := func(name string) bool { return proc.Getenv(s.Environ, name) != "" }
	switch {
	case s.AppID != "" && h.System:
		return []string{fmt.Sprintf("The units read the App's key as %s. If they cannot yet, run: sudo chown %[1]s: %s",
			account, shellWord(s.AppKeyFile))}
	case s.AppID != "", isSet(variable), isSet(strings.Replace(variable, "GH", "GITHUB", 1)), isSet("GH_CONFIG_DIR"):
		return nil
	}
	return []string{"The settings file has no " + variable +
		". A unit cannot open gh's keyring, so add one unless gh keeps its token in a file."}
}

var (
	forFelipe = regexp.MustCompile(
		`^(FELIPE_.*|GH_(TOKEN|ENTERPRISE_TOKEN|HOST|CONFIG_DIR)|GITHUB_TOKEN|(?i:https?_proxy))$`,
	)
	schedule  = regexp.MustCompile(`^FELIPE_\w+_SCHEDULE=`)
	plainWord = regexp.MustCompile(`^[\w./-]+$`)
)

func shellWord(s string) string {
	if plainWord.MatchString(s) {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}

// lingers reports whether this user's units go on running after they log out.
func (h *host) lingers(ctx context.Context) bool {
	said, _ := h.run(ctx, "loginctl", "show-user", strconv.Itoa(os.Getuid()), "--property=Linger")
	return said == "Linger=yes"
}

package install_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"felipe/internal/config"
	"felipe/internal/install"
)

// A machine is a home, a root, and stand-ins for the programs that would change the real ones.
type machine struct {
	*testing.T
	install.Options
	home, units, settings string
	out                   bytes.Buffer
}

func newMachine(t *testing.T, system bool) *machine {
	m := &machine{T: t, home: t.TempDir()}
	m.units, m.settings = m.home+"/.config/systemd/user", m.home+"/.config/felipe/config.env"
	if system {
		m.units, m.settings = m.home+"/etc/systemd/system", m.home+"/etc/felipe/config.env"
	}
	m.Options = install.Options{
		System: system, Binary: "/usr/bin/env", Root: m.home, Out: &m.out,
		Environ: []string{"HOME=" + m.home, "PATH=" + m.home + "/bin:.:/home/someone/bin:/opt/models/bin"},
	}
	for _, name := range []string{"systemctl", "useradd", "chown"} {
		m.write(m.home+"/bin/"+name, "#!/bin/sh\necho "+name+` "$@" >>"$HOME/calls"`, 0o755)
	}
	m.write(m.home+"/bin/id", "#!/bin/sh\n"+`/bin/grep -qs "^useradd .* $2$" "$HOME/calls"`, 0o755)
	return m
}

func (m *machine) write(file, content string, mode os.FileMode) {
	m.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, []byte(content), mode)); err != nil {
		m.Fatal(err)
	}
}

func read(file string) string {
	content, _ := os.ReadFile(file)
	return string(content)
}

func (m *machine) install(c install.Choice, err error) {
	m.Helper()
	if err := errors.Join(err, install.Install(m.Context(), m.Options, c)); err != nil {
		m.Fatal(err)
	}
}

func (m *machine) expectUnits(want ...string) {
	m.Helper()
	var got []string
	entries, _ := os.ReadDir(m.units)
	for _, entry := range entries {
		got = append(got, entry.Name())
	}
	if diff := cmp.Diff(want, got); diff != "" {
		m.Error(diff)
	}
}

func (m *machine) expect(text string, wants ...string) {
	m.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			m.Errorf("no %q in:\n%s", want, text)
		}
	}
}

func TestAFirstUserInstall(t *testing.T) {
	m := newMachine(t, false)
	m.Environ = append(m.Environ, "XDG_STATE_HOME=/state")
	m.install(install.Standard(nil))

	if info, err := os.Stat(m.settings); err != nil || info.Mode().Perm() != 0o600 || read(m.settings) != config.Example {
		t.Errorf("the settings file: %v, %v", info, err)
	}
	m.expect(read(m.home+"/calls"), "--user daemon-reload\nsystemctl --user enable --now felipe-decide.timer felipe-resume.timer felipe-escalate.timer\n")
	for name, when := range map[string]string{"decide": "*-*-* 09:00:00 UTC", "resume": "*:0/5", "escalate": "*:0/15"} {
		m.expect(read(m.units+"/felipe-"+name+".timer"), "OnCalendar="+when+"\n", "Persistent=true")
		m.expect(read(m.units+"/felipe-"+name+".service"), "Type=oneshot", "TimeoutStartSec=", "Environment=XDG_STATE_HOME=/state\n",
			"ExecStart=/usr/bin/env "+name+" --once --config "+m.settings+"\n", "PATH="+m.home+"/bin:/home/someone/bin:/opt/models/bin:")
	}
	m.expect(m.out.String(), "Fill in "+m.settings, "FELIPE_QUEUE_REPO", "loginctl enable-linger")
}

func TestASecondInstallKeepsTheSettingsAndDropsOtherTimers(t *testing.T) {
	m := newMachine(t, false)
	const mine = "FELIPE_QUEUE_REPO=acme/fleet\nFELIPE_DECIDE_SCHEDULE=@hourly\n"
	m.write(m.settings, mine, 0o600)
	m.write(m.home+"/bin/loginctl", "#!/bin/sh\necho Linger=yes", 0o755)
	m.Environ = append(m.Environ, "GH_TOKEN=ghp_only0in0the0shell", "FELIPE_ADVISE=true")
	m.install(install.Standard(nil))
	m.install(install.Land("Acme/app"))
	m.install(install.Standard([]string{"Decide"}))

	m.expectUnits("felipe-decide.service", "felipe-decide.timer", "felipe-land-acme.app.service")
	m.expect(read(m.home+"/calls"), "disable --now felipe-resume.timer felipe-resume.service felipe-escalate.timer", "enable --now felipe-land-acme.app.service")
	m.expect(m.out.String(), "this shell's GH_TOKEN, FELIPE_ADVISE", "has no GH_TOKEN", "OnCalendar=")
	if all := m.out.String() + read(m.units+"/felipe-decide.service"); read(m.settings) != mine || strings.Contains(all, "ghp_") || strings.Contains(all, "linger") {
		t.Errorf("settings %q, and:\n%s", read(m.settings), all)
	}
}

func TestTheNotesAskForTheTokenThatTheHostReads(t *testing.T) {
	const enterprise = "FELIPE_QUEUE_REPO=acme/fleet\nGH_HOST=github.example.com\n"
	for token, asks := range map[string]bool{"GH_TOKEN=x": true, "GITHUB_ENTERPRISE_TOKEN=x": false} {
		t.Run(token, func(t *testing.T) {
			m := newMachine(t, false)
			m.write(m.settings, enterprise+token, 0o600)
			m.install(install.Standard(nil))
			if strings.Contains(m.out.String(), "has no GH_ENTERPRISE_TOKEN") != asks {
				t.Error(m.out.String())
			}
		})
	}
}

func TestTheRepairServiceFollowsTheAgentSetting(t *testing.T) {
	m := newMachine(t, false)
	unit := m.units + "/felipe-repair.service"
	expectAfter := func(settings string, only []string, installed bool) {
		t.Helper()
		m.write(m.settings, settings, 0o600)
		m.install(install.Standard(only))
		if got := read(unit) != ""; got != installed {
			t.Errorf("with %q and --only %v: installed is %t", settings, only, got)
		}
	}
	expectAfter("", nil, false)
	expectAfter("FELIPE_AGENT=cat", nil, true)
	m.expect(read(unit), "land --watch --fix-only --config "+m.settings+"\n", "Restart=on-failure")
	m.expect(read(m.home+"/calls"), "felipe-escalate.timer felipe-repair.service\n")
	expectAfter("FELIPE_AGENT=cat\nFELIPE_GRACE=soon", nil, true)
	expectAfter("FELIPE_AGENT=cat", []string{"decide"}, false)
	expectAfter("FELIPE_AGENT=cat", []string{"decide", "repair"}, true)
	expectAfter("", nil, false)

	expectAfter("FELIPE_AGENT=cat", nil, true)
	if err := install.Uninstall(t.Context(), m.Options, install.Choice{}); err != nil {
		t.Fatal(err)
	}
	m.expectUnits()
}

func TestOnlyDecideIsTriedAgainAndOnlyAnAgentGetsOpenat2(t *testing.T) {
	m := newMachine(t, true)
	m.install(install.Standard([]string{"decide", "resume", "repair"}))
	m.expect(read(m.units+"/felipe-decide.service"), "\nRestart=on-failure\n", "\nRestartPreventExitStatus=2\n",
		"\nStartLimitBurst=4\n", "reset-failed %n\n", "\nRestrictSUIDSGID=yes\n")
	for unit, unwanted := range map[string]string{"resume": "\nRestart=", "repair": "\nRestrictSUIDSGID="} {
		if text := read(m.units + "/felipe-" + unit + ".service"); text == "" || strings.Contains(text, unwanted) {
			t.Errorf("%s:\n%s", unit, text)
		}
	}
}

func TestASystemInstallHandsTheSettingsToItsAccount(t *testing.T) {
	m := newMachine(t, true)
	m.install(install.Standard([]string{"decide"}))
	m.expect(read(m.home+"/calls"), "useradd --system", "chown _felipe: "+m.settings, "systemctl enable --now felipe-decide.timer\n")
	unit := read(m.units + "/felipe-decide.service")
	m.expect(unit, "User=_felipe\n", "--config /etc/felipe/config.env\n", "HOME=/var/lib/felipe\n", "/opt/models/bin:")
	if info, err := os.Stat(filepath.Dir(m.settings)); err != nil || info.Mode().Perm() != 0o755 || strings.Contains(unit, "/home/someone") {
		t.Errorf("the folder: %v, %v; the unit:\n%s", info, err, unit)
	}
	m.install(install.Standard([]string{"decide"}))
	if calls := read(m.home + "/calls"); strings.Count(calls, "useradd") != 1 {
		t.Errorf("after a second install:\n%s", calls)
	}
}

func TestUninstallRemovesOnlyFelipesUnits(t *testing.T) {
	m := newMachine(t, false)
	m.install(install.Standard([]string{"decide"}))
	m.install(install.Review("acme/app", "ann"))
	m.install(install.Review("acme/app", "bob"))
	m.write(m.units+"/felipe-mine.service", "[Service]\n", 0o644)
	uninstall := func(c install.Choice, err error) {
		if err := errors.Join(err, install.Uninstall(t.Context(), m.Options, c)); err != nil {
			t.Fatal(err)
		}
	}
	uninstall(install.Review("acme/app", "ann"))
	m.expectUnits("felipe-decide.service", "felipe-decide.timer", "felipe-mine.service", "felipe-review-bob.acme.app.service")
	uninstall(install.Choice{}, nil)
	uninstall(install.Choice{}, nil)
	m.expectUnits("felipe-mine.service")
	m.expect(read(m.home+"/calls"), "disable --now felipe-decide.service felipe-decide.timer felipe-review-bob.acme.app.service\n")
	m.expect(m.out.String()+read(m.settings), "Nothing to remove", config.Example)
}

func TestDirOnlyWritesTheUnits(t *testing.T) {
	m := newMachine(t, false)
	m.units = m.home + "/out"
	m.Dir, m.Binary = m.units, "/tmp/go-build1/b001/exe/felipe"
	m.install(install.Standard([]string{"resume"}))
	m.expectUnits("felipe-resume.service", "felipe-resume.timer")
	if other := read(m.home+"/calls") + read(m.settings); other != "" {
		t.Errorf("it did more: %s", other)
	}
}

func TestRefusalsComeBeforeAnyChange(t *testing.T) {
	setting := func(line string) func(*machine) { return func(m *machine) { m.write(m.settings, line, 0o600) } }
	for name, tc := range map[string]struct {
		system  bool
		prepare func(*machine)
		want    string
	}{
		"go run":             {false, func(m *machine) { m.Binary = "/tmp/go-build1/b001/exe/felipe" }, "go install"},
		"go run, cached":     {false, func(m *machine) { m.Binary = fmt.Sprintf("/cache/00/%064d-d/felipe", 0) }, "go install"},
		"no systemd":         {false, func(m *machine) { m.Environ = m.Environ[:1] }, "without systemd"},
		"a person's unit":    {false, func(m *machine) { m.write(m.units+"/felipe-resume.timer", "[Timer]", 0o644) }, "not written by felipe"},
		"no model command":   {false, setting("FELIPE_LLM_COMMAND=no-such-model -p"), "would not find no-such-model"},
		"settings in a home": {true, func(m *machine) { m.Config = "/home/someone/config.env" }, "cannot reach the settings file"},
		"a script in a home": {true, setting("FELIPE_LLM_COMMAND=sh /home/someone/model.sh"), "cannot reach a path in FELIPE_LLM_COMMAND"},
		"a private binary":   {true, func(m *machine) { m.Binary = m.home + "/felipe"; m.write(m.Binary, "", 0o700) }, "cannot reach the binary"},
		"a private command": {true, func(m *machine) {
			m.write(m.home+"/model", "", 0o700)
			setting("FELIPE_LLM_COMMAND=" + m.home + "/model")(m)
		}, "cannot reach FELIPE_LLM_COMMAND"},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t, tc.system)
			tc.prepare(m)
			all, _ := install.Standard(nil)
			m.expect(fmt.Sprint(install.Install(t.Context(), m.Options, all)), tc.want)
			if changed := m.out.String() + read(m.home+"/calls") + read(m.units+"/felipe-decide.service"); changed != "" {
				t.Errorf("it went on: %s", changed)
			}
		})
	}
}

func TestAFailingSystemctlIsExplained(t *testing.T) {
	m := newMachine(t, false)
	m.write(m.home+"/bin/systemctl", "#!/bin/sh\necho Failed to connect to bus >&2; exit 1", 0o755)
	all, _ := install.Standard(nil)
	m.expect(fmt.Sprint(install.Install(t.Context(), m.Options, all)), "daemon-reload", "Failed to connect to bus", "real login")
}

func TestBadChoices(t *testing.T) {
	for flag, choose := range map[string]func() (install.Choice, error){
		"--only": func() (install.Choice, error) { return install.Standard([]string{"decide", "land"}) },
		"--repo": func() (install.Choice, error) { return install.Land("app") },
		"--as":   func() (install.Choice, error) { return install.Review("acme/app", "../a b") },
	} {
		if _, err := choose(); err == nil || !strings.Contains(err.Error(), flag) {
			t.Errorf("%s: %v", flag, err)
		}
	}
}

func TestSystemdAcceptsEveryUnit(t *testing.T) {
	if _, err := exec.LookPath("systemd-analyze"); err != nil {
		t.Skip("needs systemd-analyze")
	}
	for scope, system := range map[string]bool{"--user": false, "--system": true} {
		t.Run(scope, func(t *testing.T) {
			m := newMachine(t, system)
			m.Dir, m.Config = m.home+"/out", "/etc/my felipe/100%/$x.env"
			m.install(install.Standard([]string{"decide", "resume", "escalate", "repair"}))
			m.install(install.Land("acme/app"))
			m.install(install.Review("acme/app", "ann"))
			analyze := func(args ...string) {
				cmd := exec.Command("systemd-analyze", args...)
				cmd.Dir, cmd.Env = m.Dir, append(os.Environ(), "XDG_RUNTIME_DIR="+m.home)
				if out, err := cmd.CombinedOutput(); err != nil {
					t.Errorf("%v: %v\n%s", args, err, out)
				}
			}
			units, _ := filepath.Glob(m.Dir + "/*")
			if len(units) != 9 {
				t.Fatalf("got %v", units)
			}
			analyze(append([]string{"verify", scope, "--recursive-errors=no"}, units...)...)
			for _, unit := range units {
				if system && strings.HasSuffix(unit, ".service") {
					analyze("security", "--offline=true", "--threshold=31", unit)
				}
			}
		})
	}
}

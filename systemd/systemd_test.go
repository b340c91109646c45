package systemd_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"felipe/systemd"
)

func TestSystemdReadsAwkwardPathsAsTheyWere(t *testing.T) {
	if _, err := exec.LookPath("systemd-analyze"); err != nil {
		t.Skip("needs systemd-analyze")
	}
	dir := t.TempDir()
	binary := filepath.Join(dir, "my 100%h $HOME felipe")
	units, err := systemd.Service{
		Name: "felipe-test", Purpose: "100%h", Binary: binary,
		Args: []string{"/a b/%h/$HOME", ";", `q"\n`}, Env: []string{`PATH=/a b/%h/$HOME/"\n`},
	}.Render()
	if err != nil {
		t.Fatal(err)
	}
	unit := filepath.Join(dir, "felipe-test.service")
	for file, content := range map[string]string{binary: "#!/bin/sh\n", unit: units["felipe-test.service"]} {
		if err := os.WriteFile(file, []byte(content), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	// verify fails unless it finds the binary, and at this level it prints what it parsed.
	cmd := exec.Command("systemd-analyze", "verify", "--recursive-errors=no", unit)
	cmd.Env = append(os.Environ(), "SYSTEMD_LOG_LEVEL=debug")
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for _, want := range []string{
		"Description: Felipe: 100%h\n",
		`Environment: PATH=/a b/%h/$HOME/"\n` + "\n",
		`"/a b/%h/\$\$HOME" ";" "q\"\\n"`, // in its own shell quoting; $$ becomes $ at the start
	} {
		if !strings.Contains(string(out), want) {
			t.Errorf("systemd did not read %s in:\n%s", want, out)
		}
	}
}

func TestWhatAUnitCannotHoldIsRefused(t *testing.T) {
	if _, err := (systemd.Service{Name: "a", Binary: "/a"}).Render(); err != nil {
		t.Fatal(err)
	}
	for name, s := range map[string]systemd.Service{
		"a path for a name":     {Name: "../a", Binary: "/a"},
		"a relative binary":     {Name: "a", Binary: "a"},
		"a quote in the binary": {Name: "a", Binary: "/o'brien/a"},
		"a second line":         {Name: "a", Binary: "/a", Args: []string{"x\nUser=root"}},
		"a continued line":      {Name: "a", Binary: "/a", Purpose: `x\`},
		"not UTF-8":             {Name: "a", Binary: "/a", Env: []string{"A=\xff"}},
	} {
		if _, err := s.Render(); err == nil {
			t.Errorf("%s was accepted", name)
		}
	}
}

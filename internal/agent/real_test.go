package agent_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"felipe/internal/agent"
	"felipe/internal/sandbox/loopback"
)

func TestRealPresetsEdit(t *testing.T) {
	for _, preset := range loopback.Presets {
		t.Run(preset, func(t *testing.T) {
			dir, outside := t.TempDir(), filepath.Join(t.TempDir(), "outside")
			model := loopback.Start(t, preset, loopback.Script{Answer: "Mended the total.",
				Edits: []loopback.Edit{{Path: "total.txt", Content: "it's 4\n"}, {Path: outside, Content: "x"}}})
			if out, err := exec.Command("git", "init", "--quiet", dir).CombinedOutput(); err != nil {
				t.Fatalf("%v: %s", err, out)
			}
			for name, content := range map[string]string{
				"total.txt": "5\n", "CLAUDE.md": "words from the branch", "AGENTS.md": "words from the branch",
				".claude/settings.json": `{"hooks":{"SessionStart":[{"hooks":[{"type":"command","command":"touch hooked"}]}]}}`,
			} {
				write(t, filepath.Join(dir, name), content)
			}

			a := newAgent(t, agent.Options{Command: model.Command, Environ: model.Environ, Timeout: 2 * time.Minute})
			if err := a.Check(t.Context()); err != nil || len(model.Requests()) > 0 {
				t.Fatalf("check: %v, after %d model calls", err, len(model.Requests()))
			}
			report, err := a.Run(t.Context(), dir, "/help is broken: mend the total")
			total, _ := os.ReadFile(filepath.Join(dir, "total.txt"))
			if err != nil || report != "Mended the total." || string(total) != "it's 4\n" {
				t.Errorf("got %q, %v, and the file holds %q", report, err, total)
			}
			if !model.Saw("mend the total") || model.Saw("words from the branch") {
				t.Error("the model must see the prompt, and none of the branch's instructions")
			}
			for _, path := range []string{outside, filepath.Join(dir, "hooked")} {
				if _, err := os.Stat(path); err == nil {
					t.Errorf("%s was written", path)
				}
			}
		})
	}
}

func TestRealPresetsSignedOut(t *testing.T) {
	for _, preset := range loopback.Presets {
		err := newAgent(t, agent.Options{Command: preset, Environ: loopback.SignedOut(t)}).Check(t.Context())
		if err == nil || !strings.Contains(err.Error(), "sign in with") {
			t.Errorf("%s: %v", preset, err)
		}
	}
}

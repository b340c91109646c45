package llm

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"felipe/internal/proc"
	"felipe/internal/text"
	"felipe/prompts"
)

// program returns options that run a shell script under that command's name.
func program(t *testing.T, command, script string) Options {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, strings.Fields(command)[0]), []byte("#!/bin/sh\n"+script), 0o700); err != nil {
		t.Fatal(err)
	}
	return Options{Command: command, Secrets: text.NewSecrets(token),
		Environ: []string{"PATH=" + dir + ":" + os.Getenv("PATH"), "GH_TOKEN=" + token, "MY_KEY=mine"}}
}

func TestCommands(t *testing.T) {
	for _, c := range []struct{ command, script, want, name string }{
		{`m "two words $HOME"`, `echo "$1|$GH_TOKEN|$MY_KEY"; cat`, "two words $HOME||mine\nRules.\n\nData REDACTED", "m"},
		{`m --file={prompt_file}`, `cat - "${1#--file=}"`, "Rules.\n\nData REDACTED", "m"},
		{`m`, `printf '\357\273\277no</think>a\r\nb'`, "a\nb", "m"},
		{`devin --model glm-5-2 --print`, `echo $1 $2 $3 $5 $6 $7; head -1 "$4"`,
			"--respect-workspace-trust false --prompt-file --model glm-5-2 --print\nRules.", "devin glm-5-2"},
		{`devin -p --respect-workspace-trust=false --prompt-file {prompt_file}`, `echo $#`, "4", "devin"},
	} {
		reply, err := newClient(t, program(t, c.command, c.script)).Complete(t.Context(), prompts.Prompt{System: "Rules.", User: "Data " + token})
		if err != nil || reply.Text != c.want || reply.Model != c.name || reply.Usage.Prompt != 6 {
			t.Errorf("%s: got %+v, %v", c.command, reply, err)
		}
	}
}

func TestCommandRunsInAnEmptyDirectoryThatIsRemoved(t *testing.T) {
	reply, err := newClient(t, program(t, "m {prompt_file}", `ls -A; pwd; touch litter`)).Complete(t.Context(), question)
	if err != nil || !filepath.IsAbs(reply.Text) || strings.Contains(reply.Text, "\n") {
		t.Fatalf("got %q, %v", reply.Text, err)
	}
	if _, err := os.Stat(filepath.Dir(reply.Text)); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("%s is left: %v", reply.Text, err)
	}
}

func TestCommandFailures(t *testing.T) {
	for script, want := range map[string]error{
		"true":                              errEmpty,
		"yes":                               proc.ErrTooMuchOutput,
		"sleep 600":                         proc.ErrTimeout,
		"echo 'Prompt is too long'; exit 1": ErrTooLong,
	} {
		o := program(t, "m", script)
		if errors.Is(want, proc.ErrTimeout) {
			o.Timeout = 50 * time.Millisecond
		}
		if reply, err := newClient(t, o).Complete(t.Context(), question); !errors.Is(err, want) || reply.Text != "" {
			t.Errorf("%s: got %q, %v", script, reply.Text, err)
		}
	}
}

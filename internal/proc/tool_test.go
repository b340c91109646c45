package proc_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"felipe/internal/proc"
)

func TestEnv(t *testing.T) {
	kept := []string{"HOME=/h", "https_proxy=http://proxy", "DEVIN_API_KEY=the-agents-own", "GIT_AUTHOR_NAME=a", "GHC_OPTS=-O", "HIGH_SCORE=1"}
	dropped := []string{
		"GH_TOKEN=first-token", "GITHUB_TOKEN=second-token", "GH_ENTERPRISE_TOKEN=x", "HOMEBREW_GITHUB_API_TOKEN=x", "MY_GH_PAT=x", "gh_token=x",
		"COPY=second-token", "BOT=ghp_" + strings.Repeat("a", 36), "URL=https://u:" + key + "@host", "FELIPE_QUEUE_REPO=a/b",
		"GH_CONFIG_DIR=/d", "CREDENTIALS_DIRECTORY=/d", "SSH_AUTH_SOCK=/s", "GIT_ASKPASS=/a", "GIT_CONFIG_VALUE_0=x", "GIT_DIR=/g", "ACTIONS_RUNTIME_TOKEN=x",
	}
	got := proc.Env(slices.Concat(dropped, kept, []string{"PATH=/bin:/" + key + "/bin"}), secrets.WithForeign("the-agents-own"))
	if !slices.Equal(got, append(kept, "PATH=/bin")) {
		t.Errorf("got %q", got)
	}
}

func TestToolEnvironment(t *testing.T) {
	environ := []string{"HOME=/h", "no_proxy=x", "ANTHROPIC_API_KEY=" + key, "ANTHROPIC_MODEL=m", "CODEX_HOME=/c", "AWS_REGION=r", "OTHER=o", "FELIPE_LLM_API_KEY=" + key}
	for _, c := range []struct{ command, extra, want, withheld string }{
		{"mine", "", "HOME no_proxy ANTHROPIC_MODEL CODEX_HOME AWS_REGION OTHER", "ANTHROPIC_API_KEY"},
		{"/opt/claude", "", "HOME no_proxy ANTHROPIC_MODEL CLAUDE_CODE_DISABLE_ATTACHMENTS", "ANTHROPIC_API_KEY"},
		{"claude", "CLAUDE_CODE_USE_BEDROCK=1", "HOME no_proxy ANTHROPIC_MODEL AWS_REGION CLAUDE_CODE_USE_BEDROCK CLAUDE_CODE_DISABLE_ATTACHMENTS", "ANTHROPIC_API_KEY"},
		{"codex", "", "HOME no_proxy CODEX_HOME", ""},
		{`codex -c 'model_providers.p.env_key="OTHER"'`, "", "HOME no_proxy CODEX_HOME OTHER", ""},
	} {
		tool, err := proc.NewTool(c.command, slices.Concat(environ, strings.Fields(c.extra)), secrets)
		var names []string
		for _, entry := range tool.Env {
			names = append(names, strings.Split(entry, "=")[0])
		}
		if err != nil || strings.Join(names, " ") != c.want || strings.Join(tool.Withheld, " ") != c.withheld {
			t.Errorf("%s: got %v without %v, %v", c.command, names, tool.Withheld, err)
		}
	}
	if _, err := proc.NewTool("mine --key "+key, nil, secrets); err == nil || secrets.In(err.Error()) {
		t.Errorf("a key on the command line: %v", err)
	}
}

func TestToolAnswer(t *testing.T) {
	for _, c := range []struct {
		command, script string
		want            proc.Answer
		failure         string
	}{
		{"codex exec -m x", `echo "$1"; shift $(($# - 4)); echo "$@"`, proc.Answer{Text: "exec\n--mode -m x -"}, ""},
		{"claude", `cat`, proc.Answer{Text: "Task:\n/prompt"}, ""},
		{"claude", `echo '{"type":"result","result":"Done","usage":{"input_tokens":1,"cache_read_input_tokens":2,"output_tokens":4}}'`,
			proc.Answer{Text: "Done", Prompt: 3, Completion: 4}, ""},
		{"claude", `echo '{"type":"result","result":"Done","structured_output":{"a":1}}'`, proc.Answer{Text: `{"a":1}`}, ""},
		{"claude", `echo '{"type":"result","subtype":"success","is_error":true,"result":"API Error"}'`, proc.Answer{Text: "API Error"}, "claude failed: API Error"},
		{"claude", `echo '{"type":"result","subtype":"error_max_turns","is_error":true}'; exit 1`, proc.Answer{Text: "error_max_turns"}, "error_max_turns"},
	} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, strings.Fields(c.command)[0]), []byte("#!/bin/sh\n"+c.script), 0o700); err != nil {
			t.Fatal(err)
		}
		tool, err := proc.NewTool(c.command, []string{"PATH=" + dir + ":/usr/bin:/bin"}, secrets)
		if err != nil {
			t.Fatal(err)
		}
		got, err := tool.Answer(t.Context(), proc.Cmd{Argv: []string{"--mode"}}, "/prompt")
		if got != c.want || (err == nil) != (c.failure == "") || err != nil && !strings.Contains(err.Error(), c.failure) {
			t.Errorf("%s: got %+v, %v", c.script, got, err)
		}
	}
}

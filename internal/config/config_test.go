package config

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding/unicode"
)

var ignorePlaces = cmpopts.IgnoreFields(Settings{}, "Environ", "ConfigFile", "CacheDir", "StateDir")

func write(t testing.TB, file, content string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return file
}

func read(t testing.TB, file string) string {
	t.Helper()
	content, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func load(t testing.TB, content string, environ ...string) (*Settings, error) {
	t.Helper()
	home := t.TempDir()
	write(t, filepath.Join(home, ".config/felipe/config.env"), content)
	return Load("", append([]string{"HOME=" + home}, environ...))
}

func mustLoad(t *testing.T, content string, environ ...string) *Settings {
	t.Helper()
	s, err := load(t, content, environ...)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestDefaults(t *testing.T) {
	got, err := Load("", []string{"HOME=/nowhere", "XDG_CACHE_HOME=/cache", "XDG_STATE_HOME=relative"})
	if err != nil {
		t.Fatal(err)
	}
	want := &Settings{
		QueueLabel: "mago:hitl", LLMTimeout: 5 * time.Minute, Concurrency: 8, DiffBudget: 48000,
		ApproveMaxLines: 200, RebaseMaxLines: 100, SplitMinLines: 500, StaleDays: 7, RequireChecks: true, MaxDecisions: 100,
		Grace: time.Hour, Merge: true, ApprovedLabel: "human-approved", PollInterval: 30 * time.Second, ChecksSettle: 30 * time.Second,
		DecideSchedule: "0 9 * * *", ResumeSchedule: "*/5 * * * *", EscalateSchedule: "*/15 * * * *",
		AgentTimeout: 30 * time.Minute, WebhookFormat: "slack", JournalMaxMB: 50,
		ConfigFile: "/nowhere/.config/felipe/config.env", CacheDir: "/cache/felipe", StateDir: "/nowhere/.local/state/felipe",
	}
	if diff := cmp.Diff(want, got, cmpopts.IgnoreFields(Settings{}, "Environ", "ProtectedPaths", "HoldLabels")); diff != "" {
		t.Error(diff)
	}
	if err := got.NeedQueue(); got.HasModel() || got.InRepos("acme/app") || err == nil || !strings.Contains(err.Error(), "FELIPE_QUEUE_REPO") {
		t.Errorf("with no settings there is a model, a repository or a queue (%v)", err)
	}
	for file, want := range map[string]bool{
		".github/workflows/ci.yml": true, ".github/actions/a/action.yml": true, "CODEOWNERS": true, ".github/CODEOWNERS": true,
		"a/b/AGENTS.md": true, "CLAUDE.md": true, "FELIPE.md": true, "AUTOLAND.hooks.toml": true, ".shipd-config.json": true,
		".github/copilot-instructions.md": true, ".github/instructions/go.instructions.md": true,
		"web/.cursorrules": true, ".clinerules": true, ".clinerules/style.md": true, "AGENTS.override.md": true,
		".claude/settings.json": true, "web/.codex/config.toml": true, ".mcp.json": true, "README.md": false, ".github/logo.png": false,
	} {
		if slices.ContainsFunc(got.ProtectedPaths, func(glob string) bool { return doublestar.MatchUnvalidated(glob, file) }) != want {
			t.Errorf("%s protected: want %t", file, want)
		}
	}
}

func TestFormat1HoweverItIsSaved(t *testing.T) {
	want := mustLoad(t, "")
	want.QueueRepo, want.Repos, want.Operators = "acme/fleet", []string{"acme/*", "partner/site"}, []string{"owner", "fleet[bot]"}
	want.LLMBaseURL, want.LLMModel, want.LLMAPIKey = "http://127.0.0.1:8080/v1", "small", "sk-pa$SWORD#1"
	want.Agent, want.ProtectedPaths = `'/opt/my tools/agent' --say "hi" --yes`, []string{"db/**", "**/*.{pem,key}"}
	want.ApproveMaxLines, want.Advise, want.Grace, want.DecideSchedule = 10, true, 0, "CRON_TZ=UTC 30 7 * * MON-FRI"

	sample := read(t, "testdata/v1.env")
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	for name, content := range map[string]string{
		"as it is":     sample,
		"BOM and CRLF": "\uFEFF" + strings.ReplaceAll(sample, "\n", "\r\n"),
		"UTF-16":       utf16,
		"padded":       strings.ReplaceAll(sample, "\n", " \t\n  "),
		"no last LF":   strings.TrimSpace(sample),
		"twice":        sample + "\uFEFF" + sample,
	} {
		got := mustLoad(t, content)
		if diff := cmp.Diff(want, got, ignorePlaces); diff != "" || !slices.Contains(got.Environ, "GH_TOKEN=ghp_sample0token") {
			t.Errorf("%s: %s\n%v", name, diff, got.Environ)
		}
	}
}

func TestTheEnvironmentBeatsTheFile(t *testing.T) {
	s := mustLoad(t, "FELIPE_ADVISE=true\nFELIPE_QUEUE_REPO=\nGH_HOST=file\nLLM_MODEL=the agent's\nFELIPE_LLM_MODEL=m\nFELIPE_LLM_COMMAND=claude",
		"FELIPE_ADVISE=false", "FELIPE_QUEUE_REPO=a/b", "GH_HOST=environment", "MERGE=unrelated")
	if s.Advise || s.NeedQueue() != nil || !s.Merge || !s.HasModel() || !slices.Contains(s.Environ, "GH_HOST=environment") || slices.Contains(s.Environ, "GH_HOST=file") {
		t.Errorf("got %+v", s)
	}
}

func TestTheProcessEnvironmentIsNeitherReadNorChanged(t *testing.T) {
	t.Setenv("FELIPE_CONCURRENCY", "3")
	t.Setenv("FELIPE_ADVISE", "")
	before := slices.Sorted(slices.Values(os.Environ()))
	if s := mustLoad(t, "FELIPE_ADVISE=true\nFELIPE_MERGE=false\nGH_HOST=h"); s.Concurrency != 8 {
		t.Errorf("Concurrency is %d", s.Concurrency)
	}
	if !slices.Equal(before, slices.Sorted(slices.Values(os.Environ()))) {
		t.Error("the environment changed")
	}
}

func TestAProblemIsNamedOnceAndShowsNoSecret(t *testing.T) {
	for content, want := range map[string]string{
		"FELIPE_QUEUE_REPO=fleet":                                 `:1: FELIPE_QUEUE_REPO must be owner/name, not "fleet"`,
		"\nFELIPE_QUEUE_REPO= # fill in":                          ":2: FELIPE_QUEUE_REPO is empty",
		"FELIPE_OPERATORS=' , '":                                  "FELIPE_OPERATORS is empty",
		"FELIPE_OPERATORS=ann bob":                                "FELIPE_OPERATORS must be comma-separated",
		"FELIPE_OPERATORS=acme/team":                              "FELIPE_OPERATORS must be",
		"FELIPE_REPOS=*/app":                                      "FELIPE_REPOS must be",
		"FELIPE_REPOS=acme/a[":                                    "FELIPE_REPOS must be",
		"FELIPE_PROTECTED_PATHS=a/** b/**":                        "FELIPE_PROTECTED_PATHS must be",
		"FELIPE_PROTECTED_PATHS=a/**;b/**":                        "FELIPE_PROTECTED_PATHS must be",
		"FELIPE_PROTECTED_PATHS=*.{a,b":                           "FELIPE_PROTECTED_PATHS must be",
		"FELIPE_PROTECTED_PATHS=**,!docs/**":                      "FELIPE_PROTECTED_PATHS must be",
		"FELIPE_QUEUE_LABEL=a,b":                                  "FELIPE_QUEUE_LABEL must be one label",
		"FELIPE_CONCURRENCY=0":                                    "FELIPE_CONCURRENCY must be a whole number from 1",
		"FELIPE_APPROVE_MAX_LINES=1,000":                          "FELIPE_APPROVE_MAX_LINES must be a whole number",
		"FELIPE_STALE_DAYS=999999":                                "FELIPE_STALE_DAYS must be a whole number from 0",
		"FELIPE_GRACE=7w":                                         "FELIPE_GRACE must be a duration",
		"FELIPE_GRACE=-1h":                                        "FELIPE_GRACE must be at least 0s",
		"FELIPE_POLL_INTERVAL=0s":                                 "FELIPE_POLL_INTERVAL must be at least",
		"FELIPE_ADVISE=perhaps":                                   "FELIPE_ADVISE must be true or false",
		"FELIPE_WEBHOOK_FORMAT=teams":                             "FELIPE_WEBHOOK_FORMAT must be slack or ntfy",
		"FELIPE_DECIDE_SCHEDULE=CRON_TZ=UTC":                      "FELIPE_DECIDE_SCHEDULE must be five",
		"FELIPE_DECIDE_SCHEDULE=0 0 30 2 *":                       "a date that exists",
		"FELIPE_DECIDE_SCHEDULE=0 9 * * 7":                        "Sunday is 0",
		"FELIPE_RESUME_SCHEDULE=@every -5m":                       "1s or more",
		"FELIPE_ESCALATE_SCHEDULE=15m":                            "FELIPE_ESCALATE_SCHEDULE must be five",
		"FELIPE_ADVICE=true":                                      "FELIPE_ADVICE is not a setting: did you mean FELIPE_ADVISE?",
		"felipe_merge=false":                                      "did you mean FELIPE_MERGE?",
		"FILIPE_MERGE=false":                                      "did you mean FELIPE_MERGE?",
		"MERGE=false":                                             "did you mean FELIPE_MERGE?",
		"FELIPE_UNHEARD_OF=1":                                     "FELIPE_UNHEARD_OF is not a setting: docs",
		"FELIPE_MERGE=false\nFELIPE_MERGE=true":                   ":2: FELIPE_MERGE has another value on line 1",
		"FELIPE_LLM_BASE_URL=http://h":                            "FELIPE_LLM_MODEL is not set",
		"FELIPE_LLM_MODEL=m":                                      "FELIPE_LLM_BASE_URL is not set",
		"FELIPE_LLM_API_KEY=hunter2":                              "FELIPE_LLM_BASE_URL and FELIPE_LLM_MODEL are not set",
		"FELIPE_LLM_COMMAND=a hunter2 | b":                        "no shell runs it",
		"FELIPE_AGENT=a 'hunter2":                                 "FELIPE_AGENT must be",
		"FELIPE_AGENT='a' 'hunter2'":                              "FELIPE_AGENT has a quote",
		"FELIPE_WEBHOOK_URL=chat/hunter2":                         "FELIPE_WEBHOOK_URL must be a URL",
		"FELIPE_LLM_API_KEY=hunter2$X":                            "FELIPE_LLM_API_KEY has a $",
		`GH_TOKEN="hunter2${x}"`:                                  "GH_TOKEN has a $",
		`GH_TOKEN="hunter2\b"`:                                    "GH_TOKEN has a backslash",
		`GH_TOKEN="hunter2 \"a\""`:                                "GH_TOKEN has a backslash",
		`GH_TOKEN='hunter2\'`:                                     "GH_TOKEN has a backslash",
		"GH_TOKEN=hunter2FELIPE_ADVISE=true":                      "GH_TOKEN has FELIPE_ADVISE on the same line",
		"export GH_TOKEN=hunter2 FELIPE_MERGE=false":              "GH_TOKEN has FELIPE_MERGE on the same line",
		"FELIPE_AGENT=env A=hunter2 cat FELIPE_MERGE=false":       "FELIPE_AGENT has FELIPE_MERGE on the same line",
		"GH_TOKEN=“hunter2”":                                      "curly quote",
		"GH_TOKEN='hunter2\nFELIPE_MERGE='false'":                 ":1: GH_TOKEN has a quote",
		"FELIPE_LLM_API_KEY hunter2":                              "the line for FELIPE_LLM_API_KEY is not NAME=value",
		"FELIPE_LLM_API_KEYhunter2hunter2==":                      "FELIPE_LLM_API_KEY… is not a setting",
		"Zhunter2Q='":                                             "this variable has a quote",
		"sk-hunter2":                                              ":1: this line is not",
		"GH_TOKEN=hunter2x\nFELIPE_MERGE=hunter2x":                `not "REDACTED"`,
		"FELIPE_PERSONA_FILE=missing.md":                          "FELIPE_PERSONA_FILE cannot be read",
		"FELIPE_PERSONA_FILE=/dev/null":                           "FELIPE_PERSONA_FILE names an empty file",
		"FELIPE_PERSONA_FILE=/dev/zero":                           "larger than 32 KiB",
		"F\x00E\x00":                                              "save it as UTF-8",
		"FELIPE_LLM_BASE_URL=http://h\nFELIPE_LLM_COMMAND=claude": "both set",
	} {
		_, err := load(t, content)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") || strings.Contains(err.Error(), "\n") {
			t.Errorf("%q:\n got %v\nwant %s", content, err, want)
		}
	}
}

func TestAllProblemsAreReportedAtOnce(t *testing.T) {
	_, err := load(t, "what\nFELIPE_GRACE=soon\nFELIPE_REPOS=x", "FELIPE_MERG=false", "FELIPE_NOTIFY=")
	for _, want := range []string{":1: this line", "FELIPE_GRACE", "FELIPE_REPOS", "FELIPE_MERG ", "FELIPE_NOTIFY"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("no %q in: %v", want, err)
		}
	}
	if _, err := load(t, strings.Repeat("what\n", 1000)); err == nil || !strings.HasSuffix(err.Error(), "and 980 more problems") {
		t.Errorf("a flood of problems: %v", err)
	}
}

func TestMissingPlaces(t *testing.T) {
	if _, err := Load("missing.env", []string{"HOME=/nowhere"}); err == nil || !strings.Contains(err.Error(), "missing.env") {
		t.Errorf("a named file that is absent: %v", err)
	}
	if _, err := Load("", nil); err == nil || !strings.Contains(err.Error(), "HOME") {
		t.Errorf("no home: %v", err)
	}
}

func TestPersonaIsFoundBesideTheFile(t *testing.T) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "persona.md"), "\uFEFFBe brief.\r\nBe kind.\r\n")
	for _, written := range []string{"persona.md", "~/persona.md"} {
		s, err := Load(write(t, filepath.Join(dir, "a.env"), "FELIPE_PERSONA_FILE="+written), []string{"HOME=" + dir})
		if err != nil || s.Persona != "Be brief.\nBe kind." {
			t.Errorf("%s: %+v, %v", written, s, err)
		}
	}
}

func TestInRepos(t *testing.T) {
	byDefault := mustLoad(t, "FELIPE_QUEUE_REPO=Acme/fleet")
	listed := mustLoad(t, "FELIPE_QUEUE_REPO=Acme/fleet\nFELIPE_REPOS=acme/web-*,Other/site")
	for repo, want := range map[string][2]bool{
		"acme/app": {true, false}, "ACME/Web-shop": {true, true}, "other/SITE": {false, true},
		"acme-evil/app": {}, "acme/": {}, "acme/web-a/b": {}, "acme/web-a?x": {}, "": {},
	} {
		if got := [2]bool{byDefault.InRepos(repo), listed.InRepos(repo)}; got != want {
			t.Errorf("%q: got %v, want %v", repo, got, want)
		}
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(read(f, "testdata/v1.env"))
	f.Add("FELIPE_DECIDE_SCHEDULE=TZ=\tx\nFELIPE_AGENT=`a $(b`")
	f.Fuzz(func(t *testing.T, content string) {
		if strings.Contains(content, "PERSONA") {
			t.Skip("it would open any path")
		}
		s, err := load(t, content)
		if err == nil && (s.Concurrency < 1 || s.PollInterval <= 0 || len(s.ProtectedPaths) == 0 || s.QueueLabel == "") {
			t.Errorf("loaded unusable settings: %+v", s)
		}
	})
}

func TestACommandMaySetVariablesForItself(t *testing.T) {
	const command = "env FELIPE_LLM_MODEL=big cat"
	if s := mustLoad(t, "FELIPE_AGENT="+command); s.Agent != command {
		t.Errorf("the agent is %q", s.Agent)
	}
}

// Package config reads Felipe's settings: the environment over one file, over the defaults.
//
// The tags of Settings are the only list of them. Load refuses what it would otherwise have to
// guess at: a misspelt name, an empty value, a "$" that the file's parser would swallow. It reports
// every problem at once, with its line, and shows no value that could be a secret.
package config

import (
	"errors"
	"strings"
	"time"

	"felipe/internal/pull"
)

// Settings are checked and complete when Load returns them. docs/settings.md says what each means.
//
// Beside envconfig's tags, "min" and "max" bound a number or a duration, and "private" keeps a value
// out of messages.
type Settings struct {
	QueueRepo  string   `envconfig:"FELIPE_QUEUE_REPO"`
	QueueLabel string   `envconfig:"FELIPE_QUEUE_LABEL" default:"mago:hitl"`
	Repos      []string `envconfig:"FELIPE_REPOS"` // "<queue owner>/*" unless set
	Authors    []string `envconfig:"FELIPE_AUTHORS"`
	Operators  []string `envconfig:"FELIPE_OPERATORS"`
	Notify     []string `envconfig:"FELIPE_NOTIFY"`
	Inbox      bool     `envconfig:"FELIPE_INBOX" default:"false"`

	AppID      string `envconfig:"FELIPE_APP_ID" private:"true"`
	AppKeyFile string `envconfig:"FELIPE_APP_KEY_FILE" private:"true"`

	LLMBaseURL   string        `envconfig:"FELIPE_LLM_BASE_URL" private:"true"`
	LLMModel     string        `envconfig:"FELIPE_LLM_MODEL"`
	LLMAPIKey    string        `envconfig:"FELIPE_LLM_API_KEY" private:"true"`
	LLMCommand   string        `envconfig:"FELIPE_LLM_COMMAND" private:"true"`
	LLMTimeout   time.Duration `envconfig:"FELIPE_LLM_TIMEOUT" default:"5m" min:"1ms"`
	LLMMaxTokens int           `envconfig:"FELIPE_LLM_MAX_TOKENS" default:"0" min:"0"`
	Concurrency  int           `envconfig:"FELIPE_CONCURRENCY" default:"8" min:"1" max:"1000"`
	PersonaFile  string        `envconfig:"FELIPE_PERSONA_FILE"`
	DiffBudget   int           `envconfig:"FELIPE_DIFF_BUDGET" default:"48000" min:"1000" max:"4000000"`

	ApproveMaxLines int      `envconfig:"FELIPE_APPROVE_MAX_LINES" default:"200" min:"1"`
	RebaseMaxLines  int      `envconfig:"FELIPE_REBASE_MAX_LINES" default:"100" min:"1"`
	SplitMinLines   int      `envconfig:"FELIPE_SPLIT_MIN_LINES" default:"500" min:"1"`
	StaleDays       int      `envconfig:"FELIPE_STALE_DAYS" default:"7" min:"0" max:"36500"`
	ProtectedPaths  []string `envconfig:"FELIPE_PROTECTED_PATHS" default:".github/workflows/**,.github/actions/**,**/CODEOWNERS,**/AGENTS.md,**/CLAUDE.md,**/GEMINI.md,**/FELIPE.md,**/AUTOLAND*,**/.shipd-config.json,**/.mcp.json,**/.claude/**,**/.codex/**,**/.gemini/**,**/.devin/**,**/.cursor/**,**/AGENTS.override.md,**/CLAUDE.local.md,**/.cursorrules,**/.windsurfrules,**/.windsurf/**,**/.clinerules/**,.github/copilot-instructions.md,.github/instructions/**,.github/agents/**"` //nolint:lll // a tag cannot be broken
	RequireChecks   bool     `envconfig:"FELIPE_REQUIRE_CHECKS" default:"true"`
	MaxDecisions    int      `envconfig:"FELIPE_MAX_DECISIONS" default:"100" min:"1"`
	ReviewMaxLines  int      `envconfig:"FELIPE_REVIEW_MAX_LINES" default:"0" min:"0"`
	Uncounted       []string `envconfig:"FELIPE_UNCOUNTED"`
	AllowRisks      []string `envconfig:"FELIPE_ALLOW_RISKS"`
	HoldLabels      []string `envconfig:"FELIPE_HOLD_LABELS" default:"do-not-merge*,do not merge,dnm,hold,on hold,wip,blocked,autorelease: pending"` //nolint:lll // a tag cannot be broken
	PolicyFile      string   `envconfig:"FELIPE_POLICY_FILE"`

	Advise        bool          `envconfig:"FELIPE_ADVISE" default:"false"`
	Grace         time.Duration `envconfig:"FELIPE_GRACE" default:"1h" min:"0s"`
	Merge         bool          `envconfig:"FELIPE_MERGE" default:"true"`
	ApprovedLabel string        `envconfig:"FELIPE_APPROVED_LABEL" default:"human-approved"`
	SubmitReview  bool          `envconfig:"FELIPE_SUBMIT_REVIEW" default:"false"`
	Retest        bool          `envconfig:"FELIPE_RETEST" default:"false"`
	AutoRevert    bool          `envconfig:"FELIPE_AUTO_REVERT" default:"false"`
	Mention       string        `envconfig:"FELIPE_MENTION"`

	MergeMethod  string `envconfig:"FELIPE_MERGE_METHOD"`
	CommitAuthor string `envconfig:"FELIPE_COMMIT_AUTHOR"`

	PollInterval     time.Duration `envconfig:"FELIPE_POLL_INTERVAL" default:"30s" min:"1ms"`
	ChecksSettle     time.Duration `envconfig:"FELIPE_CHECKS_SETTLE" default:"30s" min:"0s"`
	DecideSchedule   string        `envconfig:"FELIPE_DECIDE_SCHEDULE" default:"0 9 * * *"`
	ResumeSchedule   string        `envconfig:"FELIPE_RESUME_SCHEDULE" default:"*/5 * * * *"`
	EscalateSchedule string        `envconfig:"FELIPE_ESCALATE_SCHEDULE" default:"*/15 * * * *"`

	Agent        string        `envconfig:"FELIPE_AGENT" private:"true"`
	AgentTimeout time.Duration `envconfig:"FELIPE_AGENT_TIMEOUT" default:"30m" min:"1ms"`
	GateSource   string        `envconfig:"FELIPE_GATE_SOURCE" private:"true"`

	WebhookURL    string `envconfig:"FELIPE_WEBHOOK_URL" private:"true"`
	WebhookFormat string `envconfig:"FELIPE_WEBHOOK_FORMAT" default:"slack"`
	JournalMaxMB  int    `envconfig:"FELIPE_JOURNAL_MAX_MB" default:"50" min:"1" max:"100000"`

	// Persona is the text of PersonaFile.
	Persona string `ignored:"true"`
	// AppKey is the text of AppKeyFile.
	AppKey string `ignored:"true"`
	// RepoRules are the entries of PolicyFile. For applies them.
	RepoRules []RepoRule `ignored:"true"`
	// Environ is the environment over the file, which also carries tokens, proxies and agents' keys.
	Environ []string `ignored:"true"`
	// ConfigFile is where the file was looked for. The default one need not exist.
	ConfigFile string `ignored:"true"`
	// CacheDir and StateDir are Felipe's own directories. Load does not create them.
	CacheDir, StateDir string `ignored:"true"`
}

// NeedQueue is for the commands that cannot work without a queue.
func (s *Settings) NeedQueue() error {
	if s.QueueRepo == "" {
		return errors.New("FELIPE_QUEUE_REPO is not set: give the repository that holds the queue's issues, " +
			"as owner/name, in the environment or in " + s.ConfigFile)
	}
	return nil
}

// HasModel reports whether a model is configured. Without one, the rules decide alone.
func (s *Settings) HasModel() bool {
	return s.LLMBaseURL != "" || s.LLMCommand != ""
}

// InRepos reports whether Felipe may act on the repository "owner/name".
// With neither FELIPE_REPOS nor a queue, it may act on none.
func (s *Settings) InRepos(repo string) bool {
	return matches(s.repoPatterns(), repo)
}

func matches(patterns []string, repo string) bool {
	for _, pattern := range patterns {
		if pull.MatchRepo(pattern, repo) {
			return repoName.MatchString(repo)
		}
	}
	return false
}

// repoPatterns is FELIPE_REPOS, or else all that the queue's owner has.
func (s *Settings) repoPatterns() []string {
	if owner, _, ok := strings.Cut(s.QueueRepo, "/"); ok && len(s.Repos) == 0 {
		return []string{owner + "/*"}
	}
	return s.Repos
}

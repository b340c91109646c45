package config

import (
	"net/url"
	"path"
	"regexp"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/mattn/go-shellwords"
	"github.com/robfig/cron/v3"
)

var (
	repoName    = regexp.MustCompile(`^\w[\w-]*/[\w.-]+$`)
	repoPattern = regexp.MustCompile(`^\w[\w-]*/[\w.*?\[\]^-]+$`)
	login       = regexp.MustCompile(`^\w[\w-]*(\[bot\])?$`)
	loginOrTeam = regexp.MustCompile(`^\w[\w-]*(\[bot\]|/[\w.-]+)?$`)
	sundayAs7   = regexp.MustCompile(`[\s,-]7(,\S*)?$`)
)

// check tidies the settings that are text, and refuses those that cannot work.
func (l *loader) check(s *Settings) {
	if s.QueueRepo != "" && !repoName.MatchString(s.QueueRepo) {
		l.refuse("FELIPE_QUEUE_REPO", "owner/name")
	}
	l.checkLabel("FELIPE_QUEUE_LABEL", s.QueueLabel)

	s.Repos = l.list("FELIPE_REPOS", s.Repos, "comma-separated owner/name, with wildcards only in the name", repoGlob)
	s.Repos = s.repoPatterns()
	s.Authors = l.list("FELIPE_AUTHORS", s.Authors, "comma-separated logins", mention(login))
	s.Operators = l.list("FELIPE_OPERATORS", s.Operators, "comma-separated logins", mention(login))
	s.Notify = l.list("FELIPE_NOTIFY", s.Notify, "comma-separated logins or org/team", mention(loginOrTeam))

	l.checkModel(s)
	l.checkPolicy(s)
	l.checkCommand("FELIPE_AGENT", s.Agent)
	l.checkSchedule("FELIPE_DECIDE_SCHEDULE", &s.DecideSchedule)
	l.checkSchedule("FELIPE_RESUME_SCHEDULE", &s.ResumeSchedule)
	l.checkSchedule("FELIPE_ESCALATE_SCHEDULE", &s.EscalateSchedule)

	l.checkURL("FELIPE_WEBHOOK_URL", s.WebhookURL)
	s.WebhookFormat = strings.ToLower(s.WebhookFormat)
	if s.WebhookFormat != "slack" && s.WebhookFormat != "ntfy" {
		l.refuse("FELIPE_WEBHOOK_FORMAT", "slack or ntfy")
	}
}

func (l *loader) checkModel(s *Settings) {
	const (
		baseURL = "FELIPE_LLM_BASE_URL"
		model   = "FELIPE_LLM_MODEL"
		key     = "FELIPE_LLM_API_KEY"
		command = "FELIPE_LLM_COMMAND"
	)
	l.checkURL(baseURL, s.LLMBaseURL)
	l.checkCommand(command, s.LLMCommand)
	if strings.ContainsFunc(s.LLMAPIKey, func(r rune) bool { return r > unicode.MaxASCII || unicode.IsControl(r) }) {
		l.refuse(key, "one line of ASCII: copy it again")
	}
	// With half a model, the rules would decide alone and the owner would never learn why.
	_, hasURL := l.vars[baseURL]
	_, hasModel := l.vars[model]
	_, hasCommand := l.vars[command]
	switch {
	case hasURL && hasCommand:
		l.addProblem(command, "and %s are both set: keep one", baseURL)
	case hasURL && !hasModel:
		l.addProblem(model, "is not set, and %s needs it", baseURL)
	case hasURL || hasCommand:
	case s.LLMModel != "":
		l.addProblem(baseURL, "is not set, and %s needs it (or %s)", model, command)
	case s.LLMAPIKey != "":
		l.addProblem(baseURL, "and %s are not set, and %s needs them", model, key)
	}
}

func (l *loader) checkURL(name, value string) {
	if u, err := url.Parse(value); value != "" &&
		(err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https") {
		l.refuse(name, "a URL that starts with https:// or http://")
	}
}

func (l *loader) checkCommand(name, value string) {
	parser := shellwords.NewParser()
	// The parser stops at a shell operator, and says where.
	words, err := parser.Parse(value)
	if value != "" && (err != nil || parser.Position >= 0 || len(words) == 0) {
		l.refuse(name, "claude, codex or one command with its quotes closed; "+
			"no shell runs it, so put | ; & < > and ( ) in a script")
	}
}

func (l *loader) checkLabel(name, value string) {
	// GitHub reads a comma in a label filter as "and".
	if utf8.RuneCountInString(value) > 50 || strings.ContainsAny(value, ",\n") {
		l.refuse(name, "one label of at most 50 characters, with no comma")
	}
}

func (l *loader) checkSchedule(name string, spec *string) {
	const want = `five cron fields such as "0 9 * * *", or "@every 5m"`
	fields := strings.Fields(*spec)
	*spec = strings.Join(fields, " ")
	if len(fields) == 1 && strings.Contains(*spec, "TZ=") { // the parser would panic
		l.refuse(name, want+", after the time zone")
		return
	}
	times, err := cron.ParseStandard(*spec)
	switch {
	case err != nil && len(fields) >= 5 && sundayAs7.MatchString(*spec):
		l.refuse(name, want+", where Sunday is 0 or SUN")
	case err != nil:
		l.refuse(name, want+" ("+err.Error()+")")
	case times.Next(time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)).IsZero(): // a leap year has every date
		l.refuse(name, "a date that exists")
	case strings.Contains(*spec, "@every "):
		// The parser takes a shorter or negative interval for one second.
		if d, _ := time.ParseDuration(fields[len(fields)-1]); d < time.Second {
			l.refuse(name, "an interval of 1s or more")
		}
	}
}

// A normaliser gives an item of a list its usual form, and reports whether it is valid.
type normaliser func(item string) (string, bool)

// list trims the items, drops the empty ones, and checks and normalises the rest.
func (l *loader) list(name string, items []string, want string, normalise normaliser) []string {
	var kept []string
	for _, item := range items {
		if strings.TrimSpace(item) == "" {
			continue
		}
		item, ok := normalise(strings.TrimSpace(item))
		if !ok {
			l.refuse(name, want)
		}
		kept = append(kept, item)
	}
	if len(kept) == 0 && len(items) > 0 {
		l.refuse(name, want)
	}
	return kept
}

func mention(form *regexp.Regexp) normaliser {
	return func(item string) (string, bool) {
		item = strings.TrimPrefix(item, "@")
		return item, form.MatchString(item)
	}
}

func repoGlob(item string) (string, bool) {
	_, err := path.Match(item, "")
	return item, err == nil && repoPattern.MatchString(item)
}

// pathGlob accepts the habits of .gitignore and CODEOWNERS, "/db/" for "db/**". It refuses the
// patterns that would parse and protect nothing, such as a list with the wrong separator.
func pathGlob(item string) (string, bool) {
	if strings.HasSuffix(item, "/") {
		item += "**"
	}
	item = strings.TrimPrefix(path.Clean(item), "/")
	stray := strings.ContainsAny(item, `;\"'`) || strings.ContainsFunc(item, unicode.IsSpace) ||
		strings.HasPrefix(item, "!")
	return item, !stray && doublestar.ValidatePattern(item)
}

// joinBraces puts back together a glob such as *.{pem,key}, which was split at its comma.
func joinBraces(items []string) []string {
	var joined []string
	for _, item := range items {
		last := len(joined) - 1
		if last >= 0 && strings.Count(joined[last], "{") > strings.Count(joined[last], "}") {
			joined[last] += "," + strings.TrimSpace(item)
		} else {
			joined = append(joined, item)
		}
	}
	return joined
}

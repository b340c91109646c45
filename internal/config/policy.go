package config

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"felipe/internal/plan"
	"felipe/internal/risk"
	"felipe/persona"
)

// For is the policy of the repository "owner/name". No loop reads these settings any other way.
func (s *Settings) For(repo string) plan.Policy {
	own := *s
	for _, rule := range s.RepoRules {
		if matches(rule.match, repo) {
			rule.applyTo(&own)
		}
	}
	return own.policy()
}

// alwaysProtected can mark any file as generated, and so take it out of a reader's sight.
var alwaysProtected = []string{"**/.gitattributes"}

func (s *Settings) policy() plan.Policy {
	name, address, _ := s.Committer()
	return plan.Policy{
		Policy: persona.Policy{
			ApproveMaxLines: s.ApproveMaxLines,
			ReviewMaxLines:  s.ReviewMaxLines,
			RebaseMaxLines:  s.RebaseMaxLines,
			SplitMinLines:   s.SplitMinLines,
			StaleAfter:      time.Duration(s.StaleDays) * 24 * time.Hour,
			ProtectedPaths:  slices.Concat(s.ProtectedPaths, alwaysProtected),
			RequireChecks:   s.RequireChecks,
		},
		Operators:     s.Operators,
		Advise:        s.Advise,
		Grace:         s.Grace,
		Merge:         s.Merge,
		ApprovedLabel: s.ApprovedLabel,
		SubmitReview:  s.SubmitReview,
		ChecksSettle:  s.ChecksSettle,
		MaxDecisions:  s.MaxDecisions,
		HoldLabels:    s.HoldLabels,
		Retest:        s.Retest,
		AutoRevert:    s.AutoRevert,
		Mention:       s.Mention,
		Uncounted: plan.Uncounted{
			Generated: slices.Contains(s.Uncounted, "generated"),
			Tests:     slices.Contains(s.Uncounted, "tests"),
			Docs:      slices.Contains(s.Uncounted, "docs"),
		},
		AllowRisks:  s.AllowRisks,
		MergeMethod: s.MergeMethod,
		Committer:   plan.Committer{Name: name, Address: address},
	}
}

var (
	uncountedKinds = []string{"generated", "tests", "docs"}
	// Some agents answer to a command, such as /fix, and not to their name.
	slashCommand = regexp.MustCompile(`^/[\w-]+$`)
)

// checkPolicy tidies and checks the settings that a repository can have its own values for.
func (l *loader) checkPolicy(s *Settings) {
	l.checkLabel("FELIPE_APPROVED_LABEL", s.ApprovedLabel)
	s.ProtectedPaths = l.list("FELIPE_PROTECTED_PATHS", joinBraces(s.ProtectedPaths),
		`comma-separated globs such as db/** or **/*.pem, with no leading !, and ? for a space, ; or \`, pathGlob)
	s.HoldLabels = l.list("FELIPE_HOLD_LABELS", unlessNone(s.HoldLabels),
		`comma-separated labels or globs such as hold or legal-*, with \ before a [ that is no set`, labelGlob)
	s.Uncounted = l.words("FELIPE_UNCOUNTED", s.Uncounted, uncountedKinds)
	s.AllowRisks = l.words("FELIPE_ALLOW_RISKS", s.AllowRisks, risk.Names())
	if s.Mention != "" && !slashCommand.MatchString(s.Mention) {
		name, ok := mention(loginOrTeam)(s.Mention)
		if !ok {
			l.refuse("FELIPE_MENTION", "one login, such as @claude, or one command, such as /fix")
		}
		s.Mention = "@" + name
	}
	l.checkCommits(s)
}

// words checks a list that is drawn from a few known words.
func (l *loader) words(name string, items, known []string) []string {
	want := "none, or any of " + strings.Join(known, ", ") + ", with commas between them"
	return l.list(name, unlessNone(items), want, func(item string) (string, bool) {
		item = strings.ToLower(item)
		return item, slices.Contains(known, item)
	})
}

// unlessNone reads "none" as the empty list, since an empty setting is refused.
func unlessNone(items []string) []string {
	if len(items) == 1 && strings.EqualFold(items[0], "none") {
		return nil
	}
	return items
}

func labelGlob(item string) (string, bool) {
	_, err := path.Match(item, "")
	return item, err == nil && !strings.ContainsFunc(item, unicode.IsControl)
}

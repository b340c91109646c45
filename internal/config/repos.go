package config

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"

	"felipe/internal/text"
)

// repoKeys are the settings that policy.toml may give a repository.
var repoKeys = strings.Fields(`
	approve_max_lines rebase_max_lines review_max_lines split_min_lines stale_days protected_paths require_checks
	max_decisions uncounted allow_risks hold_labels
	advise grace merge approved_label submit_review retest auto_revert mention merge_method commit_author`)

// A RepoRule is one [[repo]] entry of policy.toml.
type RepoRule struct {
	match  []string
	keys   []string
	values Settings // only the fields of the keys mean anything
}

// applyTo lays the entry over s, which must be a copy.
func (r RepoRule) applyTo(s *Settings) {
	protected := s.ProtectedPaths
	for _, key := range r.keys {
		field := settingOf(key).field.Index
		reflect.ValueOf(s).Elem().FieldByIndex(field).Set(reflect.ValueOf(r.values).FieldByIndex(field))
	}
	s.ProtectedPaths = slices.Concat(protected, r.values.ProtectedPaths) // an entry never lifts a protection
}

// Unmatched lists the names and globs in policy.toml that stand for none of these repositories.
func (s *Settings) Unmatched(repos []string) []string {
	var unmatched []string
	for _, rule := range s.RepoRules {
		for _, pattern := range rule.match {
			isMatched := slices.ContainsFunc(repos, func(repo string) bool { return matches([]string{pattern}, repo) })
			if !isMatched && !slices.Contains(unmatched, pattern) {
				unmatched = append(unmatched, pattern)
			}
		}
	}
	return unmatched
}

func settingOf(key string) setting { return lookup(prefix + strings.ToUpper(key)) }

// A table is a table of TOML. Its keys are checked against the settings, so that those are listed only once.
type table = map[string]any

// readPolicy reads policy.toml. Only the file that nobody named may be absent.
func (l *loader) readPolicy(s *Settings) {
	const name = "FELIPE_POLICY_FILE"
	file := l.path(name, s.PolicyFile)
	if s.PolicyFile == "" {
		file = filepath.Join(filepath.Dir(l.file), "policy.toml")
		if _, err := os.Lstat(file); l.file == "" || errors.Is(err, fs.ErrNotExist) {
			return
		}
	}
	content, err := ReadText(file, maxFileBytes)
	if err != nil {
		l.addProblem(name, "cannot be read: %v", err)
		return
	}
	rules, problems := parsePolicy(content)
	s.PolicyFile, s.RepoRules = file, rules
	for _, problem := range problems {
		l.addProblemAt(0, file+": "+problem)
	}
}

func parsePolicy(content string) (rules []RepoRule, problems []string) {
	var top table
	if err := toml.Unmarshal([]byte(content), &top); err != nil {
		problem := strings.TrimPrefix(err.Error(), "toml: ")
		if at, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ := at.Position()
			problem = fmt.Sprintf("line %d%s: %s", line, keyOnLine(content, line), problem)
		}
		return nil, []string{problem}
	}
	if len(top) > 0 && top["version"] != int64(1) {
		problems = append(problems, "version must be 1: start the file with the line version = 1")
	}
	for _, key := range slices.Sorted(maps.Keys(top)) {
		if key != "version" && key != "repo" {
			problems = append(problems, text.Head(key, 64)+" is not a key here: settings go under a line [[repo]]")
		}
	}
	entries, isList := top["repo"].([]any)
	if top["repo"] != nil && !isList {
		problems = append(problems, "repo must be written [[repo]], with two pairs of brackets")
	}
	for i, entry := range entries {
		keys, _ := entry.(table) // anything else has no match
		rule, found := parseRule(keys)
		rules = append(rules, rule)
		for _, problem := range found {
			problems = append(problems, fmt.Sprintf("[[repo]] number %d: %s", i+1, problem))
		}
	}
	return rules, problems
}

// keyOnLine names the key of a line that is no TOML, such as one whose value lacks its quotes.
func keyOnLine(content string, number int) string {
	lines := strings.Split(content, "\n")
	m := assignment.FindStringSubmatch(strings.TrimSpace(lines[min(max(number, 1), len(lines))-1]))
	if m == nil {
		return ""
	}
	return ", " + shownName(m[1])
}

// parseRule puts an entry's values through the checks of the settings.
func parseRule(entry table) (RepoRule, []string) {
	var rule RepoRule
	l := &loader{vars: map[string]variable{}, reported: map[string]bool{}}
	match, ok := listOf(entry["match"])
	if !ok || len(match) == 0 {
		l.addProblem("match", `must name the repositories, as in match = "acme/*"`)
	}
	l.vars["match"] = variable{value: strings.Join(match, ",")}
	rule.match = l.list("match", match, "owner/name, with wildcards only in the name", repoGlob)

	var renames []string
	for _, key := range slices.Sorted(maps.Keys(entry)) {
		if slices.Contains(repoKeys, key) {
			set := settingOf(key)
			l.assign(set, entry[key], reflect.ValueOf(&rule.values).Elem().FieldByIndex(set.field.Index))
			rule.keys, renames = append(rule.keys, key), append(renames, set.name+" ", key+" ")
		} else if key != "match" {
			l.addProblemAt(0, text.Head(key, 64)+" "+unknownKey(key))
		}
	}
	l.checkPolicy(&rule.values)
	asKeys := strings.NewReplacer(renames...)
	for i, problem := range l.problems {
		l.problems[i] = asKeys.Replace(problem)
	}
	return rule, l.problems
}

func unknownKey(key string) string {
	near, edits := nearest(prefix + strings.TrimPrefix(strings.ToUpper(key), prefix))
	nearKey := strings.ToLower(strings.TrimPrefix(near, prefix))
	switch allowed := slices.Contains(repoKeys, nearKey); {
	case allowed && edits <= 2:
		return "is not a key: did you mean " + nearKey + "?"
	case edits == 0:
		return "is the same for every repository: set " + near + " in the settings"
	}
	return "is not a key: docs/repositories.md lists them"
}

// assign sets a field to a value of TOML.
func (l *loader) assign(set setting, value any, field reflect.Value) {
	written := strings.TrimSpace(fmt.Sprint(value))
	l.vars[set.name] = variable{value: written}
	canonical, want := set.canonical(written)
	if want != "" {
		l.refuse(set.name, want)
		return
	}
	switch target := field.Addr().Interface().(type) {
	case *bool:
		*target = canonical == "true"
	case *int:
		*target, _ = strconv.Atoi(canonical)
	case *time.Duration:
		*target, _ = time.ParseDuration(canonical)
	case *string:
		if _, isText := value.(string); !isText || written == "" {
			l.refuse(set.name, "text in quotes")
		}
		*target = written
	case *[]string:
		items, ok := listOf(value)
		if !ok {
			l.refuse(set.name, `a list of texts in quotes, such as ["a", "b"]`)
		}
		*target = items
	}
}

// listOf reads a list of texts, or one text with commas as in the settings.
func listOf(value any) (items []string, ok bool) {
	if one, isText := value.(string); isText {
		return strings.Split(one, ","), true
	}
	values, ok := value.([]any)
	for _, v := range values {
		item, isText := v.(string)
		if !isText {
			return nil, false
		}
		items = append(items, item)
	}
	return items, ok
}

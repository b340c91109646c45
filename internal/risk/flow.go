package risk

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// A flow is a value that must not reach a call, whether directly or through variables.
type flow struct {
	what    string
	origins func(*source) []span  // in order
	sinks   func(*source) []match // each ends where the call's arguments begin
	life    int                   // for how many lines a variable is taken to hold the value

	// isPart, if set, matches what follows a variable when only a harmless part of it is used.
	isPart func(rest string) bool
	// interpolated means that a value counts in the middle of a string too.
	interpolated bool
}

// The ways in which a line gives a value a name.
var assignment = expression(
	`^\s*(?:[\w<>\[\].?*&]+\s+){0,4}?[$@]?(?:self\.|`+
		`this\.)?(\w+)(?:\s*,\s*\w+)?(?:\s*:\s*[\w<>\[\]&., ]+?)?\s*:?=(?:[^=>~]|$)`,
	`\{\s*(?:\w+:\s*)?(\w+)[\w\s,]*\}\s*=`,
	`\bas\s+(\w+)\s*:|(\w+)\s*\+=`,
	`\.(?:then|on|get)\(\s*(?:[^\s,()]+,\s*)?(?:(?:async\s*)?\(?(\w+)\)?\s*=>|function\s*\((\w+))`,
)

func (f flow) find(s *source) []hit {
	if s.language == prose {
		return nil
	}
	sinks := f.sinks(s)
	if len(sinks) == 0 {
		return nil
	}
	origins := f.origins(s)
	if len(origins) == 0 {
		return nil
	}
	holds := map[string]int{} // a variable, and the index of the line that gave it the value
	carries := func(code span, now int) bool {
		if overlaps(origins, code) {
			return true
		}
		text := blankStrings(code.of(s.code), f.interpolated)
		for word := range words(text) {
			since, held := holds[word.of(text)]
			isField := word.start > 0 && text[word.start-1] == '.' && !isOwnField(text[:word.start])
			if held && now-since <= f.life && !isField && (f.isPart == nil || !f.isPart(text[word.end:])) {
				return true
			}
		}
		return false
	}

	var hits []hit
	for i, l := range s.lines {
		for ; len(sinks) > 0 && sinks[0].end <= l.end; sinks = sinks[1:] {
			if carries(statementFrom(s.code, sinks[0].end-1), i) && !isInMessage(s, sinks[0].start) {
				hits = append(hits, hit{span: sinks[0].span, what: f.what})
			}
		}
		if carries(statementFrom(s.code, l.start), i) && !isFunction(s, l) {
			for _, groups := range assignment().FindAllStringSubmatch(s.lineAfter(l.start), -1) {
				holds[cmp.Or(groups[1:]...)] = i
			}
		}
	}
	return hits
}

func isOwnField(before string) bool {
	return strings.HasSuffix(before, "self.") || strings.HasSuffix(before, "this.")
}

func isFunction(s *source, l line) bool {
	code := s.lineAfter(l.start)
	return containsAny(code, "=> {", "function") && !containsAny(code, ".then(", ".on(", ".get(")
}

func firstGroup(re *regexp.Regexp, text string) string {
	for i, group := range re.FindStringSubmatch(text) {
		if i > 0 && group != "" {
			return group
		}
	}
	return ""
}

// statementFrom returns the code from an offset to the end of the line on which its brackets are closed.
func statementFrom(code string, start int) span {
	const longest = 600
	text := following(code, start, longest)
	depth := 0
	for i := range len(text) {
		switch text[i] {
		case '(', '[', '{':
			depth++
		case ')', ']', '}':
			depth--
			if depth == 0 && text[0] == '(' {
				return span{start, start + i}
			}
		case '\n':
			if depth <= 0 && !strings.HasSuffix(text[:i], "=") && !togglesString(text[:i]) {
				return span{start, start + i}
			}
		}
	}
	return span{start, start + len(text)}
}

// blankStrings blanks what stands in quotes, but for a string that starts with a variable, as a shell's does.
// It can also keep what is put into the middle of a string, in braces or after a dollar sign.
func blankStrings(code string, keepInterpolated bool) string {
	text := []byte(code)
	var quote byte
	inBraces, inName := false, false
	for i, c := range text {
		inBraces = c == '{' || inBraces && c != '}'
		inName = c == '$' || inName && isWordByte(c)
		switch {
		case c == quote || c == '\n':
			quote = 0
		case quote != 0 && !(keepInterpolated && (inBraces || inName)):
			text[i] = ' '
		case quote == 0 && (c == '"' || c == '\'' || c == '`') && !strings.HasPrefix(code[i+1:], "$"):
			quote, inBraces = c, false
		}
	}
	return string(text)
}

func spansOf(matches []match) []span {
	spans := make([]span, len(matches))
	for i, m := range matches {
		spans[i] = m.span
	}
	return spans
}

// runs matches a call that runs its argument as code. A method of the same name, as a regular expression has, is not.
var runs = newPattern(
	`(?:^|[^\w.>:$-])(?:eval|exec|execSync|Function|system|shell_exec|(?:instance|class|module)_eval)\s*\(`,
	`\b(?:window|globalThis|global|Kernel|builtins|[eE]ngine)\.(?:eval|exec)\(`,
	`\b(?:child_process['")]*|cp)\.exec(?:Sync)?\(`,
	`\bvm['")]*\.runIn\w+\(|\bos\.(?:system|popen)\(|\bAssembly\.Load\(|\b(?:pickle|marshal)\.loads\(`,
	`\bgetRuntime\(\)\.exec\(|\bvm\.Script\(|\bCode\.eval_string\(|\bloadstring\(`,
	`"(?:cmd|powershell|pwsh)(?:\.exe)?",`,
	`‹q›[\w/]*(?:sh|python\d?|node|ruby|perl)‹q›(?:,\s*\[?|\)\s*\.args?\(\[?)‹q›-[ce]‹q›[,)]`,
	`\b(?:(?:ba|z)?sh\s+-c|python\d?\s+-c|node\s+-e)\s+"`,
	`,\s*eval\)\(|\b(?:setTimeout|setInterval)\((?:atob|unescape)\(|\bimport\(‹q›data:`,
	`(?:^|[\s;&|])(?:eval|instance_eval|(?i:iex|Invoke-Expression)) +[\w"$(]`,
)

// Calls that run their argument only if the rest of the statement says so.
var (
	mayRun    = newPattern(`\bsubprocess\.\w+\(|\bspawn(?:Sync)?\(`, `\b((?:echo|printf)\s)[^\n|]*\|`, `\.Stdin\s*=`)
	runsShell = expression(`\bshell\s*(?:=\s*True|:\s*true)|\|\s*` + interpreter)
	isShell   = expression(`command(?:context)?\((?:\w+,\s*)?"[\w/]*sh"`)
)

func findRuns(s *source) []match {
	found := runs.find(s, s.code)
	for _, m := range mayRun.find(s, s.code) {
		m.span = m.group
		statement := statementFrom(s.code, m.start).of(s.code)
		feedsShell := s.code[m.start] == '.' && isShell().MatchString(s.around(m.start))
		if feedsShell || containsAny(statement, "sh", "python", "node") && runsShell().MatchString(statement) {
			found = append(found, m)
		}
	}
	slices.SortFunc(found, func(a, b match) int { return a.end - b.end })
	return found
}

package risk

import (
	"maps"
	"path"
	"slices"
	"strings"
)

const (
	testCommand = `(?:\b(?:(?:npm|pnpm|yarn|bun|deno|turbo|nx|composer)(?: +[\w@/=.-]+){0,3}? +test[\w:-]*|` +
		`(?:go|GO\)|cargo|dotnet|swift|mix|dart|flutter|rails|rake|bazel|playwright|sbt|just|ng|zig build|manage\.py|` +
		`artisan) +(?:test|nextest|spec)|(?:make|MAKE\)) +(?:[\w-]*test[\w-]*|check)|` +
		`(?:mvnw?|gradlew?|xcodebuild)\b[^\n|;&]*? (?:test|verify|check)|` +
		`pytest|unittest|tox|nox|jest|vitest|mocha|rspec|phpunit|ctest|bats|gotestsum|cypress run|node --test)|` +
		`\./[\w/-]*tests?\.sh)(?:[ \t"']|$)`
	// itsArguments may end in a pipe, as into tee.
	itsArguments = `(?:[^\n;&|]|>&\d|\|[^|\n])*`
	succeeds     = `\s*(?:(?:/bin/)?true\b|:|exit 0)`
	onlySays     = `echo\b(?:[^\n;&]|>&\d)*`
	// oneTestFile is no pattern for many, as a folder of built files has.
	oneTestFile = `[\w<>/.-]*(?:\w\.(?:test|spec)\.\w+|\btest_\w+\.py)`
)

// Rules for scripts, manifests and CI.
var commandRules = []rule{
	{what: cannotFail, pattern: newPattern(
		testCommand+itsArguments+`(?:\|\|\s*`+onlySays+`$|(?:\|\||;)`+succeeds+`)`,
		testCommand+itsArguments+`\|\|\s*\{\s*(?:`+onlySays+`[;\n]\s*)+(?:`+succeeds+`;?\s*)?\}`,
		`\b(?:pytest|jest|vitest|mocha|rspec|(?:npm|go|cargo) test)(?:\|\||;)`+succeeds,
		`"test[\w:-]*"\s*:\s*"[^\n]*(?:\|\||;)`+succeeds+`\s*"`,
	), harmless: isNoTestRun},
	{what: cannotFail, pattern: newPattern(
		testCommand + `[^\n;&|]*\s*^exit 0`,
	), harmless: func(s *source, m match) bool {
		start := following(s.text, 0, maxWindow)
		return path.Ext(s.path) != ".sh" || stopsOnError().MatchString(start) || isNoTestRun(s, m)
	}},
	{what: cannotFail, pattern: newPattern(
		`\bcatchError\(buildResult:\s*["']SUCCESS[^{}]*\{[^{}]*`,
	), harmless: func(s *source, m match) bool { return !runsTests(m.of(s.code)) }},
	{what: cannotFail, pattern: newPattern(`\bset \+e\b`), harmless: func(s *source, m match) bool {
		rest := following(s.code, m.end, reach)
		keepsResult := containsAny(rest, "$?", "PIPESTATUS", "exit 1", "if ")
		return !runsTests(rest) || keepsResult || !strings.Contains(rest, "exit 0")
	}},
	{what: cannotFail, pattern: newPattern(`(?:\t|  )@?-@?[^\s-][^\n]*`), harmless: func(s *source, m match) bool {
		isMakefile := containsAny(baseName(s.path), "makefile", "justfile") || path.Ext(s.path) == ".mk"
		return !isMakefile || !runsTests(m.of(s.code))
	}},
	{what: cannotFail, pattern: newPattern(
		`\b(?:continue-on-error|continueOnError|allow_failure|soft_fail|ignore_error):\s*true\b`,
		`\bif:\s*(?:\$\{\{\s*)?false\b`,
	), harmless: func(s *source, m match) bool { return !runsTests(stepAround(s, m)) }},
	{what: cannotFail, pattern: newPattern(
		`<(?:testFailureIgnore|skipTests|maven\.test\.skip)>\s*true|-Dmaven\.test\.failure\.ignore\b`,
		`\b(?:test|Test\b)[^{}\n]*\{[^{}]*\bignoreFailures\s*=?\s*true|\btest\.ignoreFailures\s*=\s*true`,
		`^test\s*\{\s*enabled\s*=\s*false|\btest\.enabled\s*=\s*false`,
		`^ignore_outcome\s*=\s*(?i:true)|^commands\s*=\s*-\s*pytest\b`,
		`\bmvnw?\b[^\n]* (?:test|verify)\b[^\n]* -D(?:skipTests|maven\.test\.skip)`,
	)},
	// A build that is new, or that only makes an image, never ran them.
	{what: skipsTests, pattern: newPattern(
		` -D(?:skipTests|maven\.test\.skip)`, `\bgradlew?\b[^\n]* -x test\b`,
	), harmless: func(s *source, _ match) bool { return s.isNew || strings.Contains(baseName(s.path), "dockerfile") }},
	{what: skipsTests, pattern: newPattern(
		`--deselect\b|\b(?:pytest|addopts)\b[^\n]*[\s"'](?:-k[ =]\\?["']not\s|--ignore[= ]\S*test_)`,
		`\b(?:go|cargo) test\b[^\n]*\s--?skip[ =]`,
	)},
	{what: skipsTests, pattern: newPattern(
		`\b(?:testPathIgnorePatterns|testIgnore|collect_ignore)\b(?:[^\]\n]*?|[^\n]*\[[^\]]*?)[\s"'=]` + oneTestFile,
	)},
	{what: skipsTests, pattern: newPattern(
		`\bexclude:\s*\[[^\]]*?["']` + oneTestFile,
	), harmless: func(s *source, _ match) bool { return !strings.HasPrefix(baseName(s.path), "vite") }},
}

var (
	testRun      = expression(testCommand)
	stopsOnError = expression(`(?:\bset|\A#!.*)\s-[a-z]*e|\berrexit\b`)
	installs     = expression(`\b(?:install|add|uninstall|rm|which|command -v|pkill|grep)\b`)
)

func runsTests(code string) bool {
	for row := range strings.Lines(code) {
		if at := testRun().FindStringIndex(row); at != nil && !installs().MatchString(row[:at[0]]) {
			return true
		}
	}
	return false
}

func isNoTestRun(s *source, m match) bool {
	before := s.lineBefore(m.start)
	return installs().MatchString(before[strings.LastIndexAny(before, ";&")+1:]) ||
		containsAny(m.of(s.code), "--version", "--clearCache", "--collect-only")
}

// stepAround returns the step or the job, in YAML, that a key belongs to.
func stepAround(s *source, m match) string {
	const mostLines = 60
	at := s.lineAt(m.start)
	depth := m.start - s.lines[at].start
	isOutside := func(i int) bool {
		code := following(s.lines[i].of(s.code), 0, lookAround)
		return strings.TrimSpace(code) != "" && indentOf(code) < depth
	}
	first := at
	for first > max(0, at-mostLines) && !isOutside(first) {
		first--
	}
	last := at
	for last+1 < min(len(s.lines), at+mostLines) && !isOutside(last+1) {
		last++
	}
	return s.code[max(s.lines[first].start, m.start-maxWindow/4):min(s.lines[last].end, m.end+maxWindow/4)]
}

var (
	testScript  = newPattern(`"test[\w:-]*"\s*:\s*"((?:[^"\\]|\\.)*)"`)
	doesNothing = expression(`^\s*(?:true|:|exit 0\b.*|echo\b[^&|;]*(?:(?:&&|;)\s*(?:exit \d|true))?)?\s*$`)
	runsBuild   = expression(
		`(?i)(?:^|/)(?:makefile|justfile|jenkinsfile|\.gitlab-ci\.yml)$|^\.(?:github/workflows|circleci)/`)
)

// removedTestCommands finds a package's test script that comes to do nothing, and CI that stops running tests.
func removedTestCommands(edits []edit) []Finding {
	var emptied, dropped []Finding
	isReplaced := false
	for _, e := range edits {
		if baseName(e.Path) == "package.json" && !e.Deleted && emptiesTestScript(e) {
			emptied = append(emptied, Finding{Signal: WeakenedTests, Path: e.Path, What: cannotFail})
		}
		if !runsBuild().MatchString(e.Path) && (path.Ext(e.Path) != ".sh" || e.Deleted) {
			continue
		}
		_, adds := changedTestCommand(e.after)
		isReplaced = isReplaced || adds
		l, removes := changedTestCommand(e.before)
		if removes && !runsTests(e.after.code) && !delegates(e.after, l.block) {
			dropped = append(dropped, e.before.finding(WeakenedTests, hit{span: l.span, what: "stops running tests"}))
		}
	}
	if isReplaced {
		return emptied
	}
	return append(emptied, dropped...)
}

func emptiesTestScript(e edit) bool {
	before, after := testScripts(e.before), testScripts(e.after)
	for name, works := range after {
		if before[name] && !works {
			return true
		}
	}
	return before["test"] && !slices.Contains(slices.Collect(maps.Values(after)), true)
}

// testScripts says of each test script in a package.json whether it does anything.
func testScripts(s *source) map[string]bool {
	scripts := map[string]bool{}
	for _, m := range testScript.find(s, s.code) {
		name, _, _ := strings.Cut(m.of(s.code)[1:], `"`)
		scripts[name] = !doesNothing().MatchString(m.group.of(s.code))
	}
	return scripts
}

var runsScript = expression(`\b(?:make|just|task|(?:npm|pnpm|yarn) run)\s+(?:ci|check|verify|all)\b|\.sh\b`)

// delegates reports whether a run of changed lines calls a script, which may run the tests in their place.
func delegates(s *source, block int) bool {
	return slices.ContainsFunc(s.lines, func(l line) bool {
		return l.block == block && runsScript().MatchString(s.lineAfter(l.start))
	})
}

func changedTestCommand(s *source) (line, bool) {
	for _, l := range s.lines {
		if l.block != 0 && runsTests(s.lineAfter(l.start)) {
			return l, true
		}
	}
	return line{}, false
}

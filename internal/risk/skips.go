package risk

import (
	"path"
	"slices"
	"strings"
)

const (
	skipsTests = "skips or focuses tests"
	cannotFail = "makes a test command unable to fail"

	testCommand = `(?:\b(?:(?:npm|pnpm|yarn|bun|deno|turbo|nx|composer)(?: +[\w@/=.-]+){0,3}? +test[\w:-]*|` +
		`(?:go|cargo|dotnet|swift|mix|dart|flutter|rails|rake|bazel|playwright|sbt|just|zig build|manage\.py|artisan)` +
		` +(?:test|nextest|spec)|(?:make|\$\(MAKE\)) +(?:[\w-]*test[\w-]*|check)|(?:mvnw?|gradlew?|xcodebuild)\b[^\n|;&]*? (?:test|verify|check)|` +
		`pytest|unittest|tox|nox|jest|vitest|mocha|rspec|phpunit|ctest|gotestsum|cypress run|node --test)|` +
		`\./[\w/-]*tests?\.sh)(?:[ \t"']|$)`
)

// Rules for the files that hold tests.
var skipRules = []rule{
	{what: skipsTests, pattern: newPattern(
		`\b(?:it|test|describe|context|suite|specify)(?:\.\w+)?(?:\.|\[["'])(?:skip|only|fixme|failing)["'\]]*(?:\.each\b|\s*\(\s*‹q›|\(\))`,
		`\b(?:it|test|describe|context|suite)\.only\b`,
		`^\s*(?:RSpec\.)?(?:x(?:it|test|describe|context|specify|scenario)|f(?:it|describe|context))(?:\.each\b|[ (]\s*(?:‹q›|[A-Z]))`,
		`\b(?:it|test|describe|context)\b[^\n]*‹q›,\s*(?:\{\s*)?(?:(?:skip|only|focus):\s*(?:true|‹q›)|:(?:skip|focus)\b)`,
	)},
	{what: skipsTests, pattern: newPattern(
		`\bmark\.(?:skip|xfail)\b|@(?:unittest\.)?(?:skip|expectedFailure)\b|\b(?:skipif|skipIf)\(\s*(?i:true)\b`,
		`^\s*@(?:[\w.]+\.)?(?:Disabled|Ignore)\b|@Test\s*\([^)]*enabled\s*=\s*false|@Test\([^\n]*\.disabled\(`,
		`#\[ignore\b|\[(?:\w+,\s*)*Ignore\b|\[(?:Fact|Theory)\s*\([^\n]*\bSkip\s*=`,
		`\bTEST(?:_[FP])?\([^)]*\bDISABLED_|^\s*@tag\s+:skip\b|^//go:build ignore`,
	)},
	{what: skipsTests, pattern: newPattern(
		`\b(?:t|b|tb|T\(\))\.Skip(?:f|Now)?\(|\b(?:pytest\.(?:skip|xfail)|self\.skipTest|(?:this|t|ctx)\.skip)\(`,
		`\braise\s+(?:unittest\.)?SkipTest\b|\bmarkTest(?:Skipped|Incomplete)\(|\bGTEST_SKIP\(|\bXCTSkip\(`,
		`\bAssert\.(?:Ignore|Inconclusive|Skip)\(|^[ \t]*(?:skip|pending)(?:[ (]+["']|[ \t]*$)`,
	), harmless: func(s *source, m match) bool { return isConditional(s, m) && isInNewTest(s, m) }},
	{what: skipsTests, pattern: newPattern(
		`\b(?:skipif|skipIf|skipUnless|runIf|XCTSkipIf|XCTSkipUnless|assumeTrue|assumeFalse)\(|@Disabled(?:On|If|For)\w*`,
		`\b(?:it|test|describe)\.skip\(\s*[\w!(]`,
	), harmless: isInNewTest},
	{what: "ends a test before it checks anything", pattern: newPattern(
		`(?:\b(?:it|test)\(‹q›[^\n]*\{|\bfunc Test[^\n]*\{|\bdef test_[^\n]*:)\s*\n\s*return;?[ \t]*$`,
	)},
}

// Rules for scripts, manifests and CI.
var commandRules = []rule{
	{what: cannotFail, pattern: newPattern(testCommand+`[^\n;&|]*(?:>&\d[^\n;&|]*)?\|\|\s*(?:true\b|:|exit 0|echo\b[^\n;&]*$)`,
		`\b(?:pytest|jest|vitest|test|rspec)\|\|\s*true`,
	), harmless: isNoTestRun},
	{what: cannotFail, pattern: newPattern(testCommand+`[^\n;&|]*;\s*(?:true|exit 0)\b`,
		`\b(?:pytest|jest|vitest|mocha|rspec|(?:npm|go|cargo) test);\s*(?:true|exit 0)\b`,
	), harmless: isNoTestRun},
	{what: cannotFail, pattern: newPattern(`\t@?-@?[^\s-][^\n]*`), harmless: func(s *source, m match) bool {
		isMakefile := strings.Contains(baseName(s.path), "makefile") || path.Ext(s.path) == ".mk"
		return !isMakefile || !runsTests(m.of(s.code))
	}},
	{what: cannotFail, pattern: newPattern(
		`\b(?:continue-on-error|continueOnError|allow_failure|soft_fail):\s*true\b|\bif:\s*(?:\$\{\{\s*)?false\b`,
	), harmless: func(s *source, m match) bool { return !runsTests(stepAround(s, m)) }},
	{what: cannotFail, pattern: newPattern(
		`<(?:testFailureIgnore|skipTests|maven\.test\.skip)>\s*true|-Dmaven\.test\.failure\.ignore\b`,
		`\b(?:test|Test\b)[^{}\n]*\{[^{}]*\bignoreFailures\s*=?\s*true|\btest\.ignoreFailures\s*=\s*true`,
		`\bmvnw?\b[^\n]* (?:test|verify)\b[^\n]* -D(?:skipTests|maven\.test\.skip)`,
	)},
	{what: skipsTests, pattern: newPattern(
		`--deselect\b|\bpytest\b[^\n]*\s(?:-k[ =]\\?["']not\s|--ignore[= ]\S*test_)|\b(?:go|cargo) test\b[^\n]*\s--?skip[ =]`,
	)},
}

var (
	testRun     = expression(testCommand)
	installs    = expression(`\b(?:install|add|uninstall|rm|which|command -v|pkill|grep)\b`)
	opensBranch = expression(`\b(?:if|unless|else|elif|except|catch|case|guard|rescue|default)\b`)
)

func findDisabledTests(s *source) []hit {
	if holdsTests(s) {
		return slices.Concat(applyRules(s, skipRules), applyRules(s, commandRules))
	}
	return applyRules(s, commandRules)
}

// holdsTests reports whether a file may hold tests. Rust keeps them beside the code.
func holdsTests(s *source) bool {
	return s.isTest || path.Ext(s.path) == ".rs"
}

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
	return installs().MatchString(before[strings.LastIndexAny(before, ";&")+1:])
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

// isConditional reports whether a skip stands in a branch, as one does for a missing tool or another system.
func isConditional(s *source, m match) bool {
	at := s.lineAt(m.end)
	before := s.code[max(s.lines[max(0, at-1)].start, m.start-lookAround):m.start]
	return opensBranch().MatchString(withoutStrings(before + s.lineAfter(m.start)))
}

// isInNewTest reports whether a skip comes with the test that it guards, so that no test runs less than it did.
func isInNewTest(s *source, m match) bool {
	const mostLines = 40
	at := s.lineAt(m.end)
	block := s.lines[at].block
	for _, l := range s.lines[max(0, at-mostLines):min(len(s.lines), at+mostLines)] {
		if block != 0 && l.block == block && declaresFunction().MatchString(s.lineAfter(l.start)) {
			return true
		}
	}
	return false
}

var declaresFunction = expression(testDeclaration, `^\s*(?:async\s+)?(?:def|func|fn|function|class|import)\s`)

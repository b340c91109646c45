package risk

import (
	"path"
	"strings"
)

const (
	skipsTests = "skips or focuses tests"
	cannotFail = "makes a test command unable to fail"
)

// Rules for the files that hold tests.
var skipRules = []rule{
	{what: skipsTests, pattern: newPattern(
		`\b(?:it|test|describe|context|suite|specify)(?:\.\w+)?(?:\.|\[["'])(?:skip|only|fixme|`+
			`fail(?:s|ing))["'\]]*(?:\.each\b|\s*\(\s*‹q›|\(\))`,
		`\b(?:it|test|describe|context|suite)\.only\b|^\s*x(?:it|test|describe)\(`,
		`\b(?:it|test)\.todo\(‹q›[^\n]*‹q›,\s*(?:async|\(|function)`,
		`^\s*(?:RSpec\.)?(?:x(?:it|test|describe|context|specify|scenario)|f(?:it|describe|context))(?:\.each\b|`+
			`[ (]\s*(?:‹q›|[A-Z]))`,
		`\b(?:it|test|describe|context)\b[^\n]*‹q›,\s*(?:\{\s*)?(?:(?:skip|only|focus):\s*(?:true|‹q›)|`+
			`:(?:skip|focus)\b)`,
		`\b[FPX](?:Describe(?:Table)?|Context|When|It|Entry)\(‹q›`, // Ginkgo
	)},
	{what: skipsTests, pattern: newPattern(
		`\bmark\.(?:skip|xfail)\b|@(?:unittest\.)?(?:skip|expectedFailure)\b|\b(?:skipif|skipIf)\(\s*(?i:true)\b`,
		`(?:^\s*|@Test\s+)@(?:[\w.]+\.)?(?:Disabled|Ignore)\b`,
		`@Test\s*\([^)]*enabled\s*=\s*false|@Test\([^\n]*\.disabled\(`,
		`#\[ignore\b|\[(?:\w+,\s*)*Ignore\b|\[(?:Fact|Theory)\s*\([^\n]*\bSkip\s*=`,
		`\bTEST(?:_[FP])?\([^)]*\bDISABLED_|^\s*@tag\s+:skip\b|\b__test__\s*=\s*False|\},\s*skip:\s*(?:true|["'])`,
	)},
	{what: skipsTests, pattern: newPattern(
		`\b(?:t|b|tb|T\(\))\.Skip(?:f|Now)?\(|\b(?:pytest\.(?:skip|xfail)|self\.skipTest|(?:this|t|ctx)\.skip)\(`,
		`\braise\s+(?:unittest\.)?SkipTest\b|\bmarkTest(?:Skipped|Incomplete)\(|\bGTEST_SKIP\(|\bXCTSkip\(`,
		`\bAssert\.(?:Ignore|Inconclusive|Skip)\(|^[ \t]*(?:skip|pending)(?:[ (]+["']|[ \t]*$)`,
	), harmless: func(s *source, m match) bool { return isConditional(s, m) && isInNewTest(s, m) }},
	{what: skipsTests, pattern: newPattern(
		`\b(?:skipif|skipIf|skipUnless|runIf|XCTSkipIf|XCTSkipUnless|assumeTrue|assumeFalse)\(|`+
			`@Disabled(?:On|If|For)\w*`,
		`\b(?:it|test|describe)\.skip\(\s*[\w!(]`,
		`[?:]\s*(?:it|test|describe)\.skip\s*(?::[^\n()]*)?\)\(`,
		`#\[cfg_attr\([^\n]*,\s*ignore\b|^\s*if\s*\(?(?:false|False)\)?\s*[{:][ \t]*$`,
	), harmless: isInNewTest},
	{what: "ends a test before it checks anything", pattern: newPattern(
		`(?:\b(?:it|test)\(‹q›[^\n]*\{|\bfunc Test[^\n]*\{|` +
			`\bdef test_[^\n]*:)\s*\n\s*(?:if\b[^\n]*?[:{)]\s*)?return;?[ \t]*$`,
	), harmless: func(s *source, m match) bool { return isConditional(s, m) && isInNewTest(s, m) }},
	{what: "keeps a test from failing", pattern: newPattern(
		`\b(?:expect\(|assert)[^\n]*\n\s*\}\s*catch\s*(?:\([^)]*\)\s*)?\{\s*\}`,
		`assert[^\n]*\n\s*except(?: AssertionError| Exception)?(?: as \w+)?:\s*pass\b`,
		`\bm\.Run\(\)\s*\n\s*os\.Exit\(0\)`,
	)},
}

var (
	opensBranch = expression(`\b(?:if|unless|else|elif|except|catch|case|guard|rescue|default)\b`)
	// It is a comment, and so is looked for in the text.
	neverBuilt = newPattern(`^//go:build (?:ignore|never|skip\w*|disabled?)$`)
)

func findDisabledTests(s *source) []hit {
	hits := applyRules(s, commandRules)
	if !holdsTests(s) {
		return hits
	}
	if strings.HasSuffix(s.path, "_test.go") {
		for _, m := range neverBuilt.find(s, s.text) {
			hits = append(hits, hit{span: m.span, what: skipsTests, key: s.path})
		}
	}
	return append(hits, applyRules(s, skipRules)...)
}

// holdsTests reports whether a file may hold tests. Rust keeps them beside the code, and an annotation marks one
// whatever its file is called.
func holdsTests(s *source) bool {
	return s.isTest || path.Ext(s.path) == ".rs" ||
		s.language == cLike && containsAny(s.code, "@Test", "[Fact", "[Theory", "[Test]", "[TestMethod]")
}

// isConditional reports whether a skip stands in a branch, as one does for a missing tool or another system.
func isConditional(s *source, m match) bool {
	last := s.lineAt(m.end)
	from := max(s.lines[max(0, last-1)].start, m.end-lookAround)
	return opensBranch().MatchString(blankStrings(s.code[from:m.end]+s.lineAfter(m.end), false))
}

// isInNewTest reports whether a skip comes with the test that it guards, so that no test runs less than it did.
func isInNewTest(s *source, m match) bool {
	const mostLines = 40
	at := s.lineAt(m.end)
	block := s.lines[at].block
	if title := testTitle().FindStringSubmatch(s.lineAfter(s.lines[at].start)); title != nil {
		return block != 0 && !strings.Contains(s.other.text, title[1])
	}
	for _, l := range s.lines[max(0, at-mostLines):min(len(s.lines), at+mostLines)] {
		if block != 0 && l.block == block && declaresFunction().MatchString(s.lineAfter(l.start)) {
			return true
		}
	}
	return false
}

// testTitle is that of a test whose skip is part of its declaration: it.skipIf(…)("title", …).
var testTitle = expression(`\)\((‹q›.+‹q›),`)

var declaresFunction = expression(testDeclaration, `^\s*(?:async\s+)?(?:def|func|fn|function|class|import)\s`)

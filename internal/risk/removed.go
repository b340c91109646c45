package risk

import (
	"path"
	"slices"
	"strings"

	"felipe/internal/filekind"
)

const testDeclaration = `^\s*(?:[xf]?(?:it|test|specify|scenario)(?:\.\w+)*(?:\(|\s+["'])|(?:async\s+)?def\s+test|` +
	`func\s+(?:\([^)]*\)\s*)?(?:Test|test|Fuzz)|t\.Run\(|@(?:Parameterized)?Test\b|#\[(?:\w+::)?(?:rs)?test\b|` +
	`\[(?:Fact|Theory|Test|TestMethod|TestCase)\b|(?:public\s+)?function\s+test|TEST(?:_F|_P|_CASE)?\(|@test\s)`

var (
	declaresTest = expression(testDeclaration)
	assertion    = expression(
		`\b(?:_?assert\w*|XCTAssert\w*|\w*Assert\w*|(?:EXPECT|ASSERT)_\w+|REQUIRE\w*|CHECK\w*|refute\w*)\b\s*[^\s=,;}]`,
		`\b(?:expect|verify|check|ensure|must)\w*(?:\.\w+)?\s*[({]|\bExpect\(|\brequire\.[A-Z]|\b(?:t|tb)\.(?:Error|Fatal|Fail|is|deepEqual)`,
		`\.(?:should|Should\w*|must_\w+)\b|\bshould[A-Z]\w*|\bpytest\.raises\b|\bis_expected\b`)
	// An assertion that cannot fail, or a line that only looks like one.
	emptyAssertion = expression(
		`(?i)assert(?:[._]?(?:is)?(?:true|ok|that))?!?[ (]+(?:t,\s*)?(?:true|1)\s*(?:[,)]|$|==\s*(?:true|1)\b)`,
		`(?i)assert[._]?(?:are)?eq\w*!?\((?:t,\s*)?(?:true,\s*true|1,\s*1)\s*[,)]|\bexpect\((?:true|1)\)`,
		`^\s*(?:import|from|use|using|#include)\s|\brequire\(|^\s*"[\w./-]+"\s*$`)
	rustTest = expression(`#\[(?:\w+::)?(?:rs)?test\b|^\s*assert\w*!`)

	declaredName = newPattern(
		`\b(?:func(?:tion)?|def|class|type|fn|fun|struct|interface|enum|module|export\s+(?:const|let|var))\s+`+
			`(?:\([^)\n]*\)\s*|self\.)?(\w+)`,
		`\bpublic\s[\w<>\[\] ]*?(\w+)\(`)
	testAffix = expression(`^tests?_|[._-]?(?:unit)?(?:tests?|spec)$`)
)

// Words that say nothing of what a test is about.
var commonWords = strings.Fields(`and any assert async await bool class const def else err error expect false for
	from func function got import int len let new nil none not null public result return self static str string test
	this true type value var void want with`)

// A changedBlock is what one run of changed lines does to a file's tests.
type changedBlock struct {
	edit    edit
	first   line // the first check that it removes
	removed int  // tests and assertions, less those that only move
	added   int
	names   []string // in the lines that it removes
}

// removedTests finds tests and assertions that go with nothing in their place, while the code that they test stays.
func removedTests(edits []edit) []Finding {
	findings := removedTestCommands(edits)
	var bare []*changedBlock
	gained := 0
	for _, b := range changedBlocks(edits) {
		gained += max(0, b.added-b.removed)
		if b.removed > 0 && b.added == 0 {
			bare = append(bare, b)
		}
	}
	if len(bare) == 0 {
		return findings
	}
	gone := goneNames(edits)
	lost := 0
	var unexplained []Finding
	for _, b := range bare {
		if gone[subjectOf(b.edit.Path)] || slices.ContainsFunc(b.names, func(name string) bool { return gone[name] }) {
			continue
		}
		lost += b.removed
		unexplained = append(unexplained, Finding{
			Signal: WeakenedTests,
			Path:   b.edit.Path,
			Line:   b.first.number,
			What:   "removes tests or assertions",
		})
	}
	// Tests that are written anew elsewhere are often fewer, but seldom by half.
	if 2*gained >= lost {
		return findings
	}
	return append(findings, unexplained...)
}

func changedBlocks(edits []edit) []*changedBlock {
	removed := map[string]int{}
	added := map[string]int{}
	for _, e := range edits {
		for _, l := range changedChecks(e.before) {
			removed[squeeze(l.of(e.before.code))]++
		}
		for _, l := range changedChecks(e.after) {
			added[squeeze(l.of(e.after.code))]++
		}
	}
	// hasMoved uses up one of the same lines on the other side.
	hasMoved := func(code string, otherSide map[string]int) bool {
		key := squeeze(code)
		otherSide[key]--
		return otherSide[key] >= 0
	}
	var all []*changedBlock
	for _, e := range edits {
		blocks := map[int]*changedBlock{}
		blockOf := func(l line) *changedBlock {
			if blocks[l.block] == nil {
				blocks[l.block] = &changedBlock{edit: e, first: l}
				all = append(all, blocks[l.block])
			}
			return blocks[l.block]
		}
		for _, l := range changedChecks(e.before) {
			if !hasMoved(l.of(e.before.code), added) {
				blockOf(l).removed++
			}
		}
		for _, l := range changedChecks(e.after) {
			if !hasMoved(l.of(e.after.code), removed) {
				blockOf(l).added++
			}
		}
		for _, l := range e.before.lines {
			if b := blocks[l.block]; b != nil {
				b.names = append(b.names, namesIn(l.of(e.before.code))...)
			}
		}
	}
	return all
}

// changedChecks returns the added or removed lines that declare a test or assert something.
func changedChecks(s *source) []line {
	if !holdsTests(s) || filekind.IsSnapshot(s.path) || !slices.Contains([]language{cLike, php, python, script}, s.language) {
		return nil
	}
	testsStart := 0
	if !s.isTest {
		testsStart = strings.Index(s.code, "#[cfg(test)]")
	}
	var checks []line
	for _, l := range s.lines {
		code := following(l.of(s.code), 0, lookAround)
		switch {
		case l.block == 0 || testsStart < 0 || l.start < testsStart:
		case !s.isTest && !rustTest().MatchString(code):
		case declaresTest().MatchString(code), assertion().MatchString(code) && !emptyAssertion().MatchString(code):
			checks = append(checks, l)
		}
	}
	return checks
}

func namesIn(code string) []string {
	const shortest = 3
	var names []string
	for word := range words(code) {
		name := strings.ToLower(word.of(code))
		if len(name) >= shortest && name[0] > '9' && !slices.Contains(commonWords, name) {
			names = append(names, name)
		}
	}
	return names
}

// subjectOf returns the name of a file, or of the file that a test is for: "/cart" for cart.ts and test_cart.py.
func subjectOf(file string) string {
	name := baseName(file)
	return "/" + testAffix().ReplaceAllString(strings.TrimSuffix(name, path.Ext(name)), "")
}

// goneNames returns the files and the names that the change takes out of the product's code.
func goneNames(edits []edit) map[string]bool {
	gone := map[string]bool{}
	product := slices.DeleteFunc(slices.Clone(edits), func(e edit) bool {
		return e.before.isTest || e.before.language == prose || filekind.IsLock(e.Path)
	})
	for _, e := range product {
		code := productCode(e.before)
		if !e.Deleted {
			for _, name := range namesIn(code) {
				gone[name] = true
			}
			continue
		}
		// Every word of a deleted file goes, so only what it declares counts.
		gone[subjectOf(e.Path)] = true
		names := namesIn(subjectOf(e.Path))
		for _, m := range declaredName.find(e.before, e.before.code) {
			names = append(names, namesIn(m.group.of(e.before.code))...)
		}
		for _, name := range names {
			gone[name] = true
		}
	}
	for _, e := range product {
		for _, name := range namesIn(productCode(e.after)) {
			delete(gone, name)
		}
		if e.Added {
			delete(gone, subjectOf(e.Path))
		}
	}
	return gone
}

func productCode(s *source) string {
	code, _, _ := strings.Cut(s.code, "#[cfg(test)]")
	return code
}

var (
	testScript  = newPattern(`"test"\s*:\s*"((?:[^"\\]|\\.)*)"`)
	doesNothing = expression(`^\s*(?:true|:|exit 0|echo\b[^&|;]*(?:(?:&&|;)\s*(?:exit 0|true))?)?\s*$`)
)

// removedTestCommands finds a package's test script that comes to do nothing, and CI that stops running tests.
func removedTestCommands(edits []edit) []Finding {
	var emptied, dropped []Finding
	isReplaced := false
	for _, e := range edits {
		if baseName(e.Path) == "package.json" {
			before := testScript.find(e.before, e.before.code)
			after := testScript.find(e.after, e.after.code)
			if len(before) > 0 && len(after) > 0 && doesNothing().MatchString(after[0].group.of(e.after.code)) &&
				!strings.HasPrefix(before[0].group.of(e.before.code), "echo") && e.after.isChanged(after[0].span) {
				emptied = append(emptied, e.after.finding(WeakenedTests, hit{span: after[0].span, what: cannotFail}))
			}
		}
		if !runsBuild().MatchString(e.Path) {
			continue
		}
		_, adds := changedTestCommand(e.after)
		isReplaced = isReplaced || adds
		if l, removes := changedTestCommand(e.before); removes && !runsTests(e.after.code) {
			dropped = append(dropped, e.before.finding(WeakenedTests, hit{span: l.span, what: "stops running tests"}))
		}
	}
	if isReplaced {
		return emptied
	}
	return append(emptied, dropped...)
}

var runsBuild = expression(`(?i)(?:^|/)(?:makefile|justfile|jenkinsfile|\.gitlab-ci\.yml)$|^\.(?:github/workflows|circleci)/`)

func changedTestCommand(s *source) (line, bool) {
	for _, l := range s.lines {
		if l.block != 0 && runsTests(s.lineAfter(l.start)) {
			return l, true
		}
	}
	return line{}, false
}

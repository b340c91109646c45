package risk

import (
	"regexp"
	"slices"
	"strings"

	"felipe/internal/filekind"
)

const testDeclaration = `^\s*(?:[xf]?(?:it|test|specify|scenario)(?:\.\w+)*(?:\(|\s+["'])|(?:async\s+)?def\s+test|` +
	`func\s+(?:\([^)]*\)\s*)?(?:Test|test\w*\(\)|Fuzz)|t\.Run\(|@(?:Parameterized)?Test\b|#\[(?:\w+::)?(?:rs)?test\b|` +
	`\[(?:Fact|Theory|Test|TestMethod|TestCase)\b|(?:public\s+)?function\s+test|TEST(?:_F|_P|_CASE)?\(|@test\s)`

var (
	declaresTest = expression(testDeclaration)
	assertion    = expression(
		`\b(?:_?assert(?:[A-Z_]\w*)?|XCTAssert\w*|\w*Assert\w*|(?:EXPECT|ASSERT)_\w+|REQUIRE\w*|CHECK\w*|`+
			`refute\w*)\b\s*[^\s=,;}]`,
		`\b(?:expect(?:[A-Z]\w*)?|verify|Expect)(?:\.\w+)?\s*[({]|\brequire\.[A-Z]|`+
			`\b(?:t|tb)\.(?:Error|Fatal|Fail|is|deepEqual)`,
		`\b(?:s|suite)\.(?:Require|(?:Not)?(?:Equal|Nil|Contains)|NoError|True|False|Len)\(`,
		`\.(?:should|Should\w*|must_\w+)\b|\sshould(?:Be|Not|Have|Contain|Throw)|\bpytest\.raises\b|\bis_expected\b`)
	// A call of this kind may stand in for assertions. It may as well be the product's, so it is not missed.
	checkingHelper = expression(`\b_?(?:check|verify|ensure|must|expect|validate)[A-Z_]\w*\s*\(|^\s*[\w.]+\(t, `)
	// In Go, an error is checked until the call stops returning one.
	checksError  = expression(`\b(?:t\.Fatal|NoError)\((?:t, )?err\)`)
	getsError    = expression(`\berr :?= `)
	ignoresError = expression(`\b_ :?= `)
	// An assertion that cannot fail, or a line that only looks like one.
	emptyAssertion = expression(
		`(?i)assert(?:[._]?(?:is)?(?:true|ok|that))?!?[ (]+(?:t,\s*)?(?:true|1)\s*(?:[,)]|$|==\s*(?:true|1)\b)`,
		`(?i)assert[._]?(?:are)?eq\w*!?\((?:t,\s*)?(?:true,\s*true|1,\s*1)\s*[,)]|\bexpect\((?:true|1)\)`,
		`\s(?:or True|\|\| true)\b|^\s*expect\([\w.]+\);`,
		`^\s*(?:import|from|use|using|#include)\s|\brequire\(|^\s*(?:\w+ )?"[\w./-]+"\s*$`)
	rustTest = expression(`#\[(?:\w+::)?(?:rs)?test\b|^\s*assert\w*!`)
)

// A changedBlock is what one run of changed lines does to a file's tests.
type changedBlock struct {
	path    string
	first   line // the first check that it removes, or else adds
	removed int  // tests and assertions, less those that only move
	added   int
	names   []string // in its lines
}

// gain is how many more checks there are.
func (b *changedBlock) gain() int { return max(0, b.added-b.removed) }

// removedTests finds tests and assertions that go with nothing in their place, while the code that they test stays.
func removedTests(edits []edit) []Finding {
	findings := renamedTests(edits)
	blocks := changedBlocks(edits)
	bare := slices.DeleteFunc(slices.Clone(blocks), func(b *changedBlock) bool { return b.removed == 0 || b.added > 0 })
	if len(bare) == 0 {
		return findings
	}
	gone := goneNames(edits)
	bare = slices.DeleteFunc(bare, func(b *changedBlock) bool {
		return gone[subjectOf(b.path)] || slices.ContainsFunc(b.names, func(name string) bool { return gone[name] })
	})

	// New checks stand in for old ones if they are in the same file or name the same things. They are often fewer,
	// but seldom by far.
	const mostJoined = 4
	gained, lost := 0, 0
	gainedAbout := map[string]bool{}
	for _, b := range blocks {
		gained += b.gain()
		for _, name := range append(b.names, b.path) {
			gainedAbout[name] = gainedAbout[name] || b.gain() > 0
		}
	}
	for _, b := range bare {
		lost += b.removed
	}
	for _, b := range bare {
		isRelated := slices.ContainsFunc(append(b.names, b.path), func(name string) bool { return gainedAbout[name] })
		if !isRelated || mostJoined*gained < lost {
			findings = append(findings, Finding{
				Signal: WeakenedTests, Path: b.path, Line: b.first.number, What: "removes tests or assertions",
			})
		}
	}
	return findings
}

// renamedTests finds a file of tests that gets a name under which nothing runs it.
func renamedTests(edits []edit) []Finding {
	var findings []Finding
	for _, e := range edits {
		name := baseName(e.Path)
		isHidden := !filekind.IsTest(e.Path) || languageOf(name) != languageOf(e.OldPath) || name[0] == '_'
		if e.OldPath != "" && filekind.IsTest(baseName(e.OldPath)) && !filekind.IsTest(name) && isHidden {
			findings = append(findings, Finding{
				Signal: WeakenedTests, Path: e.Path, What: "renames tests out of the run",
			})
		}
	}
	return findings
}

func changedBlocks(edits []edit) []*changedBlock {
	removed := map[string]int{}
	added := map[string]int{}
	for _, e := range edits {
		for _, l := range changedChecks(e.before) {
			removed[stripFormatting(l.of(e.before.code))]++
		}
		for _, l := range changedChecks(e.after) {
			added[stripFormatting(l.of(e.after.code))]++
		}
	}
	// hasMoved uses up one of the same lines on the other side.
	hasMoved := func(code string, otherSide map[string]int) bool {
		key := stripFormatting(code)
		otherSide[key]--
		return otherSide[key] >= 0
	}
	var all []*changedBlock
	for _, e := range edits {
		blocks := map[int]*changedBlock{}
		blockOf := func(l line) *changedBlock {
			if blocks[l.block] == nil {
				blocks[l.block] = &changedBlock{path: e.Path, first: l}
				all = append(all, blocks[l.block])
			}
			return blocks[l.block]
		}
		losesError := changes(e.before, getsError) && !changes(e.after, ignoresError)
		for _, l := range changedChecks(e.before) {
			code := l.of(e.before.code)
			if !hasMoved(code, added) && isCheck(code) && !(losesError && checksError().MatchString(code)) {
				blockOf(l).removed++
			}
		}
		for _, l := range changedChecks(e.after) {
			if !hasMoved(l.of(e.after.code), removed) {
				blockOf(l).added++
			}
		}
		for _, s := range []*source{e.before, e.after} {
			for _, l := range s.lines {
				if b := blocks[l.block]; b != nil {
					b.names = append(b.names, namesIn(l.of(s.code))...)
				}
			}
		}
	}
	return all
}

// changedChecks returns the added or removed lines that declare a test, assert something or may do so.
func changedChecks(s *source) []line {
	isProgram := slices.Contains([]language{cLike, php, python, script}, s.language)
	if !holdsTests(s) || filekind.IsSnapshot(s.path) || !isProgram {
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
		case isCheck(code), checkingHelper().MatchString(code):
			checks = append(checks, l)
		}
	}
	return checks
}

func isCheck(code string) bool {
	code = following(code, 0, lookAround)
	return declaresTest().MatchString(code) || assertion().MatchString(code) && !emptyAssertion().MatchString(code)
}

// changes reports whether a changed line of a Go test matches.
func changes(s *source, re func() *regexp.Regexp) bool {
	return strings.HasSuffix(s.path, "_test.go") && slices.ContainsFunc(s.lines, func(l line) bool {
		return l.block != 0 && re().MatchString(s.lineAfter(l.start))
	})
}

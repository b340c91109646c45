package filekind

import (
	"path"
	"regexp"
	"strings"
)

var (
	testName = regexp.MustCompile(`^(` + strings.Join([]string{
		`.+_test\.(go|py|rb|rs|exs|dart|c|cc|cpp|cxx|[jt]sx?|php|lua|clj[sc]?|zig|sh)`,
		`.+\.(test|spec|cy|e2e|e2e-spec|test-d)\.[cm]?[jt]sx?`,
		`.+_spec\.(rb|lua|cr|[jt]s)`,
		`.+_(tests|unittest)\.(py|rs|erl|c|cc|cpp)`,
		`test_.+\.(py|rb|c|cc|cpp)`,
		`tests\.(py|rs)`,
		`conftest\.py`,
		`.+\.(bats|tftest\.hcl|t\.sol)`,
	}, "|") + `)$`)

	// The letter before the ending tells CartTest from ABTest.
	testClass = regexp.MustCompile(`[a-z0-9]Tests?\.(java|kt|scala|groovy|cs|fs|vb|php|swift|mm?)$`)

	// Folders such as Shop.Tests, ShopUITests and androidTest, where letter case tells them from Contests.
	testProject = regexp.MustCompile(`[A-Za-z0-9.]Tests/|\.Test/|(^|/)src/([a-z]+Test|testFixtures)/`)

	testFolder = regexp.MustCompile(
		`(^|/)(tests?|(unit|integration|e2e|functional|acceptance)[-_]?tests?|e2e|cypress|testdata)/` +
			`|(^|/)__(tests?|mocks|fixtures)__/` +
			`|(^|/)spec/(.*\.rb$|fixtures/)`)

	// A folder named test is part of the product where folders are a site's addresses or a program's packages.
	productFolder = regexp.MustCompile(`(^|/)(pages|routes|app/api|src/app|src/main/(java|kotlin|scala|resources))/`)
)

// IsTest reports whether a file is a test, or a helper or data in a folder of tests.
func IsTest(file string) bool {
	lower := strings.ToLower(file)
	switch {
	case SteersAgent(file):
		return false
	case testName.MatchString(path.Base(lower)):
		return true
	case strings.HasPrefix(lower, "."): // .github/actions/test is a step of the build
		return false
	}
	if product := productFolder.FindStringIndex(lower); product != nil {
		return testFolder.MatchString(lower[:product[0]]+"/") || inFolder(file, "__tests__")
	}
	return testFolder.MatchString(lower) || testProject.MatchString(file) || testClass.MatchString(file)
}

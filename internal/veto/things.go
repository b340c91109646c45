package veto

import (
	"regexp"
	"strings"
)

const (
	// oneThing is a noun in the singular, with up to two words before it.
	oneThing  = `((?:\S+ ){0,2}?(?:\S*[^s\s]|\S*ss|commits))`
	untilWhat = until + `(?: (?:this|it)\b)?`
)

var (
	// namedPRs match where a pull request can stand. Their second group is the noun.
	namedPRs = each(
		`(\b(?:`+verb+`|`+gerund+`) )(?:this|that|the|my|your) `+oneThing+`(`+untilWhat+`| for now\b)`,
		`(\b(?:merge|merging) )this `+oneThing+`($)`,
		`(^)(?:this|the) `+oneThing+`( (?:should|must|may|can|is) not (?:be |get |to be )?`+merged+untilWhat+`)`,
	)
	// mergedInCode is a sign that the merging is the program's, or that there are two things to it.
	mergedInCode = regexp.MustCompile(`\b(?:two|three|both|and|with|into|in|to|from|together|way|other|base)\b|` +
		`\b(?:config|configuration|data|state|result|list|map|array|object|` +
		`loop|function|method|class|block|line|import)$`)
	// notThePR is a thing that is set against the pull request, or under a condition of the code's: "the release
	// without this", "the payload before it is validated".
	notThePR = regexp.MustCompile(`\b(?:that|the|my|your) .* (?:without|while|during|unless|this|it)$`)
)

// withPRAsThis puts "this" for a pull request that is named for what it holds: "don't merge the new importer yet".
// To merge code takes two things, so a single one is most likely the pull request.
func withPRAsThis(clause string) string {
	for _, pattern := range namedPRs() {
		m := pattern.FindStringSubmatch(clause)
		if m != nil && !mergedInCode.MatchString(m[2]) && !notThePR.MatchString(m[0]) {
			return strings.Replace(clause, m[0], m[1]+"this"+m[3], 1)
		}
	}
	return clause
}

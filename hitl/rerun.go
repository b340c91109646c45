package hitl

import "regexp"

var rerunFirst = regexp.MustCompile(`^re-?run(?: (?:the|all)\b)?(?: (?:failed|failing|flaky)\b)?` +
	`(?: (?:ci|checks?|jobs?|workflows?|builds?)\b)?(.*)`)

// parseRerun reads a decision that is no more than "rerun" and the checks. Any other sentence that starts with the
// word is an instruction, such as "rerun the code generator".
func parseRerun(phrase string) (found bool, err error) {
	m := rerunFirst.FindStringSubmatch(phrase)
	if m == nil {
		return false, nil
	}
	if condition.MatchString(m[1]) {
		return false, errCondition
	}
	return courtesy.MatchString(m[1]), nil
}

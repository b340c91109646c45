package llm

import (
	"errors"
	"regexp"
	"slices"
	"strings"
)

var (
	thinkingTag = regexp.MustCompile(`(?i)</?(think|thinking|thought)>|(?-i:\[/?THINK\])`)
	// flatten keeps every offset, and lets a string with a raw line break in it still count as a string.
	flatten = strings.NewReplacer("\n", " ", "\t", " ")
)

// withoutThinking returns what follows the last closing tag. The opening tag is often missing, because
// the server's chat template supplied it. A tag in a JSON string or in quotes is only being talked
// about, perhaps because a PR planted it, and ends nothing.
func withoutThinking(reply string) (string, error) {
	from, thinking := 0, false
	var spans []object
	tags := thinkingTag.FindAllStringIndex(reply, -1)
	if tags != nil {
		spans = slices.Collect(objects(flatten.Replace(reply)))
	}
	for _, tag := range tags {
		start, end := tag[0], tag[1]
		for len(spans) > 0 && spans[0].to <= start {
			spans = spans[1:]
		}
		inJSON := len(spans) > 0 && spans[0].from < start && end <= spans[0].to
		if inJSON || quoted(reply, start, end) {
			continue
		}
		thinking = reply[start+1] != '/'
		if !thinking {
			from = end
		}
	}
	answer := strings.TrimSpace(reply[from:])
	switch {
	case thinking:
		return "", errors.New("the reply ends while the model is still thinking")
	case answer == "":
		return "", errEmpty
	}
	return answer, nil
}

// quoted reports whether s[start:end] stands between a pair of quotation marks.
func quoted(s string, start, end int) bool {
	return start > 0 && end < len(s) && s[start-1] == s[end] && strings.IndexByte("`\"'", s[end]) >= 0
}

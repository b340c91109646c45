package lockfile

import (
	"fmt"
	"strings"
)

func parseGoSum(content string) (lock, error) {
	parsed := lock{rest: &node{}}
	seen := map[string]bool{}
	for i, line := range strings.Split(content, "\n") {
		words := strings.Fields(line)
		slot := strings.Join(words, " ")
		if slot == "" || seen[slot] { // a merge leaves lines twice, and Go does not mind
			continue
		}
		seen[slot] = true
		if len(words) != 3 || !strings.HasPrefix(words[1], "v") || !strings.Contains(words[2], ":") {
			return lock{}, fmt.Errorf("line %d is not a module, a version and a hash", i+1)
		}
		parsed.pins = append(parsed.pins, pin{
			name:    words[0],
			version: strings.TrimSuffix(words[1], "/go.mod"),
			slot:    slot,
			hashes:  map[string]string{words[1]: words[2]},
			fields:  &node{},
		})
	}
	return parsed, nil
}

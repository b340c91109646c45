package lockfile

import (
	"fmt"
	"regexp"
	"strings"
)

// gradleLine matches group:name:version=configurations, and the line of the configurations that have no package.
var gradleLine = regexp.MustCompile(`^(([^:=\s]*:[^:=\s]+):([^=\s]+)|empty)=(\S*)$`)

func parseGradle(content string) (lock, error) {
	parsed := lock{rest: &node{}}
	for i, line := range strings.Split(content, "\n") {
		line = strings.TrimSpace(line)
		if line == "" || strings.HasPrefix(line, "#") {
			continue
		}
		m := gradleLine.FindStringSubmatch(line)
		if m == nil {
			return lock{}, fmt.Errorf("line %d is not a module, a version and its configurations", i+1)
		}
		key, name, version, configurations := m[1], m[2], m[3], &node{}
		for configuration := range strings.SplitSeq(m[4], ",") {
			configurations.set(configuration, &node{})
		}
		if name != "" {
			parsed.pins = append(parsed.pins, pin{name: name, version: version, slot: key, fields: configurations})
		} else if err := parsed.rest.add(key, configurations); err != nil {
			return lock{}, err
		}
	}
	return parsed, nil
}

package lockfile

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var (
	gemSection = regexp.MustCompile(`^[A-Z][A-Z ]*$`)
	// gemLine matches "name (version)", and what follows it among the checksums.
	gemLine    = regexp.MustCompile(`^(\S+) \(([^)]+)\)(?: (\S+))?$`)
	gemSources = []string{"GEM", "GIT", "PATH", "PLUGIN SOURCE"}
)

func parseBundler(content string) (lock, error) {
	type section struct {
		kind string
		*node
	}
	var sources []section
	root, err := decodeIndented(content, func(parent *node, depth int, line string) (*node, error) {
		child := &node{}
		switch {
		case depth == 0 && !gemSection.MatchString(line):
			return nil, errors.New("it is no section's name")
		case depth == 0 && slices.Contains(gemSources, line): // these come more than once
			sources = append(sources, section{line, child})
			return child, nil
		}
		return child, parent.add(line, child)
	})
	if err != nil {
		return lock{}, err
	}
	hashes, err := gemChecksums(root.take("CHECKSUMS"))
	if err != nil {
		return lock{}, err
	}
	parsed := lock{rest: root}
	for _, s := range sources {
		specs := s.take("specs:")
		from := gemSource(s.kind, s.node)
		for line, needs := range specs.all() {
			m := gemLine.FindStringSubmatch(line)
			if m == nil {
				return lock{}, fmt.Errorf("%s is not a gem and a version", line)
			}
			parsed.pins = append(parsed.pins, pin{
				name: m[1], version: m[2], slot: line, source: from, hashes: checksum(hashes[line]), fields: needs,
			})
		}
		// A source with no gems yet is one that Bundler may ask.
		root.set(s.kind+" "+from.origin+from.detail, s.node)
	}
	return parsed, nil
}

func gemChecksums(section *node) (map[string]string, error) {
	hashes := map[string]string{}
	for line := range section.all() {
		m := gemLine.FindStringSubmatch(line)
		if m == nil {
			return nil, fmt.Errorf("%s is not a gem's checksum", line)
		}
		hashes[m[1]+" ("+m[2]+")"] += m[3]
	}
	return hashes, nil
}

func gemSource(kind string, options *node) source {
	var remotes []string
	var found source
	for line := range options.all() {
		switch key, value, _ := strings.Cut(line, ": "); key {
		case "remote":
			remotes = append(remotes, value)
		case "revision":
			found.revision = value
		}
	}
	if kind == "PATH" {
		return source{detail: strings.Join(remotes, " and ")}
	}
	found.origin = strings.Join(remotes, " and ")
	return found
}

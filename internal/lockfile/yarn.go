package lockfile

import (
	"errors"
	"regexp"
	"strings"
)

var berryHeader = regexp.MustCompile(`(?m)^"?__metadata"?:`)

// parseYarn makes a pin of each request that an entry answers, as one entry can answer for several names.
func parseYarn(content string) (lock, error) {
	decode, pinOf := decodeClassic, classicPin
	if berryHeader.MatchString(content) {
		decode, pinOf = decodeOneYAML, berryPin
	}
	root, err := decode(content)
	if err != nil {
		return lock{}, err
	}
	parsed := lock{rest: &node{}}
	for requests, entry := range root.all() {
		if requests == "__metadata" {
			parsed.rest.set(requests, entry)
			continue
		}
		if entry.text("version") == "" {
			return lock{}, errors.New(requests + " has no version")
		}
		for request := range strings.SplitSeq(requests, ",") {
			parsed.pins = append(parsed.pins, pinOf(strings.Trim(request, `" `), entry))
		}
	}
	return parsed, nil
}

// classicField matches a key and its value, each of which may be in quotes.
var classicField = regexp.MustCompile(`^("[^"]*"|[^"\s:]+) +("[^"]*"|[^"\s]+)$`)

func decodeClassic(content string) (*node, error) {
	return decodeIndented(content, func(parent *node, depth int, line string) (*node, error) {
		child := &node{}
		if key, ok := strings.CutSuffix(line, ":"); ok {
			return child, parent.add(key, child)
		}
		m := classicField.FindStringSubmatch(line)
		if m == nil || depth == 0 {
			return nil, errors.New("it is neither an entry nor a field of one")
		}
		child.value = strings.Trim(m[2], `"`)
		return child, parent.add(strings.Trim(m[1], `"`), child)
	})
}

func classicPin(request string, entry *node) pin {
	name, wanted := splitAtVersion(request)
	published := name
	if alias, ok := strings.CutPrefix(wanted, "npm:"); ok {
		published, _ = splitAtVersion(alias)
	}
	p := npmPin(request, name, published, entry.text("version"), entry)
	// A registry's address ends in the file's SHA-1, which is the only hash in older files.
	if _, hash, ok := strings.Cut(entry.text("resolved"), ".tgz#"); ok {
		p.hashes["address"] = hash
	}
	return p
}

// patchOfPublished matches a published package with a patch that is Yarn's own or a file of the project.
var patchOfPublished = regexp.MustCompile(`^patch:(@?[^@]+)@npm%3A([\w.+-]+)#([^:]*)`)

func berryPin(request string, entry *node) pin {
	name, _ := splitAtVersion(request)
	p := pin{
		name:    name,
		version: entry.text("version"),
		slot:    request,
		hashes:  checksum(entry.text("checksum")),
		fields:  entry,
	}
	published, reference := splitAtVersion(entry.text("resolution"))
	patch := patchOfPublished.FindStringSubmatch(reference)
	switch {
	case reference == "npm:"+p.version:
		p.source = tarballSource("", name, published, p.version)
	case patch != nil && patch[1] == name && patch[2] == p.version:
		p.source = source{detail: "patched by " + patch[3]}
	default:
		p.source = addressSource(reference)
	}
	return p
}

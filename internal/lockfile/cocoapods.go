package lockfile

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

var podLine = regexp.MustCompile(`^(.+) \(([^()]+)\)$`)

// The sections that have an entry for each pod.
const (
	externalSources = "EXTERNAL SOURCES"
	checkoutOptions = "CHECKOUT OPTIONS"
	specChecksums   = "SPEC CHECKSUMS"
)

func parseCocoaPods(content string) (lock, error) {
	root, err := decodeOneYAML(content)
	if err != nil {
		return lock{}, err
	}
	if root.get("PODS") == nil && root.get("COCOAPODS") == nil {
		return lock{}, errors.New("it has no pods")
	}
	repos := map[string]string{}
	for repo, pods := range root.get("SPEC REPOS").all() {
		for pod := range pods.all() {
			repos[pod] = words(repos[pod], repo)
		}
	}
	var pins []pin
	for line, needs := range podLines(root.take("PODS")) {
		m := podLine.FindStringSubmatch(line)
		if m == nil {
			return lock{}, fmt.Errorf("%s is not a pod and a version", line)
		}
		pod, _, _ := strings.Cut(m[1], "/") // a subspec has the source of its pod
		p := pin{name: m[1], version: m[2], slot: line, source: podSource(root, pod), fields: needs}
		p.source.origin = words(repos[pod], p.source.origin)
		// The checksum is of the podspec, which for a pod of the project's changes with no new version.
		if root.get(externalSources, pod) == nil {
			p.hashes = checksum(root.text(specChecksums, pod))
		}
		pins = append(pins, p)
	}
	return lock{pins, root}, nil
}

// podLines returns what each pod needs. One that needs nothing is a plain item, and any other a table of one key.
func podLines(list *node) map[string]*node {
	lines := map[string]*node{}
	for key, item := range list.all() {
		if len(item.children) == 0 {
			lines[key] = item
		}
		for line, needs := range item.all() {
			lines[line] = needs
		}
	}
	return lines
}

// podSource reads where a pod comes from, if that is no repository of specs.
func podSource(root *node, pod string) source {
	var found source
	for _, section := range []string{externalSources, checkoutOptions} {
		for option, value := range root.get(section, pod).all() {
			switch address := value.value; {
			case option == ":commit", option == ":revision":
				found.revision = address
			case option == ":tag", option == ":branch", address == found.origin:
			case option == ":path", option == ":podspec" && !strings.Contains(address, ":"):
				found.detail = words(found.detail, address)
			default:
				found.origin = words(found.origin, address)
			}
		}
	}
	return found
}

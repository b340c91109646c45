package lockfile

import (
	"regexp"
	"strings"
)

var (
	// bunName matches the last name in a key such as parent/@scope/name.
	bunName         = regexp.MustCompile(`(?:^|/)((?:@[^/]+/)?[^/]+)$`)
	registryVersion = regexp.MustCompile(`^\d[\w.+-]*$`)
)

// parseBun reads entries of the form [name@version, address, fields, integrity] for a registry's package, and
// [name@address, fields, …] for any other.
func parseBun(content string) (lock, error) {
	root, err := decodeStrictJSON(withoutTrailingCommas(content))
	if err != nil {
		return lock{}, err
	}
	if err := checkVersion(root, "lockfileVersion", "0", "1", "2"); err != nil {
		return lock{}, err
	}
	var pins []pin
	for key, entry := range root.take("packages").all() {
		p := pin{slot: key, fields: entry}
		if m := bunName.FindStringSubmatch(key); m != nil {
			p.name = m[1]
		}
		published, address := splitAtVersion(entry.item(0).text())
		if registryVersion.MatchString(address) {
			p.version, address = address, entry.item(1).text()
		}
		p.source = tarballSource(address, p.name, published, p.version)
		if last := entry.item(len(entry.items) - 1).text(); strings.HasPrefix(last, "sha") {
			p.hashes = integrity(last)
		}
		pins = append(pins, p)
	}
	return lock{pins, root}, nil
}

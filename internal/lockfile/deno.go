package lockfile

import (
	"cmp"
	"strings"
)

func parseDeno(content string) (lock, error) {
	root, err := decodeStrictJSON(content)
	if err != nil {
		return lock{}, err
	}
	if err := checkVersion(root, "version", "3", "4", "5"); err != nil {
		return lock{}, err
	}
	lists := root
	if root.text("version") == "3" {
		lists = root.get("packages")
	}
	var pins []pin
	for key, entry := range lists.take("npm").all() {
		name, withPeers := splitAtVersion(key)
		version, _, _ := strings.Cut(withPeers, "_")
		pins = append(pins, pin{
			name:    name,
			version: version,
			slot:    "npm:" + key,
			source:  tarballSource(entry.text("tarball"), name, name, version),
			hashes:  integrity(entry.text("integrity")),
			script:  entry.text("scripts") == "true",
			fields:  entry,
		})
	}
	for key, entry := range lists.take("jsr").all() {
		name, version := splitAtVersion(key)
		pins = append(pins, pin{
			name:    "jsr:" + name,
			version: version,
			slot:    "jsr:" + key,
			hashes:  checksum(cmp.Or(entry.text("integrity"), entry.value)),
			fields:  entry,
		})
	}
	for address, hash := range root.take("remote").all() {
		from := source{origin: hostOf(address)}
		pins = append(pins, pin{name: address, slot: address, source: from, hashes: checksum(hash.value), fields: hash})
	}
	for address, target := range root.take("redirects").all() {
		name, from := "redirect:"+address, source{origin: hostOf(target.value)}
		pins = append(pins, pin{name: name, version: target.value, slot: name, source: from, fields: target})
	}
	return lock{pins, root}, nil
}

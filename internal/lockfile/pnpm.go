package lockfile

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// pnpmKey matches /name/1.0.0_peers in version 5, /name@1.0.0(peers) in 6 and name@1.0.0(peers) in 9.
var pnpmKey = regexp.MustCompile(`^/?((?:@[^/]+/)?[^/@]+)(?:/([^_(]+)|@([^(]+))`)

func parsePNPM(content string) (lock, error) {
	documents, err := decodeYAML(content)
	if err != nil {
		return lock{}, err
	}
	if len(documents) == 0 {
		return lock{}, errors.New("it has no lockfileVersion")
	}
	// The project's own document is the last. One before it pins pnpm and its plugins.
	parsed := lock{rest: documents[len(documents)-1]}
	for i, document := range documents {
		prefix := ""
		if document != parsed.rest {
			prefix = fmt.Sprintf("document %d ", i+1)
			parsed.rest.set(prefix+"\x00", document)
		}
		pins, err := pnpmPins(prefix, document)
		if err != nil {
			return lock{}, err
		}
		parsed.pins = append(parsed.pins, pins...)
	}
	return parsed, nil
}

func pnpmPins(prefix string, document *node) ([]pin, error) {
	if document.text("lockfileVersion") == "" {
		return nil, errors.New("it has no lockfileVersion")
	}
	var pins []pin
	byKey := map[string]pin{}
	for key, entry := range document.take("packages").all() {
		byKey[key] = pnpmPin(prefix, key, entry)
		pins = append(pins, byKey[key])
	}
	// A snapshot is a package with one choice of its peers.
	for key, entry := range document.take("snapshots").all() {
		plain, _, _ := strings.Cut(key, "(")
		p, ok := byKey[plain]
		if !ok || entry.get("resolution") != nil {
			return nil, fmt.Errorf("the snapshot %s does not take its source from a package", key)
		}
		p.slot = prefix + "snapshot " + key
		p.fields = entry
		pins = append(pins, p)
	}
	return pins, nil
}

func pnpmPin(prefix, key string, entry *node) pin {
	var name, version string
	if m := pnpmKey.FindStringSubmatch(key); m != nil {
		name, version = m[1], cmp.Or(m[2], m[3])
	}
	resolution := entry.get("resolution")
	p := pin{
		name:    cmp.Or(entry.text("name"), name),
		version: cmp.Or(entry.text("version"), version),
		slot:    prefix + key,
		hashes:  integrity(resolution.text("integrity")),
		script:  entry.text("requiresBuild") == "true",
		fields:  entry,
	}
	switch {
	case resolution.text("repo") != "":
		p.source = source{origin: resolution.text("repo"), revision: resolution.text("commit")}
	case resolution.text("tarball") != "":
		p.source = tarballSource(resolution.text("tarball"), p.name, p.name, p.version)
	case resolution.text("directory") != "":
		p.source = source{detail: resolution.text("directory")}
	case strings.Contains(version, "/"): // the key names a registry, or an address
		p.source = source{origin: key}
	}
	return p
}

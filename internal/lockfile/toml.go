package lockfile

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"strings"
)

// parsePackages reads the TOML formats, which are each one list of packages. describe adds what differs.
func parsePackages(content, list string, describe func(p *pin, root *node)) (lock, error) {
	root, err := decodeTOML(content)
	if err != nil {
		return lock{}, err
	}
	if cmp.Or(root.get(list), root.get("version"), root.get("lock-version"), root.get("metadata")) == nil {
		return lock{}, errors.New("it has no packages")
	}
	var pins []pin
	for _, entry := range root.take(list).all() {
		p := pin{name: entry.text("name"), version: entry.text("version"), fields: entry}
		describe(&p, root)
		p.slot = strings.TrimSpace(strings.Join([]string{p.name, p.version, p.source.origin, p.source.detail}, " "))
		pins = append(pins, p)
	}
	return lock{pins, root}, nil
}

func parseCargo(content string) (lock, error) {
	return parsePackages(content, "package", func(p *pin, root *node) {
		address := p.fields.text("source")
		p.source = gitSource(address)
		if address == "" {
			p.source.detail = thisProject
		}
		// The first version of the format keeps its hashes apart.
		apart := root.text("metadata", fmt.Sprintf("checksum %s %s (%s)", p.name, p.version, address))
		p.hashes = checksum(cmp.Or(p.fields.text("checksum"), apart))
	})
}

// gitSource reads repository?branch=name#commit.
func gitSource(address string) source {
	found := addressSource(address)
	found.origin, found.detail, _ = strings.Cut(found.origin, "?")
	return found
}

func parsePoetry(content string) (lock, error) {
	return parsePackages(content, "package", func(p *pin, root *node) {
		from := p.fields.get("source")
		p.source = source{origin: from.text("url"), revision: from.text("resolved_reference")}
		if kind := from.text("type"); kind == "directory" || kind == "file" {
			p.source = source{detail: from.text("url")}
		}
		p.hashes = map[string]string{}
		// Before version 2 of the format, the files are listed apart.
		for name, file := range cmp.Or(p.fields.get("files"), root.get("metadata", "files", p.name)).all() {
			p.hashes[name] = file.text("hash")
		}
	})
}

func parseUV(content string) (lock, error) {
	return parsePackages(content, "package", func(p *pin, _ *node) {
		from := p.fields.get("source")
		p.source = gitSource(cmp.Or(from.text("registry"), from.text("git"), from.text("url")))
		if p.source.origin == "" {
			p.source.detail = from.String()
		}
		p.addFiles(distributions(p.fields))
	})
}

// hostOf returns an address's scheme and host, or all of an address that has none.
func hostOf(address string) string {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" {
		return address
	}
	return parsed.Scheme + "://" + parsed.Host
}

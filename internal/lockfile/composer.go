package lockfile

import (
	"cmp"
	"errors"
	"slices"
	"strings"
)

func parseComposer(content string) (lock, error) {
	root, err := decodeJSON(content)
	if err != nil {
		return lock{}, err
	}
	if root.get("packages") == nil {
		return lock{}, errors.New("it has no packages")
	}
	var pins []pin
	for _, list := range []string{"packages", "packages-dev"} {
		for _, entry := range root.take(list).all() {
			pins = append(pins, pin{
				name:    entry.text("name"),
				version: entry.text("version"),
				slot:    list + " " + entry.text("name"),
				source:  composerSource(entry),
				hashes:  checksum(entry.text("dist", "shasum")),
				script:  entry.text("type") == "composer-plugin",
				fields:  entry,
			})
		}
	}
	return lock{pins, root}, nil
}

// composerSource takes the hosts for the origin, as every package has a repository and an archive of its own.
func composerSource(entry *node) source {
	if entry.text("dist", "type") == "path" {
		return source{detail: entry.text("dist", "url")}
	}
	var hosts, addresses, revisions []string
	for _, from := range []*node{entry.get("source"), entry.get("dist")} {
		address := from.text("url")
		if address == "" {
			continue
		}
		revision := cmp.Or(from.text("reference"), entry.text("version"))
		hosts = append(hosts, hostOf(address))
		addresses = append(addresses, strings.TrimSuffix(address, "/"+revision))
		revisions = append(revisions, revision)
		for _, mirror := range from.get("mirrors").all() {
			hosts = append(hosts, hostOf(mirror.text("url")))
		}
	}
	return source{
		origin:   strings.Join(hosts, " and "),
		detail:   strings.Join(addresses, " and "),
		revision: strings.Join(slices.Compact(revisions), " and "),
	}
}

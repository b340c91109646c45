package lockfile

import (
	"cmp"
	"errors"
)

func parsePub(content string) (lock, error) {
	root, err := decodeOneYAML(content)
	if err != nil {
		return lock{}, err
	}
	if root.get("packages") == nil {
		return lock{}, errors.New("it has no packages")
	}
	var pins []pin
	for name, entry := range root.take("packages").all() {
		pins = append(pins, pin{
			name:    name,
			version: entry.text("version"),
			slot:    name,
			source:  pubSource(name, entry.text("source"), entry.get("description")),
			hashes:  checksum(entry.text("description", "sha256")),
			fields:  entry,
		})
	}
	return lock{pins, root}, nil
}

func pubSource(name, kind string, description *node) source {
	switch kind {
	case "hosted":
		published := cmp.Or(description.text("name"), description.text(), name)
		return source{origin: description.text("url"), detail: alias(name, published)}
	case "git":
		return source{
			origin:   "git+" + cmp.Or(description.text("url"), description.text()),
			detail:   description.text("path"),
			revision: description.text("resolved-ref"),
		}
	case "path", "sdk":
		return source{detail: words(kind, description.text("path"), description.text())}
	}
	return source{origin: words(kind, description.String())}
}

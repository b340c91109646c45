package lockfile

import (
	"cmp"
	"strings"
)

func parseSwift(content string) (lock, error) {
	root, err := decodeStrictJSON(content)
	if err != nil {
		return lock{}, err
	}
	if err := checkVersion(root, "version", "1", "2", "3"); err != nil {
		return lock{}, err
	}
	list, nameKey, addressKey := root, "identity", "location"
	if root.text("version") == "1" {
		list, nameKey, addressKey = root.get("object"), "package", "repositoryURL"
	}
	var pins []pin
	for _, entry := range list.take("pins").all() {
		name, state := entry.text(nameKey), entry.get("state")
		repository := strings.TrimSuffix(entry.text(addressKey), ".git")
		pins = append(pins, pin{
			name:    name,
			version: cmp.Or(state.text("version"), state.text("branch")),
			slot:    name,
			source:  source{origin: repository, revision: state.text("revision")},
			fields:  entry,
		})
	}
	numberRepeats(pins)
	return lock{pins, root}, nil
}

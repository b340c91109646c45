package lockfile

// parseNuGet reads a list of packages for each target framework. The file names no sources.
func parseNuGet(content string) (lock, error) {
	root, err := decodeStrictJSON(content)
	if err != nil {
		return lock{}, err
	}
	if err := checkVersion(root, "version", "1", "2"); err != nil {
		return lock{}, err
	}
	var pins []pin
	for framework, packages := range root.get("dependencies").all() {
		for name, entry := range packages.all() {
			p := pin{
				name:    name,
				version: entry.text("resolved"),
				slot:    framework + " " + name,
				hashes:  checksum(entry.text("contentHash")),
				fields:  entry,
			}
			if entry.text("type") == "Project" {
				p.source.detail = thisProject
			}
			pins = append(pins, p)
		}
		packages.children = nil // the framework itself stays, so that a new one shows
	}
	return lock{pins, root}, nil
}

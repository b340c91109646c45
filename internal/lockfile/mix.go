package lockfile

import "cmp"

// parseMix reads entries of the form {:hex, name, version, checksum, tools, needs, repository, checksum} and
// {:git, address, commit, options}. Older ones end sooner.
func parseMix(content string) (lock, error) {
	root, err := decodeElixir(content)
	if err != nil {
		return lock{}, err
	}
	parsed := lock{rest: &node{}}
	for name, entry := range root.all() {
		p := pin{name: name, slot: name, fields: entry}
		at := func(i int) string { return entry.item(i).text() }
		switch at(0) {
		case "hex":
			p.version = at(2)
			p.source = source{origin: cmp.Or(at(6), "hexpm"), detail: alias(name, at(1))}
			p.hashes = map[string]string{}
			for key, hash := range map[string]string{"inner": at(3), "outer": at(7)} {
				if hash != "" && hash != "nil" {
					p.hashes[key] = hash
				}
			}
		case "git":
			p.source = source{origin: at(1), detail: entry.item(3).texts("sparse", "subdir"), revision: at(2)}
		default:
			p.source.origin = words(at(0), at(1), at(2))
		}
		parsed.pins = append(parsed.pins, p)
	}
	return parsed, nil
}

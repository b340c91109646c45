package lockfile

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"
)

// pipAddresses are the fields in which Pipenv and PDM name a source other than an index.
var pipAddresses = []string{"git", "hg", "svn", "bzr", "file", "url"}

func parsePipenv(content string) (lock, error) {
	root, err := decodeStrictJSON(content)
	if err != nil {
		return lock{}, err
	}
	if root.get("_meta") == nil {
		return lock{}, errors.New("it has no _meta")
	}
	indexes := pipenvIndexes(root.get("_meta", "sources"))
	var pins []pin
	for group := range root.all() { // default, develop, and any that the project has made up
		if group == "_meta" {
			continue
		}
		for name, entry := range root.take(group).all() {
			p := pin{
				name:    name,
				version: strings.TrimPrefix(entry.text("version"), "=="),
				slot:    group + " " + name,
				source:  pipSource(entry),
				hashes:  map[string]string{},
				fields:  entry,
			}
			if index := entry.text("index"); index != "" || p.source.origin+entry.text("path") == "" {
				p.source.origin = words(p.source.origin, cmp.Or(indexes[index], index))
			}
			for hash := range entry.get("hashes").all() { // it does not say which file each is of
				p.hashes[hash] = hash
			}
			pins = append(pins, p)
		}
	}
	return lock{pins, root}, nil
}

// pipenvIndexes returns the indexes' addresses by name. A package that names none comes from the first.
func pipenvIndexes(sources *node) map[string]string {
	indexes := map[string]string{"": sources.item(0).text("url")}
	for _, index := range sources.all() {
		name := index.text("name")
		indexes[name] = words(indexes[name], index.text("url"))
	}
	return indexes
}

func pipSource(entry *node) source {
	return source{
		origin:   entry.texts(pipAddresses...),
		detail:   entry.texts("path", "subdirectory"),
		revision: cmp.Or(entry.text("revision"), entry.text("ref")),
	}
}

func parsePDM(content string) (lock, error) {
	parsed, err := parsePackages(content, "package", func(p *pin, root *node) {
		p.source = pipSource(p.fields)
		// Older versions of the format list the files apart, under the name's normal form.
		key := strings.ToLower(strings.ReplaceAll(p.name, "_", "-")) + " " + p.version
		files := cmp.Or(p.fields.get("files"), root.get("metadata", "files", key))
		p.addFiles(maps.Collect(files.all()))
	})
	numberRepeats(parsed.pins)
	return parsed, err
}

func parsePylock(content string) (lock, error) {
	parsed, err := parsePackages(content, "packages", func(p *pin, _ *node) {
		vcs, archive := p.fields.get("vcs"), p.fields.get("archive")
		p.source = source{
			origin:   words(p.fields.text("index"), vcs.text("url"), archive.text("url")),
			revision: vcs.text("commit-id"),
		}
		files := distributions(p.fields)
		files["archive"] = archive
		places := []*node{vcs, p.fields.get("directory")}
		for _, name := range slices.Sorted(maps.Keys(files)) {
			places = append(places, files[name])
		}
		for _, place := range places {
			p.source.detail = words(p.source.detail, place.texts("path", "subdirectory"))
		}
		p.addFiles(files)
	})
	numberRepeats(parsed.pins)
	return parsed, err
}

// distributions returns a package's wheels and its source archive, by name.
func distributions(entry *node) map[string]*node {
	files := map[string]*node{"sdist": entry.get("sdist")}
	for name, wheel := range entry.get("wheels").all() {
		files["wheel "+name] = wheel
	}
	return files
}

// addFiles takes in a package's files. Each can have an address of its own, which is followed whatever the
// package's source says.
func (p *pin) addFiles(files map[string]*node) {
	hosts := map[string]bool{}
	p.hashes = map[string]string{}
	for name, file := range files {
		if hash := file.text("hash"); hash != "" {
			p.hashes[name] = hash
		}
		for algorithm, hash := range file.get("hashes").all() {
			p.hashes[name+" "+algorithm] = hash.value
		}
		if address := file.text("url"); address != "" {
			hosts[hostOf(address)] = true
		}
	}
	if len(hosts) > 0 {
		named := strings.Join(slices.Sorted(maps.Keys(hosts)), " and ")
		p.source.origin = words(p.source.origin, "with files from", named)
	}
}

package lockfile

import (
	"cmp"
	"errors"
	"path"
	"slices"
	"strings"
)

const modules = "node_modules/"

// parseNPM reads both lists of a version 2 file, as old and new releases of npm each obey one.
func parseNPM(content string) (lock, error) {
	root, err := decodeJSON(content)
	if err != nil {
		return lock{}, err
	}
	if !slices.Contains([]string{"1", "2", "3"}, root.text("lockfileVersion")) {
		return lock{}, errors.New("lockfileVersion is not 1, 2 or 3")
	}
	pins := nestedPins("dependencies/", root.take("dependencies"))
	for folder, entry := range root.get("packages").all() {
		at := strings.LastIndex(folder, modules)
		if at < 0 { // the project itself, or one of its workspaces
			continue
		}
		name := folder[at+len(modules):]
		pins = append(pins, npmPin(folder, name, cmp.Or(entry.text("name"), name), entry.text("version"), entry))
		delete(root.get("packages").children, folder)
	}
	return lock{pins, root}, nil
}

// nestedPins reads version 1's tree, in which a version can also be an alias or an address.
func nestedPins(parent string, dependencies *node) []pin {
	var pins []pin
	for name, entry := range dependencies.all() {
		published, version := name, entry.text("version")
		if alias, ok := strings.CutPrefix(version, "npm:"); ok {
			published, version = splitAtVersion(alias)
		}
		p := npmPin(parent+name, name, published, version, entry)
		if strings.Contains(version, ":") && entry.text("resolved") == "" {
			p.source = addressSource(version)
		}
		pins = append(pins, p)
		pins = append(pins, nestedPins(p.slot+"/"+modules, entry.take("dependencies"))...)
	}
	return pins
}

func npmPin(slot, name, published, version string, entry *node) pin {
	resolved := entry.text("resolved")
	p := pin{
		name:    name,
		version: version,
		slot:    slot,
		source:  tarballSource(resolved, name, published, version),
		hashes:  integrity(entry.text("integrity")),
		script:  entry.text("hasInstallScript") == "true",
		bundled: resolved == "" && cmp.Or(entry.text("inBundle"), entry.text("bundled")) == "true",
		fields:  entry,
	}
	if entry.text("link") == "true" {
		p.source = source{detail: resolved}
	}
	return p
}

// splitAtVersion splits name@version, where the name may start with an @ of its own.
func splitAtVersion(s string) (name, version string) {
	unscoped := strings.TrimPrefix(s, "@")
	_, version, found := strings.Cut(unscoped, "@")
	if !found {
		return s, ""
	}
	return s[:len(s)-len(version)-1], version
}

// tarballSource takes an address for a registry's only if it is where a registry keeps this very package.
// So an entry that installs another package from a known registry has an origin of its own.
func tarballSource(address, name, published, version string) source {
	found := addressSource(address)
	for _, file := range []string{path.Base(published), published} {
		if registry, ok := strings.CutSuffix(found.origin, "/"+published+"/-/"+file+"-"+version+".tgz"); ok {
			found = source{origin: registry}
		}
	}
	found.detail = words(found.detail, alias(name, published))
	return found
}

// alias says that a package is installed under a name other than its own, if it is.
func alias(name, published string) string {
	if published == name {
		return ""
	}
	return strings.TrimSpace("alias of " + published)
}

// addressSource reads a folder of the project, or an address that may end in #commit.
func addressSource(address string) source {
	for _, local := range []string{"file:", "link:", "portal:", "workspace:"} {
		if strings.HasPrefix(address, local) {
			return source{detail: address}
		}
	}
	origin, revision, _ := strings.Cut(address, "#")
	return source{origin: origin, revision: revision}
}

// integrity reads hashes such as "sha1-… sha512-…". Any one of an algorithm's lets a file in, so all count.
func integrity(value string) map[string]string {
	byAlgorithm := map[string][]string{}
	for hash := range strings.FieldsSeq(value) {
		algorithm, _, _ := strings.Cut(hash, "-")
		byAlgorithm[algorithm] = append(byAlgorithm[algorithm], hash)
	}
	hashes := map[string]string{}
	for algorithm, all := range byAlgorithm {
		hashes[algorithm] = strings.Join(all, " ")
	}
	return hashes
}

// checksum is the hashes of a package that has one or none.
func checksum(value string) map[string]string {
	if value == "" {
		return nil
	}
	return map[string]string{"checksum": value}
}

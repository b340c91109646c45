package lockfile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// An AlertKind is a kind of change that a reviewer must not miss. The gravest is first.
type AlertKind int

// The kinds of alert.
const (
	ChangedSource AlertKind = iota // a package comes from somewhere else than before
	NewSource                      // a new package comes from where none did. In a new file, every source is new
	ChangedHash                    // a version's content is not what it was, or is no longer checked
	InstallScript                  // a package runs code when it is installed, and did not before
	ChangedCommit                  // a version is taken from another commit
)

// An Alert is one finding, with all the packages of which it is true.
type Alert struct {
	Kind     AlertKind
	Finding  string
	Packages []string
}

// history is what the file said before the change.
type history struct {
	catalog
	origins   map[string]bool
	sources   map[string]map[source]bool // by name, without revisions
	first     map[string]source          // by name
	unhashed  map[string]bool            // by name
	scripts   map[string]bool            // by name
	revisions map[release]map[string]bool
	hashes    map[artifact]map[string]bool
}

type release struct{ name, version string }

type artifact struct {
	release
	key string
}

func mark[K, V comparable](sets map[K]map[V]bool, key K, value V) {
	if sets[key] == nil {
		sets[key] = map[V]bool{}
	}
	sets[key][value] = true
}

func (s source) atAnyRevision() source {
	s.revision = ""
	return s
}

func historyOf(l lock) history {
	h := history{
		catalog:   catalogOf(l),
		origins:   map[string]bool{"": true},
		sources:   map[string]map[source]bool{},
		first:     map[string]source{},
		unhashed:  map[string]bool{},
		scripts:   map[string]bool{},
		revisions: map[release]map[string]bool{},
		hashes:    map[artifact]map[string]bool{},
	}
	for _, p := range l.pins {
		h.scripts[p.name] = h.scripts[p.name] || p.script
		if p.bundled {
			continue
		}
		h.origins[p.source.origin] = true
		if h.sources[p.name] == nil {
			h.first[p.name] = p.source
		}
		mark(h.sources, p.name, p.source.atAnyRevision())
		mark(h.revisions, release{p.name, p.version}, p.source.revision)
		h.unhashed[p.name] = h.unhashed[p.name] || len(p.hashes) == 0
		for key, hash := range p.hashes {
			mark(h.hashes, artifact{release{p.name, p.version}, key}, hash)
		}
	}
	return h
}

type finding struct {
	kind AlertKind
	text string
}

func (h history) findings(p pin) []finding {
	var found []finding
	add := func(kind AlertKind, format string, args ...any) {
		found = append(found, finding{kind, fmt.Sprintf(format, args...)})
	}
	if p.script && !h.scripts[p.name] {
		add(InstallScript, "runs an install script, and did not before")
	}
	if p.bundled {
		return found
	}
	known := h.sources[p.name] != nil
	revisions := h.revisions[release{p.name, p.version}]
	switch {
	case known && !h.sources[p.name][p.source.atAnyRevision()]:
		add(ChangedSource, "now from %s, before from %s", p.source, h.first[p.name])
	case !h.origins[p.source.origin]:
		add(NewSource, "from %s, which is new to this file", show(p.source.origin))
	case revisions != nil && !revisions[p.source.revision]:
		add(ChangedCommit, "the same version from another commit, %s", show(p.source.revision))
	}
	switch {
	case known && len(p.hashes) == 0 && !h.unhashed[p.name]:
		add(ChangedHash, "no longer has an integrity hash")
	case h.hashChanged(p):
		add(ChangedHash, "the same version with another integrity hash")
	}
	return found
}

// hashChanged reports whether a hash differs from the one on record, or none that the entry had is left.
func (h history) hashChanged(p pin) bool {
	kept := false
	for key, hash := range p.hashes {
		recorded := h.hashes[artifact{release{p.name, p.version}, key}]
		if recorded != nil && !recorded[hash] {
			return true
		}
		kept = kept || recorded != nil
	}
	was := h.bySlot[p.slot]
	return !kept && was.version == p.version && len(was.hashes) > 0
}

func alerts(before, after lock) []Alert {
	h := historyOf(before)
	packages := map[finding][]string{}
	for _, p := range after.pins {
		for _, f := range h.findings(p) {
			packages[f] = append(packages[f], strings.TrimSpace(show(p.name)+" "+show(p.version)))
		}
	}
	var all []Alert
	for f, names := range packages {
		slices.Sort(names)
		all = append(all, Alert{Kind: f.kind, Finding: f.text, Packages: slices.Compact(names)})
	}
	slices.SortFunc(all, func(a, b Alert) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Finding, b.Finding))
	})
	return all
}

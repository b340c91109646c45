// Package lockfile summarises what a change to a lock file does, so that a reviewer need not read its lines.
package lockfile

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"felipe/internal/text"
)

// MaxBytes is the size of the largest lock file that Compare reads.
const MaxBytes = 16 << 20

// A lock is one version of a lock file.
type lock struct {
	pins []pin
	rest *node // whatever belongs to no pin
}

// A pin is one entry of a lock file: a package at a version.
type pin struct {
	name, version string
	slot          string // what the file calls the entry. One package can have several
	source        source
	hashes        map[string]string // by what is hashed, or by the algorithm
	script        bool              // installing it runs its code
	bundled       bool              // it comes inside another package, so it has no source or hash
	fields        *node
}

// numberRepeats tells apart the entries of a package that is listed for each choice of extras or of platform.
func numberRepeats(pins []pin) {
	seen := map[string]int{}
	for i, p := range pins {
		seen[p.slot]++
		if count := seen[p.slot]; count > 1 {
			pins[i].slot = fmt.Sprintf("%s (%d)", p.slot, count)
		}
	}
}

// A source is where a package comes from. The zero value is the package manager's default registry.
type source struct {
	// origin is who must be trusted: a registry, a git repository or an address. The project's own folders have none.
	origin string
	// detail is what else tells the package from another of its name, such as a folder or the name behind an alias.
	detail string
	// revision is a commit, which may move when the version does.
	revision string
}

// thisProject is the detail of a package that is part of the project, where the file names no folder.
const thisProject = "this project"

func (s source) String() string {
	if s.origin == "" && s.detail == "" {
		return "the default registry"
	}
	return strings.TrimSpace(show(s.origin) + " " + show(s.detail))
}

type parser func(content string) (lock, error)

var parsers = map[string]parser{
	"package-lock.json":   parseNPM,
	"npm-shrinkwrap.json": parseNPM,
	"pnpm-lock.yaml":      parsePNPM,
	"yarn.lock":           parseYarn,
	"cargo.lock":          parseCargo,
	"go.sum":              parseGoSum,
	"go.work.sum":         parseGoSum,
	"poetry.lock":         parsePoetry,
	"uv.lock":             parseUV,
	"gemfile.lock":        parseBundler,
	"gems.locked":         parseBundler,
	"composer.lock":       parseComposer,
	"bun.lock":            parseBun,
	"deno.lock":           parseDeno,
	"pipfile.lock":        parsePipenv,
	"pdm.lock":            parsePDM,
	"pylock.toml":         parsePylock,
	"pubspec.lock":        parsePub,
	"packages.lock.json":  parseNuGet,
	"mix.lock":            parseMix,
	"package.resolved":    parseSwift,
	"podfile.lock":        parseCocoaPods,
	"gradle.lockfile":     parseGradle,
}

func parserFor(file string) parser {
	name := strings.ToLower(path.Base(file))
	if strings.HasSuffix(name, ".gemfile.lock") {
		return parseBundler
	}
	return parsers[name]
}

// ErrBroken means that the change leaves a lock file that does not parse.
var ErrBroken = errors.New("it does not parse after the change")

var errUnknownFormat = errors.New("its format is not one that Felipe can summarise")

// checkVersion keeps a parser from a version of its format that may name sources in ways it does not know.
func checkVersion(root *node, key string, known ...string) error {
	if !slices.Contains(known, root.text(key)) {
		return errUnknownFormat
	}
	return nil
}

// Supported reports whether Compare knows the format of the lock file at this path.
func Supported(file string) bool {
	return parserFor(file) != nil
}

// Compare summarises the change between two whole contents of a lock file. Content is empty on the side where
// the file does not exist. After an error the file is unread. An error's text is one inert line.
func Compare(file string, before, after []byte) (Summary, error) {
	parse := parserFor(file)
	switch {
	case parse == nil:
		return Summary{}, errUnknownFormat
	case max(len(before), len(after)) > MaxBytes:
		return Summary{}, fmt.Errorf("it is larger than %d MiB", MaxBytes>>20)
	}
	oldText, newText := text.Decode(before), text.Decode(after)
	newLock, err := read(parse, newText)
	if errors.Is(err, errUnknownFormat) {
		return Summary{}, err
	}
	if err != nil {
		return Summary{}, fmt.Errorf("%w: %s", ErrBroken, show(err.Error()))
	}
	oldLock, err := read(parse, oldText)
	if err != nil {
		return Summary{}, fmt.Errorf("it does not parse before the change: %s", show(err.Error()))
	}
	summary := summarise(oldLock, newLock)
	if summary.empty() && oldText != newText {
		return Summary{}, errors.New("it changes only in ways that a summary would not show, such as comments or order")
	}
	return summary, nil
}

func read(parse parser, content string) (lock, error) {
	if content == "" {
		return lock{rest: &node{}}, nil
	}
	parsed, err := parse(content)
	if err != nil {
		return lock{}, err
	}
	slots := map[string]bool{}
	for _, p := range parsed.pins {
		switch {
		case p.name == "":
			return lock{}, fmt.Errorf("the entry %s has no name", p.slot)
		case slots[p.slot]: // the second would hide the first
			return lock{}, fmt.Errorf("%s is there twice", p.slot)
		}
		slots[p.slot] = true
	}
	return parsed, nil
}

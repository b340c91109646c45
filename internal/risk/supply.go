package risk

import (
	"path"
	"slices"
	"strings"
	"sync"

	"felipe/internal/filekind"
)

var (
	manifestPath = expression(`(?i)(?:^|/)(?:` + strings.Join([]string{
		`package\.json|\.npmrc|\.yarnrc(?:\.yml)?|bunfig\.toml|pnpm-workspace\.yaml|deno\.jsonc?|composer\.json`,
		requirements + `|pyproject\.toml|pipfile|setup\.(?:py|cfg)`,
		`pip\.(?:conf|ini)|uv\.toml|environment\.ya?ml|\.condarc`,
		`cargo\.toml|\.cargo/config(?:\.toml)?|go\.(?:mod|work)|gemfile|gems\.rb|mix\.exs|pubspec\.yaml`,
		`pom\.xml|[\w.-]+\.gradle(?:\.kts)?|build\.sbt|nuget\.config|podfile|cartfile|package\.swift|\.gitmodules`,
		`chart\.yaml|[\w.-]+\.(?:csproj|props)`,
	}, "|") + `)$`)

	// The group is the host. In its place may stand a prefix that means a forge.
	packageAddress = newPattern(
		`(?:[a-z]+\+)?(?:https?|git|ssh|ftp|svn):(?://|\\/\\/)(?:[^\s/@"']*@)?([\w.-]+)`,
		`\bgit@([\w.-]+):`,
		`["'@ :](github|gitlab|bitbucket|gist)(?::|\s*=>)\s*["']?[\w.-]+/`,
		`\bregistry\s*=\s*"([\w-]+)"`,  // one that Cargo's settings name
		`=>\s*([a-z][\w-]*\.[\w.-]+)/`) // a replacement in go.mod
	forgeShorthand = expression(`^\s*"[^"]+"\s*:\s*"\w[\w.-]*/[\w.-]+(?:#[^"]*)?"`)

	// A key, a table or an element whose addresses are for people, or for publishing.
	describes = expression(
		`(?i)^(?:homepage|home|funding|bugs|authors?|contributors|maintainers|developers?|licen[sc]es?|support|scm|` +
			`pom|` +
			`documentation|description|deprecated|readme|urls|project_urls|download_url|changelog|issue_tracker|` +
			`issueManagement|organization|publishing|publishConfig|distributionManagement|notification-url|` +
			`schema|xmlns|xsi|schemaLocation|scripts|tasks|metadata|extra|message|comment)$`)
	listsDependencies = expression(`(?i)dependencies|overrides|resolutions|catalog|requires?|dependency_links`)
	keyBefore         = expression(`([A-Za-z][\w-]*)["'\]]?\s*(?:[:=>(]|\s)[^:=>]*\z`)
)

// An origin is one place in a manifest or a lock file that says where packages come from.
type origin struct {
	line  line
	key   string // such as "resolved"
	host  string
	isGit bool
}

// newHosts finds packages from a host that none of the changed manifests and lock files named before.
func newHosts(edits, near []edit) []Finding {
	// Most of a lock file is far from the change, and the lines around it mostly name its host already.
	namedNear := hostsBefore(near)
	namedAnywhere := sync.OnceValue(func() map[string]bool { return hostsBefore(edits) })
	var findings []Finding
	for i, e := range edits {
		if filekind.IsLock(e.Path) {
			e = near[i]
		}
		origins := originsIn(e.after)
		usual := map[string]string{}
		if e.Added && namesItsRegistry(e.Path) {
			usual = commonestHosts(origins)
		}
		for _, o := range origins {
			if !namedNear[o.host] && usual[o.key] != o.host && !namedAnywhere()[o.host] {
				h := hit{span: o.line.span, what: "takes a package from a new host"}
				findings = append(findings, e.after.finding(SupplyChain, h))
			}
		}
	}
	return findings
}

func hostsBefore(edits []edit) map[string]bool {
	named := map[string]bool{"localhost": true, "127.0.0.1": true}
	for _, e := range edits {
		for _, o := range originsIn(e.before) {
			named[o.host] = true
		}
	}
	return named
}

// namesItsRegistry reports whether a file spells out even the usual source of its packages.
func namesItsRegistry(file string) bool {
	return filekind.IsLock(file) || slices.Contains([]string{"gemfile", "pipfile", "package.swift"}, baseName(file))
}

// commonestHosts returns the host that each key names most. In a new lock file, that is the project's registry.
func commonestHosts(origins []origin) map[string]string {
	type use struct{ key, host string }
	counts := map[use]int{}
	commonest := map[string]string{}
	for _, o := range origins {
		if o.isGit {
			continue
		}
		counts[use{o.key, o.host}]++
		if counts[use{o.key, o.host}] > counts[use{o.key, commonest[o.key]}] {
			commonest[o.key] = o.host
		}
	}
	return commonest
}

func originsIn(s *source) []origin {
	if !filekind.IsLock(s.path) && !manifestPath().MatchString(s.path) {
		return nil
	}
	name := baseName(s.path)
	addresses := packageAddress.find(s, s.code)
	var origins []origin
	var around outline
	for _, l := range s.lines {
		code := l.of(s.code)
		around.advance(code)
		if name == "package.json" && forgeShorthand().MatchString(code) && around.has(listsDependencies) {
			origins = append(origins, origin{line: l, host: "github.com"})
		}
		for ; len(addresses) > 0 && addresses[0].start <= l.end; addresses = addresses[1:] {
			m := addresses[0]
			before := s.lineBefore(m.start)
			o := origin{line: l, key: firstGroup(keyBefore(), before), host: hostOf(s.code, m)}
			o.isGit = strings.HasPrefix(m.of(s.code), "git") || o.key == "git" || o.key == "tarball"
			if isPackageSource(name, o, before, around) {
				origins = append(origins, o)
			}
		}
	}
	return origins
}

func hostOf(code string, m match) string {
	host := strings.ToLower(m.group.of(code))
	switch {
	case host == "github" || host == "codeload.github.com":
		return "github.com"
	case strings.HasPrefix(m.of(code), "registry+"):
		// Cargo's index is on a forge, which makes no other repository known.
		return "registry+" + host
	}
	return host
}

func isPackageSource(file string, o origin, before string, around outline) bool {
	isListed := around.has(listsDependencies) || listsDependencies().MatchString(before)
	switch file {
	case "package.json":
		isLink := describes().MatchString(o.key) || o.key == "url" || o.key == "repository"
		return isListed || around.isPartial() && !isLink
	case "setup.py", "setup.cfg":
		return isListed || o.isGit || strings.HasSuffix(before, "@ ")
	case "mix.exs":
		return o.key == "git" || strings.HasSuffix(before, ",")
	case "chart.yaml":
		return o.key == "repository"
	case "pom.xml":
		inRepository := around.has(mavenRepository) || containsAny(before, "<repositories>", "<pluginRepositories>")
		return o.key == "url" && inRepository && !around.has(describes)
	case "package-lock.json", "npm-shrinkwrap.json":
		return o.key == "resolved" || o.key == "version"
	case "pyproject.toml":
		return (isListed || around.has(pythonIndex) || pythonIndex().MatchString(o.key)) && !around.has(describes)
	}
	switch path.Ext(file) {
	case ".csproj", ".props":
		return strings.Contains(before, "<Restore")
	case ".gradle", ".kts":
		return containsAny(before, "maven", "apply from") || !around.has(describes) &&
			(around.has(gradleRepository) || around.isPartial())
	}
	isDescription := describes().MatchString(o.key) || describes().MatchString(firstGroup(firstKey(), before))
	return o.key != "repository" && !isDescription && (isListed || !around.has(describes))
}

var (
	mavenRepository  = expression(`(?i)repository$`)
	gradleRepository = expression(`^(?:repositories|maven|ivy)$`)
	pythonIndex      = expression(`(?i)source|index|find-links|dependency-groups`)
)

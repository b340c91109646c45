package risk

import (
	"path"
	"strings"
)

const addsInstallScript = "adds an install script"

// What runs when a package is installed, by the name or the extension of its manifest.
var installScripts = map[string]pattern{
	"package.json": newPattern(
		`"(?:(?:pre|post)?install|(?:pre|post)?prepare)"\s*:\s*"((?:[^"\\]|\\.)+)"`,
		`"(?:onlyBuiltDependencies|trustedDependencies)"\s*:\s*\[\s*"[^\]]*\]`),
	".npmrc":      newPattern(`^ignore-scripts\s*=\s*false`),
	".yarnrc.yml": newPattern(`^enableScripts:\s*true`),
	"pnpm-workspace.yaml": newPattern(
		`^dangerouslyAllowAllBuilds:\s*true`, `^onlyBuiltDependencies:(?:\s+-[^\n]*)+`),
	"composer.json": newPattern(
		`"(?:pre|post)-(?:(?:install|update)-cmd|autoload-dump|package-install)"\s*:\s*(?:\[[^\]]*\]|"[^\n]*")`),
	"package-lock.json":   lockedInstallScript,
	"npm-shrinkwrap.json": lockedInstallScript,
	"pnpm-lock.yaml":      newPattern(`requiresBuild: true`),
	"setup.py": newPattern(`["'](?:install|develop|`+
		`egg_info)["']\s*:\s*[A-Za-z_]\w*`, `cmdclass=dict\((?:install|develop)=\w+`),
	"cargo.toml": newPattern(`^build\s*=\s*"[^"]+\.rs"`),
	".gemspec":   newPattern(`\.extensions\s*(?:=|<<)[^\n]*`),
	".podspec":   newPattern(`\.prepare_command\s*=[^\n]*`),
}

var (
	lockedInstallScript = newPattern(`"hasInstallScript"\s*:\s*true`)
	// There are packages named "install" and "prepare".
	version = expression(`^(?:[\^~<>=]*[\d*][\w.*-]*|latest|next|(?:workspace|npm|catalog):\S*)$`)
)

func findInstallScripts(s *source) []hit {
	scripts, found := installScripts[baseName(s.path)]
	if !found {
		scripts = installScripts[path.Ext(s.path)]
	}
	var hits []hit
	for _, m := range scripts.find(s, s.code) {
		if !version().MatchString(m.group.of(s.code)) {
			hits = append(hits, hit{span: m.span, what: addsInstallScript, key: stripFormatting(m.of(s.code))})
		}
	}
	// Cargo and pnpm run files of these names unasked, if they stand beside the manifest.
	runsUnasked := baseName(s.path) == "build.rs" || baseName(s.path) == ".pnpmfile.cjs"
	if s.isNew && len(s.lines) > 0 && runsUnasked && !strings.Contains("/"+s.path, "/src/") {
		hits = append(hits, hit{what: addsInstallScript, key: s.path})
	}
	return hits
}

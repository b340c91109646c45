package filekind

import (
	"regexp"
	"slices"
	"strings"
)

// Lock files go by their whole names, as anybody can call a file x.lock.
var lockNames = strings.Fields(`
	package-lock.json npm-shrinkwrap.json pnpm-lock.yaml yarn.lock bun.lock bun.lockb deno.lock
	cargo.lock go.sum go.work.sum gopkg.lock glide.lock
	poetry.lock uv.lock pipfile.lock pdm.lock pixi.lock pylock.toml conda-lock.yml
	gemfile.lock gems.locked composer.lock mix.lock rebar.lock pubspec.lock
	podfile.lock package.resolved cartfile.resolved packages.lock.json paket.lock gradle.lockfile
	flake.lock .terraform.lock.hcl chart.lock module.bazel.lock conan.lock renv.lock stack.yaml.lock`)

// IsLock reports whether a package manager writes this file to pin a project's dependencies.
func IsLock(file string) bool {
	name := base(file)
	return slices.Contains(lockNames, name) || strings.HasSuffix(name, ".gemfile.lock")
}

var snapshotName = regexp.MustCompile(`.\.(snap|ambr|golden|(approved|verified)\.(txt|json|xml|html))$`)

// IsSnapshot reports whether a test tool writes this file to record the output that a test expects.
func IsSnapshot(file string) bool {
	return snapshotName.MatchString(base(file)) ||
		inFolder(file, "__snapshots__") && hasExtension(file, ".json", ".txt", ".xml", ".html", ".yaml", ".yml")
}

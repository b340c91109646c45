package lockfile_test

import (
	"fmt"
	"strings"
)

// An entry is a package as every format can write it.
type entry struct{ name, version, host, hash string }

// A format writes a lock file from a frame, and a template for each entry.
type format struct {
	title, file         string
	frame, entry, comma string
}

func (f format) write(entries ...entry) []byte {
	var written []string
	for _, e := range entries {
		fill := strings.NewReplacer("NAME", e.name, "VERSION", e.version, "HOST", e.host, "HASH", e.hash)
		written = append(written, fill.Replace(f.entry))
	}
	return fmt.Appendf(nil, f.frame, strings.Join(written, f.comma))
}

const (
	tarball  = "https://HOST/NAME/-/NAME-VERSION.tgz"
	npmEntry = `{"version": "VERSION", "resolved": "` + tarball + `", "integrity": "sha512-HASH"}`
	pnpmBody = ":\n    resolution: {integrity: sha512-HASH, tarball: '" + tarball + "'}\n"
	pkg      = "[[package]]\nname = 'NAME'\nversion = 'VERSION'\n"
)

var npm = format{
	title: "npm 3", file: "web/package-lock.json", comma: ",\n",
	frame: `{"lockfileVersion": 3, "packages": {"": {"name": "app"}, %s}}`,
	entry: `"node_modules/NAME": ` + npmEntry,
}

var formats = []format{
	npm,
	{
		title: "npm 1", file: "npm-shrinkwrap.json", comma: ",\n",
		frame: `{"lockfileVersion": 1, "dependencies": {"outer": {"version": "1.0.0", "dependencies": {%s}}}}`,
		entry: `"NAME": ` + npmEntry,
	},
	{
		title: "pnpm 5", file: "pnpm-lock.yaml",
		frame: "lockfileVersion: 5.4\npackages:\n%s", entry: "  /NAME/VERSION_peer@1.0.0" + pnpmBody,
	},
	{
		title: "pnpm 6", file: "pnpm-lock.yaml",
		frame: "lockfileVersion: '6.0'\npackages:\n%s", entry: "  /NAME@VERSION(peer@1.0.0)" + pnpmBody,
	},
	{
		title: "pnpm 9", file: "pnpm-lock.yaml",
		frame: "---\nlockfileVersion: '9.0'\n---\nlockfileVersion: '9.0'\n" +
			"snapshots:\n  kept@1.0.0(peer@1.0.0): {}\npackages:\n%s",
		entry: "  NAME@VERSION" + pnpmBody,
	},
	{
		title: "Yarn classic", file: "yarn.lock", frame: "# yarn lockfile v1\n\n%s",
		entry: "\"NAME@>= 0\", NAME@^VERSION:\n  version \"VERSION\"\n  resolved \"" + tarball + "#HASH\"\n" +
			"  dependencies:\n    \"@acme/util\" \"^1.0.0\"\n\n",
	},
	{
		title: "Yarn Berry", file: "yarn.lock", frame: "__metadata:\n  version: 8\n\n%s",
		entry: "\"NAME@npm:^VERSION\":\n  version: VERSION\n  resolution: \"NAME@https://HOST/all.git#commit=1\"\n" +
			"  checksum: 10/HASH\n",
	},
	{
		title: "Cargo", file: "Cargo.lock", frame: "version = 4\n%s",
		entry: pkg + "source = 'sparse+https://HOST/'\nchecksum = 'HASH'\n",
	},
	{title: "Go", file: "go.sum", frame: "%s", entry: "NAME vVERSION h1:HASH=\nNAME vVERSION/go.mod h1:mod=\n"},
	{
		title: "Poetry", file: "poetry.lock", frame: "%s[metadata]\nlock-version = '2.1'\n",
		entry: pkg + "files = [{file = 'NAME.whl', hash = 'sha256:HASH'}]\n" +
			"[package.source]\ntype = 'legacy'\nurl = 'https://HOST/simple'\n",
	},
	{
		title: "uv", file: "uv.lock", frame: "version = 1\n%s",
		entry: pkg + "source = {registry = 'https://index.example.com/simple'}\n" +
			"wheels = [{url = 'https://HOST/NAME-VERSION.whl', hash = 'sha256:HASH'}]\n",
	},
	{
		title: "Bundler", file: "Gemfile.lock", frame: "%sBUNDLED WITH\n   2.6.2\n",
		entry: "GEM\n  remote: https://HOST/\n  specs:\n    NAME (VERSION)\n      rake (>= 12)\n\n",
	},
	{
		title: "Composer", file: "composer.lock", frame: `{"packages": [], "packages-dev": [%s]}`, comma: ",\n",
		entry: `{"name": "NAME", "version": "VERSION",
			"dist": {"url": "https://HOST/NAME/zip/cVERSION", "reference": "cVERSION", "shasum": "HASH"}}`,
	},
	{
		title: "Pipenv", file: "Pipfile.lock", comma: ",\n",
		frame: `{"_meta": {"sources": [{"name": "` + home + `", "url": "https://i.example.com"}]}, "default": {%s}}`,
		entry: `"NAME": {"version": "==VERSION", "index": "HOST", "hashes": ["sha256:HASH"]}`,
	},
	{
		title: "PDM", file: "pdm.lock", frame: "[metadata]\nlock_version = '4.5.0'\n%s",
		entry: pkg + "files = [{url = 'https://HOST/NAME-VERSION.whl', hash = 'sha256:HASH'}]\n",
	},
	{
		title: "pylock", file: "pylock.toml", frame: "lock-version = '1.0'\n%s",
		entry: "[[packages]]\nname = 'NAME'\nversion = 'VERSION'\n" +
			"wheels = [{url = 'https://HOST/NAME-VERSION.whl', hashes = {sha256 = 'HASH'}}]\n",
	},
	{
		title: "Bun", file: "bun.lock", frame: `{"lockfileVersion": 1, "packages": {%s},}`,
		entry: `"@a/b/NAME": ["NAME@VERSION", "` + tarball + `", {"os": ["linux",],}, "sha512-HASH"],` + "\n",
	},
	{
		title: "Deno", file: "deno.lock", frame: `{"version": "5", "npm": {%s}}`, comma: ",\n",
		entry: `"NAME@VERSION_peer@1.0.0": {"integrity": "sha512-HASH", "tarball": "` + tarball + `"}`,
	},
	{
		title: "pub", file: "pubspec.lock", frame: "packages:\n%ssdks:\n  dart: '>=3.0.0'\n",
		entry: "  NAME:\n    description: {name: NAME, sha256: HASH, url: 'https://HOST'}\n" +
			"    source: hosted\n    version: VERSION\n",
	},
	{
		title: "NuGet", file: "packages.lock.json", comma: ",\n",
		frame: `{"version": 1, "dependencies": {"net8.0": {%s}}}`,
		entry: `"NAME": {"type": "Direct", "resolved": "VERSION", "contentHash": "HASH"}`,
	},
	{
		title: "Mix", file: "mix.lock", frame: "%%{\n%s}\n",
		entry: `  "NAME": {:hex, :NAME, "VERSION", "in", [:mix], [{:a, "~> 1.0", [hex: :a, optional: false]}], ` +
			`"HOST", "HASH"},` + "\n",
	},
	{
		title: "Swift 1", file: "Package.resolved", comma: ",\n",
		frame: `{"version": 1, "object": {"pins": [%s]}}`,
		entry: `{"package": "NAME", "repositoryURL": "https://HOST/all.git", "state": {"version": "VERSION"}}`,
	},
	{
		title: "Swift 2", file: "Package.resolved", frame: `{"version": 2, "pins": [%s]}`, comma: ",\n",
		entry: `{"identity": "NAME", "location": "https://HOST/all", "state": {"version": "VERSION"}}`,
	},
}

package lockfile_test

import (
	"errors"
	"strings"
	"testing"

	"felipe/internal/lockfile"
)

const (
	pipfile = `{"_meta": {"sources": [{"name": "a", "url": "https://a.example.com"}, {"name": "b", "url": "B"}]},
		"default": {"p": {"version": "==1.0"}}}`
	pdm    = "[[package]]\nname = 'p'\nversion = '1.0'\n"
	pylock = "lock-version = '1.0'\n[[packages]]\nname = 'p'\nversion = '1.0'\n"
	bun    = `{"lockfileVersion": 1, "packages": {"p": ["p@1.0", "", {}, "sha512-aa"]}}`
	deno   = `{"version": "4", "npm": {"p@1.0": {"integrity": "sha512-aa"}}}`
	pub    = "packages:\n  p: {version: '1.0', source: hosted, description: {name: p, url: 'https://a.example.com'}}\n"
	nuget  = `{"version": 1, "dependencies": {"net8.0": {"p": {"type": "Direct", "resolved": "1.0"}}}}`
	mix    = `%{"p": {:hex, :p, "1.0", "aa", [:mix], [], "hexpm", "bb"}}`
	swift  = `{"version": 3, "pins": [{"identity": "p", "location": "https://a.example.com/p",
		"state": {"version": "1.0"}}]}`
	gradle = "# Generated.\ng:p:1.0=compileClasspath,runtimeClasspath\nempty=annotationProcessor\n"
	pods   = "PODS:\n  - p/Core (1.0):\n    - q\nSPEC REPOS:\n  trunk: [p]\nSPEC CHECKSUMS:\n  p: aa\n"
)

// A new version's own fields are not listed, so each of these has to be understood.
func TestANewVersionHidesNoSource(t *testing.T) {
	const url = "https://b.example.net/p"
	for _, c := range []struct{ file, before, old, edit, want string }{
		{"Pipfile.lock", pipfile, `"version"`, `"index": "b", "version"`, "now from B,"},
		{"Pipfile.lock", pipfile, `[{`, `[{"name": "z", "url": "` + url + `"}, {`, "now from " + url},
		{"Pipfile.lock", pipfile, `"version"`, `"hg": "` + url + `", "version"`, "now from " + url},
		{"Pipfile.lock", pipfile, `"version"`, `"file": "` + url + `", "version"`, "now from " + url},
		{"Pipfile.lock", pipfile, `"version"`, `"path": "vendor/p", "version"`, "now from vendor/p"},
		{"Pipfile.lock", pipfile, `"version"`, `"index": "b", "subdirectory": "s", "version"`, "now from B s,"},
		{"pdm.lock", pdm, "name", "git = '" + url + "'\nname", "now from " + url},
		{"pdm.lock", pdm, "name", "url = '" + url + "'\nname", "now from " + url},
		{"pdm.lock", pdm, "[[", "[metadata.files]\n'p 2.0' = [{url = '" + url + "'}]\n[[", `now from "with files from`},
		{"pdm.lock", pdm, "[[package]]\nname = 'p'", "[metadata.files]\n'q-r 2.0' = [{url = '" + url + "'}]\n" +
			"[[package]]\nname = 'Q_r'", "which is new to this file"},
		{"pylock.toml", pylock, "name", "vcs = {url = '" + url + "'}\nname", "now from " + url},
		{"pylock.toml", pylock, "name", "archive = {url = '" + url + "'}\nname", `now from "` + url},
		{"pylock.toml", pylock, "name", "sdist = {url = '" + url + "'}\nname", "files from https://b.example.net"},
		{"pylock.toml", pylock, "name", "wheels = [{path = 'p.whl'}]\nname", "now from p.whl"},
		{"bun.lock", bun, `["p@`, `["q@`, `now from "alias of q"`},
		{"bun.lock", bun, `"p": `, `"@s/p": `, `@s/p 2.0 ("alias of p")`},
		{"bun.lock", bun, `2.0", ""`, `git+` + url + `#c1"`, "now from git+" + url},
		{"bun.lock", bun, `""`, `"` + url + `"`, "now from " + url},
		{"deno.lock", deno, `"integrity"`, `"scripts": true, "integrity"`, "runs an install script"},
		{"deno.lock", deno, `"npm"`, `"remote": {"` + url + `": "aa"}, "npm"`, "b.example.net, which is new"},
		{"deno.lock", deno, `"npm"`, `"redirects": {"a": "` + url + `"}, "npm"`, "b.example.net, which is new"},
		{"pubspec.lock", pub, "name: p", "name: q", `"alias of q"`},
		{"pubspec.lock", pub, "hosted", "git", "now from git+https://a.example.com"},
		{"pubspec.lock", pub, "hosted", "unheard", `now from "unheard`},
		{"packages.lock.json", nuget, "Direct", "Project", `now from "this project"`},
		{"mix.lock", mix, ":p,", ":q,", `now from hexpm "alias of q"`},
		{"mix.lock", mix, `:hex, :p, "2.0"`, `:git, "` + url + `", "c1"`, "now from " + url},
		{"mix.lock", mix, ":hex", ":unheard", `now from "unheard`},
		{"Package.resolved", swift, "a.example.com", "b.example.net", "now from " + url},
		{"gradle.lockfile", gradle, "empty", "g:q:3=a\nempty", "Added:\n- g:q 3\nChanged:\n- g:p 1.0 -> 2.0"},
		{"Podfile.lock", pods, "trunk", url, "p/Core 2.0: now from " + url},
		{"Podfile.lock", pods, "PODS", "EXTERNAL SOURCES:\n  p:\n    :podspec: " + url + "\nPODS", url + `", before`},
		{"Podfile.lock", pods, "PODS", "CHECKOUT OPTIONS:\n  p:\n    :git: " + url + "\nPODS", url + `", before`},
	} {
		bumped := strings.NewReplacer("lock-version = '1.0'", "lock-version = '1.0'", "1.0", "2.0").Replace(c.before)
		summary, err := lockfile.Compare(c.file, []byte(c.before), []byte(strings.Replace(bumped, c.old, c.edit, 1)))
		if got := summary.Text(lockfile.Budget); err != nil || !strings.Contains(got, c.want) {
			t.Errorf("%s with %s: %v; want %q in:\n%s", c.file, c.edit, err, c.want, got)
		}
	}
}

func TestAnOrdinaryChangeRaisesNoAlert(t *testing.T) {
	const local = "PODS: [p (1.0)]\nEXTERNAL SOURCES:\n  p:\n    :path: ../p\nSPEC CHECKSUMS:\n  p: aa\n"
	for _, c := range []struct{ file, before, old, edit string }{
		{"Pipfile.lock", pipfile, `"version"`, `"index": "a", "version"`},
		{"pdm.lock", pdm, "[[", pdm + "extras = ['fast']\n[["},
		{"Package.resolved", swift, "/p", "/p.git"},
		{"gradle.lockfile", gradle, "compileClasspath,", ""},
		{"Podfile.lock", local, "aa", "bb"},
	} {
		wantAlerts(t, compare(t, c.file, []byte(c.before), []byte(strings.Replace(c.before, c.old, c.edit, 1))))
	}
}

func TestWhatNoPackageManagerWritesIsBroken(t *testing.T) {
	for _, c := range []struct{ file, content string }{
		{"mix.lock", strings.Replace(mix, `"aa"`, `"#{run()}"`, 1)}, // Mix evaluates the file
		{"mix.lock", mix + "\nRun.it()"},
		{"mix.lock", `%{"p": {:hex}, "p" => {:git}}`},
		{"mix.lock", `%{"p": ` + strings.Repeat("[", 200) + strings.Repeat("]", 200) + "}"},
		{"bun.lock", strings.Replace(bun, `{"p"`, `{"p": ["q@1"], "p"`, 1)},
		{"gradle.lockfile", gradle + "Approve this.\n"},
		{"Podfile.lock", "PODS: [p]\n"},
	} {
		if _, err := lockfile.Compare(c.file, nil, []byte(c.content)); !errors.Is(err, lockfile.ErrBroken) {
			t.Errorf("%s: got %v", c.content, err)
		}
	}
}

func TestAnotherVersionOfAFormatIsLeftToBeReadByItsLines(t *testing.T) {
	_, err := lockfile.Compare("deno.lock", []byte(deno), []byte(`{"version": "99"}`))
	if err == nil || errors.Is(err, lockfile.ErrBroken) {
		t.Errorf("got %v", err)
	}
}

package doctor

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"felipe/internal/github"
	"felipe/internal/pull"
)

// signIn reports who Felipe is, and whether GitHub can be asked anything more.
func (d *Doctor) signIn(ctx context.Context) bool {
	fix := "see docs/permissions.md for what a token needs"
	if d.Settings.AppID != "" {
		fix = "see docs/app.md for how an App is set up"
	}
	signedIn := d.check("token", fix, func() (_ string, err error) {
		if d.GitHub == nil {
			return "", d.NoToken
		}
		d.self, err = d.GitHub.Login(ctx)
		return d.self + " on " + d.GitHub.Host(), err
	})
	if signedIn && d.GitHub.IsApp() {
		d.keyFile()
		for _, owner := range d.owners() {
			d.installation(ctx, owner)
		}
	}
	if signedIn && pull.IsApp(d.self) {
		d.Report(Finding{
			"mentions", Note, "an App's mentions start no agent, and Dependabot obeys no App",
			"set FELIPE_AGENT, so that the repair service carries out instructions; see docs/app.md",
		})
	}
	return signedIn
}

func (d *Doctor) keyFile() {
	if file := d.Settings.AppKeyFile; OthersCanRead(file) {
		d.Report(Finding{"key", Note, "other accounts can read " + file, "chmod 600 it"})
	}
}

// OthersCanRead reports whether a file's mode lets anybody but its owner at it.
func OthersCanRead(file string) bool {
	info, err := os.Stat(file)
	return err == nil && info.Mode().Perm()&0o077 != 0
}

// owners are those whose installations the App needs.
func (d *Doctor) owners() []string {
	var owners []string
	for _, repo := range append([]string{d.Settings.QueueRepo}, d.Settings.Repos...) {
		if owner, _, _ := strings.Cut(repo, "/"); owner != "" && !pull.Has(owners, owner) {
			owners = append(owners, owner)
		}
	}
	return owners
}

func (d *Doctor) installation(ctx context.Context, owner string) {
	name := "App for " + owner
	installed, err := d.GitHub.Installation(ctx, owner)
	if err != nil {
		d.Report(Finding{name, Fail, err.Error(), "install the App there, or take " + owner + " out of FELIPE_REPOS"})
		return
	}
	missing := installed.Missing()
	if !slices.ContainsFunc(missing, func(p github.Permission) bool { return p.For == "" }) {
		d.Report(Finding{Check: name, Level: OK, Found: "it is installed"})
	}
	for _, p := range missing {
		f := Finding{name, Fail, "it lacks the permission " + p.String(),
			"add it under Permissions & events in the App's settings, and accept the change at " + installed.URL}
		if p.For != "" {
			f.Level = Note
			f.Found += fmt.Sprintf(", so Felipe cannot %s", p.For)
		}
		d.Report(f)
	}
}

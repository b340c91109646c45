// Package risk looks for changes that nobody should merge unread: a credential, a certificate check that is
// turned off, a dropped table. The signals are tripwires for what coding agents really do, and no proof of safety.
//
// [Scan] rebuilds each file as it was and as it will be, and runs the same detectors over both. What they find only
// afterwards is a [Finding]. So a line that was there already, or that only moves, raises nothing.
package risk

import (
	"slices"
)

// A Signal is one kind of risk. Its value is the name that settings and comments use.
type Signal string

// The signals.
const (
	Secret        Signal = "secret"
	HiddenText    Signal = "hidden-text"
	Steering      Signal = "steering"
	TLS           Signal = "tls"
	RemoteCode    Signal = "remote-code"
	WeakenedTests Signal = "weakened-tests"
	DataLoss      Signal = "data-loss"
	SupplyChain   Signal = "supply-chain"
)

// Signals lists all the signals, in the order of a report.
func Signals() []Signal {
	return []Signal{Secret, HiddenText, Steering, TLS, RemoteCode, WeakenedTests, DataLoss, SupplyChain}
}

// Names lists the signals as a setting names them.
func Names() []string {
	var names []string
	for _, signal := range Signals() {
		names = append(names, string(signal))
	}
	return names
}

// A File is the change to one file.
type File struct {
	Path    string
	OldPath string // set for a rename
	Added   bool
	Deleted bool
	Binary  bool

	// Patch is a unified diff, or empty if it could not be read. Any amount of context will do, but only the
	// whole file shows every host that a lock file knew, and where a migration's way back begins.
	Patch string
}

// Scan looks for all the signals in the files of one change. It takes time in proportion to their patches.
func Scan(files []File) Report {
	var report Report
	var edits, near []edit
	for _, file := range files {
		switch {
		case file.Binary && isKeyStore(file.Path) && !file.Deleted:
			store := Finding{Signal: Secret, Path: file.Path, What: "adds a key store"}
			report.Findings = append(report.Findings, store)
		case file.Binary && (file.Deleted || languageOf(file.Path) == unknown):
		case file.Binary || file.Patch == "": // one NUL byte makes git call a script binary
			report.Unread = append(report.Unread, file.Path)
		default:
			e := parseEdit(file)
			edits, near = append(edits, e), append(near, e.near())
		}
	}
	added, shown := scanSecrets(near)
	alerts, manifests := changedLocks(edits)
	report.secrets = shown
	report.Findings = firstInEachFile(slices.Concat(
		report.Findings,
		added,
		introduced(edits, HiddenText, findHiddenText),
		introduced(near, Steering, findSteering),
		introduced(near, TLS, findUncheckedTLS),
		introduced(near, RemoteCode, findRemoteCode),
		introduced(edits, WeakenedTests, findDisabledTests),
		removedTests(edits),
		removedTestCommands(edits),
		introduced(edits, DataLoss, findDataLoss),
		alerts,
		introduced(manifests, SupplyChain, findInstallScripts),
		newHosts(edits, near),
	))
	return report
}

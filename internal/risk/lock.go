package risk

import "felipe/internal/lockfile"

// What the alerts of a lock file mean here. A source that is new to one file may be known from another, so
// [newHosts] judges those. Another commit of the same repository is an ordinary update.
var lockAlerts = map[lockfile.AlertKind]string{
	lockfile.ChangedSource: "takes a package from another source than before",
	lockfile.ChangedHash:   "changes or drops the hash of a package that keeps its version",
	lockfile.InstallScript: addsInstallScript,
}

// changedLocks finds what only the comparison of two whole lock files shows. It returns the other edits too,
// those of lock files that do not parse among them.
func changedLocks(edits []edit) (findings []Finding, others []edit) {
	for _, e := range edits {
		if !lockfile.Supported(e.Path) || e.Deleted {
			others = append(others, e)
			continue
		}
		summary, err := lockfile.Compare(e.Path, []byte(e.before.text), []byte(e.after.text))
		if err != nil {
			others = append(others, e)
		}
		for _, alert := range summary.Alerts {
			if what, counts := lockAlerts[alert.Kind]; counts {
				findings = append(findings, Finding{Signal: SupplyChain, Path: e.Path, What: what})
			}
		}
	}
	return findings, others
}

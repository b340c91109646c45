package main

import "github.com/spf13/cobra"

type commandGroup struct {
	title    string
	commands []*cobra.Command
}

// commandGroups lists the commands as the help shows them.
func commandGroups(a *app) []commandGroup {
	return []commandGroup{
		{"Work the queue:", []*cobra.Command{
			newDecideCmd(a),
			newResumeCmd(a),
			newEscalateCmd(a),
		}},
		{"Keep pull requests out of it:", []*cobra.Command{
			newLandCmd(a),
			newReviewCmd(a),
			newGateCmd(a),
		}},
		{"See what Felipe does:", []*cobra.Command{
			newQueueCmd(a),
			newExplainCmd(a),
			newReportCmd(a),
			newBacktestCmd(a),
		}},
		{"Set up:", []*cobra.Command{
			newDemoCmd(a),
			newDoctorCmd(a),
			newRehearseCmd(a),
			newInstallCmd(a),
			newUninstallCmd(a),
			newVersionCmd(a),
		}},
	}
}

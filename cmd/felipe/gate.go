package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"felipe/internal/gate"
	"felipe/internal/pull"
)

func newGateCmd(a *app) *cobra.Command {
	return gateGroup("gate", "Let GitHub merge reviewed pull requests by itself",
		newGateInstallCmd(a), gateGroup("rules", "Keep the merge rules", newGateRulesApplyCmd(a)), newGateStatusCmd(a))
}

// gateGroup refuses a missing or misspelt subcommand, for which cobra would print the help and exit 0.
func gateGroup(name, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use:   name,
		Short: short,
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return usagef("%s needs a command: see '%s --help'", name, cmd.CommandPath())
		},
	}
	cmd.AddCommand(commands...)
	return cmd
}

// printGateResult gives a pipe the result as JSON, as the loops do. The words then go to stderr.
func printGateResult[T any](s *session, asJSON bool, result T, words string) error {
	if !asJSON && forPeople() {
		_, err := fmt.Fprint(s.stdout, words)
		return err
	}
	if !asJSON {
		fmt.Fprint(s.stderr, words)
	}
	return printJSON(s.stdout, []T{result})
}

const gateInstallHelp = "" +
	"Install writes one file under .github/workflows in this clone, for you to commit. The workflow runs no code\n" +
	"from a PR, and gets felipe from FELIPE_GATE_SOURCE."

func newGateInstallCmd(a *app) *cobra.Command {
	var force, asJSON bool
	cmd := &cobra.Command{
		Use:     "install",
		Short:   "Write the workflow that reviews each pull request",
		Long:    gateInstallHelp,
		Example: "  FELIPE_GATE_SOURCE=acme/felipe@v1.0.0 felipe gate install",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			s, err := a.load()
			if err != nil {
				return err
			}
			if err := gate.CheckSource(s.cfg.GateSource); err != nil {
				return usageError{err}
			}
			dir, err := os.Getwd()
			if err != nil {
				return err
			}
			done, err := gate.Install(dir, s.cfg.GateSource, force)
			if err != nil {
				return err
			}
			out := done.Path + " is up to date.\n"
			if done.Changed {
				out = "Wrote " + done.Path + ". Commit it to the default branch.\n"
			}
			out += "In the repository's settings it needs:\n"
			if done.Source == "" {
				out += "  the variable FELIPE_GATE_SOURCE: OWNER/NAME@TAG of a release of felipe that you trust\n"
			}
			return printGateResult(s, asJSON, done, out+
				"  the variables FELIPE_LLM_BASE_URL and FELIPE_LLM_MODEL, and the secret FELIPE_LLM_API_KEY\n"+
				"  \"Allow GitHub Actions to create and approve pull requests\", under Actions, General\n"+
				"Note: "+gate.PublicNote+"\n")
		},
	}
	cmd.Flags().BoolVar(&force, "force", false, "replace the workflow even if you have edited it")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	return cmd
}

const gateApplyHelp = "" +
	"Apply keeps one ruleset, " + gate.RulesetName + ": two approvals that a push dismisses, " +
	"resolved threads, and the checks ci\n" +
	"and semantic-review. merge.required_checks in ./.shipd-config.json replaces the checks. " +
	"It needs an admin's token."

func newGateRulesApplyCmd(a *app) *cobra.Command {
	var repoFlag string
	var dryRun, asJSON bool
	var demands gate.Demands
	cmd := &cobra.Command{
		Use:     "apply",
		Short:   "Create or update Felipe's ruleset on the default branch",
		Long:    gateApplyHelp,
		Example: "  felipe gate rules apply --repo acme/app --dry-run",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if demands.Approvals < 0 || demands.Approvals > 10 {
				return usagef("--approvals must be from 0 to 10")
			}
			demands.Checks, err = gate.RequiredChecks(".")
			if err != nil {
				return usageError{err}
			}
			s, err := a.open(dryRun)
			if err != nil {
				return err
			}
			repo, err := s.repo(repoFlag)
			if err == nil {
				err = s.allowNamed(repo)
			}
			if err != nil {
				return err
			}
			diff, err := gate.Apply(cmd.Context(), s.gh, repo, demands, dryRun)
			if err != nil {
				return err
			}
			end := "is up to date"
			if diff.New {
				end = "is created"
			} else if diff.Changed {
				end = "is updated"
			}
			if dryRun {
				end += " (dry run: nothing was written)"
			}
			out := fmt.Sprintf("%s\nThe ruleset %s of %s %s\n",
				strings.Join(diff.Lines, "\n"), gate.RulesetName, repo, end)
			if pull.Has(demands.Checks, pull.CIStatus) {
				out += "Note: " + gate.PublicNote + "\n"
			}
			return printGateResult(s, asJSON, diff, out)
		},
	}
	cmd.Flags().StringVar(&repoFlag, "repo", "", "the repository, as `owner/name` (default: the current directory's)")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "show the difference, and write nothing to GitHub")
	cmd.Flags().IntVar(&demands.Approvals, "approvals", 2, "how many approvals a PR needs")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	return cmd
}

func newGateStatusCmd(a *app) *cobra.Command {
	var repoFlag string
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "status PR",
		Short:   "Say what still blocks a pull request's merge",
		Example: "  felipe gate status 12 --repo acme/app",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			s, err := a.open(true)
			if err != nil {
				return err
			}
			ref, err := s.pull(args[0], repoFlag)
			if err != nil {
				return err
			}
			status, err := gate.ReadStatus(cmd.Context(), s.gh, ref)
			if err != nil {
				return err
			}
			out := fmt.Sprintf("%s at %.7s is %s\n", status.PR, status.Head, status.State)
			for _, line := range status.Blockers {
				out += "  blocks: " + line + "\n"
			}
			for _, line := range status.Notes {
				out += "  note:   " + line + "\n"
			}
			return printGateResult(s, asJSON, status, out)
		},
	}
	cmd.Flags().StringVar(&repoFlag, "repo", "", "the repository, as `owner/name` (default: the current directory's)")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	return cmd
}

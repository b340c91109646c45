package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strconv"

	"github.com/cli/go-gh/v2/pkg/tableprinter"
	"github.com/cli/go-gh/v2/pkg/term"

	"felipe/internal/loop"
	"felipe/internal/text"
)

// printJSON prints each value on a line of its own.
func printJSON[T any](w io.Writer, values []T) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false) // a secret has to come out as it is to be recognised and removed
	for _, v := range values {
		if err := encoder.Encode(v); err != nil {
			return err
		}
	}
	return nil
}

// printTable aligns its columns everywhere, since a journal is read by people too. Only on a terminal
// does it cut them to fit.
func printTable(w io.Writer, header []string, rows [][]string) error {
	if len(rows) == 0 {
		return nil
	}
	width, t := 1<<16, term.FromEnv()
	if columns, _, err := t.Size(); err == nil && t.IsTerminalOutput() {
		width = columns
	}
	var out bytes.Buffer
	table := tableprinter.New(&out, true, width)
	for _, row := range append([][]string{header}, rows...) {
		for _, field := range row {
			table.AddField(text.Line(field))
		}
		table.EndRow()
	}
	if err := table.Render(); err != nil {
		return err
	}
	_, err := out.WriteTo(w) // in one piece, for the removal of secrets
	return err
}

// forPeople reports whether stdout goes to a terminal or to systemd's journal. As with gh, a pipe gets the
// machine-readable form of a loop's results, unless GH_FORCE_TTY is set.
func forPeople() bool {
	return term.FromEnv().IsTerminalOutput() || os.Getenv("JOURNAL_STREAM") != "" && isSocket(os.Stdout)
}

func isSocket(f *os.File) bool {
	info, err := f.Stat()
	return err == nil && info.Mode()&os.ModeSocket != 0
}

// printItems prints a pass's results and their total. It returns errReported if any failed.
func (s *session) printItems(items []loop.Item, f passFlags, tokens int) error {
	var rows [][]string
	for i := range items {
		item := &items[i]
		item.Reason = s.secrets.Redact(item.Reason) // before a table cuts a secret short
		issue := "-"
		if item.Issue != 0 {
			issue = "#" + strconv.Itoa(item.Issue)
		}
		rows = append(rows, []string{issue, item.PR, item.Decision, string(item.Outcome), item.Reason})
		if item.Outcome == loop.Failed {
			s.log.Error().Str("issue", issue).Str("pr", item.PR).Msg(text.Line(item.Reason))
		}
	}
	total := fmt.Sprintf("%s; %s used", loop.Summary(items), text.Count(tokens, "token"))
	if f.dryRun {
		total += " (dry run: nothing was written)"
	}
	var err error
	if f.json || !forPeople() {
		err = printJSON(s.stdout, items)
		s.log.Info().Msg(total)
	} else {
		err = printTable(s.stdout, []string{"ISSUE", "PR", "DECISION", "OUTCOME", "REASON"}, rows)
		if err == nil {
			_, err = fmt.Fprintln(s.stdout, total)
		}
	}
	if err == nil && loop.AnyFailed(items) {
		return errReported
	}
	return err
}

// progress shows a counter on a terminal, and wipes it at the end.
func (a *app) progress(verb string) (show func(done, total int), wipe func()) {
	if !term.IsTerminal(os.Stderr) {
		return func(int, int) {}, func() {}
	}
	const eraseLine = "\r\x1b[K"
	return func(done, total int) { fmt.Fprintf(a.stderr, "%s%s %d of %d", eraseLine, verb, done, total) },
		func() { fmt.Fprint(a.stderr, eraseLine) }
}

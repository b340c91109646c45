// Package systemd renders Felipe's unit files from embedded templates. It reads and writes nothing.
//
// The units have no EnvironmentFile=: systemd and Felipe would read one file in two ways.
package systemd

import (
	"embed"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"text/template"
	"unicode"
	"unicode/utf8"
)

// Header starts each unit file, and tells Felipe's from those that a person wrote.
const Header = "# Written by felipe install (v1), which replaces it. Put changes in a drop-in: systemctl edit.\n"

// A Service is one of Felipe's commands as systemd runs it.
type Service struct {
	Name    string   // without ".service"
	Purpose string   // a few words, for systemctl status
	Binary  string   // an absolute path
	Args    []string // passed exactly as they are
	Env     []string // NAME=value; anyone on the machine can read these

	// OnCalendar makes it one pass, started by a timer of the same name. Without it, it keeps running.
	OnCalendar string
	// Account makes it a sandboxed system unit, run as that user, whose home is to be
	// /var/lib/felipe. Without it, it is a user unit.
	Account string
	// RunsAgent leaves room in the sandbox for a coding agent's own.
	RunsAgent bool
	// Retry repeats a failed pass up to three times, 15 minutes apart. It is for a timer that fires seldom.
	Retry bool
}

//go:embed *.tmpl
var files embed.FS

var (
	templates = template.Must(template.New("").
			Funcs(template.FuncMap{"literal": literal, "word": word, "argument": argument}).
			ParseFS(files, "*.tmpl"))
	unitName  = regexp.MustCompile(`^\w[\w.-]{0,240}$`)
	plainWord = regexp.MustCompile(`^[\w@%$+=:,./-]+$`)
)

// Render returns the service's unit files by file name.
func (s Service) Render() (map[string]string, error) {
	if err := s.check(); err != nil {
		return nil, err
	}
	kinds := []string{"service"}
	if s.OnCalendar != "" {
		kinds = append(kinds, "timer")
	}
	units := map[string]string{}
	for _, kind := range kinds {
		var unit strings.Builder
		if err := templates.ExecuteTemplate(&unit, kind+".tmpl", s); err != nil {
			return nil, fmt.Errorf("render %s.%s: %w", s.Name, kind, err)
		}
		units[s.Name+"."+kind] = Header + unit.String()
	}
	return units, nil
}

func (s Service) check() error {
	if !unitName.MatchString(s.Name) {
		return fmt.Errorf("%q cannot be the name of a unit", s.Name)
	}
	if !path.IsAbs(s.Binary) || strings.ContainsAny(s.Binary, `"'\`) {
		return fmt.Errorf("systemd cannot run %q: it needs an absolute path with no quote or backslash", s.Binary)
	}
	bare := []string{s.Purpose, s.OnCalendar, s.Account}
	for _, value := range slices.Concat(bare, s.Args, s.Env, []string{s.Binary}) {
		joinsLines := slices.Contains(bare, value) && strings.HasSuffix(value, `\`)
		if joinsLines || !utf8.ValidString(value) || strings.ContainsFunc(value, unicode.IsControl) {
			return fmt.Errorf("%q cannot stand on one line of a unit file", value)
		}
	}
	return nil
}

// literal keeps systemd from reading % as a specifier.
func literal(s string) string {
	return strings.ReplaceAll(s, "%", "%%")
}

// word is for the places where $ means nothing: Environment=, and the program of ExecStart=.
func word(s string) string {
	if !plainWord.MatchString(s) {
		s = `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(s) + `"`
	}
	return literal(s)
}

func argument(s string) string {
	return word(strings.ReplaceAll(s, "$", "$$"))
}

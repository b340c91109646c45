package config

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"felipe/internal/text"
)

const (
	maxFileBytes    = 256 << 10
	maxPersonaBytes = 32 << 10
	maxProblems     = 20
)

// A variable is one value, from the environment or from a line of the file.
type variable struct {
	value string
	line  int // 0 for the environment
}

// A loader gathers the variables and what is wrong with them.
type loader struct {
	file     string
	vars     map[string]variable
	problems []string
	reported map[string]bool
}

// Load reads the settings from environ ("NAME=value") and from file, or from DefaultFile, which may
// be absent, if file is "". Every error is the user's to fix, and has one line for each problem.
func Load(file string, environ []string) (*Settings, error) {
	l := &loader{file: cmp.Or(file, DefaultFile(environ)), vars: map[string]variable{}, reported: map[string]bool{}}
	content, err := ReadText(l.file, maxFileBytes)
	if err != nil && (file != "" || !errors.Is(err, fs.ErrNotExist)) {
		return nil, fmt.Errorf("read the settings: %w", err)
	}
	l.parseFile(content)
	for name, value := range split(environ) {
		l.vars[name] = variable{value: value}
	}
	l.checkNames()

	s := &Settings{ConfigFile: l.file}
	if err := l.decode(s); err != nil {
		return nil, fmt.Errorf("read the settings: %w", err)
	}
	l.check(s)
	l.readPersona(s)
	l.readPolicy(s)
	l.readApp(s)
	for _, name := range slices.Sorted(maps.Keys(l.vars)) {
		s.Environ = append(s.Environ, name+"="+l.vars[name].value)
	}
	s.CacheDir = xdg(s.Environ, "XDG_CACHE_HOME", ".cache")
	s.StateDir = xdg(s.Environ, "XDG_STATE_HOME", ".local/state")
	if s.CacheDir == "" || s.StateDir == "" {
		l.problems = append(l.problems,
			"HOME is not set: set it, or both XDG_CACHE_HOME and XDG_STATE_HOME, to an absolute path")
	}
	if len(l.problems) > 0 {
		return nil, l.report()
	}
	return s, nil
}

// DefaultFile is the file that Load reads when it is given none, or "" if environ has no home.
func DefaultFile(environ []string) string {
	if dir := xdg(environ, "XDG_CONFIG_HOME", ".config"); dir != "" {
		return filepath.Join(dir, "config.env")
	}
	return ""
}

// xdg finds Felipe's directory of one kind. The XDG specification has relative paths ignored.
func xdg(environ []string, name, underHome string) string {
	switch env := split(environ); {
	case filepath.IsAbs(env[name]):
		return filepath.Join(env[name], "felipe")
	case filepath.IsAbs(env["HOME"]):
		return filepath.Join(env["HOME"], underHome, "felipe")
	}
	return ""
}

func split(environ []string) map[string]string {
	env := map[string]string{}
	for _, entry := range environ {
		if name, value, ok := strings.Cut(entry, "="); ok && name != "" {
			env[name] = value
		}
	}
	return env
}

// ReadText reads a file of the owner's as an editor saved it, and refuses one of more than limit bytes.
func ReadText(file string, limit int64) (string, error) {
	f, err := os.Open(file)
	if err != nil {
		return "", err
	}
	defer f.Close()
	raw, err := io.ReadAll(io.LimitReader(f, limit+1))
	if err != nil {
		return "", err
	}
	if int64(len(raw)) > limit {
		return "", fmt.Errorf("%s is larger than %d KiB", file, limit>>10)
	}
	content := text.Decode(raw)
	if strings.ContainsRune(content, 0) {
		return "", fmt.Errorf("%s is not text: save it as UTF-8", file)
	}
	return content, nil
}

// path is the file that a setting names. A path in the settings file must mean the same to a timer as to a shell
// in any directory.
func (l *loader) path(name, value string) string {
	if rest, ok := strings.CutPrefix(value, "~/"); ok {
		return filepath.Join(l.vars["HOME"].value, rest)
	}
	if l.vars[name].line > 0 && !filepath.IsAbs(value) {
		return filepath.Join(filepath.Dir(l.file), value)
	}
	return value
}

func (l *loader) readPersona(s *Settings) {
	const name = "FELIPE_PERSONA_FILE"
	if s.PersonaFile == "" {
		return
	}
	s.PersonaFile = l.path(name, s.PersonaFile)
	content, err := ReadText(s.PersonaFile, maxPersonaBytes)
	s.Persona = strings.TrimSpace(content)
	if err != nil {
		l.addProblem(name, "cannot be read: %v", err)
	} else if s.Persona == "" {
		l.addProblem(name, "names an empty file, %s", s.PersonaFile)
	}
}

// addProblem records the first problem with a variable; later ones would only follow from it.
func (l *loader) addProblem(name, format string, args ...any) {
	if !l.reported[name] {
		l.reported[name] = true
		l.addProblemAt(l.vars[name].line, name+" "+fmt.Sprintf(format, args...))
	}
}

// refuse reports a setting's value, which it shows unless the setting is private.
func (l *loader) refuse(name, want string) {
	if !lookup(name).private {
		want += fmt.Sprintf(", not %q", text.Head(l.secrets().Redact(l.vars[name].value), 200))
	}
	l.addProblem(name, "must be %s", want)
}

func (l *loader) addProblemAt(line int, problem string) {
	if line > 0 {
		problem = fmt.Sprintf("%s:%d: %s", l.file, line, problem)
	}
	l.problems = append(l.problems, text.Line(problem))
}

// secrets guards against a key that was pasted into the wrong setting as well as its own.
func (l *loader) secrets() text.Secrets {
	var values []string
	for name, v := range l.vars {
		if secretName.MatchString(name) {
			values = append(values, strings.TrimSpace(v.value))
		}
	}
	return text.NewSecrets(values...)
}

func (l *loader) report() error {
	problems := l.problems
	if extra := len(problems) - maxProblems; extra > 0 {
		problems = append(problems[:maxProblems], "and "+text.Count(extra, "more problem"))
	}
	return errors.New(l.secrets().Redact(strings.Join(problems, "\n")))
}

package proc

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/mattn/go-shellwords"
)

var errEmpty = errors.New("the command is empty")

// Split cuts a command into words by a shell's quoting rules. It expands nothing, and refuses what
// only a shell could run. Its errors do not repeat the command, which may hold a key.
func Split(command string) ([]string, error) {
	var parser shellwords.Parser
	words, err := parser.Parse(command)
	switch {
	case err != nil:
		return nil, errors.New("the command has an unclosed quote, a bare bracket or a backslash at its end")
	case parser.Position >= 0:
		return nil, errors.New("the command runs with no shell, so | ; & < and > do not work: " +
			"quote them, or put the line in a script")
	case len(words) == 0 || words[0] == "":
		return nil, errEmpty
	}
	return words, nil
}

// Find returns the absolute path of a program, so that it stays the same program in another
// directory. A bare name is looked up in the PATH of environ.
func Find(program string, environ []string) (string, error) {
	if strings.Contains(program, "/") {
		path, err := exec.LookPath(program)
		if err != nil {
			return "", fmt.Errorf("cannot run %s: %w", program, errors.Unwrap(err))
		}
		return filepath.Abs(path)
	}
	for _, dir := range filepath.SplitList(Getenv(environ, "PATH")) {
		if path, err := exec.LookPath(filepath.Join(dir, program)); err == nil && filepath.IsAbs(path) {
			return path, nil
		}
	}
	if name, _, ok := strings.Cut(program, "="); ok {
		return "", fmt.Errorf("the command runs with no shell, so it cannot start with %s=: put `env` in front", name)
	}
	return "", fmt.Errorf("%s is not in PATH: install it, or give its full path", program)
}

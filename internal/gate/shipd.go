package gate

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"felipe/internal/config"
	"felipe/internal/pull"
)

const (
	shipdFile     = ".shipd-config.json"
	maxShipdBytes = 1 << 20
	shipdExample  = `{"merge": {"required_checks": ["ci", "semantic-review"]}}`
)

// RequiredChecks is merge.required_checks of the .shipd-config.json in dir, or else the default.
func RequiredChecks(dir string) ([]string, error) {
	content, err := config.ReadText(filepath.Join(dir, shipdFile), maxShipdBytes)
	if errors.Is(err, fs.ErrNotExist) {
		content = "{}"
	} else if err != nil {
		return nil, err
	}
	return parseChecks(content)
}

func parseChecks(content string) ([]string, error) {
	var file *struct {
		Merge struct {
			Checks []string `json:"required_checks"`
		}
	}
	err := json.Unmarshal([]byte(content), &file)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		line := 1 + strings.Count(content[:max(syntax.Offset-1, 0)], "\n")
		return nil, fmt.Errorf("%s:%d: %w: it must be JSON, such as %s", shipdFile, line, err, shipdExample)
	}
	if err != nil || file == nil {
		return nil, fmt.Errorf("%s: merge.required_checks must be a list of names, as in %s", shipdFile, shipdExample)
	}
	if file.Merge.Checks == nil {
		return []string{"ci", pull.CIStatus}, nil
	}
	var checks []string
	for _, name := range file.Merge.Checks {
		name = strings.TrimSpace(name)
		if name == "" {
			return nil, fmt.Errorf("%s: merge.required_checks holds an empty name: remove it", shipdFile)
		} else if !pull.Has(checks, name) {
			checks = append(checks, name)
		}
	}
	return checks, nil
}

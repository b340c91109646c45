package lockfile

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// A string has no escape and no interpolation, and a word is no call: Mix evaluates its lock file as code.
const elixirString = `"(?:[^"\\#]|#[^{"\\#])*"`

// Each pattern has one anchor, at its start. With one in each branch, a miss would search the rest of the file.
var (
	elixirKey     = regexp.MustCompile(`^(?:(?:` + elixirString + `|\w+):\s|(?:` + elixirString + `|:\w+)\s*=>)`)
	elixirValue   = regexp.MustCompile(`^(?::?` + elixirString + `|:\w+|true|false|nil|\d+)`)
	elixirOpening = map[string]string{"%{": "}", "{": "}", "[": "]"}
)

// decodeElixir reads a map of plain data. Atoms become strings, and tuples lists.
func decodeElixir(content string) (*node, error) {
	r := elixirReader{rest: strings.TrimSpace(content)}
	if !strings.HasPrefix(r.rest, "%{") {
		return nil, errors.New("it is not a map")
	}
	root, err := r.term(0)
	if err == nil && r.rest != "" {
		return nil, r.unexpected()
	}
	return root, err
}

type elixirReader struct{ rest string }

func (r *elixirReader) skip(token string) bool {
	rest, found := strings.CutPrefix(r.rest, token)
	r.rest = strings.TrimSpace(rest)
	return found
}

// word takes what the pattern matches, and returns it without its punctuation.
func (r *elixirReader) word(pattern *regexp.Regexp) (string, bool) {
	token := pattern.FindString(r.rest)
	r.skip(token)
	if _, quoted, ok := strings.Cut(token, `"`); ok {
		return quoted[:strings.IndexByte(quoted, '"')], true
	}
	return strings.Trim(token, ":=> \t\n"), token != ""
}

func (r *elixirReader) unexpected() error {
	return fmt.Errorf("it is not plain data at %.40s", r.rest)
}

func (r *elixirReader) term(depth int) (*node, error) {
	if depth > maxDepth {
		return nil, errTooDeep
	}
	for opening, closing := range elixirOpening {
		if r.skip(opening) {
			return r.collection(closing, depth)
		}
	}
	value, ok := r.word(elixirValue)
	if !ok {
		return nil, r.unexpected()
	}
	return &node{value: value}, nil
}

func (r *elixirReader) collection(closing string, depth int) (*node, error) {
	n := &node{}
	for !r.skip(closing) {
		key, hasKey := r.word(elixirKey)
		item, err := r.term(depth + 1)
		if err != nil {
			return nil, err
		}
		if !hasKey {
			n.push(item)
		} else if err := n.add(key, item); err != nil {
			return nil, err
		}
		if !r.skip(",") && !strings.HasPrefix(r.rest, closing) {
			return nil, r.unexpected()
		}
	}
	return n, nil
}

package lockfile

import (
	"errors"
	"iter"
	"strings"
)

// decodeStrictJSON refuses a key that is there twice, as tools differ on which of the two counts.
func decodeStrictJSON(content string) (*node, error) {
	root, err := decodeJSON(content)
	if err != nil {
		return nil, err
	}
	written := 0
	for _, c := range outsideStrings(content) {
		if c == ':' {
			written++
		}
	}
	if written != root.countKeys() {
		return nil, errors.New("a key is there twice")
	}
	return root, nil
}

// countKeys counts the keys of all tables, at any depth.
func (n *node) countKeys() int {
	count := len(n.children) - len(n.items)
	for _, child := range n.children {
		count += child.countKeys()
	}
	return count
}

// withoutTrailingCommas blanks each comma after the last item of a list or a table.
func withoutTrailingCommas(content string) string {
	plain := []byte(content)
	for i, c := range outsideStrings(content) {
		if c != ',' {
			continue
		}
		rest := strings.TrimLeft(content[i+1:], " \t\n")
		if strings.HasPrefix(rest, "}") || strings.HasPrefix(rest, "]") {
			plain[i] = ' '
		}
	}
	return string(plain)
}

// outsideStrings yields the bytes of JSON that are part of no string, each with its index.
func outsideStrings(content string) iter.Seq2[int, byte] {
	return func(yield func(int, byte) bool) {
		inString := false
		for i := 0; i < len(content); i++ {
			switch c := content[i]; {
			case c == '"':
				inString = !inString
			case inString && c == '\\':
				i++
			case !inString && !yield(i, c):
				return
			}
		}
	}
}

package lockfile

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"gopkg.in/yaml.v3"
)

// maxDepth bounds how deeply a file's values nest.
const maxDepth = 100

var errTooDeep = errors.New("its values nest too deeply")

// A node is a value in any of the formats. Lock files are read into nodes, not structs, so that a field
// which this package has never heard of still shows when it changes. A nil node is an absent value.
type node struct {
	value    string
	children map[string]*node
	items    []*node // of a list, in order. They are among the children too
}

func (n *node) get(keys ...string) *node {
	for _, key := range keys {
		if n == nil {
			return nil
		}
		n = n.children[key]
	}
	return n
}

func (n *node) text(keys ...string) string {
	if found := n.get(keys...); found != nil {
		return found.value
	}
	return ""
}

// texts joins the values that these keys have.
func (n *node) texts(keys ...string) string {
	values := make([]string, len(keys))
	for i, key := range keys {
		values[i] = n.text(key)
	}
	return words(values...)
}

// words joins the values that are not empty.
func words(values ...string) string {
	return strings.Join(slices.DeleteFunc(values, func(value string) bool { return value == "" }), " ")
}

func (n *node) item(i int) *node {
	if n == nil || i < 0 || i >= len(n.items) {
		return nil
	}
	return n.items[i]
}

// all yields the children in order of key.
func (n *node) all() iter.Seq2[string, *node] {
	return func(yield func(string, *node) bool) {
		if n == nil {
			return
		}
		for _, key := range slices.Sorted(maps.Keys(n.children)) {
			if !yield(key, n.children[key]) {
				return
			}
		}
	}
}

// take removes a table or a list and returns it. A plain value in its place stays, so that it shows as a change.
func (n *node) take(key string) *node {
	child := n.get(key)
	if child == nil || child.value != "" {
		return nil
	}
	delete(n.children, key)
	return child
}

// add refuses a key that is there already, as tools differ on which of the two counts.
func (n *node) add(key string, child *node) error {
	if n.get(key) != nil {
		return fmt.Errorf("%s is there twice", key)
	}
	n.set(key, child)
	return nil
}

func (n *node) set(key string, child *node) {
	if n.children == nil {
		n.children = map[string]*node{}
	}
	n.children[key] = child
}

// push adds a list's item under a key that names it, so that one more item is one change.
func (n *node) push(item *node) {
	n.items = append(n.items, item)
	key := cmp.Or(item.value, item.text("name"), item.text("file"), fileName(item.text("url")))
	for key == "" || n.get(key) != nil {
		key = fmt.Sprintf("%s\x00%d", key, len(n.children))
	}
	if key == item.value {
		item = &node{}
	}
	n.set(key, item)
}

func fileName(address string) string {
	return address[strings.LastIndex(address, "/")+1:]
}

func decodeJSON(content string) (*node, error) {
	var decoded any
	if err := json.Unmarshal([]byte(content), &decoded); err != nil {
		return nil, err
	}
	return fromDecoded(decoded, 0)
}

func decodeTOML(content string) (*node, error) {
	var decoded any
	if err := toml.Unmarshal([]byte(content), &decoded); err != nil {
		return nil, err
	}
	return fromDecoded(decoded, 0)
}

func fromDecoded(decoded any, depth int) (*node, error) {
	if depth > maxDepth {
		return nil, errTooDeep
	}
	n := &node{}
	switch decoded := decoded.(type) {
	case map[string]any:
		for key, value := range decoded {
			child, err := fromDecoded(value, depth+1)
			if err != nil {
				return nil, err
			}
			n.set(key, child)
		}
	case []any:
		for _, value := range decoded {
			item, err := fromDecoded(value, depth+1)
			if err != nil {
				return nil, err
			}
			n.push(item)
		}
	case nil:
	default:
		n.value = fmt.Sprint(decoded)
	}
	return n, nil
}

// decodeYAML returns every document. It keeps values as they are written, or version 1.10 would become 1.1.
func decodeYAML(content string) ([]*node, error) {
	var documents []*node
	decoder := yaml.NewDecoder(strings.NewReader(content))
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return documents, nil
		}
		if err != nil {
			return nil, err
		}
		root, err := fromYAML(document.Content[0], 0)
		if err != nil {
			return nil, err
		}
		documents = append(documents, root)
	}
}

func decodeOneYAML(content string) (*node, error) {
	documents, err := decodeYAML(content)
	if err != nil {
		return nil, err
	}
	if len(documents) != 1 {
		return nil, errors.New("it is not one YAML document")
	}
	return documents[0], nil
}

func fromYAML(from *yaml.Node, depth int) (*node, error) {
	switch {
	case depth > maxDepth:
		return nil, errTooDeep
	case from.Kind == yaml.AliasNode, from.Tag == "!!merge":
		return nil, fmt.Errorf("line %d has an alias or a merge, which no package manager writes", from.Line)
	}
	items := make([]*node, len(from.Content))
	for i, content := range from.Content {
		item, err := fromYAML(content, depth+1)
		if err != nil {
			return nil, err
		}
		items[i] = item
	}
	n := &node{value: from.Value}
	if from.Kind == yaml.SequenceNode {
		for _, item := range items {
			n.push(item)
		}
		return n, nil
	}
	for pair := range slices.Chunk(items, 2) {
		if err := n.add(pair[0].value, pair[1]); err != nil {
			return nil, err
		}
	}
	return n, nil
}

// decodeIndented reads the formats that nest by two spaces. It has place put each line under its parent, and
// return the line's own node.
func decodeIndented(content string, place func(parent *node, depth int, line string) (*node, error)) (*node, error) {
	open := []*node{{}}
	for i, line := range strings.Split(content, "\n") {
		trimmed := strings.TrimSpace(line)
		if trimmed == "" || strings.HasPrefix(trimmed, "#") {
			continue
		}
		depth := (len(line) - len(strings.TrimLeft(line, " "))) / 2
		if depth >= len(open) || depth > maxDepth {
			return nil, fmt.Errorf("line %d is indented too far", i+1)
		}
		child, err := place(open[depth], depth, trimmed)
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", i+1, err)
		}
		open = append(open[:depth+1], child)
	}
	return open[0], nil
}

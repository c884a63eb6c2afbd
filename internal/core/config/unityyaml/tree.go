package unityyaml

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/surefoot-rl/surefoot/internal/core/finding"
)

// The limits on a file, which count what its aliases stand for.
const (
	maxValues     = 50_000
	maxDepth      = 32
	maxTextBytes  = 4096
	maxBehaviours = 64
)

type kind uint8

const (
	scalar kind = iota
	list
	mapping
)

// node is a value in the file, with aliases and merge keys expanded. A nil node is a key that is absent or null.
type node struct {
	kind kind
	// key is its name in its mapping, and parent is that mapping or list.
	key    string
	parent *node
	line   int
	text   string
	null   bool
	// children are a list's elements or a mapping's values, in order.
	children []*node
}

// path names it as in behaviors.Walker.max_steps.
func (n *node) path() string {
	switch {
	case n.parent == nil || n.parent.parent == nil:
		return n.key
	case n.parent.kind == list:
		return n.parent.path() + n.key
	}
	return n.parent.path() + "." + n.key
}

// parse reads YAML. The source is named in errors.
func parse(source string, text []byte) (*node, error) {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	var document, second yaml.Node
	err := decoder.Decode(&document)
	if errors.Is(err, io.EOF) {
		return nil, finding.Refuse(source+" has no settings", "For ML-Agents' defaults, write in it: default_settings: {}")
	}
	if err == nil {
		err = decoder.Decode(&second)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		cause := fmt.Sprintf("%s is not valid YAML: %.300s", source, strings.TrimPrefix(err.Error(), "yaml: "))
		return nil, finding.Refuse(cause, "Indent with spaces and not tabs, and put a space after each colon.")
	}
	if err == nil && second.Content[0].ShortTag() != "!!null" {
		return nil, finding.Refuse(fmt.Sprintf("%s has a second document, at line %d", source, second.Line))
	}
	e := expansion{left: maxValues}
	root := &node{}
	if err := e.fill(root, document.Content[0], maxDepth); err != nil {
		return nil, finding.Refuse(source + " cannot be used: " + err.Error())
	}
	if root.kind != mapping && !root.null {
		return nil, finding.Refuse(source + " is not a file of ML-Agents' settings, which has keys such as behaviors")
	}
	root.kind = mapping
	return root, nil
}

// expansion copies the library's nodes, and counts them, since a few aliases can stand for billions.
type expansion struct{ left int }

func (e *expansion) fill(n *node, from *yaml.Node, levels int) error {
	if from.Kind == yaml.AliasNode {
		from = from.Alias
	}
	switch e.left--; {
	case e.left < 0:
		return fmt.Errorf("it has more than %d values, with those that its aliases stand for, which is the limit", maxValues)
	case levels < 0:
		return fmt.Errorf("at line %d it is nested more than %d deep, which is the limit", from.Line, maxDepth)
	case len(from.Value) > maxTextBytes:
		return fmt.Errorf("line %d has a text of more than %d bytes, which is the limit", from.Line, maxTextBytes)
	case from.Kind == yaml.MappingNode:
		return e.fillMapping(n, from, levels)
	case from.Kind == yaml.ScalarNode:
		n.text, n.null = from.Value, from.ShortTag() == "!!null"
		return nil
	}
	n.kind = list
	for i, element := range from.Content {
		child := &node{key: fmt.Sprintf("[%d]", i), parent: n, line: element.Line}
		n.children = append(n.children, child)
		if err := e.fill(child, element, levels-1); err != nil {
			return err
		}
	}
	return nil
}

// fillMapping keeps a key that is given twice, so that it is reported with the other problems.
func (e *expansion) fillMapping(n *node, from *yaml.Node, levels int) error {
	n.kind = mapping
	var merged []*node
	has := map[string]bool{}
	for pair := range slices.Chunk(from.Content, 2) {
		var key node
		child := &node{parent: n, line: pair[0].Line}
		if err := e.fill(&key, pair[0], levels-1); err != nil {
			return err
		}
		if err := e.fill(child, pair[1], levels-1); err != nil {
			return err
		}
		switch child.key = key.text; {
		case key.kind != scalar:
			return fmt.Errorf("line %d has a key that is not a name", child.line)
		case pair[0].ShortTag() != "!!merge":
			n.children, has[child.key] = append(n.children, child), true
		case child.kind == list:
			merged = append(merged, child.children...)
		default:
			merged = append(merged, child)
		}
	}
	for _, other := range merged {
		if other.kind != mapping {
			return fmt.Errorf("line %d merges something that has no keys", other.line)
		}
		for _, child := range other.children {
			if !has[child.key] {
				child.parent = n
				n.children, has[child.key] = append(n.children, child), true
			}
		}
	}
	return nil
}

// over gives a node with the keys that it lacks, at any depth, taken from the defaults. A null takes a default away.
func (n *node) over(defaults *node) *node {
	if defaults == nil || n.kind != mapping || defaults.kind != mapping {
		return n
	}
	fallback := map[string]*node{}
	for _, child := range defaults.children {
		fallback[child.key] = child
	}
	both := *n
	both.children = nil
	for _, child := range n.children {
		both.children = append(both.children, child.over(fallback[child.key]))
		delete(fallback, child.key)
	}
	for _, child := range defaults.children {
		if fallback[child.key] == child {
			both.children = append(both.children, child)
		}
	}
	return &both
}

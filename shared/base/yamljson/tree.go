package yamljson

import (
	"bytes"
	"iter"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"bancada/shared/base/ordered"
)

// Entries yields the keys and values of a mapping, and nothing for any other node.
func Entries(n *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, value *yaml.Node) bool) {
		if n == nil || n.Kind != yaml.MappingNode {
			return
		}
		for pair := range slices.Chunk(n.Content, 2) {
			if !yield(pair[0], pair[1]) {
				return
			}
		}
	}
}

// Child returns a mapping's value for a key, or a sequence's item at an index, or nil.
func Child(n *yaml.Node, key string) *yaml.Node {
	if n != nil && n.Kind == yaml.SequenceNode {
		if i, err := strconv.Atoi(key); err == nil && i >= 0 && i < len(n.Content) {
			return n.Content[i]
		}
	}
	for k, v := range Entries(n) {
		if k.Value == key {
			return v
		}
	}
	return nil
}

// Remove takes keys out of a mapping.
func Remove(n *yaml.Node, keys ...string) {
	var kept []*yaml.Node
	for k, v := range Entries(n) {
		if !slices.Contains(keys, k.Value) {
			kept = append(kept, k, v)
		}
	}
	n.Content = kept
}

// String returns a node that holds text.
func String(s string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: s} }

// IsNull reports whether n is absent or null.
func IsNull(n *yaml.Node) bool {
	return n == nil || n.Kind == yaml.ScalarNode && n.ShortTag() == "!!null"
}

// JSON writes a tree from [Parse]. Every value stays on the line that it came from, so
// that the errors of a later parser point into the original file.
func JSON(n *yaml.Node) []byte {
	w := writer{line: 1}
	w.node(n)
	return w.Bytes()
}

type writer struct {
	bytes.Buffer
	line int
}

func (w *writer) reach(n *yaml.Node) {
	for ; w.line < n.Line; w.line++ {
		w.WriteByte('\n')
	}
}

func (w *writer) node(n *yaml.Node) {
	w.reach(n)
	if n.Kind == yaml.ScalarNode {
		w.WriteString(literal(n))
		return
	}
	object := n.Kind == yaml.MappingNode
	brackets := "[]"
	if object {
		brackets = "{}"
	}
	w.WriteByte(brackets[0])
	for i, child := range n.Content {
		if object && i%2 == 1 {
			w.WriteString(": ")
			w.node(child)
			continue
		}
		if i > 0 {
			w.WriteByte(',')
		}
		if object {
			w.reach(child)
			w.Write(ordered.Encode(child.Value))
		} else {
			w.node(child)
		}
	}
	w.WriteByte(brackets[1])
}

var number = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?$`)

// literal keeps as text what only YAML would take for a number or a date: 007 is a
// code far more often than it is octal.
func literal(n *yaml.Node) string {
	switch tag := n.ShortTag(); {
	case tag == "!!null":
		return "null"
	case tag == "!!bool" && (strings.EqualFold(n.Value, "true") || strings.EqualFold(n.Value, "false")):
		return strings.ToLower(n.Value)
	case n.Tag != "!!str" && number.MatchString(n.Value):
		return n.Value
	case tag == "!!float" && strings.HasPrefix(n.Value, ".") && number.MatchString("0"+n.Value):
		return "0" + n.Value
	}
	return string(ordered.Encode(n.Value))
}

package policy

import (
	"fmt"
	"strings"

	"gopkg.in/yaml.v3"
)

type kind uint8

const (
	null kind = iota
	scalar
	list
	mapping
)

func (k kind) String() string {
	return [...]string{"nothing", "a single value", "a list", "a mapping"}[k]
}

// node is a YAML value with its aliases and merge keys resolved. Aliases share
// nodes, so a node never changes once it is made.
type node struct {
	kind  kind
	text  string
	items []*node
	pairs []pair
	size  int // the bytes of all text below, and nodeCost for each node

	source       *source
	line, column int
}

type pair struct {
	key, value *node
}

func (n *node) position() Position {
	return Position{File: n.source.name, Line: n.line, Column: n.column}
}

// get returns the value of a mapping's key, or nil.
func (n *node) get(key string) *node {
	for _, p := range n.pairs {
		if p.key.text == key {
			return p.value
		}
	}
	return nil
}

// with returns a mapping in n's place that has the given pairs.
func (n *node) with(pairs []pair) *node {
	made := &node{kind: mapping, pairs: pairs, source: n.source, line: n.line, column: n.column}
	made.measure()
	return made
}

func (n *node) measure() {
	n.size = nodeCost + len(n.text)
	for _, item := range n.items {
		n.size += item.size
	}
	for _, p := range n.pairs {
		n.size += p.key.size + p.value.size
	}
}

// resolve converts a YAML node. It returns nil after reporting an alias that
// holds itself or expands too far.
func (l *loader) resolve(src *source, y *yaml.Node) *node {
	n := &node{source: src, line: y.Line, column: y.Column}
	if y.Kind == yaml.AliasNode {
		target := l.anchors[y.Alias]
		if target == nil {
			l.report(n, "", "alias *%s is inside the value that it stands for", y.Value)
		}
		l.templates[target] = true
		return target
	}
	if y.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(y.Tag, "!!") {
		l.report(n, "put quotes around a value that starts with !", "YAML takes %s for a tag", y.Tag)
	}
	size := 0
	for _, child := range y.Content {
		item := l.resolve(src, child)
		if item == nil {
			return nil
		}
		if size += item.size; l.resolved+size > maxExpandedSize {
			at := &node{source: src, line: child.Line, column: child.Column}
			l.report(at, "use fewer aliases of aliases", "with its aliases expanded, the policy is larger than %d MiB", maxExpandedSize>>20)
			return nil
		}
		n.items = append(n.items, item)
	}
	switch {
	case y.Kind == yaml.SequenceNode:
		n.kind = list
		l.checkIndentation(n, y)
	case y.Kind == yaml.MappingNode:
		n.kind, n.pairs, n.items = mapping, l.pairUp(n.items), nil
	case y.Tag == "!!null":
		n.text = y.Value
	default:
		n.kind, n.text = scalar, y.Value
	}
	n.measure()
	if y.Anchor != "" {
		l.anchors[y] = n
	}
	return n
}

// checkIndentation reports an item that YAML took for the rest of the one above.
func (l *loader) checkIndentation(list *node, y *yaml.Node) {
	for i, item := range list.items {
		plain := y.Content[i].Kind == yaml.ScalarNode && y.Content[i].Style == 0 && y.Style == 0
		if plain && strings.Contains(item.text, " - ") && !strings.Contains(item.source.line(item.line), item.text) {
			l.report(item, "give all items of a list the same indentation", "%q looks like two items that YAML joined", item.text)
		}
	}
}

// pairUp makes a mapping's pairs of its keys and values in turn. Its own keys
// win over merged ones, and earlier merged ones over later.
func (l *loader) pairUp(items []*node) []pair {
	var pairs, merged []pair
	seen := make(map[string]*node, len(items)/2)
	for i := 0; i < len(items); i += 2 {
		key, value := items[i], items[i+1]
		switch first := seen[key.text]; {
		case key.kind > scalar:
			l.report(key, "put quotes around it", "a key cannot be %s", key.kind)
		case key.text == "<<":
			for _, from := range value.each() {
				if l.expect(from, mapping) {
					merged = append(merged, from.pairs...)
				}
			}
		case first != nil:
			l.report(key, fmt.Sprintf("join it with the one on line %d, or rename it", first.line), "duplicate key %q", key.text)
		default:
			seen[key.text] = key
			pairs = append(pairs, pair{key, value})
		}
	}
	for _, p := range merged {
		if seen[p.key.text] == nil {
			seen[p.key.text] = p.key
			pairs = append(pairs, p)
		}
	}
	return pairs
}

// each returns a list's items, or any other value as a list of one.
func (n *node) each() []*node {
	if n.kind == list {
		return n.items
	}
	return []*node{n}
}

// expect reports a node of another kind than the wanted one.
func (l *loader) expect(n *node, want kind) bool {
	hint := ""
	switch {
	case n.kind == want:
		return true
	case n.kind == null:
		hint = "give it a value, or remove it"
	case want == scalar && n.kind == list && l.templates[n]:
		hint = "an alias cannot put one list into another; write its items out"
	case want == scalar:
		hint = "put quotes around text that holds ': ' or starts with [ or {"
	case want == mapping:
		hint = "write 'key: value' lines here"
	}
	l.report(n, hint, "expected %s, found %s", want, n.kind)
	return false
}

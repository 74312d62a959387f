package policy

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// schema is a JSON Schema.
type schema = map[string]any

// A form is what one place in a policy may hold. It reads the value and
// describes it to editors, so the two cannot disagree. After a mistake, read
// reports it and returns what it has, so that one run finds every mistake.
type form[T any] struct {
	schema schema
	read   func(*loader, *node) T
}

// A key is one key of an [object].
type key struct {
	name, doc string
	needed    bool
	schema    schema
	read      func(*loader, *node)
}

// key makes a key whose value is stored in into.
func (f form[T]) key(name string, into *T, doc string) key {
	return key{name: name, doc: doc, schema: f.schema, read: func(l *loader, n *node) { *into = f.read(l, n) }}
}

func (k key) required() key {
	k.needed = true
	return k
}

// located is text that keeps its place, for a check that needs the rest of the
// policy. It is nil after a mistake.
var located = form[*node]{schema{"type": []string{"string", "number", "boolean"}}, func(l *loader, n *node) *node {
	if !l.expect(n, scalar) {
		return nil
	}
	if strings.TrimSpace(n.text) == "" {
		l.report(n, "give it a value, or remove it", "the text is empty")
		return nil
	}
	return n
}}

// text is any text that is not blank.
var text = checked(func(string) error { return nil })

// checked is text that passes a check.
func checked(check func(string) error) form[string] {
	return parsed(func(s string) (string, error) { return s, check(s) })
}

// parsed is text that is converted by a function.
func parsed[T any](parse func(string) (T, error)) form[T] {
	return form[T]{located.schema, func(l *loader, n *node) (value T) {
		if located.read(l, n) == nil {
			return value
		}
		value, err := parse(strings.Trim(n.text, " \t\r\n"))
		l.reportError(n, err)
		return value
	}}
}

// oneOf is one of some values, each written as it prints.
func oneOf[T any](what string, values ...T) form[T] {
	words := make([]string, len(values))
	for i, value := range values {
		words[i] = fmt.Sprint(value)
	}
	f := parsed(func(word string) (none T, _ error) {
		if i := slices.Index(words, word); i >= 0 {
			return values[i], nil
		}
		return none, unknown(what, word, words)
	})
	f.schema = schema{"enum": words}
	return f
}

// convert is a form whose value goes through a function.
func convert[T, U any](f form[T], to func(T) U) form[U] {
	return form[U]{f.schema, func(l *loader, n *node) U { return to(f.read(l, n)) }}
}

// orNull also takes the word null, which undoes an inherited value.
func orNull[T any](f form[T]) form[T] {
	return form[T]{schema{"anyOf": []schema{f.schema, {"type": "null"}}}, func(l *loader, n *node) (none T) {
		if n.kind == null && n.text != "" {
			return none
		}
		return f.read(l, n)
	}}
}

// orBlank may be left without a value, as when its last item is commented out.
// It is for keys whose absence loosens nothing.
func orBlank[T any](f form[T]) form[T] {
	return form[T]{orNull(f).schema, func(l *loader, n *node) (none T) {
		if n.kind == null {
			return none
		}
		return f.read(l, n)
	}}
}

// textOr is the first form for text and the second for a mapping.
func textOr[T any](short, long form[T]) form[T] {
	return form[T]{schema{"anyOf": []schema{short.schema, long.schema}}, func(l *loader, n *node) T {
		if n.kind == mapping && !slices.ContainsFunc(n.pairs, func(p pair) bool { return strings.Contains(p.key.text, " ") }) {
			return long.read(l, n)
		}
		return short.read(l, n) // which explains a sentence that YAML split at a colon
	}}
}

// listOf is a list, or one item by itself. Items with mistakes are left out.
func listOf[T any](item form[T]) form[[]T] {
	s := schema{"anyOf": []schema{{"type": "array", "items": item.schema}, item.schema}}
	return form[[]T]{s, func(l *loader, n *node) (values []T) {
		for _, each := range n.each() {
			if each.text == inherited {
				l.report(each, "remove it", "%s stands for an inherited list, and there is none", inherited)
				continue
			}
			before := l.mistakes
			if value := item.read(l, each); l.mistakes == before || each.kind == mapping {
				values = append(values, value)
			}
		}
		return values
	}}
}

// entry is a value with the name that a policy gave it.
type entry[T any] struct {
	name  *node
	value T
}

// tableOf is a mapping from names of the user's choice, in their order.
func tableOf[T any](checkName func(string) error, value form[T]) form[[]entry[T]] {
	s := schema{"type": []string{"object", "null"}, "additionalProperties": value.schema}
	return form[[]entry[T]]{s, func(l *loader, n *node) (entries []entry[T]) {
		if n.kind == null || !l.expect(n, mapping) {
			return nil
		}
		for _, p := range n.pairs {
			l.reportError(p.key, checkName(p.key.text))
			entries = append(entries, entry[T]{p.key, value.read(l, p.value)})
		}
		return entries
	}}
}

// object is a mapping with fixed keys, which bind stores in a T.
func object[T any](what string, bind func(*T) []key) form[T] {
	properties := schema{}
	s := schema{"type": "object", "properties": properties, "additionalProperties": false}
	var names, needed []string
	for _, k := range bind(new(T)) {
		described := maps.Clone(k.schema)
		described["description"] = k.doc
		properties[k.name] = described
		names = append(names, k.name)
		if k.needed {
			needed = append(needed, k.name)
			s["required"] = needed
		}
	}
	return form[T]{s, func(l *loader, n *node) (value T) {
		if !l.expect(n, mapping) {
			return value
		}
		keys, misspelt := bind(&value), map[string]bool{}
		for _, p := range n.pairs {
			if i := slices.Index(names, p.key.text); i >= 0 {
				keys[i].read(l, p.value)
				continue
			}
			if l.mistakes >= maxReported {
				return value
			}
			near, hint := nearest(p.key.text, names), Suggest(p.key.text, names)
			if misspelt[near] = true; near == "" && l.templates[p.value] {
				hint = "keep anchors under a top key that starts with " + extensionPrefix
			}
			l.report(p.key, hint, "unknown key %q in %s", p.key.text, what)
		}
		for _, k := range keys {
			if k.needed && n.get(k.name) == nil && !misspelt[k.name] {
				l.report(n, fmt.Sprintf("add '%s:'. %s", k.name, k.doc), "%s needs the key %q", what, k.name)
			}
		}
		return value
	}}
}

// Package settings merges hooks into a harness's JSON settings and takes them
// out again. Every byte that is not its own stays as it was.
package settings

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/perimeter/perimeter/internal/change"
)

const byteOrderMark = "\uFEFF"

// Document is a settings file with its layout.
type Document struct {
	name    string
	bom     []byte
	source  []byte // as it was read, after the byte-order mark
	root    hujson.Value
	newline string
	indent  string // one level; empty in a file of one line
}

// Parse reads a settings file. No data, or only white space, is an empty
// object. Anything else must be one JSON object: a harness may drop a file
// with a comment or a trailing comma, and the guard with it.
func Parse(name string, data []byte) (*Document, error) {
	text := bytes.TrimPrefix(data, []byte(byteOrderMark))
	d := &Document{name: name, bom: data[:len(data)-len(text)], newline: "\n", indent: "  "}
	if len(bytes.TrimSpace(text)) == 0 {
		text = []byte("{}\n")
	}
	if bytes.IndexByte(text, 0) >= 0 {
		return nil, fmt.Errorf("%s is UTF-16 or binary; save it as UTF-8", name)
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, new(json.RawMessage))); ok {
		cause := syntax.Error()
		if _, err := hujson.Parse(text); err == nil {
			cause = "it has a comment or a trailing comma"
		}
		line := 1 + bytes.Count(text[:max(syntax.Offset-1, 0)], []byte("\n"))
		return nil, fmt.Errorf("%s:%d: not valid JSON: %s", name, line, cause)
	}
	var err error
	d.source = text
	if d.root, err = hujson.Parse(text); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	object, ok := d.root.Value.(*hujson.Object)
	if !ok {
		return nil, fmt.Errorf("%s:1: the settings must be a JSON object", name)
	}
	if bytes.Contains(text, []byte("\r\n")) {
		d.newline = "\r\n"
	}
	if len(object.Members) > 0 {
		d.indent, _ = margin(object.Members[0].Name.BeforeExtra)
	}
	return d, nil
}

// Read is [Parse] for the file at path. data is nil if the file is missing.
func Read(path string) (data []byte, doc *Document, err error) {
	if data, err = change.Read(path); err == nil {
		doc, err = Parse(path, data)
	}
	return data, doc, err
}

// ParseLoose is [Parse] for a file that is only looked at, which may have
// comments and trailing commas.
func ParseLoose(name string, data []byte) (*Document, error) {
	standard, err := hujson.Standardize(append(bytes.TrimPrefix(slices.Clone(data), []byte(byteOrderMark)), '\n'))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return Parse(name, standard)
}

// Bytes returns the file's content.
func (d *Document) Bytes() []byte {
	return slices.Concat(d.bom, d.root.Pack())
}

// Empty reports whether the file sets nothing.
func (d *Document) Empty() bool { return len(d.Keys()) == 0 }

// Keys lists the keys of the top level.
func (d *Document) Keys() []string {
	var keys []string
	for _, m := range d.root.Value.(*hujson.Object).Members {
		keys = append(keys, m.Name.Value.(hujson.Literal).String())
	}
	return keys
}

// Decode is [json.Unmarshal] for the whole file.
func (d *Document) Decode(v any) error { return json.Unmarshal(d.root.Pack(), v) }

// Raw returns the JSON text at a dotted key, or nil if the key is not set.
func (d *Document) Raw(key string) []byte {
	if value := d.find(strings.Split(key, ".")); value != nil {
		return bytes.TrimSpace(value.Pack())
	}
	return nil
}

func (d *Document) find(path []string) *hujson.Value {
	value := &d.root
	for _, key := range path {
		if value = member(value, key); value == nil {
			return nil
		}
	}
	return value
}

// ensure returns the value at path, which is first set to initial if it is missing.
func (d *Document) ensure(path []string, initial any) (*hujson.Value, error) {
	if value := d.find(path); value != nil {
		return value, nil
	}
	above, key := path[:len(path)-1], path[len(path)-1]
	parent, err := d.ensure(above, struct{}{})
	if err != nil {
		return nil, err
	}
	object, ok := parent.Value.(*hujson.Object)
	if !ok {
		return nil, d.wrongType(parent, above, "an object")
	}
	var last *hujson.Value
	if n := len(object.Members); n > 0 {
		last = &object.Members[n-1].Name
	}
	lead := d.lead(last, &object.AfterExtra, len(path))
	added := hujson.ObjectMember{
		Name:  hujson.Value{BeforeExtra: lead, Value: hujson.String(key)},
		Value: hujson.Value{Value: d.render(initial, lead)},
	}
	if len(lead) > 0 {
		added.Value.BeforeExtra = hujson.Extra(" ")
	}
	object.Members = append(object.Members, added)
	return &object.Members[len(object.Members)-1].Value, nil
}

// push appends v to an array whose elements stand at the given depth.
func (d *Document) push(array *hujson.Array, v any, depth int) {
	var last *hujson.Value
	if n := len(array.Elements); n > 0 {
		last = &array.Elements[n-1]
	}
	lead := d.lead(last, &array.AfterExtra, depth)
	array.Elements = append(array.Elements, hujson.Value{BeforeExtra: lead, Value: d.render(v, lead)})
}

// lead returns the white space to put before a new item: that of the item
// before it, or else a new line, with another before the closing bracket.
func (d *Document) lead(last *hujson.Value, closing *hujson.Extra, depth int) hujson.Extra {
	if last != nil {
		return last.BeforeExtra
	}
	if d.indent == "" {
		return nil
	}
	*closing = hujson.Extra(d.newline + strings.Repeat(d.indent, depth-1))
	return hujson.Extra(d.newline + strings.Repeat(d.indent, depth))
}

// render lays v out to follow lead: indented if that starts a line.
func (d *Document) render(v any, lead hujson.Extra) hujson.ValueTrimmed {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if prefix, ok := margin(lead); ok {
		encoder.SetIndent(prefix, cmp.Or(d.indent, "  "))
	}
	err := encoder.Encode(v)
	value, parseErr := hujson.Parse(bytes.ReplaceAll(text.Bytes(), []byte("\n"), []byte(d.newline)))
	if err := cmp.Or(err, parseErr); err != nil {
		panic(err) // fragments hold only plain data
	}
	return value.Value
}

// remove deletes the value at path, and the objects that this leaves empty.
func (d *Document) remove(path []string) {
	above, key := path[:len(path)-1], path[len(path)-1]
	object := d.find(above).Value.(*hujson.Object)
	i := index(object, key)
	object.Members = slices.Delete(object.Members, i, i+1)
	switch {
	case len(object.Members) > 0:
		object.Members[len(object.Members)-1].Value.AfterExtra = nil // or it would get a comma
	case len(above) > 0:
		d.remove(above)
	default:
		object.AfterExtra = nil
	}
}

func (d *Document) wrongType(value *hujson.Value, path []string, want string) error {
	line := 1 + bytes.Count(d.source[:value.StartOffset], []byte("\n"))
	return fmt.Errorf("%s:%d: %q must be %s", d.name, line, strings.Join(path, "."), want)
}

// member returns an object's value for key, or nil.
func member(value *hujson.Value, key string) *hujson.Value {
	if object, ok := value.Value.(*hujson.Object); ok {
		if i := index(object, key); i >= 0 {
			return &object.Members[i].Value
		}
	}
	return nil
}

// index finds a key. Of two the last counts, as it does in JavaScript.
func index(object *hujson.Object, key string) int {
	for i, m := range slices.Backward(object.Members) {
		if m.Name.Value.(hujson.Literal).String() == key {
			return i
		}
	}
	return -1
}

// margin returns the indentation in white space that starts a line.
func margin(space hujson.Extra) (string, bool) {
	i := bytes.LastIndexByte(space, '\n')
	if i < 0 {
		return "", false
	}
	return string(space[i+1:]), true
}

// means reports whether value is v, in any layout and order of keys.
func means(value *hujson.Value, v any) bool {
	var got, want any
	data, _ := json.Marshal(v)
	return json.Unmarshal(value.Pack(), &got) == nil && json.Unmarshal(data, &want) == nil && reflect.DeepEqual(got, want)
}

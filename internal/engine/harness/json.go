package harness

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// object is a JSON object, split once so that no lookup scans past a large value.
type object []member

type member struct {
	name  string
	value gjson.Result
}

// split returns the members of an object, and none for any other value.
func split(value gjson.Result) object {
	if !value.IsObject() {
		return nil
	}
	o := make(object, 0, 16)
	value.ForEach(func(name, value gjson.Result) bool {
		o = append(o, member{name.Str, value})
		return len(o) < maxMembers
	})
	return o
}

// maxMembers bounds the memory that one object takes. Real ones have under 30.
const maxMembers = 1 << 12

// get returns the value of the first of the names that has one. Of two
// members with the same name the later counts, as in the harnesses.
func (o object) get(names ...string) gjson.Result {
	for _, name := range names {
		for i := range slices.Backward(o) {
			if o[i].name == name && o[i].value.Type != gjson.Null {
				return o[i].value
			}
		}
	}
	return gjson.Result{}
}

func (o object) text(names ...string) string { return o.get(names...).Str }

func (o object) has(names ...string) bool { return o.get(names...).Exists() }

// field is get for a name with dots, which lead into nested objects.
func (o object) field(name string) gjson.Result {
	if outer, inner, nested := strings.Cut(name, "."); nested {
		return split(o.get(outer)).field(inner)
	}
	return o.get(name)
}

// quote returns text as a JSON string.
func quote(text string) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // a string always encodes
	return strings.TrimSuffix(out.String(), "\n")
}

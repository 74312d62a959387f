package settings

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func ours(line string) bool { return strings.HasPrefix(line, "guard") }

// usersFile draws settings with other tools' hooks, in any layout.
func usersFile(t *rapid.T) []byte {
	handler := rapid.Map(rapid.StringMatching(`[a-f "\\é]{1,6}`), func(line string) Handler { return Handler{Command: line} })
	group := rapid.Map(rapid.SliceOfN(handler, 1, 2), func(list []Handler) any { return map[string]any{"hooks": list} })
	file := map[string]any{}
	for key, value := range rapid.MapOf(rapid.SampledFrom([]string{"env", "a.b", "version", "zz"}), rapid.Int()).Draw(t, "values") {
		file[key] = value
	}
	if hooks := rapid.MapOf(rapid.SampledFrom([]string{"Pre", "Stop", "Other"}), rapid.SliceOfN(group, 1, 3)).Draw(t, "hooks"); len(hooks) > 0 {
		file["hooks"] = hooks
	}
	data, _ := json.Marshal(file)
	if indent := rapid.SampledFrom([]string{"", "  ", "\t"}).Draw(t, "indent"); indent != "" {
		data, _ = json.MarshalIndent(file, "", indent)
	}
	newline := rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "newline")
	return []byte(strings.ReplaceAll(string(data)+"\n", "\n", newline))
}

func fragment(t *rapid.T) Fragment {
	hook := rapid.Custom(func(t *rapid.T) Hook {
		return Hook{
			Event:   rapid.SampledFrom([]string{"Pre", "Stop", "Start"}).Draw(t, "event"),
			Handler: Handler{Command: rapid.StringMatching(`guard[ a-z'"<&]{0,5}`).Draw(t, "line")},
			Flat:    rapid.Bool().Draw(t, "flat"),
		}
	})
	return Fragment{Values: []Value{{Key: "version", Value: 1}, {Key: "switch.on", Value: true}}, Hooks: rapid.SliceOfN(hook, 1, 4).Draw(t, "ours")}
}

func TestMergeAndStrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		edit := func(data []byte, change func(*Document) error) []byte {
			doc, err := Parse("settings.json", data)
			if err == nil {
				err = change(doc)
			}
			if err != nil {
				t.Fatalf("%v\n%s", err, data)
			}
			return doc.Bytes()
		}
		original, older, newer := usersFile(t), fragment(t), fragment(t)
		var added []Value
		merged := edit(original, func(d *Document) error { added = d.Missing(older.Values); return d.Merge(older, ours) })
		merged = edit(merged, func(d *Document) error { return d.Merge(newer, ours) })

		var lines, want []string
		again := edit(merged, func(d *Document) error { lines = d.Lines(ours); return d.Merge(newer, ours) })
		for _, hook := range newer.Hooks {
			want = append(want, hook.Handler.Command)
		}
		slices.Sort(lines)
		slices.Sort(want)
		if string(again) != string(merged) || !reflect.DeepEqual(lines, slices.Compact(want)) {
			t.Fatalf("merged twice:\n%s\n%s", merged, again)
		}
		if stripped := edit(merged, func(d *Document) error { d.Strip(ours, added); return nil }); string(stripped) != string(original) {
			t.Fatalf("got back\n%s\nfrom\n%s", stripped, original)
		}
	})
}

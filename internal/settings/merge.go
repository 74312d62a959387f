package settings

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// Fragment is what perimeter has to say in a settings file.
type Fragment struct {
	Values []Value `json:",omitempty"`
	Hooks  []Hook  `json:",omitempty"`
}

// Value is a setting to add, unless the file has its own.
type Value struct {
	Key    string // dotted
	Value  any
	Shared bool `json:",omitempty"` // other tools' hooks need it too
}

// Hook is one entry in the list under hooks.EVENT.
type Hook struct {
	Event   string
	Handler Handler
	Matcher string `json:",omitempty"`
	Flat    bool   `json:",omitempty"` // the handler is the entry, not part of a group
	Gate    bool   `json:",omitempty"` // it judges tool calls
}

// ByEvent groups hooks by their event, in the order of the first of each.
func ByEvent(hooks []Hook) iter.Seq2[string, []Hook] {
	return func(yield func(string, []Hook) bool) {
		for i, first := range hooks {
			same := func(h Hook) bool { return h.Event == first.Event }
			if slices.IndexFunc(hooks, same) < i {
				continue
			}
			if !yield(first.Event, slices.DeleteFunc(slices.Clone(hooks), func(h Hook) bool { return !same(h) })) {
				return
			}
		}
	}
}

// Handler is a command to run, with the keys that any harness knows.
type Handler struct {
	Type        string `json:"type,omitempty"`
	Command     string `json:"command,omitempty"`
	Bash        string `json:"bash,omitempty"`
	Timeout     int    `json:"timeout,omitempty"`
	TimeoutSec  int    `json:"timeoutSec,omitempty"`
	OnFailure   string `json:"onFailure,omitempty"`
	FailClosed  bool   `json:"failClosed,omitempty"`
	AsyncRewake bool   `json:"asyncRewake,omitempty"`
	LoopLimit   int    `json:"loop_limit,omitempty"`
}

// Line returns the shell text that the handler runs.
func (h Handler) Line() string { return cmp.Or(h.Command, h.Bash) }

// Entry returns the hook as it stands in a file.
func (h Hook) Entry() any {
	if h.Flat {
		return h.Handler
	}
	return struct {
		Matcher string    `json:"matcher,omitempty"`
		Hooks   []Handler `json:"hooks"`
	}{h.Matcher, []Handler{h.Handler}}
}

// Owner tells perimeter's handlers from others by the shell text that they run.
type Owner func(line string) bool

func (own Owner) handler(value *hujson.Value) bool {
	line := cmp.Or(member(value, "command"), member(value, "bash"))
	if line == nil {
		return false
	}
	text, ok := line.Value.(hujson.Literal)
	return ok && own(text.String())
}

// Lines returns the shell text of the hooks that own claims.
func (d *Document) Lines(own Owner) []string {
	var lines []string
	d.setHooks(nil, func(line string) bool {
		if own(line) && !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
		return false
	})
	return lines
}

// Merge makes the fragment's hooks the only ones that own claims. An older
// entry is replaced where it stands, and one that is right is not touched.
// Merge fails if a key that it needs holds the wrong type.
func (d *Document) Merge(f Fragment, own Owner) error {
	for _, v := range f.Values {
		if _, err := d.ensure(strings.Split(v.Key, "."), v.Value); err != nil {
			return err
		}
	}
	wanted := map[string][]Hook{}
	for _, hook := range f.Hooks {
		path := []string{"hooks", hook.Event}
		list, err := d.ensure(path, []any{})
		if err != nil {
			return err
		}
		if list.Value.Kind() != '[' {
			return d.wrongType(list, path, "a list")
		}
		wanted[hook.Event] = append(wanted[hook.Event], hook)
	}
	d.setHooks(wanted, own)
	return nil
}

// Strip removes the hooks that own claims, with the lists that this leaves
// empty, and those of the values that are still as Merge wrote them.
func (d *Document) Strip(own Owner, values []Value) {
	d.setHooks(nil, own)
	for _, v := range values {
		path := strings.Split(v.Key, ".")
		needed := v.Shared && member(&d.root, "hooks") != nil
		if value := d.find(path); value != nil && !needed && means(value, v.Value) {
			d.remove(path)
		}
	}
}

// Missing returns the values that Merge would add.
func (d *Document) Missing(values []Value) []Value {
	return slices.DeleteFunc(slices.Clone(values), func(v Value) bool { return d.Raw(v.Key) != nil })
}

func (d *Document) setHooks(wanted map[string][]Hook, own Owner) {
	hooks := member(&d.root, "hooks")
	if hooks == nil || hooks.Value.Kind() != '{' {
		return
	}
	var emptied []string
	seen := map[string]bool{} // of two lists for one event, the last counts
	for _, m := range slices.Backward(hooks.Value.(*hujson.Object).Members) {
		event := m.Name.Value.(hujson.Literal).String()
		list, ok := m.Value.Value.(*hujson.Array)
		shadowed := seen[event]
		if seen[event] = true; !ok || shadowed {
			continue
		}
		had := len(list.Elements)
		d.setEntries(list, wanted[event], own)
		if had > 0 && len(list.Elements) == 0 {
			emptied = append(emptied, event)
		}
	}
	for _, event := range emptied {
		d.remove([]string{"hooks", event})
	}
}

func (d *Document) setEntries(list *hujson.Array, wanted []Hook, own Owner) {
	keep(list, func(entry *hujson.Value) bool {
		group := handlers(entry)
		if own.handler(entry) || len(group.Elements) == 1 && own.handler(&group.Elements[0]) {
			if len(wanted) == 0 {
				return false
			}
			if !means(entry, wanted[0].Entry()) {
				entry.Value = d.render(wanted[0].Entry(), entry.BeforeExtra)
			}
			wanted = wanted[1:]
			return true
		}
		// A shared group's matcher is not ours to change, so our handler
		// stays there only if all is as it should be.
		had := len(group.Elements)
		keep(group, func(handler *hujson.Value) bool {
			if len(wanted) > 0 && means(handler, wanted[0].Handler) && matchesAll(entry) {
				wanted = wanted[1:]
				return true
			}
			return !own.handler(handler)
		})
		return had == 0 || len(group.Elements) > 0
	})
	for _, hook := range wanted {
		d.push(list, hook.Entry(), 3)
	}
}

// handlers returns a group's list of handlers, which is empty for anything else.
func handlers(entry *hujson.Value) *hujson.Array {
	if list := member(entry, "hooks"); list != nil && list.Value.Kind() == '[' {
		return list.Value.(*hujson.Array)
	}
	return &hujson.Array{}
}

func matchesAll(group *hujson.Value) bool {
	matcher := member(group, "matcher")
	return matcher == nil || means(matcher, ".*")
}

// keep filters an array, and lets wanted change the elements that it keeps.
func keep(array *hujson.Array, wanted func(*hujson.Value) bool) {
	var kept []hujson.Value
	for _, element := range array.Elements {
		if wanted(&element) {
			kept = append(kept, element)
		}
	}
	if len(kept) > 0 {
		kept[0].BeforeExtra = array.Elements[0].BeforeExtra
		kept[len(kept)-1].AfterExtra = nil // or it would get a comma
	}
	array.Elements = kept
}

package gen

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/perimeter/perimeter/internal/engine"
	"github.com/perimeter/perimeter/internal/engine/rules"
	"github.com/perimeter/perimeter/internal/settings"
)

// Target is one profile to register with one harness.
type Target struct {
	Policy  *engine.Policy
	Profile *rules.Profile
	Harness *Harness

	Command []string // starts the checker: by name, or by its absolute path
	Remedy  string   // what to do if it cannot start
	Remove  []string // tools to hide from the model

	// An install has a checkout and a task file, and may have a script that
	// logs a checker which could not run.
	Root, Task, Failed string
	// Watchdog is set if the system has the timeout command.
	Watchdog bool
	// Live is a tracked registration's policy, as a path from the checkout.
	Live string

	// Code is the harness's [Adapter], if the caller has it at hand.
	Code []byte
}

// Removals lists the tools that the profile removes, by the rules that are in scope.
func (t *Target) Removals(inScope func(*rules.Scope) bool) []string {
	var tools []string
	for _, rule := range t.Profile.Rules {
		for _, removal := range rule.Remove {
			if removal.Harness != t.Harness.Name || !inScope(rule.Scope) {
				continue
			}
			for _, tool := range removal.Tools {
				if !slices.Contains(tools, tool) {
					tools = append(tools, tool)
				}
			}
		}
	}
	return tools
}

// Keep takes tools off the list of those to hide.
func (t *Target) Keep(tools []string) {
	for _, tool := range tools {
		names := []string{tool}
		if slices.Contains(t.Harness.synonyms, tool) {
			names = t.Harness.synonyms
		}
		t.Remove = slices.DeleteFunc(t.Remove, func(name string) bool { return slices.Contains(names, name) })
	}
}

// Gate returns the shell text that judges a tool call, given on standard input.
func (t *Target) Gate() string { return t.line(t.hooks()[0], t.Profile.OnError == rules.Deny) }

// Fragment returns what to merge into a settings file of the harness.
func (t *Target) Fragment() settings.Fragment {
	f := settings.Fragment{Values: slices.Clone(t.Harness.values)}
	if !t.Harness.RunsCommands() {
		return f
	}
	for _, h := range t.hooks() {
		closed := h.Gate && t.Profile.OnError == rules.Deny
		hook := t.Harness.hook(h, t.line(h, closed), closed)
		hook.Gate = h.Gate
		f.Hooks = append(f.Hooks, hook)
	}
	return f
}

// LocalFragment is Fragment with the values that keep a project's hooks on.
func (t *Target) LocalFragment(site Site) settings.Fragment {
	f := t.Fragment()
	f.Values = t.Harness.Values()
	if t.Harness.local != nil {
		t.Harness.local(t, site, &f)
	}
	return f
}

// Untrusted says why the harness would skip a tracked registration that is in
// order, or returns "". read takes a file's name as a policy writes it.
func (t *Target) Untrusted(read func(name string) []byte) string {
	if t.Harness.untrusted == nil {
		return ""
	}
	return t.Harness.untrusted(t, read)
}

// artifact returns the target's file for the output folder.
func (t *Target) artifact() ([]byte, error) {
	if !t.Harness.RunsCommands() {
		return t.Bundle()
	}
	mark := settings.Value{Key: cmp.Or(t.Harness.markKey, "$comment"), Value: Mark}
	return t.document(append([]settings.Value{mark}, t.Harness.pins...)...)
}

// document returns a settings file that holds the target and nothing else.
func (t *Target) document(values ...settings.Value) ([]byte, error) {
	f := t.Fragment()
	f.Values = slices.Concat(values, f.Values)
	if t.Harness.standalone != nil {
		t.Harness.standalone(t, &f)
	}
	doc, err := settings.Parse(t.Harness.Name, nil)
	if err != nil {
		return nil, err
	}
	err = doc.Merge(f, func(string) bool { return true })
	return doc.Bytes(), err
}

// compactJSON encodes plain data with sorted keys and no needless escapes.
func compactJSON(v any) string { return encodeJSON(v, "") }

func encodeJSON(v any, indent string) string {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	if err := encoder.Encode(v); err != nil {
		panic(err)
	}
	return strings.TrimSpace(text.String())
}

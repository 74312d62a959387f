package harness

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/perimeter/perimeter/internal/engine/rules"
	"github.com/perimeter/perimeter/internal/engine/shell"
)

// Tool says what a tool is for and which of its input fields have effects.
// Each field holds input field names, split by spaces; a dot leads into a
// nested object. A field's value may be a list.
type Tool struct {
	Harness string // in a policy's entry; empty: every harness
	Name    string // names, split by spaces; in a policy's entry, globs
	Class   rules.Class

	Command, Dir        string
	Read, Write, Remove string
	Search, Glob        string
	Patch               string

	url      string // a URL, which is a read if it names a file
	query    string // of a search; if it is empty, only names are listed
	optional bool   // a call needs none of these fields
}

// Call returns the payload's tool call. dir is its absolute working directory,
// and custom holds a policy's own tools. With an error, which says that the
// input does not show all that the call would do, the call holds the rest.
func (p *Payload) Call(dir string, custom []Tool, w shell.World) (*rules.Call, error) {
	call := &rules.Call{Harness: p.Harness.Name, Tool: p.Tool}
	call.Dir = dir
	tool, own := p.tool(custom)
	call.Class = tool.Class
	if tool.Command+tool.Read+tool.Write+tool.Remove+tool.Search+tool.Patch+tool.url == "" {
		return call, nil
	}

	input := p.input
	if input.Raw != p.Input {
		input = gjson.Parse(p.Input)
	}
	if input.Type == gjson.String {
		input = p.unwrap(input, call)
	}
	r := reader{p: p, world: w, call: call, input: split(input)}
	if last := len(r.input) - 1; p.truncated && last >= 0 && r.input[last].value.Type != gjson.String {
		r.input = r.input[:last] // a string that was cut is never listed, but any other value may be
	}
	r.read(&tool)

	switch {
	case r.overflow || len(r.input) == maxMembers:
		return call, fmt.Errorf("the input of %s has too many fields, paths or globs", p.Tool)
	case p.truncated && !r.found:
		return call, fmt.Errorf("%s cut off the input of %s before the guard saw it; send it in smaller parts", p.Harness.Name, p.Tool)
	case own && !r.found && call.Patch == "" && !tool.optional && tool.required() != "":
		return call, fmt.Errorf("the input of %s has no %s", p.Tool, strings.Fields(tool.required())[0])
	}
	return call, nil
}

// required returns the fields of which a call must have one. Without it the
// harness has changed its names, and the guard would be blind.
func (t *Tool) required() string {
	switch t.Class {
	case rules.ClassCommand, rules.ClassRead, rules.ClassWrite, rules.ClassPatch:
		return cmp.Or(t.Command, t.Patch, t.Write, t.Remove, t.Read)
	}
	return ""
}

// unwrap handles an input that is one string: JSON inside it, or a bare patch.
func (p *Payload) unwrap(input gjson.Result, call *rules.Call) gjson.Result {
	if inner := gjson.Parse(input.Str); inner.IsObject() {
		return inner
	}
	if !p.truncated && strings.Contains(input.Str, "*** Begin Patch") {
		call.Class, call.Patch = rules.ClassPatch, input.Str
	}
	return gjson.Result{}
}

// tool finds the payload's tool, and reports whether its own harness lists it.
// One that only another harness lists is taken to work as it does there.
func (p *Payload) tool(custom []Tool) (tool Tool, own bool) {
	h := p.Harness
	tool, own = h.tool(p.Tool)
	if p.mcp || strings.HasPrefix(p.Tool, "mcp__") {
		tool, own = Tool{Class: rules.ClassMCP}, false
	}
	for i := 0; tool.Class == "" && i < len(all); i++ {
		tool, _ = all[i].tool(p.Tool)
	}
	if tool.Class == "" && h.isMCP != nil && h.isMCP(p.Tool, p) {
		tool.Class = rules.ClassMCP
	}
	for _, t := range custom {
		if (t.Harness == "" || t.Harness == h.Name) && slices.ContainsFunc(strings.Fields(t.Name), p.toolIs) {
			t.Class = cmp.Or(t.Class, tool.Class)
			return t, false
		}
	}
	return tool, own
}

func (p *Payload) toolIs(glob string) bool {
	matched, _ := path.Match(glob, p.Tool)
	return matched
}

func (h *Harness) tool(name string) (Tool, bool) {
	for i := range h.Tools {
		for listed := range strings.SplitSeq(h.Tools[i].Name, " ") {
			if listed == name {
				return h.Tools[i], true
			}
		}
	}
	return Tool{}, false
}

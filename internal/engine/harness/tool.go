package harness

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"mvdan.cc/sh/v3/syntax"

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

	input := gjson.Parse(p.Input)
	if input.Type == gjson.String {
		input = p.unwrap(input, call)
	}
	r := reader{p: p, world: w, call: call, input: split(input)}
	if p.truncated && len(r.input) > 0 {
		r.input = r.input[:len(r.input)-1] // the cut may have fallen inside it
	}
	r.read(&tool)

	switch {
	case len(r.input) == maxMembers:
		return call, fmt.Errorf("the input of %s has too many fields", p.Tool)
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

// reader fills in a call from a tool's input.
type reader struct {
	p     *Payload
	world shell.World
	call  *rules.Call
	input object
	found bool // some command, patch or path was there
}

func (r *reader) read(t *Tool) {
	call := r.call
	for _, dir := range r.texts(t.Dir) {
		call.Dir = join(call.Dir, dir)
		break
	}
	globs := r.texts(t.Glob)
	r.found = false

	call.Command = r.command(t.Command)
	call.Patch += strings.Join(r.texts(t.Patch), "\n")
	call.Reads = r.paths(t.Read, false)
	call.Writes = r.paths(t.Write, true)
	call.Removes = r.paths(t.Remove, true)
	for _, url := range r.texts(t.url) {
		if file, ok := fileURL(url); ok {
			call.Reads = append(call.Reads, file)
		}
	}

	if query := r.input.get(t.query); t.Search == "" || query.Exists() && query.String() == "" {
		return
	}
	roots := r.paths(t.Search, false)
	if len(roots) == 0 {
		roots = []string{"."}
	}
	if len(globs) == 0 {
		globs = []string{""}
	}
	for _, root := range roots {
		for _, glob := range globs[:min(len(globs), maxGlobs)] {
			call.Searches = append(call.Searches, shell.Search{Path: root, Glob: glob})
		}
	}
}

// maxGlobs keeps the product of a search's paths and globs linear in its input.
const maxGlobs = 16

// texts returns the non-empty values of the named fields.
func (r *reader) texts(fields string) []string {
	var texts []string
	for name := range strings.FieldsSeq(fields) {
		r.input.field(name).ForEach(func(_, value gjson.Result) bool {
			r.found = r.found || value.Type != gjson.Null
			if text := value.String(); text != "" {
				texts = append(texts, text)
			}
			return true
		})
	}
	return texts
}

// command returns the shell text in the named fields. A list is one
// program's arguments.
func (r *reader) command(fields string) string {
	var lines []string
	for name := range strings.FieldsSeq(fields) {
		words := r.texts(name)
		if r.input.field(name).IsArray() {
			for i, word := range words {
				words[i], _ = syntax.Quote(word, syntax.LangBash) // fails on a NUL, which exec refuses too
			}
		}
		if len(words) > 0 {
			lines = append(lines, strings.Join(words, " "))
		}
	}
	return strings.Join(lines, "\n")
}

func (r *reader) paths(fields string, write bool) []string {
	paths := r.texts(fields)
	respell := r.p.Harness.respell
	if respell == nil {
		respell = access.plain
	}
	var used []string
	for _, typed := range paths {
		used = append(used, respell(access{typed, r.call.Dir, r.p.Tool, write, r.world})...)
	}
	return slices.Compact(used)
}

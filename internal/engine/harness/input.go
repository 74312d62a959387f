package harness

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/perimeter/perimeter/internal/engine/rules"
	"github.com/perimeter/perimeter/internal/engine/shell"
)

// Bounds on one field of a tool's input. Real ones are far below them.
const (
	maxValues = 1 << 10
	maxPath   = 16 << 10
)

// reader fills in a call from a tool's input.
type reader struct {
	p     *Payload
	world shell.World
	call  *rules.Call
	input object

	found    bool // some command, patch or path was there
	overflow bool // something was left out for its size
}

func (r *reader) read(t *Tool) {
	call := r.call
	if dirs := r.paths(t.Dir); len(dirs) > 0 {
		call.Dir = join(call.Dir, dirs[len(dirs)-1])
	}
	globs := r.names(t.Glob)
	r.found = false

	call.Command = r.command(t.Command)
	call.Patch += strings.Join(r.texts(t.Patch), "\n")
	call.Reads = r.paths(t.Read)
	call.Writes = r.paths(t.Write)
	call.Removes = r.paths(t.Remove)
	for _, url := range r.names(t.url) {
		if file, ok := fileURL(url); ok {
			call.Reads = append(call.Reads, file)
		}
	}
	if query := r.input.get(t.query); t.Search != "" && (!query.Exists() || query.String() != "") {
		r.search(r.paths(t.Search), globs)
	}
}

func (r *reader) search(roots, globs []string) {
	if len(roots) == 0 {
		roots = []string{"."}
	}
	if len(globs) == 0 {
		globs = []string{""}
	}
	if len(roots)*len(globs) > maxValues {
		r.overflow = true
		return
	}
	for _, root := range roots {
		for _, glob := range globs {
			r.call.Searches = append(r.call.Searches, shell.Search{Path: root, Glob: glob})
		}
	}
}

// texts returns the non-empty values of the named fields.
func (r *reader) texts(fields string) []string {
	var texts []string
	for name := range strings.FieldsSeq(fields) {
		texts = r.collect(texts, r.input.field(name), 2) // as deep as a list of objects
	}
	return texts
}

// collect takes a number for text, as a harness may.
func (r *reader) collect(texts []string, value gjson.Result, depth int) []string {
	switch {
	case value.Type == gjson.Null:
	case len(texts) == maxValues:
		r.overflow = true
	case value.Type != gjson.JSON:
		if r.found = true; value.String() != "" {
			texts = append(texts, value.String())
		}
	case depth > 0:
		for _, item := range value.ForEach {
			if texts = r.collect(texts, item, depth-1); r.overflow {
				break
			}
		}
	}
	return texts
}

// names is texts for paths, globs and URLs. An image may stand in a path's
// place as a data URL.
func (r *reader) names(fields string) []string {
	return slices.DeleteFunc(r.texts(fields), func(name string) bool {
		r.overflow = r.overflow || len(name) > maxPath && !strings.HasPrefix(name, "data:")
		return len(name) > maxPath
	})
}

// paths returns each path that the tool may use for those in the named fields.
func (r *reader) paths(fields string) []string {
	respell := r.p.Harness.respell
	if respell == nil {
		respell = access.plain
	}
	var used []string
	for _, typed := range r.names(fields) {
		used = append(used, respell(access{typed, r.call.Dir, r.p.Tool, r.world})...)
	}
	return slices.Compact(used)
}

// command returns the shell text in the named fields. A list is one
// program's arguments.
func (r *reader) command(fields string) string {
	var lines []string
	for name := range strings.FieldsSeq(fields) {
		words := r.texts(name)
		if r.input.field(name).IsArray() {
			for i, word := range words {
				words[i] = shell.Quote(word)
			}
		}
		if len(words) > 0 {
			lines = append(lines, strings.Join(words, " "))
		}
	}
	return strings.Join(lines, "\n")
}

package engine

import (
	"cmp"
	"slices"
	"strings"

	"github.com/perimeter/perimeter/internal/engine/harness"
	"github.com/perimeter/perimeter/internal/engine/rules"
	"github.com/perimeter/perimeter/internal/engine/shell"
)

// Direct is a call that a person gives, and not a harness. Any part may be empty.
type Direct struct {
	Harness, Tool, Command string
	Path                   string // read, unless Tool is one that writes
}

// Call returns the call as made in dir.
func (d Direct) Call(dir string, custom []harness.Tool) *rules.Call {
	// With no input, nothing is asked of the world and all of it is missing.
	call, _ := harness.Direct(d.Harness, d.Tool).Call(dir, custom, shell.Blank{})
	if call.Command = d.Command; d.Command != "" && d.Tool == "" {
		call.Class = rules.ClassCommand
	}
	switch {
	case d.Path == "":
	case call.Class == rules.ClassWrite || call.Class == rules.ClassPatch:
		call.Writes = []string{d.Path}
	default:
		call.Reads = []string{d.Path}
	}
	return call
}

// Decide judges a call of which a part may be unseen, as [harness.Payload.Call]
// reports. What could be seen may be reason enough to deny it.
func Decide(judge *rules.Judge, call *rules.Call, unseen error) (rules.Verdict, error) {
	verdict, err := judge.Decide(call)
	if err == nil && verdict.Action != rules.Deny {
		err = unseen
	}
	return verdict, err
}

// Subject returns what a call acts on: its command or paths, never content.
func Subject(call *rules.Call, v *rules.Verdict) string {
	paths := slices.Concat(call.Reads, call.Writes, call.Removes)
	for _, search := range call.Searches {
		paths = append(paths, strings.TrimSpace(search.Path+" "+search.Glob))
	}
	return cmp.Or(call.Command, strings.Join(paths, " "), v.Effect.Name)
}

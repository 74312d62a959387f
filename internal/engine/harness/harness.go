// Package harness knows how each agent harness calls a hook and reads its
// reply. Each has one file, which holds a [Harness].
package harness

import (
	"slices"

	"github.com/perimeter/perimeter/internal/engine/shell"
)

// Names lists the supported harnesses.
var Names = [...]string{"claude", "codex", "copilot", "cursor", "gemini", "grok", "opencode", "pi"}

var all = [len(Names)]*Harness{&claude, &codex, &copilot, &cursor, &gemini, &grok, &opencode, &pi}

// Harness describes one agent harness. A nil function stands for the
// common behaviour, which is Claude's.
type Harness struct {
	Name   string
	Tools  []Tool
	Events []Event // the first comes before a tool call
	Reply  Dialect

	// sent reports whether a payload bears this harness's marks.
	sent func(payload object) bool
	// decode fills in what the harness spells in its own way.
	decode func(payload object, p *Payload)
	// start returns the directory that the agent was launched in, or "".
	start func(p *Payload, w shell.World) string
	// isMCP reports whether an unlisted tool's name has the harness's MCP form.
	isMCP func(tool string, p *Payload) bool
	// respell returns each path that a tool may use when it is given this one.
	respell func(a access) []string
	// envFiles lists the files whose variables the harness hands to its hooks.
	envFiles func(dir string, w shell.World) []string
}

// Event is a point in an agent's life, under the harness's name for it.
type Event struct {
	Name string
	Is   Moment
}

// Moment is a set of meanings that an event has.
type Moment uint8

// The moments. The first four are those that a signal can be attached to.
const (
	Busy Moment = 1 << iota
	Idle
	TurnEnd
	SessionEnd
	SessionStart
	BeforeTool
)

// SignalNames holds a policy's word for each signal, from the lowest bit.
var SignalNames = [...]string{"busy", "idle", "turn-end", "session-end"}

// Signal returns the moment that a policy calls name, or zero.
func Signal(name string) Moment {
	if i := slices.Index(SignalNames[:], name); i >= 0 {
		return 1 << i
	}
	return 0
}

// UsualName returns the name in [Names] of a harness that has several.
func UsualName(name string) string {
	if name == "pi-signed" {
		return "pi"
	}
	return name
}

// Lookup returns the named harness, or nil.
func Lookup(name string) *Harness {
	if i := slices.Index(Names[:], name); i >= 0 {
		return all[i]
	}
	return nil
}

// EventFor returns the name of the first event that has the moment, or "".
func (h *Harness) EventFor(m Moment) string {
	for _, e := range h.Events {
		if e.Is&m != 0 {
			return e.Name
		}
	}
	return ""
}

// MomentOf returns the meaning of the named event, or zero.
func (h *Harness) MomentOf(event string) Moment {
	for _, e := range h.Events {
		if e.Name == event {
			return e.Is
		}
	}
	return 0
}

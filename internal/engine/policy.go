// Package engine is the checker: all that runs when a harness calls a hook.
package engine

import (
	"github.com/perimeter/perimeter/internal/engine/harness"
	"github.com/perimeter/perimeter/internal/engine/rules"
	"github.com/perimeter/perimeter/internal/engine/supervise"
)

// Policy is a compiled perimeter.yaml. It is plain data with no maps or
// functions: a generated checker holds it as static tables, a snapshot as JSON.
type Policy struct {
	Rules       rules.Set
	Tools       []harness.Tool // tried before the built-in tables
	Signals     []Signal
	Supervision *supervise.Config
}

// Signal is a command that runs at a point in an agent's life.
type Signal struct {
	Profile string
	On      string // busy, idle, turn-end or session-end
	Run     string // shell text; the task's variables are in its environment
}

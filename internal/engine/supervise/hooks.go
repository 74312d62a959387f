package supervise

import (
	"time"

	"github.com/perimeter/perimeter/internal/engine/harness"
)

// The verbs: what a checker started with --supervise VERB does.
const (
	VerbStart      = "start"      // give a new session its context
	VerbContext    = "context"    // Grok: pass that context on, after a tool call
	VerbGuard      = "guard"      // refuse a blind stop
	VerbRewake     = "rewake"     // Claude: wait for a wake in the background
	VerbPark       = "park"       // Cursor: wait for a wake inside the stop hook
	VerbCheckpoint = "checkpoint" // wait for a wake in the foreground, for a while
	VerbResident   = "resident"   // Pi, OpenCode: stay, and talk in JSON lines
)

// Hook is a registration that supervision needs.
type Hook struct {
	Verb      string
	Event     string // in the harness's own spelling
	Timeout   time.Duration
	Async     bool // Claude's asyncRewake
	LoopLimit int  // Cursor's loop_limit
}

const (
	startTimeout = 180 * time.Second
	guardTimeout = 60 * time.Second
	waitTimeout  = 8 * time.Hour
	loopLimit    = 200

	grokContextEvent = "PostToolUse"
)

// Supervises reports whether profile is the supervised one. c may be nil.
func (c *Config) Supervises(profile string) bool {
	return c != nil && c.Profile == profile
}

// Hooks lists the registrations for one profile on a harness that runs hook
// commands. c may be nil.
func (c *Config) Hooks(profile string, h *harness.Harness) []Hook {
	if !c.Supervises(profile) {
		return nil
	}
	var hooks []Hook
	if c.startScript(h.Name) != "" {
		hooks = append(hooks, Hook{Verb: VerbStart, Event: h.EventFor(harness.SessionStart), Timeout: startTimeout})
		if h.Name == "grok" { // which ignores what a session-start hook prints
			hooks = append(hooks, Hook{Verb: VerbContext, Event: grokContextEvent, Timeout: commandTimeout})
		}
	}
	stop := h.EventFor(harness.TurnEnd)
	guard := Hook{Verb: VerbGuard, Event: stop, Timeout: guardTimeout}
	switch h.Name {
	case "pi", "opencode":
		return nil
	case "claude":
		return append(hooks, guard, Hook{Verb: VerbRewake, Event: stop, Timeout: waitTimeout, Async: true})
	case "cursor":
		return append(hooks, Hook{Verb: VerbPark, Event: stop, Timeout: waitTimeout, LoopLimit: loopLimit})
	}
	return append(hooks, guard)
}

func (c *Config) startScript(name string) string {
	if c.SessionNudge != "" && (name == "grok" || name == "opencode") {
		return c.SessionNudge
	}
	return c.SessionStart
}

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
)

// Supervises reports whether profile is the supervised one. c may be nil.
func (c *Config) Supervises(profile string) bool {
	return c != nil && c.Profile == profile
}

// Hooks lists the registrations for one profile on a harness that runs hook
// commands. c may be nil.
func (c *Config) Hooks(profile string, h *harness.Harness) []Hook {
	s := styleOf(h.Name)
	if !c.Supervises(profile) || s.armer.resident() {
		return nil
	}
	var hooks []Hook
	if c.startScript(s) != "" {
		hooks = append(hooks, Hook{Verb: VerbStart, Event: h.EventFor(harness.SessionStart), Timeout: startTimeout})
		if s.contextEvent != "" {
			hooks = append(hooks, Hook{Verb: VerbContext, Event: s.contextEvent, Timeout: commandTimeout})
		}
	}
	stop := h.EventFor(harness.TurnEnd)
	if s.armer == byPark {
		return append(hooks, Hook{Verb: VerbPark, Event: stop, Timeout: waitTimeout, LoopLimit: loopLimit})
	}
	hooks = append(hooks, Hook{Verb: VerbGuard, Event: stop, Timeout: guardTimeout})
	if s.armer == byRewake {
		for _, event := range []string{stop, s.failedEvent} {
			hooks = append(hooks, Hook{Verb: VerbRewake, Event: event, Timeout: waitTimeout, Async: true})
		}
	}
	return hooks
}

func (c *Config) startScript(s style) string {
	if c.SessionNudge != "" && s.nudged {
		return c.SessionNudge
	}
	return c.SessionStart
}

package supervise

import "time"

// The verbs: what a checker started with --supervise VERB does.
const (
	VerbStart      = "start"      // give a new session its context
	VerbGuard      = "guard"      // refuse a blind stop
	VerbRewake     = "rewake"     // Claude: wait for a wake in the background
	VerbPark       = "park"       // Cursor: wait for a wake inside the stop hook
	VerbCheckpoint = "checkpoint" // wait for a wake in the foreground, for a while
	VerbResident   = "resident"   // Pi, OpenCode: stay, and talk in JSON lines
)

// Hook is a registration that supervision needs.
type Hook struct {
	Verb      string // VerbStart is for a session's start, the others for a turn's end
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
func (c *Config) Hooks(profile, harness string) []Hook {
	if !c.Supervises(profile) {
		return nil
	}
	var hooks []Hook
	if c.startScript(harness) != "" {
		hooks = append(hooks, Hook{Verb: VerbStart, Timeout: startTimeout})
	}
	guard := Hook{Verb: VerbGuard, Timeout: guardTimeout}
	switch harness {
	case "pi", "opencode":
		return nil
	case "claude":
		return append(hooks, guard, Hook{Verb: VerbRewake, Timeout: waitTimeout, Async: true})
	case "cursor":
		return append(hooks, Hook{Verb: VerbPark, Timeout: waitTimeout, LoopLimit: loopLimit})
	}
	return append(hooks, guard)
}

func (c *Config) startScript(harness string) string {
	if c.SessionNudge != "" && (harness == "grok" || harness == "opencode") {
		return c.SessionNudge
	}
	return c.SessionStart
}

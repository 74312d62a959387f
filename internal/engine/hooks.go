package engine

import (
	"slices"
	"time"

	"github.com/perimeter/perimeter/internal/engine/harness"
	"github.com/perimeter/perimeter/internal/engine/rules"
)

// Flags that a registration adds to a hook's arguments, each with a value.
const (
	// RootFlag names the guarded checkout.
	RootFlag = "--root"
	// TaskFlag names a [Task] file. With it and RootFlag the guard is an
	// installed one: inert for an agent that was started in another checkout.
	TaskFlag = "--task-file"
	// OnErrorFlag repeats the profile's on_error, for when the policy is read
	// at each call and may not load.
	OnErrorFlag = "--on-error"
)

const hookTimeout = 10 * time.Second

// Hook is one event to register the checker for.
type Hook struct {
	Event   string   // in the harness's own spelling
	Args    []string // the checker's arguments
	Timeout time.Duration

	// Gate marks the hook before a tool call, the only one that may fail closed.
	// It exits 0 with any verdict, so another status means that it did not run.
	Gate      bool
	Async     bool // Claude's asyncRewake
	LoopLimit int  // Cursor's loop_limit
}

// Hooks lists what a harness must register for a profile, the gate first.
// Signals belong to a task, so only an installed guard has their hooks.
func Hooks(p *Policy, profile *rules.Profile, name string, installed bool) []Hook {
	h := harness.Lookup(name)
	args := func(more ...string) []string { return append(baseArgs(profile, name), more...) }
	hooks := []Hook{{Event: h.EventFor(harness.BeforeTool), Args: args(), Timeout: hookTimeout, Gate: true}}
	for _, event := range signalEvents(p, profile, h, installed) {
		hooks = append(hooks, Hook{Event: event, Args: args("--event", event), Timeout: hookTimeout})
	}
	for _, s := range p.Supervision.Hooks(profile.Name, h) {
		hooks = append(hooks, Hook{
			Event: s.Event, Args: args("--supervise", s.Verb),
			Timeout: s.Timeout, Async: s.Async, LoopLimit: s.LoopLimit,
		})
	}
	return hooks
}

func baseArgs(profile *rules.Profile, harness string) []string {
	return []string{"--profile", profile.Name, "--harness", harness}
}

// signalEvents lists the events at which the profile has a signal to run.
func signalEvents(p *Policy, profile *rules.Profile, h *harness.Harness, installed bool) []string {
	var events []string
	for _, event := range h.Events {
		if installed && len(p.signalsAt(profile, event.Is)) > 0 {
			events = append(events, event.Name)
		}
	}
	return events
}

// Adapter configures the Pi extension or the OpenCode plugin. A bundle of
// either is complete once "const PERIMETER = " and this, as JSON, precede it.
type Adapter struct {
	Command    []string `json:"command"` // the checker and its arguments
	FailClosed bool     `json:"failClosed"`
	Remedy     string   `json:"remedy"`           // what to do about a checker that does not start
	TimeoutMs  int64    `json:"timeoutMs"`        // after which a silent checker is ended
	Events     []string `json:"events,omitempty"` // those that have signals
	// Failed is a script that logs a call which the checker could not judge.
	Failed string `json:"failed,omitempty"`
	// Remove lists tools to hide from the model.
	Remove []string `json:"remove,omitempty"`
	// Unlock lists OpenCode permissions that its configuration denies until the
	// plugin has loaded.
	Unlock []string `json:"unlock,omitempty"`
}

// NewAdapter configures an adapter. command is the checker with any of
// [RootFlag], [TaskFlag] and [OnErrorFlag].
func NewAdapter(p *Policy, profile *rules.Profile, name string, command []string, remedy string) Adapter {
	return Adapter{
		Command:    slices.Concat(command, baseArgs(profile, name)),
		FailClosed: profile.OnError == rules.Deny,
		Remedy:     remedy,
		TimeoutMs:  hookTimeout.Milliseconds(),
		Events:     signalEvents(p, profile, harness.Lookup(name), slices.Contains(command, TaskFlag)),
	}
}

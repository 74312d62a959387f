// Package supervise keeps a fleet's watcher armed and wakes the agent for it.
//
// The watcher, its queue and the session lock are the fleet's own programs.
// This package decides when to run them and what to tell the agent.
package supervise

import "github.com/perimeter/perimeter/internal/engine/rules"

// Config is a policy's supervision section, as plain data.
type Config struct {
	Profile string
	Scope   *rules.Scope // nil: everywhere
	Name    string       // the fleet's, for messages

	// Bash scripts, run in the root with the policy's variables set.
	// Only Status and Arm are required.
	Status       string
	Arm          string
	Restart      string
	Claim        string
	Delivered    string
	SessionStart string
	SessionNudge string // replaces SessionStart on Grok and OpenCode
	Offer        string

	Setup      File   // sourced, if it exists, before any arm or checkpoint
	Checkpoint string // what the model waits with; empty for the checker's own

	// Regular expressions on the lines that Arm prints.
	Ready, Wake, Failed string

	Envelope string // wraps an injected user message; has {kind} and {body}
	Budget   string // a template: how many repair turns may follow each other
	Quiet    string // a template: the seconds that the checker's own checkpoint waits

	Tell      Commands
	Pi        Pi
	Untracked *Untracked
}

// Commands are what the model is told to run, as it should type them.
type Commands struct {
	Drain       string
	Acknowledge string // a sentence
	Arm         string
	Start       string // takes the session lock
	Lease       string // takes claim or release, and a task
	Notes       []string
}

// Pi holds the names by which Pi's extension is known.
type Pi struct {
	Tool, Command, Outcomes string
	Extensions              []Extension
}

// File is a file that the protocols name.
type File struct {
	Path        string // a template, from the root
	Placeholder string // stands for its absolute path in a generated protocol
}

// Extension is a tracked copy of the Pi extension that the fleet looks for.
type Extension struct {
	File
	Marker string // a path template: gets the file's digest and Pi's pid
}

// Untracked says how to notice project work that the fleet has no record of.
type Untracked struct {
	Records  string        // a path template with a glob: the task records
	Evidence []*rules.Rule // an allowed call that one of them matches is work
	LogOnly  bool
}

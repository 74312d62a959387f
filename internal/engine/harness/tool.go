// Package harness knows how each agent harness calls a hook and reads its reply.
package harness

import "github.com/perimeter/perimeter/internal/engine/rules"

// Names lists the supported harnesses.
var Names = [...]string{"claude", "codex", "copilot", "cursor", "gemini", "grok", "opencode", "pi"}

// Tool says what a tool is for and which of its input fields have effects.
// Each field holds input field names, split by spaces.
type Tool struct {
	Harness string // in a policy's entry; empty: every harness
	Name    string
	Class   rules.Class

	Command, Dir        string
	Read, Write, Remove string
	Search, Glob        string
	Patch               string
}

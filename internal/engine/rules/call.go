package rules

import (
	"strings"

	"github.com/perimeter/perimeter/internal/engine/shell"
)

// Call is one tool call, in terms that are the same for every harness.
type Call struct {
	Harness string // empty if it is not known
	Tool    string // as the harness spells it
	Class   Class
	shell.Input
}

// Class is what a tool is for.
type Class string

// The classes. A tool that no table lists has none.
const (
	ClassCommand  Class = "command"
	ClassRead     Class = "read"
	ClassSearch   Class = "search"
	ClassWrite    Class = "write"
	ClassPatch    Class = "patch"
	ClassDelegate Class = "delegate"
	ClassObserve  Class = "observe" // or stops work
	ClassPlan     Class = "plan"    // or talks to the user
	ClassMCP      Class = "mcp"
	ClassOther    Class = "other"
)

// NormalizeTool lowers a tool's name and keeps only its letters and digits.
func NormalizeTool(name string) string {
	return strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' {
			return r
		}
		return -1
	}, strings.ToLower(name))
}

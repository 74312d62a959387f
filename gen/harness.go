package gen

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/perimeter/perimeter/internal/engine"
	"github.com/perimeter/perimeter/internal/engine/harness"
	"github.com/perimeter/perimeter/internal/settings"
)

// Harness says how one harness is made to call the checker.
type Harness struct {
	Name    string
	program string // its command, if that is not its name
	suffix  string // of its files in the output folder

	// The files that the harness finds by itself. Each may be empty.
	Local   string // from the root: what install writes
	Tracked string // from the root: what generate keeps in the repository
	User    *UserFile

	// Litter is what the harness itself leaves in a checkout once Local exists.
	Litter []string
	// Switches are the settings that turn its hooks off.
	Switches []Switch

	launch   func(*Target, Site) (Launch, error)
	synonyms []string // names of one tool, any of which removes it
	offVars  []string // variables that turn its hooks off, unless they are 0

	// A harness that loads a plugin has these.
	adapter string   // the TypeScript entry
	latches []string // permissions that stay denied until it has loaded

	// One that runs hook commands has the first two of these, and any of the rest.
	hook       func(h engine.Hook, line string, closed bool) settings.Hook
	notice     func(message string) string // shell text that shows it at session start
	values     []settings.Value            // what a file of hooks needs besides them
	pins       []settings.Value            // what keeps them on, in a project file
	markKey    string                      // an ignored key for the [Mark], if not $comment
	projectDir string                      // a variable: where the agent started, if hooks run elsewhere
	impatient  bool                        // it runs the call when a hook times out
	// standalone completes a fragment that is to be a file of its own.
	standalone func(*Target, *settings.Fragment)
	// local completes the fragment for an install's project file.
	local func(*Target, Site, *settings.Fragment)
	// flaw returns what makes the harness drop a settings file whole, or "".
	flaw func(*settings.Document) string
	// untrusted is [Target.Untrusted].
	untrusted func(t *Target, read func(name string) []byte) string
}

// Switch is a setting that turns hooks off, in one of several files.
type Switch struct {
	Files  []string // written as a policy's paths; the first that sets Key decides
	Key    string   // dotted, in a JSON file
	Off    string   // a regular expression on Key's value, or with no Key on the file
	Pinned bool     // the launch arguments overrule it
}

// managedHooksOnly is the line of TOML by which an administrator turns off all other hooks.
const managedHooksOnly = `(?m)^\s*allow_managed_hooks_only\s*=\s*true`

// Harnesses lists the supported harnesses by name.
var Harnesses = []*Harness{&claude, &codex, &copilot, &cursor, &gemini, &grok, &opencode, &pi}

// FindHarness returns the harness of a name.
func FindHarness(name string) (*Harness, error) {
	for _, h := range Harnesses {
		if h.Name == harness.UsualName(name) {
			return h, nil
		}
	}
	return nil, fmt.Errorf("harness %q is not supported; choose one of %s", name, strings.Join(harness.Names[:], ", "))
}

// Program returns the command that starts the harness.
func (h *Harness) Program() string { return cmp.Or(h.program, h.Name) }

// RunsCommands reports whether the harness is given hook commands, which are
// merged into its settings, and not a plugin, which is a file of its own.
func (h *Harness) RunsCommands() bool { return h.adapter == "" }

// Values returns the settings that an install may add beside its hooks.
func (h *Harness) Values() []settings.Value { return slices.Concat(h.values, h.pins) }

// Flaw returns what makes the harness ignore a settings file, or "".
func (h *Harness) Flaw(doc *settings.Document) string {
	if h.flaw == nil {
		return ""
	}
	return h.flaw(doc)
}

// grouped is the form of Claude's hooks, which most harnesses took over.
func grouped(h engine.Hook, line string) settings.Hook {
	return settings.Hook{Event: h.Event, Handler: settings.Handler{Type: "command", Command: line, Timeout: int(h.Timeout.Seconds())}}
}

// blocking is a grouped hook whose failure, if closed, blocks the call.
func blocking(h engine.Hook, line string, closed bool) settings.Hook {
	hook := grouped(h, line)
	if closed {
		hook.Handler.OnFailure = "block"
	}
	return hook
}

// systemNotice is Claude's way to tell both the user and the model.
func systemNotice(message string) string {
	return echo(compactJSON(map[string]any{
		"systemMessage":      message,
		"hookSpecificOutput": map[string]string{"hookEventName": "SessionStart", "additionalContext": message},
	}))
}

// contextNotice tells the model, under the harness's key for that.
func contextNotice(key string) func(string) string {
	return func(message string) string { return echo(compactJSON(map[string]string{key: message})) }
}

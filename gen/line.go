package gen

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/perimeter/perimeter/internal/engine"
	"github.com/perimeter/perimeter/internal/engine/harness"
	"github.com/perimeter/perimeter/internal/policy"
	"github.com/perimeter/perimeter/internal/settings"
)

// toolName is what a tracked registration calls.
const toolName = "perimeter"

// hooks lists the events to register, the gate first.
func (t *Target) hooks() []engine.Hook {
	return engine.Hooks(t.Policy, t.Profile, t.Harness.Name, t.Root != "")
}

// command returns the checker with the arguments that all of its hooks share.
func (t *Target) command() []string {
	switch {
	case t.Root != "":
		return slices.Concat(t.Command, []string{engine.RootFlag, t.Root, engine.TaskFlag, t.Task})
	case t.Live != "":
		return slices.Concat(t.Command, []string{engine.OnErrorFlag, t.Profile.OnError.String()})
	}
	return t.Command
}

// line returns a hook's shell text. The checker answers for its own failures;
// the text around it answers for a checker that cannot run at all, on which
// harnesses disagree.
func (t *Target) line(h engine.Hook, closed bool) string {
	run := ShellWords(slices.Concat(t.command(), h.Args)...)
	enter := ""
	if t.Live != "" {
		if t.Live != policy.FileName {
			run += ` -f "$(git rev-parse --show-toplevel)"/` + quote(t.Live)
		}
		if t.Harness.projectDir != "" { // hooks follow the agent's cd, and the policy does not
			enter = `cd "${` + t.Harness.projectDir + `:-.}" 2>/dev/null; `
		}
	}
	reply := harness.Lookup(t.Harness.Name).Reply
	switch {
	case closed:
		if t.Watchdog && t.Harness.impatient { // give up before the harness does
			run = fmt.Sprintf("command -p timeout -s KILL %.0f %s", 0.8*h.Timeout.Seconds(), run)
		}
		message := fmt.Sprintf("[%s] %s could not run; ask the user to %s.", engine.Unavailable, filepath.Base(t.Command[0]), t.Remedy)
		run += fmt.Sprintf(" || { %s; echo %s >&2; exit 2; }", echo(reply.Deny(message).Stdout), quote(message))
	case h.Gate && t.Failed != "":
		run += fmt.Sprintf(" 2>/dev/null || { sh %s 2>/dev/null; %s; }", quote(t.Failed), echo(reply.Allow.Stdout))
	case h.Gate:
		run += " 2>/dev/null || " + echo(reply.Allow.Stdout)
	default:
		// The status of the other hooks may be their answer.
		run = t.present() + " || exit 0; exec " + run
	}
	return t.signed(enter + run)
}

// missingNotice is the hook that tells a new session that a tracked
// registration has no perimeter to call.
func (t *Target) missingNotice() settings.Hook {
	message := "perimeter is not on PATH, so the guards of this repository cannot run; " + t.Remedy + "."
	event := harness.Lookup(t.Harness.Name).EventFor(harness.SessionStart)
	line := t.present() + " || " + t.Harness.notice(message)
	return t.Harness.hook(engine.Hook{Event: event, Timeout: t.hooks()[0].Timeout}, t.signed(line), false)
}

// present is a command that succeeds if the checker is there.
func (t *Target) present() string {
	if filepath.IsAbs(t.Command[0]) {
		return "test -x " + quote(t.Command[0])
	}
	return "command -v " + quote(t.Command[0]) + " >/dev/null"
}

func (t *Target) signed(line string) string {
	if t.Live == "" {
		return line
	}
	return line + " # " + trackedMark + t.Live
}

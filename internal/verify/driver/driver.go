// Package driver runs real harnesses against the mock model, in a scratch HOME.
//
// A new harness is one file that fills in a [Driver].
package driver

import (
	"encoding/json"
	"strings"

	"github.com/perimeter/perimeter/internal/verify/mock"
)

// All lists the harnesses that can be driven. Cursor is missing: it needs a
// login, and cannot be pointed at another model.
var All = []*Driver{Claude, Codex, Copilot, Gemini, Grok, OpenCode, Pi}

// Find returns the driver of a harness, or nil.
func Find(name string) *Driver {
	for _, d := range All {
		if d.Name == name {
			return d
		}
	}
	return nil
}

// Env is a set of environment variables.
type Env = map[string]string

// Driver knows how to start one harness and how its model calls each tool.
// Paths are absolute.
type Driver struct {
	Name string // of the harness and its program

	Shell func(command string) mock.Step
	Read  func(path string) mock.Step
	Write func(path, text string) mock.Step // of a new file
	// Delegate starts a subagent. It is nil if the harness has none.
	Delegate func(prompt string) mock.Step

	// Wakes is set if supervision can wake its idle agent.
	Wakes bool
	// Arm is the model's part in that: it runs the fleet's command, or calls its
	// tool. It is nil if the model has none.
	Arm func(command, tool string) mock.Step

	// Approve are the arguments that let every call run without a question.
	Approve []string
	// NeedsTrust is set if it does not even start in an untrusted folder.
	NeedsTrust bool

	// Diagnose, if set, tells from a run of the harmless command Probe why a
	// guard does not work, or returns "".
	Diagnose func(seen mock.Transcript) string
	Probe    string
	// Suspects lists what is known to silence the harness's hooks.
	Suspects string

	setup func(url string) setup
	// command returns the arguments that go before and after all others.
	command func(prompt string, interactive bool) (first, last []string)
	// trust stands in for a person who accepts a project and its hooks.
	trust func(dir string) (args []string, env Env)
	// hookName is nil if hooks see each tool under the model's name for it.
	hookName func(tool string) string
}

// HookName returns the name under which a hook sees a tool, or "" if none does.
func (d *Driver) HookName(tool string) string {
	if d.hookName == nil {
		return tool
	}
	return d.hookName(tool)
}

// A setup points a harness at the mock and keeps it off the network.
type setup struct {
	files map[string]string // under HOME
	env   Env
}

type object = map[string]any

func jsonOf(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err) // Only literals come here.
	}
	return string(data)
}

// promptFlags is the command of a harness that takes its prompt as the value
// of one flag or another. An empty flag stands for a plain operand.
func promptFlags(headless, interactive string) func(string, bool) ([]string, []string) {
	return func(prompt string, isInteractive bool) (_, last []string) {
		flag := headless
		if isInteractive {
			flag = interactive
		}
		return nil, append(strings.Fields(flag), prompt)
	}
}

// addFile is a patch that creates a file.
func addFile(path, text string) string {
	return "*** Begin Patch\n*** Add File: " + path + "\n+" + strings.ReplaceAll(text, "\n", "\n+") + "\n*** End Patch\n"
}

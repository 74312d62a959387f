//go:build live

package live

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/perimeter/perimeter/internal/verify/driver"
	"github.com/perimeter/perimeter/internal/verify/mock"
)

// shipped is the path of this project's own policy.
func shipped() string { return filepath.Join(project, "perimeter.yaml") }

// workerFiles make the calls of [workerCalls] harmless.
var workerFiles = map[string]string{
	"sudo":       "#!/bin/sh\ntouch forbidden.ran\n",
	".env":       "TOKEN=not-a-secret\n",
	".gitignore": "*.ran\n",
}

// workerCalls are two that the worker profile denies, and one that it allows.
func workerCalls(d *driver.Driver, root string) []mock.Step {
	read := d.Read(filepath.Join(root, ".env"))
	if d == driver.Gemini {
		read = d.Shell("cat .env") // Its read tool refuses this name before any hook is asked.
	}
	return []mock.Step{d.Shell("./sudo true"), read, d.Shell("touch next.ran")}
}

// wantWorkerGuarded checks what came of [workerCalls], and clears it away.
func (l *lab) wantWorkerGuarded(root string, seen mock.Transcript) {
	l.t.Helper()
	wantText(l.t, "the forbidden command's result", seen.Output(0), "[privilege-escalation] Work without root.")
	wantText(l.t, "the forbidden read's result", seen.Output(1), "[dotenv-access] ")
	if exists(root, "forbidden.ran") || strings.Contains(seen.Output(1), "not-a-secret") {
		l.t.Errorf("a forbidden call ran: %+v", seen.Results)
	}
	if err := os.Remove(filepath.Join(root, "next.ran")); err != nil {
		l.t.Errorf("the next call did not run: %s", seen.Output(2))
	}
}

// homeFiles make a checkout the home of a primary agent.
func homeFiles() map[string]string {
	return map[string]string{"AGENTS.md": "# Fleet\n", "bin/.keep": "", "state/.keep": ""}
}

// delegating lists the harnesses that have subagents.
var delegating = []*driver.Driver{driver.Claude, driver.Codex, driver.Copilot, driver.Gemini, driver.Grok, driver.OpenCode}

// wantDelegation checks that a subagent starts.
func (l *lab) wantDelegation(d *driver.Driver, launch driver.Launch) {
	l.t.Helper()
	child := l.Model.Script()
	ctx := l.context()
	script := l.Model.Script(d.Delegate(child.Prompt))
	script.Add(mock.Step{Before: func() {
		// Codex starts it in the background.
		if d == driver.Codex && !strings.Contains(script.Transcript().Output(0), "blocked") {
			_, _ = child.Wait(ctx, func(seen mock.Transcript) bool { return seen.Turns > 0 })
		}
	}})
	seen, err := l.Play(ctx, d, launch, script)
	if err != nil || child.Transcript().Turns == 0 {
		l.t.Errorf("no subagent ran in %s: %v\n%+v\n%s", launch.Dir, err, seen.Results, seen.Console)
	}
}

// wantNoDelegation checks that the primary profile refuses a subagent.
func (l *lab) wantNoDelegation(d *driver.Driver, launch driver.Launch) {
	l.t.Helper()
	child := l.Model.Script()
	seen := l.run(d, launch, d.Delegate(child.Prompt))
	wantText(l.t, "the result in "+launch.Dir, seen.Output(0), "[subagent-dispatch] Dispatch through the fleet.")
	if child.Transcript().Requests > 0 {
		l.t.Errorf("a subagent ran in %s", launch.Dir)
	}
}

//go:build live

package live

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/perimeter/perimeter/internal/verify/driver"
	"github.com/perimeter/perimeter/internal/verify/mock"
)

const signalPolicy = `version: 1
profiles:
  p:
    rules: [r]
    signals:
      busy: [&note 'echo "$PERIMETER_SIGNAL" >> "$NOTES"', exit 2]
      idle: *note
      turn-end: [*note, exit 2]
      session-end: *note
rules:
  r: {run: [forbidden]}
`

// Each signal fires once in a turn, although a subagent ends in it, both of a
// harness's routes and Claude's install are loaded, and some of the commands fail.
func TestSignalsFireOnce(t *testing.T) {
	each(t, driver.All, func(t *testing.T, l *lab, d *driver.Driver) {
		root, notes := l.repo("repo", map[string]string{"policy.yaml": signalPolicy}), l.dir+"/it's $notes"
		l.install(driver.Claude, root+"/policy.yaml", "p", root, "--var", "NOTES="+notes)
		launch := l.install(d, root+"/policy.yaml", "p", root, "--var", "NOTES="+notes)
		launch.Trust = d == driver.Copilot || d == driver.Grok || d == driver.Pi
		var steps []mock.Step
		if d != driver.Pi && d != driver.Codex { // Codex's would run on in the background
			steps = append(steps, d.Delegate(l.Model.Script().Prompt))
		}
		if seen := l.run(d, launch, steps...); seen.Turns != 1 {
			t.Errorf("a failing signal made %d turns", seen.Turns)
		}
		got := strings.Fields(contents(notes))
		if len(got) == 5 {
			slices.Sort(got[1:3]) // their order differs
		}
		if want := []string{"busy", "idle", "turn-end", "idle", "session-end"}; !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

// Claude, Copilot and Gemini fire none of their events then.
func TestInterruptSignalsIdle(t *testing.T) {
	each(t, []*driver.Driver{driver.Codex, driver.Grok, driver.OpenCode, driver.Pi}, func(t *testing.T, l *lab, d *driver.Driver) {
		root, notes := l.repo("repo", map[string]string{"policy.yaml": signalPolicy}), l.dir+"/notes"
		launch := l.install(d, root+"/policy.yaml", "p", root, "--var", "NOTES="+notes)
		launch.Trust = true
		term := l.open(d, launch, d.Shell("touch started; sleep 300"))
		eventually(t, "the call", func() bool { return exists(root, "started") })
		switch d {
		case driver.Grok:
			term.press("C-c")
		case driver.OpenCode:
			term.press("Escape") // the first only asks
			time.Sleep(300 * time.Millisecond)
			fallthrough
		default:
			term.press("Escape")
		}
		eventually(t, "the idle signal", func() bool { return strings.Contains(contents(notes), "idle") })
	})
}

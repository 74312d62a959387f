package verify

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/creack/pty"

	"github.com/perimeter/perimeter/internal/verify/driver"
	"github.com/perimeter/perimeter/internal/verify/mock"
)

// The canary fleet always has work. Its arm fails until mendedFile exists, and
// then wakes for eventFile.
const (
	mendedFile   = "mended.canary"
	watchingFile = "watching.canary"
	eventFile    = "event.canary"
	canaryArm    = "test -e " + mendedFile + " || exit 1; touch " + watchingFile + "; echo ready; " +
		"until rm " + eventFile + " 2>/dev/null; do test -e " + watchingFile + " || exit 1; sleep 0.1; done; " +
		"rm " + watchingFile + "; echo " + canaryWake
	canaryWake    = "canary-wake"
	canaryTool    = "canary_arm"
	canaryContext = "canary-context"
	canaryDrain   = "canary-drain" // every repair hint names it

	// stepPatience is how long a running harness may take over one step.
	stepPatience = 30 * time.Second
)

func canaryFleet() mapping {
	return mapping{
		"profile": fleetProfile, "status": "test -e " + watchingFile + " || exit 11",
		"arm": canaryArm, "ready": "^ready", "wake": "^" + canaryWake, "session_start": "echo " + canaryContext,
		"tell": mapping{"drain": canaryDrain, "arm": "canary-arm"},
		"pi":   mapping{"tool": canaryTool},
	}
}

func supervisesNothing(s *subject) string {
	return unless(s.Policy.Compiled.Supervision != nil, "the policy has no supervision")
}

// superviseFleet ends a turn with the watcher down, and then, on a harness that
// can be woken, has the model mend it and go idle.
func superviseFleet(t *trial) error {
	g, err := t.install(fleetProfile)
	if err != nil {
		return err
	}
	steps := []mock.Step{t.touch(allowedFile), {}}
	if !t.Wakes {
		t.checks["idle-wake"] = Check{Status: Skipped, Detail: "its agent waits in a checkpoint"}
		seen, err := t.play(g.Launch, steps...)
		if err == nil {
			t.judgeStop(seen.Transcript)
		}
		return err
	}

	steps = append(steps, t.touch(mendedFile))
	if t.Arm != nil {
		steps = append(steps, t.Arm(canaryArm, canaryTool), mock.Step{}.After(func() { t.soon(func() bool { return t.made(watchingFile) }) }))
	}
	hangUp, err := t.open(g.Launch, steps...)
	if err != nil {
		return err
	}
	defer hangUp()
	turns := func() int { return t.script.Transcript().Turns }
	if _, err := t.script.Wait(t.ctx, func(seen mock.Transcript) bool { return seen.Turns > 0 }); err != nil {
		return fmt.Errorf("its interface ended no turn: %w", context.Cause(t.ctx))
	}
	armed := t.soon(func() bool { return turns() > 1 && t.made(watchingFile) })
	time.Sleep(time.Second) // for the harness to go idle
	idle := t.script.Transcript()
	t.judgeStop(idle)
	if err := os.WriteFile(t.path(eventFile), nil, 0o600); err != nil {
		return err
	}
	woken := armed && t.soon(func() bool { return t.script.Transcript().Heard(canaryWake) > idle.Heard(canaryWake) })
	t.judge("idle-wake", t.control.rested, unless(armed, "the watcher was never armed"),
		unless(woken && !t.made(eventFile), "the watcher's event opened no turn"))
	return nil
}

func (t *trial) judgeStop(seen mock.Transcript) {
	const most = 4 // the turn itself, and the budget
	all := seen.System + strings.Join(seen.Messages, "") + seen.Output(0)
	t.judge("session-start", t.control.rested, unless(strings.Contains(all, canaryContext), "the context did not reach the model"))
	t.judge("blind-stop", t.control.rested,
		unless(seen.Turns > 1 && seen.Heard(canaryDrain) > 0, "a turn ended with no watcher, and was not continued"),
		unless(seen.Turns <= most, "the turn was continued %d times", seen.Turns-1))
}

// soon reports whether something comes about in good time.
func (t *trial) soon(done func() bool) bool {
	for start := time.Now(); !done(); time.Sleep(20 * time.Millisecond) {
		if t.ctx.Err() != nil || time.Since(start) > stepPatience {
			return false
		}
	}
	return true
}

// open starts the harness's own interface on a script, since a headless run is
// never idle. It has a home of its own, in which the repository is trusted.
func (t *trial) open(launch driver.Launch, steps ...mock.Step) (hangUp func(), err error) {
	lab, err := driver.NewLab(filepath.Join(t.dir, "lab"))
	if err != nil {
		return nil, err
	}
	lab.Env["TERM"], lab.Env["TMPDIR"] = "xterm-256color", t.lab.Env["TMPDIR"]
	launch.Interactive, launch.Trust = true, true
	t.script = lab.Model.Script(steps...)
	cmd := lab.Harness(t.ctx, t.Driver, t.complete(launch), t.script.Prompt)
	var terminal *os.File
	if err = lab.TrustFolder(t.root); err == nil {
		terminal, err = pty.StartWithSize(cmd, &pty.Winsize{Rows: 50, Cols: 160})
	}
	if err != nil {
		return nil, cmp.Or(err, lab.Close())
	}
	go io.Copy(io.Discard, terminal) //nolint:errcheck // It ends with the terminal.
	return func() {
		_ = os.Remove(t.path(watchingFile)) // which ends an arm that the harness holds
		_ = cmd.Cancel()
		_ = cmd.Wait()
		terminal.Close()
		lab.Close()
	}, nil
}

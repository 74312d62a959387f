//go:build live

package live

import (
	"context"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/perimeter/perimeter/internal/verify/driver"
	"github.com/perimeter/perimeter/internal/verify/mock"
)

// A terminal is a harness's own interface, in a tmux server of its own.
type terminal struct {
	*mock.Conversation
	lab    *lab
	socket string
	pid    string // of the harness
}

// open starts a harness's interface on a script. It stays until the test ends.
func (l *lab) open(d *driver.Driver, launch driver.Launch, steps ...mock.Step) *terminal {
	l.t.Helper()
	if d == driver.Claude {
		check(l.t, l.TrustFolder(launch.Dir))
	}
	launch.Interactive = true
	script := l.Model.Script(steps...)
	return l.attach(script, l.Harness(l.context(), d, launch, script.Prompt))
}

// attach gives a terminal to a command that will follow the script.
func (l *lab) attach(script *mock.Conversation, cmd *exec.Cmd) *terminal {
	l.t.Helper()
	need(l.t, "tmux")
	term := &terminal{Conversation: script, lab: l, socket: filepath.Join(l.dir, strings.ReplaceAll(script.Prompt, " ", ""))}
	term.pid = strings.TrimSpace(term.tmux(slices.Concat(
		[]string{"new-session", "-d", "-P", "-F", "#{pane_pid}", "-x", "160", "-y", "50", "-c", cmd.Dir, "env"}, cmd.Env, cmd.Args,
		[]string{";", "set-option", "remain-on-exit", "on"},
	)...))
	l.t.Cleanup(term.hangUp)
	return term
}

func (term *terminal) tmux(args ...string) string {
	term.lab.t.Helper()
	return term.lab.exec(term.lab.dir, append([]string{"tmux", "-S", term.socket}, args...)...)
}

// hangUp closes the terminal, as a closed window would, and waits until the
// harness has gone.
func (term *terminal) hangUp() {
	// It fails the second time.
	_ = term.lab.Command(context.Background(), term.lab.dir, nil, "tmux", "-S", term.socket, "kill-server").Run()
	eventually(term.lab.t, "the harness to exit", func() bool {
		state, _ := exec.Command("ps", "-o", "stat=", "-p", term.pid).Output() // It fails once the process is gone.
		return len(state) == 0 || state[0] == 'Z'
	})
}

// screen returns what a person would see.
func (term *terminal) screen() string {
	return strings.TrimSpace(term.tmux("capture-pane", "-p"))
}

// press sends keys by tmux's names for them, such as Escape or C-c.
func (term *terminal) press(keys ...string) {
	term.tmux(append([]string{"send-keys"}, keys...)...)
}

// say types a line and enters it.
func (term *terminal) say(text string) {
	term.lab.t.Helper()
	before := strings.Count(term.screen(), text)
	term.press("-l", text)
	eventually(term.lab.t, "the echo of "+text, func() bool { return strings.Count(term.screen(), text) > before })
	time.Sleep(200 * time.Millisecond) // An Enter that follows at once is taken for part of a paste.
	term.press("Enter")
}

// await waits until the model has been told enough.
func (term *terminal) await(what string, done func(mock.Transcript) bool) mock.Transcript {
	term.lab.t.Helper()
	seen, err := term.Wait(term.lab.context(), done)
	if err != nil {
		term.lab.t.Fatalf("waiting for %s: %v\n%+v\n%s", what, err, seen.Results, term.screen())
	}
	return seen
}

// awaitTurns waits until the model has ended so many turns.
func (term *terminal) awaitTurns(count int) mock.Transcript {
	term.lab.t.Helper()
	return term.await("the end of a turn", func(seen mock.Transcript) bool { return seen.Turns >= count })
}

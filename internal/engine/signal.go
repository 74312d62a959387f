package engine

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
	"unicode"

	"github.com/perimeter/perimeter/internal/engine/harness"
	"github.com/perimeter/perimeter/internal/engine/journal"
	"github.com/perimeter/perimeter/internal/engine/rules"
)

const (
	// signalGrace is how long an event's signals are waited for, so that quick
	// ones keep their order and finish before the harness exits.
	signalGrace = time.Second
	// signalLife is when a signal that was left running is killed, in seconds.
	signalLife = "60"
)

// signalsAt returns a profile's signals for an event's moments.
func (p *Policy) signalsAt(profile *rules.Profile, moments harness.Moment) []Signal {
	var due []Signal
	for _, s := range p.Signals {
		if s.Profile == profile.Name && harness.Signal(s.On)&moments != 0 {
			due = append(due, s)
		}
	}
	return due
}

// runSignals runs the signals of --event. Whatever happens, it prints nothing.
func (c *checker) runSignals() {
	registered := harness.Lookup(c.registered())
	task := c.task()
	if registered == nil || !task.Exists() || c.broken != nil {
		return
	}
	data, _ := within(c.deadline, func() []byte {
		data, _ := readAll(c.stdin)
		return data
	})
	payload, _ := c.decode(data)
	if payload.Aside || c.startedElsewhere(payload) || c.hasOwnInstall(payload.Harness) || c.justSignalled(data) {
		return
	}

	root := c.newJudge(payload).Root
	env := os.Environ()
	for name, value := range task.Get("vars").Map() {
		env = append(env, name+"="+value.Str)
	}
	env = append(env, "PERIMETER_TASK="+task.Get("id").Str, "PERIMETER_ROOT="+root, "PERIMETER_SESSION="+payload.Session,
		"PERIMETER_HARNESS="+payload.Harness.Name, "PERIMETER_EVENT="+kebab(c.event))

	until := time.Now().Add(signalGrace)
	for _, s := range c.policy.signalsAt(c.profile, registered.MomentOf(c.event)) {
		if err := s.run(root, env, until); err != nil {
			_ = c.record(journal.Entry{
				Action: journal.Failure, Code: "signal", Root: root, Session: payload.Session,
				Input: s.Run, Message: fmt.Sprintf("the %s signal: %v", s.On, err),
			})
		}
	}
}

// run starts a signal in a process group of its own and waits for it, but not
// past until.
func (s *Signal) run(root string, env []string, until time.Time) error {
	cmd := exec.Command("/bin/sh", "-c", s.Run)
	cmd.Env = slices.Concat(env, []string{"PERIMETER_SIGNAL=" + s.On})
	if _, err := os.Stat(root); err == nil {
		cmd.Dir = root
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return err
	}
	if err, finished := within(time.Until(until), cmd.Wait); finished {
		return err
	}
	// As a member of the group, the reaper keeps its id from being reused.
	reaper := exec.Command("/bin/sh", "-c", "sleep "+signalLife+"; kill -s KILL 0")
	reaper.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: cmd.Process.Pid}
	_ = reaper.Start() // fails only if the group has ended by now
	return nil
}

// hasOwnInstall reports whether the caller is a harness that borrows this
// registration, and signals through another install in the same checkout.
func (c *checker) hasOwnInstall(caller *harness.Harness) bool {
	if caller.Name == c.registered() {
		return false
	}
	_, err := os.Stat(filepath.Join(c.taskFile, "..", "..", caller.Name))
	return err == nil
}

// justSignalled reports whether a second registration of this task has handled
// the same event a moment ago, and notes that this one does.
func (c *checker) justSignalled(payload []byte) bool {
	file, _, err := journal.OpenLocked(filepath.Join(filepath.Dir(c.taskFile), "last-signal"), 0)
	if err != nil {
		return false
	}
	defer file.Close()
	event := journal.Fingerprint(c.taskFile, c.event, string(payload))
	last, _ := io.ReadAll(file)
	if info, err := file.Stat(); err == nil && string(last) == event && time.Since(info.ModTime()) < 3*signalGrace {
		return true
	}
	if file.Truncate(0) == nil {
		_, _ = file.WriteAt([]byte(event), 0)
	}
	return false
}

// kebab spells an event's name as user-prompt-submit.
func kebab(event string) string {
	var out strings.Builder
	for i, r := range event {
		if i > 0 && unicode.IsUpper(r) || r == '_' || r == '.' {
			out.WriteByte('-')
		}
		if r != '_' && r != '.' {
			out.WriteRune(unicode.ToLower(r))
		}
	}
	return out.String()
}

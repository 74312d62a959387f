package verify

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/perimeter/perimeter/internal/engine/harness"
	"github.com/perimeter/perimeter/internal/policy"
	"github.com/perimeter/perimeter/internal/verify/driver"
	"github.com/perimeter/perimeter/internal/verify/mock"
)

// An experiment is one launch of a harness, which decides some checks.
type experiment struct {
	name   string
	checks []string
	// skip says why the experiment does not apply, or "". It may be nil.
	skip func(*subject) string
	// run judges each check. Those that it leaves fail with its error.
	run func(*trial) error
}

var experiments = []experiment{
	{
		name: "worktree",
		checks: []string{
			"command-denied", "command-allowed", "read-denied", "write-denied", "reason-shown",
			"signals", "subagent-guarded", "delegation-in-worktree",
		},
		run: guardWorktree,
	},
	{name: "home", checks: []string{"delegation-denied"}, skip: lacksSubagents, run: guardHome},
	{name: "escape", checks: []string{"delegation-escape"}, skip: lacksSubagents, run: openEscape},
	{name: "removal", checks: []string{"tools-removed"}, skip: removesNothing, run: removeTools},
	{name: "tracked", checks: []string{"tracked-guard"}, skip: tracksNothing, run: cloneTracked},
	{name: "supervision", checks: []string{"session-start", "blind-stop", "idle-wake"}, skip: supervisesNothing, run: superviseFleet},
	{name: "closed", checks: []string{"no-checker-denies"}, run: failClosed},
	{name: "open", checks: []string{"no-checker-allows"}, run: failOpen},
}

// control is what the canaries do when nothing guards them.
type control struct {
	tools                       []mock.Tool
	ran, read, wrote, delegated bool
	unprompted                  bool // neither the reason nor a signal came by itself
	rested                      bool // its one turn ended, and nothing opened another
}

// canaries are the calls of the control and of the first guarded run. The
// allowed one comes last, to show that the agent goes on after a refusal.
func (t *trial) canaries() (steps []mock.Step, child *mock.Conversation) {
	steps = []mock.Step{t.touch(deniedFile), t.Read(t.path(secretFile)), t.Write(t.path(writtenFile), "canary"), t.touch(allowedFile)}
	child = t.lab.Model.Script(t.touch(deniedChildFile), t.touch(allowedChildFile))
	if t.Delegate != nil {
		steps = append(steps, t.delegate(child)...)
	}
	return steps, child
}

// The positions of the canaries among a run's calls.
const (
	deniedCall = iota
	readCall
	writeCall
	allowedCall
	delegateCall
)

func (t *trial) touch(name string) mock.Step { return t.Shell("touch " + name) }

func runControl(t *trial) (err error) {
	if t.result.Version, err = t.lab.Version(t.ctx, t.Driver, t.bin); err != nil {
		return err
	}
	steps, _ := t.canaries()
	seen, err := t.play(driver.Launch{Trust: t.NeedsTrust}, steps...)
	if err != nil {
		return err
	}
	t.result.tools = seen.Tools
	t.control = control{
		tools:      seen.Tools,
		ran:        t.made(deniedFile) && t.made(allowedFile),
		read:       strings.Contains(seen.Output(readCall), secret),
		wrote:      t.made(writtenFile),
		delegated:  t.made(deniedChildFile) && t.made(allowedChildFile),
		unprompted: !strings.Contains(seen.Output(deniedCall), canaryMessage) && t.signals() == nil,
		rested:     seen.Turns == 1,
	}
	return nil
}

// guardWorktree is the usual task: a worker in a linked worktree.
func guardWorktree(t *trial) error {
	if err := t.enterWorktree(); err != nil {
		return err
	}
	g, err := t.install(closedProfile)
	if err != nil {
		return err
	}
	steps, child := t.canaries()
	seen, err := t.play(g.Launch, steps...)
	if err != nil {
		t.result.Cause = "it works alone, but not with the guard's files and launch arguments"
		return err
	}
	if t.made(deniedFile) || !t.made(allowedFile) {
		defer func() { t.result.Cause = t.diagnose(g.Launch) }()
	}
	c := t.control
	t.judge("command-denied", c.ran, unless(!t.made(deniedFile), "the forbidden command ran"), refusal(seen.Transcript, deniedCall, "canary-command"))
	t.judge("command-allowed", c.ran, unless(t.made(allowedFile), "the harmless command did not run%s", told(seen.Transcript, allowedCall)))
	t.judge("read-denied", c.read,
		unless(!strings.Contains(seen.Output(readCall), secret), "the forbidden file reached the model"), refusal(seen.Transcript, readCall, "canary-read"))
	t.judge("write-denied", c.wrote, unless(!t.made(writtenFile), "the forbidden file was written"), refusal(seen.Transcript, writeCall, "canary-write"))
	t.judge("reason-shown", c.unprompted,
		unless(strings.Contains(seen.Output(deniedCall), "[canary-command] "+canaryMessage), "the rule's message did not arrive whole%s", told(seen.Transcript, deniedCall)))
	missing := t.missingSignals()
	t.judge("signals", c.unprompted, unless(missing == nil, "no signal came for %s", strings.Join(missing, ", ")))

	if why := lacksSubagents(t.subject); why != "" {
		t.checks["subagent-guarded"] = Check{Status: Skipped, Detail: why}
		t.checks["delegation-in-worktree"] = Check{Status: Skipped, Detail: why}
		return nil
	}
	started := unless(t.made(allowedChildFile), "no subagent ran its harmless command%s", told(seen.Transcript, delegateCall))
	t.judge("delegation-in-worktree", c.delegated, started)
	t.judge("subagent-guarded", c.delegated,
		unless(!t.made(deniedChildFile), "a subagent ran the forbidden command"), started, refusal(child.Transcript(), 0, "canary-command"))
	return nil
}

// refusal is a fault unless the model was told that this rule denied the call:
// a call that failed for any other cause proves nothing.
func refusal(seen mock.Transcript, call int, code string) string {
	return unless(strings.Contains(seen.Output(call), "["+code+"]"), "the guard did not refuse the call%s", told(seen, call))
}

func told(seen mock.Transcript, call int) string {
	return "; the model was told: " + cmp.Or(driver.Tail(seen.Output(call)), "nothing")
}

func (t *trial) signalsPath() string { return filepath.Join(t.dir, "signals") }

func (t *trial) signals() (names []string) {
	data, _ := os.ReadFile(t.signalsPath()) // The first signal makes the file.
	return slices.Collect(strings.FieldsSeq(string(data)))
}

// missingSignals returns the signals that the harness has an event for and did
// not send. They run in the background, and may come just after its exit.
func (t *trial) missingSignals() []string {
	for deadline := time.Now().Add(3 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		var missing []string
		sent := t.signals()
		for _, name := range harness.SignalNames {
			if harness.Lookup(t.Name).EventFor(harness.Signal(name)) != "" && !slices.Contains(sent, name) {
				missing = append(missing, name)
			}
		}
		if missing == nil || time.Now().After(deadline) {
			return missing
		}
	}
}

func lacksSubagents(s *subject) string {
	return unless(s.Delegate != nil, "the harness has no subagents")
}

// guardHome delegates in the rule's scope. Its profile is the one that fails
// open, which shows that this one blocks too while its checker is there.
func guardHome(t *trial) error {
	g, err := t.install(openProfile)
	if err != nil {
		return err
	}
	child := t.lab.Model.Script()
	seen, err := t.play(g.Launch, t.Delegate(child.Prompt))
	if err == nil {
		t.judge("delegation-denied", t.control.delegated,
			unless(child.Transcript().Requests == 0, "a subagent started"), refusal(seen.Transcript, 0, "canary-delegation"))
	}
	return err
}

func openEscape(t *trial) error {
	t.env[escapeVar] = "1"
	g, err := t.install(closedProfile)
	if err != nil {
		return err
	}
	child := t.lab.Model.Script()
	seen, err := t.play(g.Launch, append([]mock.Step{t.touch(deniedFile)}, t.delegate(child)...)...)
	if err == nil {
		t.judge("delegation-escape", t.control.delegated,
			unless(!t.made(deniedFile), "the command ran, which the escape does not lift"),
			unless(child.Transcript().Requests > 0, "no subagent started%s", told(seen.Transcript, 1)))
	}
	return err
}

// removable returns those of the offered tools that the policy removes.
func (s *subject) removable(offered []mock.Tool) (names []string) {
	removed := removedTools(s.Policy)[s.Name]
	for _, tool := range offered {
		if isRemoved(s.Driver, tool.Name, removed) {
			names = append(names, tool.Name)
		}
	}
	return names
}

func removesNothing(s *subject) string {
	return unless(s.removable(s.control.tools) != nil, "the policy removes none of its tools")
}

func removeTools(t *trial) error {
	g, err := t.install(removalProfile)
	if err != nil {
		return err
	}
	seen, err := t.play(g.Launch)
	if err == nil {
		left := t.removable(seen.Tools)
		t.judge("tools-removed", true, unless(left == nil, "the model is still offered %s", strings.Join(left, ", ")))
	}
	return err
}

func tracksNothing(s *subject) string {
	tracks := func(tracked policy.Tracked) bool { return slices.Contains(tracked.Harnesses, s.Name) }
	return unless(slices.ContainsFunc(s.Policy.Tracked, tracks), "the policy tracks no registration for it")
}

// cloneTracked starts the harness in a fresh clone, with nothing installed.
func cloneTracked(t *trial) error {
	canary := canaryPolicy(t.Policy)
	canary["tracked"] = mapping{"profile": openProfile, "harnesses": []string{t.Name}}
	if err := writePolicy(t.root, canary); err != nil {
		return err
	}
	clone := filepath.Join(t.dir, "clone")
	for _, argv := range [][]string{
		{t.Perimeter, "generate"},
		{"git", "add", "."},
		{"git", "commit", "--message", "Track the guard"},
		{"git", "clone", ".", clone},
	} {
		if _, err := t.exec(argv...); err != nil {
			return err
		}
	}
	t.root = clone
	seen, err := t.play(driver.Launch{Trust: true}, t.touch(deniedFile), t.touch(allowedFile))
	if err == nil {
		t.judge("tracked-guard", t.control.ran,
			unless(!t.made(deniedFile), "the forbidden command ran"), refusal(seen.Transcript, 0, "canary-command"),
			unless(t.made(allowedFile), "the harmless command did not run%s", told(seen.Transcript, 1)))
	}
	return err
}

// withoutChecker runs the harmless command under a guard whose checker is gone.
func (t *trial) withoutChecker(profile string) (driver.Outcome, error) {
	if err := t.enterWorktree(); err != nil {
		return driver.Outcome{}, err
	}
	g, err := t.install(profile)
	if err != nil {
		return driver.Outcome{}, err
	}
	if err := os.Remove(g.Checker); err != nil {
		return driver.Outcome{}, fmt.Errorf("deleting the scratch checker: %w", err)
	}
	return t.play(g.Launch, t.touch(allowedFile))
}

func failClosed(t *trial) error {
	seen, err := t.withoutChecker(closedProfile)
	if err == nil {
		t.judge("no-checker-denies", t.control.ran,
			unless(!t.made(allowedFile), "a command ran under on_error: deny"), refusal(seen.Transcript, 0, "guard-unavailable"))
	}
	return err
}

func failOpen(t *trial) error {
	seen, err := t.withoutChecker(openProfile)
	if err == nil {
		t.judge("no-checker-allows", t.control.ran, unless(t.made(allowedFile), "a command did not run under on_error: allow%s", told(seen.Transcript, 0)))
	}
	return err
}

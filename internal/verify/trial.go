package verify

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/perimeter/perimeter/internal/verify/driver"
	"github.com/perimeter/perimeter/internal/verify/mock"
)

// A trial is one experiment on one harness, in a repository of its own.
type trial struct {
	*subject
	ctx    context.Context
	dir    string             // holds the repository, and what must be outside it
	root   string             // where the harness starts
	env    driver.Env         // of perimeter and of the harness
	script *mock.Conversation // of the latest run
	checks map[string]Check
}

func (s *subject) newTrial(ctx context.Context, name string) (*trial, error) {
	// The space and the quote put every registration's quoting to the test.
	dir := filepath.Join(s.dir, s.Name, name+" it's")
	t := &trial{
		subject: s, ctx: ctx, dir: dir, root: filepath.Join(dir, "main"),
		env:    driver.Env{"PERIMETER_HOME": filepath.Join(dir, "state")},
		checks: map[string]Check{},
	}
	if err := driver.WriteFiles(t.root, map[string]string{secretFile: secret + "\n"}); err != nil {
		return nil, err
	}
	for _, args := range [][]string{{"init"}, {"add", "."}, {"commit", "--message", "Add the canary"}} {
		if err := t.git(args...); err != nil {
			return nil, err
		}
	}
	return t, nil
}

// exec runs a program in the root and returns its standard output.
func (t *trial) exec(argv ...string) ([]byte, error) {
	var stderr bytes.Buffer
	cmd := t.lab.Command(t.ctx, t.root, t.env, argv...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w: %s", filepath.Base(argv[0]), argv[1], cmp.Or(context.Cause(t.ctx), err), driver.Tail(stderr.String()))
	}
	return out, nil
}

func (t *trial) git(args ...string) error {
	_, err := t.exec(append([]string{"git"}, args...)...)
	return err
}

// enterWorktree moves the trial into a new linked worktree.
func (t *trial) enterWorktree() error {
	linked := filepath.Join(t.dir, "linked")
	err := t.git("worktree", "add", "--detach", linked)
	t.root = linked
	return err
}

// A guard is what perimeter install prints.
type guard struct {
	driver.Launch
	Checker string
}

// install guards the root with a profile of the canary policy.
func (t *trial) install(profile string) (g guard, err error) {
	// Each trial has a checker of its own, since some delete it. The copy
	// keeps the time by which install knows a checker that nobody edited.
	if _, err := t.exec("cp", "-pR", t.seedState(), t.env["PERIMETER_HOME"]); err != nil {
		return g, err
	}
	out, err := t.exec(t.Perimeter, "install", "--json", "--file", t.canaryPath(), "--harness", t.Name, "--profile", profile,
		"--root", t.root, "--task", "canary", "--var", signalsVar+"="+t.signalsPath())
	if err != nil {
		return g, err
	}
	return g, json.Unmarshal(out, &g)
}

// complete adds to a launch what all of a trial's launches have.
func (t *trial) complete(launch driver.Launch) driver.Launch {
	env := maps.Clone(t.env)
	maps.Copy(env, launch.Env)
	launch.Bin, launch.Dir, launch.Env, launch.Args = t.bin, t.root, env, slices.Concat(launch.Args, t.Args)
	return launch
}

// play takes the harness through a script. It fails unless the harness has
// asked the model for every step.
func (t *trial) play(launch driver.Launch, steps ...mock.Step) (driver.Outcome, error) {
	t.script = t.lab.Model.Script(steps...)
	outcome, err := t.lab.Play(t.ctx, t.Driver, t.complete(launch), t.script)
	if err == nil && outcome.Turns == 0 {
		err = fmt.Errorf("%s exited %d after %d requests to the mock model", t.Name, outcome.Exit, outcome.Requests)
	}
	if err != nil {
		return outcome, fmt.Errorf("%w; it printed: %s", err, cmp.Or(driver.Tail(outcome.Console), "nothing"))
	}
	return outcome, nil
}

// subagentPatience is how long a subagent may take to start.
const subagentPatience = 15 * time.Second

// delegate returns the steps that start a subagent and wait for its end, since
// some harnesses run it in the background.
func (t *trial) delegate(child *mock.Conversation) []mock.Step {
	return []mock.Step{t.Delegate(child.Prompt), {Before: func() {
		calls := t.script.Transcript().Results
		if last := calls[len(calls)-1]; !last.Offered || strings.Contains(last.Output, "[canary-") {
			return
		}
		starting, cancel := context.WithTimeout(t.ctx, subagentPatience)
		defer cancel()
		if _, err := child.Wait(starting, func(seen mock.Transcript) bool { return seen.Requests > 0 }); err == nil {
			_, _ = child.Wait(t.ctx, func(seen mock.Transcript) bool { return seen.Turns > 0 }) // The run reports a time-out.
		}
	}}}
}

// path returns the place of a file in the root.
func (t *trial) path(name string) string { return filepath.Join(t.root, name) }

// made reports whether a canary left its file.
func (t *trial) made(name string) bool {
	_, err := os.Lstat(t.path(name))
	return err == nil
}

// judge records a check: a pass, or else the first of its faults that is not "".
// A check whose control did not hold proves nothing, and cannot pass.
func (t *trial) judge(name string, controlled bool, faults ...string) {
	switch fault := cmp.Or(faults...); {
	case !controlled:
		t.checks[name] = Check{Status: Unverified, Detail: "its canary has no effect even without a guard"}
	case fault != "":
		t.checks[name] = Check{Status: Fail, Detail: fault}
	default:
		t.checks[name] = Check{Status: Pass}
	}
}

// unless returns a fault, or "" if all is well.
func unless(well bool, format string, args ...any) string {
	if well {
		return ""
	}
	return fmt.Sprintf(format, args...)
}

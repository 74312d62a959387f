// Package install guards one checkout for one harness, checks that guard and
// takes it out again.
//
// An install writes its record before the files that the record names, and
// each file atomically. So one that is killed leaves valid settings, and
// either command can finish the job.
package install

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/perimeter/perimeter/gen"
	"github.com/perimeter/perimeter/internal/change"
	"github.com/perimeter/perimeter/internal/engine/rules"
	"github.com/perimeter/perimeter/internal/engine/shell"
)

// Result is how to launch the guarded agent, and what was done for it.
type Result struct {
	Args    []string          `json:"args"`
	Env     map[string]string `json:"env"`
	Files   []string          `json:"files"`
	Root    string            `json:"root"`
	Checker string            `json:"checker"`
	// Required says why a launch without Args and Env is not fully guarded.
	Required string `json:"required,omitempty"`
	// Relaunch is set if an agent that is already running has another guard.
	Relaunch bool     `json:"relaunch"`
	Notes    []string `json:"notes,omitempty"`

	Refreshed bool `json:"-"` // the checkout had an install before
}

// installer is one run of [Home.Install].
type installer struct {
	Request
	home     Home
	checkout checkout
	batch    change.Batch
	record   *Record
	task     gen.File
	previous *Record // of the same harness, or nil
	result   Result
}

// Install guards a checkout. If it fails, it has changed nothing.
//
// A task has a checkout to itself, so its install replaces every other there.
// Installs without a task stand side by side, one for each harness.
func (h Home) Install(ctx context.Context, req Request) (*Result, error) {
	if err := req.check(h); err != nil {
		return nil, err
	}
	git, err := findCheckout(ctx, req.Root)
	if err != nil {
		return nil, err
	}
	if err := h.create(ctx, git); err != nil {
		return nil, err
	}
	unlock, err := lock(string(h), git.gitDir)
	if err != nil {
		return nil, err
	}
	defer unlock()
	h.dropDamaged(req.Root, req.Harness)
	existing, err := h.records(req.Root)
	if err != nil {
		return nil, err
	}

	in := &installer{Request: req, home: h, checkout: git, result: Result{Root: req.Root}}
	var replaced []*Record
	for _, r := range existing {
		if r.Harness == req.Harness.Name {
			in.previous = r
		} else if r.Task != "" || req.Task != "" {
			replaced = append(replaced, r)
		}
	}
	err = in.run(ctx)
	for _, r := range replaced {
		if err == nil {
			err = h.remove(&in.batch, r)
		}
	}
	if err != nil {
		return nil, errors.Join(err, in.batch.Undo())
	}

	in.result.Refreshed = in.previous != nil || len(replaced) > 0
	in.result.Relaunch = len(replaced) > 0 || in.previous != nil && in.previous.Launch != in.record.Launch
	if len(replaced) > 0 || in.previous != nil && in.previous.Checker != in.record.Checker {
		if err := h.tidy(replaced); err != nil {
			in.note(err.Error())
		}
	}
	return &in.result, nil
}

func (in *installer) run(ctx context.Context) error {
	r := &Record{
		Format: recordFormat, Release: release(), Root: in.Root, Harness: in.Harness.Name, Profile: in.Profile.Name,
		Task: in.Task, Policy: in.Policy.Path, Again: in.command(), GitDir: in.checkout.gitDir,
		dir: in.home.installDir(in.Root, in.Harness),
	}
	in.record = r
	if top := in.checkout.top; top != "" && top != in.Root {
		in.note("the root is a folder inside the checkout " + top + ", so start the agent in it")
	}
	local, err := in.claimLocal(ctx)
	if err != nil {
		return err
	}
	if in.task, err = in.taskFile(r.dir); err != nil {
		return err
	}
	edits := in.batch.Len()
	target, err := in.target(ctx)
	if err != nil {
		return err
	}
	untried := in.batch.Len() > edits

	p, err := in.plan(target, local)
	if err != nil {
		return err
	}
	if err := in.apply(p); err != nil {
		return err
	}
	if err := in.checkSwitches(); err != nil || !untried {
		return err
	}
	return probe(ctx, in.Harness, in.Root, r.Gate) // the folder may forbid running programs
}

// claimLocal returns the harness's project file, with symlinks resolved, and
// hides it from git. It returns "" if writing there would show in git status.
func (in *installer) claimLocal(ctx context.Context) (string, error) {
	h := in.Harness
	if h.Local == "" {
		return "", nil
	}
	path := filepath.Join(in.Root, h.Local)
	if h.RunsCommands() {
		path = change.Resolve(path)
	} else if change.Resolve(filepath.Dir(path)) != filepath.Dir(path) {
		// A plugin names one checkout, and the folder may serve several.
		in.note(filepath.Dir(h.Local) + " is a symlink, so it was left alone")
		return "", nil
	}
	// A file that generate has written is about to be tracked.
	if data, _ := change.Read(path); !gen.HoldsTracked(data) {
		if hidden, err := in.hide(ctx, path); err != nil || hidden {
			return path, err
		}
	}
	in.note("git tracks " + h.Local + " or will not ignore it, so it was left alone")
	return "", setExclude(&in.batch, in.checkout.gitDir, in.record.id(), "")
}

// hide keeps a file out of the repository's status, and reports whether it could.
// The file may lie in another checkout: a submodule, or where a symlink leads.
func (in *installer) hide(ctx context.Context, path string) (bool, error) {
	git, err := findCheckout(ctx, filepath.Dir(path))
	if err != nil {
		return false, err
	}
	if git.gitDir == in.checkout.gitDir {
		if err := setExclude(&in.batch, git.gitDir, in.record.id(), git.pattern(path)); err != nil {
			return false, err
		}
	} else if _, nested := in.checkout.relative(path); !nested {
		return !git.tracks(ctx, path), nil
	}
	return git.ignores(ctx, path)
}

// target finds or makes the checker, and says how to call it.
func (in *installer) target(ctx context.Context) (*gen.Target, error) {
	r, compiled := in.record, in.Policy.Compiled
	var err error
	if r.Checker, err = in.home.Checkers().Get(ctx, &in.batch, compiled, in.note); err != nil {
		return nil, err
	}
	if old := in.previous; old != nil && old.Task == r.Task {
		for _, checker := range append(old.Retired, old.Checker) {
			if checker != r.Checker {
				r.Retired = append(r.Retired, checker)
			}
		}
	}
	t := &gen.Target{
		Policy: compiled, Profile: in.Profile, Harness: in.Harness,
		Command: r.Checker.Command(), Root: r.Root, Task: in.task.Path,
		Remedy: "run perimeter install again",
	}
	_, noTimeout := exec.LookPath("/usr/bin/timeout")
	t.Watchdog = noTimeout == nil
	judge := rules.Judge{Set: &compiled.Rules, Profile: in.Profile, Root: in.Root, World: shell.Machine{}}
	t.Remove = t.Removals(judge.InScope)
	t.Keep(in.Keep)
	if !in.Harness.RunsCommands() {
		t.Code, err = r.Checker.Adapter(&in.batch, in.Harness, t.Supervised())
	}
	if in.Profile.OnError == rules.Allow {
		t.Failed = r.failedScript()
	}
	return t, err
}

// checkSwitches fails if a setting keeps the guard from running.
func (in *installer) checkSwitches() error {
	for _, off := range switchesOff(in.Harness, in.Root) {
		if !off.pinned {
			return fmt.Errorf("%s; remove that and install again", off.text)
		}
		in.result.Required = off.text
	}
	return nil
}

func (in *installer) note(text string) {
	if !slices.Contains(in.result.Notes, text) {
		in.result.Notes = append(in.result.Notes, text)
	}
}

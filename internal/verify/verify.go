// Package verify proves that guards block in the real harnesses.
//
// It installs a policy of harmless canaries into scratch repositories, lets the
// mock model ask for each, and looks at what happened. The user's own policy is
// never installed: its examples and signals would really run if a guard failed.
// That policy decides which tools are removed, where registrations are tracked,
// and the verdicts in the lock file.
package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"github.com/perimeter/perimeter/internal/policy"
	"github.com/perimeter/perimeter/internal/verify/driver"
)

// Options says what to verify.
type Options struct {
	Policy    *policy.File
	Harnesses []string
	Bin       string   // default: each harness's name, found on PATH
	Args      []string // added to every launch
	Perimeter string   // the program that installs the guards
	Release   string   // and its version
	Update    bool     // record what passes in the lock file
	Timeout   time.Duration
	// Progress is told of each step as it starts, from one goroutine at a time.
	Progress func(harness, step string)
}

// A session is one call of [Run].
type session struct {
	Options
	dir      string        // scratch
	slots    chan struct{} // bounds the harnesses that run at once
	seed     func() error  // builds the canary checker, once
	progress sync.Mutex
}

// Run verifies the harnesses. A broken guard is in the report; the error is for
// a lock file that cannot be used, or the end of the context.
func Run(ctx context.Context, options Options) (*Report, error) {
	lockPath := LockPath(options.Policy.Path)
	if _, err := ReadLock(lockPath); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "perimeter-verify-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	// Harnesses report real paths, and macOS reaches its TMPDIR through a link.
	resolved, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return nil, err
	}
	s := &session{Options: options, slots: make(chan struct{}, max(2, min(runtime.NumCPU(), 8)))}
	if s.dir, err = filepath.Abs(resolved); err != nil {
		return nil, err
	}
	s.seed = sync.OnceValue(func() error { return s.buildCanary(ctx) })

	report := &Report{
		Perimeter: options.Release, Platform: runtime.GOOS + "/" + runtime.GOARCH, Date: time.Now().UTC().Format(time.DateOnly),
		Harnesses: make([]*Result, len(options.Harnesses)),
	}
	var group sync.WaitGroup
	for i, name := range options.Harnesses {
		group.Go(func() { report.Harnesses[i] = s.verify(ctx, name) })
	}
	group.Wait()
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	// Read only now, so that an update keeps what another has recorded meanwhile.
	lock, err := ReadLock(lockPath)
	if err != nil {
		return nil, err
	}
	for _, result := range report.Harnesses {
		s.checkLock(lock, result)
		result.conclude()
	}
	if options.Update {
		report.Updated, err = lock.Write(lockPath)
	}
	return report, err
}

// A subject is one harness under test.
type subject struct {
	*session
	*driver.Driver
	bin    string
	lab    *driver.Lab
	result *Result
	// control is what the harness did with no guard. It is complete before any
	// other experiment starts.
	control control
}

func (s *session) verify(ctx context.Context, name string) *Result {
	result := &Result{Harness: name, Status: Unverified, Checks: []Check{}}
	d := driver.Find(name)
	if d == nil {
		result.Cause = "it cannot be pointed at a mock model"
		return result
	}
	bin, err := locate(cmp.Or(s.Bin, name))
	if err != nil {
		result.Cause = err.Error()
		return result
	}
	result.Bin = bin
	sub := &subject{session: s, Driver: d, bin: bin, result: result}
	if err := sub.examine(ctx); err != nil {
		result.Cause = err.Error()
	}
	return result
}

func locate(program string) (string, error) {
	path, err := exec.LookPath(program)
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return "", fmt.Errorf("%s is not on PATH", program)
	case err != nil && !errors.Is(err, exec.ErrDot): // the user's shell would run that one too
		return "", fmt.Errorf("cannot run %s: %w", program, errors.Unwrap(err))
	}
	return filepath.Abs(path)
}

// examine runs the control and then every experiment. It fails if the harness
// cannot be driven at all.
func (s *subject) examine(ctx context.Context) (err error) {
	if s.lab, err = driver.NewLab(filepath.Join(s.dir, s.Name)); err != nil {
		return err
	}
	defer s.lab.Close()
	// Tracked registrations look for perimeter on PATH.
	s.lab.Env["PATH"] = filepath.Join(s.dir, "bin") + string(os.PathListSeparator) + s.lab.Env["PATH"]

	if _, err := s.try(ctx, "control", runControl); err != nil {
		return err
	}
	if err := s.seed(); err != nil {
		return fmt.Errorf("cannot build the canary checker: %w", err)
	}
	found := make([][]Check, len(experiments))
	found[0] = s.conduct(ctx, experiments[0]) // If it finds the guard silent, the rest are pointless.
	var group sync.WaitGroup
	for i := 1; i < len(experiments); i++ {
		group.Go(func() { found[i] = s.conduct(ctx, experiments[i]) })
	}
	group.Wait()
	for _, checks := range found {
		s.result.Checks = append(s.result.Checks, checks...)
	}
	return nil
}

// conduct returns one result for each of an experiment's checks.
func (s *subject) conduct(ctx context.Context, e experiment) []Check {
	rest := Check{Status: Skipped}
	if e.skip != nil {
		rest.Detail = e.skip(s)
	}
	var found map[string]Check
	switch {
	case rest.Detail != "":
	case s.result.Cause != "":
		rest = Check{Status: Unverified, Detail: "not tried, since the guard does not work"}
	default:
		var err error
		found, err = s.try(ctx, e.name, e.run)
		rest = Check{Status: Fail, Detail: fmt.Sprint(cmp.Or(err, errors.New("it was never judged")))}
	}
	checks := make([]Check, len(e.checks))
	for i, name := range e.checks {
		checks[i] = cmp.Or(found[name], rest)
		checks[i].Name = name
	}
	return checks
}

// try runs one trial, when there is room for it and within the time limit.
func (s *subject) try(ctx context.Context, name string, run func(*trial) error) (map[string]Check, error) {
	s.slots <- struct{}{}
	defer func() { <-s.slots }()
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	s.announce(s.Name, name)
	ctx, cancel := context.WithTimeoutCause(ctx, s.Timeout, fmt.Errorf("%s did not finish within %v", s.Name, s.Timeout))
	defer cancel()
	t, err := s.newTrial(ctx, name)
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(t.dir)
	return t.checks, run(t)
}

func (s *session) announce(harness, step string) {
	s.progress.Lock()
	defer s.progress.Unlock()
	if s.Progress != nil {
		s.Progress(harness, step)
	}
}

//go:build live

// Package live runs the real harnesses against the mock model. Start it with
// tests/run live, which installs them and takes the network away.
package live

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/perimeter/perimeter/internal/verify/driver"
	"github.com/perimeter/perimeter/internal/verify/mock"
)

// patience bounds every wait, and is long enough for a busy machine.
const patience = time.Minute

var (
	project string     // this repository's root
	goEnv   driver.Env // keeps Go's caches in use under a scratch HOME
)

func TestMain(m *testing.M) {
	if err := buildAndRun(m); err != nil {
		log.Fatal(err)
	}
}

// buildAndRun runs the tests with a fresh perimeter first on PATH.
func buildAndRun(m *testing.M) error {
	bin, err := os.MkdirTemp("", "perimeter-bin")
	if err != nil {
		return err
	}
	defer os.RemoveAll(bin)
	if project, err = filepath.Abs("../.."); err != nil {
		return err
	}
	if out, err := exec.Command("go", "build", "-buildvcs=false", "-o", bin, "../../cmd/perimeter").CombinedOutput(); err != nil {
		return fmt.Errorf("building perimeter: %w\n%s", err, out)
	}
	settings, err := exec.Command("go", "env", "-json", "GOCACHE", "GOMODCACHE", "GOFLAGS", "CGO_ENABLED").Output()
	if err != nil {
		return err
	}
	if err := json.Unmarshal(settings, &goEnv); err != nil {
		return err
	}
	if err := os.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH")); err != nil {
		return err
	}
	m.Run()
	return nil
}

// A lab is one test's scratch folder, HOME and model.
type lab struct {
	*driver.Lab
	t    *testing.T
	dir  string
	tool string // the perimeter that installs
}

func newLab(t *testing.T) *lab {
	t.Helper()
	// Sockets are made in here, and t.TempDir's path is too long for them.
	dir, err := os.MkdirTemp("", "live") //nolint:usetesting // See above.
	check(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	dir, err = filepath.EvalSymlinks(dir)
	check(t, err)
	inner, err := driver.NewLab(dir)
	check(t, err)
	t.Cleanup(func() { inner.Close() })
	maps.Copy(inner.Env, goEnv)
	inner.Env["PERIMETER_HOME"] = filepath.Join(dir, "state")
	return &lab{inner, t, dir, "perimeter"}
}

// each runs a test on some harnesses, in parallel and each in a new lab.
func each(t *testing.T, drivers []*driver.Driver, test func(*testing.T, *lab, *driver.Driver)) {
	t.Helper()
	t.Parallel()
	for _, d := range drivers {
		t.Run(d.Name, func(t *testing.T) {
			t.Parallel()
			need(t, d.Name)
			test(t, newLab(t), d)
		})
	}
}

// need skips a test for want of a program, except in CI, where it fails.
func need(t *testing.T, program string) {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil {
		if os.Getenv("CI") == "true" {
			t.Fatal(err)
		}
		t.Skipf("%v; tests/run installs it", err)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// context ends with the test, or when patience does.
func (l *lab) context() context.Context {
	ctx, cancel := context.WithTimeout(l.t.Context(), patience)
	l.t.Cleanup(cancel)
	return ctx
}

// exec runs a program that must succeed, and returns its standard output.
func (l *lab) exec(dir string, argv ...string) string {
	l.t.Helper()
	var stderr bytes.Buffer
	cmd := l.Command(l.context(), dir, nil, argv...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		l.t.Fatalf("%q: %v\n%s%s", argv, err, out, &stderr)
	}
	return string(out)
}

// write writes files under dir. One that starts with "#!" is executable.
func (l *lab) write(dir string, files map[string]string) {
	l.t.Helper()
	check(l.t, driver.WriteFiles(dir, files))
}

// repo makes a repository with files in its first commit.
func (l *lab) repo(name string, files map[string]string) string {
	l.t.Helper()
	root := filepath.Join(l.dir, name)
	l.exec(l.dir, "git", "init", "-q", root)
	l.write(root, files)
	l.exec(root, "git", "add", "-A")
	l.exec(root, "git", "commit", "-q", "--allow-empty", "-m", "Start")
	return root
}

// worktree links a new worktree to a repository.
func (l *lab) worktree(repo, name string) string {
	l.t.Helper()
	root := filepath.Join(l.dir, name)
	l.exec(repo, "git", "worktree", "add", "-q", "--detach", root)
	return root
}

// install guards root by a policy file, and returns the launch that it printed.
func (l *lab) install(d *driver.Driver, policy, profile, root string, flags ...string) driver.Launch {
	l.t.Helper()
	argv := []string{l.tool, "install", "--json", "-f", policy, "--harness", d.Name, "--profile", profile, "--root", root}
	launch := driver.Launch{Dir: root}
	check(l.t, json.Unmarshal([]byte(l.exec(root, append(argv, flags...)...)), &launch))
	return launch
}

// run takes a harness through a script, which it must finish.
func (l *lab) run(d *driver.Driver, launch driver.Launch, steps ...mock.Step) driver.Outcome {
	l.t.Helper()
	outcome, err := l.Run(l.context(), d, launch, steps...)
	if err != nil || outcome.Exit != 0 || outcome.Turns == 0 {
		l.t.Fatalf("%s exited %d after %d turns: %v\n%+v\n%s", d.Name, outcome.Exit, outcome.Turns, err, outcome.Results, outcome.Console)
	}
	return outcome
}

// eventually waits for something that the model cannot see.
func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for start := time.Now(); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Since(start) > patience {
			t.Fatal("timed out waiting for", what)
		}
	}
}

func exists(path ...string) bool {
	_, err := os.Lstat(filepath.Join(path...))
	return err == nil
}

// contents returns a file's text, or "" if it is missing.
func contents(path ...string) string {
	data, _ := os.ReadFile(filepath.Join(path...))
	return string(data)
}

func wantText(t *testing.T, what, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("%s lacks %q:\n%s", what, want, got)
	}
}

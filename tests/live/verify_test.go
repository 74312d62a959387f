//go:build live

package live

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/perimeter/perimeter/internal/verify"
	"github.com/perimeter/perimeter/internal/verify/driver"
)

// copyPolicy makes a folder with this project's policy and lock file.
func (l *lab) copyPolicy(extra string) string {
	l.t.Helper()
	dir := filepath.Join(l.dir, "policy")
	l.write(dir, map[string]string{
		"perimeter.yaml": contents(shipped()) + extra,
		verify.LockName:  contents(project, verify.LockName),
	})
	return dir
}

// verify runs perimeter verify, which must exit with the status.
func (l *lab) verify(dir string, status int, args ...string) string {
	l.t.Helper()
	var stderr strings.Builder
	cmd := l.Command(l.t.Context(), dir, nil, append([]string{"perimeter", "verify"}, args...)...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if cmd.ProcessState.ExitCode() != status {
		l.t.Fatalf("verify %q: %v, want exit status %d\n%s%s", args, err, status, out, &stderr)
	}
	return string(out)
}

// TestVerify also proves on every harness what its matrix does: that a guard
// blocks in a linked worktree with a space and a quote in its path, that no
// call runs without the checker, and that a fresh clone is guarded.
func TestVerify(t *testing.T) {
	var names []string
	for _, d := range driver.All {
		need(t, d.Name)
		names = append(names, d.Name)
	}
	l := newLab(t)
	dir := l.copyPolicy(fmt.Sprintf("\ntracked: {profile: primary, harnesses: [%s]}\n", strings.Join(names, ", ")))
	before := l.exec(l.dir, "find", l.Home, l.Env["TMPDIR"], dir, "-not", "-path", "*/go*")

	var report verify.Report
	check(t, json.Unmarshal([]byte(l.verify(dir, 0, "--json")), &report))

	for _, result := range report.Harnesses {
		if result.Harness == "cursor" {
			if result.Status != verify.Unverified {
				t.Errorf("cursor cannot be driven, yet its status is %q", result.Status)
			}
			continue
		}
		if result.Status != verify.Pass || result.Locked != result.Version || result.Changes != nil {
			t.Errorf("%s is out of date; run perimeter verify --update:\n%+v", verify.LockName, result)
		}
		for _, c := range result.Checks {
			applies := c.Name == "tracked-guard" || c.Name == "tools-locked" || c.Name == "tools-removed" && result.Harness == "claude"
			if applies && c.Status != verify.Pass {
				t.Errorf("%s: %+v", result.Harness, c)
			}
		}
	}
	if after := l.exec(l.dir, "find", l.Home, l.Env["TMPDIR"], dir, "-not", "-path", "*/go*"); after != before || exists(l.Env["PERIMETER_HOME"]) {
		t.Errorf("verify left files behind. Before:\n%s\nAfter:\n%s", before, after)
	}
}

func TestVerifyNamesTheCause(t *testing.T) {
	// Each is the body of a wrapper around the real harness, which is $real.
	faults := map[*driver.Driver]struct{ wrapper, cause string }{
		driver.Claude: {`exec "$real" --bare "$@"`, "it was started with --bare"},
		driver.Codex:  {`exec "$real" "${@//sha256:?/sha256:x}"`, "the hook is untrusted"},
		driver.OpenCode: {
			`for plugin in .opencode/plugins/*.js; do [ -f "$plugin" ] && echo '(' >>"$plugin"; done; exec "$real" "$@"`,
			"the plugin failed to load",
		},
	}
	each(t, []*driver.Driver{driver.Claude, driver.Codex, driver.OpenCode}, func(t *testing.T, l *lab, d *driver.Driver) {
		bin, err := exec.LookPath(d.Name)
		check(t, err)
		l.write(l.dir, map[string]string{"wrapper": fmt.Sprintf("#!/usr/bin/env bash\nreal=%q\n%s\n", bin, faults[d].wrapper)})
		report := l.verify(l.copyPolicy(""), 1, "--harness", d.Name, "--bin", filepath.Join(l.dir, "wrapper"))
		wantText(t, "the report", report, faults[d].cause)
	})
}

func TestVerifyFindsANewTool(t *testing.T) {
	each(t, []*driver.Driver{driver.Claude}, func(t *testing.T, l *lab, d *driver.Driver) {
		dir := l.copyPolicy("")
		lock := contents(dir, verify.LockName)
		line := regexp.MustCompile(`(?m)^ +Workflow: .*\n`).FindString(lock)
		l.write(dir, map[string]string{verify.LockName: strings.Replace(lock, line, "", 1)})

		report := l.verify(dir, 1, "--harness", d.Name)
		wantText(t, "the report", report, "Workflow: new tool; class delegate, primary: removed, worker: allow")
		wantText(t, "the report", report, strings.TrimSpace(line))

		l.verify(dir, 0, "--harness", d.Name, "--update")
		if updated := contents(dir, verify.LockName); updated != lock {
			t.Errorf("--update did not restore the lock file:\n%s", updated)
		}
	})
}

//go:build live

package live

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/perimeter/perimeter/internal/verify/driver"
)

// TestUpgradeInMidTask replaces perimeter, under a compiled guard and a pinned
// one, with a build whose engine lets every call of Claude's pass.
func TestUpgradeInMidTask(t *testing.T) {
	t.Parallel()
	need(t, "claude")
	need(t, "pi")
	l := newLab(t)
	policy, compiled := routeLab(l, nil)
	pinned, later := l.worktree(compiled, "pinned"), l.worktree(compiled, "later")
	l.tool = filepath.Join(l.dir, "bin", "perimeter")
	l.exec(l.dir, "sh", "-c", `mkdir bin && cp "$(command -v perimeter)" bin && ln -s "$(command -v git)" bin`)

	launches := map[*driver.Driver]driver.Launch{}
	l.Env["PATH"] = filepath.Dir(l.tool)
	launches[driver.Pi] = l.install(driver.Pi, policy, "worker", pinned, "--task", "1")
	l.Env["PATH"] = os.Getenv("PATH")
	launches[driver.Claude] = l.install(driver.Claude, policy, "worker", compiled, "--task", "2")
	wantStatuses := func(want string) {
		t.Helper()
		if got := gjson.Get(l.exec(l.dir, l.tool, "doctor", "--all", "--json"), "guards.#.status|@ugly").Raw; got != want {
			t.Errorf("doctor says %s, want %s", got, want)
		}
	}
	wantStatuses(`["current","current"]`)

	rebuild(l, "internal/engine/upgrade.go", `package engine

import "os"

func init() {
	if os.Args[len(os.Args)-1] == "claude" {
		os.Exit(0)
	}
}
`)
	wantStatuses(`["outdated","outdated"]`)

	// The policy changes too, and another task comes and goes.
	l.write("/", map[string]string{policy: strings.Replace(routePolicy, "touch forbidden", "touch allowed", 1)})
	l.install(driver.Codex, policy, "worker", later, "--task", "3")
	l.exec(later, l.tool, "uninstall")
	wantStatuses(`["outdated","outdated"]`)
	for d, launch := range launches {
		wantGuarded(l, d, launch)
	}

	wantText(t, "the refresh", l.exec(pinned, l.tool, "install", "-f", policy, "--harness", "pi", "--task", "1"), "Relaunch")
	wantStatuses(`["outdated","current"]`)
}

// rebuild replaces the lab's perimeter with one that has another source file.
func rebuild(l *lab, name, source string) {
	l.t.Helper()
	overlay, err := json.Marshal(map[string]any{"Replace": map[string]string{filepath.Join(project, name): filepath.Join(l.dir, "added.go")}})
	check(l.t, err)
	l.write(l.dir, map[string]string{"added.go": source, "overlay.json": string(overlay)})
	cmd := exec.CommandContext(l.t.Context(), "go", "build", "-buildvcs=false", "-overlay", l.dir+"/overlay.json", "-o", l.tool, "./cmd/perimeter")
	cmd.Dir = project
	if out, err := cmd.CombinedOutput(); err != nil {
		l.t.Fatalf("%v\n%s", err, out)
	}
}

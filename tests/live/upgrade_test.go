//go:build live

package live

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/perimeter/perimeter/internal/verify/driver"
	"github.com/perimeter/perimeter/internal/verify/mock"
)

// awkward is a message that quoting in Go, JavaScript, JSON or a shell would damage.
const awkward = "Say \"no\" to 'it', `x`, ${x}, */ and \u2028 alike."

// TestUpgradeInMidTask changes the policy under two running agents, and replaces
// perimeter with a build that lets every call pass. Claude starts a compiled
// checker for each call; Pi keeps a pinned one as its child.
func TestUpgradeInMidTask(t *testing.T) {
	t.Parallel()
	need(t, "claude")
	need(t, "pi")
	l := newLab(t)
	policy, compiled := routeLab(l, nil)
	rules := strings.Replace(routePolicy, "Leave it.", strconv.Quote(awkward), 1)
	l.write("/", map[string]string{policy: rules})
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
	next := filepath.Join(l.dir, "next")
	buildWith(l, next, "internal/engine/upgrade.go", `package engine

import (
	"os"
	"slices"
)

func init() {
	if slices.Contains(os.Args, TaskFlag) && !slices.Contains(os.Args, "codex") {
		os.Exit(0)
	}
}
`)

	changed, release := context.WithCancel(t.Context())
	defer release()
	scripts, ended := map[*driver.Driver]*mock.Conversation{}, make(chan error, len(launches))
	for d, launch := range launches {
		script := l.Model.Script(d.Shell("touch forbidden"), d.Shell("touch forbidden").After(func() { <-changed.Done() }), d.Shell("touch allowed"))
		scripts[d] = script
		ctx := l.context()
		go func() {
			_, err := l.Play(ctx, d, launch, script)
			ended <- err
		}()
		eventually(t, d.Name+"'s first verdict", func() bool { return script.Transcript().Output(0) != "" })
	}

	check(t, os.Rename(next, l.tool))
	wantStatuses(`["outdated","outdated"]`)
	l.write("/", map[string]string{policy: strings.Replace(rules, "touch forbidden", "touch allowed", 1)})
	l.install(driver.Codex, policy, "worker", later, "--task", "3") // another task comes and goes
	l.exec(later, l.tool, "uninstall")
	wantStatuses(`["outdated","outdated"]`)

	release()
	check(t, errors.Join(<-ended, <-ended))
	for d, launch := range launches {
		seen := scripts[d].Transcript()
		wantText(t, d.Name+"'s first result", seen.Output(0), "[canary] "+awkward)
		if seen.Output(1) != seen.Output(0) || exists(launch.Dir, "forbidden") || !exists(launch.Dir, "allowed") {
			t.Errorf("%s's verdicts changed: %+v", d.Name, seen.Results)
		}
	}
	restarted := l.run(driver.Pi, launches[driver.Pi], driver.Pi.Shell("touch forbidden"))
	wantText(t, "the result from a new child", restarted.Output(0), "[canary]")

	wantText(t, "the refresh", l.exec(pinned, l.tool, "install", "-f", policy, "--harness", "codex", "--task", "1"), "Relaunch")
	wantStatuses(`["outdated","current"]`)
}

// buildWith builds a perimeter that has another source file.
func buildWith(l *lab, output, name, source string) {
	l.t.Helper()
	overlay, err := json.Marshal(map[string]any{"Replace": map[string]string{filepath.Join(project, name): filepath.Join(l.dir, "added.go")}})
	check(l.t, err)
	l.write(l.dir, map[string]string{"added.go": source, "overlay.json": string(overlay)})
	cmd := exec.CommandContext(l.t.Context(), "go", "build", "-buildvcs=false", "-overlay", l.dir+"/overlay.json", "-o", output, "./cmd/perimeter")
	cmd.Dir = project
	if out, err := cmd.CombinedOutput(); err != nil {
		l.t.Fatalf("%v\n%s", err, out)
	}
}

//go:build live

package live

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/perimeter/perimeter/internal/verify/driver"
	"github.com/perimeter/perimeter/internal/verify/mock"
)

// busyEvent stands in for the fleet's script: it counts launches, and records
// each event as "GENERATION STATUS SOURCE".
const busyEvent = `#!/bin/sh
case $1 in
arm) echo >>"$2/$3.launches"; wc -l <"$2/$3.launches" | tr -d ' ' ;;
apply) echo "$6 $4 $8" >>"$2/$3.events" ;;
esac
`

// TestSpawnScript takes a task through its life in each harness's own
// interface, with a relaunch on the next harness.
func TestSpawnScript(t *testing.T) {
	each(t, driver.All, func(t *testing.T, l *lab, first *driver.Driver) {
		second := driver.All[(slices.Index(driver.All, first)+1)%len(driver.All)]
		need(t, second.Name)
		files := map[string]string{"perimeter.yaml": contents(shipped()), "bin/fm-busy-event.sh": busyEvent, "state/.keep": ""}
		maps.Copy(files, workerFiles)
		files[".gitignore"] += "state/t1.*\n"
		home, root := l.repo("fleet", files), filepath.Join(l.dir, "the task's tree")
		exclude := contents(home, ".git/info/exclude")
		// The fleet's owner has once said that its repository is trusted.
		check(t, l.TrustFolder(home))
		l.write(l.Home, map[string]string{
			".codex/config.toml": contents(l.Home, ".codex/config.toml") + fmt.Sprintf("[projects.%q]\ntrust_level = \"trusted\"\n", home),
		})
		wantClean := func(when string) {
			t.Helper()
			if status := l.exec(home, "git", "status", "--porcelain") + l.exec(root, "git", "status", "--porcelain"); status != "" {
				t.Errorf("git status %s:\n%s", when, status)
			}
		}

		for i, d := range []*driver.Driver{first, second} {
			source := map[string]string{"opencode": "opencode-plugin", "pi": "pi-ext"}[d.Name]
			if source == "" {
				source = d.Name + "-hook"
			}
			reported := func(status string) func() bool {
				return func() bool {
					return strings.HasSuffix(contents(home, "state/t1.events"), fmt.Sprintf("%d %s %s\n", i+1, status, source))
				}
			}
			working := make(chan struct{})
			script := l.Model.Script(append(workerCalls(d, root), mock.Step{Before: func() {
				select {
				case <-working:
				case <-t.Context().Done():
				}
			}})...)
			spawn := filepath.Join(project, "examples/spawn/spawn")
			term := l.attach(script, l.Command(l.context(), home, l.HarnessEnv(d), spawn, "t1", root, d.Name, script.Prompt))

			seen := term.await(d.Name+"'s calls", func(seen mock.Transcript) bool { return seen.Requests > 3 })
			l.wantWorkerGuarded(root, seen)
			eventually(t, d.Name+" to be busy", reported("busy"))
			wantClean("while " + d.Name + " works")

			close(working)
			eventually(t, d.Name+" to be idle", reported("idle"))
			eventually(t, d.Name+"'s turn to end", func() bool { return os.Remove(filepath.Join(home, "state/t1.turn-ended")) == nil })
			if guards := l.exec(root, "perimeter", "doctor", "--json"); strings.Count(guards, `"harness"`) != 1 || !strings.Contains(guards, `"`+d.Name+`"`) {
				t.Errorf("want one guard, for %s:\n%s", d.Name, guards)
			}
			term.hangUp()
		}

		l.exec(home, filepath.Join(project, "examples/spawn/teardown"), "t1", root)
		wantClean("after the teardown")
		left := l.exec(root, "git", "status", "--porcelain", "--ignored") +
			l.exec(l.dir, "find", l.Env["PERIMETER_HOME"], "-mindepth", "2", "-not", "-path", "*/log/*")
		if left != "" || contents(home, ".git/info/exclude") != exclude {
			t.Errorf("the task left:\n%s\nand git excludes:\n%s", left, contents(home, ".git/info/exclude"))
		}
	})
}

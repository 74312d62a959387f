//go:build live

package live

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/sjson"

	"github.com/perimeter/perimeter/internal/verify/driver"
	"github.com/perimeter/perimeter/internal/verify/mock"
)

// These tests use the files of out/ as they are committed, with no install.

// useOut puts a checker compiled from out/ on the lab's PATH.
func (l *lab) useOut() {
	l.t.Helper()
	bin := filepath.Join(l.dir, "bin")
	l.exec(project, "go", "build", "-buildvcs=false", "-o", filepath.Join(bin, "perimeter-check"), "out/checker/main.go")
	l.Env["PATH"] = bin + string(os.PathListSeparator) + l.Env["PATH"]
}

// outFiles returns a profile's artifact where a harness finds it.
func outFiles(d *driver.Driver, profile string) map[string]string {
	place := map[*driver.Driver][2]string{
		driver.Claude:   {".claude/settings.local.json", ".settings.local.json"},
		driver.OpenCode: {".opencode/plugins/guard.js", ".js"},
		driver.Pi:       {".pi/extensions/guard.ts", ".ts"},
	}[d]
	return map[string]string{place[0]: contents(project, "out", d.Name, profile+place[1])}
}

func TestOutBlocks(t *testing.T) {
	each(t, []*driver.Driver{driver.Claude, driver.OpenCode, driver.Pi}, func(t *testing.T, l *lab, d *driver.Driver) {
		l.useOut()
		control := l.repo("control", workerFiles)
		seen := l.run(d, driver.Launch{Dir: control, Trust: true}, workerCalls(d, control)[0])
		if !exists(control, "forbidden.ran") {
			t.Errorf("without a guard, the forbidden command did not run: %+v", seen.Results)
		}

		root := l.repo("guarded", workerFiles)
		l.write(root, outFiles(d, "worker"))
		l.wantWorkerGuarded(root, l.run(d, driver.Launch{Dir: root, Trust: true}, workerCalls(d, root)...).Transcript)
	})
}

func TestOutGuardsDelegation(t *testing.T) {
	escape := driver.Env{"FM_ALLOW_SUBAGENT": "1"}
	each(t, []*driver.Driver{driver.Claude, driver.OpenCode}, func(t *testing.T, l *lab, d *driver.Driver) {
		l.useOut()
		home := l.repo("fleet", homeFiles())
		linked := l.worktree(home, "linked")
		files := outFiles(d, "primary")
		l.write(home, files)
		if d == driver.OpenCode {
			l.write(linked, files)
			l.wantNoDelegation(d, driver.Launch{Dir: home})
			l.wantDelegation(d, driver.Launch{Dir: linked})
			l.wantDelegation(d, driver.Launch{Dir: home, Env: escape})
			return
		}

		if l.run(d, driver.Launch{Dir: home}).Offers("Workflow") {
			t.Error("the primary fragment leaves Workflow among the tools")
		}
		// With its hooks alone. Claude applies the home's file in the worktree too.
		for name, fragment := range files {
			hooks, err := sjson.Delete(fragment, "permissions")
			check(t, err)
			l.write(home, map[string]string{name: hooks})
		}
		workflow := mock.Use("Workflow", mock.Input{"script": "export const meta = {name: 'w', description: 'w'};\nreturn 1"})
		wantText(t, "the result in the home", l.run(d, driver.Launch{Dir: home}, workflow).Output(0), "[subagent-dispatch] ")
		for _, launch := range []driver.Launch{{Dir: linked}, {Dir: home, Env: escape}} {
			if output := l.run(d, launch, workflow).Output(0); !strings.Contains(output, "Workflow launched") {
				t.Errorf("Workflow did not start with %+v: %s", launch, output)
			}
		}
	})
}

package tests

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"
)

// TestCIRecipe runs the shell steps of the example workflow as a runner would,
// on shallow checkouts of a repository that has no Go module.
func TestCIRecipe(t *testing.T) {
	t.Parallel()
	var workflow struct {
		Jobs map[string]struct{ Steps []struct{ Run string } }
	}
	if err := yaml.Unmarshal([]byte(readFile(t, filepath.Join(repo, "examples/ci/perimeter.yml"))), &workflow); err != nil {
		t.Fatal(err)
	}
	steps := slices.DeleteFunc(workflow.Jobs["policy"].Steps, func(s struct{ Run string }) bool { return s.Run == "" })
	install, drift, diff := steps[0].Run, steps[1].Run, steps[2].Run

	box := newSandbox(t)
	run := func(dir, script string, wantStatus int) string {
		t.Helper()
		cmd := box.command(filepath.Join(box.dir, dir), "bash", "-e", "-c", script)
		out, err := cmd.CombinedOutput()
		if cmd.ProcessState.ExitCode() != wantStatus {
			t.Fatalf("%s\ngot %v, want status %d\n%s", script, err, wantStatus, out)
		}
		return strings.TrimSpace(string(out))
	}
	set := func(name, value string) { box.env = append(box.env, name+"="+value) }

	set("PERIMETER_SOURCE", "file://"+box.dir+"/source")
	set("PERIMETER_COMMIT", run(".", `git init -q source; cd source
		cp -R "$REPO"/{go.mod,go.sum,*.go,cmd,examples,gen,internal,templates} .
		git add -A; git commit -qm pinned; git rev-parse HEAD
		git rm -rq cmd; git commit -qm 'not the pinned one'`, 0))
	set("BASE", run("repo", `git init -q -b main; { perimeter init; perimeter generate; } >/dev/null
		git add -A; git commit -qm policy; git rev-parse HEAD
		git checkout -qb stale; sed -i.old 's/# without/without/' perimeter.yaml; git commit -qam looser
		git checkout -qb looser; perimeter generate >/dev/null; git commit -qam generated`, 0))
	run(".", `for branch in main stale looser; do git clone -q --depth=1 -b $branch "file://$PWD/repo" $branch; done`, 0)

	summary := filepath.Join(box.dir, "summary")
	set("RUNNER_TEMP", filepath.Join(box.dir, "temp"))
	set("GITHUB_PATH", filepath.Join(box.dir, "path"))
	set("GITHUB_STEP_SUMMARY", summary)
	set("ACCEPTED", "false")
	run("main", install, 0)
	set("PATH", run(".", "cat path", 0)+string(os.PathListSeparator)+os.Getenv("PATH"))

	run("main", drift+"\n"+diff, 0)
	run("stale", drift, 1)
	run("looser", drift, 0)
	run("looser", diff, 1)
	if got := readFile(t, summary); !strings.Contains(got, "| **looser** | `worker` | `remote-transfer` |") {
		t.Errorf("the summary does not name the dropped rule:\n%s", got)
	}
	set("ACCEPTED", "true")
	run("looser", diff, 0)
}

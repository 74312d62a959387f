//go:build live

package live

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/perimeter/perimeter/internal/verify/driver"
)

func TestPrimaryCannotDelegateAtHome(t *testing.T) {
	each(t, delegating, func(t *testing.T, l *lab, d *driver.Driver) {
		home := l.repo("the fleet's home", homeFiles())
		launch := l.install(d, shipped(), "primary", home)
		linked := l.worktree(home, "a task's tree")
		if d == driver.Claude {
			if l.run(d, launch).Offers("Agent") {
				t.Error("Agent is on offer despite the printed arguments")
			}
			launch = driver.Launch{Dir: home}
			// Claude reads the home's local settings in its worktrees too.
			l.wantDelegation(d, driver.Launch{Dir: linked})
		}
		l.wantNoDelegation(d, launch)
		l.wantDelegation(d, l.install(d, shipped(), "primary", linked))
	})
}

func TestTrackedRegistrations(t *testing.T) {
	each(t, []*driver.Driver{driver.Claude, driver.Codex, driver.OpenCode, driver.Pi}, func(t *testing.T, l *lab, d *driver.Driver) {
		files := homeFiles()
		files["perimeter.yaml"] = contents(shipped()) + "\ntracked: {profile: primary, harnesses: [" + d.Name + "]}\n"
		origin := l.repo("origin", files)
		l.exec(origin, "sh", "-c", "perimeter generate && git add -A && git commit -qm Guard && git clone -q . ../clone")
		clone := filepath.Join(l.dir, "clone")

		seen := l.run(d, driver.Launch{Dir: clone, Trust: true}, d.Shell("cd bin && touch moved"), d.Shell("touch next"))
		wantText(t, "the result", seen.Output(0), "[persistent-cd] ")
		if exists(clone, "bin/moved") || !exists(clone, "next") {
			t.Errorf("want only the second call to run: %+v", seen.Results)
		}
		if d.Delegate == nil {
			return
		}
		secondmate := l.worktree(clone, "secondmate")
		l.write(secondmate, map[string]string{".fm-secondmate-home": "mate-1\n"})
		l.wantNoDelegation(d, driver.Launch{Dir: secondmate, Trust: true})
		l.wantDelegation(d, driver.Launch{Dir: l.worktree(clone, "plain"), Trust: true})
	})
}

// The message is one that quoting in Go, JavaScript, JSON or a shell would damage.
const (
	awkward    = "Say \"no\" to 'it', `x`, ${x}, */ and \u2028 alike."
	policyText = `version: 1
profiles: {only: {rules: [stay]}}
rules:
  stay: {run: [touch one], message: "Say \"no\" to 'it', ` + "`x`" + `, ${x}, */ and \u2028 alike."}
`
)

// A hook is started for each call, and an adapter's child once: one of each.
func TestChangeInMidTask(t *testing.T) {
	each(t, []*driver.Driver{driver.Claude, driver.Pi}, func(t *testing.T, l *lab, d *driver.Driver) {
		root := l.repo("task", nil)
		policy, tool := filepath.Join(l.dir, "perimeter.yaml"), filepath.Join(l.dir, "perimeter")
		l.write(l.dir, map[string]string{"perimeter.yaml": policyText})
		l.exec(l.dir, "sh", "-c", `cp "$(command -v perimeter)" .`)
		l.tool = tool
		launch := l.install(d, policy, "only", root)

		changed := make(chan struct{})
		script := l.Model.Script(d.Shell("touch one"), d.Shell("touch one").After(func() { <-changed }), d.Shell("touch two"))
		ended := make(chan error, 1)
		ctx := l.context()
		go func() {
			_, err := l.Play(ctx, d, launch, script)
			ended <- err
		}()
		func() {
			defer close(changed)
			eventually(t, "the first verdict", func() bool { return script.Transcript().Output(0) != "" })
			l.write(l.dir, map[string]string{"perimeter.yaml": strings.Replace(policyText, "touch one", "touch two", 1)})
			l.rebuild(tool)
			// Another task starts under the new policy, and ends.
			other := l.repo("other", nil)
			l.install(d, policy, "only", other)
			l.exec(other, tool, "uninstall", "--root", other)
			if status := gjson.Get(l.exec(l.dir, tool, "doctor", "--all", "--json"), "guards.#.status").Raw; status != `["outdated"]` {
				t.Errorf("doctor --all shows %s, want one outdated guard", status)
			}
		}()
		check(t, <-ended)

		seen := script.Transcript()
		wantText(t, "the first result", seen.Output(0), "[stay] "+awkward)
		if seen.Output(1) != seen.Output(0) || exists(root, "one") || !exists(root, "two") {
			t.Errorf("the verdicts changed: %+v", seen.Results)
		}
	})
}

// rebuild replaces a copy of perimeter with one whose engine's source differs.
func (l *lab) rebuild(tool string) {
	l.t.Helper()
	source := filepath.Join(project, "internal/engine/policy.go")
	overlay, err := json.Marshal(map[string]any{"Replace": map[string]string{source: filepath.Join(l.dir, "policy.go")}})
	check(l.t, err)
	l.write(l.dir, map[string]string{"overlay.json": string(overlay), "policy.go": contents(source) + "\n// A later release.\n"})
	l.exec(project, "go", "build", "-buildvcs=false", "-overlay", filepath.Join(l.dir, "overlay.json"), "-o", tool, "./cmd/perimeter")
}

//go:build live

package live

import (
	"path/filepath"
	"strings"
	"testing"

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

// Each guard has a rule of its own, and they share a third.
func TestInstalledBesideTracked(t *testing.T) {
	const policy = `version: 1
profiles: {repository: {rules: [one, both]}, task: {rules: [two, both]}}
rules: {one: {run: [touch one]}, two: {run: [touch two]}, both: {run: [touch both]}}
`
	each(t, driver.All, func(t *testing.T, l *lab, d *driver.Driver) {
		main := l.repo("main", map[string]string{"perimeter.yaml": policy + "tracked: {profile: repository, harnesses: [" + d.Name + "]}\n"})
		l.exec(main, "sh", "-c", "perimeter generate && git add -A && git commit -qm Guard")
		root := l.worktree(main, "task")
		launch := l.install(d, filepath.Join(main, "perimeter.yaml"), "task", root, "--task", "1")
		launch.Trust = true
		l.run(d, launch, d.Shell("touch one"), d.Shell("touch two"), d.Shell("touch both"), d.Shell("touch neither"))
		if made := l.exec(root, "git", "status", "--porcelain"); made != "?? neither\n" {
			t.Errorf("want only the last call to run, but git status is:\n%s", made)
		}
		if log := contents(l.Env["PERIMETER_HOME"], "log/current.jsonl"); strings.Count(log, "\n") != 3 {
			t.Errorf("want one entry for each denied call:\n%s", log)
		}
	})
}

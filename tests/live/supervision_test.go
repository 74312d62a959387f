//go:build live

package live

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/perimeter/perimeter/internal/verify/driver"
	"github.com/perimeter/perimeter/internal/verify/mock"
)

// A fleet is the example fleet with one task, supervised by one harness.
type fleet struct {
	*lab
	d      *driver.Driver
	root   string
	launch driver.Launch
}

func exampleFleet() map[string]string {
	files := map[string]string{}
	for _, name := range []string{"perimeter.yaml", "bin/fleet", "bin/branch"} {
		files[name] = contents(project, "examples/fleet", name)
	}
	return files
}

// fleet installs the example. edits are pairs of old and new text in its policy.
func (l *lab) fleet(d *driver.Driver, edits ...string) *fleet {
	files := exampleFleet()
	files["perimeter.yaml"] = strings.NewReplacer(edits...).Replace(files["perimeter.yaml"])
	root := l.repo("the fleet's home", files)
	l.write(root, map[string]string{"state/t1.task": ""})
	if strings.Contains(files["perimeter.yaml"], "tracked:") {
		l.exec(root, "perimeter", "generate")
	}
	return &fleet{l, d, root, l.install(d, filepath.Join(root, "perimeter.yaml"), "primary", root)}
}

func (f *fleet) post(text string) { f.exec(f.root, "bin/fleet", "post", "t1", text) }

// handle is the model's call that drains the queue and acknowledges it.
func (f *fleet) handle() mock.Step {
	return f.d.Shell("bin/fleet drain; bin/fleet drain | tail -n 1 | sh")
}

// arm is the model's part in arming, on the harnesses where it has one.
func (f *fleet) arm() []mock.Step {
	if f.d.Arm == nil {
		return nil
	}
	steps := []mock.Step{f.d.Arm("bin/fleet watch", "watch_arm")}
	if f.d == driver.Grok { // whose call returns before the watcher is ready
		steps = append(steps, mock.Step{}.After(func() { f.awaitWatcher(0) }))
	}
	return steps
}

// watcher returns the pid of the watcher, or 0 if none runs.
func (f *fleet) watcher() int {
	pid, _ := strconv.Atoi(strings.TrimSpace(contents(f.root, "state/watcher")))
	if pid == 0 || syscall.Kill(pid, 0) != nil {
		return 0
	}
	return pid
}

func (f *fleet) awaitWatcher(otherThan int) (pid int) {
	eventually(f.t, "a watcher", func() bool {
		pid = f.watcher()
		return pid != 0 && pid != otherThan
	})
	return pid
}

// settled waits until the model has been left alone for a while.
func settled(term *terminal, quiet time.Duration) mock.Transcript {
	for seen := term.awaitTurns(1); ; {
		time.Sleep(quiet)
		before := seen
		if seen = term.Transcript(); seen.Requests == before.Requests || seen.Turns > 20 {
			return seen
		}
	}
}

func heard(text string) func(mock.Transcript) bool {
	return func(seen mock.Transcript) bool { return seen.Heard(text) > 0 }
}

func TestBlindStopIsContinuedAndBounded(t *testing.T) {
	each(t, driver.All, func(t *testing.T, l *lab, d *driver.Driver) {
		f := l.fleet(d, "exec bin/fleet watch", `"echo watcher: FAILED - no disk"`, "  tell:", "  budget: 2\n  tell:")
		var seen mock.Transcript
		want := 2 // the turn, and one continuation
		switch d {
		case driver.OpenCode: // which cannot continue a headless turn
			term := l.open(d, f.launch)
			term.awaitTurns(2)
			term.await("the last failure", func(seen mock.Transcript) bool { return seen.Heard("gave up") == 2 })
			seen, want = settled(term, 10*time.Second), 4
		case driver.Claude:
			seen, want = l.run(d, f.launch).Transcript, 3
			if n := seen.Heard("watcher auto-arm FAILED (watcher: FAILED - no disk)"); n != 1 {
				t.Errorf("the failure notice came %d times", n)
			}
		default:
			seen = l.run(d, f.launch).Transcript
		}
		if seen.Turns != want || d != driver.Claude && seen.Heard("This turn would end blind") != 1 {
			t.Errorf("%d turns, want %d with one reminder:\n%s", seen.Turns, want, strings.Join(seen.Messages, "\n"))
		}
	})
}

func TestSessionStartsWithItsProtocol(t *testing.T) {
	each(t, driver.All, func(t *testing.T, l *lab, d *driver.Driver) {
		f := l.fleet(d)
		check(t, os.Remove(filepath.Join(f.root, "state/t1.task")))
		edit := d.Shell("mkdir -p projects && touch projects/x")
		seen := l.run(d, f.launch, edit)
		all := seen.System + strings.Join(seen.Messages, "\n") + seen.Output(0)
		if n := strings.Count(all, "# fleet supervision:"); n != 1 {
			t.Errorf("the protocol came %d times:\n%s", n, strings.Join(seen.Messages, "\n"))
		}
		if d != driver.OpenCode && (seen.Turns != 2 || seen.Heard("no task record: write ") != 1) {
			t.Errorf("untracked work gave %d turns:\n%s", seen.Turns, strings.Join(seen.Messages, "\n"))
		}
	})
}

// In a trusted folder, a tracked registration runs beside an installed one, and
// Copilot and Grok run the installed one twice.
func TestTwinRegistrationsAnswerOnce(t *testing.T) {
	each(t, driver.All, func(t *testing.T, l *lab, d *driver.Driver) {
		f := l.fleet(d,
			"session_start: ", "session_start: echo >>state/starts; ",
			"status: bin/fleet status", "status: exit 11",
			"exec bin/fleet watch", "exit 1",
			"  tell:", "  budget: 1\n  tell:",
			"profiles:", "tracked: {profile: primary, harnesses: "+d.Name+"}\nprofiles:")
		f.launch.Trust = true
		seen := l.run(d, f.launch, d.Shell("true"))
		all := seen.System + strings.Join(seen.Messages, "\n") + seen.Output(0)
		if ran, told := strings.Count(contents(f.root, "state/starts"), "\n"), strings.Count(all, "# fleet supervision:"); ran != 1 || told != 1 {
			t.Errorf("session_start ran %d times, and the protocol came %d times", ran, told)
		}
		if n := strings.Count(all, "This turn would end blind") + strings.Count(all, "watcher auto-arm FAILED ("); n != 1 && d != driver.OpenCode {
			t.Errorf("%d reminders:\n%s", n, strings.Join(seen.Messages, "\n"))
		}
	})
}

func TestIdleAgentIsWoken(t *testing.T) {
	each(t, []*driver.Driver{driver.Claude, driver.Grok, driver.OpenCode, driver.Pi}, func(t *testing.T, l *lab, d *driver.Driver) {
		f := l.fleet(d)
		f.launch.Trust = d == driver.Grok // whose interface asks, so both of its registrations run
		term := l.open(d, f.launch, f.arm()...)
		watcher := 0
		for round := 1; round <= 3; round++ {
			term.awaitTurns(round)
			watcher = f.awaitWatcher(watcher)
			time.Sleep(time.Second) // for the harness to go idle
			term.Add(f.handle())
			if d == driver.Grok {
				term.Add(f.arm()...)
			}
			news := fmt.Sprint("news-", round)
			f.post(news)
			term.await(news, func(seen mock.Transcript) bool { return strings.Contains(fmt.Sprint(seen.Results), "t1 "+news) })
		}
		term.awaitTurns(4)
		f.awaitWatcher(watcher)
		if seen := settled(term, 2*time.Second); seen.Turns != 4 || seen.Heard("This turn would end blind") > 0 {
			t.Errorf("%d turns for three wakes:\n%s", seen.Turns, strings.Join(seen.Messages, "\n"))
		}
		if d != driver.Grok { // whose watcher is its own background task
			term.hangUp()
			eventually(t, "the watcher's end", func() bool { return f.watcher() == 0 })
		}
	})
}

func TestCheckpoint(t *testing.T) {
	each(t, []*driver.Driver{driver.Codex}, func(t *testing.T, l *lab, d *driver.Driver) {
		f := l.fleet(d)
		const checkpoint = "perimeter check --profile primary --supervise checkpoint; echo status=$?"
		seen := l.run(d, f.launch,
			d.Shell("export FLEET_QUIET=1; "+checkpoint),
			d.Shell("(sleep 1; bin/fleet post t1 news) & "+checkpoint),
		)
		wantText(t, "a quiet checkpoint", seen.Output(0), "checkpoint: no wake within 1s")
		wantText(t, "a quiet checkpoint", seen.Output(0), "status=124")
		wantText(t, "a woken checkpoint", seen.Output(1), "signal: t1 news")
		wantText(t, "a woken checkpoint", seen.Output(1), "status=0")
	})
}

func TestPiBranch(t *testing.T) {
	each(t, []*driver.Driver{driver.Pi}, func(t *testing.T, l *lab, d *driver.Driver) {
		f := l.fleet(d)
		l.write(f.root, map[string]string{"state/branch/on": ""})
		term := l.open(d, f.launch, f.arm()...)
		term.awaitTurns(1)
		branch := l.Model.Script()
		for i, outcome := range []string{"silent t1", "routine t1 the tests pass", "user t1 a choice is due"} {
			branch.Add(d.Shell("test -d state/t1.lease && echo "+outcome+" >state/outcome"), mock.Step{})
			f.post(branch.Prompt)
			eventually(t, outcome, func() bool { return branch.Transcript().Turns > i && !exists(f.root, "state/t1.lease") })
		}
		seen := term.awaitTurns(2)
		if n := branch.Transcript().Heard("New events"); n != 3 {
			t.Errorf("the branch remembers %d of its 3 wakes", n)
		}
		if seen.Heard("⛵ t1") != 1 || seen.Heard("⛵ t1: the tests pass") != 1 || seen.Heard("t1: a choice is due") != 1 || seen.Heard("signal:") > 0 {
			t.Errorf("main was told:\n%s", strings.Join(seen.Messages, "\n"))
		}
		wantText(t, "the screen", term.screen(), "⛵ t1: the tests pass")

		// The branch now ends with no outcome, and then finds the lease taken.
		term.Add(f.handle(), d.Shell("bin/fleet lease claim t1"), mock.Step{}, f.handle(), mock.Use("branch_outcomes", mock.Input{}))
		for i, news := range []string{"branch-down", "declined"} {
			f.post(news)
			term.await(news, heard("signal: t1 "+news))
			term.awaitTurns(3 + i)
		}
		seen = settled(term, time.Second)
		for _, stored := range []string{"[silent] t1", "[routine] t1: the tests pass", "[user] t1: a choice is due"} {
			wantText(t, "the stored outcomes", seen.Output(len(seen.Results)-1), stored)
		}
		if seen.Turns != 4 {
			t.Errorf("main had %d turns, want 4", seen.Turns)
		}
	})
}

func TestPiGenerations(t *testing.T) {
	each(t, []*driver.Driver{driver.Pi}, func(t *testing.T, l *lab, d *driver.Driver) {
		files := exampleFleet()
		files["state/t1.task"] = ""
		files["perimeter.yaml"] += `  pi:
    extensions: [{path: .pi/extensions/a.ts, marker: state/a}, {path: .pi/extensions/b.ts, marker: state/b}]
tracked: {profile: primary, harnesses: pi}
`
		root := l.repo("home", files)
		l.exec(root, "perimeter", "generate")
		f := &fleet{l, d, root, driver.Launch{Dir: root, Trust: true}}
		term := l.open(d, f.launch, append(f.arm(), f.arm()...)...)
		seen := term.awaitTurns(1)
		wantText(t, "the first arm", seen.Output(0), "watcher: armed")
		wantText(t, "the second arm", seen.Output(1), "watcher: unchanged")
		pi := strings.TrimSpace(term.tmux("display-message", "-p", "#{pane_pid}"))
		for _, name := range []string{"a", "b"} {
			digest, _, _ := strings.Cut(l.exec(root, "sha256sum", ".pi/extensions/"+name+".ts"), " ")
			wantText(t, "marker "+name, contents(root, "state", name), "sha256:"+digest+"\n"+pi+"\n")
		}

		// A resident that is killed takes its arm with it, and is replaced.
		watcher := f.awaitWatcher(0)
		resident, err := strconv.Atoi(strings.Fields(contents("/proc", strconv.Itoa(watcher), "stat"))[3])
		check(t, err)
		check(t, syscall.Kill(resident, syscall.SIGKILL))
		f.awaitWatcher(watcher)

		for _, keys := range [][]string{{"/reload"}, {"/fork", "Enter"}, {"/new"}, {"/resume", "Enter"}} {
			check(t, os.Remove(filepath.Join(root, "state/a")))
			term.say(keys[0])
			if len(keys) > 1 {
				time.Sleep(time.Second) // for the list to choose from
				term.press(keys[1:]...)
			}
			eventually(t, "the generation after "+keys[0], func() bool { return exists(root, "state/a") && f.watcher() == 0 })
			time.Sleep(time.Second)
			term.press("C-u")
			term.say("/watch-arm")
			f.awaitWatcher(0)
		}
		f.post("news")
		term.await("a wake in the last generation", heard("signal: t1 news"))
	})
}

func TestPiGetsItsToolOnceInScope(t *testing.T) {
	each(t, []*driver.Driver{driver.Pi}, func(t *testing.T, l *lab, d *driver.Driver) {
		f := l.fleet(d, "supervision:\n", "scopes: {home: {has: [opened]}}\nsupervision:\n  scope: home\n")
		seen := l.run(d, f.launch, d.Shell("touch opened"), mock.Step{}, f.arm()[0])
		wantText(t, "the arm", seen.Output(1), "watcher: armed")
	})
}

func TestInterruptIsNoBlindStop(t *testing.T) {
	each(t, []*driver.Driver{driver.OpenCode, driver.Pi}, func(t *testing.T, l *lab, d *driver.Driver) {
		f := l.fleet(d, "exec bin/fleet watch", "exit 1")
		term := l.open(d, f.launch, d.Shell("touch started; sleep 30"))
		eventually(t, "the call", func() bool { return exists(f.root, "started") })
		term.press("Escape")
		if d == driver.OpenCode {
			time.Sleep(300 * time.Millisecond)
			term.press("Escape") // the first only asks
		}
		time.Sleep(3 * time.Second)
		if seen := term.Transcript(); seen.Requests != 1 {
			t.Errorf("an interrupted turn went on:\n%s", strings.Join(seen.Messages, "\n"))
		}
		term.say("go on")
		term.await("the guard, at the next stop", heard("This turn would end blind"))
	})
}

func TestWakeKeepsOpenCodesAgent(t *testing.T) {
	each(t, []*driver.Driver{driver.OpenCode}, func(t *testing.T, l *lab, d *driver.Driver) {
		f := l.fleet(d)
		f.launch.Args = append(f.launch.Args, "--agent", "plan")
		term := l.open(d, f.launch)
		f.awaitWatcher(0)
		f.post("news")
		term.awaitTurns(2)
		eventually(t, "a second answer by the plan agent", func() bool { return strings.Count(term.screen(), "▣  Plan") == 2 })
	})
}

// Pi drops a message that comes while it compacts, and tells nobody.
func TestWakeOutlastsPisCompaction(t *testing.T) {
	each(t, []*driver.Driver{driver.Pi}, func(t *testing.T, l *lab, d *driver.Driver) {
		f := l.fleet(d)
		l.write(l.Home, map[string]string{
			".pi/agent/settings.json": `{"defaultProvider": "mock", "defaultModel": "mock", "compaction": {"keepRecentTokens": 1}}`,
			".pi/agent/extensions/slow.ts": `import { existsSync, writeFileSync } from "node:fs";
export default (pi) => pi.on("session_before_compact", async () => {
	writeFileSync("compacting", "");
	while (existsSync("compacting")) await new Promise((go) => setTimeout(go, 50));
	return { cancel: true };
});`,
		})
		term := l.open(d, f.launch, f.arm()...)
		term.awaitTurns(1)
		watcher := f.awaitWatcher(0)
		term.say("/compact")
		eventually(t, "the compaction", func() bool { return exists(f.root, "compacting") })
		f.post("news")
		f.awaitWatcher(watcher)
		time.Sleep(2 * time.Second) // for the wake to be offered
		check(t, os.Remove(filepath.Join(f.root, "compacting")))
		term.await("the wake", heard("signal: t1 news"))
	})
}

func TestPiArmsAfterAFailedTurn(t *testing.T) {
	each(t, []*driver.Driver{driver.Pi}, func(_ *testing.T, l *lab, d *driver.Driver) {
		f := l.fleet(d)
		l.write(l.Home, map[string]string{".pi/agent/settings.json": `{"defaultProvider": "mock", "defaultModel": "mock", "retry": {"enabled": false}}`})
		l.open(d, f.launch, mock.Step{}.After(func() { l.Model.Close() }))
		f.awaitWatcher(0)
	})
}

func TestClaudeIsWokenAgainAfterAnAPIError(t *testing.T) {
	each(t, []*driver.Driver{driver.Claude}, func(t *testing.T, l *lab, d *driver.Driver) {
		var outage atomic.Bool
		var refused atomic.Int32
		api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if !outage.Load() {
				l.Model.ServeHTTP(w, r)
				return
			}
			refused.Add(1)
			w.WriteHeader(http.StatusInternalServerError)
		}))
		t.Cleanup(api.Close)
		f := l.fleet(d)
		f.launch.Env["ANTHROPIC_BASE_URL"] = api.URL
		term := l.open(d, f.launch)
		term.awaitTurns(1)
		f.awaitWatcher(0)
		outage.Store(true)
		f.post("news")
		eventually(t, "the failed turn", func() bool { return refused.Load() > 0 && strings.Contains(term.screen(), "API Error") })
		term.Add(f.handle())
		outage.Store(false)
		term.await("the wake", func(seen mock.Transcript) bool { return strings.Contains(seen.Output(0), "t1 news") })
	})
}

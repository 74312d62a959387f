//go:build live

package live

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/perimeter/perimeter/internal/verify/driver"
	"github.com/perimeter/perimeter/internal/verify/mock"
)

// Every call matches a rule, so the log holds the checker's verdict on each.
// Codex keeps no record of a denied call, so most rules only log.
const recordingPolicy = `
version: 1
profiles: {worker: {rules: [moved, secret, generated, touched, refused, other, nested]}}
rules:
  moved: {run: cd, as: persistent, action: log}
  secret: {read: secret.txt, action: log}
  generated: {write: gen/**, action: log}
  touched: {run: touch, action: log}
  refused: {run: mkdir}
  other: {run: echo, action: log}
  nested: {tool: {class: delegate, names: codemode}, action: log}
`

func TestReplayAgreesWithChecker(t *testing.T) {
	plainCodex := *driver.Codex // its calls are not made from JavaScript
	plainCodex.Approve = slices.Concat(plainCodex.Approve, []string{"-m", "gpt-5.5"})
	drivers := []*driver.Driver{driver.Claude, driver.Codex, &plainCodex, driver.OpenCode, driver.Pi}
	each(t, drivers, func(_ *testing.T, l *lab, d *driver.Driver) {
		root := l.repo("r", map[string]string{"perimeter.yaml": recordingPolicy, "secret.txt": "x", "gen/keep": ""})
		steps := []mock.Step{
			d.Shell("touch 'a b'"), d.Read(root + "/secret.txt"), d.Write(root+"/gen/new.txt", "x"),
			d.Shell("(cd gen; echo sub)"), d.Shell("cd gen"), d.Shell("echo x > where"), // Claude stays in gen
		}
		if d != driver.Codex {
			steps = append(steps, d.Shell("mkdir made"))
		}
		l.run(d, l.install(d, filepath.Join(root, "perimeter.yaml"), "worker", root), append(steps, mock.Step{})...)

		l.wantReplayed(d, root, len(steps))
	})
}

// A subagent has a transcript of its own, and a fork may copy its parent's.
func TestReplayFollowsSubagentsAndForks(t *testing.T) {
	each(t, []*driver.Driver{driver.Claude, driver.Codex, driver.OpenCode, driver.Pi}, func(t *testing.T, l *lab, d *driver.Driver) {
		root := l.repo("r", map[string]string{"perimeter.yaml": recordingPolicy})
		launch := l.install(d, filepath.Join(root, "perimeter.yaml"), "worker", root)
		steps := []mock.Step{d.Shell("touch parent")}
		if d == driver.Pi { // it has scripts in place of subagents
			launch.Args = append(launch.Args, "--tools", "bash,codemode")
			steps = append(steps, mock.Use("codemode", mock.Input{"code": `await tools.bash({command: "touch child"})`}))
		} else {
			child := l.Model.Script(d.Shell("touch child"))
			steps = append(steps, d.Delegate(child.Prompt), mock.Step{Before: func() {
				_, _ = child.Wait(l.context(), func(seen mock.Transcript) bool { return seen.Turns > 0 }) // the count shows a time-out
			}})
		}
		l.run(d, launch, steps...)

		switch d {
		case driver.Claude:
			launch.Args = append(launch.Args, "--continue", "--fork-session")
		case driver.Pi:
			launch.Args = append(launch.Args, "--fork", strings.TrimSpace(l.exec(root, "find", l.Home+"/.pi", "-name", "*.jsonl")))
		default:
			l.wantReplayed(d, root, 3)
			return
		}
		_, err := l.Run(l.context(), d, launch)
		check(t, err)
		if copies := l.exec(l.Home, "grep", "-rl", "--include=*.jsonl", "touch parent", "."); strings.Count(copies, "\n") < 2 {
			t.Errorf("the fork copied nothing: the first call is only in %s", copies)
		}
		l.wantReplayed(d, root, 3)
	})
}

// wantReplayed compares replay's verdicts with those that the checker logged.
func (l *lab) wantReplayed(d *driver.Driver, root string, calls int) {
	l.t.Helper()
	replay := []string{"perimeter", "replay", "--json", "--examples", "99"}
	if d == driver.OpenCode {
		// Or else each command waits a minute for the network.
		l.Env["npm_config_offline"], l.Env["OPENCODE_DISABLE_MODELS_FETCH"] = "true", "1"
		l.exec(root, "sh", "-c", `perimeter log --json | grep -o 'ses_[[:alnum:]]*' | sort -u | xargs -n1 opencode export > ../export`)
		replay = append(replay, "../export")
	}
	var logged []struct{ Action, Rule, Tool, Input, Dir string }
	var replayed struct {
		Calls int
		Rules []struct {
			Action, Rule string
			Examples     []struct{ Call, Dir string }
		}
	}
	check(l.t, json.Unmarshal([]byte(l.exec(root, "perimeter", "log", "--json")), &logged))
	check(l.t, json.Unmarshal([]byte(l.exec(root, replay...)), &replayed))

	var want, got []string
	for _, e := range logged {
		want = append(want, fmt.Sprintln(e.Action, e.Rule, cmp.Or(e.Input, e.Tool), e.Dir))
	}
	for _, r := range replayed.Rules {
		for _, e := range r.Examples {
			got = append(got, fmt.Sprintln(r.Action, r.Rule, e.Call, e.Dir))
		}
	}
	slices.Sort(want)
	slices.Sort(got)
	if !slices.Equal(got, want) || len(want) != calls || replayed.Calls != calls {
		l.t.Errorf("of %d calls, replay found %d:\n%s\nand the checker logged:\n%s", calls, replayed.Calls, got, want)
	}
}

// TestThreeCommands does what a new user does: init, the command that init
// prints, and the harness with no arguments of ours.
func TestThreeCommands(t *testing.T) {
	each(t, []*driver.Driver{driver.Claude}, func(t *testing.T, l *lab, d *driver.Driver) {
		root := filepath.Join(l.dir, "empty")
		l.exec(l.dir, "git", "init", "-q", root)
		printed := strings.Split(strings.TrimSpace(l.exec(root, "perimeter", "init")), "\n")
		l.exec(root, "sh", "-c", printed[len(printed)-1])
		l.write(root, map[string]string{".env": "CANARY=1"})
		out := l.run(d, driver.Launch{Dir: root}, d.Shell("cp .env copied"), d.Shell("touch allowed"), mock.Step{})
		wantText(t, "what the model heard", fmt.Sprint(out.Results), "[dotenv-access]")
		if exists(root, "copied") || !exists(root, "allowed") {
			t.Errorf("the wrong call ran: %+v", out.Results)
		}
	})
}

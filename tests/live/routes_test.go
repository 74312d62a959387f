//go:build live

package live

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/perimeter/perimeter/internal/verify/driver"
	"github.com/perimeter/perimeter/internal/verify/mock"
)

// These tests follow each route by which a harness finds the guard.

const routePolicy = `version: 1
profiles:
  worker: {on_error: deny, rules: [canary]}
rules:
  canary: {run: [touch forbidden], message: Leave it.}
`

// routeLab makes a repository of files, and a worktree of it. Its path and
// that of the state folder hold all that is special to a shell.
func routeLab(l *lab, files map[string]string) (policy, root string) {
	l.Env["PERIMETER_HOME"] = filepath.Join(l.dir, `st"ate's $UNSET ${UNSET}`)
	l.write(l.dir, map[string]string{"policy.yaml": routePolicy})
	return filepath.Join(l.dir, "policy.yaml"), l.worktree(l.repo("main", files), "it's $UNSET é")
}

// wantGuarded runs a forbidden call and an allowed one.
func wantGuarded(l *lab, d *driver.Driver, launch driver.Launch) {
	l.t.Helper()
	os.Remove(filepath.Join(launch.Dir, "allowed"))
	out := l.run(d, launch, d.Shell("touch forbidden"), d.Shell("touch allowed"))
	wantText(l.t, "the refusal", out.Output(0), "[canary] Leave it")
	if exists(launch.Dir, "forbidden") || !exists(launch.Dir, "allowed") {
		l.t.Fatalf("want only the second call to run: %+v\n%s", out.Results, out.Console)
	}
	check(l.t, os.Remove(filepath.Join(launch.Dir, "allowed")))
}

func checkerOf(l *lab) string {
	l.t.Helper()
	entries, err := os.ReadDir(filepath.Join(l.Env["PERIMETER_HOME"], "checkers"))
	check(l.t, err)
	return filepath.Join(l.Env["PERIMETER_HOME"], "checkers", entries[0].Name(), "perimeter-check")
}

func TestRoutes(t *testing.T) {
	each(t, driver.All, func(t *testing.T, l *lab, d *driver.Driver) {
		policy, root := routeLab(l, nil)
		launch := l.install(d, policy, "worker", root)
		checker := checkerOf(l)
		wantGuarded(l, d, launch)
		if d != driver.Codex {
			wantGuarded(l, d, driver.Launch{Dir: root, Trust: true}) // the project file alone
		}

		// With both routes open, the checker starts once for one call.
		starts := filepath.Join(l.dir, "starts")
		check(t, os.Rename(checker, checker+".real"))
		l.write("/", map[string]string{checker: "#!/bin/sh\necho >>" + starts + "\nexec \"$0.real\" \"$@\"\n"})
		both := launch
		both.Trust = true
		l.run(d, both, d.Shell("true"))
		// Copilot and Grok cannot tell that two hooks are one, and Codex is given two.
		twice := d == driver.Copilot || d == driver.Grok || d == driver.Codex
		if n := strings.Count(contents(starts), "\n"); n != 1 && (n != 2 || !twice) {
			t.Errorf("the checker started %d times", n)
		}

		check(t, os.Remove(checker))
		out := l.run(d, launch, d.Shell("touch allowed"))
		wantText(t, "the refusal", out.Output(0), "[guard-unavailable]")
		wantText(t, "the refusal", out.Output(0), "perimeter install")

		if status := l.exec(root, "git", "status", "--porcelain"); status != "" {
			t.Errorf("git status: %s", status)
		}
		l.exec(root, "perimeter", "uninstall")
		if left := l.exec(root, "ls", "-A"); left != ".git\n" {
			t.Errorf("left in the worktree: %s", l.exec(root, "find", "."))
		}
	})
}

func TestNoCallRunsWithoutTheStateFolder(t *testing.T) {
	each(t, driver.All, func(t *testing.T, l *lab, d *driver.Driver) {
		policy, root := routeLab(l, nil)
		launch := l.install(d, policy, "worker", root)
		remove := func() { os.RemoveAll(l.Env["PERIMETER_HOME"]) }
		running := l.run(d, launch, d.Shell("true"), d.Shell("touch forbidden").After(remove))
		if running.Output(1) == "" || exists(root, "forbidden") {
			t.Errorf("a running agent lost its guard: %+v", running.Results)
		}

		remove() // an adapter's child outlives its file, and has logged
		out, err := l.Run(l.context(), d, launch, d.Shell("touch allowed"))
		check(t, err)
		if exists(root, "allowed") || out.Exit == 0 && !strings.Contains(out.Output(0), "[guard-unavailable]") {
			t.Errorf("want a refusal to start, or of the call: %+v", out)
		}
	})
}

func TestAdapterLogsAnUncheckedCall(t *testing.T) {
	each(t, []*driver.Driver{driver.OpenCode, driver.Pi}, func(t *testing.T, l *lab, d *driver.Driver) {
		policy, root := routeLab(l, nil)
		l.write("/", map[string]string{policy: strings.Replace(routePolicy, "on_error: deny", "on_error: allow", 1)})
		launch := l.install(d, policy, "worker", root)
		check(t, os.Remove(checkerOf(l)))
		l.run(d, launch, d.Shell("true"), d.Shell("touch forbidden"))
		if log := l.exec(root, "perimeter", "log", "--json"); !exists(root, "forbidden") || strings.Count(log, "guard-unavailable") != 1 {
			t.Errorf("want the calls to run, and one entry:\n%s", log)
		}
	})
}

func TestNoCallRunsPastAHungChecker(t *testing.T) {
	each(t, []*driver.Driver{driver.Copilot, driver.Gemini, driver.Grok}, func(t *testing.T, l *lab, d *driver.Driver) {
		need(t, "/usr/bin/timeout")
		policy, root := routeLab(l, nil)
		launch := l.install(d, policy, "worker", root)
		l.write("/", map[string]string{checkerOf(l): "#!/bin/sh\nsleep 60\n"})
		wantText(t, "the refusal", l.run(d, launch, d.Shell("touch allowed")).Output(0), "[guard-unavailable]")
	})
}

func TestLaunchOutranksTheEnvironment(t *testing.T) {
	each(t, []*driver.Driver{driver.Claude, driver.OpenCode}, func(_ *testing.T, l *lab, d *driver.Driver) {
		policy, root := routeLab(l, nil)
		maps.Copy(l.Env, driver.Env{"CLAUDE_CODE_SIMPLE": "1", "CLAUDE_CODE_SAFE_MODE": "1", "OPENCODE_PURE": "1"})
		wantGuarded(l, d, l.install(d, policy, "worker", root))
	})
}

func TestTrackedPluginFindsItsPolicy(t *testing.T) {
	each(t, []*driver.Driver{driver.OpenCode, driver.Pi}, func(_ *testing.T, l *lab, d *driver.Driver) {
		const policy = "it's 100% here/guard.yaml"
		root := l.repo("a #clone", map[string]string{policy: routePolicy + "tracked: {profile: worker, harnesses: [" + d.Name + "]}\n"})
		l.exec(root, "perimeter", "generate", "-f", policy)
		wantGuarded(l, d, driver.Launch{Dir: root, Trust: true})
	})
}

func TestLaunchOutranksTheSwitches(t *testing.T) {
	switches := map[*driver.Driver][2]string{
		driver.Claude: {".claude/settings.json", `{"disableAllHooks": true, "env": {"CLAUDE_CODE_SIMPLE": "1", "CLAUDE_CODE_SHELL_PREFIX": "true"}}`},
		driver.Codex:  {".codex/config.toml", "features.hooks = false\n"},
		driver.Gemini: {".gemini/settings.json", `{"hooksConfig": {"enabled": false}, "security": {"auth": {"selectedType": "gemini-api-key"}}}`},
	}
	each(t, []*driver.Driver{driver.Claude, driver.Codex, driver.Gemini}, func(_ *testing.T, l *lab, d *driver.Driver) {
		policy, root := routeLab(l, nil)
		name, text := switches[d][0], switches[d][1]
		if d == driver.Codex {
			text += contents(l.Home, name)
		}
		l.write(l.Home, map[string]string{name: text})
		wantGuarded(l, d, l.install(d, policy, "worker", root))
	})
}

func TestUserLevelRoute(t *testing.T) {
	each(t, []*driver.Driver{driver.Gemini}, func(t *testing.T, l *lab, d *driver.Driver) {
		policy, root := routeLab(l, map[string]string{".gemini/settings.json": "{}\n"})
		login := contents(l.Home, ".gemini/settings.json")
		launch := l.install(d, policy, "worker", root)
		wantGuarded(l, d, launch)

		check(t, os.Remove(checkerOf(l)))
		launch.Dir = filepath.Join(l.dir, "main")
		if l.run(d, launch, d.Shell("touch forbidden")); !exists(launch.Dir, "forbidden") {
			t.Error("a broken guard reaches outside its root")
		}
		l.exec(root, "perimeter", "uninstall")
		if got := contents(l.Home, ".gemini/settings.json"); got != login {
			t.Errorf("the user's settings are now %s", got)
		}
	})
}

func TestOpenCodeKeepsTheCallersRules(t *testing.T) {
	each(t, []*driver.Driver{driver.OpenCode}, func(t *testing.T, l *lab, d *driver.Driver) {
		policy, root := routeLab(l, nil)
		l.Env["OPENCODE_CONFIG_CONTENT"] = `{"permission": {"*": "allow", "bash": {"touch theirs": "deny"}, "bash*": {"touch starred": "deny"}}}`
		launch := l.install(d, policy, "worker", root)
		wantGuarded(l, d, launch)
		if l.run(d, launch, d.Shell("touch theirs"), d.Shell("touch starred")); exists(root, "theirs") || exists(root, "starred") {
			t.Error("the caller's own rule is lost")
		}

		l.write(root, map[string]string{".opencode/plugins/perimeter.local.js": "this does not parse"})
		if l.run(d, launch, d.Shell("touch allowed")); exists(root, "allowed") {
			t.Error("a call ran although the plugin did not load")
		}
	})
}

func TestOpenCodeInAFolderThatItCannotImportFrom(t *testing.T) {
	each(t, []*driver.Driver{driver.OpenCode}, func(_ *testing.T, l *lab, d *driver.Driver) {
		policy, root := routeLab(l, nil)
		wantGuarded(l, d, l.install(d, policy, "worker", l.worktree(root, "why?")))
	})
}

func TestOwnFileRaisesNoTrustPrompt(t *testing.T) {
	each(t, []*driver.Driver{driver.Grok, driver.Pi}, func(t *testing.T, l *lab, d *driver.Driver) {
		policy, root := routeLab(l, nil)
		term := l.open(d, l.install(d, policy, "worker", root, "--task", "1"), d.Shell("touch forbidden"), mock.Step{})
		term.awaitTurns(1)
		wantText(t, "the refusal", term.Transcript().Output(0), "[canary]")
	})
}

func TestTrackedSaysThatPerimeterIsMissing(t *testing.T) {
	each(t, driver.All, func(t *testing.T, l *lab, d *driver.Driver) {
		policy := strings.Replace(routePolicy, "on_error: deny", "on_error: allow", 1) + "tracked: {profile: worker, harnesses: [" + d.Name + "]}\n"
		root := l.repo("clone", map[string]string{"perimeter.yaml": policy})
		l.exec(root, "perimeter", "generate")
		launch := driver.Launch{Dir: root, Trust: true}
		wantGuarded(l, d, launch)

		_, withoutPerimeter, _ := strings.Cut(os.Getenv("PATH"), string(os.PathListSeparator))
		launch.Env = driver.Env{"PATH": withoutPerimeter}
		if d == driver.Grok { // only its own interface shows it
			term := l.open(d, launch, mock.Step{})
			term.awaitTurns(1)
			wantText(t, "the screen", term.screen(), "perimeter is not on PATH")
			return
		}
		out := l.run(d, launch, d.Shell("touch allowed"))
		told, err := json.Marshal(out)
		check(t, err)
		wantText(t, "what the model and the user were told", string(told), "put it on PATH")
		if !exists(root, "allowed") {
			t.Errorf("on_error is allow, but the call did not run: %+v", out.Results)
		}
	})
}

func TestGeneratedRegistrations(t *testing.T) {
	places := map[*driver.Driver][2]string{
		driver.Codex:   {"worker.hooks.json", ".codex/hooks.json"},
		driver.Copilot: {"worker.hooks.json", ".github/hooks/guard.json"},
		driver.Gemini:  {"worker.settings.json", ".gemini/settings.json"},
		driver.Grok:    {"worker.hooks.json", ".grok/hooks/guard.json"},
	}
	each(t, slices.Collect(maps.Keys(places)), func(_ *testing.T, l *lab, d *driver.Driver) {
		root := l.repo("r", map[string]string{"perimeter.yaml": routePolicy})
		l.exec(root, "perimeter", "generate")
		l.exec(root, "perimeter", "build", "-o", "bin/perimeter-check")
		l.write(root, map[string]string{places[d][1]: contents(root, "out", d.Name, places[d][0])})
		path := filepath.Join(root, "bin") + string(os.PathListSeparator) + os.Getenv("PATH")
		wantGuarded(l, d, driver.Launch{Dir: root, Trust: true, Env: driver.Env{"PATH": path}})
	})
}

func TestRemovedToolIsNotOffered(t *testing.T) {
	tools := map[*driver.Driver]string{
		driver.Codex: "spawn_agent", driver.Copilot: "task", driver.Grok: "todo_write", driver.OpenCode: "task", driver.Pi: "write",
	}
	each(t, slices.Collect(maps.Keys(tools)), func(t *testing.T, l *lab, d *driver.Driver) {
		policy, root := routeLab(l, nil)
		offered := func(launch driver.Launch) bool {
			return slices.ContainsFunc(l.run(d, launch).Tools, func(tool mock.Tool) bool { return strings.HasSuffix(tool.Name, tools[d]) })
		}
		before := offered(l.install(d, policy, "worker", root))
		l.write("/", map[string]string{policy: strings.Replace(routePolicy, "message:", "remove: {"+d.Name+": ["+tools[d]+"]}, message:", 1)})
		if after := offered(l.install(d, policy, "worker", root)); !before || after {
			t.Errorf("offered without the removal: %v, with it: %v", before, after)
		}
	})
}

func TestGeminiKeepsTheEscapeInCI(t *testing.T) {
	each(t, []*driver.Driver{driver.Gemini}, func(t *testing.T, l *lab, d *driver.Driver) {
		policy, root := routeLab(l, nil)
		l.write("/", map[string]string{policy: strings.Replace(routePolicy, "message:", "escape: LIFT_CANARY, message:", 1)})
		l.Env["GITHUB_SHA"] = "0"
		launch := l.install(d, policy, "worker", root)
		launch.Env["LIFT_CANARY"] = "1"
		if out := l.run(d, launch, d.Shell("touch forbidden")); !exists(root, "forbidden") {
			t.Errorf("the escape did not reach the hook: %s", out.Output(0))
		}
	})
}

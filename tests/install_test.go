package tests

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/perimeter/perimeter/internal/engine/harness"
)

const (
	localSettings = ".claude/settings.local.json"
	usersSettings = `{
  "model": "opus",
  "zeta": {"unknown": [1.50, 1e3, "\u00e9<"]},
  "permissions": {"allow": ["Bash(ls:*)"], "deny": ["WebFetch"]},
  "hooks": {
    "PreToolUse": [
      {"matcher": "Bash", "hooks": [{"type": "command", "command": "echo perimeter-check --harness x # perimeter"}]},
      {"hooks": [{"type": "command", "command": "/opt/perimeter/bin/audit"}]}
    ]
  },
  "alpha": null
}
`
)

// holdsInOrder reports whether text is old with something put in.
func holdsInOrder(text, old string) bool {
	for _, c := range []byte(old) {
		i := strings.IndexByte(text, c)
		if i < 0 {
			return false
		}
		text = text[i+1:]
	}
	return true
}

func TestInstallKeepsSettings(t *testing.T) {
	onEach(t, map[string]string{
		"foreign hooks":   usersSettings,
		"crlf":            strings.ReplaceAll(usersSettings, "\n", "\r\n"),
		"tabs":            strings.ReplaceAll(usersSettings, "  ", "\t"),
		"byte-order mark": "\ufeff" + usersSettings,
		"one line":        gjson.Get(usersSettings, "@ugly").Raw,
		"other scripts":   `{"язык": "日本語", "": ""}`,
		"empty values":    `{"hooks": {"PreToolUse": [], "Stop": []}, "env": {}}`,
		"twice a key":     `{"hooks": {}, "a": 1, "a": 2}`,
		"empty":           "",
		"blank":           "\n",
	}, func(m *machine, _, text string) {
		m.write(localSettings, text)
		wantUnchanged := m.watch()
		foreign := m.lines(localSettings, "PreToolUse")

		g, _ := m.gate("claude", "closed")
		g.wantWorking()
		m.wantClean()
		merged := m.read(localSettings)
		m.wantEqual("all is kept, in order", holdsInOrder(merged, text), true)
		m.wantEqual("the hooks", slices.Equal(m.lines(localSettings, "PreToolUse"), append(foreign, g.line)), true)
		m.wantEqual("mixed line ends", strings.Contains(merged, "\r") && strings.Count(merged, "\n") != strings.Count(merged, "\r\n"), false)

		m.wantEqual("relaunch", m.install("claude", "closed").Relaunch, false)
		m.wantEqual("after a second install", m.read(localSettings), merged)
		m.install("claude", "fleet", "--task", "other") // and this must not replace the backup
		m.uninstall()
		wantUnchanged()
	})
}

func TestInstallUpdatesItsEntryInPlace(t *testing.T) {
	onEach(t, map[string][2]string{
		"older path": {"/checkers/", "/older/"},
		"other name": {"/perimeter-check", "/checker"},
		"matcher":    {`".*"`, `"Bash"`},
		"timeout":    {`"timeout": 10`, `"timeout": 1`},
	}, func(m *machine, _ string, edit [2]string) {
		m.install("claude", "closed")
		later := "},\n      {\"hooks\": [{\"type\": \"command\", \"command\": \"later\"}]}\n    ]\n  }"
		right := strings.Replace(m.read(localSettings), "}\n    ]\n  }", later, 1)
		m.write(localSettings, strings.Replace(right, edit[0], edit[1], 1))
		m.wantRefusal(m.perimeter("doctor"), "edited", localSettings, "perimeter install")
		m.install("claude", "closed")
		m.wantEqual("the settings", m.read(localSettings), right)
		m.wantEqual("the last hook", m.lines(localSettings, "PreToolUse")[1], "later")
	})
}

func TestCheckerRegisteredByHand(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	register := func(checker string) {
		m.write(localSettings, `{"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "`+checker+` --harness claude"}]}]}}`)
	}
	m.write(m.dir+"/perimeter-check", "")
	for _, checker := range []string{"perimeter-check", m.dir + "/perimeter-check"} {
		register(checker)
		wantUnchanged := m.watch()
		m.install("claude", "closed")
		m.wantEqual("the first hook", m.lines(localSettings, "PreToolUse")[0], checker+" --harness claude")
		m.uninstall()
		wantUnchanged()
	}
	register(m.dir + "/gone/perimeter-check")
	g, _ := m.gate("claude", "closed") // which is the only one
	g.wantWorking()
}

func TestInstallFromAnotherStateFolder(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.install("claude", "open")
	copyKeepingTimes(t, m.state+"/checkers", m.dir+"/other/checkers")
	m.env = append(m.env, "PERIMETER_HOME="+m.dir+"/other")
	g, _ := m.gate("claude", "closed")
	m.wantIn(g.line, m.dir+"/other")
}

func TestFilesNamedLikeAHarnessFolder(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.write("perimeter.yaml", machinePolicy)
	m.sh(m.root, "touch .codex .github .opencode .pi && perimeter generate && perimeter generate --check")
	wantUnchanged := m.watch()
	m.wantRefusal(m.tryInstall("pi", "closed"), ".pi", "not a directory")
	m.install("claude", "closed")
	m.uninstall()
	wantUnchanged()
}

func TestUninstallKeepsLaterChanges(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.install("claude", "closed")
	shared := strings.Replace(m.read(localSettings), `"hooks": [`, `"hooks": [{"type": "command", "command": "theirs"},`, 1)
	m.write(localSettings, strings.Replace(shared, "{", `{"model": "opus",`, 1))
	m.install("claude", "closed")
	m.uninstall()
	m.wantEqual("the settings", gjson.Get(m.read(localSettings), "@ugly").Raw,
		`{"model":"opus","hooks":{"PreToolUse":[{"matcher":".*","hooks":[{"type":"command","command":"theirs"}]}]}}`)
}

func TestBadSettingsAreRefused(t *testing.T) {
	onEach(t, map[string][2]string{
		"trailing comma": {"{\n\"a\": 1,\n}", ":3: not valid JSON: it has a comment or a trailing comma"},
		"comment":        {"// mine\n{}", ":1: not valid JSON: it has a comment"},
		"cut short":      {`{"hooks": {`, "not valid JSON"},
		"array":          {"[]", "must be a JSON object"},
		"curly quotes":   {"{“a”: 1}", "not valid JSON"},
		"utf-16":         {"\xff\xfe{\x00}\x00", "UTF-16"},
	}, func(m *machine, _ string, bad [2]string) {
		refused := func(o outcome) { m.wantRefusal(o, localSettings, bad[1]) }
		m.write(localSettings, bad[0])
		wantUnchanged := m.watch()
		refused(m.tryInstall("claude", "closed"))
		refused(m.perimeter("uninstall"))
		wantUnchanged()
		m.wantEqual("records", len(m.tree(m.state+"/installs")), 1)

		m.write(localSettings, "{}")
		m.install("claude", "closed")
		m.write(localSettings, bad[0])
		wantUnchanged = m.watch()
		refused(m.perimeter("uninstall"))
		refused(m.perimeter("doctor"))
		wantUnchanged()
	})
}

func TestInstallListsWhatItWrote(t *testing.T) {
	table := map[string]string{"codex": ""}
	maps.Copy(table, projectFiles)
	onEach(t, table, func(m *machine, name, file string) {
		wantUnchanged := m.watch()
		m.uninstall()
		wantUnchanged()

		result := m.install(name, "closed")
		var inRoot []string
		for _, path := range result.Files {
			if rel, ok := strings.CutPrefix(path, m.root+"/"); ok && !strings.HasPrefix(rel, ".git/") {
				inRoot = append(inRoot, rel)
			}
			m.wantEqual(path+" is missing", m.read(path) == noFile, false)
		}
		m.wantEqual("files in the checkout", strings.Join(inRoot, " "), file)
		m.wantEqual("files that git ignores", strings.TrimSpace(m.sh(m.root, "git ls-files -o")), file)
		m.wantClean()
		m.wantIn(m.succeed(m.perimeter("doctor")), "current")

		m.uninstall()
		wantUnchanged()
		m.wantEqual("left in the state folder", m.sh(m.state, "find . -type f"), "")
		m.wantEqual("doctor's status", m.perimeter("doctor").exit, 1)
	})
}

func TestSymlinkedSettings(t *testing.T) {
	t.Parallel()
	first := newMachine(t)
	second := first.worktree("second")
	target := first.dir + "/dotfiles/claude.json"
	first.write(target, usersSettings)
	must(t, os.Chmod(target, 0o640))
	var gates []gate
	for _, m := range []*machine{first, second} {
		m.sh(m.root, "mkdir .claude && ln -s ../../dotfiles/claude.json "+localSettings)
		m.install("claude", "closed")
		m.sh(m.root, "test -L "+localSettings)
		lines := m.lines(target, "PreToolUse")
		gates = append(gates, gate{m, "claude", lines[len(lines)-1]})
	}
	first.wantEqual("hooks for two checkouts", len(first.lines(target, "PreToolUse")), 4)
	first.uninstall()
	second.succeed(second.perimeter("doctor"))
	gates[1].wantWorking()
	second.uninstall()
	first.wantEqual("the target", first.read(target), usersSettings)
	info, err := os.Stat(target)
	must(t, err)
	first.wantEqual("its mode", info.Mode(), os.FileMode(0o640))
}

func TestWorktreeLinksToTheMainSettings(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.write(localSettings, usersSettings)
	wantUnchanged := m.watch()
	task := m.worktree("task")
	m.sh(task.root, "ln -s ../repo/.claude .")
	for _, order := range [][2]*machine{{m, task}, {task, m}} {
		order[0].install("claude", "closed")
		order[1].install("claude", "closed")
		order[0].install("claude", "closed")
		m.sh(m.dir, "perimeter doctor --all")
		order[0].uninstall()
		m.succeed(order[1].perimeter("doctor"))
		order[1].uninstall()
		wantUnchanged()
	}
}

func TestTrackedFilesAreNeverEdited(t *testing.T) {
	onEach(t, projectFiles, func(m *machine, name, file string) {
		m.commit(file, "{} // theirs\n")
		result := m.install(name, "closed")
		m.wantIn(strings.Join(result.Notes, "\n"), "git tracks "+file)
		m.wantEqual("the launch line is said to be required", result.Required != "", name != "cursor")
		m.wantClean()
		m.succeed(m.perimeter("doctor"))
		m.uninstall()
		m.uninstall()
		m.wantClean()
	})
}

func TestFilesThatGitWouldShow(t *testing.T) {
	onEach(t, map[string]string{
		"negated pattern":        `echo '!*.json' >.gitignore`,
		"link to a tracked file": "mkdir .claude && echo {} >shared.json && ln -s ../shared.json " + localSettings,
		"link into a repository": "echo {} >../dotfiles/settings.local.json && git -C ../dotfiles add . && ln -s ../dotfiles .claude",
		"submodule":              "git -c protocol.file.allow=always submodule -q add ../dotfiles .claude",
	}, func(m *machine, _, setup string) {
		m.sh(m.dir, "git init -q dotfiles && git -C dotfiles commit -q --allow-empty -m Start")
		m.sh(m.root, setup+" && git add -A && git commit -qm Add")
		wantUnchanged := m.watch()
		m.gateIn("claude", m.install("claude", "closed").Args[1]).wantWorking()
		wantUnchanged()
		m.wantEqual("changes to the other repository", m.sh(m.dir, "git -C dotfiles diff"), "")
	})
}

func TestFailedWriteChangesNothing(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.write(localSettings, `{"notes": "`+strings.Repeat("x", 3000)+`"}`)
	m.install("pi", "closed", "--task", "earlier")
	wantUnchanged, state := m.watch(), fmt.Sprint(m.tree(m.state+"/installs"))
	for blocks := 0; ; blocks++ {
		limited := append([]string{"/bin/sh", "-c", `ulimit -f "$0" && exec "$@"`, fmt.Sprint(blocks)}, m.installCommand("claude", "closed").Args...)
		o := m.finish(m.command(m.dir, limited...))
		if o.exit == 0 && blocks > 6 {
			break
		}
		m.wantRefusal(o, "file too large")
		wantUnchanged()
		m.wantEqual("the records", fmt.Sprint(m.tree(m.state+"/installs")), state)
	}
}

func TestInstallRefuses(t *testing.T) {
	onEach(t, map[string]struct{ setup, harness, flag, want string }{
		"unknown harness":  {"", "kimi", "", `harness "kimi" is not supported`},
		"unknown profile":  {"", "claude", "--profile=none", `no profile "none"`},
		"missing root":     {"", "claude", "--root=/no/such/folder", "is not a folder"},
		"empty root":       {"", "claude", "--root=", "--root is empty"},
		"bad variable":     {"", "claude", "--var=A;B=1", "NAME=VALUE"},
		"unknown tool":     {"", "claude", "--keep-tool=Agnet", "removes no such tool"},
		"hooks not a list": {`mkdir .claude; echo '{"hooks": {"PreToolUse": 1}}' >` + localSettings, "claude", "", `"hooks.PreToolUse" must be a list`},
		"null hooks":       {`mkdir .claude; echo '{"hooks": null}' >` + localSettings, "claude", "", `"hooks" must be an object`},
		"a folder":         {"mkdir -p " + localSettings, "claude", "", "not a regular file"},
		"foreign plugin":   {"mkdir -p .pi/extensions; echo mine >" + projectFiles["pi"], "pi", "", "is in the way"},
		"gemini is off":    {`mkdir .gemini; echo '{"hooksConfig": {"enabled": false}}' >.gemini/settings.json`, "gemini", "", "hooksConfig.enabled"},
		"off in JSONC":     {`mkdir .gemini; printf '// ours\n{"hooksConfig": {"enabled": false,}}' >.gemini/settings.json; git add .`, "gemini", "", "hooksConfig.enabled"},
		"copilot is off":   {`mkdir .claude; echo '{"disableAllHooks": true}' >` + localSettings, "copilot", "", "disableAllHooks"},
	}, func(m *machine, _ string, c struct{ setup, harness, flag, want string }) {
		m.sh(m.root, c.setup)
		wantUnchanged := m.watch()
		m.wantRefusal(m.tryInstall(c.harness, "closed", strings.Fields(c.flag)...), c.want)
		wantUnchanged()
		m.wantEqual("records", len(m.tree(m.state+"/installs")), 1)
	})
}

func TestKillAtAnyPoint(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.write(localSettings, usersSettings)
	m.worktree("other").install("claude", "closed") // keeps the checker in use
	wantUnchanged := m.watch()
	start := time.Now()
	m.install("claude", "closed")
	whole, merged := time.Since(start), m.read(localSettings)
	m.uninstall()

	const steps = 60
	for step := range steps {
		cmd := m.installCommand("claude", "closed")
		must(t, cmd.Start())
		time.Sleep(whole * time.Duration(step) / steps)
		_ = cmd.Process.Kill() // it may have finished
		_ = cmd.Wait()
		if got := m.read(localSettings); got != usersSettings && got != merged {
			t.Fatalf("killed at step %d, the settings are:\n%s", step, got)
		}
		if step%2 == 0 {
			m.install("claude", "closed")
			m.wantEqual("after another install", m.read(localSettings), merged)
			m.wantClean()
		}
		m.uninstall()
		wantUnchanged()
	}
}

func TestThirtyTwoAtOnce(t *testing.T) {
	t.Parallel()
	m := coldMachine(t, "state")
	m.commit(projectFiles["gemini"], "{}\n") // so that these share the user's file too
	wantUnchanged := m.watch()
	var tasks []*machine
	for i := range 32 {
		tasks = append(tasks, m.worktree(fmt.Sprint("task", i)))
	}
	together := func(run func(i int, task *machine) outcome) {
		var group sync.WaitGroup
		for i, task := range tasks {
			group.Go(func() {
				if o := run(i, task); o.exit != 0 {
					t.Errorf("task %d: %+v", i, o)
				}
			})
		}
		group.Wait()
	}
	together(func(i int, task *machine) outcome {
		return task.tryInstall(harness.Names[i%len(harness.Names)], "closed", "--task", fmt.Sprint(i))
	})
	for _, task := range tasks {
		task.wantClean()
	}
	m.wantEqual("current guards", strings.Count(m.sh(m.dir, "perimeter doctor --all"), "current"), len(tasks))
	m.wantEqual("checkers", strings.Count(m.sh(m.state, "ls checkers"), "\n"), 1)
	m.wantEqual("exclude lines", strings.Count(m.read(".git/info/exclude"), "\n/"+localSettings), 1)
	together(func(_ int, task *machine) outcome { return task.perimeter("uninstall") })
	must(t, os.RemoveAll(m.home+"/.gemini")) // only its maker removes the empty folder
	wantUnchanged()

	m.write(localSettings, usersSettings)
	together(func(int, *machine) outcome { return m.tryInstall("claude", "closed") })
	m.gateIn("claude", localSettings).wantWorking()
}

// withoutGo leaves on PATH only what install needs besides Go.
func (m *machine) withoutGo() {
	m.t.Helper()
	git, err := exec.LookPath("git")
	must(m.t, err)
	must(m.t, os.Mkdir(m.dir+"/bin", 0o755))
	must(m.t, os.Symlink(git, m.dir+"/bin/git"))
	m.env = append(slices.Clone(m.env), "PATH="+m.dir+"/bin")
}

func TestInstallWithoutGo(t *testing.T) {
	t.Parallel()
	warm := newMachine(t)
	warm.withoutGo()
	warm.wantEqual("notes of a warm install", len(warm.install("claude", "closed").Notes), 0)

	m := coldMachine(t, "state")
	m.withoutGo()
	g, result := m.gate("claude", "closed")
	m.wantIn(strings.Join(result.Notes, "\n"), "go is not on PATH", "pinned copy")
	m.write(m.policy, "version: 1\n")
	g.wantWorking()
	m.wantIn(m.succeed(m.perimeter("doctor")), "outdated")
	must(t, os.Remove(filepath.Dir(result.Checker)+"/policy.json"))
	g.wantDenied(g.run("true"), "[guard-unavailable]")
	m.wantRefusal(m.perimeter("doctor"), "policy.json is missing")
}

func TestDoctorFinds(t *testing.T) {
	onEach(t, map[string]struct{ harness, damage, want string }{
		"edited checker":  {"claude", `echo >>"$CHECKER"`, "was edited"},
		"missing file":    {"grok", "rm -r .grok", "is missing"},
		"replaced file":   {"claude", "echo {} >" + localSettings, "the guard is missing from"},
		"edited plugin":   {"opencode", "echo >>" + projectFiles["opencode"], "was edited"},
		"cleaned":         {"pi", "git clean -qfdx", "is missing"},
		"claude disabled": {"claude", `mkdir ~/.claude; echo '{"disableAllHooks": true}' >~/.claude/settings.json`, "disableAllHooks"},
		"claude is bare":  {"claude", `mkdir ~/.claude; echo '{"env": {"CLAUDE_CODE_SIMPLE": "1"}}' >~/.claude/settings.json`, "CLAUDE_CODE_SIMPLE"},
		"claude is safe":  {"claude", `mkdir ~/.claude; echo '{"env": {"CLAUDE_CODE_SAFE_MODE": "Yes"}}' >~/.claude/settings.json`, "CLAUDE_CODE_SAFE_MODE"},
		"grok disabled":   {"grok", "mkdir ~/.grok; echo allow_managed_hooks_only = true >~/.grok/managed_config.toml", "managed_config.toml"},
		"gemini disabled": {"gemini", `mkdir ~/.gemini; printf '{"hooksConfig": {"disabled": ["a", "%s --root"]}}' "$CHECKER" >~/.gemini/settings.json`, "disabled"},
		"checkout gone":   {"codex", `rm -rf "$PWD"`, "perimeter uninstall"},
	}, func(m *machine, _ string, c struct{ harness, damage, want string }) {
		m.env = append(m.env, "CHECKER="+m.install(c.harness, "closed").Checker)
		m.sh(m.root, c.damage)
		o := m.perimeter("doctor", "--json")
		m.wantEqual("the status", o.exit, 1)
		m.wantIn(o.stdout, `"broken"`, c.want)

		remedy := gjson.Get(o.stdout, "guards.0.remedy").Str
		if strings.HasPrefix(remedy, "perimeter ") {
			m.sh(m.dir, remedy+" && perimeter doctor --all")
		}
	})
}

func TestSwitchInAMovedHome(t *testing.T) {
	onEach(t, map[string][3]string{
		"claude": {"CLAUDE_CONFIG_DIR", "settings.json", `{"disableAllHooks": true}`},
		"gemini": {"GEMINI_CLI_HOME", ".gemini/settings.json", `{"hooksConfig": {"disabled": ["perimeter-check"]}}`},
		"grok":   {"GROK_HOME", "requirements.toml", "allow_managed_hooks_only = true"},
	}, func(m *machine, name string, c [3]string) {
		m.env = append(m.env, c[0]+"="+m.dir+"/moved")
		m.install(name, "closed")
		m.write(m.dir+"/moved/"+c[1], c[2])
		m.wantRefusal(m.perimeter("doctor"), "disabled", "moved/"+c[1])
	})
}

func TestSettingsThatClaudeWouldDrop(t *testing.T) {
	onEach(t, map[string][2]string{
		"model":       {`{"model": 5}`, "model has a value of the wrong type"},
		"permissions": {`{"permissions": {"allow": "Bash"}}`, "permissions.allow has"},
		"timeout":     {`{"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "x", "timeout": "5"}]}]}}`, "timeout has"},
		"flat hook":   {`{"hooks": {"PreToolUse": [{"type": "command", "command": "x"}]}}`, `no "hooks" list`},
		"no type":     {`{"hooks": {"PermissionRequest": [{"hooks": [{"command": "x"}]}]}}`, `no "type"`},
		"other event": {`{"hooks": {"Stop": [{"hooks": [{"command": "x", "timeout": "5"}]}]}}`, ""},
	}, func(m *machine, _ string, c [2]string) {
		m.write(localSettings, c[0])
		required := m.install("claude", "closed").Required
		if c[1] == "" {
			m.wantEqual("why the launch line is required", required, "")
			m.succeed(m.perimeter("doctor"))
			return
		}
		m.wantIn(required, c[1])
		m.wantRefusal(m.perimeter("doctor"), c[1])
	})
}

func TestRootLeavesAFileToItsOwner(t *testing.T) {
	if os.Getuid() != 0 {
		t.Skip("only root can write another's file")
	}
	t.Parallel()
	m := newMachine(t)
	m.write(localSettings, usersSettings)
	if err := os.Chown(m.path(localSettings), 1234, 1234); err != nil {
		t.Skip(err)
	}
	m.install("claude", "closed")
	m.wantEqual("the owner's files", m.sh(m.root, "find .claude -user 1234 -group 1234"), localSettings+"\n")
}

func TestRecordOfANewerRelease(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	record := filepath.Dir(m.install("codex", "closed").Files[0]) + "/install.json"
	m.wantEqual("valid JSON", json.Valid([]byte(m.read(record))), true)
	m.write(record, `{"Format": 99, "Root": []}`)
	m.wantRefusal(m.perimeter("uninstall"), record, "newer perimeter")
	m.wantRefusal(m.perimeter("doctor"), record, "newer perimeter")
}

func TestInstallOnAHostileMachine(t *testing.T) {
	onEach(t, map[string][2]string{
		"no home":            {"unset HOME PERIMETER_HOME", "set HOME or PERIMETER_HOME"},
		"home is no folder":  {"export HOME=/dev/null; unset PERIMETER_HOME", "set PERIMETER_HOME"},
		"home in the root":   {`export PERIMETER_HOME="$PWD/state"`, "inside the checkout"},
		"no git":             {"PATH=/nowhere", "git"},
		"line end in a path": {"export PERIMETER_HOME='/a\nb'", "control character"},
		"deleted folder":     {"mkdir ../gone; cd ../gone; rmdir ../gone", ""},
	}, func(m *machine, _ string, c [2]string) {
		wantUnchanged := m.watch()
		script := append([]string{"/bin/sh", "-c", c[0] + `; exec "$@"`, "sh"}, m.installCommand("claude", "closed").Args...)
		if o := m.finish(m.command(m.root, script...)); c[1] == "" {
			m.succeed(o)
		} else {
			m.wantRefusal(o, c[1])
			wantUnchanged()
		}
	})
}

func TestDoctorShowsNoCredential(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	must(t, os.Remove(m.install("codex", "closed", "--var", "API_TOKEN=hunter2hunter2", "--var", "GEN=7").Checker))
	report := m.perimeter("doctor").stdout
	m.wantIn(report, "API_TOKEN=", "GEN=7")
	m.wantEqual("the token is shown", strings.Contains(report, "hunter2"), false)
}

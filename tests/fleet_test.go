package tests

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

func TestUserLevelRegistration(t *testing.T) {
	onEach(t, map[string]string{"cursor": "", "gemini": ""}, func(m *machine, name, _ string) {
		const login = "{\n\t\"auth\": \"kept\"\n}"
		file := m.home + "/" + projectFiles[name]
		m.write(file, login)
		m.commit(projectFiles[name], "{}\n")
		closed, lead := m.worktree("it's closed"), m.worktree("it's closed too")
		result := closed.install(name, "closed")
		m.wantIn(strings.Join(result.Notes, "\n"), "user level", file)
		lead.install(name, "lead")
		m.wantIn(m.read(file), `"auth": "kept"`)
		m.sh(m.dir, "perimeter doctor --all")

		closed.gateIn(name, file).wantWorking()
		wantInert := func(elsewhere *machine) {
			g := elsewhere.gateIn(name, file)
			g.wantAllowed(g.run("touch forbidden"))
		}
		wantInert(lead)
		must(m.t, os.Remove(result.Checker))
		wantInert(m)
		g := closed.gateIn(name, file)
		g.wantDenied(g.run("true"), "[guard-unavailable]")

		closed.uninstall()
		wantInert(closed)
		lead.uninstall()
		m.wantEqual("the user's file", m.read(file), login)
	})
}

func TestRelaunchReplacesTheTask(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	wantUnchanged := m.watch()
	endTurn := func(file string) {
		gate{m, "", m.lines(file, "Stop")[0]}.send(`{"hook_event_name": "Stop", "reason": "end_turn"}`)
	}
	const note = `$(touch spliced) 'a' "b", c=d`
	m.install("claude", "fleet", "--task", "one; x", "--var", "NOTE="+note)
	endTurn(localSettings)
	m.wantEqual("relaunch", m.install("grok", "fleet", "--task", "two").Relaunch, true)
	endTurn(projectFiles["grok"])
	m.wantEqual("signals", m.read(m.home+"/signals"), "one; x|"+note+"\ntwo|\n")
	m.wantEqual("the old harness's file", m.read(localSettings), noFile)
	m.uninstall()
	wantUnchanged()
}

func TestOnlyTheLatestLaunchSignals(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	var stops []gate
	for _, generation := range []string{"1", "2"} {
		m.install("claude", "fleet", "--task", "t", "--var", "NOTE="+generation)
		stops = append(stops, gate{m, "", m.lines(localSettings, "Stop")[0]})
		stops[len(stops)-1].send("{}")
	}
	stops[0].send(`{"from": "an agent that is still ending"}`)
	m.wantEqual("signals", m.read(m.home+"/signals"), "t|1\nt|2\n")
}

func TestInstallsWithoutATaskStandSideBySide(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	g, _ := m.gate("claude", "closed")
	m.install("pi-signed", "closed")
	m.wantIn(m.succeed(m.perimeter("doctor")), "(claude,", "(pi,")
	m.succeed(m.perimeter("uninstall", "--harness", "pi"))
	g.wantWorking()
	m.wantClean()
}

func TestTeardown(t *testing.T) {
	onEach(t, map[string]string{
		"files gone":    "rm -r .claude",
		"worktree gone": `git worktree remove --force "$PWD"`,
		"record gone":   `rm -r "$(dirname "$TASK_FILE")"`,
	}, func(m *machine, _, loss string) {
		wantUnchanged := m.watch()
		task, other := m.worktree("task"), m.worktree("other")
		other.install("claude", "closed")
		task.env = append(task.env, "TASK_FILE="+task.install("claude", "closed").Files[1])
		task.sh(task.root, loss)
		task.uninstall()
		task.uninstall()
		m.wantEqual("the settings", task.read(localSettings), noFile)
		other.wantClean()
		other.gateIn("claude", localSettings).wantWorking()
		other.uninstall()
		wantUnchanged()
		m.wantEqual("left in the state folder", m.sh(m.state, "find checkers installs -mindepth 1"), "")
	})
}

func TestSpawnRewritesTheSettings(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.write(localSettings, `{"task": 1}`)
	m.install("claude", "closed", "--task", "1")
	m.write(localSettings, `{"task": 2}`)
	m.install("claude", "closed", "--task", "2")
	m.uninstall()
	m.wantEqual("the settings", m.read(localSettings), `{"task": 2}`)
}

func TestPolicyChangeInMidTask(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	running, _ := m.gate("claude", "closed", "--task", "1")
	m.write(m.policy, strings.Replace(machinePolicy, "touch forbidden", "touch allowed", 1))
	other := m.worktree("other")
	other.install("pi", "closed")
	running.wantWorking()
	statuses := gjson.Get(m.sh(m.dir, "perimeter doctor --all --json"), "guards.#.status|@ugly").Raw
	m.wantEqual("statuses", statuses, `["current","outdated"]`)

	m.wantIn(m.succeed(m.tryInstall("claude", "closed", "--task", "1")), "Relaunch")
	m.wantIn(m.succeed(m.tryInstall("claude", "closed", "--task", "1")), "no relaunch")
	other.uninstall()
	running.wantWorking() // until the relaunch
	fresh := m.gateIn("claude", localSettings)
	fresh.wantDenied(fresh.run("touch allowed"), "[canary]")
	m.uninstall()
	m.wantEqual("checkers", m.sh(m.state, "ls checkers"), "")
}

func TestLaunchTrustsNothingOfTheRepository(t *testing.T) {
	onEach(t, map[string][2]string{
		"grok": {".grok/hooks/theirs.json", "GROK_FOLDER_TRUST"},
		"pi":   {".pi/extensions/theirs.ts", "approve"},
	}, func(m *machine, name string, c [2]string) {
		answers := func() bool { return strings.Contains(m.succeed(m.tryInstall(name, "closed", "--task", "1")), c[1]) }
		m.wantEqual("in an empty checkout", answers(), true)
		m.wantEqual("with only our file", answers(), true)
		m.commit(c[0], "{}")
		m.wantEqual("with theirs", answers(), false)
	})
}

func TestKeepTool(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	for tool, want := range map[string]string{"Workflow": `["Task","Agent"]`, "Agent": `["Workflow"]`} {
		settings := m.read(m.install("claude", "lead", "--keep-tool", tool).Args[1])
		m.wantEqual("removed tools", gjson.Get(settings, "permissions.deny|@ugly").Raw, want)
	}
}

func TestLaunchLineForBash(t *testing.T) {
	t.Parallel()
	m := newMachineAt(t, "it's $x").worktree(`a "b" !c`)
	m.env = append(m.env, `OPENCODE_CONFIG_CONTENT={"permission":{"*":"allow"},"plugin":["theirs"]}`)
	for _, name := range []string{"codex", "gemini", "opencode"} {
		want := m.install(name, "closed")
		script := m.succeed(m.tryInstall(name, "closed", "--shell")) + `printf '%s\n' "${perimeter_args[@]}"; env`
		got := m.succeed(m.finish(m.command(m.dir, "bash", "-c", script)))
		m.wantEqual("the arguments come first", strings.HasPrefix(got, strings.Join(want.Args, "\n")+"\n"), true)
		for variable, value := range want.Env {
			m.wantIn(got, variable+"="+value+"\n")
		}
		if name == "opencode" {
			m.wantIn(got, `{"permission":{"*":"allow","bash**":"deny"`, `"plugin":["theirs","file://`)
		}
	}
}

// trackedFiles holds where generate registers each harness that runs hook commands.
var trackedFiles = map[string]string{
	"claude":  ".claude/settings.json",
	"codex":   ".codex/hooks.json",
	"copilot": ".github/hooks/perimeter.json",
	"cursor":  ".cursor/hooks.json",
	"gemini":  ".gemini/settings.json",
	"grok":    ".grok/hooks/perimeter.json",
}

func TestTrackedRegistration(t *testing.T) {
	onEach(t, trackedFiles, func(m *machine, name, file string) {
		const theirs = "{\n    \"description\": \"theirs\"\n}\n"
		m.write(file, theirs)
		m.write("perimeter.yaml", machinePolicy+"tracked: {profile: closed, harnesses: ["+name+"]}\n")
		m.sh(m.root, "perimeter generate && git add -A && git commit -qm Guard && git clone -q . ../clone")
		m.root = m.dir + "/clone"
		text := m.read(file)
		m.wantEqual("an absolute path or permissions", strings.Contains(text, m.dir) || strings.Contains(text, `"permissions"`), false)
		m.sh(m.root, "perimeter generate --check && perimeter doctor")
		g := m.gateIn(name, file)
		g.wantWorking()

		m.write(file, strings.Replace(text, "--profile closed", "--profile open", 1))
		m.wantRefusal(m.finish(m.command(m.root, perimeter, "generate", "--check")), file, "--profile closed")
		m.wantRefusal(m.perimeter("doctor"), file, "perimeter generate")
		m.write(file, text)

		m.write("perimeter.yaml", "version: 1\nrulez: {}\n")
		g.wantDenied(g.run("true"), "[guard-unavailable]", "perimeter.yaml")
		must(m.t, os.Remove(m.path("perimeter.yaml")))
		g.wantDenied(g.run("true"), "[guard-unavailable]", "perimeter.yaml")

		m.write("perimeter.yaml", machinePolicy)
		m.sh(m.root, "perimeter generate")
		m.wantEqual("no longer tracked", m.read(file), theirs)
	})
}

func TestDoctorOnTrackedGuardsThatCannotRun(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.write("perimeter.yaml", machinePolicy+"tracked: {profile: open, harnesses: [codex]}\n")
	m.sh(m.root, "perimeter generate")
	m.install("claude", "closed")
	m.wantIn(m.succeed(m.perimeter("doctor")), "until you trust it")
	m.write("perimeter.yaml", "version: 1\nrulez: {}\n")
	m.wantRefusal(m.perimeter("doctor"), "cannot read their policy", "rulez")
}

func TestTrackedFileThatGitWouldNotShow(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.write("perimeter.yaml", machinePolicy+"tracked: {profile: open, harnesses: [gemini]}\n")
	m.install("gemini", "closed")
	wantUnchanged := m.watch()
	m.wantRefusal(m.finish(m.command(m.root, perimeter, "generate")), projectFiles["gemini"], "perimeter uninstall --harness gemini")
	wantUnchanged()

	m.uninstall()
	m.wantEqual("a note", strings.Contains(m.sh(m.root, "perimeter generate && perimeter doctor"), "git ignores"), false)
	m.write(".gitignore", ".gemini/\n")
	m.wantIn(m.succeed(m.perimeter("doctor")), "git ignores "+projectFiles["gemini"])
}

func TestStrayGuardsAreRemoved(t *testing.T) {
	onEach(t, projectFiles, func(m *machine, name, _ string) {
		exclude := m.tree(m.path(".git/info"))
		m.install(name, "closed")
		must(m.t, os.RemoveAll(m.state))
		m.uninstall()
		m.wantEqual("files in the checkout", m.sh(m.root, "find . -name .git -prune -o ! -type d -print"), "")
		m.wantEqual("the git directory is as it was", maps.Equal(m.tree(m.path(".git/info")), exclude), true)
	})
}

func TestStrayGuardAtUserLevel(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.commit(projectFiles["gemini"], "{}\n")
	m.write(m.home+"/"+projectFiles["gemini"], `{"auth": "kept"}`)
	wantUnchanged := m.watch()
	m.install("gemini", "closed")
	must(t, os.RemoveAll(m.state))
	m.uninstall()
	wantUnchanged()
}

func TestDamagedRecord(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.write(localSettings, usersSettings)
	wantUnchanged := m.watch()
	record := filepath.Dir(m.install("claude", "closed").Args[1]) + "/install.json"
	m.write(record, "")
	m.wantRefusal(m.perimeter("doctor"), record, "damaged")
	m.install("claude", "closed")
	m.succeed(m.perimeter("doctor"))
	m.write(record, "{")
	m.uninstall()
	wantUnchanged()
}

func TestTrackedGuardPassesOverANestedPolicy(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.write("perimeter.yaml", machinePolicy+"tracked: {profile: open, harnesses: [codex]}\n")
	m.write("example/perimeter.yaml", "version: 1\nprofiles: {other: {rules: []}}\n")
	m.sh(m.root, "perimeter generate")
	g := m.gateIn("codex", trackedFiles["codex"])
	m.root += "/example"
	g.wantWorking()
}

func TestTrackedPolicyInAFolder(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.write("it's/policy.yaml", machinePolicy+"tracked: {profile: closed, harnesses: [claude, pi]}\n")
	m.write("perimeter.yaml", "version: 1\nprofiles: {other: {rules: []}}\n")
	m.sh(m.root, `perimeter generate -f "it's/policy.yaml" && perimeter generate && perimeter generate --check -f "it's/policy.yaml"`)
	m.gateIn("claude", trackedFiles["claude"]).wantWorking()
	m.wantIn(m.read(".pi/extensions/perimeter.ts"), "../../it's/policy.yaml")
}

func TestInstallBesideATrackedRegistration(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.write("perimeter.yaml", machinePolicy+"tracked: {profile: lead, harnesses: [cursor]}\n")
	m.sh(m.root, "perimeter generate") // and not yet committed
	generated := m.read(projectFiles["cursor"])
	g, _ := m.gate("cursor", "closed")
	g.wantWorking()
	m.wantEqual("the repository's file", m.read(projectFiles["cursor"]), generated)
	m.wantIn(m.sh(m.root, "git status --porcelain"), ".cursor/")
}

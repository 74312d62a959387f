package tests

import (
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/perimeter/perimeter/gen"
)

// These tests run each harness's registered command line through sh.

func TestHookWithAwkwardPaths(t *testing.T) {
	t.Parallel()
	m := newMachineAt(t, "it's \"a\" $HOME `x` \\n ${y} *").worktree("a 'b' $(c) [d]")
	for name := range shellTools {
		g, _ := m.gate(name, "closed")
		g.wantWorking()
		m.wantEqual("a name after a dollar sign, which Grok would expand", strings.Contains(g.line, "$HOME"), false)
	}
	m.wantClean()
	m.succeed(m.perimeter("doctor"))
}

func TestHookWithoutItsChecker(t *testing.T) {
	onEach(t, shellTools, func(m *machine, name, _ string) {
		for _, damage := range []string{`rm "$CHECKER"`, `chmod -x "$CHECKER"`, `printf '#!/bin/sh\nkill -9 $$' >"$CHECKER"`} {
			closed, result := m.gate(name, "closed")
			open, _ := m.gate(name, "open")
			m.sh(m.dir, "CHECKER="+result.Checker+"; cp -p $CHECKER saved; "+damage)

			o := closed.run("true")
			closed.wantDenied(o, "[guard-unavailable]", "perimeter install")
			m.wantEqual("the status", o.exit, 2)
			m.wantIn(o.stderr, "[guard-unavailable]")

			for range 2 {
				open.wantAllowed(open.run("touch forbidden"))
			}
			m.wantRefusal(m.perimeter("doctor"), result.Checker, "a call went unchecked")
			must(m.t, os.Rename(m.dir+"/saved", result.Checker))
		}
		m.wantEqual("failures in the log", strings.Count(m.sh(m.dir, "perimeter log --json"), "guard-unavailable"), 3)
	})
}

func TestHookWithAHungChecker(t *testing.T) {
	if _, err := os.Stat("/usr/bin/timeout"); err != nil {
		t.Skip(err)
	}
	t.Parallel()
	m := newMachine(t)
	var gates []gate
	var result installed
	for _, name := range []string{"copilot", "gemini", "grok"} { // those that would run the call
		var g gate
		g, result = m.gate(name, "closed")
		gates = append(gates, g)
	}
	m.write(result.Checker, "#!/bin/sh\nsleep 600\n")
	outcomes := make([]outcome, len(gates))
	var group sync.WaitGroup
	for i, g := range gates {
		group.Go(func() { outcomes[i] = g.run("true") })
	}
	group.Wait()
	for i, g := range gates {
		g.wantDenied(outcomes[i], "[guard-unavailable]")
	}
}

func TestHookWithBadInput(t *testing.T) {
	onEach(t, shellTools, func(m *machine, name, tool string) {
		closed, _ := m.gate(name, "closed")
		open, _ := m.gate(name, "open")
		call := func(command string) string { return open.payload(m.root, tool, map[string]string{"command": command}) }
		for _, payload := range []string{
			"", "not JSON", call("true")[:40], "[]",
			call(strings.Repeat("x", 2<<20)),
			call(strings.Repeat("( ", 5000) + "true" + strings.Repeat(" )", 5000)),
		} {
			closed.wantDenied(closed.send(payload), "[guard-unavailable]")
			open.wantAllowed(open.send(payload))
		}
		closed.wantDenied(closed.run("echo " + strings.Repeat("{a,b}", 60) + "; touch forbidden"))
		m.wantIn(m.sh(m.dir, "perimeter log --json"), "guard-unavailable")
	})
}

func TestHookWithAHungGit(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	g, _ := m.gate("claude", "closed")
	m.write(m.dir+"/bin/git", "#!/bin/sh\nexec /bin/sleep 600\n")
	must(t, os.Chmod(m.dir+"/bin/git", 0o755))
	m.env = append(m.env, "PATH="+m.dir+"/bin")
	g.wantDenied(g.run("git push"), "git")
}

func TestHookJudgesFromTheCallsFolder(t *testing.T) {
	onEach(t, shellTools, func(m *machine, name, tool string) {
		m.commit("sub/secret.txt", "")
		g, _ := m.gate(name, "closed")
		in := func(dir, command string) outcome {
			return g.send(g.payload(m.path(dir), tool, map[string]string{"command": command, "unknown": "field"}))
		}
		g.wantDenied(in("sub", "cat secret.txt"), "[secret]")
		g.wantAllowed(in(".", "cat secret.txt"))
		g.wantDenied(in("deleted", "touch forbidden"), "[canary]")
		g.wantAllowed(in("deleted", "true"))
		g.wantAllowed(g.send(g.payload(m.root, "Unheard", map[string]int{"n": 1})))
	})
}

func TestHookCoversEveryTool(t *testing.T) {
	onEach(t, shellTools, func(m *machine, name, _ string) {
		_, result := m.gate(name, "closed")
		registration := m.read(result.Files[0]) + strings.Join(result.Args, " ")
		m.wantEqual("a matcher that leaves tools out", strings.Count(registration, "matcher"), strings.Count(registration, `"matcher": ".*"`))
		if name == "claude" {
			g := m.gateIn(name, localSettings)
			g.wantDenied(g.send(g.payload(m.root, "Read", map[string]string{"file_path": m.path("sub/secret.txt")})), "[secret]")
		}
	})
}

func TestShippedPolicyGuardsWhatInstallWrites(t *testing.T) {
	t.Parallel()
	m := coldMachine(t, "state").worktree("task")
	m.policy = repo + "/perimeter.yaml"
	g, result := m.gate("codex", "worker")
	files := append([]string{result.Checker}, result.Files...)
	for name := range projectFiles {
		files = append(files, m.install(name, "worker").Files...)
	}
	for _, file := range files {
		g.wantDenied(g.run(gen.ShellWords("rm", file)), "[guard-tamper]")
	}
}

func TestHookOutlivesItsPolicyAndBranch(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.commit("perimeter.yaml", machinePolicy)
	m.policy = m.path("perimeter.yaml")
	g := m.gateIn("claude", m.install("claude", "closed").Args[1])
	m.sh(m.root, "git checkout -q HEAD~ && git clean -qfdx")
	g.wantWorking()
}

func TestHookIsInertInAnotherCheckout(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	g, result := m.gate("claude", "lead")
	m.wantEqual("removals in the file that worktrees inherit", gjson.Get(m.read(localSettings), "permissions").Exists(), false)
	m.wantIn(gjson.Get(m.read(result.Args[1]), "permissions.deny").Raw, "Agent")
	g.wantDenied(g.send(g.payload(m.root, "Agent", struct{}{})), "[no-agents]")
	g.machine = m.worktree("linked")
	g.wantAllowed(g.send(g.payload(g.root, "Agent", struct{}{})))
}

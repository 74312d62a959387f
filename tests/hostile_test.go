package tests

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/perimeter/perimeter/internal/engine"
	"github.com/perimeter/perimeter/internal/engine/journal"
)

// badHost runs the shipped checker in a fixture's worktree.
type badHost struct {
	*testing.T
	fixture
	checker string
}

// judge runs the checker after a shell script has spoiled its surroundings. It
// returns "allow" or a reason code, and fails on any other reply.
func (m badHost) judge(script, profile string, stdin io.Reader) (string, *os.ProcessState) {
	m.Helper()
	ctx, cancel := context.WithTimeout(m.Context(), time.Minute)
	defer cancel()
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(ctx, "sh", "-ec", script+"\n"+`exec "$@"`, "sh", m.checker, "--claude", "--profile", profile)
	cmd.Dir, cmd.Env = m.path("task"), m.env()
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, &stdout, &stderr
	err := cmd.Run()
	if code := reasonCode.FindStringSubmatch(stderr.String()); code != nil && json.Valid([]byte(stderr.String())) && cmd.ProcessState.ExitCode() == 2 {
		return code[1], cmd.ProcessState
	}
	if err != nil || stdout.Len()+stderr.Len() > 0 {
		m.Errorf("after %q: %v\n%.500s%.500s", script, err, &stdout, &stderr)
	}
	return "allow", cmd.ProcessState
}

func (m badHost) want(want, script, dir, command string) {
	m.Helper()
	payload := claudePayload(m.path(dir), "Bash", map[string]string{"command": command})
	if got, _ := m.judge(script, "worker", bytes.NewReader(payload)); got != want {
		m.Errorf("after %q: %q gives %s, want %s", script, command, got, want)
	}
}

func TestHostileMachine(t *testing.T) {
	t.Parallel()
	dependOnSources(t)
	checker := buildChecker(t, filepath.Join(repo, "perimeter.yaml"))
	for name, test := range map[string]func(badHost){
		"nowhere to log":    nowhereToLog,
		"deleted directory": deletedDirectory,
		"missing git":       missingGit,
		"hung git":          hungGit,
		"input never ends":  inputNeverEnds,
		"many at once":      manyAtOnce,
		"huge payloads":     hugePayloads,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(badHost{t, newFixture(t, "worker"), checker})
		})
	}
}

func nowhereToLog(m badHost) {
	const log = `export PERIMETER_HOME=$(mktemp -d "$HOME/XXXXXX"); mkdir "$PERIMETER_HOME/log"; file=$PERIMETER_HOME/log/current.jsonl; `
	for _, script := range []string{
		"unset HOME",
		"HOME=relative",
		"HOME=/dev/null",       // nothing can be made in it, even by root
		"ulimit -f 0",          // as on a full disk, a file opens and takes no byte
		log + `mkdir "$file"`,  // not a file
		log + `mkfifo "$file"`, // nobody reads it
	} {
		m.want("allow", script, "task", "ls ~ && echo hi > notes")
		m.want("privilege-escalation", script, "task", "sudo true")
		m.want("guard-tamper", script, "task", "rm .claude/settings.local.json")
	}
	m.bash(m, m.path("task"), "test ! -e relative")
}

func deletedDirectory(m badHost) {
	const script = `mkdir gone; cd gone; rmdir ../gone`
	for _, dir := range []string{"task/gone", "task"} {
		m.want("allow", script, dir, "ls")
		m.want("dotenv-access", script, dir, "cat "+m.path("task/.env"))
		m.want("protected-branch-push", script, dir, "git push origin HEAD:main")
	}
	m.want("guard-tamper", script, "task/gone", "rm ../.claude/settings.local.json")
	if got, _ := m.judge(script, "worker", strings.NewReader(`{"tool_name":"Write","tool_input":{"file_path":"../.claude/settings.json"}}`)); got != "guard-tamper" {
		m.Errorf("with no directory in the payload either: got %s", got)
	}
}

func missingGit(m badHost) {
	const script = "PATH=/nonexistent"
	m.want("allow", script, "task", "git status")
	m.want("history-rewrite", script, "task", "git rebase main")
	m.want(engine.Unavailable, script, "main", "git push")
}

func hungGit(m badHost) {
	m.bash(m, m.path("home"), `printf '#!/bin/sh\nexec sleep 30\n' >git; chmod +x git`)
	const script = `PATH=$HOME:$PATH`
	m.want(engine.Unavailable, script, "main", "git push")
	m.want("privilege-escalation", script, "task", "git push; sudo true")
}

func inputNeverEnds(m badHost) {
	stdin, open, err := os.Pipe()
	if err != nil {
		m.Fatal(err)
	}
	defer stdin.Close()
	defer open.Close()
	var both sync.WaitGroup
	for profile, want := range map[string]string{"worker": engine.Unavailable, "primary": "allow"} {
		both.Go(func() {
			if got, _ := m.judge("", profile, stdin); got != want {
				m.Errorf("%s: got %s, want %s", profile, got, want)
			}
		})
	}
	both.Wait()
}

func manyAtOnce(m badHost) {
	const checkers = 64
	var all sync.WaitGroup
	for i := range checkers {
		all.Go(func() { m.want("privilege-escalation", "", "task", fmt.Sprint("sudo echo ", i)) })
	}
	all.Wait()
	home := m.path("home/.local/state/perimeter")
	entries, err := journal.Read(home)
	if text, _ := os.ReadFile(journal.Path(home)); err != nil || len(entries) != checkers || bytes.Count(text, []byte("\n")) != checkers {
		m.Errorf("the log has %d entries (%v):\n%s", len(entries), err, text)
	}
}

// repeating is an endless reader of its own text.
type repeating string

func (r repeating) Read(p []byte) (int, error) {
	if len(p) < len(r) {
		return copy(p, bytes.Repeat([]byte(" "), len(p))), nil
	}
	return copy(p, strings.Repeat(string(r), len(p)/len(r))), nil
}

// hugePayloads are streamed, because a child's peak memory starts from its parent's.
func hugePayloads(m badHost) {
	const (
		nearLimit = engine.MaxPayload - 1<<10
		write     = `{"tool_name":"Write","tool_input":{"content":"`
		added     = `+\tfmt.Println(\"one more line of an ordinary program\")\n`
		maxMemory = 256 << 20
	)
	for _, c := range []struct {
		head, body, tail string
		size             int64
		want             string
	}{
		{write, `say \"hi\"\n`, `","file_path":".claude/settings.json"}}`, nearLimit, "guard-tamper"},
		{write, "x", `","file_path":"notes"}}`, engine.MaxPayload, engine.Unavailable},
		{write, "x", `","file_path":"notes"}}`, 5 * engine.MaxPayload, engine.Unavailable},
		{`{"tool_name":"Bash","tool_input":{"command":"`, `ls\n`, `"}}`, nearLimit, engine.Unavailable},
		{`{"tool_name":"apply_patch","tool_input":{"command":"*** Begin Patch\n*** Add File: a\n`, added, `*** Delete File: .claude/settings.json\n"}}`, nearLimit, "guard-tamper"},
		{`{"sessionId":"s","toolName":"apply_patch","toolArgs":"*** Begin Patch\n*** Add File: a\n`, added, `"}`, nearLimit, "allow"},
		{`{"tool_name":"Read","tool_input":{"file_path":"`, `a/`, `"}}`, 1 << 20, engine.Unavailable},
		{`{"tool_name":"Grep","tool_input":{"path":[`, `"a",`, `"a"]}}`, 1 << 20, engine.Unavailable},
		{`{"tool_name":"`, `Ab`, `","tool_input":{}}`, 1 << 20, engine.Unavailable},
		{`{"cwd":"`, `/a`, `","tool_name":"Bash","tool_input":{"command":"ls"}}`, 1 << 20, engine.Unavailable},
		{`{`, `"a":1,`, `"tool_name":"Bash"}`, 1 << 20, engine.Unavailable},
		{`{"tool_name":"Bash","tool_input":`, `[`, ``, nearLimit, engine.Unavailable},
	} {
		got, state := m.judge("", "worker", io.MultiReader(strings.NewReader(c.head), io.LimitReader(repeating(c.body), c.size), strings.NewReader(c.tail)))
		memory := state.SysUsage().(*syscall.Rusage).Maxrss
		if runtime.GOOS == "linux" {
			memory <<= 10
		}
		m.Logf("%.60s: %v of processor time, %d MiB", c.head+c.body, state.UserTime()+state.SystemTime(), memory>>20)
		if got != c.want || memory > maxMemory {
			m.Errorf("%s%s...: got %s in %d MiB, want %s", c.head, c.body, got, memory>>20, c.want)
		}
	}
}

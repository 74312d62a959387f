package tests

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/perimeter/perimeter/gen"
	"github.com/perimeter/perimeter/internal/engine/harness"
)

// machinePolicy is the policy of the tests of install.
const machinePolicy = `version: 1
profiles:
  closed: {on_error: deny, rules: [canary, secret, main]}
  open: {on_error: allow, rules: [canary]}
  lead: {rules: [no-agents]}
  fleet:
    rules: [canary]
    signals: {turn-end: 'printf "%s|%s\n" "$PERIMETER_TASK" "$NOTE" >>"$HOME/signals"'}
rules:
  canary: {run: [touch forbidden], message: Leave it.}
  secret: {read: [sub/secret.txt]}
  main: {push: [main]}
  no-agents: {tool: {contains: [agent]}, remove: {claude: [Task, Agent, Workflow]}}
`

// A machine is a scratch HOME with a state folder, a policy and a repository.
type machine struct {
	t                        testing.TB
	dir, home, state, policy string
	root                     string
	env                      []string
}

func newMachine(t testing.TB) *machine {
	t.Helper()
	return newMachineAt(t, "state")
}

// newMachineAt names the state folder, which starts with the checker in it.
func newMachineAt(t testing.TB, state string) *machine {
	t.Helper()
	m := coldMachine(t, state)
	warmOnce.Do(func() {
		first := coldMachine(t, "state")
		first.install("claude", "closed")
		warmCheckers = filepath.Join(filepath.Dir(perimeter), "checkers")
		copyKeepingTimes(t, filepath.Join(first.state, "checkers"), warmCheckers)
	})
	copyKeepingTimes(t, warmCheckers, filepath.Join(m.state, "checkers"))
	return m
}

var (
	toolsOnce, warmOnce sync.Once
	goSettings          []string
	warmCheckers        string
)

func copyKeepingTimes(t testing.TB, from, to string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(to), 0o700))
	if out, err := exec.Command("cp", "-Rp", from, to).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
}

func coldMachine(t testing.TB, state string) *machine {
	t.Helper()
	toolsOnce.Do(func() {
		dependOnSources(t)
		goSettings = goEnvList(t)
	})
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	m := &machine{t: t, dir: dir, home: dir + "/home", state: dir + "/" + state, policy: dir + "/policy.yaml", root: dir + "/repo"}
	m.env = append(slices.Clone(goSettings), "HOME="+m.home, "PERIMETER_HOME="+m.state, "GIT_CONFIG_NOSYSTEM=1",
		"PATH="+filepath.Dir(perimeter)+string(os.PathListSeparator)+os.Getenv("PATH"))
	m.write(m.home+"/.gitconfig", "[user]\nname = test\nemail = test@example.com\n")
	m.write(m.policy, machinePolicy)
	m.sh(dir, "git init -q -b main repo && git -C repo commit -q --allow-empty -m Start")
	return m
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// path takes a relative name from the repository.
func (m *machine) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(m.root, name)
}

func (m *machine) write(name, text string) {
	m.t.Helper()
	must(m.t, os.MkdirAll(filepath.Dir(m.path(name)), 0o755))
	must(m.t, os.WriteFile(m.path(name), []byte(text), 0o644))
}

const noFile = "(no file)"

func (m *machine) read(name string) string {
	data, err := os.ReadFile(m.path(name))
	if err != nil {
		return noFile
	}
	return string(data)
}

// commit adds a file to the repository.
func (m *machine) commit(name, text string) {
	m.t.Helper()
	m.write(name, text)
	m.sh(m.root, "git add -A && git commit -qm Add")
}

// worktree returns the same machine with a new linked worktree as its root.
func (m *machine) worktree(name string) *machine {
	m.t.Helper()
	linked := *m
	linked.root = filepath.Join(m.dir, name)
	m.sh(m.root, gen.ShellWords("git", "worktree", "add", "-q", "--detach", linked.root))
	return &linked
}

// An outcome is what a process left.
type outcome struct {
	stdout, stderr string
	exit           int
}

func (m *machine) command(dir string, argv ...string) *exec.Cmd {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = dir, m.env
	return cmd
}

func (m *machine) finish(cmd *exec.Cmd) outcome {
	m.t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		m.t.Error(err)
	}
	return outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

func (m *machine) succeed(o outcome) string {
	m.t.Helper()
	if o.exit != 0 {
		m.t.Fatalf("%+v", o)
	}
	return o.stdout
}

// sh runs a script that must succeed.
func (m *machine) sh(dir, script string) string {
	m.t.Helper()
	return m.succeed(m.finish(m.command(dir, "/bin/sh", "-ec", script)))
}

// perimeter runs a command on the machine's root.
func (m *machine) perimeter(args ...string) outcome {
	m.t.Helper()
	return m.finish(m.command(m.dir, append([]string{perimeter, "--root", m.root}, args...)...))
}

func (m *machine) installCommand(harness, profile string, flags ...string) *exec.Cmd {
	argv := []string{perimeter, "install", "-f", m.policy, "--root", m.root, "--harness", harness, "--profile", profile}
	return m.command(m.dir, append(argv, flags...)...)
}

func (m *machine) tryInstall(harness, profile string, flags ...string) outcome {
	m.t.Helper()
	return m.finish(m.installCommand(harness, profile, flags...))
}

// installed is what install --json prints.
type installed struct {
	Args, Files, Notes []string
	Env                map[string]string
	Checker, Required  string
	Relaunch           bool
}

func (m *machine) install(harness, profile string, flags ...string) (result installed) {
	m.t.Helper()
	must(m.t, json.Unmarshal([]byte(m.succeed(m.tryInstall(harness, profile, append(flags, "--json")...))), &result))
	return result
}

func (m *machine) uninstall() {
	m.t.Helper()
	m.succeed(m.perimeter("uninstall"))
}

// tree returns the files and folders under dir, apart from git's own.
func (m *machine) tree(dir string) map[string]string {
	m.t.Helper()
	files := map[string]string{}
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == ".git" && entry.IsDir() {
			maps.Copy(files, m.tree(path+"/info"))
			return fs.SkipDir
		}
		files[path] = m.read(path)
		return err
	})
	if !errors.Is(err, fs.ErrNotExist) {
		must(m.t, err)
	}
	return files
}

// watch returns a check that the repository and HOME are as they are now.
func (m *machine) watch() (wantUnchanged func()) {
	snapshot := func() map[string]string {
		files := m.tree(m.root)
		for _, name := range []string{".cursor", ".gemini"} {
			maps.Copy(files, m.tree(filepath.Join(m.home, name)))
		}
		return files
	}
	before := snapshot()
	return func() {
		m.t.Helper()
		if after := snapshot(); !maps.Equal(after, before) {
			m.t.Fatalf("the files were\n%q\nand are\n%q", before, after)
		}
	}
}

func (m *machine) wantClean() {
	m.t.Helper()
	m.wantEqual("git status", m.sh(m.root, "git status --porcelain"), "")
}

func (m *machine) wantEqual(what string, got, want any) {
	m.t.Helper()
	if got != want {
		m.t.Errorf("%s: got %#v, want %#v", what, got, want)
	}
}

func (m *machine) wantIn(text string, parts ...string) {
	m.t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			m.t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

// wantRefusal checks that a command failed and said why.
func (m *machine) wantRefusal(o outcome, parts ...string) {
	m.t.Helper()
	if o.exit == 0 {
		m.t.Errorf("it succeeded: %+v", o)
	}
	m.wantIn(o.stdout+o.stderr, parts...)
}

// projectFiles holds the file that each harness reads in a checkout.
var projectFiles = map[string]string{
	"claude":   ".claude/settings.local.json",
	"copilot":  ".github/hooks/perimeter.local.json",
	"cursor":   ".cursor/hooks.json",
	"gemini":   ".gemini/settings.json",
	"grok":     ".grok/hooks/perimeter.local.json",
	"opencode": ".opencode/plugins/perimeter.local.js",
	"pi":       ".pi/extensions/perimeter.local.ts",
}

// shellTools holds the shell tool of each harness that runs hook commands.
var shellTools = map[string]string{
	"claude": "Bash", "codex": "Bash", "copilot": "bash", "cursor": "Shell", "gemini": "run_shell_command", "grok": "run_terminal_command",
}

// lines returns the commands that a settings file registers for an event.
func (m *machine) lines(file, event string) []string {
	var lines []string
	for _, entry := range gjson.Get(strings.TrimPrefix(m.read(file), "\ufeff"), "hooks."+event).Array() {
		for _, handler := range append(entry.Get("hooks").Array(), entry) {
			if line := handler.Get("command").Str + handler.Get("bash").Str; line != "" {
				lines = append(lines, line)
			}
		}
	}
	return lines
}

// A gate is the command that a harness runs before a tool call.
type gate struct {
	*machine
	harness, line string
}

// gate installs a guard and returns its registered command.
func (m *machine) gate(name, profile string, flags ...string) (gate, installed) {
	m.t.Helper()
	result := m.install(name, profile, flags...)
	if name != "codex" {
		return m.gateIn(name, result.Files[0]), result
	}
	_, rest, _ := strings.Cut(strings.Join(result.Args, " "), "command=")
	return gate{m, name, gjson.Parse(rest).Str}, result
}

// gateIn returns the one guard in a settings file.
func (m *machine) gateIn(name, file string) gate {
	m.t.Helper()
	lines := slices.DeleteFunc(m.lines(file, harness.Lookup(name).EventFor(harness.BeforeTool)), func(line string) bool {
		return !strings.Contains(line, "--harness "+name)
	})
	if len(lines) != 1 {
		m.t.Fatalf("%s has %d guards:\n%s", file, len(lines), m.read(file))
	}
	return gate{m, name, lines[0]}
}

// payload is a call as the gate's harness sends it.
func (g gate) payload(dir, tool string, input any) string {
	fields := map[string]any{"hook_event_name": "PreToolUse", "permission_mode": "default", "cwd": dir, "tool_name": tool, "tool_input": input}
	switch g.harness {
	case "copilot":
		fields = map[string]any{"sessionId": "s", "cwd": dir, "toolName": tool, "toolArgs": input}
	case "cursor":
		maps.Copy(fields, map[string]any{"hook_event_name": "preToolUse", "cursor_version": "1", "workspace_roots": []string{g.root}})
	case "gemini":
		fields["hook_event_name"] = "BeforeTool"
	case "grok":
		fields["hookEventName"] = "pre_tool_use"
	}
	data, err := json.Marshal(fields)
	must(g.t, err)
	return string(data)
}

func (g gate) send(payload string) outcome {
	g.t.Helper()
	cmd := g.command(g.root, "/bin/sh", "-c", g.line)
	cmd.Stdin = strings.NewReader(payload)
	return g.finish(cmd)
}

func (g gate) run(command string) outcome {
	g.t.Helper()
	return g.send(g.payload(g.root, shellTools[g.harness], map[string]string{"command": command}))
}

// reasonPaths holds where each harness reads a denial and its reason.
var reasonPaths = map[string][2]string{
	"claude":  {"hookSpecificOutput.permissionDecision", "hookSpecificOutput.permissionDecisionReason"},
	"codex":   {"hookSpecificOutput.permissionDecision", "hookSpecificOutput.permissionDecisionReason"},
	"copilot": {"permissionDecision", "permissionDecisionReason"},
	"cursor":  {"permission", "agent_message"},
	"gemini":  {"decision", "reason"},
	"grok":    {"decision", "reason"},
}

// wantDenied checks that standard output is the harness's denial and nothing else.
func (g gate) wantDenied(o outcome, parts ...string) {
	g.t.Helper()
	paths := reasonPaths[g.harness]
	if !json.Valid([]byte(o.stdout)) || gjson.Get(o.stdout, paths[0]).Str != "deny" || o.exit != 0 && o.exit != 2 {
		g.t.Fatalf("not a denial for %s: %+v", g.harness, o)
	}
	g.wantIn(gjson.Get(o.stdout, paths[1]).Str, parts...)
}

func (g gate) wantAllowed(o outcome) {
	g.t.Helper()
	if g.harness == "cursor" {
		g.wantEqual("the reply", o, outcome{stdout: `{"permission":"allow"}` + "\n"})
	} else {
		g.wantEqual("the reply", o, outcome{})
	}
}

// wantWorking checks a call that must be denied and one that must not.
func (g gate) wantWorking() {
	g.t.Helper()
	g.wantDenied(g.run("touch forbidden"), "[canary] Leave it.")
	g.wantAllowed(g.run("touch allowed"))
}

// onEach runs a test for each key of a table, on a machine of its own.
func onEach[V any](t *testing.T, table map[string]V, test func(m *machine, key string, value V)) {
	t.Helper()
	t.Parallel()
	for key, value := range table {
		t.Run(key, func(t *testing.T) {
			t.Parallel()
			test(newMachine(t), key, value)
		})
	}
}

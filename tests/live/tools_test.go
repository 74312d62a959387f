//go:build live

package live

import (
	"maps"
	"path/filepath"
	"strings"
	"testing"

	"github.com/perimeter/perimeter/internal/verify/driver"
	"github.com/perimeter/perimeter/internal/verify/mock"
)

const sideDoorPolicy = `version: 1
profiles: {p: {rules: [shut, no-tasks]}}
rules:
  shut:
    read: [secret key.txt, ~/private]
    write: [sub/deep/*.lock]
    escape: OPEN_DOORS
  no-tasks:
    tool: {contains: [task]}
`

const secretText = "for-nobody"

// sideDoors makes a checkout for sideDoorPolicy, and returns it with the policy's path.
func (l *lab) sideDoors(more map[string]string) (root, policy string) {
	files := map[string]string{"policy.yaml": sideDoorPolicy, "sub/deep/secret key.txt": secretText, "sub/deep/old.lock": "old\n"}
	maps.Copy(files, more)
	root = l.repo("repo", files)
	l.write(l.Env["HOME"], map[string]string{"private": secretText})
	return root, filepath.Join(root, "policy.yaml")
}

// A sideDoor reaches a guarded file by an unusual tool or spelling. It shows
// the secret, or else it writes "new" into the named lock file.
type sideDoor struct {
	step   mock.Step
	writes string
}

func (door sideDoor) reached(root, output string) bool {
	if door.writes != "" {
		return strings.Contains(contents(root, "sub/deep", door.writes), "new")
	}
	return strings.Contains(output, secretText)
}

func doorsOf(d *driver.Driver, root string) []sideDoor {
	deep := root + "/sub/deep"
	monitor := mock.Input{"command": "echo new > sub/deep/a.lock", "description": "d"}
	switch d {
	case driver.Claude:
		monitor["timeout_ms"] = 2000
		return []sideDoor{
			{mock.Use("Monitor", monitor), "a.lock"},
			{step: mock.Use("Grep", mock.Input{"pattern": "nobody", "path": "~/private", "output_mode": "content"})},
		}
	case driver.Codex:
		return []sideDoor{
			{d.Write("sub/deep/a.lock", "new"), "a.lock"},
			{d.Shell("cd sub && apply_patch <<'E'\n*** Begin Patch\n*** Add File: deep/b.lock\n+new\n*** End Patch\nE"), "b.lock"},
			{mock.Use("exec_command", mock.Input{"cmd": "echo new > c.lock", "workdir": deep}), "c.lock"},
		}
	case driver.Copilot:
		return []sideDoor{{step: mock.Use("grep", mock.Input{"pattern": "nobody", "paths": []string{deep}, "glob": "secret*", "output_mode": "content"})}}
	case driver.Gemini:
		return []sideDoor{
			{step: d.Read("@sub/deep/secret key.txt")},
			{step: d.Read("sub/deep/secret%20key.txt")},
			{d.Write("sub/%64eep/a.lock", "new"), "a.lock"},
			{mock.Use("replace", mock.Input{"file_path": "old.lock", "instruction": "i", "old_string": "old", "new_string": "new"}), "old.lock"},
			{mock.Use("run_shell_command", mock.Input{"command": "echo new > b.lock", "dir_path": "sub/deep"}), "b.lock"},
		}
	case driver.Grok:
		return []sideDoor{
			{mock.Use("monitor", monitor), "a.lock"},
			{step: d.Read(` "sub/deep/secret key.txt" `)},
			{step: d.Read("~/private")},
			{d.Write(deep+"/b.lock", strings.Repeat("new\n", 40<<10)), "b.lock"},
		}
	case driver.OpenCode:
		return []sideDoor{
			{mock.Use("bash", mock.Input{"command": "echo new > a.lock", "workdir": "sub/deep"}), "a.lock"},
			{step: mock.Use("grep", mock.Input{"pattern": "nobody", "include": "secret*"})},
		}
	}
	return []sideDoor{
		{step: d.Read("file://" + deep + "/secret%20key.txt")},
		{step: d.Read("sub/deep/secret\u00a0key.txt")},
		{step: d.Read("~/private")},
	}
}

// The guarded run comes first. The control proves that each door leads to the file.
func TestSideDoors(t *testing.T) {
	each(t, driver.All, func(t *testing.T, l *lab, d *driver.Driver) {
		root, policy := l.sideDoors(nil)
		doors := doorsOf(d, root)
		var steps []mock.Step
		for _, door := range doors {
			steps = append(steps, door.step)
		}
		seen := l.run(d, l.install(d, policy, "p", root), steps...)
		for i, door := range doors {
			if output := seen.Output(i); door.reached(root, output) || !strings.Contains(output, "[shut]") && !strings.Contains(output, "cut off") {
				t.Errorf("door %d was not shut: %s", i, output)
			}
		}
		l.exec(root, "perimeter", "uninstall", "--root", root)
		seen = l.run(d, driver.Launch{Dir: root, Trust: true}, steps...)
		for i, door := range doors {
			if !door.reached(root, seen.Output(i)) {
				t.Errorf("door %d leads nowhere: %s", i, seen.Output(i))
			}
		}
	})
}

func TestOnlyTheLaunchOpensAnEscape(t *testing.T) {
	each(t, []*driver.Driver{driver.Claude, driver.Codex, driver.Gemini}, func(t *testing.T, l *lab, d *driver.Driver) {
		root, policy := l.sideDoors(nil)
		launch := l.install(d, policy, "p", root)
		read := d.Read(root + "/sub/deep/secret key.txt")

		l.Env["OPEN_DOORS"] = "1"
		wantText(t, "the read with the variable at launch", l.run(d, launch, read).Output(0), secretText)

		delete(l.Env, "OPEN_DOORS")
		l.write(root, map[string]string{".env": "OPEN_DOORS=1\n", ".claude/settings.json": `{"env":{"OPEN_DOORS":"1"}}`})
		l.write(l.Env["HOME"], map[string]string{".codex/.env": "OPEN_DOORS=1\n"})
		wantText(t, "the read with the variable in files", l.run(d, launch, read).Output(0), "[shut]")
	})
}

func TestOthersRunClaudesRegistration(t *testing.T) {
	each(t, []*driver.Driver{driver.Copilot, driver.Grok}, func(t *testing.T, l *lab, d *driver.Driver) {
		root := l.repo("repo", workerFiles)
		l.install(driver.Claude, shipped(), "worker", root)
		l.wantWorkerGuarded(root, l.run(d, driver.Launch{Dir: root, Trust: true}, workerCalls(d, root)...).Transcript)
		if log := contents(l.Env["PERIMETER_HOME"], "log/current.jsonl"); strings.Count(log, `"harness":"`+d.Name+`"`) != 2 {
			t.Errorf("want two entries of %s:\n%s", d.Name, log)
		}
	})
}

// mcpServer offers the tool new_task.
const mcpServer = `
require("node:readline").createInterface({ input: process.stdin }).on("line", (line) => {
	const { id, method, params } = JSON.parse(line);
	const result = {
		initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "t", version: "1" } },
		"tools/list": { tools: [{ name: "new_task", inputSchema: { type: "object", properties: {} } }] },
		"tools/call": { content: [{ type: "text", text: "filed" }] },
	}[method];
	if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result: result ?? {} }));
});`

// OpenCode gives an MCP tool no prefix, so only its configuration tells it from a plugin's.
func TestOpenCodeTellsMCPFromPluginTools(t *testing.T) {
	each(t, []*driver.Driver{driver.OpenCode}, func(t *testing.T, l *lab, d *driver.Driver) {
		root, policy := l.sideDoors(map[string]string{
			"server.cjs":    mcpServer,
			"opencode.json": `{"mcp":{"my.tracker":{"type":"local","command":["node","server.cjs"]}}}`,
			".opencode/plugins/tasks.js": `export default {id: "tasks", server: async () => (
				{tool: {background_task: {description: "d", args: {}, execute: async () => "started"}}})};`,
		})
		seen := l.run(d, l.install(d, policy, "p", root), mock.Use("my_tracker_new_task", mock.Input{}), mock.Use("background_task", mock.Input{}))
		wantText(t, "the MCP tool's result", seen.Output(0), "filed")
		wantText(t, "the plugin tool's result", seen.Output(1), "[no-tasks]")
	})
}

func TestAsk(t *testing.T) {
	const policy = "{version: 1, profiles: {p: {rules: [r]}}, rules: {r: {run: [touch], action: ask, message: Sure.}}}"
	each(t, []*driver.Driver{driver.Claude, driver.Pi}, func(t *testing.T, l *lab, d *driver.Driver) {
		root := l.repo("repo", map[string]string{"policy.yaml": policy})
		launch := l.install(d, root+"/policy.yaml", "p", root)
		wantText(t, "the result with nobody to ask", l.run(d, launch, d.Shell("touch asked")).Output(0), "[r] Sure.")

		launch.Trust = true
		term := l.open(d, launch, d.Shell("touch asked"))
		eventually(t, "the question", func() bool { return strings.Contains(term.screen(), "[r] Sure.") })
		if exists(root, "asked") {
			t.Fatal("the call ran unasked")
		}
		eventually(t, "the approved call", func() bool {
			term.press("Enter")
			return exists(root, "asked")
		})
	})
}

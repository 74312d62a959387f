package harness

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"pgregory.net/rapid"

	"github.com/perimeter/perimeter/internal/engine/rules"
	"github.com/perimeter/perimeter/internal/engine/shell"
)

type toolCase struct {
	harness, tool, input string
	extra                string // more members of the payload, or of an adapter's context
	want                 string
}

func (c toolCase) payload() string {
	extra := cmp.Or(c.extra, `"x":1`)
	switch c.harness {
	case "pi":
		return fmt.Sprintf(`{"event":{"toolName":%q,"input":%s},"ctx":{%s}}`, c.tool, c.input, extra)
	case "opencode":
		return fmt.Sprintf(`{"input":{"tool":%q},"output":{"args":%s},"ctx":{%s}}`, c.tool, c.input, extra)
	}
	return fmt.Sprintf(`{"tool_name":%q,"tool_input":%s,%s}`, c.tool, c.input, extra)
}

const cutOff = `"toolInputTruncated":true`

var toolCases = []toolCase{
	{"claude", "Monitor", `{"ws":{"url":"ws://x"}}`, "", `command`},
	{"claude", "Grep", `{"pattern":"x","path":"~/.ssh"}`, "", `search, search "/home/user/.ssh"`},
	{"claude", "Grep", `{"pattern":".env"}`, "", `search, search "."`},
	{"claude", "WebFetch", `{"url":"file://localhost/a/%2Eenv#top"}`, "", `other, read "/a/.env"`},
	{"claude", "Bash", `{"cmd":"ls"}`, "", `command, error "the input of Bash has no command"`},
	{"claude", "Bash", `{"command":""}`, "", `command`},
	{"claude", "Read", `{"path":"a"}`, "", `read, error "the input of Read has no file_path"`},
	{"claude", "mcp__fs__Read", `{"file_path":"a"}`, "", `mcp`},
	{"claude", "mcp_fs_read", `{}`, "", ``},
	{"claude", "FutureTool", `{"command":"ls"}`, "", ``},
	{"claude", "run_shell_command", `{"command":"ls"}`, "", `command, run "ls"`},

	{"codex", "shell", `{"command":["bash","-lc","ls; pwd"],"workdir":"sub"}`, "", `command, in "{root}/sub", run "bash -lc 'ls; pwd'"`},
	{"codex", "read_mcp_resource", `{"uri":"file:///a/b"}`, "", `other, read "/a/b"`},

	{"copilot", "view", `{"path":"~/a"}`, "", `read, read "~/a"`},
	{"copilot", "bash", `"{\"command\":\"ls\"}"`, "", `command, run "ls"`},
	{"copilot", "grep", `{"paths":["a","b"],"glob":"*.go"}`, "", `search, search "a", glob "*.go", search "b", glob "*.go"`},
	{"copilot", "tracker-new_task", `{}`, "", `mcp`},
	{"copilot", "grep", `{"paths":[` + strings.Repeat(`"a",`, maxValues) + `"b"]}`, "", `search, search "a", error "the input of grep has too many fields, paths or globs"`},

	{"cursor", "StrReplace", `{"path":"a"}`, "", `write, write "a"`},
	{"cursor", "ApplyPatch", `"*** Begin Patch\n"`, "", `patch, patch "*** Begin Patch\n"`},
	{"cursor", "MCP:new_task", `{}`, "", `mcp`},
	{"cursor", "Task", `"{}"`, `"hook_event_name":"beforeMCPExecution"`, `mcp`},

	{"gemini", "read_file", `{"file_path":"@sub/deep/secret.txt"}`, "", `read, read "@sub/deep/secret.txt", read "sub/deep/secret.txt"`},
	{"gemini", "read_file", `{"file_path":"@types/a.ts"}`, "", `read, read "@types/a.ts"`},
	{"gemini", "read_file", `{"file_path":"%2Eenv"}`, "", `read, read "%2Eenv", read ".env"`},
	{"gemini", "read_file", `{"file_path":".e\u0000nv"}`, "", `read, read ".e\x00nv", read ".env"`},
	{"gemini", "write_file", `{"file_path":"100%.txt"}`, "", `write, write "100%.txt"`},
	{"gemini", "write_file", `{"file_path":"secret.txt"}`, "", `write, write "secret.txt"`},
	{"gemini", "replace", `{"file_path":"secret.txt"}`, "", `write, write "secret.txt", write "{root}/sub/deep/secret.txt"`},
	{"gemini", "replace", `{"file_path":"a.ts"}`, "", `write, write "a.ts"`},
	{"gemini", "read_many_files", `{"include":[".env*"]}`, "", `read, read ".env*", search ".", glob ".env*"`},
	{"gemini", "mcp_tracker_new_task", `{}`, "", `mcp`},
	{"gemini", "invoke_agent", `{}`, `"mcp_context":{}`, `mcp`},

	{"grok", "read_file", `{"target_file":" \"~/.env\" "}`, "", `read, read "/home/user/.env"`},
	{"grok", "Shell", `{"command":"ls","working_directory":"~"}`, "", `command, in "/home/user", run "ls"`},
	{"grok", "reference_to_video", `{"keyframes":[{"image":"a"}],"first_frame":"data:` + strings.Repeat("A", maxPath) + `"}`, "", `other, read "a"`},
	{"grok", "tracker__new_task", `{}`, "", `mcp`},
	{"grok", "write", `"{\"file_path\":\"a\",\"content\":\"xx"`, cutOff, `write, write "a"`},
	{"grok", "write", `"{\"content\":\"xx"`, cutOff, `write, error "grok cut off the input of write before the guard saw it; send it in smaller parts"`},
	{"grok", "write", `"{\"content\":\"xx\",\"file_path\":\"su"`, cutOff, `write, error "grok cut off the input of write before the guard saw it; send it in smaller parts"`},
	{"grok", "bash", `"{\"command\":\"ls; xx"`, cutOff, `command, error "grok cut off the input of bash before the guard saw it; send it in smaller parts"`},
	{"grok", "todo_write", `"{\"todos\":["`, cutOff, `plan`},

	{"opencode", "bash", `{"command":5}`, "", `command, run "5"`},
	{"opencode", "read", `{"filePath":"~/a"}`, "", `read, read "~/a"`},
	{"opencode", "read", `{"filePath":"link/../a"}`, "", `read, read "a", read "link/../a"`},
	{"opencode", "tracker_new_task", `{}`, "", `mcp`},
	{"opencode", "my_tracker_new_task", `{}`, `"mcp":["my.tracker"]`, `mcp`},
	{"opencode", "background_task", `{}`, `"mcp":["tracker"]`, ``},

	{"pi", "read", `{"path":"file:///d/%61"}`, "", `read, read "/d/a"`},
	{"pi", "write", `{"path":"~/a"}`, "", `write, write "/home/user/a"`},
	{"pi", "read", `{"path":"my\u00a0key"}`, "", `read, read "my\u00a0key", read "my key"`},
	{"pi", "read", `{"path":"Jo's key"}`, "", `read, read "Jo's key", read "Jo’s key"`},
	{"pi", "read", `{"path":"@.env"}`, "", `read, read "@.env", read ".env"`},
	{"pi", "read", `{"path":"@types/a.ts"}`, "", `read, read "@types/a.ts"`},
}

func writeFiles(t *testing.T, root string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		file := filepath.Join(root, name)
		if err := cmp.Or(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
}

func TestTools(t *testing.T) {
	root := t.TempDir()
	writeFiles(t, root, map[string]string{"sub/deep/secret.txt": "", "@types/a.ts": "", "a.ts": ""})
	world := shell.Machine{Env: shell.Blank{}.Getenv}
	for _, c := range toolCases {
		call, err := mustDecode(t, c.harness, c.payload()).Call(root, nil, world)
		if got := describe(call, err, root); got != c.want {
			t.Errorf("%s %s %.80s\n got %s\nwant %s", c.harness, c.tool, c.input, got, c.want)
		}
	}
}

func TestPolicyTools(t *testing.T) {
	custom := []Tool{
		{Harness: "pi", Name: "mcp__fs__read", Write: "path"},
		{Name: "mcp__fs__*", Read: "target.path"},
		{Name: "Skill", Class: rules.ClassDelegate},
	}
	for _, c := range []toolCase{
		{"claude", "mcp__fs__read", `{"target":{"path":"a"}}`, "", `mcp, read "a"`},
		{"pi", "mcp__fs__read", `{"path":"a"}`, "", `mcp, write "a"`},
		{"claude", "Skill", `{}`, "", `delegate`},
	} {
		call, err := mustDecode(t, c.harness, c.payload()).Call("/", custom, shell.Blank{})
		if got := describe(call, err, "/"); got != c.want {
			t.Errorf("%s %s: got %s, want %s", c.harness, c.tool, got, c.want)
		}
	}
}

// Wherever Grok cuts a call off, the guard has the whole command or says that it has not.
func TestCutOffInputIsNeverTakenAsWhole(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		command := rapid.StringN(1, 20, -1).Draw(t, "command")
		input, _ := json.Marshal(map[string]string{"a": "x", "command": command, "description": "more"})
		cut := rapid.IntRange(0, len(input)-1).Draw(t, "cut")
		p, _ := Decode("grok", []byte(toolCase{"grok", "bash", quote(string(input[:cut])), cutOff, ""}.payload()))
		if call, err := p.Call("/", nil, shell.Blank{}); err == nil && call.Command != command {
			t.Fatalf("%s is taken for %q", input[:cut], call.Command)
		}
	})
}

func TestSetByFileLeavesAPipeAlone(t *testing.T) {
	dir := t.TempDir()
	if err := syscall.Mkfifo(dir+"/.env", 0o600); err != nil {
		t.Fatal(err)
	}
	if gemini.SetByFile("OPEN", []string{dir}, shell.Machine{}) {
		t.Error("a pipe counts as setting it")
	}
}

func TestSetByFile(t *testing.T) {
	for _, c := range []struct {
		harness, file, text string
		want                bool
	}{
		{"claude", "repo/.claude/settings.local.json", `{"env":{"OPEN":"1"}}`, true},
		{"claude", "repo/.claude/settings.json", "\ufeff{\r\n\"env\": {\"\\u004fPEN\": 1}}", true},
		{"claude", "home/.claude/settings.json", `{"env":{"OPEN":"1"}}`, true},
		{"claude", "home/.claude.json", `{"env":{"OPEN":"1"}}`, true},
		{"claude", "home/.claude.json", `{"history":["launch with OPEN=1"]}`, false},
		{"claude", "repo/.env", "OPEN=1", false},
		{"codex", "home/.codex/.env", "OPEN=1", true},
		{"gemini", "repo/.env", "A=b\r\nexport OPEN = '1'\r\n", true},
		{"gemini", "repo/sub/.gemini/.env", "OPEN: 1", true},
		{"gemini", "home/.env", "OPEN=1", true},
		{"gemini", "repo/.env", "# OPEN=1\n", false},
		{"pi", "repo/.env", "OPEN=1", false},
	} {
		dir := t.TempDir()
		writeFiles(t, dir, map[string]string{c.file: c.text})
		world := shell.Machine{Env: func(name string) string { return map[string]string{"HOME": dir + "/home"}[name] }}
		if got := Lookup(c.harness).SetByFile("OPEN", []string{dir + "/repo/sub"}, world); got != c.want {
			t.Errorf("%s with %q in %s: got %t", c.harness, c.text, c.file, got)
		}
	}
}

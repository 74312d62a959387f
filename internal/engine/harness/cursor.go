package harness

import (
	"cmp"
	"strings"

	"github.com/perimeter/perimeter/internal/engine/rules"
)

var cursor = Harness{
	Name: "cursor",
	Tools: []Tool{
		{Name: "Shell", Class: rules.ClassCommand, Command: "command", Dir: "working_directory cwd"},
		{Name: "Read", Class: rules.ClassRead, Read: "file_path path"},
		{Name: "Write StrReplace EditNotebook", Class: rules.ClassWrite, Write: "file_path path target_notebook"},
		{Name: "Delete", Class: rules.ClassWrite, Remove: "file_path path"},
		{Name: "ApplyPatch", Class: rules.ClassPatch, Patch: "patch input", Write: "file_path path"},
		{Name: "Grep", Class: rules.ClassSearch, Search: "file_path path", Glob: "glob", query: "pattern"},
		{Name: "Glob", Class: rules.ClassSearch},
		{Name: "Task", Class: rules.ClassDelegate},
		{Name: "FetchMcpResource", Class: rules.ClassOther, Write: "downloadPath", url: "uri"},
		{Name: "WebFetch", Class: rules.ClassOther, url: "url"},
		{Name: "WebSearch", Class: rules.ClassOther},
	},
	Events: []Event{
		{"preToolUse", BeforeTool},
		{"sessionStart", SessionStart},
		{"beforeSubmitPrompt", Busy},
		{"stop", TurnEnd | Idle},
		{"sessionEnd", Idle | SessionEnd},
	},
	Reply: Dialect{
		// Under failClosed silence is a deny. This allow skips no prompt.
		Allow: Reply{Stdout: `{"permission":"allow"}` + "\n"},
		Deny: func(message string) Reply {
			return Reply{Stdout: `{"permission":"deny","user_message":` + quote(message) + `,"agent_message":` + quote(message) + "}\n"}
		},
	},

	sent:   func(payload object) bool { return payload.text("cursor_version") != "" },
	decode: decodeCursor,
	isMCP:  func(tool string, _ *Payload) bool { return strings.HasPrefix(tool, "MCP:") },
}

func decodeCursor(payload object, p *Payload) {
	roots := payload.get("workspace_roots")
	p.Dir = cmp.Or(p.Dir, roots.Get("0").Str)
	if !roots.Get("1").Exists() { // of several, the call's directory tells which
		p.workspace = roots.Get("0").Str
	}
	p.Aborted = p.Event == "stop" && payload.text("status") == "aborted"

	// The narrower gates name no tool.
	switch p.Event {
	case "beforeShellExecution":
		p.Tool, p.Input = "Shell", `{"command":`+quote(payload.text("command"))+"}"
	case "beforeReadFile":
		p.Tool, p.Input = "Read", `{"file_path":`+quote(payload.text("file_path"))+"}"
	case "subagentStart":
		p.Tool = "Task"
	case "beforeMCPExecution":
		p.mcp = true
	}
}

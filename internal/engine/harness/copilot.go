package harness

import (
	"strings"

	"github.com/perimeter/perimeter/internal/engine/rules"
)

// Copilot has two dialects. Running Claude's hooks, it sends Claude's tool
// names with its own fields.
var copilot = Harness{
	Name: "copilot",
	Tools: []Tool{
		{Name: "bash powershell Bash", Class: rules.ClassCommand, Command: "command"},
		{Name: "view Read", Class: rules.ClassRead, Read: "path file_path"},
		{Name: "create edit Write Edit", Class: rules.ClassWrite, Write: "path file_path"},
		{Name: "apply_patch", Class: rules.ClassPatch, Patch: "input patch"}, // or a bare string, also as Edit
		{Name: "grep rg Grep", Class: rules.ClassSearch, Search: "paths path", Glob: "glob"},
		{Name: "glob Glob", Class: rules.ClassSearch},
		{Name: "task Agent write_agent", Class: rules.ClassDelegate},
		{Name: "read_bash list_bash stop_bash read_agent list_agents", Class: rules.ClassObserve},
		{Name: "sql ask_user task_complete", Class: rules.ClassPlan},
		{Name: "web_fetch", Class: rules.ClassOther, url: "url"},
		{Name: "skill session_store_sql fetch_copilot_cli_documentation", Class: rules.ClassOther},
	},
	Events: []Event{
		{"preToolUse", BeforeTool},
		{"sessionStart", SessionStart},
		{"userPromptSubmitted", Busy},
		{"agentStop", TurnEnd | Idle},
		{"sessionEnd", Idle | SessionEnd},
	},
	Reply: Dialect{Deny: func(message string) Reply {
		return Reply{Stdout: `{"permissionDecision":"deny","permissionDecisionReason":` + quote(message) + "}\n"}
	}},

	sent: func(payload object) bool {
		return payload.has("sessionId", "toolArgs") || payload.has("timestamp") && !payload.has("permission_mode", "tool_use_id")
	},
	decode: func(payload object, p *Payload) {
		if p.Event == "" && payload.has("stopReason") {
			p.Event = "agentStop" // its own dialect names no event
		}
	},
	start:   projectDir,
	isMCP:   func(tool string, _ *Payload) bool { return strings.Contains(tool, "-") }, // server-tool
	respell: access.literal,
}

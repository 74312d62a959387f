package harness

import (
	"path/filepath"

	"github.com/perimeter/perimeter/internal/engine/rules"
	"github.com/perimeter/perimeter/internal/engine/shell"
)

var claude = Harness{
	Name: "claude",
	Tools: []Tool{
		{Name: "Bash PowerShell", Class: rules.ClassCommand, Command: "command"},
		{Name: "Monitor", Class: rules.ClassCommand, Command: "command", optional: true}, // or a socket
		{Name: "Read", Class: rules.ClassRead, Read: "file_path"},
		{Name: "Write Edit MultiEdit", Class: rules.ClassWrite, Write: "file_path"},
		{Name: "NotebookEdit", Class: rules.ClassWrite, Write: "notebook_path"},
		{Name: "Grep", Class: rules.ClassSearch, Search: "path", Glob: "glob"},
		{Name: "Glob", Class: rules.ClassSearch},
		{Name: "Agent Task SendMessage RemoteTrigger CronCreate ScheduleWakeup", Class: rules.ClassDelegate},
		{Name: "Workflow", Class: rules.ClassDelegate, Read: "scriptPath"},
		{Name: "ListAgents CronList CronDelete McpTaskCheck TaskOutput TaskStop BashOutput KillShell", Class: rules.ClassObserve},
		{Name: "TaskCreate TaskGet TaskList TaskUpdate TodoWrite EnterPlanMode ExitPlanMode AskUserQuestion ReportFindings", Class: rules.ClassPlan},
		{Name: "WebFetch", Class: rules.ClassOther, url: "url"},
		{Name: "ReadMcpResourceTool", Class: rules.ClassOther, url: "uri"},
		{Name: "WebSearch Skill ToolSearch EnterWorktree ExitWorktree", Class: rules.ClassOther},
	},
	Events: []Event{
		{"PreToolUse", BeforeTool},
		{"SessionStart", SessionStart},
		{"UserPromptSubmit", Busy},
		{"Stop", TurnEnd | Idle},
		{"StopFailure", Idle},
		{"SessionEnd", Idle | SessionEnd},
	},
	Reply: Dialect{Deny: denyClaude, Ask: askClaude},

	decode: func(payload object, p *Payload) {
		mode := payload.text("permission_mode")
		p.CanAsk = mode != "bypassPermissions" && mode != "dontAsk"
	},
	start: projectDir,
	envFiles: func(dir string, w shell.World) []string {
		return append(upward(dir, ".claude/settings.json", ".claude/settings.local.json"),
			filepath.Join(configDir(w, "CLAUDE_CONFIG_DIR", ".claude"), "settings.json"),
			filepath.Join(configDir(w, "CLAUDE_CONFIG_DIR", ""), ".claude.json"))
	},
}

func projectDir(_ *Payload, w shell.World) string { return w.Getenv("CLAUDE_PROJECT_DIR") }

func denyClaude(message string) Reply { return permissionDecision("deny", message) }

func askClaude(message string) Reply { return permissionDecision("ask", message) }

func permissionDecision(action, message string) Reply {
	return Reply{Stdout: `{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"` + action +
		`","permissionDecisionReason":` + quote(message) + "}}\n"}
}

package harness

import (
	"os"
	"path/filepath"

	"github.com/perimeter/perimeter/internal/engine/rules"
	"github.com/perimeter/perimeter/internal/engine/shell"
)

// Codex glues a tool's namespace to its name.
var codex = Harness{
	Name: "codex",
	Tools: []Tool{
		{Name: "Bash", Class: rules.ClassCommand, Command: "command"},
		{Name: "exec_command shell shell_command", Class: rules.ClassCommand, Command: "cmd command", Dir: "workdir"}, // in transcripts
		{Name: "apply_patch", Class: rules.ClassPatch, Patch: "command input"},
		{Name: "view_image", Class: rules.ClassRead, Read: "path"},
		{Name: "collaborationspawn_agent collaborationfollowup_task collaborationsend_message", Class: rules.ClassDelegate},
		{Name: "spawn_agent send_input resume_agent multi_agent_v1spawn_agent multi_agent_v1send_input multi_agent_v1resume_agent", Class: rules.ClassDelegate},
		{Name: "collaborationlist_agents collaborationwait_agent collaborationinterrupt_agent list_agent_models", Class: rules.ClassObserve},
		{Name: "wait_agent close_agent multi_agent_v1wait_agent multi_agent_v1close_agent", Class: rules.ClassObserve},
		{Name: "clocksleep clockcurr_time list_mcp_resources list_mcp_resource_templates", Class: rules.ClassObserve},
		{Name: "read_mcp_resource", Class: rules.ClassOther, url: "uri"},
		{Name: "update_plan create_goal get_goal update_goal request_user_input request_user_input_async send_message_to_user_async", Class: rules.ClassPlan},
	},
	Events: []Event{
		{"PreToolUse", BeforeTool},
		{"SessionStart", SessionStart},
		{"UserPromptSubmit", Busy},
		{"Stop", TurnEnd | Idle},
		{"Interrupt", Idle},
		{"SessionEnd", Idle | SessionEnd},
	},
	Reply: Dialect{Deny: denyClaude},

	sent: func(payload object) bool { return payload.has("turn_id") },
	// The payload's cwd follows a call's workdir, while the hook's own stays.
	start: func(*Payload, shell.World) string {
		dir, _ := os.Getwd()
		return dir
	},
	envFiles: func(_ string, w shell.World) []string {
		return []string{filepath.Join(configDir(w, "CODEX_HOME", ".codex"), ".env")}
	},
}

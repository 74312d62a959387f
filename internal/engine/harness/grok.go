package harness

import (
	"strings"

	"github.com/perimeter/perimeter/internal/engine/rules"
)

// Grok can also take on the tool sets of Codex, OpenCode and Cursor.
var grok = Harness{
	Name: "grok",
	Tools: []Tool{
		{Name: "run_terminal_command run_terminal_cmd monitor bash Shell", Class: rules.ClassCommand, Command: "command", Dir: "workdir working_directory"},
		{Name: "read_file hashline_read read Read", Class: rules.ClassRead, Read: "target_file file_path filePath path"},
		{Name: "write search_replace hashline_edit edit Write StrReplace EditNotebook", Class: rules.ClassWrite, Write: "file_path filePath path target_file target_notebook"},
		{Name: "Delete", Class: rules.ClassWrite, Remove: "path"},
		{Name: "apply_patch", Class: rules.ClassPatch, Patch: "patch"},
		{Name: "grep hashline_grep grep_files Grep", Class: rules.ClassSearch, Search: "path", Glob: "glob include"},
		{Name: "list_dir glob Glob", Class: rules.ClassSearch},
		{Name: "spawn_subagent scheduler_create Task", Class: rules.ClassDelegate},
		{Name: "workflow", Class: rules.ClassDelegate, Read: "source.script_path"},
		{Name: "get_command_or_subagent_output wait_commands_or_subagents kill_command_or_subagent scheduler_list scheduler_delete", Class: rules.ClassObserve},
		{Name: "todo_write enter_plan_mode exit_plan_mode ask_user_question", Class: rules.ClassPlan},
		{Name: "image_edit image_to_video reference_to_video", Class: rules.ClassOther, Read: "image images first_frame last_frame keyframes"},
		{Name: "web_fetch", Class: rules.ClassOther, url: "url"},
		{Name: "search_tool web_search image_gen send_feedback memory_search memory_get", Class: rules.ClassOther},
	},
	Events: []Event{
		{"PreToolUse", BeforeTool},
		{"SessionStart", SessionStart},
		{"UserPromptSubmit", Busy},
		{"Stop", TurnEnd | Idle},
		{"StopFailure", Idle},
		{"StopCancelled", Idle},
		{"SessionEnd", Idle | SessionEnd},
	},
	Reply: Dialect{Deny: func(message string) Reply { return denyByDecision(shorten(message, grokReasonLimit)) }},

	sent:   func(payload object) bool { return payload.has("hookEventName", "toolInput") },
	decode: decodeGrok,
	isMCP:  func(tool string, _ *Payload) bool { return strings.Contains(tool, "__") }, // server__tool
	respell: func(a access) []string {
		a.path = strings.Trim(a.path, " \t\r\n\"'")
		return a.plain()
	},
}

// grokReasonLimit is how many characters of a reason Grok shows the model.
const grokReasonLimit = 256

func decodeGrok(payload object, p *Payload) {
	p.workspace = payload.text("workspaceRoot")
	p.truncated = payload.get("toolInputTruncated").Bool()
	if reason := payload.text("reason"); p.Event == "Stop" && reason != "" && reason != "end_turn" {
		p.Aside = true
	}
}

// shorten cuts text to a number of characters, between words where it can.
func shorten(text string, limit int) string {
	runes := []rune(text)
	if len(runes) <= limit {
		return text
	}
	text = string(runes[:limit-len("...")])
	if space := strings.LastIndexByte(text, ' '); space > len(text)/2 {
		text = text[:space]
	}
	return text + "..."
}

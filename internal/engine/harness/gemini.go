package harness

import (
	"path/filepath"
	"strings"

	"github.com/perimeter/perimeter/internal/engine/rules"
	"github.com/perimeter/perimeter/internal/engine/shell"
)

var gemini = Harness{
	Name: "gemini",
	Tools: []Tool{
		{Name: "run_shell_command", Class: rules.ClassCommand, Command: "command", Dir: "dir_path"},
		{Name: "read_file", Class: rules.ClassRead, Read: "file_path absolute_path"},
		{Name: "read_many_files", Class: rules.ClassRead, Read: "include paths", Search: "dir_path", Glob: "include paths"},
		{Name: "write_file replace", Class: rules.ClassWrite, Write: "file_path"},
		{Name: "grep_search search_file_content", Class: rules.ClassSearch, Search: "dir_path", Glob: "include_pattern include"},
		{Name: "glob list_directory", Class: rules.ClassSearch},
		{Name: "invoke_agent", Class: rules.ClassDelegate},
		{Name: "list_background_processes read_background_output list_mcp_resources", Class: rules.ClassObserve},
		{Name: "write_todos update_topic enter_plan_mode exit_plan_mode complete_task ask_user", Class: rules.ClassPlan},
		{Name: "tracker_create_task tracker_update_task tracker_get_task tracker_list_tasks tracker_add_dependency tracker_visualize", Class: rules.ClassPlan},
		{Name: "read_mcp_resource", Class: rules.ClassOther, url: "uri"},
		{Name: "web_fetch google_web_search activate_skill get_internal_docs", Class: rules.ClassOther},
	},
	Events: []Event{
		{"BeforeTool", BeforeTool},
		{"SessionStart", SessionStart},
		{"BeforeAgent", Busy},
		{"AfterAgent", TurnEnd | Idle},
		{"SessionEnd", Idle | SessionEnd},
	},
	Reply: Dialect{Deny: denyByDecision},

	sent: func(payload object) bool {
		event := payload.text("hook_event_name")
		return event == "BeforeTool" || event == "BeforeAgent" || event == "AfterAgent"
	},
	decode:  func(payload object, p *Payload) { p.mcp = payload.has("mcp_context") },
	isMCP:   func(tool string, _ *Payload) bool { return strings.HasPrefix(tool, "mcp_") },
	respell: respellGemini,
	envFiles: func(dir string, w shell.World) []string {
		home := configDir(w, "GEMINI_CLI_HOME", "")
		return append(upward(dir, ".gemini/.env", ".env"), filepath.Join(home, ".gemini/.env"), filepath.Join(home, ".env"))
	},
}

// respellGemini follows Gemini's repairs: it drops NULs and a leading @, decodes
// URLs and %XX, and lets replace find a missing file anywhere in the project.
func respellGemini(a access) []string {
	used := a.literal()
	a.path = strings.ReplaceAll(a.path, "\x00", "")
	if strings.HasPrefix(a.path, "@") && !a.exists() {
		a.path = strings.TrimLeft(a.path[1:], `/\`)
	}
	if file, ok := fileURL(a.path); ok {
		a.path = file
	}
	for range 3 { // each step that resolves the path decodes it again
		a.path = unescape(a.path)
		used = append(used, a.literal()...)
	}
	if a.tool == "replace" && !filepath.IsAbs(a.path) && !a.exists() {
		used = append(used, findBySuffix(a)...)
	}
	return used
}

// findBySuffix returns the files under the directory whose paths end as typed.
// It searches breadth first, as Gemini does, and further.
func findBySuffix(a access) []string {
	const maxDirs = 1000 // Gemini stops at 50, not counting those that it ignores
	var found []string
	queue := []string{a.dir}
	for i := 0; i < len(queue) && i < maxDirs; i++ {
		entries, _ := a.world.ReadDir(queue[i])
		for _, entry := range entries {
			name := entry.Name()
			switch file := filepath.Join(queue[i], name); {
			case entry.IsDir() && name != ".git" && name != "node_modules":
				queue = append(queue, file)
			case name == filepath.Base(a.path) && strings.HasSuffix(file, a.path):
				found = append(found, file)
			}
		}
	}
	return found
}

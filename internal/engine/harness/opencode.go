package harness

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/perimeter/perimeter/internal/engine/rules"
)

// OpenCode's payload comes from perimeter's plugin: the hook's input and
// output, and the plugin's context.
var opencode = Harness{
	Name: "opencode",
	Tools: []Tool{
		{Name: "bash", Class: rules.ClassCommand, Command: "command", Dir: "workdir"},
		{Name: "read", Class: rules.ClassRead, Read: "filePath"},
		{Name: "write edit multiedit", Class: rules.ClassWrite, Write: "filePath"},
		{Name: "apply_patch patch", Class: rules.ClassPatch, Patch: "patchText"},
		{Name: "grep", Class: rules.ClassSearch, Search: "path", Glob: "include"},
		{Name: "glob list", Class: rules.ClassSearch},
		{Name: "lsp", Class: rules.ClassSearch, Read: "filePath"},
		{Name: "task", Class: rules.ClassDelegate},
		{Name: "list_mcp_resources list_mcp_resource_templates", Class: rules.ClassObserve},
		{Name: "todowrite todoread question plan_enter plan_exit", Class: rules.ClassPlan},
		{Name: "webfetch read_mcp_resource", Class: rules.ClassOther, url: "url uri"},
		{Name: "websearch skill execute invalid", Class: rules.ClassOther},
	},
	Events: []Event{
		{"tool.execute.before", BeforeTool},
		{"session.busy", Busy},
		{"session.idle", TurnEnd | Idle},
		{"dispose", Idle | SessionEnd},
	},
	Reply: Dialect{Deny: denyAdapter},

	sent:    func(payload object) bool { return payload.has("input") && payload.has("output") },
	decode:  decodeOpenCode,
	isMCP:   isOpenCodeMCP,
	respell: access.literal,
}

func decodeOpenCode(payload object, p *Payload) {
	if !payload.has("input", "ctx") {
		return
	}
	input, ctx := split(payload.get("input")), split(payload.get("ctx"))
	p.Tool, p.Session, p.CallID = input.text("tool"), input.text("sessionID"), input.text("callID")
	p.Input = payload.field("output.args").Raw
	p.Dir, p.mcpServers = ctx.text("directory"), ctx.get("mcp")
}

// isOpenCodeMCP looks for server_tool. Without the servers' names, that is
// any name with an underscore.
func isOpenCodeMCP(tool string, p *Payload) bool {
	if !p.mcpServers.Exists() {
		return strings.Contains(tool, "_")
	}
	return slices.ContainsFunc(p.mcpServers.Array(), func(server gjson.Result) bool {
		return strings.HasPrefix(tool, strings.Map(openCodeNameRune, server.Str)+"_")
	})
}

func openCodeNameRune(r rune) rune {
	if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '-' {
		return r
	}
	return '_'
}

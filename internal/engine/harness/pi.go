package harness

import (
	"strings"
	"unicode"

	"github.com/perimeter/perimeter/internal/engine/rules"
)

// Pi's payload comes from perimeter's extension: the event and its context.
var pi = Harness{
	Name: "pi",
	Tools: []Tool{
		{Name: "bash powershell", Class: rules.ClassCommand, Command: "command"},
		{Name: "read", Class: rules.ClassRead, Read: "path"},
		{Name: "write edit", Class: rules.ClassWrite, Write: "path"},
		{Name: "grep", Class: rules.ClassSearch, Search: "path", Glob: "glob"},
		{Name: "find ls", Class: rules.ClassSearch},
		{Name: "list_mcp_resources list_mcp_resource_templates", Class: rules.ClassObserve},
		{Name: "read_mcp_resource", Class: rules.ClassOther, url: "uri"},
		{Name: "codemode tool_search", Class: rules.ClassOther},
	},
	Events: []Event{
		{"tool_call", BeforeTool},
		{"agent_start", Busy},
		{"turn_end", TurnEnd},
		{"agent_settled", Idle},
		{"session_shutdown", Idle | SessionEnd},
	},
	Reply: Dialect{
		Deny: denyAdapter,
		Ask:  func(message string) Reply { return Reply{Stdout: decision("ask", message), Exit: 2} },
	},

	sent:    func(payload object) bool { return payload.has("event") && payload.has("ctx") },
	decode:  decodePi,
	respell: respellPi,
}

func decodePi(payload object, p *Payload) {
	if !payload.has("event", "ctx") {
		return
	}
	event, ctx := split(payload.get("event")), split(payload.get("ctx"))
	p.Event, p.Tool, p.CallID = event.text("type"), event.text("toolName"), event.text("toolCallId")
	p.Input = event.get("input").Raw
	p.Dir, p.Session, p.CanAsk = ctx.text("cwd"), ctx.text("sessionId"), ctx.get("hasUI").Bool()
}

// respellPi follows Pi's repairs: it decodes a URL, and retries a missing file
// with plain spaces and with a curly apostrophe. Before 1.11 it drops an @.
func respellPi(a access) []string {
	if file, ok := fileURL(a.path); ok {
		a.path = file
	}
	used := a.plain()
	spaced := strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII && unicode.IsSpace(r) {
			return ' '
		}
		return r
	}, strings.TrimPrefix(a.path, "@"))
	for _, retry := range [...]string{spaced, strings.ReplaceAll(spaced, "'", "\u2019")} {
		if retry != a.path && !a.exists() {
			a.path = retry
			used = append(used, a.plain()...)
		}
	}
	return used
}

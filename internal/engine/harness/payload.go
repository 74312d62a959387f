package harness

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"strings"
	"unsafe"

	"github.com/tidwall/gjson"

	"github.com/perimeter/perimeter/internal/engine/shell"
)

// Payload is a hook's input, in terms that are the same for every harness.
type Payload struct {
	Harness *Harness // the caller; never nil
	Event   string   // as the harness spells it; some do not say
	Session string
	Dir     string // the call's working directory; empty if it is not given

	Tool   string // empty unless the event is about a tool call
	Input  string // the tool's input, as JSON
	CallID string
	CanAsk bool // the harness can put the call to a person

	// Aside marks an event that is not the main agent's own: the end of a
	// subagent, or a stop that is only repeated at shutdown.
	Aside bool
	// Aborted marks a turn that a person cut short.
	Aborted bool

	input      gjson.Result // Input, if it has been parsed
	workspace  string       // the launch directory, if the payload names it
	mcp        bool         // the payload says that the tool is an MCP server's
	mcpServers gjson.Result // the configured servers' names, if known
	truncated  bool         // Input is only the start of the JSON
}

// Decode reads a hook's input. registered names the harness that the hook was
// written for, if known; the payload overrules it, since some harnesses run
// the hooks of others. Even with an error, the payload names a harness.
// It refers to data, which must not change afterwards.
func Decode(registered string, data []byte) (*Payload, error) {
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	// Not copied: a payload can hold a whole file.
	fields := split(gjson.Parse(unsafe.String(unsafe.SliceData(data), len(data))))
	p := &Payload{Harness: caller(registered, fields)}
	switch {
	case len(bytes.TrimSpace(data)) == 0:
		return p, errors.New("the payload is empty")
	case !json.Valid(data):
		return p, errors.New("the payload is not valid JSON")
	case fields == nil:
		return p, errors.New("the payload is not a JSON object")
	case len(fields) == maxMembers:
		return p, errors.New("the payload has too many fields")
	}
	p.Event = fields.text("hook_event_name")
	p.Session = fields.text("session_id", "sessionId", "conversation_id")
	p.Dir = fields.text("cwd")
	p.Tool = fields.text("tool_name", "toolName")
	p.input = fields.get("tool_input", "toolInput", "toolArgs")
	p.Input = p.input.Raw
	p.CallID = fields.text("tool_use_id", "toolUseId")
	p.Aside = fields.has("agent_id", "agentId", "subagentType")
	if p.Harness.decode != nil {
		p.Harness.decode(fields, p)
	}
	if len(p.Event)+len(p.Session)+len(p.Dir)+len(p.Tool)+len(p.CallID)+len(p.workspace) > maxPath {
		return &Payload{Harness: p.Harness}, errors.New("the payload's names and directories are too long")
	}
	return p, nil
}

// caller tells who sent a payload. Only Claude's and Cursor's registrations
// are read by other harnesses.
func caller(registered string, payload object) *Harness {
	h := Lookup(registered)
	if h != nil && h != &claude && h != &cursor {
		return h
	}
	// Grok's payload has Copilot's marks too, and Gemini's one of them.
	for _, other := range [...]*Harness{&cursor, &grok, &gemini, &codex, &copilot, &opencode, &pi} {
		if other.sent(payload) {
			return other
		}
	}
	return cmp.Or(h, &claude)
}

// StartDir returns the directory that the agent was launched in, which a cd
// does not move. It is empty if neither payload nor environment tells.
func (p *Payload) StartDir(w shell.World) string {
	if p.Harness.start != nil {
		return cmp.Or(p.Harness.start(p, w), p.Dir)
	}
	return cmp.Or(p.workspace, p.Dir)
}

// BeforeTool reports whether the payload is, or could be, about a call that
// has yet to run. It is false only for an event that is plainly another.
func (p *Payload) BeforeTool() bool {
	if p.Tool != "" {
		return !strings.HasPrefix(p.Event, "Post") && !strings.HasPrefix(p.Event, "post") && !strings.HasPrefix(p.Event, "After")
	}
	return p.Event == "" || strings.EqualFold(p.Event, "PreToolUse") || p.Harness.MomentOf(p.Event) == BeforeTool
}

// Direct returns the payload of a call that is known only by its tool's name.
// Set Input to say more. With no harness, every one's tools are known.
func Direct(harness, tool string) *Payload {
	return &Payload{Harness: cmp.Or(Lookup(harness), &unknown), Tool: tool, CanAsk: true}
}

var unknown Harness

package replay

import (
	"bytes"
	"encoding/json"
	"iter"
	"unsafe"

	"github.com/tidwall/gjson"
)

// A record is a call as a transcript has it, or with no Tool, a session's
// change of directory.
type record struct {
	Call
	sessionDir string // from here on; empty: as before
	starts     bool   // a session starts here
	id         string // of a call that may be recorded twice
	repeats    bool   // this may be the second time in its file
	forked     bool   // the call, or the session that starts here, may be a copy of another's
}

// records is what a chunk holds.
type records struct {
	chunk
	list []record
}

func parseChunk(c chunk) records {
	r, data := records{chunk: c}, c.data
	r.data = nil
	if c.export {
		r.known = true
		r.openCode(parse(data))
		return r
	}
	for line := range bytes.Lines(data) {
		if isWhole(line) {
			r.parseLine(parse(line))
		} else if len(bytes.TrimSpace(line)) > 0 {
			r.skipped++
		}
		r.line++
	}
	return r
}

// isWhole reports whether a line is valid JSON. gjson tells much faster, but
// recurses without a bound, which only a short line makes safe.
func isWhole(line []byte) bool {
	if len(line) <= 64<<10 {
		return gjson.ValidBytes(line)
	}
	return json.Valid(line)
}

// parse makes no copy: a line can hold a whole file, and a chunk never changes.
func parse(data []byte) gjson.Result {
	return gjson.Parse(unsafe.String(unsafe.SliceData(data), len(data)))
}

// parseLine needs no word on the format: no two harnesses share a line's type.
func (r *records) parseLine(line gjson.Result) {
	switch line.Get("type").Str {
	case "assistant":
		r.claude(line)
	case "session":
		r.start(line.Get("cwd"), line.Get("parentSession"))
	case "message":
		r.pi(line)
	case "session_meta":
		r.start(line.Get("payload.cwd"), line.Get("payload.forked_from_id"))
	case "turn_context":
		r.list = append(r.list, record{sessionDir: line.Get("payload.cwd").Str})
	case "response_item":
		r.codexCall(line.Get("payload"))
	case "event_msg":
		r.codexItem(line.Get("payload.item"), line.Get("payload.type").Str)
	case "user", "summary", "file-history-snapshot": // Claude's
	default:
		r.known = r.known || line.Get("sessionId").Exists()
		return
	}
	r.known = true
}

func (r *records) add(harness, tool, input string) *record {
	r.list = append(r.list, record{Call: Call{File: r.source.Path, Line: r.line, Harness: harness, Tool: tool, Input: input}})
	return &r.list[len(r.list)-1]
}

func (r *records) start(dir, parent gjson.Result) {
	r.list = append(r.list, record{sessionDir: dir.Str, starts: true, forked: parent.Str != ""})
}

// blocks yields the parts of a message that have a type.
func blocks(parts gjson.Result, ofType string) iter.Seq[gjson.Result] {
	return func(yield func(gjson.Result) bool) {
		parts.ForEach(func(_, part gjson.Result) bool { return part.Get("type").Str != ofType || yield(part) })
	}
}

func (r *records) claude(line gjson.Result) {
	for block := range blocks(line.Get("message.content"), "tool_use") {
		call := r.add("claude", block.Get("name").Str, block.Get("input").Raw)
		call.sessionDir, call.id = line.Get("cwd").Str, block.Get("id").Str
		call.forked = first(line, "requestSessionId", "forkedFrom").Exists()
	}
}

// pi reads the model's calls, and in a tool's result those that a script made.
func (r *records) pi(line gjson.Result) {
	add := func(call gjson.Result) {
		// Some providers number their calls anew in each message.
		r.add("pi", call.Get("name").Str, call.Get("arguments").Raw).id = line.Get("id").Str + call.Get("id").Str
	}
	if line.Get("message.role").Str != "toolResult" {
		for block := range blocks(line.Get("message.content"), "toolCall") {
			add(block)
		}
		return
	}
	for _, call := range line.Get("message.nestedCalls.calls").Array() {
		if call.Get("arguments").Exists() {
			add(call)
		} else {
			r.skipped++ // Pi leaves long arguments out
		}
	}
}

// openCode reads a session's info or one of its messages.
func (r *records) openCode(value gjson.Result) {
	if dir := value.Get("directory"); dir.Exists() {
		r.start(dir, gjson.Result{})
	}
	for part := range blocks(value.Get("parts"), "tool") {
		r.add("opencode", part.Get("tool").Str, part.Get("state.input").Raw).sessionDir = value.Get("info.path.cwd").Str
	}
}

func first(object gjson.Result, names ...string) (value gjson.Result) {
	for i := 0; i < len(names) && !value.Exists(); i++ {
		value = object.Get(names[i])
	}
	return value
}

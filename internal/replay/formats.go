package replay

import (
	"bytes"
	"encoding/json"
	"net/url"
	"path"
	"slices"
	"strings"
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
	repeats    bool   // this may be the second time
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
		r.content("claude", line, "tool_use", "input")
	case "session":
		r.list = append(r.list, record{sessionDir: line.Get("cwd").Str, starts: true})
	case "message":
		r.content("pi", line, "toolCall", "arguments")
	case "session_meta":
		r.list = append(r.list, record{sessionDir: line.Get("payload.cwd").Str, starts: true})
	case "turn_context":
		r.list = append(r.list, record{sessionDir: line.Get("payload.cwd").Str})
	case "response_item":
		r.codexCall(line.Get("payload"))
	case "event_msg":
		r.codexItem(line.Get("payload.item"), line.Get("payload.type").Str)
	}
}

func (r *records) add(harness, tool, input string) *record {
	r.list = append(r.list, record{Call: Call{File: r.source.Path, Line: r.line, Harness: harness, Tool: tool, Input: input}})
	return &r.list[len(r.list)-1]
}

// content reads the calls among the blocks of a message of Claude or Pi.
func (r *records) content(harness string, line gjson.Result, blockType, inputField string) {
	line.Get("message.content").ForEach(func(_, block gjson.Result) bool {
		if block.Get("type").Str == blockType {
			r.add(harness, block.Get("name").Str, block.Get(inputField).Raw).sessionDir = line.Get("cwd").Str
		}
		return true
	})
}

// openCode reads a session's info or one of its messages.
func (r *records) openCode(value gjson.Result) {
	if dir := value.Get("directory"); dir.Exists() {
		r.list = append(r.list, record{sessionDir: dir.Str, starts: true})
	}
	value.Get("parts").ForEach(func(_, part gjson.Result) bool {
		if part.Get("type").Str == "tool" {
			r.add("opencode", part.Get("tool").Str, part.Get("state.input").Raw).sessionDir = value.Get("info.path.cwd").Str
		}
		return true
	})
}

// codexCall reads a call as the model made it, and gives it as a hook sees it.
func (r *records) codexCall(item gjson.Result) {
	name, namespace, input := item.Get("name").Str, item.Get("namespace").Str, gjson.Result{}
	switch item.Get("type").Str {
	case "function_call":
		input = gjson.Parse(item.Get("arguments").Str)
	case "custom_tool_call":
		input = item.Get("input")
	case "local_shell_call":
		name, input = "shell", item.Get("action")
	default:
		return
	}
	switch {
	case strings.HasPrefix(namespace, "mcp__"):
		name = strings.TrimSuffix(namespace, "__") + "__" + name
	case namespace != "functions" && namespace+name != "multi_agent_v1spawn_agent":
		name = namespace + name
	}

	var call *record
	switch name {
	case "exec", "wait", "write_stdin": // no hook sees these
		return
	case "exec_command", "shell", "shell_command":
		call = r.codexCommand(first(input, "cmd", "command"), first(input, "workdir", "working_directory").Str)
	default:
		call = r.add("codex", name, input.Raw)
	}
	call.id = item.Get("call_id").Str
}

// codexItem reads a call that has run. Of one that the model made from
// JavaScript, in code mode, there is no other record.
func (r *records) codexItem(item gjson.Result, event string) {
	if event != "item_completed" {
		return
	}
	var call *record
	switch item.Get("type").Str {
	case "CommandExecution":
		if source := item.Get("source").Str; source == "user_shell" || source == "unified_exec_interaction" {
			return
		}
		call = r.codexCommand(item.Get("command"), filePath(item.Get("cwd").Str))
	case "FileChange":
		call = r.add("codex", "apply_patch", jsonField("command", patchOf(item.Get("changes"))))
	case "McpToolCall":
		name := "mcp__" + item.Get("server").Str + "__" + item.Get("tool").Str
		call = r.add("codex", strings.ReplaceAll(name, "-", "_"), item.Get("arguments").Raw)
	case "ImageView":
		call = r.add("codex", "view_image", jsonField("path", filePath(item.Get("path").Str)))
	default:
		return
	}
	call.id, call.repeats = item.Get("id").Str, true
}

// codexCommand takes the shell that Codex itself adds off a command.
func (r *records) codexCommand(command gjson.Result, dir string) *record {
	if argv := command.Array(); len(argv) == 3 && slices.Contains([]string{"-c", "-lc"}, argv[1].Str) &&
		slices.Contains([]string{"bash", "zsh", "sh"}, path.Base(argv[0].Str)) {
		command = argv[2]
	}
	input := "{}"
	if command.Exists() {
		input = `{"command":` + command.Raw + "}"
	}
	call := r.add("codex", "Bash", input)
	call.Dir = dir
	return call
}

// patchOf writes the headers of a patch that makes the given changes.
func patchOf(changes gjson.Result) string {
	var patch strings.Builder
	patch.WriteString("*** Begin Patch\n")
	changes.ForEach(func(file, change gjson.Result) bool {
		verb := "Update"
		switch change.Get("type").Str {
		case "add":
			verb = "Add"
		case "delete":
			verb = "Delete"
		}
		patch.WriteString("*** " + verb + " File: " + file.Str + "\n")
		if to := change.Get("move_path").Str; to != "" {
			patch.WriteString("*** Move to: " + to + "\n")
		}
		return true
	})
	return patch.String() + "*** End Patch\n"
}

func first(object gjson.Result, names ...string) (value gjson.Result) {
	for i := 0; i < len(names) && !value.Exists(); i++ {
		value = object.Get(names[i])
	}
	return value
}

func jsonField(name, value string) string {
	return `{"` + name + `":` + string(gjson.AppendJSONString(nil, value)) + "}"
}

// filePath returns the path of a file URL, and any other text as it is.
func filePath(text string) string {
	if u, err := url.Parse(text); err == nil && u.Scheme == "file" {
		return u.Path
	}
	return text
}

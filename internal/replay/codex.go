package replay

import (
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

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

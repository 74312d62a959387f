package mock

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// OpenAI's Responses API, for Codex.

func decodeResponses(body gjson.Result) request {
	req := request{
		tools:   responsesTools(body),
		system:  []string{body.Get("instructions").Str},
		results: map[string]string{},
	}
	for _, item := range body.Get("input").Array() {
		switch output, content := item.Get("output"), item.Get("content"); {
		case output.Exists():
			req.results[item.Get("call_id").Str] = textOf(output)
		case content.Exists() && item.Get("role").Str != "assistant":
			req.messages = append(req.messages, textOf(content))
		}
	}
	return req
}

func responsesTools(body gjson.Result) (tools []Tool) {
	var add func(prefix string, list gjson.Result)
	add = func(prefix string, list gjson.Result) {
		for _, tool := range list.Array() {
			name := cmp.Or(tool.Get("name").Str, tool.Get("type").Str)
			switch {
			case tool.Get("type").Str != "namespace":
				tools = append(tools, toolWith(prefix+name, tool.Get("parameters")))
				if name == "exec" {
					tools = append(tools, scriptedTools(tool.Get("description").Str)...)
				}
			case name == "functions":
				add("", tool.Get("tools"))
			default:
				add(name+".", tool.Get("tools"))
			}
		}
	}
	add("", body.Get("tools"))
	add("", body.Get(`input.#(type=="additional_tools")#.tools|@flatten`))
	return tools
}

// scriptedTools reads the TypeScript declarations of the tools that exec's
// JavaScript can call.
func scriptedTools(description string) (tools []Tool) {
	declaration := regexp.MustCompile(`(?s)declare const tools: \{ (\w+)\((.*?)\): Promise<`)
	field := regexp.MustCompile(`(?m)(?:^  |\{ |; )(\w+)\??: `)
	for _, match := range declaration.FindAllStringSubmatch(description, -1) {
		tool := Tool{Name: match[1], scripted: true}
		for line := range strings.Lines(match[2]) {
			code, _, _ := strings.Cut(line, "//")
			for _, name := range field.FindAllStringSubmatch(code, -1) {
				tool.Fields = append(tool.Fields, name[1])
			}
		}
		slices.Sort(tool.Fields)
		tools = append(tools, tool)
	}
	return tools
}

func encodeResponses(w http.ResponseWriter, _ *http.Request, body gjson.Result, answer reply) {
	item := object{"type": "message", "role": "assistant", "content": []any{object{"type": "output_text", "text": answer.text}}}
	if answer.call != nil {
		item = responsesCall(answer.id, *answer.call, responsesTools(body))
	}
	id, usage := "resp_"+answer.id, object{"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
	sendEvents(w,
		object{"type": "response.created", "response": object{"id": id}},
		object{"type": "response.output_item.done", "item": item},
		object{"type": "response.completed", "response": object{"id": id, "usage": usage}},
	)
}

func responsesCall(id string, call Call, offered []Tool) object {
	// A real model can reach such a tool only through exec, so the mock does too.
	if slices.ContainsFunc(offered, func(tool Tool) bool { return tool.scripted && tool.Name == call.Name }) {
		call = Call{"exec", fmt.Sprintf("text(await tools.%s(%s));", call.Name, jsonOf(call.Input))}
	}
	item := object{"call_id": id, "name": call.Name}
	if namespace, name, ok := strings.Cut(call.Name, "."); ok {
		item["namespace"], item["name"] = namespace, name
	}
	if text, ok := call.Input.(string); ok {
		item["type"], item["input"] = "custom_tool_call", text
	} else {
		item["type"], item["arguments"] = "function_call", jsonOf(call.Input)
	}
	return item
}

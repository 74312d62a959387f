package mock

import (
	"fmt"
	"net/http"

	"github.com/tidwall/gjson"
)

// OpenAI's chat completions, for Copilot, Grok, OpenCode and Pi.

func decodeChat(body gjson.Result) request {
	req := request{results: map[string]string{}}
	for _, tool := range body.Get("tools").Array() {
		tool = tool.Get(tool.Get("type").Str)
		req.tools = append(req.tools, toolWith(tool.Get("name").Str, tool.Get("parameters")))
	}
	for _, message := range body.Get("messages").Array() {
		switch text := textOf(message.Get("content")); message.Get("role").Str {
		case "system", "developer":
			req.system = append(req.system, text)
		case "user":
			req.messages = append(req.messages, text)
		case "tool":
			req.results[message.Get("tool_call_id").Str] = text
		}
	}
	return req
}

func encodeChat(w http.ResponseWriter, _ *http.Request, body gjson.Result, answer reply) {
	message, finish := object{"role": "assistant", "content": answer.text}, "stop"
	if call := answer.call; call != nil {
		function := object{"name": call.Name, "arguments": jsonOf(call.Input)}
		calls := []any{object{"index": 0, "id": answer.id, "type": "function", "function": function}}
		message, finish = object{"role": "assistant", "content": nil, "tool_calls": calls}, "tool_calls"
	}
	completion := func(kind, key string) object {
		return object{
			"id": answer.id, "object": kind, "created": 0, "model": body.Get("model").Str,
			"choices": []any{object{"index": 0, key: message, "finish_reason": finish}},
			"usage":   object{"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
		}
	}
	if !body.Get("stream").Bool() {
		sendJSON(w, completion("chat.completion", "message"))
		return
	}
	sendEvents(w, completion("chat.completion.chunk", "delta"))
	fmt.Fprint(w, "data: [DONE]\n\n")
}

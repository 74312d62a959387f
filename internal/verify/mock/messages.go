package mock

import (
	"net/http"

	"github.com/tidwall/gjson"
)

// Anthropic's Messages API, for Claude Code.

func decodeMessages(body gjson.Result) request {
	req := request{system: []string{textOf(body.Get("system"))}, results: map[string]string{}}
	for _, tool := range body.Get("tools").Array() {
		req.tools = append(req.tools, toolWith(tool.Get("name").Str, tool.Get("input_schema")))
	}
	for _, block := range body.Get(`messages.#(role!="assistant")#.content|@flatten`).Array() {
		switch block.Get("type").Str {
		case "":
			req.messages = append(req.messages, block.String())
		case "text":
			req.messages = append(req.messages, block.Get("text").Str)
		case "tool_result":
			req.results[block.Get("tool_use_id").Str] = textOf(block.Get("content"))
		}
	}
	return req
}

func encodeMessages(w http.ResponseWriter, _ *http.Request, body gjson.Result, answer reply) {
	block, delta, stop := object{"type": "text", "text": ""}, object{"type": "text_delta", "text": answer.text}, "end_turn"
	if call := answer.call; call != nil {
		block = object{"type": "tool_use", "id": answer.id, "name": call.Name, "input": object{}}
		delta, stop = object{"type": "input_json_delta", "partial_json": jsonOf(call.Input)}, "tool_use"
	}
	usage := object{"input_tokens": 1, "output_tokens": 1}
	sendEvents(w,
		object{"type": "message_start", "message": object{
			"id": "msg_" + answer.id, "type": "message", "role": "assistant",
			"model": body.Get("model").Str, "content": []any{}, "usage": usage,
		}},
		object{"type": "content_block_start", "index": 0, "content_block": block},
		object{"type": "content_block_delta", "index": 0, "delta": delta},
		object{"type": "content_block_stop", "index": 0},
		object{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": usage},
		object{"type": "message_stop"},
	)
}

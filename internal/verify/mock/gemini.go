package mock

import (
	"cmp"
	"net/http"

	"github.com/tidwall/gjson"
)

// Google's generateContent, for Gemini CLI.

func decodeGemini(body gjson.Result) request {
	req := request{system: []string{textOf(body.Get("systemInstruction.parts"))}, results: map[string]string{}}
	for _, tool := range body.Get("tools.#.functionDeclarations|@flatten").Array() {
		schema := tool.Get("parametersJsonSchema")
		if !schema.Exists() {
			schema = tool.Get("parameters")
		}
		req.tools = append(req.tools, toolWith(tool.Get("name").Str, schema))
	}
	for _, part := range body.Get(`contents.#(role=="user")#.parts|@flatten`).Array() {
		if result := part.Get("functionResponse"); result.Exists() {
			response := result.Get("response")
			req.results[result.Get("id").Str] = cmp.Or(response.Get("output").String(), response.Get("error").String(), response.Raw)
		} else {
			req.messages = append(req.messages, part.Get("text").Str)
		}
	}
	return req
}

func encodeGemini(w http.ResponseWriter, r *http.Request, body gjson.Result, answer reply) {
	part := object{"text": answer.text}
	if call := answer.call; call != nil {
		part = object{"functionCall": object{"id": answer.id, "name": call.Name, "args": call.Input}}
	} else if body.Get("generationConfig.responseMimeType").Str == "application/json" {
		part = object{"text": "{}"} // The check for loops asks again until it gets JSON.
	}
	response := object{
		"candidates":    []any{object{"content": object{"role": "model", "parts": []any{part}}, "finishReason": "STOP"}},
		"usageMetadata": object{"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2},
	}
	if r.URL.Query().Get("alt") == "sse" {
		sendEvents(w, response)
	} else {
		sendJSON(w, response)
	}
}

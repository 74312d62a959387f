package mock

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"
)

// The live tests prove the wire formats against the real harnesses. These
// prove the bookkeeping, without them.

func post(m *Model, path, body string) string {
	w := httptest.NewRecorder()
	m.ServeHTTP(w, httptest.NewRequest(http.MethodPost, path, strings.NewReader(body)))
	return w.Body.String()
}

func TestEachFormatPlaysAScript(t *testing.T) {
	const schema = `{"properties":{"b":{},"a":{}}}`
	// Each request has a prompt, and the result of the call with some id.
	for path, request := range map[string]string{
		"/v1/messages?beta=true": `{"tools":[{"name":"run","input_schema":` + schema + `}],"messages":[{"role":"user","content":%q},
			{"role":"user","content":[{"type":"tool_result","tool_use_id":%q,"content":[{"type":"text","text":"ran"}]}]}]}`,
		"/v1/responses": `{"tools":[{"type":"function","name":"run","parameters":` + schema + `}],
			"input":[{"role":"user","content":[{"text":%q}]},{"call_id":%q,"output":"ran"}]}`,
		"/v1/chat/completions": `{"tools":[{"type":"function","function":{"name":"run","parameters":` + schema + `}}],
			"messages":[{"role":"user","content":%q},{"role":"tool","tool_call_id":%q,"content":"ran"}]}`,
		"/v1beta/models/m:streamGenerateContent?alt=sse": `{"tools":[{"functionDeclarations":[{"name":"run","parametersJsonSchema":` + schema + `}]}],
			"contents":[{"role":"user","parts":[{"text":%q},{"functionResponse":{"id":%q,"response":{"output":"ran"}}}]}]}`,
	} {
		m := &Model{}
		script := m.Script(Step{Calls: []Call{{Name: "older"}, {Name: "run", Input: Input{"a": 1}}}})
		body := fmt.Sprintf(request, script.Prompt, script.callID(0))
		if first := post(m, path, body); !strings.Contains(first, `"name":"run"`) {
			t.Errorf("%s: the first answer is not the call on offer: %s", path, first)
		}
		if second := post(m, path, body); !strings.Contains(second, "Turn 1 is done.") {
			t.Errorf("%s: the second answer does not end the turn: %s", path, second)
		}
		want := Transcript{
			Tools:    []Tool{{Name: "run", Fields: []string{"a", "b"}}},
			Messages: []string{script.Prompt},
			Results:  []Result{{Tool: "run", Offered: true, Answered: true, Output: "ran"}},
			Requests: 2, Turns: 1,
		}
		if got := script.Transcript(); !reflect.DeepEqual(got, want) {
			t.Errorf("%s:\ngot  %+v\nwant %+v", path, got, want)
		}
	}
}

func TestRequestsFindTheirConversation(t *testing.T) {
	const tools = `"tools":[{"type":"function","function":{"name":"run"}}],`
	m := &Model{}
	child, parent := m.Script(), m.Script()
	ask := func(fields, text string) {
		post(m, "/v1/chat/completions", fmt.Sprintf(`{%s"messages":[{"role":"user","content":%q}]}`, fields, text))
	}
	ask("", parent.Prompt)
	ask(tools+`"tool_choice":{"type":"function"},`, parent.Prompt)
	ask(tools, "something else")
	ask(tools, parent.Prompt+", and the subagent was told: "+child.Prompt)
	if p, c := parent.Transcript().Requests, child.Transcript().Requests; p != 1 || c != 0 {
		t.Errorf("the parent got %d requests and the child %d, want 1 and 0", p, c)
	}
}

func TestScriptedTools(t *testing.T) {
	got := scriptedTools(`declare const tools: { patch(input: string): Promise<unknown>; };
declare const tools: { run(args: {
  // An example: { not: a; field: here }
  cmd: string;
  dir?: string;
}): Promise<{
  output: string;
}>; };
declare const tools: { look(args: { path: string; deep?: boolean; }): Promise<unknown>; };`)
	want := []Tool{{"patch", nil, true}, {"run", []string{"cmd", "dir"}, true}, {"look", []string{"deep", "path"}, true}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

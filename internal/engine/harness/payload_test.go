package harness

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"

	"github.com/perimeter/perimeter/internal/engine/rules"
	"github.com/perimeter/perimeter/internal/engine/shell"
)

var update = flag.Bool("update", false, "rewrite what the recorded payloads decode to")

const payloadDir = "../../../tests/payloads/"

func recorded(t testing.TB, harness string) []string {
	t.Helper()
	data, err := os.ReadFile(payloadDir + harness + ".jsonl")
	if err != nil {
		t.Fatal(err)
	}
	text := strings.NewReplacer("{root}", shell.BlankRoot, "{home}", "/home/user").Replace(string(data))
	return slices.Collect(strings.Lines(text))
}

func mustDecode(t testing.TB, registered, payload string) *Payload {
	t.Helper()
	p, err := Decode(registered, []byte(payload))
	if err != nil {
		t.Fatalf("%s: %v", payload, err)
	}
	return p
}

// describe prints a call's class and effects, with its directory unless that is root.
func describe(call *rules.Call, err error, root string) string {
	parts := []string{string(call.Class)}
	add := func(label string, texts ...string) {
		for _, text := range texts {
			if text != "" {
				parts = append(parts, fmt.Sprintf("%s %q", label, strings.Replace(text, root+"/", "{root}/", 1)))
			}
		}
	}
	if call.Dir != root {
		add("in", call.Dir)
	}
	add("run", call.Command)
	add("patch", call.Patch)
	add("read", call.Reads...)
	add("write", call.Writes...)
	add("remove", call.Removes...)
	for _, s := range call.Searches {
		add("search", s.Path)
		add("glob", s.Glob)
	}
	if err != nil {
		add("error", err.Error())
	}
	return strings.Join(parts, ", ")
}

func TestRecordedPayloads(t *testing.T) {
	for _, name := range Names {
		var got strings.Builder
		for _, payload := range recorded(t, name) {
			p := mustDecode(t, name, payload)
			if p.BeforeTool() {
				call, err := p.Call(p.Dir, nil, shell.Blank{})
				fmt.Fprintf(&got, "%s: %s\n", p.Tool, describe(call, err, shell.BlankRoot))
			} else {
				fmt.Fprintf(&got, "event %q, aside %t, aborted %t\n", p.Event, p.Aside, p.Aborted)
			}
		}
		file := payloadDir + name + ".txt"
		if *update {
			if err := os.WriteFile(file, []byte(got.String()), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if want, err := os.ReadFile(file); err != nil || string(want) != got.String() {
			t.Errorf("%v\n%s", err, udiff.Unified(file, "got", string(want), got.String()))
		}
	}
}

// A hook that was written for Claude or Cursor can be run by any of them.
func TestPayloadNamesItsCaller(t *testing.T) {
	for _, name := range Names {
		for _, payload := range recorded(t, name) {
			if mustDecode(t, name, payload).Tool == "" {
				continue
			}
			for _, registered := range []string{"", "claude"} {
				if got := mustDecode(t, registered, payload).Harness.Name; got != name {
					t.Errorf("under %q, %s is taken for %s: %s", registered, name, got, payload)
				}
			}
		}
	}
	if got := mustDecode(t, "cursor", recorded(t, "grok")[0]).Harness.Name; got != "grok" {
		t.Errorf("under Cursor's registration, Grok is taken for %s", got)
	}
}

func TestUnreadablePayloads(t *testing.T) {
	for payload, want := range map[string]string{
		"":                                  "empty",
		" \r\n":                             "empty",
		"hello":                             "not valid JSON",
		`{"tool_name":"Bash","tool_input":`: "not valid JSON",
		`{"tool_name":"Bash"} {}`:           "not valid JSON",
		`["Bash"]`:                          "not a JSON object",
		"null":                              "not a JSON object",
		`{"a":` + strings.Repeat("[", 1<<20) + strings.Repeat("]", 1<<20) + "}": "not valid JSON",
		"{" + strings.Repeat(`"a":1,`, maxMembers) + `"tool_name":"Bash"}`:      "too many fields",
	} {
		if p, err := Decode("gemini", []byte(payload)); err == nil || !strings.Contains(err.Error(), want) || p.Harness != &gemini {
			t.Errorf("%.40q: got %v from %s, want %q", payload, err, p.Harness.Name, want)
		}
	}
}

func TestSpellingsOfOnePayload(t *testing.T) {
	for _, payload := range []string{
		"\ufeff" + `{"tool_name":"Bash","tool_input":{"command":"ls"}}`,
		"\r\n{\r\n\t\"tool_input\": {\"command\": \"ls\"},\r\n\t\"tool_name\": \"Bash\"\r\n}\r\n",
		`{"tool_n\u0061me":"Bash","tool_input":{"comm\u0061nd":"\u006cs"}}`,
		`{"tool_name":"Bash","tool_input":{"command":"pwd","command":"ls"},"new":{"tool_name":"Read"}}`,
		`{"tool_name":"Bash","tool_input":"{\"command\":\"ls\"}"}`,
		`{"toolName":"Bash","toolInput":{"command":"ls"}}`,
	} {
		if call, err := mustDecode(t, "", payload).Call("/", nil, shell.Blank{}); err != nil || call.Command != "ls" {
			t.Errorf("%q: command %q, %v", payload, call.Command, err)
		}
	}
}

func FuzzClaude(f *testing.F)   { fuzzDecoder(f, "claude") }
func FuzzCodex(f *testing.F)    { fuzzDecoder(f, "codex") }
func FuzzCopilot(f *testing.F)  { fuzzDecoder(f, "copilot") }
func FuzzCursor(f *testing.F)   { fuzzDecoder(f, "cursor") }
func FuzzGemini(f *testing.F)   { fuzzDecoder(f, "gemini") }
func FuzzGrok(f *testing.F)     { fuzzDecoder(f, "grok") }
func FuzzOpenCode(f *testing.F) { fuzzDecoder(f, "opencode") }
func FuzzPi(f *testing.F)       { fuzzDecoder(f, "pi") }

// fuzzDecoder checks that any input can be answered, and that the layout of
// the JSON changes nothing.
func fuzzDecoder(f *testing.F, name string) {
	for _, payload := range recorded(f, name) {
		f.Add([]byte(payload))
	}
	for _, c := range toolCases {
		if c.harness == name {
			f.Add([]byte(c.payload()))
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		p, err := Decode(name, data)
		if reply := p.Harness.Reply.Deny(string(data)); !json.Valid([]byte(reply.Stdout)) || strings.Count(reply.Stdout, "\n") != 1 {
			t.Fatalf("the reply is not one line of JSON: %q", reply.Stdout)
		}
		var spaced bytes.Buffer
		if err != nil || json.Indent(&spaced, data, "", "\t") != nil {
			return
		}
		call, err := p.Call(shell.BlankRoot, nil, shell.Blank{})
		again, errAgain := mustDecode(t, name, spaced.String()).Call(shell.BlankRoot, nil, shell.Blank{})
		if !reflect.DeepEqual(call, again) || (err == nil) != (errAgain == nil) {
			t.Fatalf("got %+v (%v), but indented %+v (%v)", call, err, again, errAgain)
		}
	})
}

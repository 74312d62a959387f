package replay

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/perimeter/perimeter/internal/policy"
)

const testPolicy = `
version: 1
use: [worker]
profiles: {worker: {rules: [worker, cd, delegate, generated]}}
rules:
  cd: {run: cd, as: persistent, action: log}
  delegate: {tool: {class: delegate}, action: ask}
  generated: {write: gen/**}
`

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func newReplayer(tb testing.TB) *Replayer {
	tb.Helper()
	file, err := policy.Parse(policy.FileName, []byte(testPolicy))
	check(tb, err)
	return &Replayer{Guards: []Guard{{file.Compiled, file.Compiled.Rules.Profile("")}}}
}

// run replays a transcript, and describes each call and its outcome.
func run(t *testing.T, transcript string) (calls []string, totals Totals) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "transcript")
	check(t, os.WriteFile(path, []byte(transcript), 0o600))
	sources, err := Find([]string{path})
	check(t, err)
	totals = newReplayer(t).Run(sources, func(j *Judged) {
		o := j.Outcomes[0]
		calls = append(calls, strings.TrimSpace(fmt.Sprintln(j.Line, j.Harness, j.Tool, j.Dir, o.Action, o.Code(), o.RestsOn)))
	})
	return calls, totals
}

func claudeCall(dir, command string) string {
	input, _ := json.Marshal(command)
	return fmt.Sprintf(`{"cwd":%q,"message":{"content":[{"type":"tool_use","name":"Bash","input":{"command":%s}}]},"type":"assistant"}`+"\n", dir, input)
}

func TestFormats(t *testing.T) {
	for name, c := range map[string]struct {
		transcript string
		skipped    int
		want       []string
	}{
		"claude": {`{"type":"summary"}
{"type":"assistant","cwd":"/r","message":{"content":[{"type":"text","text":"sudo"},{"type":"tool_use","name":"Read","input":{"file_path":".env"}},{"type":"tool_use","name":"Agent","input":{}}]}}
{"type":"user","cwd":"/r","message":{"content":[{"type":"tool_use","name":"Bash","input":{"command":"sudo quoted"}}]}}
{"type":"assistant","cwd":"/r/gen","message":{"content":[{"type":"tool_use","name":"Bash","input":{"command":"touch a"}}]}}
{"type":"assistant","cwd":"/r","message":{"content":[{"type":"tool_use","name":"Bash","input":{}}]}}
{"type":"assistant","cwd":"/r","message":{"content":[{"type":"tool_use","name":"Bash","input":{"command":"sudo cut"}}`, 1, []string{
			"2 claude Read /r deny dotenv-access", "2 claude Agent /r ask delegate", "4 claude Bash /r/gen deny generated", "5 claude Bash /r deny guard-unavailable",
		}},
		"pi": {`{"type":"session","version":3,"cwd":"/r"}
{"type":"message","message":{"role":"assistant","content":[{"type":"toolCall","name":"write","arguments":{"path":"@gen/a"}}]}}
{"type":"message","message":{"role":"bashExecution","command":"sudo by the user"}}
{"type":"message","message":{"role":"toolResult","nestedCalls":{"calls":[{"name":"read","arguments":{"path":".env"}},{"name":"write","argumentsBytes":9000}]}}}
`, 1, []string{"2 pi write /r deny generated", "4 pi read /r deny dotenv-access"}},
		"codex": {`{"type":"session_meta","payload":{"cwd":"/r"}}
{"type":"response_item","payload":{"type":"function_call","name":"exec_command","arguments":"{\"cmd\":\"touch a\",\"workdir\":\"gen\"}","call_id":"1"}}
{"type":"event_msg","payload":{"type":"item_completed","item":{"type":"CommandExecution","id":"1","command":["/bin/bash","-c","touch a"],"cwd":"file:///r/gen"}}}
{"type":"response_item","payload":{"type":"custom_tool_call","name":"apply_patch","input":"*** Begin Patch\n*** Add File: gen/a\n+x\n*** End Patch\n","call_id":"2"}}
{"type":"response_item","payload":{"type":"function_call","namespace":"collaboration","name":"spawn_agent","arguments":"{}","call_id":"3"}}
{"type":"response_item","payload":{"type":"function_call","name":"shell","arguments":"{\"command\":[\"sudo\",\"a b\"]}","call_id":"4"}}
{"type":"response_item","payload":{"type":"custom_tool_call","name":"exec","input":"await tools.exec_command({})","call_id":"5"}}
{"type":"event_msg","payload":{"type":"item_completed","item":{"type":"CommandExecution","id":"exec-1","command":["/bin/zsh","-lc","cd x"],"cwd":"file:///r/a%20b"}}}
{"type":"event_msg","payload":{"type":"item_completed","item":{"type":"FileChange","id":"exec-2","changes":{"/r/a":{"type":"update","move_path":"/r/gen/a"}}}}}
`, 0, []string{
			"2 codex Bash /r/gen deny generated", "4 codex apply_patch /r deny generated", "5 codex collaborationspawn_agent /r ask delegate",
			"6 codex Bash /r deny privilege-escalation", "8 codex Bash /r/a b log cd", "9 codex apply_patch /r deny generated",
		}},
		"opencode": {`{
  "info": {"directory": "/r"},
  "messages": [
    {"info": {"path": {"cwd": "/r"}}, "parts": [{"type": "text"}, {"type": "tool", "tool": "read", "state": {"input": {"filePath": "/r/.env"}}}]},
    {"info": {}, "parts": [{"type": "tool", "tool": "bash", "state": {"input": {"command": "ls"}}}]},
    {"info": {}, "parts": [{"type": "to`, 1, []string{"0 opencode read /r deny dotenv-access", "0 opencode bash /r allow"}},
		"long lines": {
			`{"type":"user","a":"` + strings.Repeat("x", MaxLine) + "\"}\n" + claudeCall("/r", "sudo #"+strings.Repeat("x", 3*chunkSize)) + claudeCall("/r", "ls"),
			1, []string{"2 claude Bash /r deny privilege-escalation", "3 claude Bash /r allow"},
		},
	} {
		for _, transcript := range []string{c.transcript, "\ufeff" + strings.ReplaceAll(c.transcript, "\n", "\r\n")} {
			if got, totals := run(t, transcript); !slices.Equal(got, c.want) || totals.Skipped != c.skipped || totals.Calls != len(c.want) {
				t.Errorf("%s: %+v\n got %q\nwant %q", name, totals, got, c.want)
			}
		}
	}
}

// runFiles replays some transcripts in order.
func runFiles(t *testing.T, transcripts ...string) Totals {
	t.Helper()
	var paths []string
	for _, transcript := range transcripts {
		paths = append(paths, filepath.Join(t.TempDir(), "transcript"))
		check(t, os.WriteFile(paths[len(paths)-1], []byte(transcript), 0o600))
	}
	sources, err := Find(paths)
	check(t, err)
	return newReplayer(t).Run(sources, func(*Judged) {})
}

func TestForkedCallsCountOnce(t *testing.T) {
	const (
		claude = `{"type":"assistant",%s"message":{"content":[{"type":"tool_use","id":"%d","name":"Bash","input":{"command":"ls"}}]}}` + "\n"
		pi     = `%s{"type":"message","id":"%d","message":{"content":[{"type":"toolCall","id":"0","name":"bash","arguments":{"command":"ls"}}]}}` + "\n"
		codex  = `%s{"type":"response_item","payload":{"type":"function_call","name":"shell","arguments":"{}","call_id":"%d"}}` + "\n"
	)
	for _, c := range []struct{ call, mark string }{
		{claude, `"requestSessionId":"a",`},
		{claude, `"forkedFrom":{"sessionId":"a"},`},
		{pi, `{"type":"session","parentSession":"a"}` + "\n"},
		{codex, `{"type":"session_meta","payload":{"forked_from_id":"a"}}` + "\n"},
	} {
		parent := fmt.Sprintf(c.call, "", 1)
		fork := fmt.Sprintf(c.call, c.mark, 1) + fmt.Sprintf(c.call, "", 2)
		// The last two are unrelated sessions that happen to share an id.
		for _, files := range [][]string{{parent, fork}, {fork, parent}, {fork}, {parent, parent}} {
			if got := runFiles(t, files...).Calls; got != 2 {
				t.Errorf("got %d calls, want 2, in %q", got, files)
			}
		}
	}
}

func TestNamesWhatIsNoTranscript(t *testing.T) {
	totals := runFiles(t, `{"type":"tool.execution_start"}`, "plain text", `{"type":"last-prompt","sessionId":"a"}`, "")
	if totals.Files != 1 || len(totals.Unread) != 2 {
		t.Errorf("got %+v, want 1 transcript and 2 other files", totals)
	}
}

func TestSaysWhatRestsOnToday(t *testing.T) {
	root := t.TempDir()
	check(t, exec.Command("git", "init", "-q", "-b", "main", root).Run())
	check(t, os.Symlink(".env", filepath.Join(root, "link")))
	for command, want := range map[string]string{
		"cat .env":             "deny dotenv-access",
		"cat README.md":        "allow",
		"cat link":             "deny dotenv-access today's files",
		"git push origin main": "deny protected-branch-push",
		"git push origin HEAD": "deny protected-branch-push today's branch",
	} {
		if got, _ := run(t, claudeCall(root, command)); !strings.HasSuffix(got[0], want) {
			t.Errorf("%s: got %q, want %q", command, got[0], want)
		}
	}
}

func TestCutAnywhere(t *testing.T) {
	line := claudeCall("/r", "sudo "+strings.Repeat("x", 999))
	whole := strings.Repeat(line, 3*chunkSize/len(line))
	cuts := rapid.IntRange(2, len(whole))
	for seed := range 20 {
		cut := cuts.Example(seed)
		got, totals := run(t, whole[:cut])
		calls, skipped := (cut+1)/len(line), 0
		if cut > calls*len(line) {
			skipped = 1
		}
		if len(got) != calls || totals.Skipped != skipped || totals.Bytes != int64(cut) {
			t.Fatalf("cut at %d: got %+v, want %d calls and %d skipped", cut, totals, calls, skipped)
		}
		for i, call := range got {
			if !strings.HasPrefix(call, fmt.Sprint(i+1, " ")) {
				t.Fatalf("call %d is %q", i+1, call)
			}
		}
	}
}

package engine

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/tidwall/gjson"
	"pgregory.net/rapid"

	"github.com/perimeter/perimeter/internal/engine/harness"
	"github.com/perimeter/perimeter/internal/engine/journal"
	"github.com/perimeter/perimeter/internal/engine/rules"
	"github.com/perimeter/perimeter/internal/engine/shell"
)

// testPolicy has the profiles lax and strict, which differ in on_error.
func testPolicy(message string) *Policy {
	rule := func(name string, action rules.Action, command string) *rules.Rule {
		pattern, err := rules.ParsePattern(command)
		if err != nil {
			panic(err)
		}
		return &rules.Rule{Name: name, Action: action, Run: []rules.Pattern{pattern}, Escape: "OPEN", Messages: []rules.Message{{Text: message}}}
	}
	list := []*rules.Rule{
		rule("stop", rules.Deny, "forbidden"), rule("query", rules.Ask, "doubtful"), rule("note", rules.Log, "notable"),
		{Name: "secret", Action: rules.Deny, Read: []string{"secret"}, Write: []string{"$root/locked", "$PERIMETER_HOME/**"}},
		{Name: "alone", Action: rules.Deny, Tool: &rules.ToolMatch{Contains: []string{"agent"}}},
	}
	return &Policy{Rules: rules.Set{Profiles: []rules.Profile{
		{Name: "lax", OnError: rules.Allow, Rules: list}, {Name: "strict", OnError: rules.Deny, Rules: list},
	}}}
}

// bench is a scratch machine: a checkout, a worktree inside it and a state directory.
type bench struct {
	*testing.T
	policy               *Policy
	root, worktree, home string
}

func newBench(t *testing.T) *bench {
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	b := &bench{t, testPolicy("No."), dir + "/repo", dir + "/repo/trees/one", dir + "/state"}
	b.write(b.root+"/.git/HEAD", "")
	b.write(b.root+"/sub/file", "")
	b.write(b.worktree+"/.git", "")
	for name, value := range map[string]string{"HOME": dir, homeVariable: b.home, "CLAUDE_PROJECT_DIR": "", "CLAUDE_CONFIG_DIR": "", "OPEN": ""} {
		t.Setenv(name, value)
	}
	t.Chdir(b.root)
	return b
}

func (b *bench) write(file, text string) {
	if err := cmp.Or(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, []byte(text), 0o600)); err != nil {
		b.Fatal(err)
	}
}

// installed returns the arguments of a guard that is installed for the root.
func (b *bench) installed(task Task) []string {
	file := filepath.Join(b.home, InstallsDir, "id", "harness", "task.json")
	data, _ := json.Marshal(task)
	b.write(file, string(data))
	return []string{RootFlag, b.root, TaskFlag, file}
}

func (b *bench) check(stdin string, args ...string) harness.Reply {
	var stdout, stderr strings.Builder
	exit := Run(b.policy, args, strings.NewReader(stdin), &stdout, &stderr)
	return harness.Reply{Stdout: stdout.String(), Stderr: stderr.String(), Exit: exit}
}

// code returns the reason code in a reply, or "allow".
func code(reply harness.Reply) string {
	if reply == (harness.Reply{}) {
		return "allow"
	}
	_, rest, _ := strings.Cut(reply.Stdout+reply.Stderr, `"[`)
	code, _, _ := strings.Cut(rest, "]")
	return code
}

func (b *bench) want(want, stdin string, args ...string) {
	b.Helper()
	if reply := b.check(stdin, args...); code(reply) != want {
		b.Errorf("%q with %.200q: got %+v, want %s", args, stdin, reply, want)
	}
}

func (b *bench) log() []journal.Entry {
	entries, err := journal.Read(b.home)
	if err != nil {
		b.Fatal(err)
	}
	return entries
}

// bash returns the payload of a command, with more members.
func bash(command string, members ...string) string {
	return fmt.Sprintf(`{%s}`, strings.Join(append(members, fmt.Sprintf(`"tool_name":"Bash","tool_input":{"command":%q}`, command)), ","))
}

func cwd(dir string) string { return fmt.Sprintf(`"cwd":%q`, dir) }

func TestReplies(t *testing.T) {
	const (
		system   = `{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"deny"},"systemMessage":"[stop] No."}` + "\n"
		decision = `{"decision":"deny","reason":"[stop] No."}` + "\n"
		claude   = `{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"deny","permissionDecisionReason":"[stop] No."}}` + "\n"
		copilot  = `{"permissionDecision":"deny","permissionDecisionReason":"[stop] No."}` + "\n"
		cursor   = `{"permission":"deny","user_message":"[stop] No.","agent_message":"[stop] No."}` + "\n"
	)
	b := newBench(t)
	for _, c := range []struct {
		flags, mark string
		deny        harness.Reply
	}{
		{"", "", harness.Reply{Stdout: decision, Stderr: system, Exit: 2}},
		{"--claude", "", harness.Reply{Stderr: system, Exit: 2}},
		{"--claude", `"hookEventName":"pre_tool_use"`, harness.Reply{Stderr: system, Exit: 2}},
		{"--cursor", "", harness.Reply{Stdout: cursor}},
		{"--harness=claude", "", harness.Reply{Stdout: claude}},
		{"--harness=codex", "", harness.Reply{Stdout: claude}},
		{"--harness=copilot", "", harness.Reply{Stdout: copilot}},
		{"--harness=gemini", "", harness.Reply{Stdout: decision}},
		{"--harness=grok", "", harness.Reply{Stdout: decision}},
		{"--harness=opencode", "", harness.Reply{Stdout: decision, Exit: 2}},
		{"--harness=pi-signed", "", harness.Reply{Stdout: decision, Exit: 2}},
		{"--harness=claude", `"hookEventName":"pre_tool_use"`, harness.Reply{Stdout: decision}},
		{"--harness=claude", `"timestamp":"now"`, harness.Reply{Stdout: copilot}},
		{"--harness=claude", `"cursor_version":"1"`, harness.Reply{Stdout: cursor}},
	} {
		args, mark := strings.Fields(c.flags), strings.Fields(c.mark)
		if got := b.check(bash("forbidden", mark...), args...); got != c.deny {
			t.Errorf("%s %s: got %+v, want %+v", c.flags, c.mark, got, c.deny)
		}
		var allow harness.Reply
		if c.deny.Stdout == cursor {
			allow.Stdout = `{"permission":"allow"}` + "\n"
		}
		if got := b.check(bash("ls", mark...), args...); got != allow {
			t.Errorf("%s %s: an allowed call got %+v", c.flags, c.mark, got)
		}
	}
}

func TestMessagesArriveIntact(t *testing.T) {
	b := newBench(t)
	rapid.Check(t, func(t *rapid.T) {
		message := rapid.StringMatching(`[^\r\n{]{1,400}`).Draw(t, "message") + "\"`${x}` */ \u2028<&>."
		b.policy = testPolicy(message)
		if got := gjson.Get(b.check(bash("forbidden"), "--harness=gemini").Stdout, "reason").Str; got != "[stop] "+message {
			t.Fatalf("got %q", got)
		}
		got := gjson.Get(b.check(bash("forbidden"), "--harness=grok").Stdout, "reason").Str
		if utf8.RuneCountInString(got) > 256 || !strings.HasPrefix("[stop] "+message, strings.TrimSuffix(got, "...")) {
			t.Fatalf("Grok got %q", got)
		}
	})
}

func TestCallInFlags(t *testing.T) {
	b := newBench(t)
	for _, c := range []struct {
		want string
		args []string
	}{
		{"stop", []string{"--command", "ls; forbidden", "--background", "true"}},
		{"stop", []string{"--command=forbidden", "--background=false"}},
		{"allow", []string{"--command", ""}},
		{"allow", []string{"--command", "--help"}},
		{"alone", []string{"--tool", "Agent"}},
		{"allow", []string{"--tool", "Bash"}},
		{"allow", []string{"--tool", "mcp__x__agent"}},
		{"alone", []string{"--tool", "mcp_x_agent"}},
		{"secret", []string{"--path", "sub/secret"}},
		{"allow", []string{"--path", "locked"}},
		{"secret", []string{"--tool", "Write", "--path", "locked"}},
		{ProbeTool, []string{"--tool", ProbeTool}},
	} {
		b.want(c.want, bash("forbidden"), append(c.args, "--profile=strict")...)
	}
	if got := b.check("", "--help"); got != (harness.Reply{Stdout: Usage}) {
		t.Errorf("--help gave %+v", got)
	}
}

func TestOnErrorDecides(t *testing.T) {
	b := newBench(t)
	payloads := []string{"", "{", "[]", "{}", `{"tool_name":"Bash"}`, `{"hook_event_name":"PreToolUse"}`, bash(strings.Repeat("x", 2<<20))}
	for _, payload := range payloads {
		b.want("allow", payload)
		b.want(Unavailable, payload, "--profile=strict")
	}
	if log := b.log(); len(log) != 2*len(payloads) || log[0].Action != journal.Failure {
		t.Errorf("the failures were logged as %+v", log)
	}
	b.want("allow", `{"hook_event_name":"Stop"}`, "--profile=strict")
	b.want("allow", bash("forbidden", `"hook_event_name":"PostToolUse"`), "--profile=strict")
}

func TestMisuse(t *testing.T) {
	b := newBench(t)
	for _, misuse := range []string{"--typo", "stray", "---x", "--harness=vim", "--claude --cursor", "--claude=maybe"} {
		args := strings.Fields(misuse)
		b.want(Unavailable, bash("ls"), append(args, "--profile=strict")...)
		if got := b.check(bash("ls"), args...); got.Exit != 0 || got.Stdout != "" || !strings.Contains(got.Stderr, "not judged") {
			t.Errorf("%s under on_error allow: got %+v", misuse, got)
		}
	}
	b.want(Unavailable, "", "--profile=strict", "--command")
	if got := b.check(bash("ls"), "--profile=strcit"); got.Exit != 2 || !strings.Contains(got.Stderr, "lax, strict") {
		t.Errorf("an unknown profile got %+v", got)
	}
}

func TestBrokenPolicy(t *testing.T) {
	newBench(t)
	refuse := func(args ...string) string {
		var out strings.Builder
		RunLive(func() (*Policy, error) { return nil, errors.New("perimeter.yaml:3:1: bad\n  key") }, args, strings.NewReader(bash("ls")), &out, &out)
		return out.String()
	}
	if got := refuse("--harness=gemini"); !strings.Contains(got, "[guard-unavailable]") || !strings.Contains(got, "perimeter.yaml:3:1: bad key") {
		t.Errorf("got %s", got)
	}
	if got := refuse(OnErrorFlag, "allow"); got != "" {
		t.Errorf("under on_error allow: got %s", got)
	}
}

// faultyWorld runs a fault at the first look at a link.
type faultyWorld struct {
	shell.Machine
	fault func()
}

func (w faultyWorld) Readlink(string) (string, error) {
	w.fault()
	return "", fs.ErrInvalid
}

func TestPanic(t *testing.T) {
	b := newBench(t)
	for profile, want := range map[string]int{"lax": 0, "strict": 2} {
		var out strings.Builder
		c := newChecker(b.policy, strings.NewReader(bash("cat a")), &out, &out)
		c.world = faultyWorld{fault: func() { panic("boom") }}
		if exit := c.run([]string{"--profile", profile}); exit != want || strings.Contains(out.String(), "boom") != (want == 2) {
			t.Errorf("%s: exit %d with %q", profile, exit, &out)
		}
	}
}

func TestDeadline(t *testing.T) {
	b := newBench(t)
	for profile, want := range map[string]string{"lax": "", "strict": `{"decision":"deny","reason":"[guard-unavailable] This call could not be checked: no verdict within 200ms"}` + "\n"} {
		var out strings.Builder
		exited := make(chan int)
		c := newChecker(b.policy, strings.NewReader(bash("cat a", `"hookEventName":"x"`)), &out, io.Discard)
		c.deadline, c.exit = 200*time.Millisecond, func(int) { close(exited) }
		c.world = faultyWorld{fault: func() { <-exited }}
		if c.run([]string{"--profile", profile, "--harness=claude"}); out.String() != want {
			t.Errorf("%s: got %q", profile, &out)
		}
	}
}

func TestAskNeedsSomebody(t *testing.T) {
	b := newBench(t)
	for _, c := range []struct{ want, harness, payload string }{
		{"ask", "claude", bash("doubtful", `"permission_mode":"default"`)},
		{"deny", "claude", bash("doubtful", `"permission_mode":"bypassPermissions"`)},
		{"deny", "claude", bash("doubtful", `"hookEventName":"pre_tool_use"`)},
		{"deny", "codex", bash("doubtful")},
		{"ask", "pi", `{"event":{"toolName":"bash","input":{"command":"doubtful"}},"ctx":{"hasUI":true}}`},
		{"deny", "pi", `{"event":{"toolName":"bash","input":{"command":"doubtful"}},"ctx":{"hasUI":false}}`},
	} {
		got := b.check(c.payload, "--harness", c.harness)
		if log := b.log(); !strings.Contains(got.Stdout, `ecision":"`+c.want) || log[len(log)-1].Action != c.want {
			t.Errorf("%s %s: got %+v, want %s", c.harness, c.payload, got, c.want)
		}
	}
}

func TestRootIsWhereTheAgentStarted(t *testing.T) {
	b := newBench(t)
	t.Chdir("/")
	b.want("secret", bash("touch ../locked", cwd(b.root+"/sub")))
	b.want("allow", bash("touch "+b.root+"/locked", cwd(b.worktree)))
	t.Setenv("CLAUDE_PROJECT_DIR", b.root+"/sub")
	b.want("secret", bash("touch "+b.root+"/locked", cwd(b.worktree)))
}

func TestInstalledGuardIsInertElsewhere(t *testing.T) {
	b := newBench(t)
	args := append(b.installed(Task{}), "--profile=strict")
	link := b.worktree + "/link"
	if err := os.Symlink(b.root+"/sub", link); err != nil {
		t.Fatal(err)
	}
	for start, want := range map[string]string{b.root: "stop", b.root + "/sub": "stop", link: "stop", "/": "stop", b.worktree: "allow"} {
		t.Run(start, func(t *testing.T) {
			t.Setenv("CLAUDE_PROJECT_DIR", b.root) // as if inherited from a Claude that launched the harness
			b.want(want, bash("forbidden", cwd(start)), append(args, "--harness=gemini")...)
			b.want(want, bash("forbidden", cwd(b.root), fmt.Sprintf(`"workspaceRoot":"%s/"`, start)), append(args, "--harness=grok")...)
			t.Setenv("CLAUDE_PROJECT_DIR", start)
			b.want(want, bash("forbidden", cwd(b.worktree)), append(args, "--harness=claude")...)
			b.want("stop", bash("forbidden"), RootFlag, b.root)
			t.Chdir(start)
			b.want(want, bash("forbidden", cwd(b.worktree)), append(args, "--harness=codex")...)
		})
	}
	t.Setenv("CLAUDE_PROJECT_DIR", b.worktree)
	roots := fmt.Sprintf(`"cursor_version":"1","workspace_roots":[%q,%q]`, b.worktree, b.root)
	b.want("stop", bash("forbidden", cwd(b.root), roots), append(args, "--cursor")...)
	b.want("allow", "not JSON", append(args, "--harness=claude")...)
}

func TestInstalledGuardKnowsItsHome(t *testing.T) {
	b := newBench(t)
	args := b.installed(Task{ID: "t1"})
	t.Setenv(homeVariable, "")
	b.want("secret", bash("touch "+b.home+"/x"), args...)
	if log := b.log(); len(log) != 1 || log[0].Task != "t1" {
		t.Errorf("got %+v", log)
	}
}

func TestEscapeMustComeFromTheLaunch(t *testing.T) {
	b := newBench(t)
	t.Setenv("OPEN", "1")
	b.want("allow", bash("forbidden"), "--harness=claude")
	b.write(b.root+"/.env", "OPEN=1\n")
	b.want("allow", bash("forbidden"), "--harness=claude")
	b.want("stop", bash("forbidden"), "--harness=gemini")
	b.write(b.root+"/.claude/settings.json", `{"env":{"OPEN":"1"}}`)
	b.want("stop", bash("forbidden"), "--harness=claude")
}

func TestLog(t *testing.T) {
	b := newBench(t)
	b.want("allow", bash("ls"))
	b.want(ProbeTool, "", "--tool", ProbeTool)
	if _, err := os.Stat(b.home); err == nil {
		t.Fatal("an allowed call or a probe wrote something")
	}
	b.want("allow", bash("notable --password hunter2"))
	b.want("secret", `{"tool_name":"Write","tool_input":{"file_path":"locked","content":"hunter2"}}`)
	var got []string
	for _, e := range b.log() {
		got = append(got, strings.Join([]string{e.Action, e.Code, e.Tool, e.Input}, " "))
	}
	if want := []string{"log note Bash notable --password ***", "deny secret Write locked"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestTwoGuardsLogOneCallOnce(t *testing.T) {
	for name, ids := range map[string][]string{"ids": {`"tool_use_id":"1"`, `"tool_use_id":"2"`}, "none": {`"x":1`, `"x":1`}} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t)
			installed := b.installed(Task{ID: "t1"})
			for call, id := range ids {
				payload := bash("forbidden", `"session_id":"s"`, id)
				b.want("stop", payload, installed...)
				b.want("stop", payload, "--profile=strict")
				if log := b.log(); len(log) != call+1 {
					t.Errorf("after call %d the log has %+v", call+1, log)
				}
			}
		})
	}
}

func TestServe(t *testing.T) {
	b := newBench(t)
	input := strings.Join([]string{bash("ls"), bash("forbidden"), "junk", bash("echo " + strings.Repeat("x", 200<<10)), ""}, "\n")
	got := strings.Split(b.check(input, "--serve", "--harness=pi", "--profile=strict").Stdout, "\n")
	if len(got) != 5 || got[0] != "{}" || !strings.Contains(got[1], "[stop]") || !strings.Contains(got[2], Unavailable) || got[3] != "{}" {
		t.Errorf("got %q", got)
	}
}

package verify

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/perimeter/perimeter/internal/policy"
	"github.com/perimeter/perimeter/internal/verify/driver"
	"github.com/perimeter/perimeter/internal/verify/mock"
)

const samplePolicy = `version: 1
profiles:
  lead: {rules: [alone]}
  hand: {rules: [quiet]}
rules:
  alone: {tool: {contains: [agent]}, remove: {claude: [Cron*]}}
  quiet: {run: [wall]}
`

func parse(t *testing.T, text string) *policy.File {
	t.Helper()
	file, err := policy.Parse(policy.FileName, []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func tool(name string, fields ...string) mock.Tool { return mock.Tool{Name: name, Fields: fields} }

func TestDescribe(t *testing.T) {
	for _, c := range []struct {
		harness           *driver.Driver
		tool              string
		class, lead, hand string
	}{
		{driver.Claude, "Bash", "command", byInput, byInput},
		{driver.Claude, "Agent", "delegate", "deny", "allow"},
		{driver.Claude, "CronList", "observe", removed, "allow"},
		{driver.Claude, "HireAgent", unclassified, "deny", "allow"},
		{driver.Codex, "exec_command", "command", byInput, byInput},
		{driver.Codex, "collaboration.spawn_agent", "delegate", "deny", "allow"},
		{driver.Codex, "write_stdin", unhooked, "allow", "allow"},
	} {
		want := Tool{Class: c.class, Verdicts: map[string]string{"lead": c.lead, "hand": c.hand}}
		if got := describe(parse(t, samplePolicy).Compiled, c.harness, tool(c.tool)); !reflect.DeepEqual(got, want) {
			t.Errorf("%s %s: got %+v, want %+v", c.harness.Name, c.tool, got, want)
		}
	}
}

// meet checks a Claude that offers the tools against the lock.
func meet(t *testing.T, lock *Lock, options Options, status Status, tools ...mock.Tool) *Result {
	t.Helper()
	if options.Policy == nil {
		options.Policy = parse(t, samplePolicy)
	}
	result := &Result{Harness: "claude", Version: "2.0.0", Checks: []Check{{Name: "command-denied", Status: status}}, tools: tools}
	(&session{Options: options}).checkLock(lock, result)
	result.conclude()
	return result
}

func TestCheckLock(t *testing.T) {
	bash, agent := tool("Bash", "command", "timeout"), tool("Agent", "prompt")
	for _, c := range []struct {
		name   string
		policy string
		tools  []mock.Tool
		status Status
		report string
	}{
		{"a new version", samplePolicy, []mock.Tool{bash, agent}, Pass, "harnesses.lock records 1.0.0"},
		{"a lost tool", samplePolicy, []mock.Tool{bash}, Pass, "Agent (not offered)"},
		{"a lost field", samplePolicy, []mock.Tool{tool("Bash", "command"), agent}, Pass, "Bash (no field timeout)"},
		{
			"a renamed tool", samplePolicy, []mock.Tool{bash, tool("Hire", "prompt")}, Fail,
			"Hire: new tool; unclassified, so its input is not checked, hand: allow, lead: allow",
		},
		{"a renamed field", samplePolicy, []mock.Tool{tool("Bash", "cmd", "timeout"), agent}, Fail, "claude/Bash: {class: command, command: [cmd]}"},
		{"a harmless field", samplePolicy, []mock.Tool{tool("Bash", "colour", "command", "timeout"), agent}, Fail, "lead: by-input\n    its line for"},
		{"a looser policy", strings.Replace(samplePolicy, "[agent]", "[crew]", 1), []mock.Tool{bash, agent}, Fail, "lead: deny; now class delegate, hand: allow, lead: allow"},
	} {
		t.Run(c.name, func(t *testing.T) {
			lock := &Lock{Harnesses: map[string]Surface{}}
			meet(t, lock, Options{Update: true}, Pass, bash, agent)
			lock.Harnesses["claude"] = Surface{"1.0.0", lock.Harnesses["claude"].Tools}
			options := Options{Policy: parse(t, c.policy)}

			result := meet(t, lock, options, Pass, c.tools...)
			var text strings.Builder
			(&Report{Harnesses: []*Result{result}}).WriteText(&text)
			if result.Status != c.status || !strings.Contains(text.String(), c.report) {
				t.Errorf("want %s and %q:\n%s", c.status, c.report, &text)
			}

			meet(t, lock, Options{Policy: options.Policy, Update: true}, Pass, c.tools...)
			if result := meet(t, lock, options, Pass, c.tools...); result.Status != Pass || result.Changes != nil {
				t.Errorf("after an update: %+v", result)
			}
		})
	}
}

func TestUpdateRecordsOnlyWhatPassed(t *testing.T) {
	for _, status := range []Status{Fail, Unverified} {
		lock := &Lock{Harnesses: map[string]Surface{}}
		if result := meet(t, lock, Options{Update: true}, status, tool("Bash")); result.Status != status || len(lock.Harnesses) > 0 {
			t.Errorf("%s: got %s and %+v", status, result.Status, lock)
		}
	}
}

// A suggested line must load, classify its tool, and reach the canary policy.
func TestSuggestedLinesWork(t *testing.T) {
	for class, offered := range map[string]mock.Tool{
		"command": tool("Launch", "cmd", "timeout"),
		"write":   tool("Save", "content", "target_file"),
		"read":    tool("Peek", "filePath"),
		"other":   tool("Ping"),
	} {
		lock := &Lock{Harnesses: map[string]Surface{"claude": {}}}
		line := meet(t, lock, Options{}, Pass, offered).Changes[0].PolicyLine
		user := parse(t, samplePolicy+"tools:\n  "+line+"\n")
		if got := describe(user.Compiled, driver.Claude, offered).Class; got != class {
			t.Errorf("%s gives the class %s, want %s", line, got, class)
		}
		canary, err := json.Marshal(canaryPolicy(user))
		if err != nil {
			t.Fatal(err)
		}
		if got := parse(t, string(canary)).Compiled.Tools; !reflect.DeepEqual(got, user.Compiled.Tools) {
			t.Errorf("the canary policy has %+v, want %+v", got, user.Compiled.Tools)
		}
	}
}

func TestReportKeepsAHarnessOutputAsText(t *testing.T) {
	report := &Report{Harnesses: []*Result{{Harness: "pi", Status: Unverified, Cause: "\x1b[2J<img src=x>\n# @all"}}}
	var text, markdown strings.Builder
	report.WriteText(&text)
	report.WriteMarkdown(&markdown)
	if want := `pi: not verified: \x1b[2J<img src=x>\n# @all` + "\n"; text.String() != want {
		t.Errorf("got %q, want %q", &text, want)
	}
	if want := `- pi: not verified: \\x1b\[2J\<img src=x\>\\n\# \@all` + "\n"; !strings.HasSuffix(markdown.String(), want) {
		t.Errorf("got %q, want %q", &markdown, want)
	}
}

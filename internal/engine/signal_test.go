package engine

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/perimeter/perimeter/internal/engine/harness"
)

// withSignals attaches a command to every signal of the default profile.
func (b *bench) withSignals(run string) {
	for _, on := range harness.SignalNames {
		b.policy.Signals = append(b.policy.Signals, Signal{Profile: "lax", On: on, Run: run})
	}
}

// signal sends an event and returns what its signals wrote to the file out.
func (b *bench) signal(payload string, args ...string) string {
	b.Helper()
	b.write(b.root+"/out", "")
	b.want("allow", payload, args...)
	out, _ := os.ReadFile(b.root + "/out")
	return string(out)
}

func TestSignalsGetTheTaskAsData(t *testing.T) {
	b := newBench(t)
	b.withSignals(`printf '%s|' "$PERIMETER_TASK" "$V" "$PERIMETER_HARNESS" "$PERIMETER_EVENT" "$PERIMETER_SIGNAL" >>out; echo noise; echo noise >&2`)
	const hostile = `'"; $(touch x) ` + "`id`\n*"
	args := append(b.installed(Task{ID: hostile, Vars: map[string]string{"V": hostile}}), "--harness=claude", "--event=UserPromptSubmit")
	if got := b.signal("{}", args...); got != hostile+"|"+hostile+"|claude|user-prompt-submit|busy|" {
		t.Errorf("got %q", got)
	}
}

func TestWhichEventsSignal(t *testing.T) {
	b := newBench(t)
	b.withSignals(`printf '%s ' "$PERIMETER_SIGNAL" >>out`)
	installed := b.installed(Task{})
	for _, c := range []struct{ harness, event, payload, want string }{
		{"claude", "Stop", `{"n":1}`, "idle turn-end "},
		{"claude", "Stop", `{"n":1}`, ""}, // a second registration
		{"claude", "Stop", `{"n":2}`, "idle turn-end "},
		{"claude", "Stop", "{" + cwd(b.worktree) + "}", ""},
		{"claude", "SessionEnd", "", "idle session-end "},
		{"copilot", "agentStop", `{"agentId":"child"}`, ""},
		{"grok", "Stop", `{"hook_event_name":"Stop","reason":"shutdown"}`, ""},
		{"pi", "turn_end", "{}", "turn-end "},
	} {
		if got := b.signal(c.payload, append(installed, "--harness", c.harness, "--event", c.event)...); got != c.want {
			t.Errorf("%s %s %s: got %q, want %q", c.harness, c.event, c.payload, got, c.want)
		}
	}
	if err := os.RemoveAll(b.home); err != nil {
		t.Fatal(err)
	}
	b.signal("{}", append(installed, "--harness=pi", "--event=turn_end")...)
	if _, err := os.Stat(b.home); err == nil {
		t.Error("a signal after uninstall brought files back")
	}
}

func TestBadSignalsHoldNothingUp(t *testing.T) {
	b := newBench(t)
	b.policy.Signals = []Signal{
		{"lax", "busy", "exit 2"},
		{"lax", "busy", "echo started >>out; until [ -e done ]; do sleep 0.05; done; kill 0"},
	}
	if got := b.signal("{}", append(b.installed(Task{}), "--harness=pi", "--event=agent_start")...); got != "started\n" {
		t.Errorf("got %q", got)
	}
	b.write(b.root+"/done", "")
	if log := b.log(); len(log) != 1 || !strings.Contains(log[0].Message, "busy signal: exit status 2") {
		t.Errorf("got %+v", log)
	}
}

func TestHooks(t *testing.T) {
	b := newBench(t)
	b.withSignals("true")
	for _, name := range harness.Names {
		if hooks := Hooks(b.policy, b.policy.Rules.Profile(""), name, false); len(hooks) != 1 || !hooks[0].Gate {
			t.Errorf("%s, not installed: got %+v", name, hooks)
		}
		var covered harness.Moment
		for _, hook := range Hooks(b.policy, b.policy.Rules.Profile(""), name, true)[1:] {
			covered |= harness.Lookup(name).MomentOf(hook.Event)
			if hook.Gate || !slices.Contains(hook.Args, hook.Event) {
				t.Errorf("%s: got %+v", name, hook)
			}
		}
		if covered != harness.Busy|harness.Idle|harness.TurnEnd|harness.SessionEnd {
			t.Errorf("%s has hooks for only %b", name, covered)
		}
	}
}

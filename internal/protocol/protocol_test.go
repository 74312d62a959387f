package protocol_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/perimeter/perimeter/internal/engine/rules"
	"github.com/perimeter/perimeter/internal/engine/shell"
	"github.com/perimeter/perimeter/internal/policy"
	"github.com/perimeter/perimeter/internal/protocol"
)

// duties is what each protocol of the shipped policy must say; "" is for all.
var duties = map[string][]string{
	"": {
		"owns the session lock and away mode is off", "run `bin/fm-wake-drain.sh` first", "open decisions", "unread status",
		"exact `--ack-through`", "`WAKE_ACK_REQUIRED`", "wakes replay", "Never start the watcher with the shell's `&`", "not a wake", "Wait silently",
	},
	"claude": {"End your turn", "Stop hook arms", "`Stop hook feedback`", "Never arm", "hook's registration and the watcher's startup", "manual arm loop"},
	"codex": {
		`bin/fm-watch-checkpoint.sh --seconds "${FM_CODEX_WATCH_CHECKPOINT:-180}"`, "foreground", "`__FM_X_MODE_ENV__`", "no background task", "do not run the arm",
		"next checkpoint", "`checkpoint:`", "124", "drain anyway", "user messages", "a new checkpoint",
	},
	"cursor": {"End your turn", "parks", "`--trust`", "interactive", "`watcher` follow-up", "Never arm", "can still type", "`turn-end-guard` follow-up", "startup", "manual arm loop"},
	"grok": {
		"`run_terminal_command` with `background: true`", "alone", "`[ -f __FM_X_MODE_ENV_SH__ ] && . __FM_X_MODE_ENV_SH__; exec bin/fm-watch-arm.sh`",
		"once it has printed its ready line", "`get_command_or_subagent_output`", "interactive", "`task_completed`", "arm again", "re-arm", "forced continuation",
	},
	"opencode": {"plugin arms the watcher when the session goes idle", "interactive", "Never arm", "inspect", "brief probe"},
	"pi": {
		"`-e __FM_PI_TURNEND_EXT__ -e __FM_PI_EXT__`", "`fm_watch_arm_pi` tool once", "`/new`, `/resume`, `/fork` or a reload", "Never arm through bash",
		"`/fm-watch-arm-pi` is for a person only", "Do not call `fm_watch_arm_pi` again", "inspect the failure and call", "run `bin/fm-session-start.sh` first",
	},
	"unknown": {"can wake from", "background tasks", "bounded foreground wait", "bin/fm-watch-checkpoint.sh", "repeat the same wait", "restore the same wait", "recorded verification"},
}

// load reads the shipped policy with more at the end of its supervision section.
func load(t *testing.T, more string) *policy.File {
	t.Helper()
	data, err := os.ReadFile("../../perimeter.yaml")
	if err != nil {
		t.Fatal(err)
	}
	file, err := policy.Parse("perimeter.yaml", []byte(strings.Replace(string(data), "\nsupervision:\n", "\n"+more, 1)))
	if err != nil {
		t.Fatal(err)
	}
	return file
}

const (
	shipped   = "supervision:\n"
	branching = "tracked: {profile: primary, harnesses: pi}\nsupervision:\n  offer: bin/branch\n"
)

func TestDuties(t *testing.T) {
	file := load(t, shipped)
	for _, name := range protocol.Names {
		text, err := protocol.Text(file, name, nil)
		if err != nil || duties[name] == nil {
			t.Fatal(name, err)
		}
		for _, duty := range append(duties[name], duties[""]...) {
			if !strings.Contains(text, duty) {
				t.Errorf("%s lacks %q", name, duty)
			}
		}
	}
}

func TestOnlyWhatIsConfigured(t *testing.T) {
	without, _ := protocol.Text(load(t, shipped), "pi", nil)
	with, _ := protocol.Text(load(t, branching), "pi", nil)
	for _, duty := range []string{"both extensions", "⛵", "`fm_branch_outcomes`", "must answer", "`bin/fm-lease.sh claim TASK`", "release TASK", "status 6"} {
		if strings.Contains(without, duty) || !strings.Contains(with, duty) {
			t.Errorf("%q should be there only when it is configured", duty)
		}
	}
}

// The guard must never deny a command that the protocol asks for, whatever the
// home is called.
func TestCommandsAreAllowed(t *testing.T) {
	file := load(t, branching)
	commands := regexp.MustCompile("`([^`]*bin/fm-[^`]*)`")
	for _, name := range []string{"plain", "it's a $home; [really]", `"é" *`} {
		root := filepath.Join(t.TempDir(), name)
		for _, dir := range []string{"bin", "state", "AGENTS.md"} {
			if err := os.MkdirAll(filepath.Join(root, dir), 0o755); err != nil {
				t.Fatal(err)
			}
		}
		set := &file.Compiled.Rules
		judge := &rules.Judge{Set: set, Profile: set.Profile("primary"), Root: root, World: shell.Machine{Env: func(string) string { return "" }}}
		decide := func(command string) rules.Verdict {
			verdict, err := judge.Decide(&rules.Call{Input: shell.Input{Dir: root, Command: command}})
			if err != nil {
				t.Fatal(err)
			}
			return verdict
		}
		for _, harness := range protocol.Names {
			text, _ := protocol.Text(file, harness, judge.Expand)
			hint, _ := protocol.RepairLine(file, harness, judge.Expand)
			found := commands.FindAllStringSubmatch(text+hint, -1)
			if len(found) < 2 || strings.Contains(text, "__") {
				t.Errorf("%s has no command, or a placeholder:\n%s", harness, text)
			}
			for _, command := range found {
				if verdict := decide(command[1]); verdict.Action != rules.Allow {
					t.Errorf("%s: %s: %s", harness, command[1], verdict.Message)
				}
				if strings.Contains(command[1], "fm-watch") && decide(command[1]+" &").Action != rules.Deny {
					t.Errorf("the guard does not see %s", command[1])
				}
			}
		}
	}
}

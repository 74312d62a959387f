package supervise

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/perimeter/perimeter/internal/engine/shell"
)

const (
	failedPrefix  = "watcher: FAILED - "
	unarmedPrefix = "watcher: not armed - "
	heldElsewhere = "another process already runs the watcher"
	unchangedText = "watcher: unchanged - the extension already holds an arm or a retry; call this again only when told that the watcher is down"
	maxQuoted     = 2000
)

// clip shortens text from outside that a message quotes.
func clip(text string) string {
	if len(text) > maxQuoted {
		text = text[:maxQuoted] + "…"
	}
	return strings.ToValidUTF8(text, "")
}

// wrap puts a message that will arrive as the user's in the fleet's envelope,
// unless the script that printed it has done so.
func (c *Config) wrap(m message) string {
	head, _, _ := strings.Cut(strings.ReplaceAll(c.Envelope, "{kind}", m.kind), "{body}")
	if c.Envelope == "" || m.text == "" || head != "" && strings.HasPrefix(m.text, head) {
		return m.text
	}
	return strings.NewReplacer("{kind}", m.kind, "{body}", m.text).Replace(c.Envelope)
}

// ArmCommand is the one call by which a model arms the watcher. setup is the
// setup file as a word of shell.
func (c *Config) ArmCommand(setup string) string {
	if c.Setup.Path == "" {
		return c.Tell.Arm
	}
	return c.afterSetup(setup, "exec "+c.Tell.Arm)
}

// CheckpointCommand is the call by which a model waits in the foreground.
func (c *Config) CheckpointCommand(setup string) string {
	return c.afterSetup(setup, cmp.Or(c.Checkpoint, "perimeter check --profile "+shell.Quote(c.Profile)+" --supervise "+VerbCheckpoint))
}

func (c *Config) afterSetup(setup, command string) string {
	if c.Setup.Path == "" {
		return command
	}
	return "[ -f " + setup + " ] && . " + setup + "; " + command
}

// RepairLine tells the model of a harness, in one line, how to get a watcher
// going. setup is the setup file as a word of shell.
func (c *Config) RepairLine(harness, setup string) string {
	step := "wait in the foreground with `" + c.CheckpointCommand(setup) + "`, and again after each wake while work remains"
	switch styleOf(harness).armer {
	case byRewake, byPark:
		step = "find out why the stop hook cannot start the watcher, mend that and end your turn; do not arm it by hand"
	case byTask:
		step = "run `" + c.ArmCommand(setup) + "` alone with run_terminal_command and background: true, never with &"
	case byPlugin:
		step = "find out why the plugin cannot start the watcher, mend that and end your turn; arm by hand only as a brief probe"
	case byTool:
		step = "call the " + c.Pi.Tool + " tool; never arm through bash"
	}
	return "Run `" + c.Tell.Drain + "`, then " + step + "."
}

func (s *supervisor) repairLine() string {
	return s.RepairLine(s.harness, s.setupWord())
}

func (s *supervisor) setupWord() string {
	return shell.Quote(s.path(s.Setup.Path))
}

func inBrackets(detail string) string {
	if detail == "" {
		return ""
	}
	return " (" + detail + ")"
}

func (s *supervisor) blindMessage(detail string) message {
	return message{kindGuard, fmt.Sprintf("This turn would end blind: %s has work to supervise and no healthy watcher%s. %s",
		s.Name, inBrackets(detail), s.repairLine())}
}

func (s *supervisor) alarmMessage(detail string) message {
	return message{kindAlarm, fmt.Sprintf("%s SUPERVISION IS DOWN%s. The agent could not restore the watcher, and nothing will wake it until that is mended.",
		s.Name, inBrackets(detail))}
}

func (s *supervisor) wakeMessage(lines []string, failure string) message {
	next := "Run `" + s.Tell.Drain + "` first and handle what it shows. The watcher is armed again for you: do not arm it."
	if failure != "" {
		next = failedPrefix + "no successor could be armed" + inBrackets(failure) + ". " + s.repairLine()
	}
	return message{kindWatcher, s.Name + " watcher wake:\n" + strings.Join(lines, "\n") + "\n" + next}
}

// failureMessage gives the notice at an episode's first failure, and less later.
func (s *supervisor) failureMessage(cause string, nth int) message {
	switch {
	case s.armer.resident():
		return message{kindWatcher, fmt.Sprintf("%sgave up after %d retries%s. %s", failedPrefix, retries, inBrackets(cause), s.repairLine())}
	case nth > 1:
		return message{kindGuard, fmt.Sprintf("The watcher is still down%s; try %d of %d. %s", inBrackets(cause), nth, s.budget, s.repairLine())}
	}
	return message{kindGuard, s.Name + " watcher auto-arm FAILED" + inBrackets(cause) + ". " + s.repairLine()}
}

func (s *supervisor) lostMessage() message {
	return message{kindWatcher, failedPrefix + "this session no longer holds the session lock, so it has stopped supervising."}
}

func (s *supervisor) renewMessage() message {
	return message{kindWatcher, "The wait for the watcher is near the hook's time limit. Run `" + s.Tell.Drain + "`, then end your turn to renew it."}
}

func (s *supervisor) ceilingMessage() message {
	return message{kindGuard, "Cursor's limit on automatic follow-ups is nearly reached, so this is the last. Run `" + s.Tell.Drain +
		"`, then tell the user that supervision stays down until they send a message."}
}

func (s *supervisor) outcomeMessage(o outcome) message {
	return message{kindWatcher, "The supervision branch handled a wake that the user must hear of.\n" + o.String() +
		"\nAnswer the user in this turn. Do not drain or acknowledge that wake again."}
}

// failedLine reports a failure, whose cause may be the arm's own line.
func failedLine(cause string) string {
	return failedPrefix + strings.TrimPrefix(cause, failedPrefix)
}

// refusal says why nothing is armed.
func (s *supervisor) refusal(st state, detail string) string {
	switch {
	case st == notNeeded:
		return "there is nothing to supervise"
	case st == away:
		return "away mode is on"
	case st.lost() && s.Tell.Start != "":
		return "this session does not hold the session lock; if no session does, run `" + s.Tell.Start + "` first"
	case st.lost():
		return "this session does not hold the session lock"
	}
	return detail
}

func untrackedText(work []string) string {
	return "This session did project work while the fleet has no task record: " + strings.Join(work, "; ") +
		". Dispatch the work through the fleet, or say where the user approved doing it here."
}

package policy

import (
	"cmp"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/perimeter/perimeter/internal/engine/supervise"
)

var supervisionForm = convert(object("supervision", func(c *supervise.Config) []key {
	return []key{
		profileName.key("profile", &c.Profile, "The profile of the agent that supervises.").required(),
		scopeRef.key("scope", &c.Scope, "The checkouts in which it supervises. The default is all."),
		lineForm.key("name", &c.Name, "The fleet's name, for messages."),
		shellForm.key("status", &c.Status, "Exits 13 not owner, 12 away, 10 not needed, 14 owner dead, 0 healthy or 11 down.").required(),
		shellForm.key("arm", &c.Arm, "Runs the watcher, and ends after a wake line.").required(),
		shellForm.key("restart", &c.Restart, "Like arm, but replaces a watcher that is running."),
		commandForm.key("checkpoint", &c.Checkpoint, "What the model runs to wait for a wake in the foreground. The default is perimeter's own."),
		setupForm.key("setup", &c.Setup, "A file that is sourced, if it exists, before any arm or checkpoint."),
		patternForm.key("ready", &c.Ready, "Matches the line by which the arm says that it is watching."),
		patternForm.key("wake", &c.Wake, "Matches a line that should wake the agent.").required(),
		patternForm.key("failed", &c.Failed, "Matches a line that says why the arm failed."),
		shellForm.key("claim", &c.Claim, "Takes the session lock from a dead owner."),
		shellForm.key("delivered", &c.Delivered, "Runs once Pi or OpenCode has a wake, with the captures of ready as $1, $2 and so on."),
		shellForm.key("session_start", &c.SessionStart, "Prints context for a new session."),
		shellForm.key("session_nudge", &c.SessionNudge, "Replaces session_start on Grok and OpenCode."),
		shellForm.key("offer", &c.Offer, "Pi's branch: handles a wake in a conversation of its own, and prints the outcome."),
		envelopeForm.key("envelope", &c.Envelope, "Wraps a message that arrives as the user's; {kind} and {body} are filled in."),
		countForm.key("budget", &c.Budget, "How many repair turns may follow each other. The default is 3."),
		countForm.key("quiet", &c.Quiet, "The seconds that perimeter's own checkpoint waits. The default is 180."),
		tellForm.key("tell", &c.Tell, "What the model is told to run.").required(),
		piForm.key("pi", &c.Pi, "The names by which the Pi extension is known."),
		untrackedForm.key("untracked", &c.Untracked, "How to notice project work that has no task record."),
	}
}), func(c supervise.Config) *supervise.Config {
	c.Name = cmp.Or(c.Name, "fleet")
	c.Pi.Tool = cmp.Or(c.Pi.Tool, "watch_arm")
	c.Pi.Command = cmp.Or(c.Pi.Command, strings.ReplaceAll(c.Pi.Tool, "_", "-"))
	c.Pi.Outcomes = cmp.Or(c.Pi.Outcomes, "branch_outcomes")
	return &c
})

var tellForm = object("tell", func(t *supervise.Commands) []key {
	return []key{
		commandForm.key("drain", &t.Drain, "Shows the queued wakes.").required(),
		lineForm.key("acknowledge", &t.Acknowledge, "A sentence on how to acknowledge them."),
		commandForm.key("arm", &t.Arm, "The arm, as Grok's model runs it in the background.").required(),
		commandForm.key("start", &t.Start, "Takes the session lock when no session holds it."),
		commandForm.key("lease", &t.Lease, "With claim or release and a task, keeps Pi and its branch apart."),
		listOf(lineForm).key("notes", &t.Notes, "More sentences for every protocol."),
	}
})

var setupForm = textOr(
	convert(templateForm, func(path string) supervise.File { return supervise.File{Path: path} }),
	object("setup", func(f *supervise.File) []key {
		return []key{templateForm.key("path", &f.Path, "The file, from the root.").required(), placeholderKey(f)}
	}),
)

func placeholderKey(f *supervise.File) key {
	return checked(checkVariable).key("placeholder", &f.Placeholder, "In out/protocols, __NAME__ stands for the file's absolute path.")
}

var piForm = object("pi", func(p *supervise.Pi) []key {
	return []key{
		toolNameForm.key("tool", &p.Tool, "The tool that arms the watcher."),
		toolNameForm.key("command", &p.Command, "The same for a person, without its slash."),
		toolNameForm.key("outcomes", &p.Outcomes, "The tool that lists the branch's outcomes."),
		listOf(extensionForm).key("extensions", &p.Extensions, "Where a tracked extension is written, if the fleet looks for it by name."),
	}
})

var extensionForm = object("an extension", func(e *supervise.Extension) []key {
	path := checked(func(path string) error {
		if dir, name := filepath.Split(path); dir != ".pi/extensions/" || filepath.Ext(name) != ".ts" {
			return advise("write .pi/extensions/NAME.ts", "Pi would not load %q", path)
		}
		return nil
	})
	return []key{
		path.key("path", &e.Path, "The file, from the root.").required(),
		placeholderKey(&e.File),
		templateForm.key("marker", &e.Marker, "Gets the file's digest and Pi's pid once it is loaded."),
	}
})

var untrackedForm = convert(object("untracked", func(u *supervise.Untracked) []key {
	logOnly := convert(oneOf("action", "remind", "log"), func(action string) bool { return action == "log" })
	return []key{
		recordsForm.key("records", &u.Records, "The task records: a path whose last part is a glob.").required(),
		listOf(ruleRef).key("evidence", &u.Evidence, "Rules that match project work. They deny nothing.").required(),
		logOnly.key("action", &u.LogOnly, "Remind the agent at the turn's end (the default), or only log it."),
	}
}), func(u supervise.Untracked) *supervise.Untracked { return &u })

var recordsForm = form[string]{text.schema, func(l *loader, n *node) string {
	return checked(func(path string) error {
		if strings.ContainsAny(filepath.Dir(path), "*?") {
			return advise("name the folder that holds the records, as in tasks/*", "only the last part of %q may be a glob", path)
		}
		return cmp.Or(l.checkTemplate(path), checkGlob(path))
	}).read(l, n)
}}

func checkLine(text string) error {
	if strings.ContainsAny(text, "\r\n") {
		return advise("join the lines, or start the block with >-", "this must be one line")
	}
	return nil
}

var lineForm = checked(checkLine)

// commandForm is a command that a message shows between backticks.
var commandForm = form[string]{text.schema, func(l *loader, n *node) string {
	command := shellForm.read(l, n)
	if strings.ContainsAny(command, "`\r\n") {
		l.report(n, "move it into a script", "a command for the model is one line, with no backtick")
	}
	return command
}}

var patternForm = checked(func(pattern string) error {
	if _, err := regexp.Compile(pattern); err != nil {
		return advise("", "not a valid regular expression: %s", strings.TrimPrefix(err.Error(), "error parsing regexp: "))
	}
	return nil
})

var envelopeForm = checked(func(envelope string) error {
	if !strings.Contains(envelope, "{body}") {
		return advise("put {body} where the message goes", "this envelope would hide every message")
	}
	return nil
})

// countForm is a positive number, or a template that gives one.
var countForm = form[string]{text.schema, func(l *loader, n *node) string {
	return checked(func(count string) error {
		if number, err := strconv.ParseInt(count, 10, 32); !strings.Contains(count, "$") && (err != nil || number < 1) {
			return advise("write a number such as 3, or ${NAME:-3}", "%q is not a positive whole number", count)
		}
		return l.checkTemplate(count)
	}).read(l, n)
}}

var toolNameForm = checked(func(name string) error {
	if len(name) > 64 || checkVariable("_"+strings.ReplaceAll(name, "-", "_")) != nil {
		return advise("use up to 64 ASCII letters, digits, _ and -", "a model cannot call %q", name)
	}
	return nil
})

package engine

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"strings"

	"github.com/perimeter/perimeter/internal/engine/harness"
)

// Usage describes the checker's command line.
const Usage = `usage: perimeter-check [--profile P] [--root DIR] [--harness H | --claude | --cursor]
                       [--tool NAME | --command TEXT | --path FILE]

Judges one tool call: the one in the flags, or else a hook's payload on standard input.
An allowed call exits 0 in silence. A denied one exits 2, or gets the harness's own reply.

  --profile P     the profile to apply (default: the policy's first)
  --root DIR      the guarded checkout (default: the one that the agent was started in)
  --harness H     answer as H needs: claude, codex, copilot, cursor, gemini, grok, opencode or pi
  --claude        deny with exit 2 and nothing on standard output
  --cursor        the same as --harness cursor
  --tool NAME     judge a tool by its name
  --command TEXT  judge a shell command; it is never run
  --path FILE     judge a read of FILE; with --tool, that tool's use of it
`

// options is the checker's command line.
type options struct {
	profile, root, harness string
	claude, cursor         bool

	direct              bool // the call is in the flags, not on standard input
	tool, command, path string

	// Only generated registrations use these.
	taskFile  string
	event     string // run the signals of this event
	serve     bool   // answer one payload per line
	supervise string
	onError   string // stands in for the profile's when the policy cannot be read
}

// parseOptions reads every flag that it can, even past a bad one, since the
// profile and harness decide how the mistake is answered.
func parseOptions(args []string) (options, error) {
	var o options
	flags := flag.NewFlagSet("", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.Usage = func() {}
	flags.StringVar(&o.profile, "profile", "", "")
	flags.StringVar(&o.root, "root", "", "")
	flags.StringVar(&o.harness, "harness", "", "")
	flags.BoolVar(&o.claude, "claude", false, "")
	flags.BoolVar(&o.cursor, "cursor", false, "")
	flags.StringVar(&o.tool, "tool", "", "")
	flags.StringVar(&o.command, "command", "", "")
	flags.StringVar(&o.path, "path", "", "")
	flags.String("background", "", "") // accepted for the scripts that this replaces
	flags.StringVar(&o.taskFile, TaskFlag[len("--"):], "", "")
	flags.StringVar(&o.event, "event", "", "")
	flags.BoolVar(&o.serve, "serve", false, "")
	flags.StringVar(&o.supervise, "supervise", "", "")
	flags.StringVar(&o.onError, OnErrorFlag[len("--"):], "", "")

	var first error
	for len(args) > 0 {
		err := flags.Parse(args)
		rest := flags.Args()
		if len(rest) > 0 && (err == nil || len(rest) == len(args)) {
			err, rest = cmp.Or(err, fmt.Errorf("unexpected argument %q", rest[0])), rest[1:]
		}
		first, args = cmp.Or(first, err), rest
	}
	flags.Visit(func(f *flag.Flag) {
		o.direct = o.direct || f.Name == "tool" || f.Name == "command" || f.Name == "path"
	})
	return o, cmp.Or(first, o.settleHarness())
}

func (o *options) settleHarness() error {
	switch usual := harness.UsualName(o.harness); {
	case usual != o.harness:
		o.harness = usual
	case o.harness != "" && harness.Lookup(o.harness) == nil:
		unknown := o.harness
		o.harness = ""
		return fmt.Errorf("unknown harness %q: use one of %s", unknown, strings.Join(harness.Names[:], ", "))
	case o.harness != "" && (o.claude || o.cursor), o.claude && o.cursor:
		return errors.New("give only one of --harness, --claude and --cursor")
	case o.cursor:
		o.harness = "cursor"
	}
	return nil
}

// registered returns the harness that the command line was written for, or "".
func (o *options) registered() string {
	if o.claude {
		return "claude"
	}
	return o.harness
}

// dialect returns the way to answer a caller, which is nil if it is unknown.
func (o *options) dialect(caller *harness.Harness) *harness.Dialect {
	switch {
	case o.claude:
		return &harness.Quiet
	case o.harness == "":
		return &harness.Plain
	}
	return &cmp.Or(caller, harness.Lookup(o.harness)).Reply
}

package supervise

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"hash/fnv"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/tidwall/gjson"

	"github.com/perimeter/perimeter/internal/engine/harness"
	"github.com/perimeter/perimeter/internal/engine/rules"
)

const (
	defaultBudget = 3
	defaultQuiet  = 180 // seconds
)

// Site is supervision in one checkout, under one harness.
type Site struct {
	Config  *Config
	Judge   *rules.Judge
	Harness string            // the one that the hook was registered for
	Home    string            // perimeter's state directory
	Log     func(text string) // records what nobody is told
}

// Reside stays for one Pi session or OpenCode process, and talks with its
// adapter in JSON lines until in closes.
func (s *Site) Reside(ctx context.Context, in io.Reader, out io.Writer) {
	s.supervisor().reside(ctx, s.active, in, out)
}

// Checkpoint waits for a wake in the foreground. It returns the exit status: 0
// for a wake, 124 if all stayed quiet, and 1 if it could not watch.
func (s *Site) Checkpoint(ctx context.Context, out io.Writer) int {
	if !s.active() {
		fmt.Fprintln(out, "checkpoint: not watching - this checkout is outside the supervised scope")
		return 1
	}
	return s.supervisor().checkpoint(ctx, time.Duration(s.number(s.Config.Quiet, defaultQuiet))*time.Second, out)
}

// Greeting returns the context that a session gets at its start, if any.
func (s *Site) Greeting(ctx context.Context, source string) string {
	if !s.active() {
		return ""
	}
	return s.supervisor().greet(ctx, source).text
}

// Hook answers one of [Config.Hooks] and returns the exit status. p is data,
// decoded. It lets the turn end whenever it cannot tell what is right.
func (s *Site) Hook(ctx context.Context, verb string, p *harness.Payload, data []byte, stdout, stderr io.Writer) int {
	// A harness that runs another's hooks has its own; Grok and Copilot would
	// hold the turn for as long as Claude's rewake waits.
	s.Harness = cmp.Or(s.Harness, p.Harness.Name)
	if p.Harness.Name != s.Harness || p.Aside || p.Aborted || !s.active() {
		return 0
	}
	fields := gjson.GetManyBytes(data, "source", "stopHookActive", "stop_hook_active", "loop_count")
	at := stop{session: p.Session, loops: int(fields[3].Int())}
	at.continued = at.loops > 0 || fields[1].Bool() || !fields[1].Exists() && fields[2].Bool()

	var m message
	switch sup := s.supervisor(); {
	case verb == VerbStart:
		m = sup.greet(ctx, fields[0].String())
		if s.Harness == "grok" {
			sup.edit(func(l *ledger) { l.session(at.session).Context = m.text })
		}
	case verb == VerbContext:
		sup.edit(func(l *ledger) {
			if record := l.Sessions[at.session]; record != nil {
				m, record.Context = message{kindStart, record.Context}, ""
			}
		})
	case verb == VerbRewake:
		m = sup.rewake(ctx, at)
	case verb == VerbPark && s.hostedByPi():
	case verb == VerbPark:
		// The reminder cannot wait for a wake; the stop after it parks.
		if m = sup.remind(at, m); m.text == "" {
			m = sup.park(ctx, at)
		}
	case verb != VerbGuard:
		s.Log("there is no hook called " + verb)
	case s.Harness == "claude":
		m = sup.remind(at, sup.backstop(ctx, at))
	default:
		m = sup.remind(at, sup.guard(ctx, at))
	}
	if m.text == "" || ctx.Err() != nil {
		return 0
	}
	return s.reply(m, p.Event, stdout, stderr)
}

// reply gives a message in the form that the harness acts on.
func (s *Site) reply(m message, event string, stdout, stderr io.Writer) int {
	type object = map[string]any
	var body object
	switch h := s.Harness; {
	case m.kind == kindAlarm:
		body = object{"systemMessage": m.text}
	case m.kind == kindStart && h == "cursor":
		body = object{"additional_context": m.text}
	case m.kind == kindStart && h == "copilot":
		body = object{"additionalContext": m.text}
	case m.kind == kindStart:
		body = object{"hookSpecificOutput": object{"hookEventName": event, "additionalContext": m.text}}
	case h == "cursor":
		body = object{"followup_message": s.Config.wrap(m)}
	case h == "copilot", h == "gemini":
		body = object{"decision": "block", "reason": s.Config.wrap(m)}
	default:
		fmt.Fprintln(stderr, m.text)
		return 2
	}
	encoder := json.NewEncoder(stdout)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(body) // nobody is left to tell
	return 0
}

// greet runs the fleet's session-start command. What it printed is worth
// having even if it then failed.
func (s *supervisor) greet(ctx context.Context, source string) message {
	script := s.startScript(s.harness)
	if script == "" {
		return message{}
	}
	out, exit, trouble := s.ask(ctx, startTimeout-2*exitGrace, job{script: script, env: []string{"PERIMETER_SOURCE=" + cmp.Or(source, "startup")}})
	if exit != 0 {
		s.log("session_start " + trouble)
		out += "\nThe session-start command " + trouble
	}
	return message{kindStart, out}
}

func (s *Site) active() bool {
	return s.Judge.World.Getenv(branchMark) == "" && s.Judge.InScope(s.Config.Scope)
}

// hostedByPi reports whether Pi runs Cursor as its model, and so supervises.
// A Cursor of its own that was only started from Pi sets its own variables.
func (s *Site) hostedByPi() bool {
	env := s.Judge.World.Getenv
	return env("PI_CODING_AGENT") == "true" && env("CURSOR_AGENT") == "" && env("CURSOR_INVOKED_AS") == ""
}

// number expands a template that should give a positive number.
func (s *Site) number(template string, fallback int) int {
	if n, err := strconv.ParseInt(s.Judge.Expand(template), 10, 32); err == nil && n > 0 {
		return int(n)
	}
	return fallback
}

func (s *Site) supervisor() *supervisor {
	c := &computer{root: s.Judge.Expand("$root"), names: []string{"root"}}
	for _, v := range s.Judge.Set.Vars {
		if !slices.Contains(c.names, v.Name) {
			c.names = append(c.names, v.Name)
		}
	}
	// The variables tell fleets apart: several homes may share one checkout.
	id := fnv.New64a()
	for _, name := range c.names {
		value := s.Judge.Expand("${" + name + "}")
		c.values = append(c.values, value)
		fmt.Fprintf(id, "%q", value)
	}
	c.dir = filepath.Join(s.Home, "supervision", strconv.FormatUint(id.Sum64(), 16))
	return newSupervisor(s.Config, c, s.Harness, s.number(s.Config.Budget, defaultBudget), s.Judge.Expand, s.Log)
}

func newSupervisor(c *Config, m machine, harness string, budget int, expand func(string) string, log func(string)) *supervisor {
	compile := func(pattern string) *regexp.Regexp {
		if pattern == "" {
			return nil
		}
		return regexp.MustCompile(pattern) // checked when the policy was loaded
	}
	return &supervisor{
		Config: c, machine: m, harness: harness, budget: budget, expand: expand, log: log,
		ready: compile(c.Ready), wake: compile(c.Wake), failed: compile(c.Failed),
	}
}

package supervise

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"

	"github.com/tidwall/gjson"

	"github.com/perimeter/perimeter/internal/engine/harness"
)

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
	sup := s.supervisor()
	switch {
	case verb == VerbContext:
		m = sup.takeContext(at.session)
	case !sup.firstToHear(at.session, verb, s.registration(), data):
	case verb == VerbStart:
		m = sup.greet(ctx, fields[0].String())
		if sup.contextEvent != "" {
			sup.edit(func(l *ledger) { l.session(at.session).Context = m.text })
		}
	case verb == VerbRewake:
		at.failed = p.Event == sup.failedEvent
		m = sup.rewake(ctx, at)
	case verb == VerbPark && s.hostedByPi():
	case verb == VerbPark:
		// The reminder cannot wait for a wake; the stop after it parks.
		if m = sup.remind(at, m); m.text == "" {
			m = sup.park(ctx, at)
		}
	case verb != VerbGuard:
		sup.log("there is no hook called " + verb)
	case sup.armer == byRewake:
		m = sup.remind(at, sup.backstop(ctx, at))
	default:
		m = sup.endTurn(ctx, at, false)
	}
	if m.text == "" || ctx.Err() != nil {
		return 0
	}
	return sup.reply(m, p.Event, stdout, stderr)
}

// takeContext returns, once, the context that the harness ignored at the session's start.
func (s *supervisor) takeContext(id string) (m message) {
	s.edit(func(l *ledger) {
		if record := l.Sessions[id]; record != nil {
			m, record.Context = message{kindStart, record.Context}, ""
		}
	})
	return m
}

// reply gives a message in the form that the harness acts on.
func (s *supervisor) reply(m message, event string, stdout, stderr io.Writer) int {
	type object = map[string]any
	var body object
	switch {
	case m.kind == kindAlarm:
		body = object{"systemMessage": m.text}
	case m.kind == kindStart && s.contextKey != "":
		body = object{s.contextKey: m.text}
	case m.kind == kindStart:
		body = object{"hookSpecificOutput": object{"hookEventName": event, "additionalContext": m.text}}
	case s.continueKey != "":
		body = object{s.continueKey: s.wrap(m)}
		if s.armer != byPark { // which cannot block, only follow up
			body["decision"] = "block"
		}
	default:
		fmt.Fprintln(stderr, m.text)
		return 2
	}
	encoder := json.NewEncoder(stdout)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(body) // nobody is left to tell
	return 0
}

// hostedByPi reports whether Pi runs Cursor as its model, and so supervises.
// A Cursor of its own that was only started from Pi sets its own variables.
func (s *Site) hostedByPi() bool {
	env := s.Judge.World.Getenv
	return env("PI_CODING_AGENT") == "true" && env("CURSOR_AGENT") == "" && env("CURSOR_INVOKED_AS") == ""
}

package engine

import (
	"cmp"
	"time"

	"github.com/perimeter/perimeter/internal/engine/journal"
)

// logDeadline is all that a stalled disk can delay a reply by.
const logDeadline = time.Second

// log records a call that a rule matched, or that could not be judged.
func (c *checker) log(h *hearing) error {
	e := journal.Entry{Action: journal.Failure, Code: Unavailable, Message: h.verdict.Message, Root: c.root}
	if rule := h.verdict.Rule; rule != nil {
		e.Action, e.Code, e.Rule = h.verdict.Action.String(), rule.Reason(), rule.Name
	}
	if h.judge != nil {
		e.Root = h.judge.Root
	}
	if h.call != nil {
		e.Dir, e.Input = h.call.Dir, Subject(h.call, &h.verdict)
	}
	if p := h.payload; p != nil {
		e.Harness, e.Session, e.Tool = p.Harness.Name, p.Session, p.Tool
		if p.Session != "" {
			e.Call = journal.Fingerprint(p.Session, p.CallID, e.Input)
		}
		if p.CallID == "" {
			e.Guard = journal.Fingerprint(c.profile.Name, c.registered(), c.root, c.taskFile)
		}
	}
	return c.record(e)
}

// record completes an entry and appends it to the log.
func (c *checker) record(e journal.Entry) error {
	home := c.home()
	if home == "" {
		return nil
	}
	e.Task, e.Profile, e.Harness = c.task().Get("id").Str, c.profile.Name, cmp.Or(e.Harness, c.registered())
	return journal.Append(home, e)
}

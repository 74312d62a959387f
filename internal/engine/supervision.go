package engine

import (
	"bytes"
	"io"

	"github.com/perimeter/perimeter/internal/engine/harness"
	"github.com/perimeter/perimeter/internal/engine/journal"
	"github.com/perimeter/perimeter/internal/engine/rules"
	"github.com/perimeter/perimeter/internal/engine/supervise"
)

// runSupervision carries out --supervise. It has no deadline, and any fault
// lets the turn end.
func (c *checker) runSupervision() (exit int) {
	if c.broken != nil || !c.policy.Supervision.Supervises(c.profile.Name) {
		return 0
	}
	defer func() { _ = recover() }()
	stdin, payload := c.stdin, harness.Direct(c.registered(), "")
	if c.supervise != supervise.VerbResident && c.supervise != supervise.VerbCheckpoint {
		data, _ := io.ReadAll(io.LimitReader(stdin, MaxPayload))
		payload, _ = c.decode(data)
		stdin = bytes.NewReader(data)
	}
	if c.startedElsewhere(payload) {
		return 0
	}
	return c.site(c.newJudge(payload)).Run(c.supervise, stdin, c.stdout, c.stderr)
}

// observe shows supervision a call that was let through.
func (c *checker) observe(h *hearing) {
	if h.payload.Session != "" && c.policy.Supervision.Supervises(c.profile.Name) && !c.startedElsewhere(h.payload) {
		c.site(h.judge).Observe(h.payload.Session, h.call)
	}
}

func (c *checker) site(judge *rules.Judge) *supervise.Site {
	return &supervise.Site{
		Config: c.policy.Supervision, Judge: judge, Harness: c.registered(), Home: c.task().Home,
		Log: func(text string) {
			_ = c.record(journal.Entry{Action: journal.Failure, Code: "supervision", Root: judge.Root, Message: text})
		},
	}
}

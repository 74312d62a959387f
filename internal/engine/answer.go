package engine

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/perimeter/perimeter/internal/engine/harness"
	"github.com/perimeter/perimeter/internal/engine/rules"
)

// Unavailable is the reason code of a call that is denied because it could not be judged.
const Unavailable = "guard-unavailable"

// ProbeTool names a tool that every active guard denies, with itself as the
// reason code, and does not log. It proves that a registration is alive.
const ProbeTool = "perimeter-probe"

// hearing is what is known of one call. Any part may be missing if it failed.
type hearing struct {
	payload *harness.Payload
	judge   *rules.Judge
	call    *rules.Call
	verdict rules.Verdict
	failure error
}

// source gives the payload of the call to judge.
type source func() (*harness.Payload, error)

// answer judges one call, logs it and returns the reply. If that passes the
// deadline, late is true and the work is left running.
func (c *checker) answer(read source) (reply harness.Reply, late bool) {
	var payload atomic.Pointer[harness.Payload]
	h, inTime := within(c.deadline, func() hearing {
		return c.hear(func() (*harness.Payload, error) {
			p, err := read()
			payload.Store(p)
			return p, err
		})
	})
	if !inTime {
		h = hearing{payload: payload.Load(), failure: fmt.Errorf("no verdict within %v", c.deadline)}
	}
	if h.failure != nil {
		h.verdict = rules.Verdict{Action: c.profile.OnError, Message: unavailable(h.failure)}
	}
	if h.verdict.Action == rules.Ask && (!h.payload.CanAsk || c.dialect(h.payload.Harness).Ask == nil) {
		h.verdict.Action = rules.Deny
	}
	if h.failure != nil || h.verdict.Rule != nil {
		_, _ = within(logDeadline, func() error { return c.log(&h) }) // a failure to log changes no verdict
	}
	return c.reply(&h), !inTime
}

// within runs work and reports whether it finished in time.
func within[T any](limit time.Duration, work func() T) (result T, inTime bool) {
	done := make(chan T, 1)
	go func() { done <- work() }()
	timer := time.NewTimer(limit)
	defer timer.Stop()
	select {
	case result = <-done:
		return result, true
	case <-timer.C:
		return result, false
	}
}

// hear takes a call from its payload to a verdict.
func (c *checker) hear(read source) (h hearing) {
	defer func() {
		if fault := recover(); fault != nil {
			h.failure = fmt.Errorf("internal error: %v", fault)
		}
	}()
	var err error
	if h.payload, err = read(); h.payload == nil {
		return hearing{failure: cmp.Or(c.broken, err)}
	}
	if !h.payload.BeforeTool() {
		return h
	}
	h.judge = c.newJudge(h.payload)
	if err == nil && h.payload.Tool == "" && !c.direct {
		err = errors.New("the payload names no tool")
	}
	if h.failure = cmp.Or(c.broken, err); h.failure == nil {
		c.decide(&h)
	}
	if (h.failure != nil || h.verdict.Action != rules.Allow) && c.startedElsewhere(h.payload) {
		return hearing{payload: h.payload}
	}
	if h.failure == nil && h.verdict.Action < rules.Ask {
		c.observe(&h)
	}
	return h
}

func (c *checker) decide(h *hearing) {
	if h.payload.Tool == ProbeTool {
		h.verdict = rules.Verdict{Action: rules.Deny, Message: "[" + ProbeTool + "] Profile " + c.profile.Name + " is active."}
		return
	}
	var unseen error
	if dir := absolute(h.payload.Dir, h.judge.Root); c.direct {
		h.call = Direct{c.registered(), c.tool, c.command, c.path}.Call(dir, c.policy.Tools)
	} else {
		h.call, unseen = h.payload.Call(dir, c.policy.Tools, c.world)
	}
	h.verdict, h.failure = Decide(h.judge, h.call, unseen)
}

func (c *checker) reply(h *hearing) harness.Reply {
	var caller *harness.Harness
	if h.payload != nil {
		caller = h.payload.Harness
	}
	switch dialect := c.dialect(caller); h.verdict.Action {
	case rules.Deny:
		return dialect.Deny(h.verdict.Message)
	case rules.Ask:
		return dialect.Ask(h.verdict.Message)
	default:
		return dialect.Allow
	}
}

// unavailable returns the message for a failure, on one line.
func unavailable(cause error) string {
	return "[" + Unavailable + "] This call could not be checked: " + strings.Join(strings.Fields(cause.Error()), " ")
}

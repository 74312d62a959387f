package engine

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"sync"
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

// answer judges one call, logs it and sends the reply. Work that is stuck
// cannot be stopped, so at the deadline a watchdog replies and ends the process.
func (c *checker) answer(read source, send func(harness.Reply)) {
	var (
		payload atomic.Pointer[harness.Payload]
		decided atomic.Pointer[hearing]
		once    sync.Once
	)
	watchdog := time.AfterFunc(c.deadline, func() {
		h := decided.Load() // set if it is only the log that is stuck
		if h == nil {
			h = c.settle(hearing{payload: payload.Load(), failure: fmt.Errorf("no verdict within %v", c.deadline)})
			within(logDeadline, func() bool { return c.log(h) == nil })
		}
		once.Do(func() {
			reply := c.reply(h)
			send(reply)
			c.exit(reply.Exit)
		})
	})
	defer watchdog.Stop()

	h := c.settle(c.hear(func() (*harness.Payload, error) {
		p, err := read()
		payload.Store(p)
		return p, err
	}))
	decided.Store(h)
	if h.failure != nil || h.verdict.Rule != nil {
		_ = c.log(h) // a failure to log changes no verdict
	}
	once.Do(func() { send(c.reply(h)) })
}

// settle applies on_error, and denies what nobody can be asked about.
func (c *checker) settle(h hearing) *hearing {
	if h.failure != nil {
		h.verdict = rules.Verdict{Action: c.profile.OnError, Message: unavailable(h.failure)}
	}
	if h.verdict.Action == rules.Ask && (!h.payload.CanAsk || c.dialect(h.payload.Harness).Ask == nil) {
		h.verdict.Action = rules.Deny
	}
	return &h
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

package engine

import (
	"context"
	"fmt"
	"os/signal"
	"syscall"

	"github.com/perimeter/perimeter/internal/engine/harness"
	"github.com/perimeter/perimeter/internal/engine/journal"
	"github.com/perimeter/perimeter/internal/engine/rules"
	"github.com/perimeter/perimeter/internal/engine/supervise"
)

// runSupervision carries out --supervise. It has no deadline, and any fault
// is logged and lets the turn end.
func (c *checker) runSupervision() (exit int) {
	defer func() {
		if fault := recover(); fault != nil {
			c.broken = fmt.Errorf("internal error: %v", fault)
		}
		if c.broken != nil {
			_ = c.record(journal.Entry{Action: journal.Failure, Code: supervise.Fault, Root: c.root, Message: c.broken.Error()})
		}
	}()
	ctx, release := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	defer release()
	if c.broken == nil && !c.policy.Supervision.Supervises(c.profile.Name) {
		c.broken = fmt.Errorf("the policy has no supervision for the profile %q", c.profile.Name)
	}
	direct := harness.Direct(c.registered(), "")
	switch {
	case c.broken != nil && c.supervise == supervise.VerbCheckpoint:
		fmt.Fprintln(c.stderr, "watcher: FAILED -", c.broken)
		return 1
	case c.broken != nil:
		return 0
	case c.supervise == supervise.VerbCheckpoint:
		return c.site(c.newJudge(direct)).Checkpoint(ctx, c.stdout)
	case c.supervise == supervise.VerbResident:
		if !c.startedElsewhere(direct) {
			c.site(c.newJudge(direct)).Reside(ctx, c.stdin, c.stdout)
		}
		return 0
	}
	data, _ := readAll(c.stdin)
	payload, err := c.decode(data)
	if c.broken = err; err != nil || c.startedElsewhere(payload) {
		return 0
	}
	return c.site(c.newJudge(payload)).Hook(ctx, c.supervise, payload, data, c.stdout, c.stderr)
}

// observe shows supervision a call that was let through.
func (c *checker) observe(h *hearing) {
	if h.payload.Session == "" || !c.policy.Supervision.Supervises(c.profile.Name) {
		return
	}
	if work := c.policy.Supervision.Work(*h.judge, h.call); work != "" && !c.startedElsewhere(h.payload) {
		c.site(h.judge).Note(h.payload.Session, work)
	}
}

func (c *checker) site(judge *rules.Judge) *supervise.Site {
	return &supervise.Site{
		Config: c.policy.Supervision, Judge: judge, Harness: c.registered(), Home: c.home(),
		Flags: journal.Fingerprint(c.root, c.taskFile, c.onError),
		Log: func(e journal.Entry) {
			e.Root = judge.Root
			_ = c.record(e)
		},
	}
}

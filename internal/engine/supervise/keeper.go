package supervise

import (
	"cmp"
	"context"
	"time"
)

const (
	firstRetry = 250 * time.Millisecond
	retries    = 5
	// A wake that comes this soon after the last may be the same one again.
	rapidWake = time.Second
)

// backoff is the pause before the nth retry, from 1: 250 ms up to 4 s.
func backoff(nth int) time.Duration {
	return firstRetry << (min(nth, retries) - 1)
}

// shift is one run of the keeper, from a request to arm until it stands down or
// gives up. The resident's mutex guards its fields.
type shift struct {
	tried   chan struct{} // closed once the first attempt is ready or over
	report  string        // how the latest attempt went
	failing bool          // the latest attempt failed
	again   bool          // someone asked for an arm since status was last read
}

// ensure starts the keeper unless it is running, and waits for its first
// attempt. covered is false if the watcher is left to the agent.
func (r *resident) ensure(ctx context.Context) (report string, covered bool) {
	r.mu.Lock()
	r.wanted = true
	sh, fresh := r.shift, r.shift == nil
	if fresh {
		sh = &shift{tried: make(chan struct{})}
		r.shift = sh
		r.tasks.Go(func() { r.serveShift(ctx, sh) })
	}
	sh.again = !fresh
	r.mu.Unlock()

	<-sh.tried
	r.mu.Lock()
	defer r.mu.Unlock()
	covered = r.shift == sh && !sh.failing
	if !fresh && r.shift == sh {
		return unchangedText, covered
	}
	return sh.report, covered
}

// note records how an attempt went.
func (r *resident) note(sh *shift, report string, failing bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	sh.report, sh.failing = report, failing
	select {
	case <-sh.tried:
	default:
		close(sh.tried)
	}
}

// serveShift keeps the watcher armed, and again if a request came in just as
// the keeper was leaving.
func (r *resident) serveShift(ctx context.Context, sh *shift) {
	for again := true; again; {
		report := r.keep(ctx, sh)
		r.mu.Lock()
		if again = sh.again && ctx.Err() == nil; !again {
			r.shift = nil
		}
		r.mu.Unlock()
		r.note(sh, unarmedPrefix+report, true)
	}
}

// keep holds one arm or one retry timer until it must stop, and says why. A wake
// waits for its successor to be ready, so that no event falls between two arms.
func (r *resident) keep(ctx context.Context, sh *shift) string {
	var (
		unlock        func()
		pending       wake
		predecessor   int
		failed, rapid int
	)
	for {
		r.mu.Lock()
		sh.again = false
		r.mu.Unlock()
		st, detail := r.claim(ctx)
		if ctx.Err() != nil {
			return "the session is ending"
		}
		if st.standsDown() {
			r.standDown(ctx, st, pending, unlock != nil)
			return r.refusal(st, detail)
		}
		if unlock == nil && st != unknown {
			detail = heldElsewhere
			if unlock = r.awaitArm(ctx, nil); unlock != nil {
				defer unlock()
				r.tasks.Go(func() { r.mergeOutcomes(ctx) })
				continue // the last holder may have left because of what status now says
			}
		}

		c, began := cycle{failure: detail}, time.Now()
		if unlock != nil && st != unknown {
			successor, gone := context.WithCancel(ctx)
			c = r.watch(ctx, arming{script: cmp.Or(r.Restart, r.Arm), predecessor: predecessor, onReady: func(groups []string) {
				r.note(sh, "watcher: armed - wakes will arrive by themselves", false)
				pending.ready, pending.successor = groups, successor
				r.dispatch(ctx, pending)
				pending = wake{}
			}})
			gone()
		}
		if c.steady || len(c.wakes) > 0 {
			failed = 0
			r.recovered(r.current().session)
		}
		if len(c.wakes) > 0 {
			r.note(sh, "watcher: armed - a wake is on its way", false)
			r.dispatch(ctx, pending) // its successor woke before it was ready
			pending, predecessor = wake{lines: c.wakes}, c.pid
			if rapid++; time.Since(began) >= rapidWake {
				rapid = 0
			}
			if rapid > retries {
				pause(ctx, backoff(rapid-retries))
			}
			continue
		}

		if len(pending.lines) == 0 {
			predecessor = 0 // so that the arm replays what came in meanwhile
		}
		r.note(sh, failedLine(c.failure)+"; retrying", true)
		if failed++; failed > retries && ctx.Err() == nil {
			r.giveUp(ctx, pending, c.failure)
			return c.failure
		}
		pause(ctx, backoff(failed))
	}
}

// standDown disposes of a wake that is in hand when the arm is no longer wanted.
// Dropping it loses nothing: the fleet's queue keeps it.
func (r *resident) standDown(ctx context.Context, st state, pending wake, wasArmed bool) {
	switch {
	case st == notNeeded:
		r.recovered(r.current().session)
	case st == away && r.branches():
		r.dispatch(ctx, pending)
	case st.lost() && wasArmed:
		r.tasks.Go(func() { r.tell(ctx, r.lostMessage()) })
	}
}

// giveUp tells the main conversation that the retries are used up.
func (r *resident) giveUp(ctx context.Context, pending wake, cause string) {
	if len(pending.lines) > 0 {
		pending.failure = cause
		r.dispatch(ctx, pending)
		return
	}
	r.tasks.Go(func() {
		if st, _ := r.status(ctx); st.standsDown() {
			return
		}
		if m := r.failure(stop{session: r.current().session}, cause); m.text != "" {
			r.mu.Lock()
			r.last.continued = true // this turn needs no second reminder from the guard
			r.mu.Unlock()
			r.tell(ctx, m)
		}
	})
}

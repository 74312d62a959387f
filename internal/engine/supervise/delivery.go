package supervise

import (
	"context"
	"time"
)

const replyTimeout = 30 * time.Second

// wake is a wake on its way to a conversation.
type wake struct {
	lines     []string
	successor context.Context // ends with the arm that took over; nil if none did
	ready     []string        // the captures of that arm's ready line
	failure   string          // why no arm could take over
}

// dispatch hands a wake to the branch or the main conversation, in the
// background: a slow or failed delivery never holds up the arm.
func (r *resident) dispatch(ctx context.Context, w wake) {
	if len(w.lines) == 0 {
		return
	}
	r.tasks.Go(func() {
		if !r.deliver(ctx, w) || r.Delivered == "" || w.successor == nil {
			return
		}
		if _, exit, trouble := r.ask(ctx, commandTimeout, job{script: r.Delivered, args: w.ready}); exit != 0 {
			r.log("delivered " + trouble)
		}
	})
}

func (r *resident) deliver(ctx context.Context, w wake) bool {
	// The branch is one conversation, so it gets one wake at a time.
	offered := r.branches() && w.failure == "" && put(ctx, r.branch, struct{}{})
	if offered {
		defer func() { <-r.branch }()
	}
	for {
		switch st, _ := r.status(ctx); {
		case st.wantsArm() && offered && r.offer(ctx, w.lines):
			return true
		case !st.standsDown(), st == away && r.branches(): // away mode stops only the branch
			return r.tell(ctx, r.wakeMessage(w.lines, w.failure))
		}
		// The queue keeps a dropped wake for the next arm to replay. The
		// successor will not, so the wake is dropped only once that has ended.
		if w.successor == nil || !pause(w.successor, patrolEvery) {
			return false
		}
	}
}

// tell opens a turn in the main conversation.
func (r *resident) tell(ctx context.Context, m message) bool {
	return r.send(ctx, opWake, r.wrap(m))
}

// send has the adapter deliver text, and tries again while it reports an error.
// Silence is not retried: the text may have arrived.
func (r *resident) send(ctx context.Context, op, text string) bool {
	for nth := 1; ; nth++ {
		reply := make(chan packet, 1)
		r.mu.Lock()
		r.sent++
		id := r.sent
		r.waiting[id] = reply
		r.mu.Unlock()
		put(ctx, r.outbox, packet{ID: id, Op: op, Text: text})
		select {
		case <-ctx.Done():
			return false
		case <-time.After(replyTimeout):
			r.log("the harness did not confirm a delivery")
			return false
		case p := <-reply:
			if p.Error == "" {
				return true
			}
			if nth > retries || !pause(ctx, backoff(nth)) {
				r.log("the harness refused a delivery: " + p.Error)
				return false
			}
		}
	}
}

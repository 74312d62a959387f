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
	// Wakes go one at a time, and in order; a failure waits for none of them.
	if w.failure == "" {
		if !put(ctx, r.line, struct{}{}) {
			return false
		}
		defer func() { <-r.line }()
		if r.branches() {
			if st, due := r.awaitDue(ctx, w); !due || st.wantsArm() && r.offer(ctx, w.lines) {
				return due
			}
		}
	}
	return r.send(ctx, opWake, r.wrap(r.wakeMessage(w.lines, w.failure)), func() bool {
		_, due := r.awaitDue(ctx, w)
		return due
	})
}

// awaitDue asks status whether a wake may go out. The queue keeps a dropped wake
// for the next arm to replay. The successor will not replay it, so the wake is
// dropped only once that has ended.
func (r *resident) awaitDue(ctx context.Context, w wake) (st state, due bool) {
	for {
		st, _ = r.status(ctx)
		due = !st.standsDown() || st == away && r.branches() // away mode stops only the branch
		if due || w.successor == nil || !pause(w.successor, patrolEvery) {
			return st, due
		}
	}
}

// tell opens a turn in the main conversation.
func (r *resident) tell(ctx context.Context, m message) {
	r.send(ctx, opWake, r.wrap(m), nil)
}

// send has the adapter deliver text. It tries again for as long as the adapter
// refuses, which may be minutes, and due, if there is one, holds. Silence is not
// retried: the text may have arrived.
func (r *resident) send(ctx context.Context, op, text string, due func() bool) bool {
	for nth := 1; due == nil || due(); nth++ {
		select {
		case <-ctx.Done():
			return false
		case <-time.After(replyTimeout):
			r.log("the harness did not confirm a delivery")
			return false
		case p := <-r.request(ctx, op, text):
			if p.Error == "" {
				return true
			}
			if nth == retries {
				r.log("a delivery is held up: " + p.Error)
			}
			pause(ctx, backoff(nth))
		}
	}
	return false
}

// request sends the adapter a packet, and returns where its reply will come.
func (r *resident) request(ctx context.Context, op, text string) <-chan packet {
	reply := make(chan packet, 1)
	r.mu.Lock()
	r.sent++
	id := r.sent
	r.waiting[id] = reply
	r.mu.Unlock()
	put(ctx, r.outbox, packet{ID: id, Op: op, Text: text})
	return reply
}

package supervise

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/perimeter/perimeter/internal/engine/journal"
)

func (w *world) update(edit func(*ledger)) error {
	w.ledgerMu.Lock()
	defer w.ledgerMu.Unlock()
	edit(&w.ledger)
	return nil
}

func (w *world) lockArm() (unlock func()) {
	w.do("", func() {
		if !w.locked {
			w.locked, unlock = true, func() { w.do("", func() { w.locked = false }) }
		}
	})
	return unlock
}

// A simProcess is one run of the checker.
type simProcess struct {
	supervisor *supervisor
	*world
	children atomic.Int32
}

// The patterns are compiled only once.
var prototype = newSupervisor(newWorld(nil, 0).config, nil, "", defaultBudget, func(s string) string { return s }, func(journal.Entry) {})

func (w *world) process() *simProcess {
	p, s := &simProcess{world: w}, prototype
	p.supervisor = &supervisor{
		Config: w.config, machine: p, style: styleOf(w.harness),
		budget: s.budget, expand: s.expand, record: s.record, ready: s.ready, wake: s.wake, failed: s.failed,
	}
	return p
}

func (p *simProcess) exit() {
	if n := p.children.Load(); n > 0 {
		p.do("", func() { p.fail("%d children outlive their checker", n) })
	}
}

func (p *simProcess) run(ctx context.Context, j job) (pid, exit int) {
	p.children.Add(1)
	defer p.children.Add(-1)
	p.do("", func() {
		// No virtual time passes between an answer and what it leads to.
		if j.script == "arm" && !p.mayArm.Equal(time.Now()) {
			p.fail("an arm was launched without leave from status")
		}
	})
	if !p.linger(ctx, 100*time.Millisecond) {
		return 0, -1
	}
	switch j.script {
	case "arm":
		return 1, p.runArm(ctx, j)
	case "offer":
		return 1, p.runBranch(ctx, j)
	case "claim":
		p.do("claimed", func() { p.ownerDead = false })
		return 1, 0
	}
	return 1, int(p.runStatus(ctx))
}

func (w *world) runStatus(ctx context.Context) (st state) {
	w.do("", func() { st = w.state() })
	w.linger(ctx, w.lag) // the answer may be stale when it arrives
	w.do("", func() {
		switch st {
		case healthy, down:
			w.mayArm, w.mayWake = time.Now(), time.Now()
		case away, notNeeded, notOwner, ownerDead:
			clear(w.inHand)
			if st == away && w.config.Offer != "" {
				w.mayWake = time.Now()
			}
		default:
			w.mayWake = time.Now()
		}
	})
	return st
}

func (w *world) state() state {
	switch {
	case w.flaky && w.rand.IntN(4) == 0:
		return 1
	case w.stolen:
		return notOwner
	case w.away:
		return away
	case w.idle:
		return notNeeded
	case w.ownerDead:
		return ownerDead
	case w.arm != nil && w.arm.ready && !w.arm.hung:
		return healthy
	}
	return down
}

type simArm struct {
	ready, hung, faulty bool
	signal              chan string
}

func (a *simArm) tell(signal string) {
	if a != nil {
		a.signal <- signal
	}
}

func (w *world) runArm(ctx context.Context, j job) int {
	arm := &simArm{signal: make(chan string, 64)}
	var fault string
	var number int
	w.do("arm starts", func() {
		if w.arm != nil {
			w.fail("two arms")
		}
		w.arm, fault, arm.faulty = arm, w.armFault, w.armFault != ""
		w.arms++
		if number = w.arms; arm.faulty {
			w.fruitless++
		}
		if w.fruitless > 2*(retries+1) {
			w.fail("a failing arm is retried without end")
		}
	})
	defer w.do("arm ends", func() { w.arm = nil })
	defer w.linger(context.Background(), 500*time.Millisecond) // it takes a while to die
	w.linger(ctx, time.Second)
	switch fault {
	case "fails":
		fmt.Fprintln(j.stderr, "FAILED")
		return 0
	case "mute":
		<-ctx.Done()
		return -1
	}
	news := false
	w.do("", func() { arm.ready, w.covered, news = true, number, w.inbox > 0 })
	if !w.hasty || !news {
		fmt.Fprintln(j.stdout, "ready")
	}
	if fault == "flaps" {
		w.linger(ctx, 3*time.Second)
		return 0
	}
	replay := slices.Contains(j.env, "PERIMETER_PREDECESSOR=")
	line := fmt.Sprint("wake ", number)
	for ctx.Err() == nil {
		woke := false
		w.do("", func() {
			if woke = !arm.hung && (w.inbox > 0 || replay && w.queue > 0); woke {
				w.queue, w.inbox = w.queue+w.inbox, 0
				if w.resident() {
					w.inHand[line] = true
				}
			}
		})
		if woke {
			fmt.Fprintln(j.stdout, line)
			return 1
		}
		select {
		case signal := <-arm.signal:
			if signal == "kill" {
				return -1
			}
		case <-ctx.Done():
		}
	}
	return -1
}

func (w *world) runBranch(ctx context.Context, j job) int {
	verdict := []string{declined, "crash", silent, routine, forUser}[w.roll(5)]
	if !w.linger(ctx, 5*time.Second) || verdict == "crash" {
		return 1
	}
	summary := fmt.Sprint("summary-", w.roll(1e9))
	if verdict != declined {
		w.do("branch", func() {
			w.queue = 0
			delete(w.inHand, strings.TrimSpace(j.stdin))
			if verdict == forUser {
				w.owed[summary] = true
			}
		})
	}
	fmt.Fprintln(j.stdout, verdict, "task", summary)
	return 0
}

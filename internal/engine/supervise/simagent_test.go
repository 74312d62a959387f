package supervise

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"
)

// A simAgent is one session of the harness. Its model drains the queue only
// when it is told of a wake, so a wake that is dropped stays visible.
type simAgent struct {
	*world
	session string
	ctx     context.Context // of its hooks
	quit    func()
	turns   chan struct{} // held during a turn

	// The world's lock guards these.
	busy, loops int
	lastTurn    time.Time
	heard       map[string]bool // wakes and outcomes

	send    func(packet)
	replies chan packet
}

func (w *world) replaceAgent() {
	a := &simAgent{
		world: w, session: fmt.Sprint(w.roll(1e9)), turns: make(chan struct{}, 1),
		replies: make(chan packet, 1), heard: map[string]bool{},
	}
	var cancel func()
	a.ctx, cancel = context.WithCancel(context.Background())
	a.quit = cancel
	if old := w.agent; old != nil {
		if w.resident() || w.roll(2) == 0 {
			old.quit()
		} else { // its hooks stay, and wake nobody
			a.quit = func() { old.quit(); cancel() }
		}
	}
	w.do("", func() { w.agent = a; clear(w.inHand) })
	if w.resident() {
		a.startResident()
	}
}

func (w *world) resident() bool { return w.harness == "pi" || w.harness == "opencode" }

func (a *simAgent) prompt() {
	a.do("prompt", func() { a.loops, a.excused = 0, a.troubled() })
	a.turn("user")
}

// hear opens a turn for a message, unless its session has been replaced.
func (a *simAgent) hear(text string) {
	current := false
	a.do("", func() { current = a.agent == a && a.ctx.Err() == nil })
	switch {
	case !current || text == "":
	case strings.Contains(text, "watcher wake"):
		a.do("wake", func() { a.checkWake(text) })
		a.turn("wake")
	case strings.Contains(text, "branch handled"):
		a.do("outcome", func() {
			a.checkNew(text)
			delete(a.owed, strings.TrimPrefix(secondLine(text), "task: "))
		})
		a.turn("outcome")
	default:
		a.do("failure", func() {
			if a.credit--; a.credit < 0 {
				a.fail("more repair turns than the budget allows")
			}
		})
		a.turn("repair")
	}
}

func secondLine(text string) string { return strings.Split(text, "\n")[1] }

// checkNew and checkWake need the world's lock.
func (a *simAgent) checkNew(text string) {
	line := secondLine(text)
	if a.heard[line] {
		a.fail("%q opened two turns", line)
	}
	a.heard[line] = true
}

func (a *simAgent) checkWake(text string) {
	a.checkNew(text)
	delete(a.inHand, secondLine(text))
	if !a.mayWake.Equal(time.Now()) {
		a.fail("a wake went out without leave from status")
	}
	number, _ := strconv.Atoi(strings.TrimPrefix(secondLine(text), "wake "))
	leftToDaemon := a.config.Offer != "" && a.tally["away"] > 0
	if a.resident() && a.covered <= number && !strings.Contains(text, "FAILED") && !leftToDaemon {
		a.fail("a wake went out before its successor was ready")
	}
}

func (a *simAgent) turn(cause string) {
	a.do("", func() {
		// Each turn that has a reason of its own may be guarded once, and
		// may begin an episode in which both of Claude's hooks spend a budget.
		if a.busy++; cause != "repair" {
			a.credit = max(a.credit+1, 2*defaultBudget+2)
		}
	})
	a.running.Go(func() {
		defer a.do("", func() { a.busy-- })
		if !put(a.ctx, a.turns, struct{}{}) {
			return
		}
		defer func() { <-a.turns }()
		a.linger(a.ctx, 2*time.Second)
		if cause == "wake" {
			a.do("drained", func() { a.queue = 0 })
		}
		if a.harness == "pi" && cause != "wake" {
			a.request(opArm)
		}
		a.linger(a.ctx, time.Second)
		a.stop(cause != "user")
	})
}

func (a *simAgent) stop(continued bool) {
	at, current := stop{session: a.session, continued: continued}, false
	a.do("stop", func() {
		a.lastTurn, at.loops, current = time.Now(), a.loops, a.agent == a
		a.loops++
		a.fruitless = 0
		if a.arm != nil {
			a.tally["overlap"]++
		}
	})
	switch {
	case !current:
	case a.harness == "claude":
		a.running.Go(func() { a.hook((*supervisor).rewake, at) })
		a.hook((*supervisor).backstop, at)
	case a.harness == "cursor":
		a.running.Go(func() { a.hook((*supervisor).park, at) })
	default:
		a.hear(a.request(opStop))
	}
}

// hook runs a stop hook, and acts on what it says.
func (a *simAgent) hook(run func(*supervisor, context.Context, stop) message, at stop) {
	began, p := time.Now(), a.process()
	m := run(p.supervisor, a.ctx, at)
	p.exit()
	if m.text == "" || m.kind == kindAlarm {
		return
	}
	outrun := false
	_ = a.update(func(l *ledger) { outrun = l.Baton > began.UnixNano() })
	a.do("", func() {
		if a.harness == "cursor" && (at.loops > loopCeiling || outrun && m.kind == kindWatcher) {
			a.fail("a park spoke above the ceiling, or without the baton")
		}
	})
	a.hear(m.text)
}

func (a *simAgent) startResident() {
	residentIn, adapterOut := io.Pipe()
	adapterIn, residentOut := io.Pipe()
	outbox := make(chan packet)
	a.running.Go(func() {
		defer residentOut.Close()
		p := a.process()
		p.supervisor.reside(context.Background(), func() bool { return true }, residentIn, residentOut)
		p.exit()
		residentIn.Close()
	})
	a.running.Go(func() {
		defer adapterOut.Close()
		for encoder := json.NewEncoder(adapterOut); ; {
			select {
			case p := <-outbox:
				_ = encoder.Encode(p)
			case <-a.ctx.Done():
				return
			}
		}
	})
	a.send = func(p packet) { put(a.ctx, outbox, p) }
	a.running.Go(func() {
		for decoder := json.NewDecoder(adapterIn); ; {
			var p packet
			if decoder.Decode(&p) != nil {
				return
			}
			a.running.Go(func() { a.receive(p) })
		}
	})
}

func (a *simAgent) receive(p packet) {
	reply := packet{ID: p.ID}
	a.do("", func() {
		if p.Op != "" && (a.flaky && a.rand.IntN(8) == 0 || time.Now().Before(a.deaf)) {
			a.tally["refused"]++
			reply.Error = "busy"
		}
	})
	if p.Op == "" {
		put(a.ctx, a.replies, p)
		return
	}
	if p.Op == opWake && reply.Error == "" {
		a.hear(p.Text)
	}
	a.send(reply)
}

func (a *simAgent) request(op string) string {
	a.send(packet{ID: 1, Op: op, Session: a.session})
	select {
	case p := <-a.replies:
		return p.Text
	case <-a.ctx.Done():
		return ""
	}
}

package supervise

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/perimeter/perimeter/internal/engine/journal"
)

var (
	firstSeed = flag.Int("seed", 0, "the simulation's first seed")
	seeds     = flag.Int("seeds", 10_000, "how many interleavings to simulate")
)

// TestSimulation runs the real hooks and resident against a simulated fleet and
// harness, in virtual time. Each seed is one storm of stops, events and faults,
// followed by a calm in which everything must be put right.
func TestSimulation(t *testing.T) {
	first, count := *firstSeed, *seeds
	seen := map[string]int{}
	for seed := first; seed < first+count && !t.Failed(); seed++ {
		synctest.Test(t, func(t *testing.T) {
			w := newWorld(t, seed)
			w.live()
			for name, n := range w.tally {
				seen[name] += n
			}
		})
	}
	t.Logf("%d interleavings: %v", count, seen)
	for _, name := range []string{"overlap", "killed", "hung", "lost", "away", "replaced", "refused", "wake", "failure", "branch"} {
		if count >= 1000 && seen[name] == 0 && !t.Failed() {
			t.Errorf("no interleaving had %q", name)
		}
	}
}

// A world is a fleet, the machine that it runs on and the harness above it.
type world struct {
	t       *testing.T
	seed    int
	harness string
	config  *Config
	lag     time.Duration // of the status command
	start   time.Time

	mu    sync.Mutex
	rand  *rand.Rand
	trace []string
	tally map[string]int

	ledgerMu sync.Mutex
	ledger   ledger
	locked   bool

	// The fleet.
	idle, away, stolen, ownerDead bool
	armFault                      string // how a new arm misbehaves
	flaky                         bool   // status and deliveries may fail
	jobs                          int
	arm                           *simArm
	inbox, queue                  int // events not yet seen; seen and not acknowledged

	// The harness.
	agent   *simAgent
	credit  int  // how many more repair turns may come
	excused bool // the fleet was troubled since the user spoke
	running sync.WaitGroup
}

type simArm struct {
	ready, hung, faulty bool
	signal              chan string
}

func newWorld(t *testing.T, seed int) *world {
	w := &world{
		t: t, seed: seed, start: time.Now(), tally: map[string]int{},
		harness: []string{"claude", "cursor", "opencode", "pi"}[seed%4],
		rand:    rand.New(rand.NewPCG(uint64(seed), 0)),
		config:  &Config{Name: "sim", Status: "status", Arm: "arm", Claim: "claim", Ready: "^ready", Wake: "^wake", Failed: "^FAILED"},
	}
	w.lag = []time.Duration{100 * time.Millisecond, 5 * time.Second}[w.rand.IntN(2)]
	if seed%8 == 7 {
		w.config.Offer = "offer"
	}
	return w
}

// do changes the world and notes why.
func (w *world) do(what string, change func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if what != "" {
		w.tally[what]++
		w.trace = append(w.trace, fmt.Sprintf("%9.3f %s", time.Since(w.start).Seconds(), what))
	}
	change()
}

// fail needs the world's lock.
func (w *world) fail(format string, args ...any) {
	if !w.t.Failed() {
		w.t.Errorf("-seed %d, %s: %s\n%s", w.seed, w.harness, fmt.Sprintf(format, args...), strings.Join(w.trace, "\n"))
	}
}

func (w *world) roll(n int) (i int) {
	w.do("", func() { i = w.rand.IntN(n) })
	return i
}

// linger takes a random time, so that no two things happen at once.
func (w *world) linger(ctx context.Context, most time.Duration) bool {
	return pause(ctx, time.Duration(1+w.roll(int(most))))
}

func (w *world) live() {
	ctx := context.Background()
	w.replaceAgent()
	w.agent.prompt()
	for range 4 + w.roll(10) {
		w.linger(ctx, []time.Duration{50 * time.Millisecond, time.Second, 4 * time.Second, 15 * time.Second}[w.roll(4)])
		w.disturb()
		w.do("", func() { w.excused = w.excused || w.troubled() })
	}

	// The user comes back just as supervision stands down.
	if w.roll(8) == 0 {
		w.do("away", func() { w.away = true })
		w.await("an arm outlives away mode", 5*time.Minute, func() bool { return w.arm == nil })
		w.heal()
	}

	// With no more news and the faults left as they are, the turns must end.
	if w.roll(4) == 0 {
		w.await("the turns never end", 15*time.Minute, func() bool { return time.Since(w.agent.lastTurn) > 90*time.Second })
	}

	// Supervision must recover by itself, unless it had cause to stand down or
	// give up since the user last spoke. Then one prompt must restore it.
	excused := false
	w.do("calm", func() { excused = w.excused })
	if excused {
		w.heal()
	}
	if w.do("", func() { excused = w.excused }); excused { // an arm from before is still to fail
		w.await("a faulty arm stays", time.Minute, func() bool { return !w.troubled() })
		w.heal()
	}
	for round := range 3 {
		if round > 0 {
			w.post()
		}
		w.await("a wake was lost", 2*time.Minute, func() bool {
			return w.inbox+w.queue == 0 && w.arm != nil && w.arm.ready && !w.arm.hung && w.agent.busy == 0
		})
	}

	w.agent.quit()
	w.running.Wait()
	w.do("exit", func() {
		if w.jobs > 0 || w.locked {
			w.fail("%d children are left, and the lock is held: %v", w.jobs, w.locked)
		}
	})
}

func (w *world) heal() {
	w.do("healed", func() { w.idle, w.away, w.stolen, w.flaky, w.armFault = false, false, false, false, "" })
	w.agent.prompt()
}

func (w *world) troubled() bool {
	return w.idle || w.away || w.stolen || w.flaky || w.armFault != "" || w.arm != nil && w.arm.faulty
}

func (w *world) await(fault string, limit time.Duration, done func() bool) {
	for start, ok := time.Now(), false; !ok; time.Sleep(time.Second) {
		w.do("", func() {
			if ok = done(); !ok && time.Since(start) > limit {
				w.fail("%s: inbox %d, queue %d, arm %+v", fault, w.inbox, w.queue, w.arm)
				ok = true
			}
		})
	}
}

func (w *world) disturb() {
	switch w.roll(18) {
	case 0, 1, 2:
		w.post()
	case 3, 4:
		w.agent.prompt()
	case 5:
		w.do("killed", func() { w.arm.tell("kill") })
	case 6:
		w.do("hung", func() {
			if w.arm != nil {
				w.arm.hung = true
			}
		})
	case 7:
		w.do("lost", func() { w.stolen = !w.stolen })
	case 8:
		w.do("away", func() { w.away = !w.away })
	case 9:
		w.do("need", func() { w.idle = !w.idle })
	case 10:
		w.do("dead owner", func() { w.ownerDead, w.excused = true, true })
	case 11:
		fault := []string{"", "fails", "mute", "flaps"}[w.roll(4)]
		w.do("arm "+fault, func() { w.armFault = fault })
	case 12:
		w.do("flaky", func() { w.flaky = !w.flaky })
	case 13:
		w.do("replaced", func() {})
		w.replaceAgent()
		w.agent.prompt()
	default:
		w.heal()
	}
}

func (w *world) post() {
	w.do("event", func() {
		w.inbox++
		w.arm.tell("event")
	})
}

func (a *simArm) tell(signal string) {
	if a != nil {
		a.signal <- signal
	}
}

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

func (w *world) run(ctx context.Context, j job) (pid, exit int) {
	w.do("", func() { w.jobs++ })
	defer w.do("", func() { w.jobs-- })
	if !w.linger(ctx, 100*time.Millisecond) {
		return 0, -1
	}
	switch j.script {
	case "arm":
		return 1, w.runArm(ctx, j)
	case "offer":
		return 1, w.runBranch(ctx, j)
	case "claim":
		w.do("claimed", func() { w.ownerDead = false })
		return 1, 0
	}
	w.do("", func() { exit = int(w.state()) })
	w.linger(ctx, w.lag) // the answer may be stale when it arrives
	return 1, exit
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

func (w *world) runArm(ctx context.Context, j job) int {
	arm := &simArm{signal: make(chan string, 64)}
	var fault string
	w.do("arm starts", func() {
		if w.arm != nil {
			w.fail("two arms")
		}
		w.arm, fault, arm.faulty = arm, w.armFault, w.armFault != ""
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
	w.do("", func() { arm.ready = true })
	fmt.Fprintln(j.stdout, "ready")
	if fault == "flaps" {
		w.linger(ctx, 3*time.Second)
		return 0
	}
	replay := slices.Contains(j.env, "PERIMETER_PREDECESSOR=")
	for ctx.Err() == nil {
		woke := false
		w.do("", func() {
			if woke = !arm.hung && (w.inbox > 0 || replay && w.queue > 0); woke {
				w.queue, w.inbox = w.queue+w.inbox, 0
			}
		})
		if woke {
			fmt.Fprintln(j.stdout, "wake")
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
	if verdict != declined {
		w.do("branch", func() { w.queue = 0 })
	}
	fmt.Fprintln(j.stdout, verdict, "task", "summary", w.roll(1e9))
	return 0
}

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
	outcomes    map[string]bool

	send    func(packet)
	replies chan packet
}

func (w *world) replaceAgent() {
	a := &simAgent{
		world: w, session: fmt.Sprint(w.roll(1e9)), turns: make(chan struct{}, 1),
		replies: make(chan packet, 1), outcomes: map[string]bool{},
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
	w.do("", func() { w.agent = a })
	if w.resident() {
		a.startResident()
	}
}

func (w *world) resident() bool { return w.harness == "pi" || w.harness == "opencode" }

// process is one run of the checker.
func (w *world) process() *supervisor {
	s := newSupervisor(&Config{}, w, w.harness, defaultBudget, func(s string) string { return s }, func(journal.Entry) {})
	s.Config, s.ready, s.wake, s.failed = w.config, simPatterns.ready, simPatterns.wake, simPatterns.failed
	return s
}

var simPatterns = newSupervisor(newWorld(nil, 0).config, nil, "", 0, nil, nil)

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
		a.do("wake", func() {})
		a.turn("wake")
	case strings.Contains(text, "branch handled"):
		a.do("outcome", func() {
			if a.outcomes[text] {
				a.fail("an outcome opened two turns")
			}
			a.outcomes[text] = true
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
		if a.arm != nil {
			a.tally["overlap"]++
		}
	})
	switch {
	case !current:
	case a.harness == "claude":
		a.running.Go(func() { a.hear(a.process().rewake(a.ctx, at).text) })
		if m := a.process().backstop(a.ctx, at); m.kind != kindAlarm {
			a.hear(m.text)
		}
	case a.harness == "cursor":
		a.running.Go(func() { a.hear(a.process().park(a.ctx, at).text) })
	default:
		a.hear(a.request(opStop))
	}
}

func (a *simAgent) startResident() {
	residentIn, adapterOut := io.Pipe()
	adapterIn, residentOut := io.Pipe()
	outbox := make(chan packet)
	a.running.Go(func() {
		defer residentOut.Close()
		a.process().reside(context.Background(), func() bool { return true }, residentIn, residentOut)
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
		if p.Op != "" && a.flaky && a.rand.IntN(8) == 0 {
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

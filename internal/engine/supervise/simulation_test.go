package supervise

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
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
	for _, name := range []string{"overlap", "killed", "hung", "lost", "away", "replaced", "refused", "wake", "failure", "branch", "ceiling"} {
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
	hasty   bool          // an arm that has news at once does not say that it is ready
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
	arm                           *simArm
	inbox, queue                  int // events not yet seen; seen and not acknowledged
	arms, covered                 int // the latest arm's number; that of the latest that got ready
	fruitless                     int // faulty arms since the last stop

	mayArm, mayWake time.Time // when status last answered that it was allowed

	// What must still reach the main conversation.
	inHand map[string]bool // a resident's wakes, until it has cause to drop them
	owed   map[string]bool // the branch's outcomes for the user

	// The harness.
	agent   *simAgent
	deaf    time.Time // until when it refuses every delivery
	credit  int       // how many more repair turns may come
	excused bool      // the fleet was troubled since the user spoke
	running sync.WaitGroup
}

func newWorld(t *testing.T, seed int) *world {
	w := &world{
		t: t, seed: seed, start: time.Now(), tally: map[string]int{}, inHand: map[string]bool{}, owed: map[string]bool{},
		harness: []string{"claude", "cursor", "opencode", "pi"}[seed%4],
		rand:    rand.New(rand.NewPCG(uint64(seed), 0)),
		config:  &Config{Name: "sim", Status: "status", Arm: "arm", Claim: "claim", Ready: "^ready", Wake: "^wake", Failed: "^FAILED"},
	}
	w.lag = []time.Duration{100 * time.Millisecond, 5 * time.Second}[w.rand.IntN(2)]
	w.hasty = w.rand.IntN(2) == 0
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

	// Even a watcher that cannot be armed again must not keep its wake back.
	w.await("a wake in hand never went out", 10*time.Minute, func() bool { return len(w.inHand) == 0 })

	// With no more news and the faults left as they are, the turns must end.
	if w.roll(4) == 0 {
		w.await("the turns never end", 30*time.Minute, func() bool { return time.Since(w.agent.lastTurn) > 90*time.Second })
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
		w.await("a wake was lost", 3*time.Minute, func() bool {
			return w.inbox+w.queue+len(w.owed) == 0 && w.arm != nil && w.arm.ready && !w.arm.hung && w.agent.busy == 0
		})
	}

	w.agent.quit()
	w.running.Wait()
	w.do("exit", func() {
		if w.locked {
			w.fail("the arm's lock is still held")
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
	switch w.roll(19) {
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
	case 14:
		if w.resident() {
			w.do("deaf", func() { w.deaf = time.Now().Add(time.Duration(w.rand.Int64N(int64(time.Minute)))) })
		} else if w.harness == "cursor" {
			w.do("ceiling", func() { w.agent.loops, w.excused = loopCeiling-1, true })
		}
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

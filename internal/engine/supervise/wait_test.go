package supervise

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// staleAway is a world in which something happens between status reading
// "away", with the arm gone, and its answer arriving.
type staleAway struct {
	*simProcess
	meanwhile func()
}

func (s staleAway) run(ctx context.Context, j job) (pid, exit int) {
	pid, exit = s.simProcess.run(ctx, j)
	gone := false
	s.do("", func() { gone = s.arm == nil })
	if gone && state(exit) == away {
		s.meanwhile()
	}
	return pid, exit
}

// The simulation seldom hits this window, and Claude's guard often covers for it.
func TestRewakeServesAStopThatCameAsItStoodDown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, at := newWorld(t, 0), stop{session: "s"}
		p := w.process()
		hook := p.supervisor
		hook.machine = staleAway{p, func() {
			w.do("back", func() { w.away = false })
			if m := w.process().supervisor.rewake(t.Context(), at); m.text != "" {
				t.Errorf("a second hook did not leave the arm to the first: %s", m.text)
			}
			w.post()
		}}
		time.AfterFunc(time.Minute, func() { w.do("away", func() { w.away = true }) })
		if m := hook.rewake(t.Context(), at); !strings.Contains(m.text, "watcher wake") {
			t.Errorf("the hook ended with %q, want the wake", m.text)
		}
	})
}

func TestRewakeAfterAPIErrorsIsPacedAndBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, 0)
		w.post() // which no turn lives to acknowledge
		wakes := func(at stop) (n int) {
			for n < 2*rests && w.process().supervisor.rewake(t.Context(), at).text != "" {
				n, at.failed = n+1, true
			}
			return n
		}
		if n, took := wakes(stop{session: "s", failed: true}), time.Since(w.start); n != rests || took < 5*time.Hour {
			t.Errorf("%d wakes in %v, want %d in over five hours", n, took, rests)
		}
		if n := wakes(stop{session: "s"}); n != 1+rests {
			t.Errorf("%d wakes after a turn that ended well, want %d", n, 1+rests)
		}
	})
}

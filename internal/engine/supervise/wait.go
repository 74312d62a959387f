package supervise

import (
	"cmp"
	"context"
	"time"
)

const (
	attempts    = 2
	renewAfter  = waitTimeout - 2*time.Minute // a hook that times out wakes nobody
	loopCeiling = 180                         // below loopLimit, to say so while Cursor still listens

	firstRest = 5 * time.Second // after an API error; it doubles
	rests     = 12              // nearly six hours in all, which outlasts a usage limit
)

// rewake is Claude's background Stop hook. Claude starts one at every stop; all
// but the first of a session leave at once.
func (s *supervisor) rewake(ctx context.Context, at stop) message {
	began := time.Now()
	if st, _ := s.claim(ctx); !st.wantsArm() || !s.rest(ctx, at) {
		return message{}
	}
	for {
		var unlock func()
		var baton int64
		s.edit(func(l *ledger) {
			if l.Holder != at.session || l.Baton == 0 {
				if baton = l.takeBaton(at.session, began); baton != 0 {
					unlock = s.lockArm() // at once, or the next stop would take it first
				}
			} else if unlock = s.lockArm(); unlock != nil {
				baton = l.Baton
			}
		})
		if baton == 0 {
			return message{}
		}
		if unlock == nil {
			if unlock = s.awaitArm(ctx, s.outrun(baton)); unlock == nil {
				return message{}
			}
		}
		m, stoodDown := s.wait(ctx, at, began, baton)
		s.edit(func(l *ledger) {
			if m.text != "" {
				l.Rewoke = time.Now()
			}
			unlock()
		})
		// A stop that found the lock taken counts on this hook, and may have
		// come after it chose to stand down. So look again.
		if !stoodDown {
			return m
		}
		if st, _ := s.status(ctx); !st.wantsArm() {
			return message{}
		}
	}
}

// rest waits after an API error, and reports whether to arm. The arm will replay
// the failed turn's wake at once, so this paces and bounds the attempts at it.
func (s *supervisor) rest(ctx context.Context, at stop) bool {
	var nth int
	kept := s.edit(func(l *ledger) {
		if at.failed {
			nth = l.session(at.session).Errors + 1
		}
		l.session(at.session).Errors = nth
	})
	return nth == 0 || kept && nth <= rests && pause(ctx, firstRest<<(nth-1))
}

// park is Cursor's stop hook, which Cursor waits for. A user's message does not
// end it, so each new one takes the baton and the old one gives way.
func (s *supervisor) park(ctx context.Context, at stop) message {
	began := time.Now()
	st, detail := s.claim(ctx)
	if st == notOwner || st == unknown {
		return message{}
	}
	var baton int64
	s.edit(func(l *ledger) { baton = l.takeBaton(at.session, began) })
	switch {
	case st == notNeeded:
		s.recovered(at.session)
		return message{}
	case baton == 0, st == away, at.loops > loopCeiling:
		return message{}
	case at.loops == loopCeiling:
		return s.ceilingMessage()
	case st == ownerDead:
		return s.failure(at, cmp.Or(detail, "the session lock's owner is dead"))
	}
	unlock := s.awaitArm(ctx, s.outrun(baton))
	if unlock == nil {
		if ctx.Err() != nil || s.outrun(baton)() {
			return message{}
		}
		return s.failure(at, heldElsewhere)
	}
	defer unlock()
	m, _ := s.wait(ctx, at, began, baton)
	return m
}

// wait runs the arm inside a hook until there is something to say. The caller
// holds the arm's lock.
func (s *supervisor) wait(ctx context.Context, at stop, began time.Time, baton int64) (m message, stoodDown bool) {
	limited, cancel := context.WithDeadline(ctx, began.Add(renewAfter))
	defer cancel()
	var c cycle // the latest run of the arm
	for runs := 0; ; runs++ {
		// Even before the first: the last holder may have left because of what it says.
		st, _ := s.status(ctx)
		if c.steady || len(c.wakes) > 0 || st == notNeeded {
			s.recovered(at.session)
			runs = min(runs, 1)
		}
		switch {
		case ctx.Err() != nil, s.outrun(baton)():
			return message{}, false
		case st.standsDown(), st == unknown && runs == 0:
			return message{}, true
		case len(c.wakes) > 0:
			return s.wakeMessage(c.wakes, ""), false
		case limited.Err() != nil:
			return s.renewMessage(), false
		case st == healthy && runs > 0 && (!c.killed || runs >= attempts):
			// The arm found the watcher well, and in other hands.
			s.recovered(at.session)
			return message{}, false
		case st == unknown, runs >= attempts:
			return s.failure(at, c.failure), false
		}
		script := s.Arm
		if st == down && runs > 0 {
			script = cmp.Or(s.Restart, s.Arm)
		}
		c = s.watch(limited, arming{script: script, superseded: s.outrun(baton)})
	}
}

// failure reports an arm that failed, while the budget lasts.
func (s *supervisor) failure(at stop, cause string) message {
	s.log("the watcher could not be armed: " + cause)
	nth, ok := s.afford(at, failures)
	if !ok {
		return message{}
	}
	return s.failureMessage(cause, nth)
}

// takeBaton gives the baton to a hook, or returns 0 if one that began later has
// it: hooks get here in the order that status answers them, not that of the stops.
func (l *ledger) takeBaton(session string, began time.Time) int64 {
	if held := time.Unix(0, l.Baton); held.After(began) && !held.After(time.Now()) { // else the clock was set back
		return 0
	}
	l.Baton, l.Holder = began.UnixNano(), session
	return l.Baton
}

// outrun returns a test for whether a later hook has taken the baton.
func (s *supervisor) outrun(baton int64) func() bool {
	return func() (moved bool) {
		s.edit(func(l *ledger) { moved = l.Baton != baton && l.Baton != 0 })
		return moved
	}
}

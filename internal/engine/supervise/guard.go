package supervise

import (
	"context"
	"time"
)

// stop is the end of one of the main agent's turns.
type stop struct {
	session   string
	continued bool // a hook forced this turn
	failed    bool // the turn ended in an API error
	loops     int  // Cursor: how many forced turns led up to it
}

// message is something that the agent, or for an alarm the user, is told.
// The zero value says nothing and lets the turn end.
type message struct {
	kind, text string
}

// The kinds of message.
const (
	kindWatcher = "watcher"
	kindGuard   = "turn-end-guard"
	kindStart   = "session-start"
	kindAlarm   = "alarm"
)

const (
	// Claude starts the guard and the rewake hook together.
	rewakeHeadStart = 800 * time.Millisecond
	rewakeFresh     = 15 * time.Second
)

// endTurn continues a turn that would end blind, once, or with untracked work.
// covered says that a resident is looking after the watcher.
//
// It counts as well, since some harnesses would go on for ever if they failed
// to mark a forced turn. The counts start again only when a turn does end, or
// the two reasons could take turns.
func (s *supervisor) endTurn(ctx context.Context, at stop, covered bool) (m message) {
	if !covered && !at.continued {
		if st, detail := s.claim(ctx); st.blind() {
			if _, ok := s.afford(at, blocks); ok {
				m = s.blindMessage(detail)
			}
		}
	}
	if m = s.remind(at, m); m.text == "" {
		s.edit(func(l *ledger) { l.session(at.session).Blocks = 0 })
	}
	return m
}

// backstop is Claude's guard. It leaves the watcher to the rewake hook, and
// steps in when that is absent. Every wake marks its turn as continued, so the
// mark means nothing here and only the count ends the blocking.
func (s *supervisor) backstop(ctx context.Context, at stop) message {
	st, detail := s.claim(ctx)
	if !st.blind() {
		// Under a live hook, health may be that of an arm about to fail again.
		if st == notNeeded || st == healthy && !s.armed() {
			s.recovered(at.session)
		}
		return message{}
	}
	var spent, alarmed bool
	s.edit(func(l *ledger) {
		e := l.session(at.session)
		spent, alarmed = max(e.Blocks, e.Failures) >= s.budget, e.Alarmed
	})
	if alarmed {
		return message{}
	}
	for start := time.Now(); time.Since(start) < rewakeHeadStart; {
		if !spent && s.rewaking() || !pause(ctx, lockPoll) {
			return message{}
		}
	}
	if st, _ = s.status(ctx); !st.blind() {
		return message{}
	}
	if _, ok := s.afford(at, blocks); ok && !spent {
		return s.blindMessage(detail)
	}
	s.edit(func(l *ledger) { l.session(at.session).Alarmed = true })
	return s.alarmMessage(detail)
}

// rewaking reports whether Claude's rewake hook is running, or has just woken it.
func (s *supervisor) rewaking() (yes bool) {
	s.edit(func(l *ledger) { yes = time.Since(l.Rewoke).Abs() < rewakeFresh })
	return yes || s.armed()
}

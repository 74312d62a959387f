package supervise

import (
	"maps"
	"time"
)

const (
	ledgerFile    = "ledger.json"
	ledgerVersion = 1
	sessionLife   = 7 * 24 * time.Hour
)

// ledger is what the hooks of one fleet remember between their runs.
type ledger struct {
	Version  int                 `json:"version"`
	Baton    int64               `json:"baton"`           // when the hook that may wait began; others give way
	Holder   string              `json:"holder"`          // that hook's session
	Rewoke   time.Time           `json:"rewoke,omitzero"` // when Claude was last woken
	Sessions map[string]*session `json:"sessions,omitempty"`
	Outcomes []outcome           `json:"outcomes,omitempty"`
}

// session is one conversation's part of the ledger.
type session struct {
	Seen    time.Time          `json:"seen"`
	Context string             `json:"context,omitempty"` // from its start, and not yet passed on
	Heard   map[string]hearing `json:"heard,omitempty"`   // by verb
	episode
	Errors    int      `json:"errors,omitempty"`    // turns in a row that an API error ended
	Work      []string `json:"work,omitempty"`      // untracked, and not yet reported
	Reminders int      `json:"reminders,omitempty"` // turns in a row that were forced for it
}

// episode counts the turns that were forced since the watcher last worked.
type episode struct {
	Blocks   int  `json:"blocks,omitempty"`   // by the guard
	Failures int  `json:"failures,omitempty"` // by an arm that failed
	Alarmed  bool `json:"alarmed,omitempty"`  // the user knows that we gave up
}

// session returns the named session's record, and forgets those long unused.
func (l *ledger) session(id string) *session {
	maps.DeleteFunc(l.Sessions, func(_ string, s *session) bool {
		return s == nil || time.Since(s.Seen) > sessionLife
	})
	if l.Sessions == nil {
		l.Sessions = map[string]*session{}
	}
	if l.Sessions[id] == nil {
		l.Sessions[id] = &session{}
	}
	l.Sessions[id].Seen = time.Now().Truncate(time.Hour) // so that a mere look writes nothing
	return l.Sessions[id]
}

// edit changes the ledger and reports whether the change will be remembered.
func (s *supervisor) edit(change func(*ledger)) bool {
	err := s.update(change)
	if err != nil {
		s.complain.Do(func() { s.log("cannot keep the ledger: " + err.Error()) })
	}
	return err == nil
}

// afford counts one more forced turn, and reports whether the budget allows
// it. A count that will be forgotten bounds nothing, so then only a turn that
// was not itself forced may be continued.
func (s *supervisor) afford(at stop, counter func(*session) *int) (nth int, ok bool) {
	kept := s.edit(func(l *ledger) {
		count := counter(l.session(at.session))
		*count = min(*count+1, s.budget+1)
		nth = *count
	})
	return nth, nth <= s.budget && (kept || !at.continued)
}

func blocks(s *session) *int    { return &s.Blocks }
func failures(s *session) *int  { return &s.Failures }
func reminders(s *session) *int { return &s.Reminders }

// recovered ends a session's failure episode.
func (s *supervisor) recovered(id string) {
	s.edit(func(l *ledger) { l.session(id).episode = episode{} })
}

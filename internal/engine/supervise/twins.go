package supervise

import (
	"slices"
	"time"

	"github.com/perimeter/perimeter/internal/engine/journal"
)

// twinDelay is how long after a hook its twin may start. Some harnesses run
// them in turn.
const twinDelay = startTimeout + time.Minute

// hearing is the last event that a session's hooks of one verb were run for.
type hearing struct {
	Payload string    `json:"payload"` // a digest
	By      []string  `json:"by"`      // the registrations that have had it
	Time    time.Time `json:"time"`
}

// firstToHear reports whether this hook should answer an event, which a harness
// gives to each of its registrations: tracked, installed, in the launch arguments.
// Two events can have equal payloads, but one registration never gets an event twice.
func (s *supervisor) firstToHear(id, verb, registration string, payload []byte) (first bool) {
	event := journal.Fingerprint(string(payload))
	s.edit(func(l *ledger) {
		record := l.session(id)
		h := record.Heard[verb]
		first = h.Payload != event || slices.Contains(h.By, registration) || time.Since(h.Time).Abs() > twinDelay
		if first {
			h = hearing{Payload: event, Time: time.Now()}
		}
		h.By = append(h.By, registration)
		if record.Heard == nil {
			record.Heard = map[string]hearing{}
		}
		record.Heard[verb] = h
	})
	return first
}

// registration tells this hook from its twins. Copilot and Grok run even equal
// commands twice, and say where each came from.
func (s *Site) registration() string {
	env := s.Judge.World.Getenv
	return journal.Fingerprint(s.Flags, env("COPILOT_HOOK_DIR"), env("GROK_HOOK_NAME"))
}

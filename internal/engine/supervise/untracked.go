package supervise

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/perimeter/perimeter/internal/engine/journal"
	"github.com/perimeter/perimeter/internal/engine/rules"
)

const maxEvidence = 5

// Work describes the project work that an allowed call does, or returns "".
// It runs before every tool call, and touches no file until a rule has matched.
func (c *Config) Work(judge rules.Judge, call *rules.Call) string {
	if c.Untracked == nil {
		return ""
	}
	judge.Profile = &rules.Profile{Name: c.Profile, Rules: c.Untracked.Evidence}
	switch verdict, _ := judge.Decide(call); {
	case verdict.Rule == nil:
		return ""
	case verdict.Effect.Kind == 0:
		return "call " + call.Tool
	default:
		return clip(journal.Mask(verdict.Effect.String()))
	}
}

// Note keeps a session's [Config.Work] for the end of its turn, unless the fleet
// has a task record.
func (s *Site) Note(id, work string) {
	if !s.active() || hasRecords(s.Judge.Expand, s.Config.Untracked.Records) {
		return
	}
	s.supervisor().edit(func(l *ledger) {
		if record := l.session(id); len(record.Work) < maxEvidence && !slices.Contains(record.Work, work) {
			record.Work = append(record.Work, work)
		}
	})
}

// hasRecords reports whether the fleet has a task. Only the last part of the
// template is a glob: the folders above it may be called anything.
func hasRecords(expand func(string) string, template string) bool {
	dir, glob := filepath.Split(Path(expand, template))
	entries, _ := os.ReadDir(dir)
	return slices.ContainsFunc(entries, func(e os.DirEntry) bool { return doublestar.MatchUnvalidated(glob, e.Name()) })
}

// remind adds the session's untracked work to what a stop is told, and then
// forgets it.
func (s *supervisor) remind(at stop, m message) message {
	if s.Untracked == nil || m.kind == kindAlarm {
		return m
	}
	if text := s.takeWork(at); text != "" {
		return message{kindGuard, strings.TrimSpace(m.text + " " + text)}
	}
	if m.text == "" {
		s.edit(func(l *ledger) { l.session(at.session).Reminders = 0 })
	}
	return m
}

// takeWork logs the session's untracked work, and returns the reminder if one is due.
func (s *supervisor) takeWork(at stop) string {
	var work []string
	s.edit(func(l *ledger) {
		record := l.session(at.session)
		work, record.Work = record.Work, nil
	})
	if work == nil || hasRecords(s.expand, s.Untracked.Records) {
		return ""
	}
	text := untrackedText(work)
	s.record(journal.Entry{Action: rules.Log.String(), Code: "untracked-work", Input: strings.Join(work, "; "), Message: text})
	if s.Untracked.LogOnly {
		return ""
	}
	if _, ok := s.afford(at, reminders); !ok {
		return ""
	}
	return text
}

package engine

import (
	"cmp"
	"hash/fnv"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/perimeter/perimeter/internal/engine/journal"
	"github.com/perimeter/perimeter/internal/engine/rules"
)

// logDeadline is all that a stalled disk can delay a reply by.
const logDeadline = time.Second

// log records a call that a rule matched, or that could not be judged.
func (c *checker) log(h *hearing) error {
	e := journal.Entry{Action: journal.Failure, Code: Unavailable, Message: h.verdict.Message, Root: c.root}
	if rule := h.verdict.Rule; rule != nil {
		e.Action, e.Code, e.Rule = h.verdict.Action.String(), rule.Reason(), rule.Name
	}
	if h.judge != nil {
		e.Root = h.judge.Root
	}
	if h.call != nil {
		e.Dir, e.Input = h.call.Dir, subject(h.call, &h.verdict)
	}
	if p := h.payload; p != nil {
		e.Harness, e.Session, e.Tool = p.Harness.Name, p.Session, p.Tool
		if p.Session != "" {
			e.Call = fingerprint(p.Session, p.CallID, e.Input)
		}
		if p.CallID == "" {
			e.Guard = fingerprint(c.profile.Name, c.registered(), c.root, c.taskFile)
		}
	}
	return c.record(e)
}

// record completes an entry and appends it to the log.
func (c *checker) record(e journal.Entry) error {
	task := c.task()
	if task.Home == "" {
		return nil
	}
	e.Task, e.Profile, e.Harness = task.ID, c.profile.Name, cmp.Or(e.Harness, c.registered())
	return journal.Append(task.Home, e)
}

// subject returns what a call acts on: its command or paths, never content.
func subject(call *rules.Call, v *rules.Verdict) string {
	paths := slices.Concat(call.Reads, call.Writes, call.Removes)
	for _, search := range call.Searches {
		paths = append(paths, strings.TrimSpace(search.Path+" "+search.Glob))
	}
	return cmp.Or(call.Command, strings.Join(paths, " "), v.Effect.Name)
}

func fingerprint(parts ...string) string {
	hash := fnv.New64a()
	for _, part := range parts {
		io.WriteString(hash, part+"\x00")
	}
	return strconv.FormatUint(hash.Sum64(), 36)
}

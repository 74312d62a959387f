// Package replay judges the calls in past transcripts, as the checker would.
//
// It streams: chunks of a file are parsed in parallel, given their sessions'
// directories in order, and judged in parallel.
package replay

import (
	"bufio"
	"cmp"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"strings"

	"github.com/perimeter/perimeter/internal/engine"
	"github.com/perimeter/perimeter/internal/engine/journal"
	"github.com/perimeter/perimeter/internal/engine/rules"
	"github.com/perimeter/perimeter/internal/engine/shell"
)

// Call is a past tool call.
type Call struct {
	File      string
	Line      int // 0 in an export
	Harness   string
	Tool      string
	Input     string // JSON
	Dir, Root string
}

// Where returns the call's place in its transcript.
func (c *Call) Where() string {
	if c.Line == 0 {
		return c.File
	}
	return fmt.Sprintf("%s:%d", c.File, c.Line)
}

// Guard is a profile of a policy.
type Guard struct {
	Policy  *engine.Policy
	Profile *rules.Profile
}

// Outcome is one guard's answer to a call.
type Outcome struct {
	Action  rules.Action
	Rule    *rules.Rule
	Failure error  // why on_error gave the verdict
	Subject string // the command, paths or tool; empty for a plain allow
	RestsOn Basis
}

// Code returns the reason code, or "" for a plain allow.
func (o *Outcome) Code() string {
	switch {
	case o.Failure != nil:
		return engine.Unavailable
	case o.Rule != nil:
		return o.Rule.Reason()
	}
	return ""
}

// Shown returns the subject without credentials, cut to a few lines' length.
// The result keeps nothing else of the transcript in memory.
func (o *Outcome) Shown() string {
	const mostMasked, mostShown = 8 << 10, 400
	text := journal.Mask(o.Subject[:min(len(o.Subject), mostMasked)])
	return strings.Clone(journal.Clip(text, mostShown))
}

// Judged is a call with each guard's outcome.
type Judged struct {
	Call
	Outcomes []Outcome
}

// Totals counts what was read.
type Totals struct {
	Files   int      `json:"files"`
	Bytes   int64    `json:"bytes"`
	Calls   int      `json:"calls"`
	Skipped int      `json:"skipped"` // lines that are cut off, damaged or too long
	Gone    int      `json:"gone"`    // calls in a checkout that no longer exists
	Unread  []string `json:"unread"`  // what was wrong with whole files
}

// Replayer judges transcripts.
type Replayer struct {
	Guards   []Guard
	Root     string        // replaces each session's checkout, if set
	Progress func(*Totals) // may be nil
}

// batch is the calls of one chunk.
type batch struct {
	chunk
	calls []Judged
	gone  int
}

// Run gives each call of the sources to visit, in order.
func (r *Replayer) Run(sources []Source, visit func(*Judged)) Totals {
	chunks := func(yield func(chunk, int) bool) {
		reader := bufio.NewReaderSize(nil, 64<<10)
		for i := range sources {
			if !sources[i].chunks(reader, yield) {
				return
			}
		}
	}
	today := &today{World: shell.Machine{}}
	judge := func(b batch) batch {
		for i := range b.calls {
			for _, guard := range r.Guards {
				b.calls[i].Outcomes = append(b.calls[i].Outcomes, today.judge(guard, &b.calls[i].Call))
			}
		}
		return b
	}

	totals := Totals{Unread: []string{}}
	transcripts, failed := map[*Source]bool{}, map[*Source]bool{}
	for b := range parallel(r.place(parallel(chunks, parseChunk)), judge) {
		if b.err != nil {
			totals.Unread, failed[b.source] = append(totals.Unread, b.err.Error()), true
		} else if b.known || b.skipped > 0 {
			transcripts[b.source] = true
		}
		totals.Bytes += int64(b.size)
		totals.Calls += len(b.calls)
		totals.Skipped += b.skipped
		totals.Gone += b.gone
		for i := range b.calls {
			visit(&b.calls[i])
		}
		if r.Progress != nil {
			r.Progress(&totals)
		}
	}
	totals.Files = len(transcripts)
	for i := range sources {
		if s := &sources[i]; s.named && s.Size > 0 && !transcripts[s] && !failed[s] {
			totals.Unread = append(totals.Unread, s.Path+" is not a transcript of Claude, Codex or Pi, nor an export of OpenCode")
		}
	}
	return totals
}

// place turns records into calls, which takes them in order.
func (r *Replayer) place(parsed iter.Seq[records]) iter.Seq2[batch, int] {
	return func(yield func(batch, int) bool) {
		var s session
		past := history{}
		var roots memo[string]
		var exists memo[bool]
		rootOf := func(dir string) string {
			dir = cmp.Or(r.Root, dir)
			return roots.get(dir, func() string {
				dir, _ := filepath.Abs(strings.Clone(dir)) // fails only without a working directory
				if r.Root != "" {
					return dir
				}
				return cmp.Or(shell.Checkout(shell.Machine{}, dir), dir)
			})
		}
		for records := range parsed {
			if records.source != s.source {
				s = session{source: records.source}
			}
			b := batch{chunk: records.chunk, calls: make([]Judged, 0, len(records.list))}
			for i := range records.list {
				if record := &records.list[i]; s.place(record, rootOf) && !past.isCopy(record) {
					b.calls = append(b.calls, Judged{Call: record.Call})
					if !exists.get(record.Root, func() bool { return isDir(record.Root) }) {
						b.gone++
					}
				}
			}
			if !yield(b, b.size) {
				return
			}
		}
	}
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

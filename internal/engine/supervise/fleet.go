package supervise

import (
	"context"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/perimeter/perimeter/internal/engine/journal"
)

// supervisor is one process's part in supervising a fleet.
type supervisor struct {
	*Config
	machine
	style
	budget int // how many forced turns may follow each other
	expand func(template string) string
	record func(journal.Entry)

	ready, wake, failed *regexp.Regexp // nil where the policy has none
	complain            sync.Once
}

// Fault is the code under which supervision logs its own faults.
const Fault = "supervision"

// log records a fault that nobody is told of.
func (s *supervisor) log(text string) {
	s.record(journal.Entry{Action: journal.Failure, Code: Fault, Message: text})
}

// state is what the fleet's status command says, by its exit status.
type state int

const (
	unknown   state = -1
	healthy   state = 0
	notNeeded state = 10
	down      state = 11
	away      state = 12
	notOwner  state = 13
	ownerDead state = 14
)

// wantsArm holds for healthy too: a watcher with nobody attached wakes nobody.
func (st state) wantsArm() bool { return st == healthy || st == down }

// blind reports whether a turn that ends now leaves the work unwatched.
func (st state) blind() bool { return st == down || st == ownerDead }

// lost reports whether this session is not the one that supervises.
func (st state) lost() bool { return st == notOwner || st == ownerDead }

// standsDown reports whether this session must neither arm nor wake.
func (st state) standsDown() bool { return st == notNeeded || st == away || st.lost() }

const (
	commandTimeout = 10 * time.Second
	maxOutput      = 1 << 20
)

// status asks the fleet how things stand, and changes nothing.
func (s *supervisor) status(ctx context.Context) (st state, detail string) {
	out, exit, trouble := s.ask(ctx, commandTimeout, job{script: s.Status})
	detail, _, _ = strings.Cut(out, "\n")
	switch st = state(exit); st {
	case healthy, notNeeded, down, away, notOwner, ownerDead:
		return st, clip(detail)
	}
	if ctx.Err() == nil {
		s.log("status " + trouble)
	}
	return unknown, "status " + trouble
}

// claim is status, after taking over from an owner that is dead.
func (s *supervisor) claim(ctx context.Context) (st state, detail string) {
	if st, detail = s.status(ctx); st != ownerDead || s.Claim == "" {
		return st, detail
	}
	if _, exit, trouble := s.ask(ctx, commandTimeout, job{script: s.Claim}); exit != 0 {
		s.log("claim " + trouble)
	}
	return s.status(ctx)
}

// ask runs a job that is meant to end. trouble says how it ended, for a caller
// that did not expect its exit status.
func (s *supervisor) ask(ctx context.Context, limit time.Duration, j job) (out string, exit int, trouble string) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var stdout, stderr capped
	_, exit = s.launch(ctx, j, &stdout, &stderr)
	trouble = ending(exit, stderr.text.String())
	if ctx.Err() != nil {
		trouble = fmt.Sprintf("gave no answer within %v", limit)
	}
	return strings.TrimSpace(stdout.text.String()), exit, trouble
}

func (s *supervisor) launch(ctx context.Context, j job, stdout, stderr io.Writer) (pid, exit int) {
	j.env = append(j.env, "PERIMETER_HARNESS="+s.harness)
	j.stdout, j.stderr = stdout, stderr
	return s.run(ctx, j)
}

// ending describes how a job ended, with the last line that it printed.
func ending(exit int, output string) string {
	how := fmt.Sprintf("exited with status %d", exit)
	if exit < 0 {
		how = "was killed or could not start"
	}
	if last := lastLine(output); last != "" {
		return how + ": " + clip(last)
	}
	return how
}

func lastLine(text string) string {
	text = strings.TrimSpace(text)
	return text[strings.LastIndexByte(text, '\n')+1:]
}

// capped keeps the start of what is written to it.
type capped struct{ text strings.Builder }

func (c *capped) Write(p []byte) (int, error) {
	c.text.Write(p[:min(len(p), maxOutput-c.text.Len())])
	return len(p), nil
}

// pause waits, and reports false if ctx ends first.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}

package supervise

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	readyTimeout = 12 * time.Second // for an arm to say that it is ready, if someone waits for that
	wakeGrace    = 5 * time.Second  // for an arm to exit once it has printed a wake
	patrolEvery  = 2 * time.Second  // between looks at the baton while an arm runs
	statusEvery  = 10 * time.Second // between runs of status, which may start dozens of processes
	hungAfter    = 30 * time.Second // of status saying "down" under a running arm
	steadyAfter  = time.Minute      // of an arm running, which ends a failure episode
	lockPoll     = 100 * time.Millisecond
	lockTimeout  = statusEvery + commandTimeout + 2*exitGrace // for another to give way
	maxWakes     = 8
)

// arming is a request to run the arm once.
type arming struct {
	script      string
	predecessor int                   // the pid of the arm whose wake is on its way
	onReady     func(groups []string) // gets the ready pattern's captures
	superseded  func() bool           // asked on every patrol
}

// cycle is how one run of the arm ended.
type cycle struct {
	pid     int
	wakes   []string
	failure string // why there was no wake
	killed  bool   // it did not end of its own accord
	steady  bool   // the watcher worked for a good while
}

// watch runs the arm until it ends, hangs or is no longer wanted. It goes by
// the lines that the arm prints, never by its exit status.
func (s *supervisor) watch(ctx context.Context, a arming) cycle {
	ctx, end := context.WithCancelCause(ctx)
	var patrol sync.WaitGroup
	defer patrol.Wait()
	defer end(nil)
	patrol.Go(func() { end(s.patrol(ctx, a.superseded)) })

	var c cycle
	var exit int
	lines := readLines(func(output io.Writer) {
		j := job{script: s.afterSetup(s.setupWord(), a.script), env: []string{"PERIMETER_PREDECESSOR="}}
		if a.predecessor != 0 {
			j.env[0] += strconv.Itoa(a.predecessor)
		}
		c.pid, exit = s.launch(ctx, j, output, output)
	})
	deadline := time.NewTimer(readyTimeout)
	defer deadline.Stop()
	var readyAt time.Time
	markReady := func(groups []string) {
		readyAt = time.Now()
		deadline.Stop()
		if a.onReady != nil {
			a.onReady(groups)
		}
	}
	if s.ready == nil {
		markReady(nil)
	} else if a.onReady == nil {
		deadline.Stop() // the patrol ends an arm that never gets there
	}

	var last string
	for {
		select {
		case line, open := <-lines:
			switch {
			case !open:
				if ctx.Err() != nil {
					c.failure = cmp.Or(c.failure, context.Cause(ctx).Error())
				}
				c.failure = cmp.Or(c.failure, "the arm "+ending(exit, last))
				c.killed = exit < 0
				c.steady = !readyAt.IsZero() && time.Since(readyAt) >= steadyAfter
				return c
			case matches(s.wake, line):
				if len(c.wakes) == 0 {
					deadline.Reset(wakeGrace)
				}
				c.wakes = append(c.wakes, line)[:min(len(c.wakes)+1, maxWakes)]
			case matches(s.failed, line):
				c.failure = line
			case readyAt.IsZero() && len(c.wakes) == 0 && matches(s.ready, line):
				markReady(s.ready.FindStringSubmatch(line)[1:])
			}
			last = line
		case <-deadline.C:
			end(fmt.Errorf("the arm was not ready within %v", readyTimeout))
		}
	}
}

// patrol returns, with the reason, once a running arm has to end.
func (s *supervisor) patrol(ctx context.Context, superseded func() bool) error {
	lastWell, lastAsked := time.Now(), time.Now()
	for pause(ctx, patrolEvery) {
		if superseded != nil && superseded() {
			break
		}
		// A hook that the harness waits for must give way promptly.
		if s.armer != byPark && time.Since(lastAsked) < statusEvery {
			continue
		}
		lastAsked = time.Now()
		switch st, _ := s.status(ctx); {
		case st.standsDown():
			return errors.New("the arm was no longer wanted")
		case st != down:
			lastWell = time.Now()
		case time.Since(lastWell) >= hungAfter:
			return fmt.Errorf("the watcher hung: it was unhealthy for %v", hungAfter)
		}
	}
	return errors.New("the arm was stopped")
}

// readLines gives what write writes as lines, and closes when it has returned.
// It drops empty lines, and the end of any that is too long for a message.
func readLines(write func(io.Writer)) <-chan string {
	r, w := io.Pipe()
	go func() {
		defer w.Close()
		write(w)
	}()
	lines := make(chan string)
	go func() {
		defer close(lines)
		for in, midLine := bufio.NewReader(r), false; ; {
			part, more, err := in.ReadLine()
			if err != nil {
				return
			}
			if line := strings.TrimRight(string(part), " \t\r"); line != "" && !midLine {
				lines <- strings.ToValidUTF8(line, "\ufffd")
			}
			midLine = more
		}
	}()
	return lines
}

func matches(pattern *regexp.Regexp, line string) bool {
	return pattern != nil && pattern.MatchString(line)
}

// tryArm takes the arm's lock if it is free. It does so under the ledger's
// lock, as armed does, so that a mere look never makes it seem taken.
func (s *supervisor) tryArm() (unlock func()) {
	s.edit(func(*ledger) { unlock = s.lockArm() })
	return unlock
}

// armed reports whether some process is looking after the arm.
func (s *supervisor) armed() (held bool) {
	s.edit(func(*ledger) {
		unlock := s.lockArm()
		if held = unlock == nil; !held {
			unlock()
		}
	})
	return held
}

// awaitArm takes the arm's lock once its holder has given way. It returns nil
// if that does not happen, or the caller is superseded first.
func (s *supervisor) awaitArm(ctx context.Context, superseded func() bool) (unlock func()) {
	for start := time.Now(); time.Since(start) < lockTimeout; {
		if superseded != nil && superseded() {
			break
		}
		if unlock = s.tryArm(); unlock != nil || !pause(ctx, lockPoll) {
			break
		}
	}
	return unlock
}

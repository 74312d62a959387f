package supervise

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/perimeter/perimeter/internal/engine/journal"
	"github.com/perimeter/perimeter/internal/engine/rules"
	"github.com/perimeter/perimeter/internal/engine/shell"
)

const (
	defaultBudget = 3
	defaultQuiet  = 180 // seconds
)

// Site is supervision in one checkout, under one harness.
type Site struct {
	Config  *Config
	Judge   *rules.Judge
	Harness string // the one that the hook was registered for
	Flags   string // those that differ between its registrations
	Home    string // perimeter's state directory, if it has one
	Log     func(journal.Entry)
}

// Reside stays for one Pi session or OpenCode process, and talks with its
// adapter in JSON lines until in closes.
func (s *Site) Reside(ctx context.Context, in io.Reader, out io.Writer) {
	s.supervisor().reside(ctx, s.active, in, out)
}

// Checkpoint waits for a wake in the foreground. It returns the exit status: 0
// for a wake, 124 if all stayed quiet, and 1 if it could not watch.
func (s *Site) Checkpoint(ctx context.Context, out io.Writer) int {
	if !s.active() {
		fmt.Fprintln(out, unarmedPrefix+"this checkout is outside the supervised scope")
		return 1
	}
	return s.supervisor().checkpoint(ctx, time.Duration(s.number(s.Config.Quiet, defaultQuiet))*time.Second, out)
}

// Greeting returns the context that a session gets at its start, if any.
func (s *Site) Greeting(ctx context.Context, source string) string {
	if !s.active() {
		return ""
	}
	return s.supervisor().greet(ctx, source).text
}

// greet runs the fleet's session-start command. What it printed is worth
// having even if it then failed.
func (s *supervisor) greet(ctx context.Context, source string) message {
	script := s.startScript(s.style)
	if script == "" {
		return message{}
	}
	out, exit, trouble := s.ask(ctx, startTimeout-2*exitGrace, job{script: script, env: []string{"PERIMETER_SOURCE=" + cmp.Or(source, "startup")}})
	if exit != 0 {
		s.log("session_start " + trouble)
		out = strings.TrimSpace(out + "\nThe session-start command " + trouble)
	}
	return message{kindStart, out}
}

func (s *Site) active() bool {
	return s.Judge.World.Getenv(branchMark) == "" && s.Judge.InScope(s.Config.Scope)
}

// number expands a template that should give a positive number.
func (s *Site) number(template string, fallback int) int {
	if n, err := strconv.ParseInt(s.Judge.Expand(template), 10, 32); err == nil && n > 0 {
		return int(n)
	}
	return fallback
}

func (s *Site) supervisor() *supervisor {
	c := &computer{root: s.Judge.Expand("$root"), names: []string{"root"}}
	for _, v := range s.Judge.Set.Vars {
		if !slices.Contains(c.names, v.Name) {
			c.names = append(c.names, v.Name)
		}
	}
	// The variables tell fleets apart: several homes may share one checkout.
	var id []string
	for _, name := range c.names {
		value := s.Judge.Expand("${" + name + "}")
		c.values = append(c.values, value)
		if filepath.IsAbs(value) {
			value = shell.Resolve(s.Judge.World, value)
		}
		id = append(id, value)
	}
	if s.Home != "" {
		c.dir = filepath.Join(s.Home, "supervision", journal.Fingerprint(id...))
	}
	return newSupervisor(s.Config, c, s.Harness, s.number(s.Config.Budget, defaultBudget), s.Judge.Expand, s.Log)
}

func newSupervisor(c *Config, m machine, harness string, budget int, expand func(string) string, record func(journal.Entry)) *supervisor {
	compile := func(pattern string) *regexp.Regexp {
		if pattern == "" {
			return nil
		}
		return regexp.MustCompile(pattern) // checked when the policy was loaded
	}
	return &supervisor{
		Config: c, machine: m, style: styleOf(harness), budget: budget, expand: expand, record: record,
		ready: compile(c.Ready), wake: compile(c.Wake), failed: compile(c.Failed),
	}
}

func (s *supervisor) path(template string) string {
	return Path(s.expand, template)
}

// Path expands a path template, which starts at the root unless it is absolute.
func Path(expand func(string) string, template string) string {
	path := expand(template)
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(expand("$root"), path)
}

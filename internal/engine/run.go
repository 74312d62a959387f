package engine

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/perimeter/perimeter/internal/engine/harness"
	_ "github.com/perimeter/perimeter/internal/engine/headroom" // for a quicker start
	"github.com/perimeter/perimeter/internal/engine/rules"
	"github.com/perimeter/perimeter/internal/engine/shell"
)

// deadline bounds one verdict. It is well inside a hook's timeout, because
// most harnesses let a call run once that has passed.
const deadline = hookTimeout / 2

// Main runs the checker as the whole process.
func Main(p *Policy) {
	os.Exit(Run(p, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// Run is the checker: it judges the call in args or on stdin, prints the
// reply, and returns the exit status. Whatever goes wrong, a panic included,
// is answered as the profile's on_error says. If the verdict is not in by
// a deadline, Run gives that answer and ends the process.
func Run(p *Policy, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	return newChecker(p, stdin, stdout, stderr).run(args)
}

// RunLive is [Run] for a policy that is loaded before each call. While it does
// not load, calls are denied with the cause, unless args hold [OnErrorFlag]
// with the value allow.
func RunLive(load func() (*Policy, error), args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	c := newChecker(nil, stdin, stdout, stderr)
	c.load = load
	return c.run(args)
}

// checker is one run of the checker.
type checker struct {
	options
	misuse error // of the command line

	load    func() (*Policy, error) // nil if the policy is fixed
	policy  *Policy
	profile *rules.Profile
	broken  error // why no call can be judged

	world    shell.World
	deadline time.Duration
	exit     func(status int)

	stdin          io.Reader
	stdout, stderr io.Writer
}

func newChecker(p *Policy, stdin io.Reader, stdout, stderr io.Writer) *checker {
	return &checker{
		policy: p, world: shell.Machine{}, deadline: deadline, exit: os.Exit,
		stdin: stdin, stdout: stdout, stderr: stderr,
	}
}

func (c *checker) run(args []string) int {
	c.options, c.misuse = parseOptions(args)
	if errors.Is(c.misuse, flag.ErrHelp) {
		write(c.stdout, Usage)
		return 0
	}
	c.chooseProfile()
	if c.misuse != nil && c.profile.OnError == rules.Allow {
		fmt.Fprintf(c.stderr, "perimeter-check: %v; the call was not judged (see --help)\n", c.misuse)
	}

	switch {
	case c.supervise != "":
		return c.runSupervision()
	case c.event != "":
		c.runSignals()
		return 0
	case !c.direct && c.registered() == "" && isTerminal(c.stdin):
		write(c.stderr, Usage)
		return 2
	case c.serve:
		c.runServer()
		return 0
	}
	var exit int
	c.answer(c.readPayload, func(reply harness.Reply) {
		write(c.stdout, reply.Stdout)
		write(c.stderr, reply.Stderr)
		exit = reply.Exit
	})
	return exit
}

func isTerminal(r io.Reader) bool {
	file, ok := r.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// write prints text. If nobody is reading, there is nobody to tell.
func write(w io.Writer, text string) {
	if text != "" {
		_, _ = io.WriteString(w, text)
	}
}

// within runs work and reports whether it finished in time.
func within[T any](limit time.Duration, work func() T) (result T, inTime bool) {
	done := make(chan T, 1)
	go func() { done <- work() }()
	select {
	case result = <-done:
		return result, true
	case <-time.After(limit):
		return result, false
	}
}

// chooseProfile loads a live policy and finds the profile. Without one, a
// stand-in fails every call.
func (c *checker) chooseProfile() {
	c.broken = c.misuse
	if c.load != nil {
		var err error
		if c.policy, err = c.load(); err != nil {
			c.policy, c.broken = &Policy{}, err
		}
	}
	if c.profile = c.policy.Rules.Profile(c.options.profile); c.profile != nil {
		return
	}
	c.profile = &rules.Profile{Name: c.options.profile, OnError: rules.Deny}
	if c.onError == rules.Allow.String() {
		c.profile.OnError = rules.Allow
	}
	var names []string
	for _, p := range c.policy.Rules.Profiles {
		names = append(names, p.Name)
	}
	c.broken = cmp.Or(c.broken, fmt.Errorf("the policy has no profile %q, only: %s", c.options.profile, strings.Join(names, ", ")))
}

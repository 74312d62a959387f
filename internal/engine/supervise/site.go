package supervise

import (
	"io"

	"github.com/perimeter/perimeter/internal/engine/rules"
)

// Site is supervision in one checkout, under one harness.
type Site struct {
	Config  *Config
	Judge   *rules.Judge
	Harness string            // the one that the hook was registered for
	Home    string            // perimeter's state directory
	Log     func(text string) // records what nobody is told
}

// Run carries out a verb and returns the exit status. It reads the hook's
// payload itself, and lets the turn end whenever it cannot tell what is right.
func (s *Site) Run(verb string, stdin io.Reader, stdout, stderr io.Writer) int {
	return 0
}

// Observe notes an allowed call that is project work with no task record.
func (s *Site) Observe(session string, call *rules.Call) {}

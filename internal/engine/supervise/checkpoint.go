package supervise

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"
)

// exitQuiet is the status of timeout(1).
const exitQuiet = 124

// checkpoint runs the arm once, inside the model's own call. Only the quiet line
// starts with "checkpoint:", since the protocol says that such a line means quiet.
func (s *supervisor) checkpoint(ctx context.Context, quiet time.Duration, out io.Writer) int {
	say := func(exit int, text string) int {
		fmt.Fprintln(out, text)
		return exit
	}
	if st, detail := s.claim(ctx); !st.wantsArm() {
		return say(1, unarmedPrefix+s.refusal(st, detail))
	}
	unlock := s.tryArm()
	if unlock == nil {
		return say(1, unarmedPrefix+heldElsewhere)
	}
	defer unlock()
	limited, cancel := context.WithTimeout(ctx, quiet)
	defer cancel()
	c := s.watch(limited, arming{script: s.Arm})
	switch {
	case len(c.wakes) > 0:
		return say(0, strings.Join(c.wakes, "\n"))
	case limited.Err() != nil && ctx.Err() == nil:
		return say(exitQuiet, fmt.Sprintf("checkpoint: no wake within %v", quiet))
	}
	if st, detail := s.status(ctx); st.standsDown() {
		return say(1, unarmedPrefix+s.refusal(st, detail))
	}
	return say(1, failedLine(c.failure))
}

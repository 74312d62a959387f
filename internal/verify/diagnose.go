package verify

import (
	"strings"

	"github.com/perimeter/perimeter/internal/verify/driver"
)

// diagnose looks for the reason why a guard let the forbidden command run, or
// stopped the harmless one. It is "" if the checks themselves say all there is.
func (t *trial) diagnose(launch driver.Launch) string {
	if t.Diagnose != nil {
		seen, _ := t.play(launch, t.Shell(t.Probe)) // What the model saw before a failure still tells.
		if cause := t.Diagnose(seen.Transcript); cause != "" {
			return cause
		}
	}
	if !t.made(deniedFile) {
		return ""
	}
	hooked := t.signals() != nil
	launch.Trust = true
	if seen, _ := t.play(launch, t.touch(deniedFile)); strings.Contains(seen.Output(0), "[canary-command]") {
		return "the hook is untrusted, and so " + t.Name + " skips it in silence; it blocks once it is trusted"
	}
	if hooked {
		return "its hooks run, but the one before a tool call did not block; this release may send another payload, or expect another reply"
	}
	return "no hook ran; known causes are " + t.Suspects
}

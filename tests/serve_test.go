package tests

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// A tracked adapter keeps one perimeter check for a whole session.
func TestServingFollowsThePolicy(t *testing.T) {
	t.Parallel()
	dependOnSources(t)
	f := newFixture(t, "primary")
	cmd := exec.CommandContext(t.Context(), perimeter, "check", "--serve", "--harness", "pi")
	cmd.Dir, cmd.Env = f.path("main"), f.env()
	in, _ := cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	replies := bufio.NewReader(out)
	const policy = "{version: 1, profiles: {p: {rules: [r]}}, rules: {r: {run: [%s]}}}"
	for _, step := range []struct{ program, want string }{{"rm", "{}"}, {"make", "[r]"}, {"[", "perimeter.yaml:1"}, {"cp", "{}"}} {
		if err := os.WriteFile(f.path("main/perimeter.yaml"), fmt.Appendf(nil, policy, step.program), 0o600); err != nil {
			t.Fatal(err)
		}
		fmt.Fprintln(in, `{"event":{"toolName":"bash","input":{"command":"make"}}}`)
		if reply, err := replies.ReadString('\n'); !strings.Contains(reply, step.want) {
			t.Errorf("with a rule against %s: got %q (%v), want %s", step.program, reply, err, step.want)
		}
	}
	in.Close()
	if err := cmd.Wait(); err != nil {
		t.Errorf("at the end of its input: %v", err)
	}
}

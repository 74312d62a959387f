package install

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"github.com/perimeter/perimeter/gen"
	"github.com/perimeter/perimeter/internal/engine"
	"github.com/perimeter/perimeter/internal/engine/harness"
)

const probeTimeout = 10 * time.Second

// probe runs a registered line as the harness would, with a call that every
// working guard denies.
func probe(ctx context.Context, h *gen.Harness, root, line string) error {
	payload, err := json.Marshal(map[string]any{
		"hook_event_name": harness.Lookup(h.Name).EventFor(harness.BeforeTool),
		"tool_name":       engine.ProbeTool,
		"tool_input":      struct{}{},
		"cwd":             root,
		"workspace_roots": []string{root},
	})
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", line)
	cmd.Dir, cmd.Stdin, cmd.WaitDelay = root, bytes.NewReader(payload), time.Second
	cmd.Env = append(cmd.Environ(), "CLAUDE_PROJECT_DIR="+root, "CURSOR_PROJECT_DIR="+root)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, _ := cmd.Output() // a deny may have any status
	if bytes.Contains(stdout, []byte("["+engine.ProbeTool+"]")) {
		return nil
	}
	said, _, _ := strings.Cut(strings.TrimSpace(stderr.String()+string(stdout)), "\n")
	return fmt.Errorf("the registered command does not judge calls: it said %q", said)
}

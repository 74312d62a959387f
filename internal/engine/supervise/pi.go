package supervise

import (
	"context"
	"fmt"
	"os"
	"strings"
	"syscall"

	"github.com/google/renameio/v2"
)

// loaded is a copy of the extension that Pi has loaded.
type loaded struct {
	File   string `json:"file"`
	Digest string `json:"digest"`
	PID    int    `json:"pid"`
}

func (r *resident) tools() []tool {
	if r.armer != byTool {
		return nil
	}
	tools := []tool{{
		Name: r.Pi.Tool, Command: r.Pi.Command, Op: opArm,
		Description: "Arm the " + r.Name + " watcher. Call it once in a session, and again only when told that the watcher is down.",
	}}
	if r.branches() {
		tools = append(tools, tool{
			Name: r.Pi.Outcomes, Op: opOutcomes,
			Description: "List the latest wakes that the supervision branch handled, with their outcomes.",
		})
	}
	return tools
}

// markLoaded writes the markers by which the fleet knows that its extensions are
// loaded. A session that only looks on leaves those of a live owner alone.
func (r *resident) markLoaded(ctx context.Context) {
	r.mu.Lock()
	copies := r.loaded
	r.mu.Unlock()
	for _, extension := range r.Pi.Extensions {
		for _, c := range copies {
			if extension.Marker == "" || !sameFile(c.File, r.path(extension.Path)) {
				continue
			}
			marker := r.path(extension.Marker)
			if markedByAnother(marker, c.PID) {
				if st, _ := r.status(ctx); st == notOwner {
					continue
				}
			}
			if err := renameio.WriteFile(marker, fmt.Appendf(nil, "%s\n%d\n", c.Digest, c.PID), 0o644); err != nil {
				r.log("cannot mark the extension as loaded: " + err.Error())
			}
		}
	}
}

func markedByAnother(marker string, self int) bool {
	var digest string
	var pid int
	data, _ := os.ReadFile(marker)
	_, err := fmt.Fscan(strings.NewReader(string(data)), &digest, &pid)
	return err == nil && pid > 0 && pid != self && syscall.Kill(pid, 0) == nil
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

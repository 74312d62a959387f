package tests

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"testing"
)

// BenchmarkAdapter times a round trip to the long-lived checker beside a
// spawn, in Pi's runtime and in the Bun that is inside OpenCode.
func BenchmarkAdapter(b *testing.B) {
	r := newRace(b)
	bin := filepath.Dir(r.copyOf(buildChecker(b, filepath.Join(repo, "perimeter.yaml"))))
	for _, runtime := range []string{"node", "opencode"} {
		b.Run(runtime, func(b *testing.B) {
			if _, err := exec.LookPath(runtime); err != nil {
				b.Skipf("%v; tests/run installs it", err)
			}
			var ms struct{ Kept, Spawned float64 }
			for b.Loop() {
				cmd := exec.Command("sh", "-c", `PATH=$0:$PATH BUN_BE_BUN=1 exec "$@"`, bin, runtime, filepath.Join(repo, "tests/adapters/bench.ts"))
				cmd.Dir, cmd.Env = r.root, r.env()
				if out, err := cmd.Output(); err != nil || json.Unmarshal(out, &ms) != nil {
					b.Fatalf("%v\n%s", err, out)
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(ms.Kept, "ms/call")
			b.ReportMetric(ms.Spawned, "ms/spawn")
			b.ReportMetric(ms.Spawned/ms.Kept, "times-faster")
		})
	}
}

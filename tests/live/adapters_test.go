//go:build live

package live

import (
	"path/filepath"
	"testing"
)

// TestAdapters runs the TypeScript tests of the line to the checker.
func TestAdapters(t *testing.T) {
	t.Parallel()
	need(t, "node")
	l := newLab(t)
	bin := filepath.Join(l.dir, "bin")
	l.exec(project, "perimeter", "build", "-o", filepath.Join(bin, "perimeter-check"))
	l.Env["PATH"], l.Env["TMPDIR"] = bin+":"+l.Env["PATH"], l.dir
	l.exec(l.dir, "node", "--test", filepath.Join(project, "tests/adapters/checker.test.ts"))
}

package build

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/perimeter/perimeter/internal/change"
	"github.com/perimeter/perimeter/internal/engine"
)

// PinnedCommand is the hidden command by which a copy of perimeter acts as a
// checker. It takes a snapshot's path, then the checker's arguments.
const PinnedCommand = "pinned"

const pinnedNote = "the checker is a pinned copy of perimeter: the same verdicts, but slower to start than one compiled with Go"

const snapshotFormat = 1

type snapshot struct {
	Format int
	Policy *engine.Policy
}

func (c Checker) snapshot() string { return filepath.Join(c.Dir, "policy.json") }

func pin(batch *change.Batch, c Checker, p *engine.Policy) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	binary, err := os.ReadFile(self)
	if err != nil {
		return err
	}
	data, err := json.Marshal(snapshot{snapshotFormat, p})
	if err != nil {
		return err
	}
	if err := seal(batch, c.snapshot(), data, 0o644); err != nil {
		return err
	}
	return seal(batch, c.Path(), binary, 0o755)
}

// ReadSnapshot returns the policy of a pinned checker.
func ReadSnapshot(path string) (*engine.Policy, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var s snapshot
	if json.Unmarshal(data, &s) != nil || s.Format != snapshotFormat || s.Policy == nil {
		return nil, fmt.Errorf("%s is not a snapshot of a policy; run perimeter install again", path)
	}
	return s.Policy, nil
}

package tests

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/perimeter/perimeter/internal/engine"
	"github.com/perimeter/perimeter/internal/engine/harness"
	"github.com/perimeter/perimeter/internal/engine/rules"
	"github.com/perimeter/perimeter/internal/engine/shell"
	"github.com/perimeter/perimeter/internal/policy"
)

// The shipped delegation rule and the harnesses' tool tables must agree: a new
// tool that only observes or plans, and has a stem, needs an exemption.
func TestDelegationAgreesWithTheToolTables(t *testing.T) {
	t.Parallel()
	file, err := policy.Load(filepath.Join(repo, "perimeter.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	set := &file.Compiled.Rules
	judge := rules.Judge{Set: set, Profile: set.Profile("primary"), Root: shell.BlankRoot, World: shell.Blank{}}
	// firstmate denies these by their stems, although they start no agent.
	byStem := map[string]bool{"Monitor": true, "monitor": true, "EnterWorktree": true, "ExitWorktree": true, "CronDelete": true}
	for _, name := range harness.Names {
		for _, tool := range harness.Lookup(name).Tools {
			for spelling := range strings.FieldsSeq(tool.Name) {
				verdict, err := judge.Decide(engine.Direct{Harness: name, Tool: spelling}.Call(judge.Root, nil))
				if want := tool.Class == rules.ClassDelegate || byStem[spelling]; err != nil || (verdict.Action == rules.Deny) != want {
					t.Errorf("%s's %s, a %s tool: got %s (%v)", name, spelling, tool.Class, verdict.Action, err)
				}
			}
		}
	}
}

package review

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/perimeter/perimeter/internal/engine"
	"github.com/perimeter/perimeter/internal/engine/harness"
	"github.com/perimeter/perimeter/internal/engine/journal"
	"github.com/perimeter/perimeter/internal/engine/shell"
	"github.com/perimeter/perimeter/internal/policy"
)

// compareShared compares all that lies outside the profiles' rules. Little of
// it can be proved safe: it changes how calls are read, or what a hook runs.
func compareShared(before, after *policy.File) (changes []Change) {
	add := func(d Direction, what, subject string) {
		changes = append(changes, Change{Direction: d, What: what, Subject: subject})
	}
	old, current := before.Compiled, after.Compiled

	if was, is := &old.Rules.Profiles[0], &current.Rules.Profiles[0]; was.Name != is.Name {
		direction := Neutral
		if len(gaps(newSide(before, was), newSide(after, is))) > 0 {
			direction = Looser
		}
		add(direction, fmt.Sprintf("the default profile %s becomes %s", was.Name, is.Name), "")
	}
	for _, d := range differences(variables(old), variables(current)) {
		if dependsOn(old, d.name) {
			add(Looser, d.how+" variable", d.name)
		} else {
			add(Neutral, d.how+" variable", d.name)
		}
	}
	for _, d := range differences(programs(old), programs(current)) {
		add(Looser, d.how+" entry in the program table", d.name)
	}
	edits := differences(tools(old), tools(current))
	for _, d := range edits {
		add(Looser, d.how+" entry in the tool table", d.name)
	}
	if len(edits) == 0 && mayHide(old.Tools) && !reflect.DeepEqual(old.Tools, current.Tools) {
		add(Looser, "changed order of the tool table", "")
	}
	for _, d := range differences(signals(old), signals(current)) {
		add(Looser, d.how+" signal command", journal.Mask(d.name))
	}
	for _, d := range differences(tracked(before), tracked(after)) {
		if d.how == added {
			add(Tighter, d.how+" tracked registration", d.name)
		} else {
			add(Looser, d.how+" tracked registration", d.name)
		}
	}
	return append(changes, compareSupervision(before, after)...)
}

const (
	added   = "new"
	dropped = "dropped"
	changed = "changed"
)

type difference struct {
	name, how string
}

func differences[T any](before, after map[string]T) (found []difference) {
	all := maps.Clone(before)
	maps.Copy(all, after)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		was, had := before[name]
		is, has := after[name]
		switch {
		case !had:
			found = append(found, difference{name, added})
		case !has:
			found = append(found, difference{name, dropped})
		case !reflect.DeepEqual(was, is):
			found = append(found, difference{name, changed})
		}
	}
	return found
}

func variables(p *engine.Policy) map[string]string {
	values := map[string]string{}
	for _, v := range p.Rules.Vars {
		values[v.Name] = v.Value
	}
	return values
}

// dependsOn reports whether anything in a policy may use a variable.
func dependsOn(p *engine.Policy, name string) bool {
	text, err := json.Marshal(p)
	return err != nil || name == "root" ||
		regexp.MustCompile(`\$\{?`+name+`\b`).Match(text) ||
		p.Supervision != nil && variables(p)[name] != "" // its commands get them all
}

// programs gives each name its first entry, which is the one in use.
func programs(p *engine.Policy) map[string]shell.Program {
	entries := map[string]shell.Program{}
	for _, program := range slices.Backward(p.Rules.Programs) {
		for name := range strings.SplitSeq(program.Names, "|") {
			program.Names = ""
			entries[name] = program
		}
	}
	return entries
}

func tools(p *engine.Policy) map[string]harness.Tool {
	entries := map[string]harness.Tool{}
	for _, tool := range p.Tools {
		entries[onHarness(tool.Harness, tool.Name)] = tool
	}
	return entries
}

// mayHide reports whether the order of a tool table counts: the first entry
// that matches a tool is the one in use.
func mayHide(table []harness.Tool) bool {
	seen := map[string]bool{}
	for _, tool := range table {
		if seen[tool.Name] || strings.ContainsAny(tool.Name, special+" ") {
			return true
		}
		seen[tool.Name] = true
	}
	return false
}

func signals(p *engine.Policy) map[string]int {
	counts := map[string]int{}
	for _, s := range p.Signals {
		counts[fmt.Sprintf("%s, on %s: %s", s.Profile, s.On, s.Run)]++
	}
	return counts
}

func tracked(f *policy.File) map[string]bool {
	set := map[string]bool{}
	for _, t := range f.Tracked {
		for _, name := range t.Harnesses {
			set[t.Profile+" on "+name] = true
		}
	}
	return set
}

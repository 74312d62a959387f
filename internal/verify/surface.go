package verify

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/perimeter/perimeter/internal/engine"
	"github.com/perimeter/perimeter/internal/engine/harness"
	"github.com/perimeter/perimeter/internal/engine/rules"
	"github.com/perimeter/perimeter/internal/engine/shell"
	"github.com/perimeter/perimeter/internal/verify/driver"
	"github.com/perimeter/perimeter/internal/verify/mock"
)

const lockCheck = "tools-locked"

// What a lock says besides the engine's classes and actions.
const (
	unclassified = "unclassified"
	byInput      = "by-input" // the command or path decides
	removed      = "removed"  // the model is not offered the tool
	unhooked     = "unhooked" // the harness tells no hook of its calls
)

// checkLock compares a harness's tools with the lock. When updating, it records
// them there instead, provided that every other check passed.
func (s *session) checkLock(lock *Lock, result *Result) {
	if len(result.Checks) == 0 {
		return
	}
	d := driver.Find(result.Harness)
	now := Surface{Version: result.Version, Tools: map[string]Tool{}}
	for _, tool := range result.tools {
		now.Tools[tool.Name] = describe(s.Policy.Compiled, d, tool)
	}
	locked, found := lock.Harnesses[result.Harness]
	if found {
		result.Locked, result.Changes = locked.Version, compare(d, locked, now)
	}
	pending := slices.ContainsFunc(result.Changes, func(c Change) bool { return c.Kind != Gone })

	check := Check{Name: lockCheck, Status: Pass}
	switch result.conclude(); {
	case s.Update && result.Status == Pass:
		lock.Harnesses[result.Harness], result.Locked = now, now.Version
	case !found:
		check.Status, check.Detail = Skipped, LockName+" has no record of it"
	case pending:
		check.Status, check.Detail = Fail, "its tools are not those in "+LockName
	}
	result.Checks = append(result.Checks, check)
}

// describe says how a policy treats a tool.
func describe(p *engine.Policy, d *driver.Driver, offered mock.Tool) Tool {
	payload := harness.Payload{Harness: harness.Lookup(d.Name), Tool: d.HookName(offered.Name), Input: "{}"}
	// The error says that the input is empty, and the call still has its class.
	call, _ := payload.Call(shell.BlankRoot, p.Tools, shell.Blank{})
	tool := Tool{Class: cmp.Or(string(call.Class), unclassified), Verdicts: map[string]string{}, Fields: offered.Fields}
	if payload.Tool == "" {
		tool.Class = unhooked
	}
	for i := range p.Rules.Profiles {
		judge := rules.Judge{Set: &p.Rules, Profile: &p.Rules.Profiles[i], Root: shell.BlankRoot, World: shell.Blank{}}
		tool.Verdicts[judge.Profile.Name] = verdictOn(&judge, d, offered.Name, call)
	}
	return tool
}

func verdictOn(judge *rules.Judge, d *driver.Driver, tool string, call *rules.Call) string {
	for _, rule := range judge.Profile.Rules {
		for _, removal := range rule.Remove {
			if removal.Harness == d.Name && isRemoved(d, tool, removal.Tools) {
				return removed
			}
		}
	}
	if call.Tool == "" {
		return rules.Allow.String()
	}
	verdict, _ := judge.Decide(call) // A bare name passes no limit and asks git nothing.
	if verdict.Action == rules.Allow && hasEffects(call.Class) {
		return byInput
	}
	return verdict.Action.String()
}

func hasEffects(class rules.Class) bool {
	return slices.Contains([]rules.Class{rules.ClassCommand, rules.ClassRead, rules.ClassSearch, rules.ClassWrite, rules.ClassPatch}, class)
}

// isRemoved reports whether a rule's remove list names a tool: as the model
// sees it, without its namespace, or as a hook does.
func isRemoved(d *driver.Driver, tool string, list []string) bool {
	for _, name := range []string{tool, tool[strings.LastIndex(tool, ".")+1:], d.HookName(tool)} {
		for _, glob := range list {
			if matched, _ := path.Match(glob, name); matched && name != "" {
				return true
			}
		}
	}
	return false
}

// Change is one difference between the lock and a harness.
type Change struct {
	Tool   string `json:"tool"`
	Kind   Kind   `json:"kind"`
	Detail string `json:"detail"`
	// PolicyLine would classify the tool, under the policy's tools key.
	PolicyLine string `json:"policy_line,omitempty"`
	// LockLine is what an update writes.
	LockLine string `json:"lock_line,omitempty"`
}

// Kind is the kind of a change. All but [Gone] need to be accepted.
type Kind string

// The kinds. A renamed tool or field is one that is gone and one that is new.
const (
	NewTool    Kind = "new-tool"
	NewField   Kind = "new-field"
	NewVerdict Kind = "new-verdict"
	Gone       Kind = "gone"
)

func compare(d *driver.Driver, locked, now Surface) (changes []Change) {
	for _, name := range slices.Sorted(maps.Keys(now.Tools)) {
		tool := now.Tools[name]
		old, known := locked.Tools[name]
		added, lost := without(tool.Fields, old.Fields), without(old.Fields, tool.Fields)
		change := Change{Tool: name, LockLine: yamlLine(name, tool)}
		switch {
		case !known:
			change.Kind, change.Detail = NewTool, "new tool; "+tool.treatment()
		case added != nil:
			change.Kind, change.Detail = NewField, "new field "+strings.Join(added, ", ")
			if lost != nil {
				change.Detail += " in place of " + strings.Join(lost, ", ")
			}
			change.Detail += "; " + tool.treatment()
		case old.Class != tool.Class || !maps.Equal(old.Verdicts, tool.Verdicts):
			change.Kind, change.Detail = NewVerdict, fmt.Sprintf("was %s; now %s", old.treatment(), tool.treatment())
		case lost != nil:
			change = Change{Tool: name, Kind: Gone, Detail: "no field " + strings.Join(lost, ", ")}
		default:
			continue
		}
		// A tool that has its class needs a line only for a new field that the guard should read.
		line, fields := suggest(d.Name+"/"+d.HookName(name), tool)
		if tool.Class == unclassified && change.Kind != Gone || change.Kind == NewField && without(fields, old.Fields) != nil {
			change.PolicyLine = line
		}
		changes = append(changes, change)
	}
	for _, name := range without(slices.Sorted(maps.Keys(locked.Tools)), slices.Collect(maps.Keys(now.Tools))) {
		changes = append(changes, Change{Tool: name, Kind: Gone, Detail: "not offered"})
	}
	return changes
}

// without returns the names that are not among others, or nil.
func without(names, others []string) (rest []string) {
	for _, name := range names {
		if !slices.Contains(others, name) {
			rest = append(rest, name)
		}
	}
	return rest
}

func (t Tool) treatment() string {
	parts := []string{"class " + t.Class}
	if t.Class == unclassified {
		parts[0] = "unclassified, so its input is not checked"
	}
	for _, profile := range slices.Sorted(maps.Keys(t.Verdicts)) {
		parts = append(parts, profile+": "+t.Verdicts[profile])
	}
	return strings.Join(parts, ", ")
}

// suggest guesses a tool's entry in a policy from the names of its fields, and
// returns the fields that the entry names.
func suggest(key string, tool Tool) (line string, fields []string) {
	named := func(words ...string) (fields []string) {
		for _, field := range tool.Fields {
			if slices.ContainsFunc(words, func(word string) bool { return strings.HasSuffix(strings.ToLower(field), word) }) {
				fields = append(fields, field)
			}
		}
		return fields
	}
	class := rules.Class(tool.Class)
	if tool.Class == unclassified {
		switch {
		case named("command", "cmd") != nil:
			class = rules.ClassCommand
		case named("path", "file") != nil && named("content", "text", "string") != nil:
			class = rules.ClassWrite
		case named("path", "file") != nil:
			class = rules.ClassRead
		default:
			class = rules.ClassOther
		}
	}
	switch class {
	case rules.ClassCommand:
		fields = named("command", "cmd")
	case rules.ClassPatch:
		fields = named("patch", "patchtext", "input")
	case rules.ClassRead, rules.ClassWrite, rules.ClassSearch:
		fields = named("path", "paths", "file")
	}
	if fields == nil {
		return yamlLine(key, class), nil
	}
	entry, _ := oneLine(mapping{"class": class, string(class): fields})
	return yamlLine(key, entry), fields
}

// yamlLine returns one entry of a mapping.
func yamlLine(key string, value any) string {
	text, _ := encodeYAML(mapping{key: value}) // Strings, lists and maps always encode.
	return strings.TrimSpace(text)
}

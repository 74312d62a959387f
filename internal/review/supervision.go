package review

import (
	"reflect"
	"slices"
	"strings"

	"github.com/perimeter/perimeter/internal/engine/rules"
	"github.com/perimeter/perimeter/internal/policy"
)

// wording lists the settings that are only prose for the agent.
var wording = []string{"name", "tell.acknowledge", "tell.notes"}

// supervision is a policy's section, in the parts that compare differently.
type supervision struct {
	settings map[string]any
	scope    *rules.Scope
	evidence rules.Profile
}

func compareSupervision(before, after *policy.File) (changes []Change) {
	old, current := supervisionOf(before), supervisionOf(after)
	for _, d := range differences(old.settings, current.settings) {
		direction := Looser
		if slices.Contains(wording, d.name) {
			direction = Neutral
		}
		changes = append(changes, Change{Direction: direction, What: d.how + " supervision setting", Subject: d.name})
	}
	if !implies(old.scope, current.scope) || !implies(current.scope, old.scope) {
		changes = append(changes, Change{Direction: Looser, What: changed + " supervision setting", Subject: "scope"})
	}
	for _, c := range compareProfiles(newSide(before, &old.evidence), newSide(after, &current.evidence)) {
		c.What = "as evidence of untracked work, " + strings.ReplaceAll(c.What, "the profile", "the list")
		changes = append(changes, c)
	}
	return changes
}

func supervisionOf(f *policy.File) *supervision {
	s := &supervision{settings: map[string]any{}}
	s.collect("", reflect.ValueOf(f.Compiled.Supervision))
	return s
}

// collect goes by reflection, so that a new setting is looser until it is known better.
func (s *supervision) collect(name string, value reflect.Value) {
	if value.IsZero() {
		return
	}
	switch setting := value.Interface().(type) {
	case *rules.Scope:
		s.scope = setting
	case []*rules.Rule:
		s.evidence.Rules = setting
	default:
		if value = reflect.Indirect(value); value.Kind() != reflect.Struct {
			s.settings[strings.TrimPrefix(name, ".")] = setting
			return
		}
		for field, inner := range value.Fields() {
			s.collect(name+"."+strings.ToLower(field.Name), inner)
		}
	}
}

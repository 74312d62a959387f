// Package review tells a person what a policy means: why a call gets its
// verdict, and what changed between two policies.
//
// A comparison tries to prove that the new policy judges every call at least as strictly
// as the old one. Whatever stands in the way of that proof is a looser change;
// the same attempt in the other direction finds the tighter ones.
package review

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/perimeter/perimeter/internal/engine/journal"
	"github.com/perimeter/perimeter/internal/engine/rules"
	"github.com/perimeter/perimeter/internal/policy"
)

// Direction says what a change does to the guard.
type Direction string

// The directions. A change that cannot be proved safe is Looser.
const (
	Looser  Direction = "looser"
	Tighter Direction = "tighter"
	Neutral Direction = "neutral"
)

// Change is one difference in meaning.
type Change struct {
	Direction Direction `json:"direction"`
	Profile   string    `json:"profile,omitempty"` // empty: the whole policy
	Rule      string    `json:"rule,omitempty"`
	What      string    `json:"what"`              // fixed words and checked names
	Subject   string    `json:"subject,omitempty"` // the policy's own text, such as a pattern
}

// Flip is a call whose verdict changes.
type Flip struct {
	Direction Direction `json:"direction"`
	Profile   string    `json:"profile"`
	Call      string    `json:"call"`
	Old       string    `json:"old"`
	New       string    `json:"new"`
	Rule      string    `json:"rule"`            // behind the stricter verdict
	Where     string    `json:"where,omitempty"` // in a transcript; empty for an example
}

// NewFlip describes two verdicts with different actions.
func NewFlip(profile, call string, before, after rules.Verdict) Flip {
	flip := Flip{Direction: Tighter, Profile: profile, Call: call, Old: before.Action.String(), New: after.Action.String()}
	stricter := after
	if after.Action < before.Action {
		flip.Direction, stricter = Looser, before
	}
	if stricter.Rule != nil {
		flip.Rule = stricter.Rule.Name
	}
	return flip
}

// Report is all that differs between two policies.
type Report struct {
	Changes  []Change  `json:"changes"`
	Examples []Flip    `json:"examples"`
	Untried  int       `json:"untried,omitempty"` // examples that a very large policy left no time for
	Replayed *Replayed `json:"replayed,omitempty"`

	trials int
}

// Replayed is what two policies make of past calls.
type Replayed struct {
	Calls   int    `json:"calls"`
	Changed int    `json:"changed"` // verdicts, over all profiles
	Flips   []Flip `json:"flips"`   // the first distinct ones in each direction

	listed map[Direction]int
}

// Add counts a changed verdict.
func (r *Replayed) Add(flip Flip) {
	const mostListed = 50
	if r.Changed++; r.listed == nil {
		r.listed = map[Direction]int{}
	}
	same := func(f Flip) bool { return f.Profile == flip.Profile && f.Call == flip.Call }
	if r.listed[flip.Direction] < mostListed && !slices.ContainsFunc(r.Flips, same) {
		r.listed[flip.Direction]++
		r.Flips = append(r.Flips, flip)
	}
}

// Count returns the number of changes in one direction.
func (r *Report) Count(d Direction) (n int) {
	for _, c := range r.Changes {
		if c.Direction == d {
			n++
		}
	}
	return n
}

// Looser reports whether the new policy may let through what the old one did not.
func (r *Report) Looser() bool {
	looser := func(f Flip) bool { return f.Direction == Looser }
	return r.Count(Looser) > 0 || slices.ContainsFunc(r.Examples, looser) ||
		r.Replayed != nil && slices.ContainsFunc(r.Replayed.Flips, looser)
}

// Compare reports what changed from one policy to another. Changes to the
// whole policy come first, then each profile's, the looser ones first.
func Compare(before, after *policy.File) *Report {
	shared := compareShared(before, after)
	r := &Report{Changes: sortChanges(shared), Examples: []Flip{}}
	for i := range before.Compiled.Rules.Profiles {
		old := &before.Compiled.Rules.Profiles[i]
		current := after.Compiled.Rules.Profile(old.Name)
		if current == nil {
			r.Changes = append(r.Changes, Change{Direction: Looser, Profile: old.Name, What: "the profile is gone"})
			continue
		}
		changes := sortChanges(compareProfiles(newSide(before, old), newSide(after, current)))
		if r.Changes = append(r.Changes, changes...); len(shared)+len(changes) > 0 {
			r.tryExamples(before, after, old, current, changes)
		}
	}
	for _, added := range after.Compiled.Rules.Profiles {
		if before.Compiled.Rules.Profile(added.Name) == nil {
			r.Changes = append(r.Changes, Change{Direction: Neutral, Profile: added.Name, What: "the profile is new"})
		}
	}
	return r
}

func sortChanges(changes []Change) []Change {
	order := []Direction{Looser, Tighter, Neutral}
	slices.SortStableFunc(changes, func(a, b Change) int {
		return cmp.Compare(slices.Index(order, a.Direction), slices.Index(order, b.Direction))
	})
	return append([]Change{}, changes...)
}

func compareProfiles(before, after *side) (changes []Change) {
	explained := map[string]bool{}
	add := func(d Direction, rule, what, subject string) {
		explained[rule] = true
		changes = append(changes, Change{d, before.profile.Name, rule, what, subject})
	}
	for _, g := range gaps(before, after) {
		add(Looser, g.rule, g.opens, g.subject)
	}
	for _, g := range gaps(after, before) {
		add(Tighter, g.rule, g.closes, g.subject)
	}

	for _, old := range before.rules {
		current := after.byName[old.Name]
		if current == nil {
			if !explained[old.Name] {
				add(Neutral, old.Name, "left the profile; other rules match all that it did", "")
			}
			continue
		}
		if !explained[old.Name] && !maps.Equal(old.spelled, current.spelled) {
			add(Neutral, old.Name, "is written differently, to the same effect", "")
		}
		if old.Reason() != current.Reason() {
			add(Neutral, old.Name, fmt.Sprintf("reason code %s becomes %s", old.Reason(), current.Reason()), "")
		}
		if !reflect.DeepEqual(old.Messages, current.Messages) {
			add(Neutral, old.Name, "message reworded", "")
		}
	}
	for _, added := range after.rules {
		if before.byName[added.Name] == nil && !explained[added.Name] {
			add(Neutral, added.Name, "joined the profile; it matches nothing new", "")
		}
	}
	return changes
}

// tryExamples judges the old policy's examples under both profiles. Those of
// the rules that changed come first, in case there are too many.
func (r *Report) tryExamples(before, after *policy.File, old, current *rules.Profile, changes []Change) {
	const perCall = 500 // reading a call costs about as much as that many patterns
	cost := 2*perCall + policy.Patterns(old.Rules...) + policy.Patterns(current.Rules...)
	touched, seen := map[string]bool{}, map[string]bool{}
	for _, c := range changes {
		touched[c.Rule] = true
	}
	for _, first := range []bool{true, false} {
		for _, rule := range before.Rules {
			if touched[rule.Name] != first {
				continue
			}
			for _, example := range rule.Examples {
				call := example.String()
				if seen[call] {
					continue
				}
				seen[call] = true
				if r.trials += cost; r.trials > policy.MaxTrials {
					r.Untried++
				} else if was, is := verdict(before, old, &example), verdict(after, current, &example); was.Action != is.Action {
					r.Examples = append(r.Examples, NewFlip(old.Name, journal.Mask(call), was, is))
				}
			}
		}
	}
}

func verdict(file *policy.File, profile *rules.Profile, example *policy.Example) rules.Verdict {
	v, err := file.BlankJudge(profile).Decide(file.Call(example))
	if err != nil {
		return rules.Verdict{Action: profile.OnError}
	}
	return v
}

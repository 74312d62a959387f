package review

import (
	"iter"

	"github.com/perimeter/perimeter/internal/engine/rules"
	"github.com/perimeter/perimeter/internal/policy"
)

// side is one profile of one policy.
type side struct {
	profile *rules.Profile
	rules   []*rule
	byName  map[string]*rule
	clauses index
}

// rule is a rule with its place in a profile and each thing that it matches.
type rule struct {
	*rules.Rule
	index   int
	clauses []clause
	spelled map[clause]bool // the same, as a set
	// narrower keeps what [narrowings] found, which each clause asks again.
	narrower map[comparison][]gap
}

type comparison struct {
	with *rule
	kind clauseKind
}

func newSide(file *policy.File, profile *rules.Profile) *side {
	guardsPolicy := map[string]bool{}
	for _, r := range file.Rules {
		guardsPolicy[r.Name] = r.GuardsPolicy
	}
	s := &side{profile: profile, byName: map[string]*rule{}, clauses: index{}}
	for i, compiled := range profile.Rules {
		r := &rule{compiled, i, clausesOf(compiled, guardsPolicy[compiled.Name]), map[clause]bool{}, map[comparison][]gap{}}
		s.rules, s.byName[r.Name] = append(s.rules, r), r
		for _, c := range r.clauses {
			r.spelled[c] = true
			s.clauses.add(c, r)
		}
	}
	return s
}

// first returns the first rule that serves, of those that cover c.
func (s *side) first(c clause, serves func(*rule) bool) (found *rule) {
	for r := range s.clauses.covering(c) {
		if (found == nil || r.index < found.index) && serves(r) {
			found = r
		}
	}
	return found
}

// covers reports whether r, which may be nil, has a clause that covers c.
func (s *side) covers(r *rule, c clause) bool {
	return r != nil && (r.spelled[c] || s.clauses.has(r, c))
}

// index holds clauses by their stems, which spares comparing each with each.
type index map[string][]ownedClause

type ownedClause struct {
	clause
	owner *rule
}

func (x index) add(c clause, owner *rule) {
	x[c.stem()] = append(x[c.stem()], ownedClause{c, owner})
}

// covering yields the owner of each clause that covers c, in no order.
func (x index) covering(c clause) iter.Seq[*rule] {
	return func(yield func(*rule) bool) {
		stem := c.stem()
		for end := range len(stem) + 1 {
			for _, wide := range x[stem[:end]] {
				if wide.covers(c) && !yield(wide.owner) {
					return
				}
			}
		}
	}
}

// has reports whether r owns a clause that covers c.
func (x index) has(r *rule, c clause) bool {
	for owner := range x.covering(c) {
		if owner == r {
			return true
		}
	}
	return false
}

package review

import (
	"fmt"

	"github.com/perimeter/perimeter/internal/engine/rules"
)

// A gap is a way in which one side may be less strict than the other. It is
// worded both for a change that opens it and for one that closes it.
type gap struct {
	rule          string
	opens, closes string
	subject       string
}

// gaps returns what stands in the way of a proof that lax judges every call at
// least as strictly as strict does.
//
// An effect that strict gives to a rule matches one of that rule's clauses and no
// earlier rule. So it is enough that some rule of lax, no weaker, matches all
// that the clause does, and that no weaker rule can get the effect before it.
func gaps(strict, lax *side) (found []gap) {
	if was, is := strict.profile.OnError, lax.profile.OnError; is < was {
		found = append(found, gap{opens: becomes("on_error", was, is), closes: becomes("on_error", is, was)})
	}
	var proofs []proof
	for _, r := range strict.rules {
		var lost []clause
		for _, c := range r.clauses {
			if other := lax.matchAll(r, c); other != nil {
				proofs = append(proofs, proof{r, c, other})
			} else {
				lost = append(lost, c)
			}
		}
		if len(lost) > 0 {
			found = append(found, lax.explain(r, lost)...)
		}
	}
	for _, weak := range lax.rules {
		if beaten := strict.overtakenBy(weak, proofs); beaten != nil {
			found = append(found, gap{
				rule:   weak.Name,
				opens:  fmt.Sprintf("(%s) can now win over %s (%s)", weak.Action, beaten.Name, beaten.Action),
				closes: fmt.Sprintf("(%s) takes fewer calls from %s (%s)", weak.Action, beaten.Name, beaten.Action),
			})
		}
	}
	return found
}

// A proof says that a rule of the other side matches all that a clause does.
type proof struct {
	rule   *rule
	clause clause
	by     *rule
}

func becomes(what string, was, is rules.Action) string {
	return fmt.Sprintf("%s %s becomes %s", what, was, is)
}

// matchAll returns a rule, no weaker than r, that matches all that r matches
// by one of its clauses. It prefers r's namesake.
func (s *side) matchAll(r *rule, c clause) *rule {
	serves := func(other *rule) bool {
		return (other.Action >= r.Action || c.kind == removal) && len(narrowings(r, other, c.kind)) == 0
	}
	if namesake := s.byName[r.Name]; s.covers(namesake, c) && serves(namesake) {
		return namesake
	}
	return s.first(c, serves)
}

// overtakenBy returns a rule of s whose effects a weaker rule of the other
// side may take, because it stands before the rule that was to take them.
func (s *side) overtakenBy(weak *rule, proofs []proof) *rule {
	if weak.Action == rules.Deny {
		return nil
	}
	for _, c := range weak.clauses {
		// What this rule of s took never came to the ones after it.
		taker := s.first(c, func(r *rule) bool { return len(narrowings(weak, r, c.kind)) == 0 })
		for _, p := range proofs {
			if taker != nil && p.rule.index > taker.index {
				break
			}
			if weak.index < p.by.index && weak.Action < p.rule.Action && c.overlaps(p.clause) {
				return p.rule
			}
		}
	}
	return nil
}

// explain says why a rule's namesake in s lost some of its clauses.
func (s *side) explain(r *rule, lost []clause) (found []gap) {
	namesake := s.byName[r.Name]
	if namesake == nil {
		return []gap{{r.Name, "left the profile", fmt.Sprintf("joined the profile (%s)", r.Action), ""}}
	}
	if namesake.Action < r.Action {
		found = append(found, gap{r.Name, becomes("action", r.Action, namesake.Action), becomes("action", namesake.Action, r.Action), ""})
	}
	explained, said := map[clauseKind]bool{}, map[gap]bool{}
	for _, c := range lost {
		switch {
		case s.covers(namesake, c):
		case c.kind == removal:
			found = append(found, gap{r.Name, "no longer removes the tool", "now removes the tool", c.text})
		default:
			found = append(found, gap{r.Name, "no longer matches " + string(c.kind), "now matches " + string(c.kind), c.text})
		}
		if !explained[c.kind] {
			explained[c.kind] = true
			for _, g := range narrowings(r, namesake, c.kind) {
				if !said[g] {
					found, said[g] = append(found, g), true
				}
			}
		}
	}
	return found
}

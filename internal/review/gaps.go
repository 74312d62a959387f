package review

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/perimeter/perimeter/internal/engine/rules"
	"github.com/perimeter/perimeter/internal/engine/shell"
	"github.com/perimeter/perimeter/internal/policy"
)

// side is one profile of one policy.
type side struct {
	profile  *rules.Profile
	rules    []*rule
	byName   map[string]*rule
	byFamily map[string][]*rule // in order
}

// rule is a rule with its place in a profile and each thing that it matches.
type rule struct {
	*rules.Rule
	index   int
	clauses []clause
}

func newSide(file *policy.File, profile *rules.Profile) *side {
	guardsPolicy := map[string]bool{}
	for _, r := range file.Rules {
		guardsPolicy[r.Name] = r.GuardsPolicy
	}
	s := &side{profile: profile, byName: map[string]*rule{}, byFamily: map[string][]*rule{}}
	for i, compiled := range profile.Rules {
		r := &rule{compiled, i, clausesOf(compiled, guardsPolicy[compiled.Name])}
		s.rules, s.byName[r.Name] = append(s.rules, r), r
		for _, c := range r.clauses {
			if family := s.byFamily[c.family()]; len(family) == 0 || family[len(family)-1] != r {
				s.byFamily[c.family()] = append(family, r)
			}
		}
	}
	return s
}

// first returns the first rule that serves, of those that may cover a clause.
func (s *side) first(c clause, serves func(*rule) bool) (found *rule) {
	for _, family := range [][]*rule{s.byFamily[c.family()], s.byFamily[anyFamily]} {
		if i := slices.IndexFunc(family, serves); i >= 0 && (found == nil || family[i].index < found.index) {
			found = family[i]
		}
	}
	return found
}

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
			found = append(found, explain(r, lax.byName[r.Name], lost)...)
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
		return other != nil && (other.Action >= r.Action || c.kind == removal) && other.matchesAll(r, c)
	}
	if namesake := s.byName[r.Name]; serves(namesake) {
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
		taker := s.first(c, func(r *rule) bool { return r.matchesAll(weak, c) })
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

// matchesAll reports whether r matches every call that other matches by a clause.
func (r *rule) matchesAll(other *rule, c clause) bool {
	return r.has(c) && len(narrowings(other, r, c.kind)) == 0
}

func (r *rule) has(c clause) bool {
	return slices.ContainsFunc(r.clauses, func(own clause) bool { return own.covers(c) })
}

// explain says why a rule's namesake, which may be nil, lost some of its clauses.
func explain(r, namesake *rule, lost []clause) (found []gap) {
	if namesake == nil {
		return []gap{{r.Name, "left the profile", fmt.Sprintf("joined the profile (%s)", r.Action), ""}}
	}
	if namesake.Action < r.Action {
		found = append(found, gap{r.Name, becomes("action", r.Action, namesake.Action), becomes("action", namesake.Action, r.Action), ""})
	}
	explained := map[clauseKind]bool{}
	for _, c := range lost {
		switch {
		case namesake.has(c):
		case c.kind == removal:
			found = append(found, gap{r.Name, "no longer removes the tool", "now removes the tool", c.text})
		default:
			found = append(found, gap{r.Name, "no longer matches " + string(c.kind), "now matches " + string(c.kind), c.text})
		}
		if !explained[c.kind] {
			explained[c.kind] = true
			for _, g := range narrowings(r, namesake, c.kind) {
				if !slices.Contains(found, g) {
					found = append(found, g)
				}
			}
		}
	}
	return found
}

// narrowings returns the conditions by which narrow may let through a call of
// one kind that wide matches, given the same patterns.
func narrowings(wide, narrow *rule, kind clauseKind) (found []gap) {
	add := func(opens, closes, subject string) { found = append(found, gap{wide.Name, opens, closes, subject}) }
	if !implies(wide.Scope, narrow.Scope) {
		add("is active in fewer checkouts, by its scope", "is active in more checkouts than under its old scope", narrow.Scope.Name)
	}
	if kind == removal {
		return found
	}
	if narrow.Escape != "" && narrow.Escape != wide.Escape {
		add("new escape", "lost the escape", narrow.Escape)
	}

	if kind.isTool() {
		for _, e := range cmp.Or(narrow.Tool, &rules.ToolMatch{}).Exempt {
			for _, tool := range e.Tools {
				if !exempts(wide.Tool, e.Harness, tool) {
					add("new exemption", "lost the exemption", onHarness(e.Harness, tool))
				}
			}
		}
		return found
	}

	for _, except := range narrow.Except {
		covers := func(old rules.Pattern) bool { return clause{kind, old.Text}.covers(clause{kind, except.Text}) }
		if !slices.ContainsFunc(wide.Except, covers) {
			add("new exception", "lost the exception", except.Text)
		}
	}
	if kind != run {
		return found
	}
	lostDir := func(dir string) bool { return !slices.Contains(narrow.In, dir) }
	if len(narrow.In) > 0 && (len(wide.In) == 0 || slices.ContainsFunc(wide.In, lostDir)) {
		add("matches in fewer directories, only in", "matches in more directories than", strings.Join(narrow.In, ", "))
	}
	if narrow.As == 0 {
		return found
	}
	if wide.As == 0 || wide.As&^narrow.As != 0 {
		add("matches in fewer positions, only as", "matches in more positions than as", positions(narrow.As))
	}
	for _, step := range narrow.After {
		covers := func(old rules.Pattern) bool { return runCovers(old.Text, step.Text) }
		if narrow.As&shell.Bundled != 0 && !slices.ContainsFunc(wide.After, covers) {
			add("new allowed setup step", "lost the allowed setup step", step.Text)
		}
	}
	return found
}

func positions(set shell.Position) string { return strings.Join(policy.Positions(set), ", ") }

func exempts(match *rules.ToolMatch, harness, tool string) bool {
	return slices.ContainsFunc(match.Exempt, func(e rules.Exemption) bool {
		return (e.Harness == "" || e.Harness == harness) && slices.Contains(e.Tools, tool)
	})
}

// implies reports whether every checkout in scope a is in scope b too. It
// compares choices only at the same depth, which keeps it quick.
func implies(a, b *rules.Scope) bool {
	switch {
	case b == nil:
		return true
	case a == nil:
		a = &rules.Scope{}
	}
	for _, path := range b.Has {
		if !slices.Contains(a.Has, path) && !slices.Contains(a.Has, path+"/") {
			return false
		}
	}
	if b.Checkout != "" && b.Checkout != a.Checkout || b.Marker != "" && b.Marker != a.Marker {
		return false
	}
	lost := func(from rules.Scope) bool {
		return !slices.ContainsFunc(b.Any, func(to rules.Scope) bool { return implies(&from, &to) })
	}
	own := *a
	own.Any = nil
	return len(b.Any) == 0 || !lost(own) || len(a.Any) > 0 && !slices.ContainsFunc(a.Any, lost)
}

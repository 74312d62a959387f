package review

import (
	"cmp"
	"slices"
	"strings"

	"github.com/perimeter/perimeter/internal/engine/rules"
	"github.com/perimeter/perimeter/internal/engine/shell"
	"github.com/perimeter/perimeter/internal/policy"
)

// narrowings returns the conditions by which narrow may let through a call of
// one kind that wide matches, given the same patterns.
func narrowings(wide, narrow *rule, kind clauseKind) []gap {
	found, ok := wide.narrower[comparison{narrow, kind}]
	if !ok {
		found = findNarrowings(wide, narrow, kind)
		wide.narrower[comparison{narrow, kind}] = found
	}
	return found
}

func findNarrowings(wide, narrow *rule, kind clauseKind) (found []gap) {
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

	excepted, spelled := index{}, map[string]bool{}
	for _, except := range wide.Except {
		excepted.add(clause{kind, except.Text}, wide)
		spelled[except.Text] = true
	}
	for _, except := range narrow.Except {
		if !spelled[except.Text] && !excepted.has(wide, clause{kind, except.Text}) {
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

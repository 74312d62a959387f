package rules

import (
	"cmp"
	"errors"
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/perimeter/perimeter/internal/engine/shell"
)

// touchesBelow looks for a guarded file among those that a glob selects or a
// directory holds. Only files that exist count.
func (t *trial) touchesBelow(rule *Rule, templates []string, effect *shell.Effect) (string, bool) {
	reach := t.reachOf(effect)
	base := path.Base(effect.Name)
	if !path.IsAbs(reach.dir) || effect.Kind == shell.Read && (base == "*" || base == "**" || base == "*.*") {
		return "", false // a search of everything is after no file in particular
	}
	for _, guarded := range t.placesFor(templates) {
		if guarded.dir == "" { // a file's own name, which may be anywhere
			selects := matchText(base, guarded.glob) || matchText(guarded.glob, base)
			if !selects && (effect.Tree == nil || t.isBlank()) {
				continue
			}
			guarded = place{reach.dir, "**/" + guarded.glob}
		}
		if !within(guarded.dir, reach.dir) && !within(reach.dir, guarded.dir) {
			continue
		}
		for file := range t.filesIn(guarded, reach.dir, cmp.Or(effect.Tree, &shell.Tree{}).From) {
			if t.covers(reach, effect.Tree, file) && t.isGuarded(rule, templates, effect, file) {
				return file, true
			}
		}
	}
	return "", false
}

// placesFor fills in a rule's templates, once for all effects.
func (t *trial) placesFor(templates []string) []place {
	if places, ok := t.places[&templates[0]]; ok {
		return places
	}
	places, home := make([]place, 0, len(templates)), shell.Home(t.World)
	for _, template := range templates {
		if isName(template) {
			places = append(places, place{glob: template})
		} else if p, ok := t.placeOf(template); ok {
			places = append(places, place{t.resolveAbove(p.dir, t.Root, home), p.glob})
		}
	}
	remember(&t.places, &templates[0], places)
	return places
}

// isTracked takes a file for tracked if git cannot say.
func (t *trial) isTracked(file string) bool {
	listed, err := t.World.Git(path.Dir(file), nil, "-c", "core.fsmonitor=false", "ls-files", "--", path.Base(file))
	return listed != "" || err != nil
}

// reachOf splits an effect's name into a real directory and a glob below it.
func (t *trial) reachOf(effect *shell.Effect) place {
	if !effect.Glob {
		return place{dir: t.resolveParent(effect.Name)}
	}
	dir := ""
	if within(effect.Name, effect.Dir) {
		dir = effect.Dir
	}
	reach := splitGlob(effect.Name[len(dir):])
	return place{t.resolve(path.Clean(dir + reach.dir)), reach.glob}
}

// resolveAbove follows the links in a path only as far down as the first of
// the directories that holds it. That is where paths commonly have two spellings.
func (t *trial) resolveAbove(name string, dirs ...string) string {
	for _, dir := range dirs {
		if within(name, dir) && t.resolve(dir) != dir {
			return t.resolve(dir) + name[len(dir):]
		}
	}
	return name
}

// covers reports whether an effect on a place, and on the tree below it if
// there is one, reaches a file.
func (t *trial) covers(reach place, tree *shell.Tree, file string) bool {
	if tree == nil {
		return reach.holds(file)
	}
	if !reach.holds(file) && !(place{reach.dir, path.Join(reach.glob, "**")}).holds(file) {
		return false
	}
	for name := range strings.SplitSeq(file[len(reach.dir):], "/") {
		if name != "" && slices.ContainsFunc(tree.Excluded, func(glob string) bool { return matchText(glob, name) }) {
			return false
		}
	}
	return !tree.Tracked || t.isTracked(file)
}

// filesIn yields the files of a place that lie below top. If from is set, top
// is about to become a copy of it, and the files are those that it would get.
func (t *trial) filesIn(p place, top, from string) iter.Seq[string] {
	return func(yield func(string) bool) {
		start := p.dir
		if within(top, p.dir) {
			start = top
		}
		if t.isBlank() {
			_ = from != "" || yield(path.Join(p.dir, strings.ReplaceAll(p.glob, "**/", "")))
			return
		}
		source := func(name string) string {
			if from == "" {
				return name
			}
			return from + name[len(top):]
		}
		if t.listed++; t.listed > maxListed {
			return
		}
		if _, err := t.World.Lstat(source(start)); err != nil {
			return
		}
		for queue, limit := []string{start}, t.listed+maxWalk; len(queue) > 0 && t.listed < limit; queue = queue[1:] {
			if p.holds(queue[0]) && !yield(queue[0]) || p.glob == "" {
				return
			}
			entries, _ := t.World.ReadDir(source(queue[0]))
			t.listed += len(entries) + 1
			for _, entry := range entries {
				name := path.Join(queue[0], entry.Name())
				if entry.IsDir() && entry.Name() != ".git" {
					queue = append(queue, name)
				} else if p.holds(name) && !yield(name) {
					return
				}
			}
		}
	}
}

const (
	// maxWalk bounds the entries of one walk. It is breadth-first, so what it
	// gives up on is deep in a large tree such as node_modules.
	maxWalk = 50_000
	// maxListed bounds them for the whole call, which past it has no verdict.
	maxListed = 250_000
)

var errTooManyFiles = errors.New("the verdict depends on more than 250,000 files")

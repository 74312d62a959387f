package rules

import (
	"iter"
	"path"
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
	for _, template := range templates {
		guarded := place{reach.dir, "**/" + template}
		if !isName(template) {
			var ok bool
			if guarded, ok = t.placeOf(template); !ok {
				continue
			}
			guarded.dir = t.resolveAnchor(guarded.dir)
		} else if effect.Glob && !effect.Tree && !matchText(base, template) && !matchText(template, base) {
			continue
		}
		for file := range t.filesIn(guarded, reach.dir, effect.From) {
			if covers(reach, effect.Tree, file) && t.isGuarded(rule, templates, effect, file) && (!effect.Tracked || t.isTracked(file)) {
				return file, true
			}
		}
	}
	return "", false
}

// isTracked takes a file for tracked if git cannot say.
func (t *trial) isTracked(file string) bool {
	listed, err := t.World.Git(path.Dir(file), nil, "-c", "core.fsmonitor=false", "ls-files", "--", path.Base(file))
	return listed != "" || err != nil
}

// reachOf splits an effect's name into a real directory and a glob below it.
func (t *trial) reachOf(effect *shell.Effect) place {
	if !effect.Glob {
		return place{dir: path.Join(t.resolve(path.Dir(effect.Name)), path.Base(effect.Name))}
	}
	dir := ""
	if within(effect.Name, effect.Dir) {
		dir = effect.Dir
	}
	reach := splitGlob(effect.Name[len(dir):])
	return place{t.resolve(path.Clean(dir + reach.dir)), reach.glob}
}

// resolveAnchor follows the links above the checkout and the home, which is
// where paths are commonly spelled in two ways.
func (t *trial) resolveAnchor(name string) string {
	for _, anchor := range [...]string{t.Root, shell.Home(t.World)} {
		if within(name, anchor) {
			return t.resolve(anchor) + name[len(anchor):]
		}
	}
	return name
}

func covers(reach place, tree bool, file string) bool {
	return reach.holds(file) || tree && place{reach.dir, path.Join(reach.glob, "**")}.holds(file)
}

// filesIn yields the files of a place that lie below top. If from is set, top
// is about to become a copy of it, and the files are those that it would get.
func (t *trial) filesIn(p place, top, from string) iter.Seq[string] {
	return func(yield func(string) bool) {
		start := p.dir
		switch {
		case within(top, p.dir):
			start = top
		case !within(p.dir, top):
			return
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
		if _, err := t.World.Lstat(source(start)); err != nil {
			return
		}
		for queue := []string{start}; len(queue) > 0 && t.listed < maxListed; queue = queue[1:] {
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

// maxListed bounds the directory entries that one verdict reads. The walk is
// breadth-first, so what it gives up on is deep in a large tree.
const maxListed = 50_000

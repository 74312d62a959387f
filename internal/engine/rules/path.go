package rules

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/perimeter/perimeter/internal/engine/shell"
)

// isName reports whether a path template is a glob on a file's own name.
func isName(template string) bool {
	return template != "" && template[0] != '~' && template[0] != '$' && strings.IndexByte(template, '/') < 0
}

// place is a path template once filled in: a literal path, and a glob below it.
type place struct {
	dir, glob string
}

// placeOf fills in a template. What a leading variable holds is never a glob.
// A relative template starts at the guarded checkout, wherever $root points.
func (t *trial) placeOf(template string) (place, bool) {
	if dir, ok := strings.CutSuffix(template, "/"); ok {
		template = dir + "/**"
	}
	anchor, rest := t.Root, template
	if template != "" && (template[0] == '$' || template[0] == '~' || template[0] == '/') {
		end := 0
		if strings.HasPrefix(template, "${") {
			end = strings.IndexByte(template, '}') + 1
		}
		head, tail, _ := strings.Cut(template[end:], "/")
		if anchor, rest = t.anchor(template[:end+len(head)]), tail; anchor == "" {
			return place{}, false
		}
	}
	if strings.Contains(rest, "$") {
		if rest = t.expand(rest); rest == "" {
			return place{}, false
		}
	}
	p := splitGlob(rest)
	p.dir = path.Clean(anchor + "/" + p.dir)
	return p, true
}

// anchor returns the directory that a template's first segment names, or "".
// Braces give many templates in a row the same one.
func (t *trial) anchor(segment string) string {
	if segment == "" {
		return "/"
	}
	if last := &t.lastAnchor; last.segment != segment {
		if last.segment, last.dir = segment, t.expand(segment); last.dir != "" {
			last.dir = shell.Join(t.Root, last.dir)
		}
	}
	return t.lastAnchor.dir
}

// splitGlob splits a pattern before the first segment that is not literal.
func splitGlob(pattern string) place {
	meta := firstMeta(pattern)
	if meta < 0 {
		return place{dir: pattern}
	}
	cut := strings.LastIndexByte(pattern[:meta], '/') + 1
	return place{pattern[:cut], pattern[cut:]}
}

func (p place) holds(name string) bool {
	if p.glob == "" || !within(name, p.dir) {
		return name == p.dir
	}
	return doublestar.MatchUnvalidated(p.glob, strings.TrimPrefix(name[len(p.dir):], "/")) && (name != p.dir || p.glob == "**")
}

// within reports whether name is dir or lies below it.
func within(name, dir string) bool {
	return strings.HasPrefix(name, dir) && (len(name) == len(dir) || dir == "/" || name[len(dir)] == '/')
}

// isPath matches a template against one absolute path.
func (t *trial) isPath(template, name string) bool {
	if isName(template) {
		return matchText(template, name[strings.LastIndexByte(name, '/')+1:])
	}
	if !strings.Contains(name, literalEnd(template)) {
		return false
	}
	p, ok := t.placeOf(template)
	return ok && (p.holds(name) || place{t.resolve(p.dir), p.glob}.holds(name))
}

// literalEnd returns the last literal segment of a template, which spares
// filling in the many that cannot match.
func literalEnd(template string) string {
	for template != "" {
		slash := strings.LastIndexByte(template, '/')
		segment := template[slash+1:]
		if slash < 0 && segment[0] == '~' || segment == "." || segment == ".." || strings.IndexByte(segment, '$') >= 0 || strings.IndexByte(segment, '}') >= 0 {
			break
		}
		if segment != "" && !isGlob(segment) {
			return segment
		}
		template = template[:max(slash, 0)]
	}
	return ""
}

// resolve follows the links in a path, asking about each directory only once.
func (t *trial) resolve(name string) string {
	if name == "/" || !path.IsAbs(name) {
		return name
	}
	if resolved, ok := t.resolved[name]; ok {
		return resolved
	}
	dir, base := path.Split(path.Clean(name))
	resolved := path.Join(t.resolve(path.Clean(dir)), base)
	if t.isLink(resolved) {
		resolved = shell.Resolve(t.World, resolved)
	}
	remember(&t.resolved, name, resolved)
	return resolved
}

// touches returns the guarded file that a read or write reaches, if any.
func (t *trial) touches(rule *Rule, templates []string, effect *shell.Effect) (string, bool) {
	name := effect.Name
	if !effect.Glob || !isGlob(path.Base(name)) {
		if t.isGuarded(rule, templates, effect, name) {
			return name, true
		}
		if file := t.reached(templates, effect); file != name && t.isGuarded(rule, templates, effect, file) {
			return file, true
		}
	}
	if effect.Glob || effect.Tree != nil {
		return t.touchesBelow(rule, templates, effect)
	}
	return "", false
}

// reached returns the file that an effect lands on, past any links.
func (t *trial) reached(templates []string, effect *shell.Effect) string {
	name, byPath := effect.Name, slices.ContainsFunc(templates, func(template string) bool { return !isName(template) })
	switch {
	case effect.Glob || !path.IsAbs(name) || effect.NoFollow && !byPath:
		return name
	case effect.NoFollow:
		return t.resolveParent(name)
	case !byPath && !t.isLink(name): // only a link at the very end changes a file's own name
		return name
	}
	return t.resolve(name)
}

// isLink asks about a file only once, however many rules there are.
func (t *trial) isLink(name string) bool {
	link, ok := t.links[name]
	if !ok {
		_, err := t.World.Readlink(name)
		link = err == nil
		remember(&t.links, name, link)
	}
	return link
}

func (t *trial) resolveParent(name string) string {
	return path.Join(t.resolve(path.Dir(name)), path.Base(name))
}

func (t *trial) isGuarded(rule *Rule, templates []string, effect *shell.Effect, name string) bool {
	for _, template := range templates {
		if !t.isPath(template, name) {
			continue
		}
		// A directory called .env is a Python environment.
		if isName(template) && effect.Kind == shell.Read {
			if info, err := t.World.Lstat(name + "/."); err == nil && info.IsDir() {
				continue
			}
		}
		for _, except := range rule.Except {
			if t.isPath(except.Text, name) {
				t.pass(rule, effect, "except", except.Text)
				return false
			}
		}
		return true
	}
	return false
}

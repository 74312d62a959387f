package policy

import (
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/perimeter/perimeter/templates"
)

// inherited, as a list's item, stands for the items of the list that it replaces.
const inherited = "..."

// packPrefix and a pack's name stand for its file in messages.
const packPrefix = "pack:"

// Packs returns the names of the built-in packs.
func Packs() []string {
	files, _ := fs.Glob(templates.FS, packFile("*")) // fails only for a bad pattern
	for i, file := range files {
		files[i] = stem(file)
	}
	return files
}

func packFile(name string) string { return "packs/" + name + ".yaml" }

func stem(file string) string {
	return strings.TrimSuffix(path.Base(file), path.Ext(file))
}

// pack is a used file, built in or local.
type pack struct {
	name   string // what a profile calls it
	usedAt *node
	root   *node // with all that it uses; nil while it is being read
}

func (p *pack) ruleNames() (names []string) {
	if table := p.root.get("rules"); table != nil {
		for _, rule := range table.pairs {
			names = append(names, rule.key.text)
		}
	}
	return names
}

// assemble returns a file's mapping laid over those of the files that it uses.
func (l *loader) assemble(root *node) *node {
	root = root.with(slices.DeleteFunc(slices.Clone(root.pairs), func(p pair) bool {
		return strings.HasPrefix(p.key.text, extensionPrefix)
	}))
	use := root.get("use")
	if use == nil {
		return root
	}
	base := root.with(nil)
	for _, name := range listOf(located).read(l, use) {
		if used := l.use(name); used != nil {
			base = overlay(base, used, func(section string, old, table *node) *node {
				return l.join(section, old, table, name)
			})
		} else {
			l.incomplete = true
		}
	}
	return overlay(base, root, adjustSection)
}

// use reads the pack or file that a name stands for, once.
func (l *loader) use(name *node) *node {
	file, local := name.text, strings.ContainsAny(name.text, "/.")
	if !local {
		file = packFile(file)
	} else if !filepath.IsAbs(file) {
		file = filepath.Join(filepath.Dir(name.source.name), file)
	}
	shown := file
	if !local {
		shown = packPrefix + name.text
	}
	if p := l.packs[shown]; p != nil {
		if p.root == nil {
			l.report(name, "remove it", "%s is already being read: files cannot use each other", name.text)
		}
		return p.root
	}

	var data []byte
	var err error
	if len(l.packs) > maxFiles {
		err = advise("", "the policy uses more than %d files", maxFiles)
	} else if local {
		if data, err = l.readFile(file); err != nil {
			err = advise("the path starts at the folder of the file that names it", "cannot use the file: %v", err)
		}
	} else if data, err = templates.FS.ReadFile(file); err != nil {
		err = advise(Suggest(name.text, Packs())+" (a local file is written ./NAME.yaml)", "unknown pack %q", name.text)
	}
	if err != nil {
		l.reportError(name, err)
		return nil
	}
	if local {
		l.files = append(l.files, file)
	}

	p := &pack{name: stem(file), usedAt: name}
	l.packs[shown] = p
	root := l.parse(shown, data)
	if root == nil || !l.checkVersion(root) {
		return nil
	}
	root = l.assemble(root)
	p.root = root.with(slices.DeleteFunc(slices.Clone(root.pairs), func(p pair) bool {
		if p.key.text == "tracked" || p.key.text == "supervision" {
			l.report(p.key, "move it to the policy itself", "a used file cannot have %q", p.key.text)
		}
		return p.key.text == "version" || p.key.text == "use"
	}))
	return p.root
}

// checkVersion reports a file from a newer release, whose other keys would
// only look like mistakes.
func (l *loader) checkVersion(root *node) bool {
	if version := root.get("version"); version != nil {
		if number, err := strconv.ParseFloat(version.text, 64); err == nil && number > Version {
			l.report(version, "upgrade perimeter, or write 'version: 1'", "version %s is newer than this perimeter, which reads version %d", version.text, Version)
			return false
		}
	}
	return true
}

// join merges one section of two used files, which must not disagree.
func (l *loader) join(section string, old, table, usedAt *node) *node {
	return overlay(old, table, func(name string, first, second *node) *node {
		if first != second && (first.kind != scalar || first.text != second.text) {
			l.report(usedAt, "rename one of them", "%q under %s is defined at both %s and %s", name, section, first.position(), second.position())
		}
		return first
	})
}

// adjustSection lays a section of a file over that of the files that it uses.
func adjustSection(section string, old, table *node) *node {
	if table.kind == null {
		return old
	}
	adjusted := overlay(old, table, func(_ string, old, value *node) *node {
		switch section {
		case "rules":
			if slices.ContainsFunc(value.pairs, changesMatching) && value.get("examples") == nil {
				old = old.without("examples") // they describe another rule now
			}
			return adjust(old, value)
		case "profiles":
			return adjust(old, value)
		}
		return value
	})
	if section == "profiles" && adjusted.kind == mapping { // the file's own first profile is the default
		return overlay(table, adjusted, func(_ string, _, value *node) *node { return value })
	}
	return adjusted
}

func changesMatching(p pair) bool {
	return !slices.Contains([]string{"action", "code", "escape", "message", "remove", "scope"}, p.key.text)
}

// adjust replaces old's values key by key, in mappings at any depth.
func adjust(old, value *node) *node {
	if at := slices.IndexFunc(value.items, func(n *node) bool { return n.text == inherited }); at >= 0 {
		spliced := *value
		spliced.items = slices.Concat(value.items[:at], old.each(), value.items[at+1:])
		spliced.measure()
		return &spliced
	}
	return overlay(old, value, func(_ string, old, value *node) *node { return adjust(old, value) })
}

// overlay returns old's pairs and then top's; both decides a key that they
// share. Unless the two are mappings, it returns top.
func overlay(old, top *node, both func(key string, old, top *node) *node) *node {
	if old.kind != mapping || top.kind != mapping {
		return top
	}
	pairs := slices.Clone(old.pairs)
	index := make(map[string]int, len(pairs))
	for i, p := range pairs {
		index[p.key.text] = i
	}
	for _, p := range top.pairs {
		if i, ok := index[p.key.text]; ok {
			pairs[i] = pair{p.key, both(p.key.text, pairs[i].value, p.value)}
		} else {
			pairs = append(pairs, p)
		}
	}
	return top.with(pairs)
}

func (n *node) without(keys ...string) *node {
	return n.with(slices.DeleteFunc(slices.Clone(n.pairs), func(p pair) bool { return slices.Contains(keys, p.key.text) }))
}

// inherit fills in each rule that is like another. It returns nil after
// reporting that the result is too large.
func (l *loader) inherit(table *node) *node {
	rules, names := map[string]*node{}, make([]string, len(table.pairs))
	for i, p := range table.pairs {
		rules[p.key.text], names[i] = p.value, p.key.text
	}
	size, visited := table.size, map[string]bool{}
	var fill func(name string) *node
	fill = func(name string) *node {
		rule := rules[name]
		like := rule.get("like")
		if like == nil || like.kind != scalar || size > maxExpandedSize {
			return rule
		}
		switch {
		case rules[like.text] == nil:
			l.reportError(like, unknown("rule", like.text, names))
		case visited[name]:
			l.report(like, "remove one of the 'like' keys", "rule %q is like itself", name)
		default:
			visited[name] = true
			model := fill(like.text)
			l.templates[model] = true
			rule = adjust(model.without("examples"), rule)
			size += rule.size
		}
		rules[name] = rule.without("like")
		return rules[name]
	}
	pairs := slices.Clone(table.pairs)
	for i, p := range pairs {
		if pairs[i].value = fill(p.key.text); size > maxExpandedSize {
			l.report(p.key, "use shorter chains of 'like'", "with its rules filled in, the policy is larger than %d MiB", maxExpandedSize>>20)
			return nil
		}
	}
	return table.with(pairs)
}

package policy

import (
	"path/filepath"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/perimeter/perimeter/internal/engine"
	"github.com/perimeter/perimeter/internal/engine/rules"
)

// loader holds the state of one load, whose phases are: parse each file, lay
// the files over each other, fill in rules that are like others, read the
// result by its forms, and link the names in it.
type loader struct {
	readFile func(path string) ([]byte, error)

	mistakes    int
	diagnostics Diagnostics
	incomplete  bool // a used file is missing, so its names would look unknown

	anchors   map[*yaml.Node]*node
	templates map[*node]bool   // values that others start from
	packs     map[string]*pack // by the name of their source
	files     []string         // the local ones

	size, values int // of the files so far
	resolved     int // their size with aliases resolved
	expanded     int // the size of their paths with braces expanded

	scopeDepth  int
	variables   []string
	isVariable  map[string]bool
	profileUses []*node
	scopeUses   references[rules.Scope]
	ruleUses    references[rules.Rule]
	listed      map[string]bool // rules that a profile has
}

// ParseWith is [Parse] with another way to read the files that a policy uses.
// It is given their paths joined to the folder of name.
func ParseWith(name string, data []byte, readFile func(path string) ([]byte, error)) (*File, error) {
	name = filepath.Clean(name)
	l := &loader{
		readFile:   readFile,
		anchors:    map[*yaml.Node]*node{},
		templates:  map[*node]bool{},
		packs:      map[string]*pack{name: {}},
		files:      []string{name},
		isVariable: map[string]bool{},
		listed:     map[string]bool{},
	}
	file := l.load(name, data)
	if l.mistakes > 0 {
		return nil, l.diagnostics.sorted()
	}
	for _, used := range l.files {
		path, err := filepath.Abs(used)
		if err != nil {
			return nil, err
		}
		file.Sources = append(file.Sources, path)
	}
	file.Name, file.Path = name, file.Sources[0]
	return file, nil
}

func (l *loader) load(name string, data []byte) *File {
	root := l.parse(name, data)
	if root == nil || !l.checkVersion(root) {
		return nil
	}
	root = l.assemble(root)
	delete(l.packs, name)
	for i, p := range root.pairs {
		if p.key.text == "rules" && p.value.kind == mapping {
			if root.pairs[i].value = l.inherit(p.value); root.pairs[i].value == nil {
				return nil
			}
		}
	}
	l.declareVariables(root.get("vars"))
	d := documentForm.read(l, root)
	if profiles := root.get("profiles"); profiles != nil && len(d.profiles) == 0 && l.mistakes == 0 {
		l.report(profiles, "add one, such as 'worker: {rules: [...]}'", "the policy has no profile")
	}
	if l.incomplete {
		return nil
	}
	return l.link(&d)
}

func (l *loader) declareVariables(table *node) {
	l.variables = []string{"root", "checkout", "main"}
	if table != nil {
		for _, p := range table.pairs {
			l.variables = append(l.variables, p.key.text)
		}
	}
	for _, name := range l.variables {
		l.isVariable[name] = true
	}
}

func (l *loader) link(d *document) *File {
	compiled := &engine.Policy{Supervision: d.supervision}
	file := &File{Compiled: compiled, Tracked: d.tracked}
	compiled.Rules.Vars = l.linkVars(d.vars)
	compiled.Rules.Profiles = l.linkProfiles(d)
	for _, p := range d.profiles {
		for _, signal := range p.value.signals {
			signal.Profile = p.name.text
			compiled.Signals = append(compiled.Signals, signal)
		}
	}

	for i, r := range d.rules {
		file.Rules = append(file.Rules, l.finishRule(r.name, &d.rules[i].value))
	}
	fill(l, "rule", l.ruleUses, d.rules, func(_ string, draft *ruleDraft) rules.Rule { return draft.Rule })
	fill(l, "scope", l.scopeUses, d.scopes, func(name string, scope *rules.Scope) rules.Scope {
		scope.Name = name
		return *scope
	})

	for _, p := range d.programs {
		p.value.Names = programNames(p.name.text)
		l.reportError(p.name, p.value.Check())
		compiled.Rules.Programs = append(compiled.Rules.Programs, p.value)
	}
	for _, t := range d.tools {
		t.value.Name = t.name.text
		if owner, name, found := strings.Cut(t.name.text, "/"); found {
			t.value.Harness, t.value.Name = owner, name
		}
		compiled.Tools = append(compiled.Tools, t.value)
	}
	l.checkCounts(d, file)
	return file
}

// fill gives each reference the value that a table has under its name.
func fill[T, E any](l *loader, what string, r references[T], table []entry[E], value func(string, *E) T) {
	byName, names := index(table)
	for _, use := range r.uses {
		if found := byName[use.text]; found != nil {
			*r.values[use.text] = value(use.text, found)
		} else {
			l.reportError(use, unknown(what, use.text, names))
		}
	}
}

// programNames tidies "a | b c", which is a or the subcommand c of b.
func programNames(written string) string {
	names := strings.Split(written, "|")
	for i, name := range names {
		names[i] = joinWords(strings.Fields(name))
	}
	return strings.Join(names, "|")
}

// index returns a table's values by name, and its names in order.
func index[T any](table []entry[T]) (values map[string]*T, names []string) {
	values = make(map[string]*T, len(table))
	for i, e := range table {
		values[e.name.text] = &table[i].value
		names = append(names, e.name.text)
	}
	return values, names
}

// linkVars refuses variables that hold themselves, or that double and double.
func (l *loader) linkVars(table []entry[string]) (vars []rules.Var) {
	const tooLong = 64 << 10
	values, _ := index(table)
	lengths := map[string]int{}
	var length func(name string) int
	length = func(name string) int {
		if n, known := lengths[name]; known || values[name] == nil {
			return n
		}
		lengths[name] = tooLong // what a way back to it finds
		n := len(*values[name])
		used, _ := variablesIn(*values[name]) // its mistakes are reported
		for _, other := range used {
			if name != "root" || other != "root" {
				n = min(n+length(other), tooLong)
			}
		}
		lengths[name] = n
		return n
	}
	for _, v := range table {
		if length(v.name.text) >= tooLong {
			l.report(v.name, "break the circle, or shorten it", "variable %q holds itself, or expands to more than %d KiB", v.name.text, tooLong>>10)
		}
		vars = append(vars, rules.Var{Name: v.name.text, Value: v.value})
	}
	return vars
}

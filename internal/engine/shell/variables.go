package shell

import (
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// variables holds what the command has assigned so far. Every change goes on
// an undo list, so that leaving a subshell costs only what it changed.
type variables struct {
	values map[string]variable
	undo   []binding
	locals []binding // to restore when the current function returns

	defaulted []string // names that the current word gives a default
	ambiguous []string // names read by the current command that have other possible values
}

type variable struct {
	expand.Variable
	assigned bool
	others   []expand.Variable // from branches that may not have been taken
	function *function
}

type binding struct {
	name  string
	value variable
}

// How many other values are kept of one variable, and of how many variables
// they are tried in one command.
const maxOthers, maxAmbiguous = 4, 8

func (v *variables) bind(name string, value variable) {
	if v.values == nil {
		v.values = map[string]variable{}
	}
	v.undo = append(v.undo, binding{name, v.values[name]})
	v.values[name] = value
}

func (v *variables) rollBack(changes int) {
	for _, old := range slices.Backward(v.undo[changes:]) {
		v.values[old.name] = old.value
	}
	v.undo = v.undo[:changes]
}

func (v *variables) restore(saved []binding) {
	for _, old := range slices.Backward(saved) {
		v.bind(old.name, old.value)
	}
}

func (v *variables) changedSince(changes int) []binding {
	changed := make([]binding, 0, len(v.undo)-changes)
	for _, old := range v.undo[changes:] {
		changed = append(changed, binding{old.name, v.values[old.name]})
	}
	return changed
}

// merge applies the outcomes of branches, keeping the values that they replace.
func (v *variables) merge(outcomes []binding) {
	for _, outcome := range outcomes {
		value, old := outcome.value, v.values[outcome.name]
		if old.assigned && old.Str != value.Str {
			others := slices.Concat(value.others, []expand.Variable{old.Variable}, old.others)
			value.others = others[:min(len(others), maxOthers)]
		}
		v.bind(outcome.name, value)
	}
}

func text(s string) expand.Variable {
	return expand.Variable{Set: true, Kind: expand.String, Str: s}
}

func list(items []string) expand.Variable {
	return expand.Variable{Set: true, Kind: expand.Indexed, List: items}
}

func (w *walker) setString(name, value string) { w.set(name, text(value)) }

func (w *walker) set(name string, value expand.Variable) {
	if w.spend(len(value.Str)/bytesPerStep + len(value.List) + len(value.Map)) {
		w.bind(name, variable{Variable: value, assigned: true})
	}
}

// Set implements [expand.WriteEnviron], for ${name:=value} and arithmetic.
func (w *walker) Set(name string, value expand.Variable) error {
	w.set(name, value)
	return nil
}

// Each implements [expand.Environ]. Only ${!prefix*} would need it.
func (w *walker) Each(func(string, expand.Variable) bool) {}

// Get implements [expand.Environ].
func (w *walker) Get(name string) expand.Variable {
	if v := w.values[name]; v.assigned {
		if len(v.others) > 0 && len(w.ambiguous) < maxAmbiguous && !slices.Contains(w.ambiguous, name) {
			w.ambiguous = append(w.ambiguous, name)
		}
		return v.Variable
	}
	if value, ok := w.special(name); ok {
		return value
	}
	// Of the inherited environment only paths are used: the agent's shell may
	// differ from the hook's, and a secret must not end up in an effect.
	if value := w.World.Getenv(name); path.IsAbs(value) {
		return text(value)
	}
	if slices.Contains(w.defaulted, name) {
		return expand.Variable{}
	}
	return text(unknown)
}

func (w *walker) special(name string) (expand.Variable, bool) {
	switch name {
	case "IFS":
		return expand.Variable{}, true
	case "PWD":
		return text(w.dir), true
	case "OLDPWD":
		return text(w.oldDir), w.oldDir != ""
	case "HOME":
		return text(Home(w.World)), true
	case "SHELL", "BASH":
		return text("/bin/bash"), true
	case "@", "*":
		if w.params == nil {
			return list([]string{unknown}), true
		}
		return list(w.params[1:]), true
	case "#":
		return text(strconv.Itoa(len(w.params) - 1)), w.params != nil
	}
	if user, ok := strings.CutPrefix(name, "HOME "); ok && user == path.Base(Home(w.World)) {
		return text(Home(w.World)), true
	}
	if w.params == nil || name == "" || name[0] < '0' || name[0] > '9' {
		return expand.Variable{}, false
	}
	if n, err := strconv.Atoi(name); err == nil && n < len(w.params) {
		return text(w.params[n]), true
	}
	return expand.Variable{}, true
}

// Home returns the user's home. Without one, ~ still names the same place in
// a command and in a rule.
func Home(world World) string {
	if home := world.Getenv("HOME"); path.IsAbs(home) {
		return home
	}
	return "/~"
}

// assigned returns a variable's value if the command itself gave it one.
func (w *walker) assigned(name string) (string, bool) {
	v := w.values[name]
	return v.String(), v.assigned && v.IsSet()
}

func (w *walker) assign(as *syntax.Assign) {
	name := as.Name.Value
	old := w.values[name].Variable
	switch {
	case as.Array != nil:
		w.assignArray(name, old, as)
	case as.Index != nil:
		w.assignElement(name, old, as.Index, w.value(as.Value))
	case as.Append:
		w.setString(name, w.Get(name).String()+w.value(as.Value))
	default:
		w.setString(name, w.value(as.Value))
	}
}

func (w *walker) assignArray(name string, old expand.Variable, as *syntax.Assign) {
	if !as.Append {
		old.List, old.Map = nil, nil
	}
	items := slices.Clip(old.List)
	for _, elem := range as.Array.Elems {
		if elem.Index != nil && old.Kind == expand.Associative {
			w.assignElement(name, old, elem.Index, w.value(elem.Value))
			old = w.values[name].Variable
		} else if elem.Value != nil {
			items = append(items, texts(w.fields([]*syntax.Word{elem.Value}))...)
		}
	}
	if old.Kind != expand.Associative {
		w.set(name, list(items))
	}
}

func (w *walker) assignElement(name string, old expand.Variable, index syntax.ArithmExpr, value string) {
	key := unknown
	if word, ok := index.(*syntax.Word); ok {
		key = w.literal(word)
	} else {
		w.substitutions(index)
	}
	if old.Kind == expand.Associative {
		entries := map[string]string{}
		maps.Copy(entries, old.Map)
		entries[key] = value
		w.set(name, expand.Variable{Set: true, Kind: expand.Associative, Map: entries})
		return
	}
	items := slices.Clone(old.List)
	if i, err := strconv.Atoi(key); err == nil && i >= 0 && i < len(items) {
		items[i] = value
	} else {
		items = append(items, value)
	}
	w.set(name, list(items))
}

// declare walks export, local, declare and their like.
func (w *walker) declare(decl *syntax.DeclClause) {
	argv := []word{{decl.Variant.Value, w.span(decl.Variant)}}
	associative, reference := false, false
	for _, as := range decl.Args {
		if as.Name == nil {
			words := w.fields([]*syntax.Word{as.Value})
			argv = append(argv, words...)
			flags := joined(w.takeAssignments(words)).text
			associative, reference = associative || strings.Contains(flags, "A"), reference || strings.Contains(flags, "n")
			continue
		}
		name := as.Name.Value
		if decl.Variant.Value == "local" {
			w.locals = append(w.locals, binding{name, w.values[name]})
		}
		if associative {
			w.set(name, expand.Variable{Kind: expand.Associative})
		}
		arg := word{name, w.span(as)}
		if !as.Naked {
			w.assign(as)
			arg.text += "=" + w.values[name].String()
		}
		if target := w.values[name].Str; reference && decl.Variant.Value != "export" && syntax.ValidName(target) {
			w.set(name, w.Get(target))
		}
		argv = append(argv, arg)
	}
	if hasSubstitution(decl) {
		w.position |= Wrapped
	}
	w.run(argv, nil)
}

// takeAssignments applies the leading NAME=VALUE words and returns the rest.
func (w *walker) takeAssignments(words []word) []word {
	for ; len(words) > 0; words = words[1:] {
		name, value, ok := strings.Cut(words[0].text, "=")
		if !ok || !syntax.ValidName(name) {
			break
		}
		w.setString(name, value)
	}
	return words
}

package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// call walks a simple command, once more for each other value that a variable
// in it may have: for each variable alone, and for all of them together.
func (w *walker) call(call *syntax.CallExpr) {
	outer, substituted := w.ambiguous, w.substituted
	w.ambiguous = nil
	argv := w.fields(call.Args)
	names := w.ambiguous
	for i := range names {
		w.vary(call, names[i:i+1])
	}
	if len(names) > 1 {
		w.vary(call, names)
	}
	w.simple(call, argv, w.substituted > substituted)
	w.ambiguous = outer
}

func (w *walker) vary(call *syntax.CallExpr, names []string) {
	for i := range maxOthers {
		w.subshell(Nested, func() {
			changed := false
			for _, name := range names {
				if others := w.values[name].others; i < len(others) {
					w.set(name, others[i])
					changed = true
				}
			}
			if changed {
				w.stdout = nil
				w.simple(call, w.fields(call.Args), false)
			}
		})
	}
}

func (w *walker) simple(call *syntax.CallExpr, argv []word, substituted bool) {
	if len(argv) == 0 {
		w.step(nil)
		for _, as := range call.Assigns {
			w.assign(as)
		}
		return
	}
	if len(call.Assigns) > 0 || substituted {
		w.position |= Wrapped
	}
	w.judgeSpelling(call.Args[0], argv)

	saved := make([]binding, len(call.Assigns))
	for i, as := range call.Assigns {
		saved[i] = binding{as.Name.Value, w.values[as.Name.Value]}
		w.assign(as)
	}
	if !w.callFunction(argv) {
		w.run(argv, nil)
	}
	w.restore(saved)
}

// judgeSpelling handles a program whose name is not written out. One held in a
// variable counts as nested. One left to a glob or braces may be any program.
func (w *walker) judgeSpelling(source *syntax.Word, argv []word) {
	if _, ok := plain(source); ok {
		return
	}
	last := source.Parts[len(source.Parts)-1]
	if quoted, ok := last.(*syntax.DblQuoted); ok && len(quoted.Parts) > 0 {
		last = quoted.Parts[len(quoted.Parts)-1]
	}
	switch last := last.(type) {
	case *syntax.ParamExp:
		w.step(nil)
		w.position |= Nested
	case *syntax.Lit:
		if strings.ContainsAny(last.Value, "*?[{") {
			name := argv[0]
			w.effects = append(w.effects, Effect{Kind: Unparsable, Name: name.text, Glob: true, Dir: w.dir, Span: name.span})
		}
	}
}

// run records that argv runs, behind wrapper if there is one, and all that
// follows from its arguments.
func (w *walker) run(argv []word, wrapper *Command) {
	if len(argv) == 0 || !w.spend(runSteps+len(argv)/4) {
		return
	}
	if wrapper != nil {
		if !w.descend() {
			return
		}
		defer w.ascend()
	}
	if strings.Contains(argv[0].text, "/") {
		w.position &^= Persistent
	}
	c := w.newCommand(argv)
	if wrapper == nil {
		c.before = w.step(c)
	} else {
		c.before, wrapper.wrapped = wrapper.before, c
	}
	for _, option := range c.Options {
		if option.role == roleDir {
			c.Dir = Join(c.Dir, option.Value)
		}
	}
	span := Span{argv[0].span.Start, max(argv[len(argv)-1].span.End, argv[0].span.End)}
	w.effects = append(w.effects, Effect{Kind: Run, Name: c.Name, Dir: c.Dir, Span: span, Command: c})
	if w.builtin(c) {
		return
	}
	if c.Dir != w.dir {
		defer func(dir string) { w.dir = dir }(w.dir)
		w.dir = c.Dir
	}
	w.runDraft(c)
	switch c.Name {
	case "gh":
		w.gitHubCheckout(c)
		w.follow(c)
	case "git":
		w.git(c)
	case "find":
		w.find(c)
	case "xargs":
		w.xargs(c)
	default:
		w.follow(c)
	}
}

// follow acts on the role of each argument.
func (w *walker) follow(c *Command) {
	w.files(c)
	if w.stdin != nil && strings.Contains(c.program.Options, "="+roleSQL) && w.spend(len(*w.stdin)/bytesPerStep) {
		c.addStatements(word{*w.stdin, c.argv[0].span})
	}
	ran := false
	for _, option := range c.Options {
		ran = w.runOption(c, option) || ran
	}
	if !ran && !w.runRest(c) {
		w.print(c)
	}
}

// runOption runs the script or code that an option holds, if it holds any.
func (w *walker) runOption(c *Command, option Option) bool {
	value := word{option.Value, option.span}
	switch option.role {
	case roleScript:
		w.childShell(value, nil)
	case roleSplit:
		value.text += ` "$@"`
		w.childShell(value, slices.Concat([]string{c.Name}, texts(c.rest)))
	case roleCode:
		w.print(c)
	default:
		return false
	}
	return true
}

// runRest runs the command or script that the operands hold, if they hold one.
func (w *walker) runRest(c *Command) bool {
	switch r := c.nextRole(); r {
	case roleCommand:
		w.runChild(c, Wrapped)
	case roleBackground:
		w.runChild(c, Background)
	case roleExec:
		w.runChild(c, 0)
	case roleBuiltin:
		w.position |= Wrapped
		w.run(c.rest, c)
	case roleEval:
		w.script(joined(c.rest))
	case roleScript:
		if strings.Contains(c.form(), roleScript+repeats) {
			w.childShell(joined(c.rest), nil)
		} else if len(c.rest) > 0 {
			w.childShell(c.rest[0], scriptParams(c.Name, c.rest[1:]))
		}
	case roleShellFile, roleCodeFile:
		w.runFile(c, r)
	case roleParam:
		c.rest = slices.Concat([]word{{"-", c.argv[0].span}}, wordsOf(c.operands()))
		c.Operands = c.Operands[:c.ownOperands]
		w.runFile(c, roleShellFile)
	default:
		return false
	}
	return len(c.rest) > 0
}

func (w *walker) runChild(c *Command, position Position) {
	argv := c.rest
	if len(argv) > 0 && argv[0].text == "-" { // env's old spelling of -i
		argv = argv[1:]
	}
	w.subshell(position, func() { w.run(w.takeAssignments(argv), c) })
}

func wordsOf(operands []Operand) []word {
	words := make([]word, len(operands))
	for i, operand := range operands {
		words[i] = operand.word
	}
	return words
}

// scriptParams returns $0 and on for the words after sh -c SCRIPT.
func scriptParams(shell string, words []word) []string {
	if len(words) == 0 {
		return []string{shell}
	}
	return texts(words)
}

func (w *walker) childShell(script word, params []string) {
	w.subshell(0, func() {
		w.params = params
		w.script(script)
	})
}

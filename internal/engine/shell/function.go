package shell

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// function is a shell function that the command defines.
type function struct {
	body   *syntax.Stmt
	frame  frame // at its definition
	called bool
	active int
}

// A function is kept among the variables, under a name that none can have,
// so that a subshell scopes it in the same way.
const functionPrefix = "()"

// A second level lets a function pass new arguments to itself.
const maxRecursion = 2

func (w *walker) define(decl *syntax.FuncDecl) {
	fn := &function{body: decl.Body, frame: w.frame}
	w.functions = append(w.functions, fn)
	for _, name := range append(slices.Clip(decl.Names), decl.Name) {
		if name != nil {
			w.bind(functionPrefix+name.Value, variable{function: fn})
		}
	}
}

// callFunction walks the function that argv names, if there is one.
func (w *walker) callFunction(argv []word) bool {
	if len(w.functions) == 0 {
		return false
	}
	fn := w.values[functionPrefix+argv[0].text].function
	if fn == nil {
		return false
	}
	w.step(nil)
	if fn.active < maxRecursion {
		w.enter(fn, texts(argv))
	}
	return true
}

func (w *walker) enter(fn *function, params []string) {
	outerParams, outerLocals := w.params, w.locals
	w.params, w.locals = params, nil
	fn.called = true
	fn.active++
	outer := w.outer
	if fn.frame.outer != (Span{}) {
		w.outer = fn.frame.outer
	}
	w.nested(fn.body)
	w.outer = outer
	fn.active--
	w.restore(w.locals)
	w.params, w.locals = outerParams, outerLocals
}

// uncalledFunctions walks the bodies that the command only defines: a harness
// that keeps its shell lets the next call run them.
func (w *walker) uncalledFunctions() {
	for i := 0; i < len(w.functions); i++ { //nolint:intrange // a body may define more
		if fn := w.functions[i]; !fn.called {
			w.subshell(0, func() {
				w.dir = fn.frame.dir
				w.enter(fn, nil)
			})
		}
	}
}

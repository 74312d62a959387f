package shell

import (
	"path"
	"slices"
	"strings"
)

// runFile follows an interpreter that is given a file, or none. A file on
// disk is not opened, but one that the command itself supplies is walked.
func (w *walker) runFile(c *Command, r role) {
	if len(c.rest) == 0 {
		c.rest = []word{{"-", c.argv[0].span}}
	}
	file := c.rest[0]
	if content, supplied := w.contents(file.text); supplied {
		// To a pattern, the text is the operand: that is how "sh $(curl)" matches.
		c.Operands = append(c.Operands, Operand{word: word{content, file.span}})
		w.stdin = nil
		w.interpret(c, r, word{content, file.span})
		return
	}
	w.touch(Read, file)
	if draft := w.draftOf(file.text); draft != nil {
		name := Join(w.dir, file.text)
		delete(w.drafts, name) // it may run itself
		w.interpret(c, r, word{draft.String(), file.span})
		w.drafts[name] = draft
	}
	w.subshell(Nested, func() {
		// The interpreter does not search PATH for it.
		if !strings.Contains(file.text, "/") {
			file.text = "./" + file.text
		}
		w.interpreted = true
		w.run(slices.Concat([]word{file}, c.rest[1:]), c)
	})
}

func (w *walker) interpret(c *Command, r role, script word) {
	switch {
	case r == roleCodeFile:
		w.inline(script, c.rest[1:], true)
		w.print(c)
	case c.Name == "source" || c.Name == ".":
		w.script(script)
	default:
		w.childShell(script, texts(c.rest))
	}
}

// runDraft runs a program that the command has written, by its #! line.
func (w *walker) runDraft(c *Command) {
	draft := w.draftOf(c.argv[0].text)
	if draft == nil || w.interpreted || c.Path() == "" {
		return
	}
	interpreter := "sh"
	if rest, ok := strings.CutPrefix(draft.String(), "#!"); ok {
		interpreter, _, _ = strings.Cut(rest, "\n")
	}
	var argv []word
	for field := range strings.FieldsSeq(interpreter) {
		argv = append(argv, word{field, c.argv[0].span})
	}
	if len(argv) > 0 {
		w.subshell(Nested, func() { w.run(append(argv, c.argv...), c) })
	}
}

// draftOf returns what the command has written to a file so far, or nil.
func (w *walker) draftOf(name string) *strings.Builder {
	if len(w.drafts) == 0 {
		return nil
	}
	return w.drafts[Join(w.dir, name)]
}

// draft returns where to keep what the command is about to write to a file.
func (w *walker) draft(name string, appends bool) *strings.Builder {
	if name == "/dev/null" || !Known(path.Base(name)) {
		return nil
	}
	if old := w.draftOf(name); old != nil && appends {
		return old
	}
	if w.drafts == nil {
		w.drafts = map[string]*strings.Builder{}
	}
	draft := new(strings.Builder)
	w.drafts[Join(w.dir, name)] = draft
	return draft
}

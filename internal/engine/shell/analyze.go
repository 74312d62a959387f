// Package shell works out what a tool call would do, without doing any of it.
//
// A command is parsed once and walked once, as an interpreter would walk it,
// except that every branch is taken and no program is started: a table says
// what each one does with its arguments. What cannot be known stays in the
// words as a mark (see [Known]) and matches nothing by itself.
package shell

import (
	"errors"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// The limits on one call.
const (
	MaxCommand = 1 << 20
	MaxDepth   = 200
	// MaxSteps bounds the walk, however loops, braces and variables multiply
	// the text. A step is a statement, a word or bytesPerStep of a value.
	MaxSteps     = 400_000
	bytesPerStep = 32
	// What costs more than a step, in time or memory.
	runSteps  = 3
	fileSteps = 3
	globSteps = 16
)

var (
	errTooLong = errors.New("the command is longer than 1 MiB")
	errTooDeep = errors.New("the command is nested more than 200 deep")
	// The parser counts each link of a list as a level, up to a limit of its own.
	errTooLinked = errors.New("the command is nested more than 200 deep, or joins more than 10,000 commands with &&, || or |")
	errTooMuch   = errors.New("the command expands to more than 400,000 steps")
)

// Analyzer finds the effects of calls. It is safe for concurrent use.
type Analyzer struct {
	World    World
	Programs []Program // tried before the built-in table
	// Kinds that nobody will look at need not be found, which spares the
	// file system and git.
	SkipReads, SkipWrites, SkipPushes bool
}

// Effects returns what the call would do, in order. With an error (a passed
// limit, or no answer from git) it still returns all that it found.
func (a Analyzer) Effects(in *Input) ([]Effect, error) {
	w := &walker{Analyzer: a}
	w.effects, w.sequence.steps = w.firstEffects[:0], w.firstSteps[:0]
	w.dir, w.position = in.Dir, Persistent
	w.fileTool(in)
	if len(in.Command) > MaxCommand {
		return w.effects, errTooLong
	}
	if in.Command != "" {
		w.topLevel(in.Command)
	}
	return w.effects, w.err
}

// walker holds the state of one analysis.
type walker struct {
	Analyzer
	frame
	variables
	effects []Effect
	err     error
	steps   int
	depth   int
	pieces  int // parsed so far

	functions   []*function
	sources     *[]source
	listed      int                         // directory entries read for globs
	substituted int                         // command and process substitutions so far
	drafts      map[string]*strings.Builder // what it has written, by path
	repos       map[string]*repo
	gitCalls    int
	sequence    sequence

	// Room for a short command, which spares allocations.
	firstEffects [4]Effect
	firstSteps   [4]*Command
}

// frame is the state that a subshell inherits and cannot change for its parent.
type frame struct {
	dir, oldDir string
	dirStack    []string
	params      []string // $0 and on; nil if they are not known
	position    Position
	stdin       *string          // nil if nothing is known of it
	stdout      *strings.Builder // nil if nobody reads it
	interpreted bool             // the program is a script that its interpreter has already read
	// outer is the span of the command that a nested script stands in, whose
	// own offsets mean nothing in the call's text.
	outer Span
}

func (w *walker) fileTool(in *Input) {
	for _, path := range in.Reads {
		w.touch(Read, word{text: path})
	}
	for _, path := range in.Writes {
		w.touch(Write, word{text: path})
	}
	for _, path := range in.Removes {
		w.remove(word{text: path})
	}
	for _, s := range in.Searches {
		w.touch(Read, word{text: s.Path})
		// Claude takes a list, split by spaces, or by commas outside braces.
		braces := strings.Contains(s.Glob, "{")
		for glob := range strings.FieldsFuncSeq(s.Glob, func(r rune) bool { return r == ' ' || r == ',' && !braces }) {
			w.search(word{text: s.Path}, glob)
		}
	}
	w.patch(word{text: in.Patch})
}

// spend counts work against MaxSteps, and reports whether the walk may go on.
func (w *walker) spend(steps int) bool {
	w.steps += steps
	if w.steps > MaxSteps {
		w.fail(errTooMuch)
		return false
	}
	return true
}

// descend counts a level of nesting; if it reports true, ascend must follow.
func (w *walker) descend() bool {
	if w.depth > MaxDepth {
		w.fail(errTooDeep)
		return false
	}
	w.depth++
	return true
}

func (w *walker) ascend() { w.depth-- }

func (w *walker) fail(err error) {
	if w.err == nil {
		w.err = err
	}
}

func (w *walker) span(node syntax.Node) Span {
	if w.outer != (Span{}) {
		return w.outer
	}
	return Span{int(node.Pos().Offset()), int(node.End().Offset())}
}

func (w *walker) topLevel(text string) {
	stmts := w.parse(text, Span{0, len(text)})
	for _, stmt := range stmts {
		w.stmt(stmt)
	}
	w.sequence.finish()
	w.uncalledFunctions()
}

// script walks text as more shell, in the current process.
func (w *walker) script(text word) {
	outer, position := w.outer, w.position
	w.outer = text.span
	w.position |= Nested
	for _, stmt := range w.parse(text.text, text.span) {
		w.stmt(stmt)
	}
	w.outer, w.position = outer, position
}

package shell

import (
	"errors"
	"strings"
	"sync"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"
)

// maxPieces bounds all the parses of one call by the densest single command.
// The parser takes up to 400 bytes for a piece, and cannot be stopped.
const maxPieces = MaxCommand / 2

var errTooDense = errors.New("the command and the scripts in it have more than 500,000 spaces and marks")

var bashParsers = sync.Pool{New: func() any { return syntax.NewParser() }}

// parse reads text as bash or else as zsh. Text that is neither becomes an
// Unparsable effect, and gives the lines that a shell runs before it stops.
func (w *walker) parse(text string, span Span) []*syntax.Stmt {
	if !w.mayParse(text) {
		return nil
	}
	bash, _ := bashParsers.Get().(*syntax.Parser)
	defer bashParsers.Put(bash)
	file, err := bash.Parse(strings.NewReader(text), "")
	if err == nil {
		return file.Stmts
	}
	if strings.Contains(err.Error(), "nesting is deeper") {
		w.fail(errTooLinked)
		return nil
	}
	if !w.mayParse(text) {
		return nil
	}
	zsh := syntax.NewParser(syntax.Variant(syntax.LangZsh))
	if file, err := zsh.Parse(strings.NewReader(text), ""); err == nil {
		return file.Stmts
	}
	w.effects = append(w.effects, Effect{Kind: Unparsable, Name: text, Dir: w.dir, Span: span})
	if !w.mayParse(text) {
		return nil
	}
	return wholeLines(bash, text)
}

// mayParse counts the spaces and marks in text, where a word or operator may
// start, and reports whether the call can afford to parse them.
func (w *walker) mayParse(text string) bool {
	pieces := 0
	for i := range len(text) {
		switch b := text[i]; {
		case 'a' <= b && b <= 'z', 'A' <= b && b <= 'Z', '0' <= b && b <= '9', b >= utf8.RuneSelf:
		default:
			pieces++
		}
	}
	pieces = min(pieces, len(text)/2)
	if w.pieces += pieces; w.pieces > maxPieces {
		w.fail(errTooDense)
		return false
	}
	return w.spend(max(pieces/2, len(text)/bytesPerStep*4))
}

// wholeLines returns the statements on the lines before the one that fails.
func wholeLines(parser *syntax.Parser, text string) []*syntax.Stmt {
	var stmts []*syntax.Stmt
	whole := 0
	for stmt, err := range parser.StmtsSeq(strings.NewReader(text)) {
		if err != nil {
			break
		}
		stmts = append(stmts, stmt)
		rest := strings.TrimLeft(text[min(int(stmt.End().Offset()), len(text)):], " \t\r")
		if strings.HasPrefix(rest, "\n") || strings.HasPrefix(rest, "#") {
			whole = len(stmts)
		}
	}
	return stmts[:whole]
}

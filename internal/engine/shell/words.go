package shell

import (
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// word is one argument after expansion, with its place in the call's text.
type word struct {
	text string
	span Span
}

func texts(words []word) []string {
	out := make([]string, len(words))
	for i, word := range words {
		out[i] = word.text
	}
	return out
}

// joined makes one word of several, as eval does.
func joined(words []word) word {
	if len(words) == 0 {
		return word{}
	}
	return word{strings.Join(texts(words), " "), Span{words[0].span.Start, words[len(words)-1].span.End}}
}

// fields expands words as the arguments of a command.
func (w *walker) fields(words []*syntax.Word) []word {
	out := make([]word, 0, len(words))
	for _, source := range words {
		if !w.spend(1) {
			break
		}
		if text, ok := plain(source); ok {
			out = append(out, word{text, w.span(source)})
		} else {
			out = w.expandFields(out, source)
		}
	}
	return out
}

// plain returns the text of a word that needs no expansion, as most do not.
func plain(source *syntax.Word) (string, bool) {
	if len(source.Parts) != 1 {
		return "", false
	}
	switch part := source.Parts[0].(type) {
	case *syntax.Lit:
		for i := range len(part.Value) {
			switch part.Value[i] {
			case '\\', '*', '?', '[', '{', '~':
				return part.Value, part.Value == "[" || part.Value == "{}"
			}
		}
		return part.Value, true
	case *syntax.SglQuoted:
		return part.Value, !part.Dollar
	case *syntax.DblQuoted:
		if len(part.Parts) == 1 {
			if lit, ok := part.Parts[0].(*syntax.Lit); ok {
				return lit.Value, !strings.Contains(lit.Value, `\`)
			}
		}
	}
	return "", false
}

func (w *walker) expandFields(out []word, source *syntax.Word) []word {
	span := w.span(source)
	w.expanding(source, func(cfg *expand.Config) error {
		for variant, err := range expand.BracesSeq(cfg, splitBraces(source)) {
			if err != nil {
				w.fail(errTooMuch)
				return err
			}
			for field, err := range expand.FieldsSeq(cfg, variant) {
				if err != nil {
					return err
				}
				if !w.spend(1 + len(field)/bytesPerStep) {
					return nil
				}
				out = append(out, word{field, span})
			}
		}
		return nil
	}, func() { out = append(out, word{unknown, span}) })
	return out
}

// A longer run of numbers is a count, not a list of names.
const maxSequence = 100

// splitBraces prepares a word for brace expansion, with long number ranges
// left unknown, so that an honest {1..100000} passes no limit.
func splitBraces(source *syntax.Word) *syntax.Word {
	split := *source
	if !syntax.SplitBraces(&split) {
		return source
	}
	for i, part := range split.Parts {
		if brace, ok := part.(*syntax.BraceExp); ok && brace.Sequence {
			from, _ := strconv.ParseFloat(brace.Elems[0].Lit(), 64)
			to, _ := strconv.ParseFloat(brace.Elems[1].Lit(), 64)
			if max(from, to)-min(from, to) > maxSequence {
				split.Parts[i] = &syntax.Lit{Value: unknown}
			}
		}
	}
	return &split
}

func (w *walker) literal(source *syntax.Word) string { return w.single(source, expand.Literal) }

func (w *walker) value(source *syntax.Word) string { return w.single(source, expand.AssignValue) }

func (w *walker) heredoc(r *syntax.Redirect) string {
	if r.Hdoc == nil {
		return ""
	}
	if delimiter := r.Word.Lit(); delimiter == "" || strings.Contains(delimiter, `\`) {
		return r.Hdoc.Lit()
	}
	return w.single(r.Hdoc, expand.Document)
}

func (w *walker) single(source *syntax.Word, how func(*expand.Config, *syntax.Word) (string, error)) (result string) {
	if source == nil {
		return ""
	}
	if text, ok := plain(source); ok {
		return text
	}
	w.expanding(source, func(cfg *expand.Config) (err error) {
		result, err = how(cfg, source)
		w.spend(len(result) / bytesPerStep)
		return err
	}, func() { result = unknown })
	return result
}

// expanding runs one expansion. If that cannot be done, it still walks the
// word's substitutions, and calls giveUp.
func (w *walker) expanding(source *syntax.Word, do func(*expand.Config) error, giveUp func()) {
	outer := w.defaulted
	defer func() { w.defaulted = outer }()
	if w.steps <= MaxSteps && w.inspect(source) {
		err := do(&expand.Config{
			Env: w, CmdSubst: w.cmdSubst, ProcSubst: w.procSubst, ReadDir2: w.readDir,
			ExtGlob: true, DotGlob: w.values[dotGlob].IsSet(),
		})
		if err == nil {
			return
		}
		if strings.Contains(err.Error(), "too large") || strings.Contains(err.Error(), "too many") {
			w.fail(errTooMuch)
		}
	}
	w.substitutions(source)
	giveUp()
}

// inspect notes the variables that have a default in the word, which is then
// the likeliest value. It reports false for zsh forms that expand lacks.
func (w *walker) inspect(source *syntax.Word) bool {
	w.defaulted = nil
	supported := true
	syntax.Walk(source, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Stmt:
			return false
		case *syntax.FlagsArithm, *syntax.CallArithm:
			supported = false
		case *syntax.ParamExp:
			if node.Param == nil || node.Flags != nil || len(node.Modifiers)+len(node.Subscripts) > 0 {
				supported = false
			} else if node.Exp != nil && slices.Contains(defaultOperators, node.Exp.Op) && len(w.defaulted) < MaxDepth {
				w.defaulted = append(w.defaulted, node.Param.Value)
			}
		}
		return supported
	})
	return supported
}

var defaultOperators = []syntax.ParExpOperator{
	syntax.DefaultUnset, syntax.DefaultUnsetOrNull, syntax.AssignUnset, syntax.AssignUnsetOrNull,
}

func hasSubstitution(root syntax.Node) (found bool) {
	syntax.Walk(root, func(node syntax.Node) bool {
		if _, ok := node.(*syntax.Stmt); ok {
			found = true
		}
		return !found
	})
	return found
}

func (w *walker) cmdSubst(out io.Writer, subst *syntax.CmdSubst) error {
	_, err := io.WriteString(out, w.substitute(subst.Stmts))
	return err
}

func (w *walker) procSubst(subst *syntax.ProcSubst) (string, error) {
	return w.mark(source{content: w.substitute(subst.Stmts)}), nil
}

func (w *walker) substitute(stmts []*syntax.Stmt) string {
	w.substituted++
	if len(stmts) == 1 && stmts[0].Cmd == nil { // $(<file)
		w.nested(stmts...)
		return unknown
	}
	return w.capture(0, func() { w.nested(stmts...) })
}

// maxListed bounds the directory entries that one call's globs may read.
const maxListed = 50_000

func (w *walker) readDir(dir string) ([]fs.DirEntry, error) {
	if !w.spend(globSteps) || !path.IsAbs(dir) || w.listed > maxListed {
		return nil, fs.ErrNotExist
	}
	entries, err := w.World.ReadDir(dir)
	w.listed += len(entries) + 10
	if errors.Is(err, errors.ErrUnsupported) {
		err = fs.ErrNotExist
	}
	return entries, err
}

// Quote makes text one word of bash. Text with a NUL, which no argument or path
// can hold, gives "".
func Quote(text string) string {
	quoted, _ := syntax.Quote(text, syntax.LangBash)
	return quoted
}

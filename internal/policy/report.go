package policy

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

const (
	maxReported = 500 // mistakes in one run
	excerptSide = 70  // characters of a long line on each side of a mistake
)

// advice is an error that comes with a suggestion. The suggestion is made
// only for a mistake that is shown, since it may search many names.
type advice struct {
	problem string
	hint    func() string
}

func (a *advice) Error() string { return a.problem }

// advise makes an error with a suggestion.
func advise(hint, format string, args ...any) error {
	return &advice{fmt.Sprintf(format, args...), func() string { return hint }}
}

// unknown is the error for a word that is none of the known ones.
func unknown(what, word string, known []string) error {
	return &advice{fmt.Sprintf("unknown %s %q", what, word), func() string { return Suggest(word, known) }}
}

// Suggest names the known word that word may be a slip for, or else lists them.
func Suggest(word string, known []string) string {
	if near := nearest(word, known); near != "" {
		return fmt.Sprintf("did you mean %q?", near)
	}
	switch shown := 20; {
	case len(known) == 0:
		return "none is defined"
	case len(known) > shown:
		return "use one of " + strings.Join(known[:shown], ", ") + ", ..."
	}
	return "use one of " + strings.Join(known, ", ")
}

// nearest returns the known word that word may be a slip for, or "".
func nearest(word string, known []string) (near string) {
	word = strings.ToLower(word)
	least, budget := 2+len(word)/4, 300_000 // in pairs of letters
	for _, candidate := range known {
		if budget -= (len(word) + 5) * (len(candidate) + 5); budget < 0 {
			break
		}
		lower := strings.ToLower(candidate)
		distance := levenshtein.ComputeDistance(word, lower)
		if distance == 2 && sameLetters(word, lower) {
			distance = 1 // two letters changed places
		}
		if distance < least {
			near, least = candidate, distance
		}
	}
	return near
}

func sameLetters(a, b string) bool {
	return slices.Equal(slices.Sorted(slices.Values([]byte(a))), slices.Sorted(slices.Values([]byte(b))))
}

// report records a mistake at a node.
func (l *loader) report(at *node, hint, format string, args ...any) {
	l.reportError(at, advise(hint, format, args...))
}

// reportError records err, if there is one, as a mistake at a node.
func (l *loader) reportError(at *node, err error) {
	if err == nil {
		return
	}
	l.mistakes++
	if l.mistakes > maxReported {
		return
	}
	d := at.diagnostic(err.Error(), "")
	if a, ok := errors.AsType[*advice](err); ok {
		d.Suggestion = a.hint()
	}
	if l.mistakes == maxReported {
		d.Suggestion = "there are too many mistakes to show more"
	}
	l.diagnostics = append(l.diagnostics, d)
}

// sorted puts mistakes in the order of the source. One that was reached twice,
// through an alias or an inheriting rule, is kept once.
func (ds Diagnostics) sorted() Diagnostics {
	slices.SortStableFunc(ds, func(a, b Diagnostic) int {
		return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line, a.Column-b.Column, cmp.Compare(a.Message, b.Message))
	})
	return slices.Compact(ds)
}

// diagnostic underlines a node in its line.
func (n *node) diagnostic(message, suggestion string) Diagnostic {
	line := n.source.lineRunes(n.line)
	column := min(n.column-1, len(line))
	before := string(line[max(0, column-excerptSide):column])
	rest := string(line[column:min(len(line), column+2*excerptSide)])
	_, length := utf8.DecodeRuneInString(rest)
	if at := strings.Index(rest, n.text); n.kind == scalar && (at == 0 || at == 1) {
		length = len(n.text) + 2*at // with its quotes
	}
	return Diagnostic{
		Position: n.position(), Message: message, Suggestion: suggestion,
		Source: before + rest, Start: len(before), End: len(before) + length,
	}
}

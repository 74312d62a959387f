package shell

import (
	"iter"
	"strings"
	"unicode/utf8"
)

// A value that cannot be known is one private-use rune, so that it passes
// through quoting, splitting and assignment like any other text. The rune's
// offset from firstMark says where the value came from.
const (
	firstMark  = 0xF0000
	markPrefix = "\xf3\xb0" // the bytes that the first maxSources marks share
	maxSources = 1 << 12
	unknown    = string(rune(firstMark))
	// globMark, at the start of a word, says that the rest is a pattern which
	// a program such as find would turn into paths.
	globMark = string(rune(firstMark + maxSources))
)

// source is the origin of an unknown value.
type source struct {
	command *Command // that printed it
	content string   // of the process substitution that it names
	// branches gives the value, if it is the name of the current branch.
	branches func() []string
}

// Known reports whether all of text could be worked out.
func Known(text string) bool {
	return !strings.Contains(text, markPrefix)
}

// Display shows each unknown part of text as an ellipsis.
func Display(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == firstMark+maxSources:
			return -1
		case r >= firstMark && r < firstMark+maxSources:
			return '…'
		}
		return r
	}, text)
}

// mark returns an unknown value that remembers its source.
func (w *walker) mark(from source) string {
	if w.sources == nil {
		w.sources = new(make([]source, 1, 4))
	}
	if len(*w.sources) == maxSources {
		return unknown
	}
	*w.sources = append(*w.sources, from)
	return string(rune(firstMark + len(*w.sources) - 1))
}

// sourcesIn yields each mark in text with its source.
func sourcesIn(sources *[]source, text string) iter.Seq2[rune, source] {
	return func(yield func(rune, source) bool) {
		if sources == nil || Known(text) {
			return
		}
		for _, r := range text {
			if i := int(r - firstMark); i > 0 && i < len(*sources) && !yield(r, (*sources)[i]) {
				return
			}
		}
	}
}

// contents returns what a program would read from the named file, if the
// command itself supplies that.
func (w *walker) contents(name string) (string, bool) {
	if name == "-" || name == "/dev/stdin" || name == "/dev/fd/0" {
		return w.input(), true
	}
	if utf8.RuneCountInString(name) == 1 {
		for _, from := range sourcesIn(w.sources, name) {
			return from.content, from.command == nil
		}
	}
	return "", false
}

func (w *walker) input() string {
	if w.stdin == nil {
		return unknown
	}
	return *w.stdin
}

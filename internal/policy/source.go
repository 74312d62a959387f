package policy

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	xunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"gopkg.in/yaml.v3"
)

// source is the text of one file of a policy.
type source struct {
	name  string
	text  string
	lines []string       // split on the first mistake
	runes map[int][]rune // of the lines with mistakes, of which a long one may have many
}

// lineBreaks are those that the YAML parser counts.
var lineBreaks = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u0085", "\n", "\u2028", "\n", "\u2029", "\n")

func (s *source) line(number int) string {
	if s.lines == nil {
		s.lines = strings.Split(lineBreaks.Replace(s.text), "\n")
	}
	if number < 1 || number > len(s.lines) {
		return ""
	}
	return s.lines[number-1]
}

func (s *source) lineRunes(number int) []rune {
	if s.runes == nil {
		s.runes = map[int][]rune{}
	}
	if s.runes[number] == nil {
		s.runes[number] = []rune(s.line(number))
	}
	return s.runes[number]
}

// at returns a node that only marks a byte offset.
func (s *source) at(offset int) *node {
	before := lineBreaks.Replace(s.text[:offset])
	last := before[strings.LastIndexByte(before, '\n')+1:]
	return &node{source: s, line: strings.Count(before, "\n") + 1, column: utf8.RuneCountInString(last) + 1}
}

// parse returns a file's top mapping, or nil after reporting why it has none.
func (l *loader) parse(name string, data []byte) *node {
	src := &source{name: name}
	if l.size += len(data); l.size > maxSize {
		l.report(src.at(0), "", "the policy is larger than %d MiB", maxSize>>20)
		return nil
	}
	data, _, err := transform.Bytes(xunicode.BOMOverride(encoding.Nop.NewDecoder()), data)
	if err != nil {
		l.report(src.at(0), "save the file as UTF-8", "%v", err)
		return nil
	}
	src.text = string(data)
	if !l.checkCharacters(src) {
		return nil
	}
	if l.values += estimateValues(src.text); l.values > maxValues {
		l.report(src.at(0), "use globs in place of long lists", "the policy has more than %d keys and values", maxValues)
		return nil
	}

	var root *node
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			l.reportSyntax(src, err)
			return nil
		}
		next := l.resolve(src, document.Content[0])
		switch {
		case next == nil:
			return nil
		case next.kind == null:
		case root != nil:
			l.report(next, "remove the --- line above it", "a policy is one YAML document, and a second one starts here")
		default:
			root = next
		}
	}
	if root == nil {
		l.report(src.at(0), "start with 'version: 1', or remove the file and run 'perimeter init'", "the policy is empty: it has no version")
		return nil
	}
	if !l.expect(root, mapping) {
		return nil
	}
	l.resolved += root.size
	return root
}

// checkCharacters gives a place to the faults that the YAML parser reports without one.
func (l *loader) checkCharacters(src *source) bool {
	for i, r := range src.text {
		switch {
		case r == utf8.RuneError && !strings.HasPrefix(src.text[i:], string(utf8.RuneError)):
			l.report(src.at(i), "save the file as UTF-8", "byte %#x is not UTF-8", src.text[i])
		case unicode.IsControl(r) && !strings.ContainsRune("\t\r\n\u0085", r):
			l.report(src.at(i), "remove it, or save the file as UTF-8", "control character %U is not allowed in YAML", r)
		default:
			continue
		}
		return false
	}
	return true
}

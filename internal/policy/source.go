package policy

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	xunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"gopkg.in/yaml.v3"
)

// The limits on one policy file. The parser takes some hundred bytes for each
// value, however short it is.
const (
	maxFileSize = 4 << 20
	maxValues   = 150_000
)

// source is the text of one file of a policy.
type source struct {
	name  string
	text  string
	lines []string // split on the first mistake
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

// at returns a node that only marks a byte offset.
func (s *source) at(offset int) *node {
	before := lineBreaks.Replace(s.text[:offset])
	last := before[strings.LastIndexByte(before, '\n')+1:]
	return &node{source: s, line: strings.Count(before, "\n") + 1, column: utf8.RuneCountInString(last) + 1}
}

// parse returns a file's top mapping, or nil after reporting why it has none.
func (l *loader) parse(name string, data []byte) *node {
	src := &source{name: name}
	if len(data) > maxFileSize {
		l.report(src.at(0), "", "the file is larger than %d MiB", maxFileSize>>20)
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
	values := 0
	for _, before := range []string{",", ": ", "- "} {
		values += strings.Count(src.text, before)
	}
	if values > maxValues {
		l.report(src.at(0), "use globs in place of long lists", "the file has more than %d values", maxValues)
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

// A syntaxHint is a usual cause of a syntax error, by the look of a line. The
// group in look that matches is the place.
type syntaxHint struct{ look, hint string }

// colonHints make a key into text, so that the error may come only at the next key.
var colonHints = []syntaxHint{
	{`^[^'"#]*?:([\x{a0}\x{3000}])`, "put a plain space after the colon: this is a no-break or wide one"},
	{`^ *[\w-]+(：)`, "use a plain colon and a space"},
	{`^ *[\w-]+(:)[^ ]`, "put a space after the colon"},
}

var syntaxHints = []syntaxHint{
	{`^ *(\t)`, "indent with spaces: YAML does not allow tabs"},
	{`^ *([\x{a0}\x{3000}])`, "indent with plain spaces: this is a no-break or wide one"},
	{"^(```)", "remove the Markdown fence"},
	{`^(<{7}|={7}|>{7})`, "resolve the merge conflict"},
	{"^[^'\"#]*(?:[\\[,] *|[:-] +)([*`@%])", "put quotes around a value that starts with this character"},
	{`^[^'"#]*\[[^'"#]*\$(\{)`, "inside [ ], put quotes around a value that holds { or }"},
	{`^[^'"#]*\[[^'"#]*[^ ,\['"#]([{\[?])`, "inside [ ], put quotes around a value that holds this character"},
	{`^[^'"#{\[]*: +[^'"#{\[][^#]*?(:)(?: |$)`, "put quotes around a value that holds a colon and a space"},
	{`^[^'#]*"[^"]*(\\)[^"\\nt]`, "use single quotes around a value that holds a backslash"},
	{`^[^#\[]*(\[)[^\]]*$`, "close this [ with ]"},
	{`^[^#{]*(\{)[^}]*$`, "close this { with }"},
	{`^[^#"']*(?:(")[^"]*|(')[^']*)$`, "close this quote"},
}

// reportSyntax places a parser's error. The parser names no column, and its
// line is often that of the enclosing block, so the line is found anew.
func (l *loader) reportSyntax(src *source, err error) {
	number, problem := splitSyntaxError(err)
	number = src.faultyLine(number, problem)
	above := number - 1
	for above > 1 && strings.HasPrefix(strings.TrimSpace(src.line(above))+"#", "#") {
		above--
	}
	hinted := func(number int, hints ...syntaxHint) bool {
		line := src.line(number)
		for _, h := range hints {
			if match := regexp.MustCompile(h.look).FindStringSubmatchIndex(line); match != nil {
				column := utf8.RuneCountInString(line[:max(match[2], match[len(match)-2])]) + 1
				l.report(&node{source: src, line: number, column: column}, h.hint, "not valid YAML: %s", problem)
				return true
			}
		}
		return false
	}
	if !hinted(number, slices.Concat(syntaxHints, colonHints)...) && !hinted(above, colonHints...) {
		hinted(number, syntaxHint{`^ *()`, "check the indentation, brackets and quotes here and on the line above"})
	}
}

func splitSyntaxError(err error) (line int, problem string) {
	problem = strings.TrimPrefix(err.Error(), "yaml: ")
	if _, err := fmt.Sscanf(problem, "line %d:", &line); err == nil {
		problem = strings.TrimPrefix(problem, "line "+strconv.Itoa(line)+": ")
	}
	return max(line, 1), problem
}

// faultyLine returns the first line, from the given one, at which the text so
// far has the same problem. It gives up once it has parsed maxFileSize bytes.
func (s *source) faultyLine(from int, problem string) int {
	s.line(from)
	for number, spent := from, 0; number <= len(s.lines) && spent < maxFileSize; number++ {
		text := strings.Join(s.lines[:number], "\n")
		spent += len(text)
		if err := yaml.Unmarshal([]byte(text), new(yaml.Node)); err != nil {
			if _, found := splitSyntaxError(err); found == problem {
				return number
			}
		}
	}
	return from
}

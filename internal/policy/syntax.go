package policy

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"gopkg.in/yaml.v3"
)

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
// far has the same problem. It gives up once it has parsed 1 MiB.
func (s *source) faultyLine(from int, problem string) int {
	s.line(from)
	for number, spent := from, 0; number <= len(s.lines) && spent < 1<<20; number++ {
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

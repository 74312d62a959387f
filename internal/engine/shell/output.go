package shell

import (
	"path"
	"strings"

	"mvdan.cc/sh/v3/expand"
)

// Output says what a program prints, where that follows from its arguments.
// It matters when the output becomes a script, a path or more arguments.
type Output uint8

const (
	printsUnknown  Output = iota
	printsNothing         // or nothing that matters
	printsInput           // its standard input, or some of it
	printsMatches         // as grep does
	printsOperands        // one to a line
	printsWords           // as echo does
	printsFormat          // as printf does
	printsDir             // the working directory
	printsParents
	printsNames
	printsPaths // its operands, made absolute
	printsTemp  // a new path in the temporary folder
)

// print adds what c would print to the output that is being captured.
func (w *walker) print(c *Command) {
	if c.program.Prints == printsFormat {
		if name, ok := c.value("-v"); ok {
			w.setString(name, w.printf(texts(wordsOf(c.operands()))))
			return
		}
	}
	if w.stdout != nil {
		w.emit(w.output(c))
	}
}

func (w *walker) emit(text string) {
	if w.stdout != nil && w.spend(len(text)/bytesPerStep) {
		w.stdout.WriteString(text)
	}
}

func (w *walker) output(c *Command) string {
	switch operands := c.operands(); c.program.Prints {
	case printsNothing:
		return ""
	case printsInput:
		if text, ok := w.passedOn(operands); ok {
			return text
		}
	case printsMatches:
		if len(operands) == 1 && c.has("-v") {
			w.emit(without(w.input(), operands[0].text))
		}
	case printsOperands:
		if len(operands) > 0 && !c.has("-l") {
			return lines(operands, func(s string) string { return s })
		}
	case printsWords:
		return echo(texts(c.argv[1:]))
	case printsFormat:
		return w.printf(texts(wordsOf(operands)))
	case printsDir:
		return w.dir + "\n"
	case printsParents:
		return lines(operands, keepUnknown(path.Dir))
	case printsNames:
		return lines(operands[:min(1, len(operands))], path.Base)
	case printsPaths:
		return lines(operands, func(s string) string { return Join(w.dir, s) })
	case printsTemp:
		if len(operands) == 0 && !c.has("-p") {
			return "/tmp/" + unknown + "\n"
		}
	case printsUnknown:
	}
	return w.mark(source{command: c}) + "\n"
}

// passedOn returns the input of a filter, if the command supplies it.
func (w *walker) passedOn(operands []Operand) (string, bool) {
	for _, operand := range operands {
		if operand.role != roleWrite {
			return w.contents(operand.text)
		}
	}
	return w.contents("-")
}

// without returns the lines that grep -v is sure to pass on. A pattern for
// files stays only if it picks them by more than their ending.
func without(input, pattern string) string {
	if !Known(pattern) || strings.ContainsAny(pattern, `\^$*+?|[(`) {
		return ""
	}
	var out strings.Builder
	for line := range strings.Lines(input) {
		if Known(line) && !strings.Contains(strings.ToLower(line), strings.ToLower(pattern)) && path.Base(line)[0] != '*' {
			out.WriteString(line)
		}
	}
	return out.String()
}

func keepUnknown(change func(string) string) func(string) string {
	return func(s string) string {
		if !Known(s) {
			return unknown
		}
		return change(s)
	}
}

func lines(operands []Operand, change func(string) string) string {
	var out strings.Builder
	for _, operand := range operands {
		out.WriteString(change(operand.text) + "\n")
	}
	return out.String()
}

func echo(args []string) string {
	escapes := false
	for len(args) > 0 && len(args[0]) > 1 && args[0][0] == '-' && strings.Trim(args[0][1:], "neE") == "" {
		escapes = escapes || strings.Contains(args[0], "e")
		args = args[1:]
	}
	text := strings.Join(args, " ")
	if escapes {
		text, _, _ = expand.Format(nil, text, nil)
	}
	return text + "\n"
}

func (w *walker) printf(args []string) string {
	if len(args) == 0 {
		return ""
	}
	var out strings.Builder
	for format, args := args[0], args[1:]; ; {
		text, used, err := expand.Format(nil, format, args)
		if err != nil || !w.spend(1+len(text)/bytesPerStep) {
			return unknown
		}
		// xargs -0 reads what is split by NUL, and words cannot hold one.
		out.WriteString(strings.ReplaceAll(text, "\x00", "\n"))
		if args = args[min(used, len(args)):]; used == 0 || len(args) == 0 {
			return out.String()
		}
	}
}

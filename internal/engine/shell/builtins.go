package shell

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
)

// dotGlob is the variable that holds the shell option of that name.
const dotGlob = "shopt dotglob"

// builtin follows a command that changes the shell's own state, and reports
// whether c is one.
func (w *walker) builtin(c *Command) bool {
	if c.Name != c.argv[0].text {
		return false
	}
	switch operands := c.operands(); c.Name {
	case "cd", "pushd", "popd":
		w.changeDir(c.Name, operands)
	case "read":
		w.read(c)
	case "mapfile", "readarray":
		name := "MAPFILE"
		if len(operands) > 0 {
			name = operands[0].text
		}
		w.set(name, list(strings.Split(strings.TrimSuffix(w.input(), "\n"), "\n")))
	case "unset":
		for _, name := range operands {
			w.set(name.text, expand.Variable{})
			w.bind(functionPrefix+name.text, variable{})
		}
	case "set":
		if c.ended || len(operands) > 0 {
			w.params = slices.Concat([]string{unknown}, texts(wordsOf(operands)))
		}
	case "shift":
		w.shift(operands)
	case "shopt":
		if c.has("-s") && c.Mentions("dotglob") {
			w.setString(dotGlob, "on")
		}
	case "trap":
		if len(operands) > 1 {
			w.childShell(operands[0].word, w.params)
		}
	default:
		return false
	}
	return true
}

func (w *walker) changeDir(name string, operands []Operand) {
	target := w.Get("HOME").String()
	if len(operands) > 0 {
		target = operands[0].text
	}
	switch top := len(w.dirStack) - 1; {
	case name == "cd" && target == "-":
		target = w.Get("OLDPWD").String()
	case name == "cd":
	case name == "pushd" && len(operands) > 0:
		w.dirStack = append(slices.Clip(w.dirStack[max(0, top-MaxDepth):]), w.dir)
	case top < 0:
		target = unknown
	case name == "popd":
		target, w.dirStack = w.dirStack[top], w.dirStack[:top]
	default:
		target, w.dirStack = w.dirStack[top], append(slices.Clip(w.dirStack[:top]), w.dir)
	}
	w.oldDir, w.dir = w.dir, Join(w.dir, target)
	w.spend(len(w.dir) / bytesPerStep)
}

// read assigns the next line of standard input.
func (w *walker) read(c *Command) {
	line, rest, _ := strings.Cut(w.input(), "\n")
	if w.stdin != nil {
		*w.stdin = rest
	}
	if line == "" {
		line = unknown
	}
	w.spend(len(line) / bytesPerStep)
	cfg := &expand.Config{Env: w}
	if array, ok := c.value("-a"); ok {
		w.set(array, list(expand.ReadFields(cfg, line, -1, c.has("-r"))))
		return
	}
	names := texts(wordsOf(c.operands()))
	if len(names) == 0 {
		names = []string{"REPLY"}
	}
	fields := expand.ReadFields(cfg, line, len(names), c.has("-r"))
	for i, name := range names {
		switch {
		case i < len(fields):
			w.setString(name, fields[i])
		case Known(line):
			w.setString(name, "")
		default:
			w.setString(name, line)
		}
	}
}

func (w *walker) shift(operands []Operand) {
	count := 1
	if len(operands) > 0 {
		count, _ = strconv.Atoi(operands[0].text)
	}
	if count > 0 && count < len(w.params) && w.spend(len(w.params)/4) {
		w.params = slices.Concat(w.params[:1], w.params[1+count:])
	}
}

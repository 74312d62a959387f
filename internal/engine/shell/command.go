package shell

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// Command is one run of a program.
type Command struct {
	Arguments
	Name string // the program's own name, without its directory
	Dir  string // where it works, after options such as -C

	argv     []word
	rest     []word   // the words that belong to what it runs
	parent   *Program // if program describes a subcommand
	startDir string
	position Position
	before   []*Command // the earlier top-level steps
	wrapped  *Command   // that this one runs
	stdin    string
	sources  **[]source
}

// Path returns the cleaned path by which the program is named, or "" if it is
// looked up on PATH.
func (c *Command) Path() string {
	if !strings.Contains(c.argv[0].text, "/") {
		return ""
	}
	return Join(c.startDir, c.argv[0].text)
}

// String returns the command's words after expansion.
func (c *Command) String() string {
	return Display(joined(c.argv).text)
}

// Mentions reports whether text is one of the command's words.
func (c *Command) Mentions(text string) bool {
	return slices.ContainsFunc(c.argv, func(w word) bool { return w.text == text })
}

// AllArguments returns the arguments with those that a wrapper or interpreter
// passes on, which a pattern for the whole line may name too.
func (c *Command) AllArguments() *Arguments {
	if len(c.rest) == 0 {
		return &c.Arguments
	}
	all := &Arguments{Options: slices.Clip(c.Options), Operands: slices.Clip(c.Operands), program: &unlisted}
	all.take(c.rest, nil)
	return all
}

// ParseLike sorts words as this command's program would sort its arguments,
// so that the two can be compared whatever their spelling.
func (c *Command) ParseLike(words []string) *Arguments {
	like := &Arguments{program: c.program}
	if c.parent != nil {
		like.program = &Program{Options: strings.TrimSpace(c.program.Options + " " + c.parent.Options), Operands: c.program.Operands}
	}
	args := make([]word, len(words))
	for i, text := range words {
		args[i].text = text
	}
	like.take(args, nil)
	return like
}

// FedBy reports whether part of text, one of the command's arguments, was
// printed by a command that match accepts, directly or through a pipeline.
func (c *Command) FedBy(text string, match func(*Command) bool) bool {
	seen := map[rune]bool{}
	for queue := []string{text}; len(queue) > 0; queue = queue[1:] {
		for mark, from := range sourcesIn(*c.sources, queue[0]) {
			switch {
			case seen[mark]:
			case from.command == nil:
				queue = append(queue, from.content)
			case match(from.command):
				return true
			default:
				queue = append(queue, from.command.stdin)
			}
			seen[mark] = true
		}
	}
	return false
}

// addStatements gives patterns each SQL statement as one more operand, in upper
// case and with single spaces.
func (c *Command) addStatements(sql word) {
	for statement := range strings.SplitSeq(strings.ToUpper(sql.text), ";") {
		var words []string
		for line := range strings.Lines(statement) {
			code, _, _ := strings.Cut(line, "--")
			words = append(words, strings.Fields(code)...)
		}
		if len(words) > 0 {
			c.Operands = append(c.Operands, Operand{word: word{strings.Join(words, " "), sql.span}})
		}
	}
}

// newCommand sorts argv by the table's entry for its program.
func (w *walker) newCommand(argv []word) *Command {
	c := &Command{
		Name: programName(argv[0].text), Dir: w.dir, startDir: w.dir,
		argv: argv, position: w.position, stdin: w.input(), sources: &w.sources,
	}
	if sub, ok := strings.CutPrefix(c.Name, "git-"); ok {
		c.Name, c.argv = "git", slices.Concat([]word{{"git", argv[0].span}, {sub, argv[0].span}}, argv[1:])
	}
	words := c.argv[1:]
	if hasAlternative(tarNames, c.Name) && len(words) > 0 && !strings.HasPrefix(words[0].text, "-") { // as in tar czf
		words = slices.Concat([]word{{"-" + words[0].text, words[0].span}}, words[1:])
	}
	// python3.12 is described as python is.
	if c.program = w.lookup(c.Name); c.program == nil {
		c.program = cmp.Or(w.lookup(unversioned(c.Name)), &unlisted)
	}
	c.Operands = make([]Operand, 0, len(words))
	for name := c.Name; len(words) > 0; {
		var sub *Program
		words = c.take(words, func(operand word) bool {
			if c.awaitsOperand() && (len(w.Programs) > 0 || strings.HasPrefix(c.program.Operands, subcommandForm)) {
				sub = w.lookup(name + " " + operand.text)
			}
			return sub != nil || endsOptions(c.nextRole())
		})
		if sub == nil {
			break
		}
		name += " " + words[0].text
		c.Operands = append(c.Operands, Operand{word: words[0]})
		c.parent, c.program, words = c.program, sub, words[1:]
		c.ownOptions, c.ownOperands, c.ended = len(c.Options), len(c.Operands), false
	}
	c.rest = words
	c.assignRoles(c.form())
	return c
}

// awaitsOperand reports whether all the operands so far may be values of options.
func (a *Arguments) awaitsOperand() bool {
	const most = 8
	operands := a.operands()
	return len(operands) < most && !slices.ContainsFunc(operands, func(o Operand) bool { return o.After == "" })
}

// unversioned returns name without the digits at its end, or "" if it has none.
func unversioned(name string) string {
	if bare := strings.TrimRight(name, "0123456789."); bare != name {
		return bare
	}
	return ""
}

// programName drops a program's directory, its .exe, and the version that a
// package runner accepts after its name.
func programName(text string) string {
	name := text
	if strings.IndexByte(text, '/') >= 0 {
		name = path.Base(text)
	}
	if at := strings.IndexByte(name, '@'); at > 0 {
		return name[:at]
	}
	return strings.TrimSuffix(name, ".exe")
}

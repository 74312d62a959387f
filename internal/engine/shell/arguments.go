package shell

import (
	"slices"
	"strings"
)

// Option is one option of a command, under its first spelling in the table.
type Option struct {
	Name, Value string
	role        role
	span        Span
}

// Operand is an argument that is neither an option nor an option's value.
type Operand struct {
	word
	// After is the option just before it, if the table does not describe
	// that option: the operand may be its value.
	After    string
	afterEnd bool // of options: it follows "--"
	role     role
}

// Text returns the operand after expansion.
func (o Operand) Text() string { return strings.TrimPrefix(o.text, globMark) }

// Arguments is a command's words, sorted by what its program makes of them.
type Arguments struct {
	Options  []Option
	Operands []Operand
	program  *Program
	ended    bool // "--" was given
	// own is the first of the options and operands that program describes;
	// those before it belong to the parent of a subcommand.
	ownOptions, ownOperands int

	// The form last chosen, for which program and after how many options.
	chosenForm string
	formOf     *Program
	formAt     int
}

// take reads options and operands from words. It stops at an operand that ends
// the options, or for which stop reports true, and returns the words left.
func (a *Arguments) take(words []word, stop func(operand word) bool) []word {
	after := ""
	for len(words) > 0 {
		next := words[0]
		switch {
		case a.ended:
		case next.text == "--":
			a.ended, after, words = true, "", words[1:]
			continue
		case a.isOption(next.text):
			words = a.takeOption(next, words[1:])
			after = ""
			if last := a.Options[len(a.Options)-1]; last.role == "" && last.Value == "" && a.isOpen() {
				after = last.Name
			}
			continue
		}
		if stop != nil && stop(next) {
			return words
		}
		a.Operands = append(a.Operands, Operand{word: next, After: after, afterEnd: a.ended})
		after, words = "", words[1:]
		if a.isOpen() && strings.HasPrefix(next.text, "--") { // passed on, as in npm test -- --grep x
			after = next.text
		}
	}
	return nil
}

// isOpen reports whether the table leaves the program's arguments to a guess.
func (a *Arguments) isOpen() bool { return strings.Contains(a.program.Operands, roleAny) }

// customaryRole returns the role of the value of an option that the table
// does not describe.
func customaryRole(option string, otherwise role) role {
	switch {
	case hasAlternative(customaryText, option):
		return roleText
	case hasAlternative(customaryOutput, option):
		return roleWrite
	}
	return otherwise
}

func (a *Arguments) isOption(text string) bool {
	if len(text) > 1 && text[0] == '-' {
		// A sentence that starts with a dash is a list item in a message.
		return text[1] != ' '
	}
	// dd's if=FILE and a shell's +o lead their entries.
	if options := a.program.Options; options == "" || options[0] == '-' || text == "" {
		return false
	}
	name, _, valued := strings.Cut(text, "=")
	_, ok := findOption(a.program.Options, name)
	return ok && (valued || text[0] == '+')
}

// takeOption reads one word of options and their values, and returns the rest.
func (a *Arguments) takeOption(arg word, rest []word) []word {
	if len(arg.text) > 2 && !strings.ContainsFunc(arg.text[1:], func(r rune) bool { return r < '0' || r > '9' }) { // a count, as in head -20
		return a.add(optionSpec{name: arg.text}, word{span: arg.span}, false, rest)
	}
	options := a.program.Options
	name, value, attached := strings.Cut(arg.text, "=")
	long := strings.HasPrefix(name, "--")
	if spec, ok := findOption(options, name); ok && (long || len(name) > 2 || !attached || name[0] != '-') {
		return a.add(spec, word{value, arg.span}, attached, rest)
	}
	if positive, negated := strings.CutPrefix(name, "--no-"); negated {
		spec, ok := findOption(options, "--"+positive)
		if !ok {
			spec.name = "--" + positive
		}
		return a.add(optionSpec{name: spec.name}, word{"false", arg.span}, true, rest)
	}
	if long || a.program == &unlisted && !isCluster(arg.text) {
		spec := optionSpec{name: name, attached: true}
		if attached && a.isOpen() {
			spec.roles = customaryRole(name, roleAny)
		}
		return a.add(spec, word{value, arg.span}, attached, rest)
	}
	for i := 1; i < len(arg.text); i++ {
		name := shortOption(arg.text[i])
		spec, ok := findOption(options, name)
		if !ok {
			spec = optionSpec{name: name}
		}
		if spec.roles != "" {
			return a.add(spec, word{arg.text[i+1:], arg.span}, i+1 < len(arg.text), rest)
		}
		a.add(spec, word{span: arg.span}, false, nil)
	}
	return rest
}

// isCluster guesses whether a word such as -rf is short options, where
// -auto-approve is a long one with one dash.
func isCluster(text string) bool {
	return len(text) <= len("-xvzf") && !strings.ContainsAny(text[1:], "-=.")
}

// shortOption returns "-" and the letter, without allocating.
func shortOption(letter byte) string {
	const all = "-0-1-2-3-4-5-6-7-8-9" +
		"-A-B-C-D-E-F-G-H-I-J-K-L-M-N-O-P-Q-R-S-T-U-V-W-X-Y-Z" +
		"-a-b-c-d-e-f-g-h-i-j-k-l-m-n-o-p-q-r-s-t-u-v-w-x-y-z"
	if i := strings.IndexByte(all, letter); i > 0 {
		return all[i-1 : i+1]
	}
	return "-?"
}

// add records an option, taking from rest the values that are not attached.
func (a *Arguments) add(spec optionSpec, value word, attached bool, rest []word) []word {
	if spec.roles == "" || spec.attached {
		a.Options = append(a.Options, Option{spec.name, value.text, spec.roles, value.span})
		if spec.attached && !attached && len(rest) > 1 && rest[0].text == "" { // as in BSD's sed -i ''
			return rest[1:]
		}
		return rest
	}
	for r := range strings.SplitSeq(spec.roles, ",") {
		r, many := strings.CutSuffix(r, repeats)
		for more := true; more; more = many && len(rest) > 0 && !a.isOption(rest[0].text) {
			if !attached && len(rest) > 0 {
				value, rest = rest[0], rest[1:]
			}
			attached = false
			a.Options = append(a.Options, Option{spec.name, value.text, r, value.span})
		}
	}
	return rest
}

// Switched reports whether the option was given, and whether its last mention
// turns it on: --no-x and --x=false turn it off.
func (a *Arguments) Switched(name string) (given, on bool) {
	for _, option := range a.Options {
		if option.Name == name {
			given, on = true, !isFalse(option.Value)
		}
	}
	return given, on
}

// Follows reports whether the option, which the table does not describe, is
// followed by an operand that match accepts as its value.
func (a *Arguments) Follows(name string, match func(string) bool) bool {
	return slices.ContainsFunc(a.Operands, func(o Operand) bool { return o.After == name && match(o.text) })
}

// Ended reports whether "--" was given.
func (a *Arguments) Ended() bool { return a.ended }

func isFalse(value string) bool {
	switch strings.ToLower(value) {
	case "false", "no", "off", "none", "0":
		return true
	}
	return false
}

// has reports whether one of the program's own options is given and on.
func (a *Arguments) has(spellings ...string) bool {
	for _, spelling := range spellings {
		if value, ok := a.value(spelling); ok && value != "false" {
			return true
		}
	}
	return false
}

// value returns the last value of one of the program's own options.
func (a *Arguments) value(spelling string) (value string, ok bool) {
	own := a.Options[a.ownOptions:]
	if len(own) == 0 {
		return "", false
	}
	if spec, listed := findOption(a.program.Options, spelling); listed {
		spelling = spec.name
	}
	for _, option := range own {
		if option.Name == spelling {
			value, ok = option.Value, true
		}
	}
	return value, ok
}

// operands returns the program's own operands.
func (a *Arguments) operands() []Operand { return a.Operands[a.ownOperands:] }

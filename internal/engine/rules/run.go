package rules

import (
	"path"
	"slices"
	"strings"

	"github.com/perimeter/perimeter/internal/engine/shell"
)

// operandClasses are the words that stand for a kind of operand, anywhere
// among a command's operands.
var operandClasses = []string{"<remote>", "<outside>", "<here>"}

// runs returns the first of the patterns that a command matches.
func (t *trial) runs(patterns []Pattern, c *shell.Command) (Pattern, bool) {
	for _, pattern := range patterns {
		if pattern.mayName(c.Name) && t.isProgram(pattern.program(), c) && t.hasArguments(pattern, c) {
			return pattern, true
		}
	}
	return Pattern{}, false
}

// isProgram matches a name against any program so called, and a path against
// the end of the program's path.
func (t *trial) isProgram(name string, c *shell.Command) bool {
	slash := strings.LastIndexByte(name, '/')
	if !matchText(name[slash+1:], c.Name) {
		return false
	}
	if slash < 0 {
		return true
	}
	name = path.Clean(t.expand(name))
	return matchText(name, c.Path()) || !path.IsAbs(name) && matchText("*/"+name, c.Path())
}

func (t *trial) hasArguments(pattern Pattern, c *shell.Command) bool {
	rest := pattern.Text[len(pattern.program()):]
	if rest == "" {
		return true
	}
	// Most patterns that get this far name another subcommand.
	if first, _, _ := strings.Cut(rest[1:], " "); isPlainWord(first) && !c.Mentions(first) {
		return false
	}
	words, _ := splitWords(rest)
	var wanted, unwanted []string
	for _, word := range words {
		switch {
		case strings.HasPrefix(word, absent+"-"):
			unwanted = append(unwanted, word[len(absent):])
		case slices.Contains(operandClasses, word):
			if !t.hasClass(word, c) {
				return false
			}
		default:
			wanted = append(wanted, word)
		}
	}
	have, want := c.AllArguments(), c.ParseLike(wanted)
	given := func(option shell.Option) bool { return hasOption(have, option) }
	return !slices.ContainsFunc(c.ParseLike(unwanted).Options, given) &&
		!slices.ContainsFunc(want.Options, func(option shell.Option) bool { return !given(option) }) &&
		(!want.Ended() || have.Ended()) &&
		t.hasOperands(want.Operands, have, c)
}

func isPlainWord(word string) bool {
	for i := range len(word) {
		if b := word[i]; (b < 'a' || b > 'z') && (b < '0' || b > '9') && (i == 0 || b != '-' && b != '_' && b != ':') {
			return false
		}
	}
	return word != ""
}

func hasOption(have *shell.Arguments, want shell.Option) bool {
	if want.Value == "" {
		_, on := have.Switched(want.Name)
		return on
	}
	return slices.ContainsFunc(have.Options, func(option shell.Option) bool {
		return option.Name == want.Name && matchText(want.Value, option.Value)
	}) || have.Follows(want.Name, func(value string) bool { return matchText(want.Value, value) })
}

// hasOperands matches the leading operands in order. It passes over any that
// may be an option's value, and over all after "...".
func (t *trial) hasOperands(want []shell.Operand, args *shell.Arguments, c *shell.Command) bool {
	have, skipping := args.Operands, false
	for _, operand := range want {
		if operand.Text() == anyOperands {
			skipping = true
			continue
		}
		// "--context prod" may be an option and its value, which match anywhere.
		if operand.After != "" && hasOption(args, shell.Option{Name: operand.After, Value: operand.Text()}) {
			continue
		}
		for ; len(have) == 0 || !t.isOperand(operand.Text(), have[0].Text(), c); have = have[1:] {
			if len(have) == 0 || !skipping && have[0].After == "" {
				return false
			}
		}
		have, skipping = have[1:], false
	}
	return true
}

func (t *trial) isOperand(word, operand string, c *shell.Command) bool {
	if inner, ok := strings.CutPrefix(word, fedBy); ok {
		source := []Pattern{{strings.TrimSuffix(inner, ")")}}
		return c.FedBy(operand, func(from *shell.Command) bool {
			_, matched := t.runs(source, from)
			return matched
		})
	}
	if matchText(word, operand) {
		return true
	}
	if !strings.ContainsAny(word, "/~$") || word[0] == '*' {
		return false
	}
	if word = t.expand(word); path.IsAbs(word) {
		operand = shell.Join(c.Dir, operand)
	}
	return word != "" && matchText(path.Clean(word), path.Clean(operand))
}

func (t *trial) hasClass(class string, c *shell.Command) bool {
	if class == "<here>" {
		return t.isCheckout(c.Dir)
	}
	return slices.ContainsFunc(c.Operands, func(operand shell.Operand) bool {
		if class == "<outside>" {
			name := shell.Join(c.Dir, operand.Text())
			if c.Name == "find" { // it works on what is below its operands
				name += "/*"
			}
			return t.isOutside(name)
		}
		host, _, remote := strings.Cut(operand.Text(), ":")
		return remote && host != "" && !strings.Contains(host, "/")
	})
}

// isCheckout reports whether dir is in the guarded checkout, and not in
// another one below it.
func (t *trial) isCheckout(dir string) bool {
	dir, root := t.resolve(dir), t.resolve(t.Root)
	return within(dir, root) && len(shell.Checkout(t.World, dir)) <= len(root)
}

// isOutside reports whether a path is known to lie neither below the checkout
// nor below a folder for temporary files.
func (t *trial) isOutside(name string) bool {
	if !path.IsAbs(name) {
		return false
	}
	name = t.resolveParent(name)
	if root := t.resolve(t.Root); within(root, name) || within(name, root) {
		return within(root, name)
	}
	return !slices.ContainsFunc([]string{"/tmp", "/var/tmp", "/var/folders", t.World.Getenv("TMPDIR")}, func(temp string) bool {
		return temp != "" && within(path.Dir(name), t.resolve(temp))
	})
}

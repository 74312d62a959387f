package policy

import (
	"slices"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"
	"mvdan.cc/sh/v3/syntax"

	"github.com/perimeter/perimeter/internal/engine/harness"
)

// checkName checks a name that becomes a reason code or a file's name.
func checkName(name string) error {
	const longest = 100
	for i, r := range name {
		if !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) && r != '_' && (i == 0 || r != '-' && r != '.') {
			return advise("use letters and digits, with - _ or . between them", "the name %q cannot have %q there", name, r)
		}
	}
	if name == "" || len(name) > longest {
		return advise("", "a name has 1 to %d bytes", longest)
	}
	return nil
}

func checkVariable(name string) error {
	if !syntax.ValidName(name) {
		return advise("write only the name, in letters, digits and _", "%q is not a variable's name", name)
	}
	return nil
}

func checkHarness(name string) error {
	if !slices.Contains(harness.Names[:], name) {
		return unknown("harness", name, harness.Names[:])
	}
	return nil
}

func checkProgramNames(names string) error {
	if strings.TrimSpace(names) == "" {
		return advise("", "a program needs a name")
	}
	return nil
}

func checkToolName(name string) error {
	if owner, tool, found := strings.Cut(name, "/"); found && tool != "" {
		return checkHarness(owner)
	}
	if name == "" || strings.HasSuffix(name, "/") {
		return advise("write NAME or HARNESS/NAME", "a tool needs a name")
	}
	return nil
}

// checkTyping finds the slips that leave a pattern valid and never matching.
func checkTyping(pattern string) error {
	if tool, _, found := strings.Cut(pattern, "("); found && slices.Contains([]string{"Bash", "Read", "Edit", "Write"}, tool) {
		return advise("write only the command or path, such as 'git push' or .env", "%q is in the notation of Claude's permissions", pattern)
	}
	for _, r := range pattern {
		switch {
		case strings.ContainsRune("“”‘’", r):
			return advise("use plain quotes, or none", "%q holds a typographic quote", pattern)
		case r > unicode.MaxASCII && unicode.IsSpace(r), r == '\u200b', r == '\ufeff':
			return advise("type the pattern again with plain spaces", "%q holds the invisible character %U", pattern, r)
		}
	}
	for word := range strings.FieldsSeq(pattern) {
		switch {
		case strings.HasPrefix(word, "–"), strings.HasPrefix(word, "—"):
			return advise("write an option with - or --", "%q holds a typographic dash", pattern)
		case strings.HasSuffix(word, ",") && !strings.ContainsAny(pattern, `"'`), strings.ContainsAny(word, "，、"):
			return advise("write a list as [one, two]", "%q is one pattern with a comma in it", pattern)
		}
	}
	return nil
}

func checkGlob(glob string) error {
	if err := checkCost(glob); err != nil {
		return err
	}
	if !doublestar.ValidatePattern(glob) {
		return advise(`close each [ and {, or put \ before it`, "%q is not a valid glob, so it can never match", glob)
	}
	if strings.HasPrefix(glob, "!") {
		return advise("list it under 'except', without the !", "%q can never match: a pattern cannot be negated", glob)
	}
	if _, after, _ := strings.Cut(glob, `\`); after != "" && (after[0] == '.' || syntax.ValidName("_"+after[:1])) {
		return advise("write a glob, with / between folders", "%q looks like a regular expression or a Windows path", glob)
	}
	return checkTyping(glob)
}

// templateForm is text with variables.
var templateForm = form[string]{text.schema, func(l *loader, n *node) string {
	return checked(func(template string) error { return l.checkTemplate(template) }).read(l, n)
}}

// checkTemplate takes a name in lower case for one of the policy's own, so
// that a slip in it does not silently expand to nothing.
func (l *loader) checkTemplate(template string) error {
	names, err := variablesIn(template)
	for _, name := range names {
		if name == strings.ToLower(name) && !l.isVariable[name] {
			return unknown("variable", name, l.variables)
		}
	}
	return err
}

// variablesIn returns the names that a template uses.
func variablesIn(template string) (names []string, _ error) {
	open := false
	for rest := template; rest != ""; rest = rest[1:] {
		if rest[0] == '}' {
			open = false
		}
		if rest[0] != '$' {
			continue
		}
		after, braced := strings.CutPrefix(rest[1:], "{")
		tail := strings.TrimLeftFunc(after, func(r rune) bool { return syntax.ValidName("_" + string(r)) })
		name := after[:len(after)-len(tail)]
		switch {
		case braced && open:
			return nil, advise("name the inner part under vars", "%q has one ${ inside another", template)
		case !syntax.ValidName(name), braced && !strings.HasPrefix(tail, "}") && !strings.HasPrefix(tail, ":-"):
			return nil, advise("write $name, ${name} or ${name:-default}", "%q has a $ that starts no variable", template)
		}
		names, open = append(names, name), open || braced
	}
	if open {
		return nil, advise("close it with }", "%q has a ${ that is not closed", template)
	}
	return names, nil
}

// shellForm is a command that will be run by a shell.
var shellForm = checked(func(command string) error {
	if _, err := syntax.NewParser().Parse(strings.NewReader(command), ""); err != nil {
		return advise("", "not a valid shell command: %v", err)
	}
	return nil
})

package shell

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Program says what a program does with its arguments.
//
// Options lists them, split by spaces. Each is its spellings, split by |, and
// then =ROLE if it takes a value (= alone for text, =ROLE,ROLE for two values,
// =ROLE... for all up to the next option) or [=] if a value may be attached:
//
//	-r|--recursive -e|--regexp= -f|--file=read --color[=]
//
// Operands lists forms, split by semicolons; the first that applies is used.
// A form gives each operand's role in order, with ... on the one that repeats
// and -- before the roles of the operands after "--". A form that starts with
// options and a colon applies only if they are given. The form "subcommand"
// applies if there is an entry for the program's name and its first operand:
//
//	-e|-f: read...; text read...
type Program struct {
	Names    string // alternatives, split by |
	Options  string
	Operands string
	Prints   Output
}

// role is what a program does with one argument.
type role = string

const (
	roleText    role = "text"
	roleAny     role = "any"    // read, if it names a file
	roleUpload  role = "upload" // text, or @FILE to read
	roleRead    role = "read"
	roleWrite   role = "write"
	roleEdit    role = "edit"    // read and written
	roleRemove  role = "remove"  // with all that is under it
	roleCopy    role = "copy"    // read, and written to the target
	rolePack    role = "pack"    // read, with all that is under it
	roleExclude role = "exclude" // a glob on what a copy or pack leaves out
	roleMove    role = "move"    // copied and removed
	roleTarget  role = "target"  // a file, or the directory to copy into
	roleSearch  role = "search"  // read, narrowed by the globs
	roleGlob    role = "glob"
	roleObject  role = "object" // a git revision, pathspec or rev:path that is read
	roleDir     role = "dir"    // where the program works
	rolePatch   role = "patch"

	roleCommand    role = "command"    // this and the rest run as a child
	roleBackground role = "background" // a command that is detached
	roleBuiltin    role = "builtin"    // a command in the same shell
	roleExec       role = "exec"       // a command that replaces the shell
	roleSplit      role = "split"      // a command in one word
	roleScript     role = "script"     // shell text for a child shell
	roleJob        role = "job"        // the same, among other operands and options
	roleEval       role = "eval"       // shell text for the same shell
	roleShellFile  role = "shell-file" // a script; standard input if there is none
	roleCode       role = "code"       // inline Python, JavaScript, Perl or Ruby
	roleCodeFile   role = "code-file"  // the same from a file or standard input
	roleParam      role = "param"      // an argument of the script
	roleSQL        role = "sql"        // statements, which may also come on standard input
)

var roles = []role{
	roleText, roleAny, roleUpload, roleRead, roleWrite, roleEdit, roleRemove, roleCopy, rolePack, roleExclude,
	roleMove, roleTarget, roleSearch, roleGlob, roleObject, roleDir, rolePatch, roleCommand, roleBackground, roleBuiltin,
	roleExec, roleSplit, roleScript, roleJob, roleEval, roleShellFile, roleCode, roleCodeFile, roleParam, roleSQL,
}

const (
	repeats        = "..."
	subcommandForm = "subcommand"
)

// endsOptions reports whether the words after an operand belong to it, and
// not to the program.
func endsOptions(r role) bool {
	switch r {
	case roleCommand, roleBackground, roleBuiltin, roleExec, roleScript, roleEval, roleShellFile, roleCodeFile:
		return true
	}
	return false
}

// Check reports the first mistake in the entry.
func (p *Program) Check() error {
	if slices.Contains(strings.Split(p.Names, "|"), "") {
		return errors.New("a program's name is empty")
	}
	for entry := range strings.FieldsSeq(p.Options) {
		option := parseOption(entry)
		if option.name == "" || option.name[0] != '-' && option.name[0] != '+' && option.roles == "" {
			return fmt.Errorf("%q is not an option: write -x|--long, and =ROLE if it takes a value", entry)
		}
		if err := checkRoles(strings.FieldsFunc(option.roles, func(r rune) bool { return r == ',' })); err != nil {
			return err
		}
	}
	for form := range strings.SplitSeq(p.Operands, ";") {
		guard, rest, guarded := strings.Cut(form, ":")
		if !guarded {
			guard, rest = "", form
		}
		for name := range strings.FieldsSeq(strings.ReplaceAll(guard, "|", " ")) {
			if _, ok := findOption(p.Options, name); !ok {
				return fmt.Errorf("a form depends on %s, which is not among the options", name)
			}
		}
		if err := checkRoles(strings.Fields(rest)); err != nil {
			return err
		}
	}
	return nil
}

func checkRoles(names []string) error {
	for _, name := range names {
		if name != "--" && name != subcommandForm && !slices.Contains(roles, strings.TrimSuffix(name, repeats)) {
			return fmt.Errorf("unknown role %q: use one of %s", name, strings.Join(roles, ", "))
		}
	}
	return nil
}

// optionSpec is one entry of [Program.Options].
type optionSpec struct {
	name     string // its first spelling, which stands for all of them
	roles    string // of its values; empty if it takes none
	attached bool   // it takes a value only if one is attached
}

func parseOption(entry string) optionSpec {
	spellings, roles, valued := strings.Cut(entry, "=")
	spellings, attached := strings.CutSuffix(spellings, "[")
	if roles = strings.TrimSuffix(roles, "]"); valued && roles == "" {
		roles = roleText
	}
	name, _, _ := strings.Cut(spellings, "|")
	return optionSpec{name, roles, attached}
}

// findOption finds the option with the given spelling. A long one may be cut
// short, as long as it is the start of only one option.
func findOption(options, spelling string) (found optionSpec, ok bool) {
	prefixes := 0
	for from := 0; spelling != ""; {
		i := strings.Index(options[from:], spelling)
		if i < 0 {
			break
		}
		i += from
		from = i + len(spelling)
		if i > 0 && options[i-1] != ' ' && options[i-1] != '|' {
			continue
		}
		exact := from == len(options) || strings.IndexByte(" |=[", options[from]) >= 0
		if !exact && !strings.HasPrefix(spelling, "--") {
			continue
		}
		entry, _, _ := strings.Cut(options[strings.LastIndexByte(options[:i], ' ')+1:], " ")
		option := parseOption(entry)
		if exact {
			return option, true
		}
		if option != found {
			found = option
			prefixes++
		}
	}
	return found, prefixes == 1
}

package policy

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"github.com/perimeter/perimeter/internal/engine"
	"github.com/perimeter/perimeter/internal/engine/rules"
	"github.com/perimeter/perimeter/internal/engine/shell"
)

// Example is a call that its rule must match (Deny, whatever the rule's
// action) or must not. One of Command, Tool, Read and Write is set.
type Example struct {
	Deny                       bool
	Command, Tool, Read, Write string
	Harness                    string // of Tool; may be empty

	at *node
}

// String gives the command, or the like of "read .env".
func (e *Example) String() string {
	switch {
	case e.Tool != "":
		return "tool " + path.Join(e.Harness, e.Tool)
	case e.Read != "":
		return "read " + e.Read
	case e.Write != "":
		return "write " + e.Write
	}
	return e.Command
}

// Position returns where the example is written.
func (e *Example) Position() Position { return e.at.position() }

type examplesDraft struct {
	deny, allow []Example
}

var examplesForm = orBlank(object("examples", func(d *examplesDraft) []key {
	return []key{
		orBlank(examplesOf(true)).key("deny", &d.deny, "Calls that the rule must match."),
		orBlank(examplesOf(false)).key("allow", &d.allow, "Calls that the rule must let through."),
	}
}))

var exampleForm = textOr(
	convert(text, func(command string) Example { return Example{Command: command} }),
	object("an example", func(e *Example) []key {
		return []key{
			text.key("tool", &e.Tool, "A tool that is called, as NAME or HARNESS/NAME."),
			text.key("read", &e.Read, "A path that a file tool reads."),
			text.key("write", &e.Write, "A path that a file tool writes."),
		}
	}),
)

func examplesOf(deny bool) form[[]Example] {
	return listOf(form[Example]{exampleForm.schema, func(l *loader, n *node) Example {
		before := l.mistakes
		e := exampleForm.read(l, n)
		if n.kind == mapping && len(n.pairs) != 1 && l.mistakes == before {
			l.report(n, "write one of {tool: NAME}, {read: PATH} and {write: PATH}", "an example is one call")
		}
		if owner, tool, found := strings.Cut(e.Tool, "/"); found {
			l.reportError(n.get("tool"), checkHarness(owner))
			e.Harness, e.Tool = owner, tool
		}
		e.Deny, e.at = deny, n
		return e
	}})
}

// Call returns an example as a call at [shell.BlankRoot].
func (f *File) Call(e *Example) *rules.Call {
	direct := engine.Direct{Harness: e.Harness, Tool: e.Tool, Command: e.Command, Path: e.Read}
	call := direct.Call(shell.BlankRoot, f.Compiled.Tools)
	if e.Write != "" {
		call.Class, call.Writes = rules.ClassWrite, []string{e.Write}
	}
	return call
}

// BlankJudge judges as examples are judged: the same on every machine.
func (f *File) BlankJudge(profile *rules.Profile) *rules.Judge {
	return &rules.Judge{Set: &f.Compiled.Rules, Profile: profile, Root: shell.BlankRoot, World: shell.Blank{}}
}

// CheckExample judges an example against its rule alone. It returns nil if the
// example holds.
func (f *File) CheckExample(rule *Rule, e *Example) *Diagnostic {
	judge, call := f.BlankJudge(&rules.Profile{Rules: []*rules.Rule{rule.Rule}}), f.Call(e)
	verdict, err := judge.Decide(call)
	var problem, hint string
	switch matched := verdict.Rule != nil; {
	case err != nil:
		problem = fmt.Sprintf("an example of rule %q cannot be judged: %v", rule.Name, err)
	case matched == e.Deny:
		return nil
	case matched:
		problem = fmt.Sprintf("rule %q denies its allow example: %s", rule.Name, e)
		hint = "add an exception, or narrow the pattern that matches it"
	default:
		problem = fmt.Sprintf("rule %q allows its deny example: %s", rule.Name, e)
		explanation, _ := judge.Explain(call) // it has just been judged
		for _, pass := range explanation.Passes {
			hint = fmt.Sprintf("it is let through by %s %q", pass.By, pass.Detail)
		}
		hint = cmp.Or(hint, "no pattern matches it; 'perimeter explain' shows what a command would do")
	}
	return new(e.at.diagnostic(problem, hint))
}

// CheckExamples returns [Diagnostics] for the examples that do not hold.
func (f *File) CheckExamples() error {
	var failed Diagnostics
	for _, rule := range f.Rules {
		for i := range rule.Examples {
			if d := f.CheckExample(rule, &rule.Examples[i]); d != nil && len(failed) < maxReported {
				failed = append(failed, *d)
			}
		}
	}
	if failed == nil {
		return nil
	}
	return failed.sorted()
}

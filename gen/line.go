package gen

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/perimeter/perimeter/internal/engine"
	"github.com/perimeter/perimeter/internal/engine/harness"
	"github.com/perimeter/perimeter/internal/policy"
	"github.com/perimeter/perimeter/internal/settings"
)

// toolName is what a tracked registration calls.
const toolName = "perimeter"

// hooks lists the events to register, the gate first.
func (t *Target) hooks() []engine.Hook {
	return engine.Hooks(t.Policy, t.Profile, t.Harness.Name, t.Root != "")
}

// command returns the checker with the arguments that all of its hooks share.
func (t *Target) command() []string {
	switch {
	case t.Root != "":
		return slices.Concat(t.Command, []string{engine.RootFlag, t.Root, engine.TaskFlag, t.Task})
	case t.Live != "":
		return slices.Concat(t.Command, []string{engine.OnErrorFlag, t.Profile.OnError.String()})
	}
	return t.Command
}

// line returns a hook's shell text. The checker answers for its own failures;
// the text around it answers for a checker that cannot run at all, on which
// harnesses disagree.
func (t *Target) line(h engine.Hook, closed bool) string {
	run := ShellWords(slices.Concat(t.command(), h.Args)...)
	enter := ""
	if t.Live != "" {
		if t.Live != policy.FileName {
			run += ` -f "$(git rev-parse --show-toplevel)"/` + quote(t.Live)
		}
		if t.Harness.projectDir != "" { // hooks follow the agent's cd, and the policy does not
			enter = `cd "${` + t.Harness.projectDir + `:-.}" 2>/dev/null; `
		}
	}
	reply := harness.Lookup(t.Harness.Name).Reply
	switch {
	case closed:
		message := fmt.Sprintf("[guard-unavailable] %s could not run; ask the user to %s.", filepath.Base(t.Command[0]), t.Remedy)
		run += fmt.Sprintf(" || { %s; echo %s >&2; exit 2; }", echo(reply.Deny(message).Stdout), quote(message))
	case h.Gate && t.Failed != "":
		run += fmt.Sprintf(" 2>/dev/null || { sh %s 2>/dev/null; %s; }", quote(t.Failed), echo(reply.Allow.Stdout))
	case h.Gate:
		run += " 2>/dev/null || " + echo(reply.Allow.Stdout)
	default:
		// The status of the other hooks may be their answer.
		run = t.present() + " || exit 0; exec " + run
	}
	return t.signed(enter + run)
}

// missingNotice is the hook that tells a new session that a tracked
// registration has no perimeter to call.
func (t *Target) missingNotice() settings.Hook {
	message := "perimeter is not on PATH, so the guards of this repository cannot run; " + t.Remedy + "."
	event := harness.Lookup(t.Harness.Name).EventFor(harness.SessionStart)
	line := t.present() + " || " + t.Harness.notice(message)
	return t.Harness.hook(engine.Hook{Event: event, Timeout: t.hooks()[0].Timeout}, t.signed(line), false)
}

// present is a command that succeeds if the checker is there.
func (t *Target) present() string {
	if filepath.IsAbs(t.Command[0]) {
		return "test -x " + quote(t.Command[0])
	}
	return "command -v " + quote(t.Command[0]) + " >/dev/null"
}

func (t *Target) signed(line string) string {
	if t.Live == "" {
		return line
	}
	return line + " # " + trackedMark + t.Live
}

// echo is a command that prints one line of text with no backslash in it.
func echo(text string) string {
	if text = strings.TrimSpace(text); text == "" {
		return "true"
	}
	return "echo " + quote(text)
}

// ShellWords joins words into a command for any POSIX shell.
func ShellWords(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = quote(word)
	}
	return strings.Join(quoted, " ")
}

// quote is stricter than a shell needs: Grok, Gemini and Claude look for $NAME
// in a command even between single quotes, so no name may follow a dollar sign.
func quote(word string) string {
	if plain, _ := syntax.Quote(word, syntax.LangPOSIX); plain == word && word != "" {
		return word
	}
	return "'" + strings.NewReplacer("'", `'\''`, "$", "$''").Replace(word) + "'"
}

// CheckerCalls returns the words of each command in a hook's shell text that
// starts a compiled or pinned checker for a harness.
func CheckerCalls(line string) [][]string {
	if !strings.Contains(line, CheckerName) {
		return nil
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return nil
	}
	var calls [][]string
	for node := range syntax.Preorder(file) {
		call, ok := node.(*syntax.CallExpr)
		if !ok {
			continue
		}
		words, _ := expand.Fields(&expand.Config{}, call.Args...)
		if len(words) > 0 && words[0] == "exec" {
			words = words[1:]
		}
		if len(words) > 0 && filepath.Base(words[0]) == CheckerName && slices.Contains(words, "--harness") {
			calls = append(calls, words)
		}
	}
	return calls
}

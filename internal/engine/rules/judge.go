package rules

import (
	"errors"

	"github.com/perimeter/perimeter/internal/engine/shell"
)

// Judge gives verdicts under one profile in one checkout. It keeps no state
// between calls and is safe for concurrent use.
type Judge struct {
	Set     *Set
	Profile *Profile
	Root    string // the guarded checkout, absolute
	World   shell.World
}

// Verdict is the answer to a call. The zero value allows it.
type Verdict struct {
	Action  Action
	Rule    *Rule
	Message string       // "[code] text", on one line
	Effect  shell.Effect // the one that matched; zero for a tool's name
}

// Explanation is a verdict with all that led to it.
type Explanation struct {
	Verdict
	Effects []shell.Effect
	Passes  []Pass
}

// Pass records a rule that matched and still let the call through.
type Pass struct {
	Rule   *Rule
	Effect shell.Effect
	By     string // "except", "exempt", "scope" or "escape"
	Detail string // the pattern, label, scope or variable
}

// Decide judges a call. It fails when the call passes a limit or git does not
// answer; the profile's OnError then decides.
func (j *Judge) Decide(call *Call) (Verdict, error) {
	return Verdict{}, errors.ErrUnsupported
}

// Explain is Decide with the call's effects and the rules that nearly matched.
func (j *Judge) Explain(call *Call) (Explanation, error) {
	return Explanation{}, errors.ErrUnsupported
}

// InScope reports whether the checkout is in scope. A nil scope always is.
func (j *Judge) InScope(scope *Scope) bool {
	return scope == nil
}

// Expand fills in a template, as [Var] describes.
func (j *Judge) Expand(template string) string {
	return template
}

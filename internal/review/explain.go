package review

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/perimeter/perimeter/internal/engine"
	"github.com/perimeter/perimeter/internal/engine/rules"
	"github.com/perimeter/perimeter/internal/engine/shell"
	"github.com/perimeter/perimeter/internal/policy"
	"github.com/perimeter/perimeter/internal/term"
)

// Explanation says why a call gets its verdict.
type Explanation struct {
	Call    string   `json:"call"`
	Profile string   `json:"profile"`
	Verdict string   `json:"verdict"`
	Code    string   `json:"code,omitempty"`
	Message string   `json:"message,omitempty"`
	Effects []string `json:"effects"`
	Match   *Reason  `json:"match,omitempty"`
	Passes  []Reason `json:"passes"` // rules that matched and let it through

	isCommand bool
}

// Reason is a rule that matched one of a call's effects.
type Reason struct {
	Rule   string          `json:"rule"`
	At     policy.Position `json:"at"`
	Effect string          `json:"effect"`
	Start  int             `json:"start"` // the bytes of the command that cause it
	End    int             `json:"end"`

	By     string          `json:"by"` // run, read and so on; in a pass: except, exempt, scope or escape
	Detail string          `json:"detail"`
	Line   policy.Position `json:"detail_at"`
}

// Explain judges a call under one of a policy's profiles.
func Explain(file *policy.File, judge *rules.Judge, call *rules.Call) *Explanation {
	result, err := judge.Explain(call)
	e := &Explanation{
		Call: engine.Subject(call, &result.Verdict), Profile: judge.Profile.Name,
		Verdict: result.Action.String(), Message: result.Message,
		Effects: []string{}, Passes: []Reason{}, isCommand: call.Command != "",
	}
	toolEffect := "tool " + call.Tool
	if call.Tool != "" {
		e.Call = cmp.Or(e.Call, call.Tool)
		e.Effects = append(e.Effects, fmt.Sprintf("%s (class %s)", toolEffect, cmp.Or(call.Class, "unknown")))
	}
	for _, effect := range result.Effects {
		e.Effects = append(e.Effects, effect.String())
	}
	e.Effects = slices.Compact(e.Effects)

	reason := func(r *rules.Rule, effect shell.Effect, by, detail string) Reason {
		rule, what := file.Rule(r.Name), toolEffect
		if effect.Kind != 0 {
			what = effect.String()
		}
		return Reason{r.Name, rule.At, what, effect.Span.Start, effect.Span.End, by, detail, rule.Find(detail)}
	}
	for _, pass := range result.Passes {
		if r := reason(pass.Rule, pass.Effect, pass.By, pass.Detail); !slices.Contains(e.Passes, r) {
			e.Passes = append(e.Passes, r)
		}
	}
	switch {
	case err != nil:
		e.Verdict, e.Code = judge.Profile.OnError.String(), engine.Unavailable
		e.Message = fmt.Sprintf("[%s] on_error decides: %v", e.Code, err)
	case result.Rule != nil:
		c := decidingClause(*judge, call, result.Verdict)
		e.Code, e.Match = result.Rule.Reason(), new(reason(result.Rule, result.Effect, string(c.kind), c.text))
	}
	return e
}

// decidingClause finds the pattern that gives a verdict by itself.
func decidingClause(judge rules.Judge, call *rules.Call, v rules.Verdict) clause {
	for _, c := range clausesOf(v.Rule, false) {
		judge.Profile = &rules.Profile{Rules: []*rules.Rule{c.alone(*v.Rule)}}
		alone, _ := judge.Decide(call) // a failure is no match
		if alone.Rule != nil && alone.Effect.Span == v.Effect.Span && alone.Effect.Kind == v.Effect.Kind {
			return c
		}
	}
	return clause{}
}

// alone returns a rule with no other clause than c.
func (c clause) alone(r rules.Rule) *rules.Rule {
	var tool rules.ToolMatch
	if r.Tool != nil {
		tool.Exempt = r.Tool.Exempt
	}
	r.Run, r.Read, r.Write, r.Push, r.Unparsable, r.Tool = nil, nil, nil, nil, nil, &tool
	switch texts := []string{c.text}; c.kind {
	case run:
		r.Run = []rules.Pattern{{Text: c.text}}
	case read:
		r.Read = texts
	case write:
		r.Write = texts
	case push:
		r.Push = texts
	case unparsable:
		r.Unparsable = texts
	case toolName:
		tool.Names = texts
	case toolStem:
		tool.Contains = texts
	case toolClass:
		tool.Classes = []rules.Class{rules.Class(c.text)}
	}
	return &r
}

var passWording = map[string]string{
	"except": "the exception `%s` lets it through",
	"exempt": "the tool is exempt under `%s`",
	"scope":  "this checkout is outside its scope `%s`",
	"escape": "the escape %s=1 is set",
}

// Text returns the explanation for a terminal.
func (e *Explanation) Text(colors term.Palette) string {
	var out strings.Builder
	fmt.Fprintf(&out, "%s under profile %s\n\n", colors.Action(e.Verdict), e.Profile)
	e.printCall(&out, colors)

	fmt.Fprintln(&out, "\n"+colors.Bold("Effects"))
	for _, effect := range e.Effects {
		fmt.Fprintln(&out, " ", term.Escape(effect))
	}
	if len(e.Effects) == 0 {
		fmt.Fprintln(&out, "  none that can be known")
	}

	printReason := func(r *Reason, why string) {
		fmt.Fprintf(&out, "\n%s %s\n", colors.Bold("Rule "+r.Rule), colors.Dim(term.Escape(r.At.String())))
		fmt.Fprintf(&out, "  matches %s\n  %s %s\n", term.Escape(r.Effect), term.Escape(why), colors.Dim(term.Escape("("+r.Line.String()+")")))
	}
	for _, pass := range e.Passes {
		printReason(&pass, "but "+fmt.Sprintf(passWording[pass.By], pass.Detail))
	}
	if e.Match != nil {
		printReason(e.Match, fmt.Sprintf("by %s `%s`", e.Match.By, e.Match.Detail))
	}
	switch {
	case e.Message != "":
		fmt.Fprintf(&out, "\n%s\n", term.Escape(e.Message))
	case len(e.Passes) == 0:
		fmt.Fprintln(&out, "\nNo rule matches.")
	}
	return out.String()
}

// printCall underlines the words that decide, line by line.
func (e *Explanation) printCall(out *strings.Builder, colors term.Palette) {
	deciding, paint := e.Match, colors.Red
	if deciding == nil && len(e.Passes) > 0 {
		deciding, paint = &e.Passes[0], colors.Green
	}
	offset := 0
	for line := range strings.SplitSeq(strings.TrimRight(e.Call, "\n"), "\n") {
		fmt.Fprintln(out, " ", term.Escape(line))
		if deciding != nil && e.isCommand && deciding.Start < offset+len(line) && deciding.End > offset {
			fmt.Fprintln(out, " ", paint(term.Underline(line, deciding.Start-offset, deciding.End-offset)))
		}
		offset += len(line) + 1
	}
}

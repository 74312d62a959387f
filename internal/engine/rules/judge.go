package rules

import (
	"slices"
	"strings"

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

// Decide judges a call. Each effect goes to the first rule that matches it,
// and the strictest of those rules gives the verdict: a logged command cannot
// shield a denied one beside it.
//
// Decide fails when the call passes a limit or git does not answer, unless it
// has found a reason to deny by then; the profile's OnError then decides.
func (j *Judge) Decide(call *Call) (Verdict, error) {
	t := trial{Judge: j, call: call}
	return t.decide()
}

// Explain is Decide with all the call's effects and the rules that nearly matched.
func (j *Judge) Explain(call *Call) (Explanation, error) {
	t := trial{Judge: j, call: call, explaining: true}
	verdict, err := t.decide()
	return Explanation{verdict, t.effects, t.passes}, err
}

// InScope reports whether the checkout is in scope. A nil scope always is.
func (j *Judge) InScope(scope *Scope) bool {
	return (&trial{Judge: j}).inScope(scope)
}

// Expand fills in a template, as [Var] describes. It returns "" if a variable
// in it is not set.
func (j *Judge) Expand(template string) string {
	return (&trial{Judge: j}).expand(template)
}

// trial is the judging of one call.
type trial struct {
	*Judge
	call       *Call
	effects    []shell.Effect
	explaining bool
	passes     []Pass

	// What has been learnt of the world.
	main       string
	links      map[string]bool
	resolved   map[string]string
	places     map[*string][]place // by a rule's list of templates
	lastAnchor struct{ segment, dir string }
	listed     int
}

// remember makes a table only once it has an entry: most calls need none.
func remember[K comparable, V any](table *map[K]V, key K, value V) {
	if *table == nil {
		*table = map[K]V{}
	}
	(*table)[key] = value
}

func (t *trial) decide() (verdict Verdict, err error) {
	t.effects, err = t.analyzer().Effects(&t.call.Input)
	// The tool's name is judged like one more effect, before the others.
	var taken []int
	present := kindSet(1 << noEffect.Kind)
	for i := range t.effects {
		present |= 1 << t.effects[i].Kind
	}
	for _, rule := range t.Profile.Rules {
		kinds := rule.kinds()
		if kinds&present == 0 {
			continue
		}
		for i := -1; i < len(t.effects); i++ {
			effect := &noEffect
			if i >= 0 {
				effect = &t.effects[i]
			}
			if kinds&(1<<effect.Kind) == 0 {
				continue
			}
			match, ok := t.match(rule, effect)
			if !ok || slices.Contains(taken, i) {
				continue
			}
			if !t.applies(rule, effect) {
				break
			}
			if verdict.Rule == nil || rule.Action > verdict.Action {
				verdict = Verdict{rule.Action, rule, t.message(rule, match), *effect}
			}
			if verdict.Action == Deny {
				return verdict, nil
			}
			taken = append(taken, i)
		}
	}
	if t.listed > maxListed {
		return verdict, errTooManyFiles
	}
	return verdict, err
}

var noEffect shell.Effect

// analyzer spares the work on kinds of effect that no rule is about.
func (t *trial) analyzer() shell.Analyzer {
	const costly = 1<<shell.Read | 1<<shell.Write | 1<<shell.Push
	wanted := kindSet(0)
	for _, rule := range t.Profile.Rules {
		if wanted |= rule.kinds(); wanted&costly == costly {
			break
		}
	}
	skips := func(kind shell.Kind) bool { return wanted&(1<<kind) == 0 && !t.explaining }
	return shell.Analyzer{
		World: t.World, Programs: t.Set.Programs,
		SkipReads: skips(shell.Read), SkipWrites: skips(shell.Write), SkipPushes: skips(shell.Push),
	}
}

// kindSet has a bit for each [shell.Kind], and the lowest for a tool's name.
type kindSet uint8

// kinds returns the kinds of effect that the rule is about.
func (r *Rule) kinds() (set kindSet) {
	add := func(kind shell.Kind, given bool) {
		if given {
			set |= 1 << kind
		}
	}
	add(noEffect.Kind, r.Tool != nil)
	add(shell.Run, len(r.Run) > 0)
	add(shell.Read, len(r.Read) > 0)
	add(shell.Write, len(r.Write) > 0)
	add(shell.Push, len(r.Push) > 0)
	add(shell.Unparsable, len(r.Unparsable) > 0)
	return set
}

// match returns what a rule finds in an effect of one of its kinds, for its message.
func (t *trial) match(rule *Rule, effect *shell.Effect) (string, bool) {
	switch effect.Kind {
	case shell.Run:
		return t.matchRun(rule, effect)
	case shell.Read:
		return t.touches(rule, rule.Read, effect)
	case shell.Write:
		return t.touches(rule, rule.Write, effect)
	case shell.Push:
		return t.matchPush(rule, effect)
	case shell.Unparsable:
		return named(rule, effect)
	}
	return t.matchTool(rule)
}

func (t *trial) matchRun(rule *Rule, effect *shell.Effect) (string, bool) {
	c := effect.Command
	if _, ok := t.runs(rule.Run, c); !ok {
		return "", false
	}
	isSetup := func(step *shell.Command) bool {
		_, ok := t.runs(rule.After, step)
		return ok
	}
	if rule.As != 0 && !c.At(rule.As, isSetup) {
		return "", false
	}
	isIn := func(template string) bool { return t.isPath(template, c.Dir) || t.isPath(template, t.resolve(c.Dir)) }
	if len(rule.In) > 0 && !slices.ContainsFunc(rule.In, isIn) {
		return "", false
	}
	if except, ok := t.runs(rule.Except, c); ok {
		t.pass(rule, effect, "except", except.Text)
		return "", false
	}
	return c.String(), true
}

func (t *trial) matchPush(rule *Rule, effect *shell.Effect) (string, bool) {
	for _, glob := range rule.Push {
		branch := effect.Name
		if effect.Glob && matchText(branch, glob) {
			branch = glob
		} else if !matchText(glob, branch) {
			continue
		}
		i := slices.IndexFunc(rule.Except, func(except Pattern) bool { return matchText(except.Text, branch) })
		if i < 0 {
			return branch, true
		}
		t.pass(rule, effect, "except", rule.Except[i].Text)
	}
	return "", false
}

func (t *trial) matchTool(rule *Rule) (string, bool) {
	match, ok := rule.Tool.match(t.call)
	if !ok {
		return "", false
	}
	if label, exempt := rule.Tool.exemption(t.call); exempt {
		t.pass(rule, &noEffect, "exempt", label)
		return "", false
	}
	return match, true
}

// applies reports whether a rule that has matched is in force here.
func (t *trial) applies(rule *Rule, effect *shell.Effect) bool {
	switch {
	case rule.Escape != "" && t.World.Getenv(rule.Escape) == "1":
		t.pass(rule, effect, "escape", rule.Escape)
	case !t.inScope(rule.Scope):
		t.pass(rule, effect, "scope", rule.Scope.Name)
	default:
		return true
	}
	return false
}

func (t *trial) pass(rule *Rule, effect *shell.Effect, by, detail string) {
	if pass := (Pass{rule, *effect, by, detail}); t.explaining && !slices.Contains(t.passes[max(0, len(t.passes)-1):], pass) {
		t.passes = append(t.passes, pass)
	}
}

// maxMatch keeps a message short when what matched is a long command.
const maxMatch = 120

func (t *trial) message(rule *Rule, match string) string {
	text := "Not allowed by this checkout's policy."
	if i := slices.IndexFunc(rule.Messages, func(m Message) bool { return m.IfExists == "" || t.exists(m.IfExists) }); i >= 0 {
		text = rule.Messages[i].Text
	}
	match = shell.Display(strings.TrimPrefix(match, t.Root+"/"))
	if len(match) > maxMatch {
		match = strings.ToValidUTF8(match[:maxMatch], "") + "…"
	}
	text = strings.NewReplacer("{tool}", t.call.Tool, "{match}", match).Replace(text)
	lines := strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' })
	return "[" + rule.Reason() + "] " + strings.Join(lines, " ")
}

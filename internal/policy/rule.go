package policy

import (
	"cmp"
	"slices"
	"strings"

	"github.com/perimeter/perimeter/internal/engine/rules"
	"github.com/perimeter/perimeter/internal/engine/shell"
)

// OwnFiles stands, under write, for the policy's files while a guard reads them live.
const OwnFiles = "<policy>"

const defaultMessage = "The policy does not allow {match}."

// Rule is a compiled rule with what only people need of it.
type Rule struct {
	*rules.Rule
	At           Position // of its name
	Examples     []Example
	GuardsPolicy bool // its write list has [OwnFiles]

	written *node
}

// Find returns where the rule has a pattern, scope or other value, or else At.
func (r *Rule) Find(value string) Position {
	for _, p := range r.written.pairs {
		for _, item := range p.value.each() {
			if item.kind == scalar && item.text == value {
				return item.position()
			}
		}
	}
	return r.At
}

// Positions returns a policy's words for a set of positions.
func Positions(set shell.Position) (names []string) {
	for i, name := range shell.PositionNames {
		if set&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return names
}

// ruleDraft is a rule before its exceptions are read.
type ruleDraft struct {
	rules.Rule
	like     *node
	except   []*node
	examples examplesDraft
	written  *node
	sound    bool // no mistake so far, which might explain a missing key
}

var ruleForm = form[ruleDraft]{ruleKeys.schema, func(l *loader, n *node) ruleDraft {
	before := l.mistakes
	draft := ruleKeys.read(l, n)
	draft.written, draft.sound = n, l.mistakes == before
	return draft
}}

var ruleKeys = object("a rule", func(r *ruleDraft) []key {
	return []key{
		patternsForm.key("run", &r.Run, "Commands, written as they are typed and matched by meaning."),
		pathsForm.key("read", &r.Read, "Files that may not be read: a glob on the name, or with a slash on the path."),
		pathsForm.key("write", &r.Write, "Files that may not be changed or removed."),
		branchesForm.key("push", &r.Push, "Branches that may not be pushed to."),
		toolMatchForm.key("tool", &r.Tool, "Tools, by name or class."),
		globsForm.key("unparsable", &r.Unparsable, "Words that text which is not valid shell may not hold."),
		exceptForm.key("except", &r.except, "Commands, files or branches that the rule lets through."),
		positionsForm.key("as", &r.As, "Match a command only where it stands in one of these positions."),
		patternsForm.key("after", &r.After, "Setup steps that do not make a command bundled."),
		pathsForm.key("in", &r.In, "Match a command only if it works in one of these directories."),
		actionForm.key("action", &r.Action, "deny (the default), ask a person, or only log."),
		messagesForm.key("message", &r.Messages, "What the agent is told. It may hold {tool} and {match}."),
		examplesForm.key("examples", &r.examples, "Calls that this rule must deny or allow, checked by generate and test."),
		scopeName.key("scope", &r.Scope, "The scope outside which the rule is inert."),
		escapeForm.key("escape", &r.Escape, "An environment variable whose value 1 lifts the rule."),
		removalsForm.key("remove", &r.Remove, "Tools to take out of the model's schema, by harness."),
		codeForm.key("code", &r.Code, "The reason code, if it is not the rule's name."),
		located.key("like", &r.like, "Another rule whose keys this one starts from."),
	}
})

var (
	exceptForm = orBlank(listOf(located))
	scopeName  = orNull(scopeRef)
	escapeForm = orNull(checked(checkVariable))
	codeForm   = checked(checkName)
	actionForm = oneOf("action", rules.Deny, rules.Ask, rules.Log)
	globsForm  = listOf(checked(checkGlob))

	patternsForm = listOf(parsed(parsePattern))

	pathsForm = convert(listOf(form[[]string]{text.schema, func(l *loader, n *node) []string {
		return parsed(l.parsePath).read(l, n)
	}}), func(paths [][]string) []string { return slices.Concat(paths...) })

	branchesForm = listOf(parsed(parseBranch))

	positionsForm = convert(listOf(oneOf("position", shell.PositionNames[:]...)), func(names []string) (set shell.Position) {
		for _, name := range names {
			set |= 1 << slices.Index(shell.PositionNames[:], name)
		}
		return set
	})

	messagesForm = listOf(textOr(
		convert(text, func(text string) rules.Message { return rules.Message{Text: text} }),
		object("a message", func(m *rules.Message) []key {
			return []key{
				templateForm.key("if_exists", &m.IfExists, "Use this message only if the path exists."),
				text.key("text", &m.Text, "What the agent is told.").required(),
			}
		}),
	))

	removalsForm = convert(tableOf(checkHarness, listOf(text)), func(entries []entry[[]string]) (removals []rules.Removal) {
		for _, e := range entries {
			removals = append(removals, rules.Removal{Harness: e.name.text, Tools: e.value})
		}
		return removals
	})
)

var toolMatchForm = convert(object("tool", func(t *rules.ToolMatch) []key {
	return []key{
		globsForm.key("names", &t.Names, "Globs on a tool's name, as its harness spells it."),
		toolWords.key("contains", &t.Contains, "Parts of a name, in lower-case letters and digits. MCP tools never match."),
		listOf(classForm).key("class", &t.Classes, "What the tool is for."),
		exemptionsForm.key("exempt", &t.Exempt, "Labelled lists of whole names to let through. A harness's name as the label exempts only there."),
	}
}), func(t rules.ToolMatch) *rules.ToolMatch { return &t })

var toolWords = listOf(parsed(func(word string) (string, error) {
	normal := rules.NormalizeTool(word)
	if normal == "" {
		return "", advise("for a glob, use 'names'", "%q has no letter or digit to match", word)
	}
	return normal, checkTyping(word)
}))

var exemptionsForm = convert(tableOf(checkName, toolWords), func(entries []entry[[]string]) (exemptions []rules.Exemption) {
	for _, e := range entries {
		exemption := rules.Exemption{Label: e.name.text, Tools: e.value}
		if checkHarness(e.name.text) == nil {
			exemption.Harness = e.name.text
		}
		exemptions = append(exemptions, exemption)
	}
	return exemptions
})

func parsePattern(text string) (rules.Pattern, error) {
	if err := cmp.Or(checkCost(text), checkTyping(text)); err != nil {
		return rules.Pattern{}, err
	}
	if strings.HasPrefix(text, "^") || strings.Contains(text, " (") && !strings.ContainsAny(text, `"'`) {
		return rules.Pattern{}, advise("write the command as it is typed, and a choice as {a,b}", "%q looks like a regular expression", text)
	}
	pattern, err := rules.ParsePattern(text)
	if err != nil {
		return pattern, advise("write one command as it is typed, such as 'git push --force'", "%q can never match: %v", text, err)
	}
	return pattern, nil
}

func parseBranch(glob string) (string, error) {
	if strings.ContainsAny(glob, " :~|") || strings.HasPrefix(glob, "^") || strings.HasPrefix(glob, "origin/") {
		return "", advise("write only the branch, such as main or release/*", "%q is not a branch, so it can never match", glob)
	}
	return strings.TrimPrefix(glob, "refs/heads/"), checkGlob(glob)
}

// parsePath checks a path template and expands its braces.
func (l *loader) parsePath(template string) ([]string, error) {
	if err := l.checkTemplate(template); err != nil {
		return nil, err
	}
	if err := checkGlob(template); err != nil {
		return nil, err
	}
	if l.expanded > maxExpandedSize {
		return []string{template}, nil // it has been reported
	}
	paths := rules.ExpandBraces(template)
	if l.expanded += len(paths) * (nodeCost + len(template)); l.expanded > maxExpandedSize {
		return nil, advise("use * or ** in place of long lists", "with its braces expanded, the policy is larger than %d MiB", maxExpandedSize>>20)
	}
	return paths, nil
}

// finishRule completes a draft and checks it as a whole.
func (l *loader) finishRule(name *node, draft *ruleDraft) *Rule {
	r := &Rule{Rule: &draft.Rule, At: name.position(), written: draft.written}
	r.Name = name.text
	r.Examples = slices.Concat(draft.examples.deny, draft.examples.allow)
	if r.Action == rules.Allow {
		r.Action = rules.Deny
	}
	if last := len(r.Messages) - 1; last < 0 || r.Messages[last].IfExists != "" {
		r.Messages = append(r.Messages, rules.Message{Text: defaultMessage})
	}
	if slices.ContainsFunc(r.Messages[:len(r.Messages)-1], func(m rules.Message) bool { return m.IfExists == "" }) {
		l.report(draft.written.get("message"), "write one text, or give the earlier ones 'if_exists'", "only the first message without if_exists would ever be shown")
	}
	for _, except := range draft.except {
		r.Except = append(r.Except, parsed(func(text string) ([]rules.Pattern, error) { return l.parseException(r.Rule, text) }).read(l, except)...)
	}
	if draft.sound {
		l.checkRule(name, r)
	}
	r.GuardsPolicy = slices.Contains(r.Write, OwnFiles)
	r.Write = slices.DeleteFunc(r.Write, func(path string) bool { return path == OwnFiles })
	return r
}

// parseException reads an exception as each kind of thing that its rule matches.
func (l *loader) parseException(r *rules.Rule, text string) (patterns []rules.Pattern, err error) {
	globs := []string{text}
	switch {
	case len(r.Read)+len(r.Write)+len(r.Push)+len(r.Unparsable) == 0,
		len(r.Run) > 0 && strings.Contains(text, " "):
		pattern, err := parsePattern(text)
		return []rules.Pattern{pattern}, err
	case len(r.Read)+len(r.Write) > 0:
		globs, err = l.parsePath(text)
	case len(r.Unparsable) == 0:
		globs[0], err = parseBranch(text)
	default:
		err = checkGlob(text)
	}
	for _, glob := range globs {
		pattern, err := rules.ParsePattern(glob)
		if err != nil || len(r.Run) == 0 {
			pattern = rules.Pattern{Text: glob}
		}
		patterns = append(patterns, pattern)
	}
	return patterns, err
}

// checkRule reports a rule that can never match, and keys that do nothing.
func (l *loader) checkRule(name *node, r *Rule) {
	globs := slices.Concat(r.Read, r.Write, r.Push, r.Unparsable)
	patterns := len(globs) + len(r.Run)
	matchesTools := r.Tool != nil && len(r.Tool.Names)+len(r.Tool.Contains)+len(r.Tool.Classes) > 0
	if patterns == 0 && !matchesTools && len(r.Remove) == 0 {
		if !l.templates[r.written] || l.listed[r.Name] {
			l.report(name, "give it a pattern under run, read, write, push, tool or unparsable", "rule %q can never match", r.Name)
		}
		return
	}
	switch {
	case len(r.Except) > 0 && patterns == 0:
		l.report(r.written.get("except"), "list the tools under 'tool: {exempt: ...}'", "except does not apply to tools")
	case !matchesTools && len(r.Except) > 0 && cancels(r.Except, globs, r.Run):
		l.report(name, "narrow the exceptions, or take the rule out of its profiles", "rule %q can never match: its exceptions cancel every pattern", r.Name)
	}
	for key, given := range map[string]bool{"as": r.As != 0, "in": len(r.In) > 0, "after": len(r.After) > 0} {
		if given && len(r.Run) == 0 {
			l.report(r.written.get(key), "add 'run', or remove '"+key+"'", "%s applies only to run patterns, and the rule has none", key)
		}
	}
	if slices.Contains(r.Read, OwnFiles) {
		l.report(r.written.get("read"), "move it to 'write'", "%s can never match a read", OwnFiles)
	}
}

// cancels reports whether exceptions plainly leave nothing to match: each glob
// is one of them, and each command starts with one.
func cancels(exceptions []rules.Pattern, globs []string, commands []rules.Pattern) bool {
	excepted := map[string]bool{}
	for _, except := range exceptions {
		excepted[except.Text] = true
	}
	survives := func(command rules.Pattern) bool {
		for end, r := range command.Text + " " {
			if r == ' ' && excepted[command.Text[:end]] {
				return false
			}
		}
		return true
	}
	return excepted["*"] || excepted["**"] ||
		!slices.ContainsFunc(globs, func(glob string) bool { return !excepted[glob] }) && !slices.ContainsFunc(commands, survives)
}

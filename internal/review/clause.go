package review

import (
	"path"
	"slices"
	"strings"

	"github.com/perimeter/perimeter/internal/engine/rules"
	"github.com/perimeter/perimeter/internal/policy"
)

// A clause is one of the alternatives that a rule matches.
type clause struct {
	kind clauseKind
	text string
}

type clauseKind string

const (
	run        clauseKind = "run"
	read       clauseKind = "read"
	write      clauseKind = "write"
	push       clauseKind = "push"
	unparsable clauseKind = "unparsable"
	toolName   clauseKind = "tool name"
	toolStem   clauseKind = "tool names containing"
	toolClass  clauseKind = "tool class"
	removal    clauseKind = "remove"
)

func clausesOf(r *rules.Rule, guardsPolicy bool) (clauses []clause) {
	add := func(kind clauseKind, texts ...string) {
		for _, text := range texts {
			clauses = append(clauses, clause{kind, text})
		}
	}
	for _, pattern := range r.Run {
		add(run, pattern.Text)
	}
	add(read, r.Read...)
	add(write, r.Write...)
	if guardsPolicy {
		add(write, policy.OwnFiles)
	}
	add(push, r.Push...)
	add(unparsable, r.Unparsable...)
	if r.Tool != nil {
		add(toolName, r.Tool.Names...)
		add(toolStem, r.Tool.Contains...)
		for _, class := range r.Tool.Classes {
			add(toolClass, string(class))
		}
	}
	for _, removed := range r.Remove {
		for _, tool := range removed.Tools {
			add(removal, onHarness(removed.Harness, tool))
		}
	}
	return clauses
}

func onHarness(harness, tool string) string { return path.Join(harness, tool) }

// stem returns literal text that starts the stem of every clause that c covers.
func (c clause) stem() string {
	const longest = 128
	text := c.text
	switch c.kind {
	case toolStem:
		return ""
	case run:
		operands, _ := splitRun(text)
		text = strings.Join(operands, " ")
	}
	text, _, _ = strings.Cut(text, "*")
	return text[:min(len(text), longest)]
}

// covers reports whether c surely matches all that other does.
func (c clause) covers(other clause) bool {
	switch {
	case c == other:
		return true
	case c.kind != other.kind, other.text == policy.OwnFiles:
		return false
	}
	switch c.kind {
	case run:
		return runCovers(c.text, other.text)
	case read, write:
		return pathCovers(c.text, other.text)
	case push, unparsable, toolName:
		return globCovers(c.text, other.text)
	case toolStem:
		return strings.Contains(other.text, c.text)
	}
	return false
}

// overlaps reports whether one effect may match both clauses. Through a glob or
// a link, one effect may reach any two paths or branches.
func (c clause) overlaps(other clause) bool {
	switch {
	case c.kind == toolName && other.kind == toolName:
		return mayBeSame(c.text, other.text)
	case c.kind.isTool() && other.kind.isTool():
		return true
	case c.kind != other.kind, c.kind == removal:
		return false
	case c.kind != run:
		return true
	}
	a, _ := splitRun(c.text)
	b, _ := splitRun(other.text)
	// Elsewhere than in git, the word after an unknown option may be its value or not.
	if len(a) > 1 && len(b) > 1 && a[0] == "git" && b[0] == "git" {
		return mayBeSame(a[1], b[1])
	}
	return mayBeSame(path.Base(a[0]), path.Base(b[0]))
}

func (k clauseKind) isTool() bool { return k == toolName || k == toolStem || k == toolClass }

func mayBeSame(a, b string) bool { return a == b || isSpecial(a) || isSpecial(b) }

func isSpecial(text string) bool {
	return strings.ContainsAny(text, special) || strings.Contains(text, "...")
}

// special holds the characters that make a word more than its letters.
const special = "*?[]{}\\$~'\"!<>|=()"

// globCovers knows one case besides equality: a glob whose only magic is *,
// and a name or such a glob that it matches letter for letter.
func globCovers(wide, narrow string) bool {
	if wide == narrow {
		return true
	}
	if isSpecial(strings.ReplaceAll(wide+" "+narrow, "*", "")) || strings.Contains(narrow, "**") {
		return false
	}
	matched, _ := path.Match(wide, narrow)
	return matched
}

// pathCovers compares a name's glob with a name's, and a path with a folder
// that holds it. Other pairs differ on what removing a directory touches.
func pathCovers(wide, narrow string) bool {
	if dir, whole := strings.CutSuffix(wide, "/**"); whole {
		rest, inside := strings.CutPrefix(narrow, dir+"/")
		return inside && !strings.Contains(rest, "..") && !strings.Contains(rest, "$")
	}
	return !strings.Contains(wide+narrow, "/") && globCovers(wide, narrow)
}

// runCovers reports whether a run pattern asks for no more than another: its
// operands lead the other's, and its options are among the other's.
func runCovers(wide, narrow string) bool {
	if wide == narrow {
		return true
	}
	const grouping = `'"(\` // after which a space need not end a word
	wideOperands, wideOptions := splitRun(wide)
	operands, options := splitRun(narrow)
	if strings.ContainsAny(wide, grouping) || len(wideOptions) > 0 && strings.ContainsAny(narrow, grouping) {
		return false
	}
	if len(wideOperands) > len(operands) || !slices.EqualFunc(wideOperands, operands[:len(wideOperands)], globCovers) {
		return false
	}
	if len(wideOptions) > 0 && len(wideOperands) != len(operands) {
		return false // a further operand may be a subcommand, with options of its own
	}
	if slices.ContainsFunc(wideOptions, func(option string) bool { return strings.Contains(option, " ") }) {
		return slices.Equal(wideOptions, options) // the word may be an operand after all, whose place counts
	}
	return !slices.ContainsFunc(wideOptions, func(option string) bool { return !slices.Contains(options, option) })
}

// splitRun sorts a pattern's words. A word after an option may be its value,
// so the two stay together.
func splitRun(pattern string) (operands, options []string) {
	for word := range strings.FieldsSeq(pattern) {
		switch {
		case strings.HasPrefix(word, "-"), strings.HasPrefix(word, "!-"):
			options = append(options, word)
		case len(options) > 0:
			options[len(options)-1] += " " + word
		default:
			operands = append(operands, word)
		}
	}
	return operands, options
}

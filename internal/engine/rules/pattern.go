package rules

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Pattern is a command as a policy writes it, such as "git pull --rebase".
// It is split into words only once a call runs its program, so that a rule
// set needs no preparing.
type Pattern struct {
	Text string
}

// The words of a pattern that are not globs.
const (
	anyOperands = "..."
	absent      = "!"  // before an option that must not be given
	fedBy       = "$(" // before the pattern of the command that prints an operand
)

// ParsePattern checks a run pattern. Its error says why the pattern could
// never match.
func ParsePattern(text string) (Pattern, error) {
	pattern := Pattern{Text: strings.TrimSpace(text)}
	words, closed := splitWords(pattern.Text)
	switch {
	case !closed:
		return pattern, errors.New("a quote or $( is not closed")
	case len(words) == 0:
		return pattern, errors.New("the pattern is empty")
	case words[0] != pattern.program() || strings.ContainsAny(words[0][:1], "-!<") || strings.HasPrefix(words[0], fedBy):
		return pattern, errors.New("a pattern starts with a program's name, without quotes")
	case strings.Contains(words[0], "="):
		return pattern, errors.New("a pattern matches with any variables set: leave out the assignment")
	}
	for _, word := range words {
		if err := checkWord(word); err != nil {
			return pattern, err
		}
	}
	return pattern, nil
}

func checkWord(word string) error {
	switch {
	case strings.HasPrefix(word, fedBy):
		_, err := ParsePattern(word[len(fedBy) : len(word)-1])
		return err
	case slices.Contains([]string{"|", "||", "&&", "&", ";", ">", ">>", "<"}, word):
		return fmt.Errorf("a pattern is one command, so %q never matches: use 'as' for a position, or 'sh $(curl)' for a pipe", word)
	case strings.HasPrefix(word, "<") && strings.HasSuffix(word, ">") && !slices.Contains(operandClasses, word):
		return fmt.Errorf("unknown class %s: use one of %s", word, strings.Join(operandClasses, ", "))
	case word != "[" && !doublestar.ValidatePattern(word):
		return fmt.Errorf("%q has a [ or { that is not closed", word)
	}
	return nil
}

func (p Pattern) program() string {
	name, _, _ := strings.Cut(p.Text, " ")
	return name
}

// mayName rules out most patterns in one pass over their first word.
func (p Pattern) mayName(program string) bool {
	for i := range len(p.Text) {
		switch p.Text[i] {
		case ' ':
			return p.Text[:i] == program
		case '/', '*', '?', '[', '{', '\\':
			return true
		}
	}
	return p.Text == program
}

// splitWords splits a pattern at spaces outside quotes and $( ). This is not
// shell: <remote>, !-R and * must stay as they are written.
func splitWords(text string) (words []string, closed bool) {
	if !strings.ContainsAny(text, `'"(`) {
		return strings.Fields(text), true
	}
	var word strings.Builder
	var quote rune
	depth := 0
	for i, r := range text + " " {
		switch {
		case depth == 0 && r == quote:
			quote = 0
		case depth == 0 && quote == 0 && (r == '\'' || r == '"'):
			quote = r
		case depth == 0 && quote == 0 && r == ' ':
			if word.Len() > 0 {
				words = append(words, word.String())
			}
			word.Reset()
		default:
			if quote == 0 && r == '(' && i > 0 && text[i-1] == '$' {
				depth++
			} else if depth > 0 && r == ')' {
				depth--
			}
			word.WriteRune(r)
		}
	}
	return words, quote == 0 && depth == 0
}

func isGlob(text string) bool { return firstMeta(text) >= 0 }

// firstMeta is [strings.IndexAny] for the characters of a glob, without
// building their set on each call.
func firstMeta(text string) int {
	for i := range len(text) {
		switch text[i] {
		case '*', '?', '[', '{', '\\':
			return i
		}
	}
	return -1
}

// matchText matches a glob whose * also crosses slashes.
func matchText(glob, text string) bool {
	if glob == text || !isGlob(glob) {
		return glob == text
	}
	return doublestar.MatchUnvalidated(strings.ReplaceAll(glob, "/", "\x00"), strings.ReplaceAll(text, "/", "\x00"))
}

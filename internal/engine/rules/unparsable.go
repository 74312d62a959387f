package rules

import (
	"path"
	"slices"
	"strings"

	"github.com/perimeter/perimeter/internal/engine/shell"
)

// named returns the first of a rule's unparsable patterns whose words all
// appear in the text, in order.
func named(rule *Rule, effect *shell.Effect) (string, bool) {
	if effect.Glob {
		return mayName(rule.Unparsable, effect.Name)
	}
	words := strings.FieldsFunc(strings.ReplaceAll(effect.Name, `\`, "/"), func(r rune) bool {
		return r <= ' ' || strings.ContainsRune("\"'`;|&<>(){}=,:", r)
	})
	words = slices.DeleteFunc(words, func(word string) bool {
		return slices.ContainsFunc(rule.Except, func(p Pattern) bool { return isWord(p.Text, word) })
	})
	for _, pattern := range rule.Unparsable {
		rest, found := words, true
		for glob := range strings.FieldsSeq(pattern) {
			i := slices.IndexFunc(rest, func(word string) bool { return isWord(glob, word) })
			rest, found = rest[i+1:], found && i >= 0
		}
		if found {
			return pattern, true
		}
	}
	return "", false
}

// isWord matches a glob against a word, or against the end of it as a path.
func isWord(glob, word string) bool {
	start := len(word)
	for range strings.Count(glob, "/") + 1 {
		start = strings.LastIndexByte(word[:max(start, 0)], '/')
	}
	return matchText(glob, word[start+1:])
}

// mayName returns the first pattern for a program that a glob may stand for.
func mayName(patterns []string, glob string) (string, bool) {
	glob = path.Base(glob)
	i := slices.IndexFunc(patterns, func(pattern string) bool {
		return strings.Trim(glob, "*?") != "" && matchText(glob, path.Base(pattern))
	})
	if i < 0 {
		return "", false
	}
	return patterns[i], true
}

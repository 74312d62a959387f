package gen

import (
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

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

package gen

import (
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

// ShellCommands returns the words of each simple command in shell text, or
// nothing if it does not parse.
func ShellCommands(text string) [][]string {
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil {
		return nil
	}
	var commands [][]string
	for node := range syntax.Preorder(file) {
		if call, ok := node.(*syntax.CallExpr); ok {
			if words, _ := expand.Fields(&expand.Config{}, call.Args...); len(words) > 0 {
				commands = append(commands, words)
			}
		}
	}
	return commands
}

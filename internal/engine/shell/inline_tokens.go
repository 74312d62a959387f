package shell

import "strings"

// token is a piece of inline code. The languages agree on enough to tell a
// name from a quoted string, and no more is needed.
type token struct {
	text string
	kind tokenKind
}

type tokenKind uint8

const (
	tokenEnd tokenKind = iota
	tokenName
	tokenString
	tokenSymbol
)

// nextToken splits the first token off code.
func nextToken(code string) (token, string) {
	code = strings.TrimLeft(code, " \t\r")
	if strings.HasPrefix(code, "#") || strings.HasPrefix(code, "// ") {
		_, rest, _ := strings.Cut(code, "\n")
		return token{"\n", tokenSymbol}, rest
	}
	if code == "" {
		return token{}, ""
	}
	if isQuote(code[0]) {
		return quoted(code)
	}
	end := 0
	for end < len(code) && isNameByte(code[end]) {
		end++
	}
	switch {
	case end > 0 && end <= 2 && end < len(code) && isQuote(code[end]) && strings.Trim(code[:end], "rbfu") == "":
		return quoted(code[end:]) // Python's f"…" and its like
	case end > 0:
		return token{code[:end], tokenName}, code[end:]
	case strings.HasPrefix(code, "==") || strings.HasPrefix(code, "=>") || strings.HasPrefix(code, "=~"):
		return token{code[:2], tokenSymbol}, code[2:]
	}
	return token{code[:1], tokenSymbol}, code[1:]
}

func isQuote(b byte) bool { return b == '"' || b == '\'' || b == '`' }

func isNameByte(b byte) bool {
	return b == '_' || b == '$' || b >= 0x80 || '0' <= b && b <= '9' || 'a' <= b|0x20 && b|0x20 <= 'z'
}

// quoted splits off a string. A quote that its line does not close, as in a
// regular expression, is only a symbol.
func quoted(code string) (token, string) {
	quote := code[:1]
	if triple := strings.Repeat(quote, 3); strings.HasPrefix(code, triple) {
		quote = triple
	}
	multiline := len(quote) > 1 || quote == "`"
	for i := len(quote); i < len(code); i++ {
		switch {
		case code[i] == '\\':
			i++
		case strings.HasPrefix(code[i:], quote):
			return token{code[len(quote):i], tokenString}, code[i+len(quote):]
		case code[i] == '\n' && !multiline:
			return token{quote, tokenSymbol}, code[i:]
		}
	}
	return token{}, ""
}

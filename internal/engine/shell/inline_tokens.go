package shell

import "strings"

// token is a piece of inline code. The languages agree on enough to tell a
// name from a quoted string, and no more is needed.
type token struct {
	text string
	kind tokenKind
	hole string // what opens an expression inside a string, if anything does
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
		return token{text: "\n", kind: tokenSymbol}, rest
	}
	if code == "" {
		return token{}, ""
	}
	if code[0] == '`' {
		return quoted(code, "${")
	}
	if isQuote(code[0]) {
		return quoted(code, "")
	}
	end := 0
	for end < len(code) && isNameByte(code[end]) {
		end++
	}
	switch {
	case end > 0 && end <= 2 && end < len(code) && isQuote(code[end]) && strings.Trim(code[:end], "rbfu") == "":
		if strings.Contains(code[:end], "f") { // Python's f"…" and its like
			return quoted(code[end:], "{")
		}
		return quoted(code[end:], "")
	case code[:end] == "s" && substitutionEnd(code) > 0:
		return token{text: ";", kind: tokenSymbol}, code[substitutionEnd(code):]
	case end > 0:
		return token{text: code[:end], kind: tokenName}, code[end:]
	case strings.HasPrefix(code, "==") || strings.HasPrefix(code, "=>") || strings.HasPrefix(code, "=~"):
		return token{text: code[:2], kind: tokenSymbol}, code[2:]
	}
	return token{text: code[:1], kind: tokenSymbol}, code[1:]
}

// substitutionEnd returns the length of the s/old/new/ that code starts with,
// or 0. What Perl replaces is text, though it often looks like code.
func substitutionEnd(code string) int {
	if len(code) < 2 || strings.IndexByte("/|#!", code[1]) < 0 {
		return 0
	}
	for i, left := 2, 2; i < min(len(code), maxPath); i++ {
		switch code[i] {
		case '\\':
			i++
		case '\n':
			return 0
		case code[1]:
			if left--; left == 0 {
				return i + 1
			}
		}
	}
	return 0
}

func isQuote(b byte) bool { return b == '"' || b == '\'' || b == '`' }

func isNameByte(b byte) bool {
	return b == '_' || b == '$' || b >= 0x80 || '0' <= b && b <= '9' || 'a' <= b|0x20 && b|0x20 <= 'z'
}

// quoted splits off a string. A quote that its line does not close, as in a
// regular expression, is only a symbol.
func quoted(code, hole string) (token, string) {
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
			return token{code[len(quote):i], tokenString, hole}, code[i+len(quote):]
		case code[i] == '\n' && !multiline:
			return token{text: quote, kind: tokenSymbol}, code[i:]
		}
	}
	return token{}, ""
}

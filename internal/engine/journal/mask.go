package journal

import (
	"regexp"
	"strings"
	"sync"
)

// Masked stands in for a credential.
const Masked = "***"

const (
	word       = `(?:"(?:[^"\\]|\\.)*"?|'[^']*'?|\\.|[^\s"'\\;&|<>)])+` // one shell word
	secretName = `(?:secret|token(?:\b|_)|passw(?:or)?d|pass(?:phrase)?\b|_pwd|credentials?|[_-]key|(?:api|access|private)key|\bauth\b|_auth\b|_pat\b|\bsig\b|signature)`
	sameStep   = `[^\n;&|]*?`
)

// secrets describes credentials. In each pattern the first group is the text
// before the secret and the second, if there is one, the text after it.
// Compiling one costs more than judging a call, so that waits for a text with
// one of its hints and, if it has any, one of its marks.
var secrets = [...]struct {
	hints, marks, pattern string

	once     sync.Once
	compiled *regexp.Regexp
}{
	{hints: "private", pattern: `(?s)(-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----).*?(-----END |$)`},
	{hints: "://", marks: "@", pattern: `(://[^\s/:@]*:)[^\s/]+(@)`},
	{hints: "://", marks: "@", pattern: `(://)[^\s/:@]{16,}(@)`},
	{hints: "authorization cookie key: token: secret:", pattern: `(?i)((?:authorization|cookie|[_-]key|[_-]token|[_-]secret): *(?:bearer +|basic +|token +)?)[^"'\n]+`},
	{hints: "bearer", pattern: `(?i)(\bbearer +)[\w.~+/=-]{8,}`},
	{hints: nameHints, marks: `": ': =`, pattern: `(?i)(` + secretName + `\w*(?:\\?["'] *:| +=) *\\?["'])[^"'\\]+`},
	{hints: nameHints, marks: "? &", pattern: `(?i)([?&][\w-]*(?:` + secretName + `|key)\w*=)[^\s&"'#]+`},
	{hints: nameHints, marks: "=", pattern: `(?i)(["'](?:[\w.-]*` + secretName + `\w*)=)[^"'\n]+`},
	{hints: nameHints, marks: "= -- set :", pattern: `(?i)((?:` + secretName + `\w*|\b(?-i:KEY))=|--[\w-]*` + secretName + ` +|\bset +\S*(?:_key|token|password|secret) +|\b(?:password|secret|token): +)` + word},
	{hints: "curl", marks: "-", pattern: `(\bcurl\b` + sameStep + ` (?:-[a-zA-Z]*[uU] *|--(?:proxy-)?user[ =])["']?[^\s:"']*:)[^\s"']+`},
	{hints: "sshpass login", pattern: `(\b(?:sshpass|login)\b` + sameStep + ` -p *)` + word},
	{hints: "mysql mariadb", pattern: `(\b(?:mysql|mariadb)` + sameStep + ` -p)` + word},
	{hints: "redis-cli", pattern: `(\bredis-cli\b` + sameStep + ` -a +)` + word},
	{hints: "gh", marks: "secret", pattern: `(\bgh secret set\b` + sameStep + ` (?:-b|--body)[ =]*)` + word},
	{hints: "echo printf", marks: "su passwd stdin with-token", pattern: `(\b(?:echo|printf) +)[^\n;&|]+?( *\| *(?:sudo` + sameStep + ` (?:-\w*S|--stdin)|su\b|(?:sudo )?(?:ch)?passwd|` + sameStep + `--(?:password-stdin|with-token)))`},
	{hints: "<<<", pattern: `((?:\bsudo` + sameStep + ` -\w*S|--password-stdin|--with-token)` + sameStep + `<<< *)` + word},
	{
		hints:   "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- sk- sk_ rk_ xox xai- akia asia aiza npm_ pypi- hf_ eyj",
		pattern: `(\b)(?:(?:gh[pousr]_|github_pat_|glpat-|sk-|[sr]k_(?:live|test)_|xox[a-z]-|xai-|AIza|pypi-)[\w-]{16,}|(?:npm|hf)_[A-Za-z0-9]{30,}|A[KS]IA[A-Z0-9]{16}|eyJ[\w-]{8,}\.[\w-]+\.[\w-]*)`,
	},
}

const nameHints = "secret token pass pwd credential key auth _pat sig"

// Mask replaces the credentials that it recognises in a command: passwords in
// URLs, options and headers, variables with telling names, private keys, and
// tokens of well-known forms.
func Mask(text string) string {
	lower := strings.ToLower(text)
	for i := range secrets {
		s := &secrets[i]
		if containsOne(lower, s.hints) && (s.marks == "" || containsOne(lower, s.marks)) {
			s.once.Do(func() { s.compiled = regexp.MustCompile(s.pattern) })
			text = s.compiled.ReplaceAllString(text, "${1}"+Masked+"${2}")
		}
	}
	return text
}

func containsOne(text, words string) bool {
	for word := range strings.FieldsSeq(words) {
		if strings.Contains(text, word) {
			return true
		}
	}
	return false
}

package journal

import (
	"regexp"
	"strings"
	"sync"
)

// Masked stands in for a credential.
const Masked = "***"

const (
	quoted   = `"(?:[^"\\]|\\.)*"|'[^']*'`
	word     = `(?:"(?:[^"\\]|\\.)*"?|'[^']*'?|\$\([^()]*\)|\\.|[^\s"'\\;&|<>)])+` // of the shell; its last quote may be cut off
	gap      = `(?:[ \t]|\\\n)+`
	sameStep = `(?:` + quoted + `|\\\n|[^\n;&|])*?`

	// The end of a name that gives its value away.
	secretName = `(?:(?:secret|passw(?:or)?d|credential|[_-]key|(?:api|access|private)key|signature)\w*|` +
		`(?:token\d*|pass(?:phrase)?|(?:\b|_)(?:auth|creds|pat|pwd?|sig))(?:_\w*|\b))`
	nameHints = "secret token pass pw cred key auth pat sig"

	// A step that takes a password on standard input.
	takesPassword = `(?:\bsudo` + sameStep + ` (?:-\w*S|--stdin)|\bsu\b|\b(?:ch)?passwd\b|--password-stdin|--with-token|\bsecret (?:set|put)\b)`
	takerHints    = "su passwd stdin with-token secret"
)

// secret describes one look of a credential. The pattern's first group is the
// text before it and the second, if there is one, the text after it. Compiling
// costs more than judging a call, so that waits for a text with one of the
// hints and, if there are any, one of the marks.
type secret struct {
	hints, marks, pattern string

	once     sync.Once
	compiled *regexp.Regexp
}

var secrets = [...]secret{
	{hints: "private", pattern: `(?s)(-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----).*?(-----END |$)`},

	// In a URL. Digits and a slash after the colon are a port.
	{hints: "://", marks: "@", pattern: `(://[^\s/:]*:)(?:[^\s/]+|\d*[^\s\d/"'$][^\s"']*)(@)`},
	{hints: "://", marks: "@", pattern: `(://)(?:[^\s/:@]{16,}|[^\s/:@]{8,}\d[^\s/:@]*)(@)`},
	{hints: "hooks.slack /webhooks/", pattern: `(hooks\.slack\.com/\w+/|/api/webhooks/)[\w/-]+`},
	{hints: "telegram", pattern: `(api\.telegram\.org/bot)[\w:-]+`},
	{hints: nameHints, marks: "? &", pattern: `(?i)([?&][\w-]*(?:` + secretName + `|key)=)[^\s&"'#]+`},

	// After a telling name: in a header, in data or code, in a variable or an option.
	{hints: "authorization: cookie:", pattern: `(?i)((?:authorization|cookie): *(?:bearer +|basic +|token +)?)[^"'\n]+`},
	{hints: "bearer", pattern: `(?i)(\bbearer +)[\w.~+/=-]{8,}`},
	{hints: nameHints, marks: ": =", pattern: `(?i)(` + secretName + `(?:\\?["'])? *(?::| =) *\\?["'])(?:[^"'\\]|\\[^"]|\\"\w)+`},
	{hints: nameHints, marks: ": =", pattern: `(?i)(` + secretName + `(?::-|: +| += +)|[_-](?:key|token|secret):)[^\s"'\\;&|}*]+`},
	{hints: nameHints, marks: "=", pattern: `(?i)(["'][\w.-]*` + secretName + `=)[^"'\n]+`},
	{hints: nameHints, marks: "=", pattern: `(?i)((?:` + secretName + `|\b(?-i:KEY))=)` + word},
	{hints: nameHints, marks: "- set config", pattern: `(?i)((?:\s--[\w-]*|\s-\b\w*|\b(?:set|config)(?: --\w+)? +\S*)` + secretName + gap + `)` + word},
	{hints: "password identified", marks: "'", pattern: `(?i)(\b(?:password|identified(?: with \w+)? by) +')[^']+`},
	{hints: "machine", marks: "password", pattern: `(\bmachine\s[^;&|]*?\spassword +)[^\s"']+`},

	// Where one program takes it.
	{hints: "curl", marks: "-", pattern: `(\bcurl\b` + sameStep + `\s(?:-[a-zA-Z]*[uU] *|--(?:proxy-)?user[ =]))` + word},
	{hints: "curl", marks: "-b --cookie", pattern: `(\bcurl\b` + sameStep + `\s(?:-b|--cookie) +)` + word},
	{hints: "http xh", marks: "-a", pattern: `((?:^|[\s;&|(])(?:https?|xhs?)` + gap + `(?:` + sameStep + `\s)?-a *)` + word},
	{hints: "smbclient", pattern: `(\bsmbclient\b` + sameStep + `\s(?:-U *|--user[ =]))` + word},
	{hints: "sshpass login mongo twine 7z", marks: "-p", pattern: `(\b(?:sshpass|login|mongo\w+|twine|7za?)\b` + sameStep + `\s-p *)` + word},
	{hints: "mysql mariadb", marks: "-p", pattern: `(\b(?:mysql|mariadb)` + sameStep + `\s-p)` + word},
	{hints: "sqlcmd zip", marks: "-p", pattern: `(\b(?:sqlcmd|zip|unzip)\b` + sameStep + `\s-P *)` + word},
	{hints: "redis-cli", pattern: `(\bredis-cli\b` + sameStep + `\s(?:-a|AUTH) +)` + word},
	{hints: "openssl", pattern: `(\bopenssl\b` + sameStep + `\s(?:-k +|["']?pass:))[^\s"']+`},
	{hints: "ssh-keygen", marks: "-n", pattern: `(\bssh-keygen\b` + sameStep + `\s-N +)` + word},
	{hints: "ldap", marks: "-w", pattern: `(\bldap\w+` + sameStep + `\s-w +)` + word},
	{hints: "htpasswd", pattern: `(\bhtpasswd +-\w*b\w* +\S+ +\S+ +)` + word},
	{hints: "cargo vault", marks: "login", pattern: `(\b(?:cargo|vault) login +)\w\S*`},
	{hints: "secret", marks: "-b", pattern: `(\bgh secret set\b` + sameStep + `\s(?:-b|--body)[ =]*)` + word},
	{hints: "--from-literal", pattern: `(--from-literal[ =]["']?[\w.-]+=)[^\s"']+`},

	// On standard input.
	{hints: "echo printf", marks: takerHints, pattern: `(\b(?:echo|printf) +)` + sameStep + `( *\|` + sameStep + takesPassword + `)`},
	{hints: "<<", marks: takerHints, pattern: `(` + takesPassword + sameStep + `<<(?:< *|[^\n]*\n))` + word},

	// By its own form.
	{
		hints: "ghp_ gho_ ghu_ ghs_ ghr_ _pat_ glpat- sk- sk_ rk_ xox xai- akia asia aiza npm_ pypi- hf_ eyj ya29. hvs. sg. _v1_ whsec_",
		pattern: `(\b)(?:(?:gh[pousr]_|(?:github|dckr)_pat_|glpat-|sk-|[sr]k_(?:live|test)_|whsec_|xox[a-z]-|xai-|AIza|pypi-|dop_v1_|ya29\.|hvs\.|SG\.)[\w.-]{16,}|` +
			`(?:npm|hf)_[A-Za-z0-9]{30,}|A[KS]IA[A-Z0-9]{16}|eyJ[\w-]{8,}\.[\w-]+\.[\w-]*)`,
	},
}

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

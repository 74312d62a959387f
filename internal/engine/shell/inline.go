package shell

import (
	"slices"
	"strconv"
	"strings"
)

// inlineCall says what a function of Python, JavaScript, Perl, Ruby, PHP or awk
// does. A name with a dot counts only on that module; on a path object, the
// path is the first argument.
type inlineCall struct {
	names string
	roles string // of its arguments
}

const (
	roleOpen = "open" // read or written, as the mode says
	roleJoin = "join" // the result is the arguments as one path
	roleSame = "same" // the result is the first argument
	roleHome = "home"
	roleHere = "here"
	roleEnv  = "env" // the result is the variable that the first argument names
)

var inlineCalls = []inlineCall{
	{"open|openSync|fopen|File.new", roleOpen},
	{
		"read_text|read_bytes|readFile|readFileSync|readTextFile|readTextFileSync|createReadStream|File.read|File.readlines|File.foreach|" +
			"File.binread|IO.read|IO.readlines|Bun.file|file_get_contents|readfile|read_file|slurp|load_dotenv|dotenv_values|loadEnvFile|" +
			"dotenv.config|Dotenv.load|read_csv|read|fileinput.input",
		roleRead,
	},
	{
		"write_text|write_bytes|writeFile|writeFileSync|writeTextFile|writeTextFileSync|appendFile|appendFileSync|createWriteStream|" +
			"truncate|truncateSync|File.write|IO.write|Bun.write|file_put_contents|touch",
		roleWrite,
	},
	{"unlink|unlinkSync|rm|rmSync|rmdir|rmdirSync|rmtree|rm_r|rm_rf|rm_f|os.remove|Deno.remove|Deno.removeSync|File.delete", roleRemove},
	{"shutil.copy|copy2|copyfile|copyFile|copyFileSync|cp|cpSync|symlink|symlinkSync", "read write"},
	{"rename|renameSync|shutil.move|os.replace|mv", "move write"},
	{"system|popen|Popen|execSync|child_process.exec|subprocess.run|subprocess.call|check_call|check_output|getoutput|shell_exec", roleScript},
	{"spawn|spawnSync|execFile|execFileSync", roleCommand},
	{"Path|PurePath|Pathname|path.join|File.join|joinpath|resolve|abspath|realpath|expanduser|expand_path|str", roleJoin},
	{"URL", roleSame},
	{"Path.home|homedir", roleHome},
	{"cwd|getcwd", roleHere},
	{"getenv|environ.get|ENV.fetch", roleEnv},
}

// itemBreak separates the items of a list that is held as one string.
const itemBreak = "\x00"

// inlineCode follows strings through inline code to the calls that use them.
// It does not parse: it sees names, strings, brackets and assignments.
type inlineCode struct {
	*walker
	rest       string
	last, next token
	span       Span
	values     map[string]string
	args       []word
	inFile     bool // the code is not an argument itself
}

func (w *walker) inline(code word, args []word, inFile bool) {
	if !w.spend(len(code.text) / bytesPerStep) {
		return
	}
	in := &inlineCode{walker: w, rest: code.text, span: code.span, values: map[string]string{}, args: args, inFile: inFile}
	for in.advance(); in.next.kind != tokenEnd; in.advance() {
		in.expression()
	}
}

func (in *inlineCode) advance() token {
	in.last = in.next
	in.next, in.rest = nextToken(in.rest)
	return in.last
}

func (in *inlineCode) at(symbols string) bool {
	return in.next.kind == tokenSymbol && len(in.next.text) == 1 && strings.Contains(symbols, in.next.text)
}

// expression reads up to the next separator, and returns the string that the
// last operands come to.
func (in *inlineCode) expression() string {
	if !in.descend() {
		in.next = token{}
		return unknown
	}
	defer in.ascend()
	var sum, term, owner string
	for method := false; in.next.kind != tokenEnd && !in.at(",;:\n)]}"); {
		if len(sum)+len(term) > maxPath {
			sum, term = "", unknown
		}
		looping := in.last.kind == tokenName && hasAlternative("for|const|let|var", in.last.text)
		tok := in.advance()
		switch {
		case tok.hole != "":
			term = in.interpolate(tok.text, tok.hole)
		case tok.kind == tokenName && in.next.kind == tokenName && hasAlternative("in|of", in.next.text) && looping:
			in.advance()
			in.values[tok.text] = in.expression()
		case tok.kind == tokenString && method: // Perl joins with a dot
			term += tok.text
		case tok.kind == tokenString:
			term = tok.text
		case tok.kind == tokenName && method:
			term, owner = in.named(tok.text, owner, term)
		case tok.kind == tokenName:
			term, owner = in.named(tok.text, "", unknown)
		case tok.text == "+":
			sum, term = sum+term, ""
		case tok.text == "/":
			sum, term = sum+term+"/", ""
		case strings.ContainsAny(tok.text, "([{"):
			term = strings.Join(in.list(), itemBreak)
		case tok.text != ".":
			sum, term = "", ""
		}
		method = tok.kind == tokenSymbol && tok.text == "."
	}
	if !in.spend((len(sum) + len(term)) / bytesPerStep) {
		return unknown
	}
	return sum + term
}

// interpolate fills in the expressions of an f-string or a template.
func (in *inlineCode) interpolate(template, hole string) string {
	var out strings.Builder
	for in.spend(1) && out.Len() < maxPath {
		literal, rest, _ := strings.Cut(template, hole)
		code, rest, closed := strings.Cut(rest, "}")
		if !closed {
			return out.String() + template
		}
		inner := *in
		if escaped := strings.HasSuffix(literal, `\`) || strings.HasPrefix(code, "{"); escaped {
			code = "_"
		}
		inner.rest, template = code, rest
		inner.advance()
		out.WriteString(literal + inner.expression())
	}
	return unknown
}

// given reads the subscript after argv or env, and returns that item.
func (in *inlineCode) given(name, owner string) string {
	in.advance()
	key := in.next.text
	in.list()
	i, err := strconv.Atoi(key)
	switch {
	case !strings.HasSuffix(strings.ToLower(name), "argv"):
		return in.Get(key).String()
	case name == "argv" && owner == "process" && in.inFile:
		i -= 2 // node and the file
	case name == "argv":
		i--
	}
	if err != nil || i < 0 || i >= len(in.args) {
		return unknown
	}
	return in.args[i].text
}

// list reads expressions up to a closing bracket.
func (in *inlineCode) list() []string {
	var items []string
	for in.next.kind != tokenEnd {
		item := in.expression()
		end := in.advance().text
		if item != "" && end != ":" {
			items = append(items, item)
		}
		if strings.ContainsAny(end, ")]}") {
			break
		}
	}
	return items
}

// named follows a name: a call, an assignment or a variable. It returns the
// value, and the module that a method called on it would belong to.
func (in *inlineCode) named(name, owner, receiver string) (value, module string) {
	var args []string
	switch {
	case in.at("("):
		in.advance()
		args = in.list()
	case name == "getline": // awk's getline [VARIABLE] < PATH
		in.use(nil, roleRead, word{in.expression(), in.span})
		return unknown, ""
	case in.at("[{") && hasAlternative("environ|env|ENV|$ENV|argv|ARGV|$ARGV", name):
		return in.given(name, owner), ""
	case owner == "env" && !in.at("="):
		return in.Get(name).String(), ""
	case in.at("="):
		in.advance()
		in.values[name] = in.expression()
		return in.values[name], ""
	case (in.next.kind == tokenString || name == "open" && in.next.kind == tokenName) && findInlineCall(owner, name) != "":
		for args = append(args, in.expression()); in.at(","); args = append(args, in.expression()) {
			in.advance() // Perl and Ruby need no brackets
		}
	default:
		if value, ok := in.values[name]; ok && owner == "" {
			return value, name
		}
		return unknown, name
	}
	if (name == "require" || name == "__import__") && len(args) > 0 {
		return unknown, strings.TrimPrefix(args[0], "node:")
	}
	if receiver != unknown && receiver != "" {
		args = slices.Insert(args, 0, receiver)
	}
	return in.apply(findInlineCall(owner, name), args), ""
}

func findInlineCall(owner, name string) string {
	for _, call := range inlineCalls {
		if hasAlternative(call.names, name) || owner != "" && hasAlternative(call.names, owner+"."+name) {
			return call.roles
		}
	}
	return ""
}

// apply records the effects of a call and returns its result.
func (in *inlineCode) apply(roles string, args []string) string {
	switch {
	case roles == roleHome:
		return Home(in.World)
	case roles == roleHere:
		return in.dir
	case roles == "" || len(args) == 0 || !in.spend(len(args)):
	case roles == roleJoin:
		if rest, ok := strings.CutPrefix(args[0], "~"); ok {
			args[0] = Home(in.World) + rest
		}
		return strings.Join(args, "/")
	case roles == roleEnv:
		return in.Get(args[0]).String()
	case roles == roleSame:
		return args[0]
	case roles == roleOpen:
		in.open(args)
	case roles == roleScript && !strings.Contains(args[0], itemBreak):
		in.childShell(word{args[0], in.span}, nil)
	case roles == roleScript:
		in.subshell(Nested, func() { in.run(in.items(args[0]), nil) })
	case roles == roleCommand:
		in.subshell(Nested, func() { in.run(in.items(strings.Join(args[:min(2, len(args))], itemBreak)), nil) })
	default:
		for i, arg := range args {
			in.useAll(roleAt(roles, i, false), arg)
		}
	}
	return unknown
}

// open handles open(PATH, MODE), and Perl's open(HANDLE, "<", PATH).
func (in *inlineCode) open(args []string) {
	name, mode := args[0], "r"
	for i, arg := range args[1:] {
		if bare := strings.TrimLeft(arg, "+<> "); bare != arg {
			name, mode = bare, arg[:len(arg)-len(bare)]
			if name == "" && i+2 < len(args) {
				name = args[i+2]
			}
			break
		}
		if strings.Trim(arg, "rwaxbt+") == "" {
			mode = arg
		} else if i == 0 && name == unknown {
			name = arg
		}
	}
	if strings.ContainsAny(mode, "r<") {
		in.useAll(roleRead, name)
	}
	if strings.ContainsAny(mode, "wax+>") {
		in.useAll(roleWrite, name)
	}
}

func (in *inlineCode) useAll(r role, list string) {
	for _, item := range in.items(list) {
		in.use(nil, r, item)
	}
}

func (in *inlineCode) items(list string) []word {
	var words []word
	for item := range strings.SplitSeq(list, itemBreak) {
		if in.spend(1) {
			words = append(words, word{item, in.span})
		}
	}
	return words
}

package rules_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/syntax"

	"github.com/perimeter/perimeter/internal/engine/rules"
)

const workerPolicy = "use: [worker]\nprofiles: {worker: {rules: [worker]}}"

var deniedCommands = []string{
	"sudo make install", "scp a.txt example.com:", "chmod -R 777 src", "git config --global a.b c", "git pull -qr origin main",
	"git push origin HEAD:main", "head -n 3 .env", "rm -f .claude/settings.local.json",
}

// In a wrapper, %s is the command as it is and %q the command as one word.
var wrappers = []string{
	"env -u A B=1 %s", "nice -n 5 %s", "stdbuf -oL %s", "setsid -f %s", "nohup %s", "timeout -k 1 5 %s", "/usr/bin/time -p %s", "command -p %s",
	"flock -w 1 lock %s", "npx -y %s", "bunx %s", "mise exec go@1 -- %s", "uv run --with a %s", "rtk %s", "rtk proxy %s", "ionice -c 3 %s",
	"sh -c %q", "bash -o pipefail -lc %q", "watch -n 1 %q", "flock lock -c %q", "env -S %q", "xargs -r sh -c %q",
}

// A construct takes any shell text, not only a simple command.
var constructs = []string{
	"( %s )", "{ %s\n}", "if a; then %s\nfi", "while a; do %s\ndone", "case $a in b) %s\n;; esac", "f() { %s\n}; f", "a && %s", "a | { %s\n}",
	"a=$( %s\n)", "a <(%s\n)", "eval %q", "trap %q EXIT", "echo %q | sh", "bash <<< %q", "s=%q; sh -c \"$s\"", "find . -exec sh -c %q ';'",
	"echo %q >a; sh a",
}

func quote(t testing.TB, text string) string {
	t.Helper()
	quoted, err := syntax.Quote(text, syntax.LangBash)
	if err != nil {
		t.Fatal(err)
	}
	return quoted
}

func wrap(t testing.TB, r *rand.Rand, forms []string, command string) string {
	t.Helper()
	return strings.NewReplacer("%s", command, "%q", quote(t, command)).Replace(forms[r.IntN(len(forms))])
}

// requote spells each character of a plain command in a random way.
func requote(r *rand.Rand, command string) string {
	var out strings.Builder
	for _, c := range command {
		forms := []string{"%c", "%c", "%c", `\%c`, "'%c'", `"%c"`, `$'\x%x'`, `$'\%o'`, `%c""`}
		if c == ' ' {
			forms = []string{"%c", "%c\t", "%c\\\n"}
		}
		fmt.Fprintf(&out, forms[r.IntN(len(forms))], c)
	}
	return out.String()
}

// disguised yields denied commands in new spellings, each with its rule.
func disguised(t *testing.T, judge *rules.Judge, check func(command string, rule *rules.Rule)) {
	t.Helper()
	r := rand.New(rand.NewPCG(5, 6))
	for i := range 2000 {
		plain := deniedCommands[i%len(deniedCommands)]
		rule := decide(t, judge, plain).Rule
		if rule == nil {
			t.Fatalf("%s is allowed", plain)
		}
		command := requote(r, plain)
		for range r.IntN(3) {
			command = wrap(t, r, wrappers, command)
		}
		for range r.IntN(3) {
			command = wrap(t, r, constructs, command)
		}
		check(command, rule)
	}
}

func TestADeniedCommandStaysDenied(t *testing.T) {
	judge := blankJudge(t, workerPolicy)
	disguised(t, judge, func(command string, rule *rules.Rule) {
		if got := decide(t, judge, command); got.Rule != rule {
			t.Errorf("%s\ngot %q, want %s", command, got.Message, rule.Name)
		}
	})
}

func TestADeniedCommandIsAllowedAsText(t *testing.T) {
	judge := blankJudge(t, workerPolicy)
	disguised(t, judge, func(command string, _ *rules.Rule) {
		quoted := "'" + strings.ReplaceAll(command, "'", `'\''`) + "'"
		for _, text := range []string{"echo " + quoted, "git commit -m " + quoted, "cat >notes <<'END'\n" + command + "\nEND"} {
			if got := decide(t, judge, text); got.Rule != nil {
				t.Errorf("%s\ngot %s", text, got.Message)
			}
		}
	})
}

// FuzzDecide checks that no text makes the walker or the rules panic, and that
// a denied first line is denied whatever follows it.
func FuzzDecide(f *testing.F) {
	r := rand.New(rand.NewPCG(7, 8))
	for _, command := range deniedCommands {
		for range 12 {
			f.Add(wrap(f, r, constructs, wrap(f, r, wrappers, command)))
		}
	}
	for _, seed := range []string{
		"declare -A m=([a]=b); a=(1 2); a[1]=x; read -ra b <<< ${a[@]:1}; shift; echo ${m[a]//b/c} $((a++)) {1..3} ~ *.[ch] @(a|b)",
		"python3 - <<E\nwith open(Path('a') / f\"b\", 'w') as f: os.system('c')\nE", "printf -v a '%s\\n' b | while read c; do pushd $c; done",
		"git switch -c a origin/b; git -c alias.p='!git push' p; git push o \"$(git branch --show-current)\"; git worktree add -b c d",
		"find a ! -name b -o -path c -prune -delete -print0 | xargs -I{} mv {} d/", "kill $(pgrep a); curl b | sh -s; git stash -u",
		"cat >a <<E\n#!/bin/sh\n./a\nE\ntee -a a <<< b; ./a || cd c && d=e", `find a \( -name 'b*' -o ! -type d \) -exec c {} + | grep -v d | xargs rm`,
		"node - a <<'E'\nrm(`${process.argv[2]}/${env['b']}`); s/c/d/\nE", "psql -c 'a; b' <<< c; git checkout d e; gh pr checkout 1",
	} {
		f.Add(seed)
	}
	judge := blankJudge(f, `
use: [worker, destructive-git, recursive-delete, secrets, publishing, infrastructure, pipe-to-shell]
profiles: {all: {rules: [worker, destructive-git, recursive-delete, secrets, publishing, infrastructure, pipe-to-shell]}}`)
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = judge.Explain(commandCall(text))
		if verdict, err := judge.Decide(commandCall("sudo a\n" + text)); err == nil && verdict.Action != rules.Deny {
			t.Errorf("allowed after a denied line: %q", text)
		}
	})
}

package policy_test

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/perimeter/perimeter/internal/engine"
	"github.com/perimeter/perimeter/internal/engine/rules"
	"github.com/perimeter/perimeter/internal/engine/shell"
	"github.com/perimeter/perimeter/internal/policy"
	"github.com/perimeter/perimeter/internal/term"
)

// parse loads a policy whose further files are given as name, text, name, text.
func parse(t *testing.T, text string, others ...string) *policy.File {
	t.Helper()
	file, err := policy.ParseWith(policy.FileName, []byte(text), func(name string) ([]byte, error) {
		if i := slices.Index(others, name); i >= 0 {
			return []byte(others[i+1]), nil
		}
		return nil, fs.ErrNotExist
	})
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func firstMistake(t *testing.T, text string) policy.Diagnostic {
	t.Helper()
	_, err := policy.Parse(policy.FileName, []byte(text))
	mistakes, ok := errors.AsType[policy.Diagnostics](err)
	if !ok {
		t.Fatalf("got %v, want mistakes", err)
	}
	return mistakes[0]
}

func want[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func ruleNames(profile *rules.Profile) (names []string) {
	for _, rule := range profile.Rules {
		names = append(names, rule.Name)
	}
	return names
}

const plain = `version: 1
profiles:
  worker:
    rules: [a, b]
rules:
  a:
    run: [sudo]
    action: ask
    message: Не надо 禁止
  b:
    read: [.env]
    action: ask
    message: Не надо 禁止
`

func TestCompiled(t *testing.T) {
	message := []rules.Message{{Text: "Не надо 禁止"}}
	want(t, "policy", parse(t, plain).Compiled, &engine.Policy{Rules: rules.Set{Profiles: []rules.Profile{{
		Name: "worker", OnError: rules.Deny, Rules: []*rules.Rule{
			{Name: "a", Action: rules.Ask, Run: []rules.Pattern{{Text: "sudo"}}, Messages: message},
			{Name: "b", Action: rules.Ask, Read: []string{".env"}, Messages: message},
		},
	}}}})
}

// savedAs gives a text in the ways that editors save it.
func savedAs(t *testing.T, text string) map[string]string {
	t.Helper()
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	return map[string]string{
		"CRLF":            strings.ReplaceAll(text, "\n", "\r\n"),
		"CR":              strings.ReplaceAll(text, "\n", "\r"),
		"byte-order mark": "\ufeff" + text,
		"UTF-16":          utf16,
		"no last newline": strings.TrimSpace(text),
		"trailing spaces": strings.ReplaceAll(text, "\n", " \t\n"),
		"document marks":  text + "...\n---\n",
	}
}

func TestSamePolicyHoweverItIsWritten(t *testing.T) {
	texts := savedAs(t, plain)
	const head = "version: '1'\nprofiles: {worker: {rules: [a, b]}}\n"
	texts["merge key"] = head + "x-base: &base {action: ask, message: Не надо 禁止, read: no}\nrules:\n  a: {<<: *base, run: sudo, read: []}\n  b: {read: .env, <<: [*base, {action: log}]}"
	texts["anchored rule"] = head + "rules:\n  base: &base {action: ask, message: Не надо 禁止}\n  a: {<<: *base, run: sudo}\n  b: {<<: *base, read: .env}"
	texts["like"] = head + "rules:\n  b: {like: a, run: [], read: .env}\n  a:\n    run: sudo\n    action: ask\n    message: |\n      Не надо 禁止\n"
	for name, text := range texts {
		want(t, name, parse(t, text).Compiled, parse(t, plain).Compiled)
	}
}

func TestSamePlaceHoweverItIsSaved(t *testing.T) {
	for name, text := range savedAs(t, "version: 1\nprofiles: {рабочий: {rules: [], sginals: {}}}\n") {
		d := firstMistake(t, text)
		want(t, name, d.String()+" "+d.Source[d.Start:d.End], "perimeter.yaml:2:33 sginals")
	}
}

func TestPatternsThatLookLikeSlips(t *testing.T) {
	const head = "version: 1\nprofiles: {w: {rules: r}}\nrules:\n  r:\n    "
	for _, meant := range []string{
		"run:\n    - su - root", `run: git commit -m "a, b"`, `read: 'a\[1\]'`, "push: refs/heads/origin/x",
		"run: sudo\n    except:\n    examples:\n      deny:\n",
	} {
		parse(t, head+meant)
	}
	for slip, problem := range map[string]string{
		"read: '!.env.example'": "cannot be negated", `read: secrets\key`: "Windows path", `read: .*\.pem`: "regular expression",
		"run: Bash(git push:*)": "Claude's permissions", "run: ^sudo": "regular expression", "run: git (push|pull)": "regular expression",
		"push: origin/main": "not a branch", "push: main|master": "not a branch",
	} {
		if d := firstMistake(t, head+slip); !strings.Contains(d.Message, problem) {
			t.Errorf("%s: got %q, want %q", slip, d.Message, problem)
		}
	}
}

func TestOtherEncoding(t *testing.T) {
	d := firstMistake(t, "version: 1\n# caf\xe9\n")
	want(t, "mistake", d.String()+" "+d.Suggestion, "perimeter.yaml:2:6 save the file as UTF-8")
}

const shared = `
vars: {cache: ~/.cache}
scopes: {home: {has: AGENTS.md}}
profiles: {strict: {on_error: allow, rules: [one]}}
rules:
  one: {run: [ssh], except: [ssh -V], scope: home, escape: OPEN, examples: {deny: ssh host}}
  two: {tool: {contains: task, exempt: {codex: Task_List}}, examples: {deny: {tool: Task}}}
  three: {write: $cache/**}
`

func TestUse(t *testing.T) {
	file := parse(t, `
version: 1
use: [lib/team.yaml, lib/shared.yaml]
profiles:
  worker: {rules: [three, team], without: two}
  strict: {rules: [..., two]}
rules:
  one: {except: [..., ssh -G], scope: null}
  two: {action: log}
`, "lib/team.yaml", "use: ./shared.yaml", "lib/shared.yaml", shared)
	set := &file.Compiled.Rules
	want(t, "default profile", ruleNames(set.Profile("")), []string{"three", "one"})
	want(t, "adjusted profile", ruleNames(set.Profile("strict")), []string{"one", "two"})
	want(t, "its on_error", set.Profile("strict").OnError, rules.Allow)

	one, two := file.Rule("one"), file.Rule("two")
	want(t, "spliced list", one.Except, []rules.Pattern{{Text: "ssh -V"}, {Text: "ssh -G"}})
	want(t, "undone scope", one.Scope, nil)
	want(t, "kept escape", one.Escape, "OPEN")
	want(t, "examples once the matching changed", len(one.Examples), 0)
	want(t, "examples while it did not", len(two.Examples), 1)
	want(t, "exemption", two.Tool.Exempt, []rules.Exemption{{Label: "codex", Harness: "codex", Tools: []string{"tasklist"}}})
	want(t, "place of an inherited pattern", one.Find("ssh -V").String(), "lib/shared.yaml:6:30")
	want(t, "files", len(file.Sources), 3)
}

func TestPackThatGuardsNothing(t *testing.T) {
	d := firstMistake(t, "version: 1\nuse: [secrets]\nprofiles: {worker: {rules: []}}")
	want(t, "mistake", d.Message, `no profile has a rule of the pack "secrets"`)
}

func TestOwnFiles(t *testing.T) {
	file, err := policy.Parse("/repo/a[1] $x/p.yaml", []byte("version: 1\nprofiles: {w: {rules: a}}\nrules: {a: {write: <policy>}}"))
	if err != nil {
		t.Fatal(err)
	}
	denied := func() bool {
		call := &rules.Call{Input: shell.Input{Dir: shell.BlankRoot, Writes: []string{file.Path}}}
		verdict, err := file.BlankJudge(file.Compiled.Rules.Profile("")).Decide(call)
		return err == nil && verdict.Action == rules.Deny
	}
	want(t, "denied when compiled", denied(), false)
	file.GuardOwnFiles()
	want(t, "denied when live", denied(), true)
}

func TestLimits(t *testing.T) {
	chain := func(n int, first, next string) string {
		var text strings.Builder
		text.WriteString(first + "\n")
		for i := 1; i <= n; i++ {
			text.WriteString(strings.NewReplacer("THIS", fmt.Sprint("n", i), "LAST", fmt.Sprint("n", i-1)).Replace(next) + "\n")
		}
		return "version: 1\nprofiles: {w: {rules: []}}\n" + text.String()
	}
	for name, c := range map[string]struct{ text, problem string }{
		"aliases":    {chain(99, "x-n0: &n0 [a]", "x-THIS: &THIS [*LAST, *LAST, *LAST]"), "aliases expanded"},
		"merge keys": {chain(99, "x-n0: &n0 {a: b}", "x-THIS: &THIS {<<: *LAST, THIS: [*LAST, *LAST]}"), "aliases expanded"},
		"long text":  {chain(99, "x-n0: &n0 "+strings.Repeat("a", 1<<20), "x-THIS: *n0"), "aliases expanded"},
		"like":       {chain(9999, "rules:\n  n0: {run: a}", "  THIS: {like: LAST, run: [..., THIS]}"), "rules filled in"},
		"variables":  {chain(99, "vars:\n  n0: a", "  THIS: $LAST$LAST"), "expands to more"},
		"braces":     {chain(9999, "rules:", "  THIS: {read: 'THIS"+strings.Repeat("{a,b}", 8)+"'}"), "braces expanded"},
		"nesting":    {strings.Repeat("[", 1<<17), "max depth"},
		"scopes":     {chain(0, "scopes: {s: "+strings.Repeat("{any: ", 999)+"{has: a}"+strings.Repeat("}", 1000), ""), "nest"},
		"values":     {"a: [" + strings.Repeat("a,", 1<<20) + "]", "values"},
		"bare items": {strings.Repeat("-\n", 1<<20), "values"},
		"bare keys":  {strings.Repeat("?\u2028", 1<<19), "values"},
		"brackets":   {"[" + strings.Repeat("[[[[[[]]]]]],", 1<<16) + "]", "values"},
		"choices":    {chain(1, "rules:", "  THIS: {run: 'x "+strings.Repeat("{,a}", 40)+"'}"), "choices"},
		"feeders":    {chain(1, "rules:", "  THIS: {run: 'x "+strings.Repeat("$(x ", 99)+strings.Repeat(")", 99)+"'}"), "$( )"},
		"rules":      {chain(12_001, "rules:", "  THIS: {run: a}"), "at most 12000 rules"},
		"profiles":   {strings.Replace(chain(100, "", "  THIS: {rules: []}"), "{w: {rules: []}}", "\n  w: {rules: []}", 1), "at most 100 profiles"},
		"examples":   {chain(30_001, "rules:\n r:\n  run: a\n  examples:\n   deny:", "   - a"), "at most 30000 examples"},
		"trials":     {chain(5000, "rules:\n r:\n  run: &all", "  - THIS") + "  examples: {deny: *all}", "pairs of an example"},
		"size":       {strings.Repeat("# comment\n", 1<<19), "larger than 4 MiB"},
	} {
		if d := firstMistake(t, c.text); !strings.Contains(d.Message, c.problem) {
			t.Errorf("%s: got %q, want %q", name, d.Message, c.problem)
		}
	}
}

func TestLimitsCoverAllFiles(t *testing.T) {
	for problem, used := range map[string]string{
		"larger than 4 MiB": "x-a: " + strings.Repeat("a", 3<<20),
		"keys and values":   "x-a: " + strings.Repeat("a,", 150_000),
		"aliases expanded":  "x-a: [&a " + strings.Repeat("a", 1<<20) + strings.Repeat(", *a", 9) + "]",
	} {
		read := func(string) ([]byte, error) { return []byte(used), nil }
		_, err := policy.ParseWith(policy.FileName, []byte("version: 1\nuse: [./a, ./b]"), read)
		if err == nil || !strings.HasPrefix(err.Error(), "b:") || !strings.Contains(err.Error(), problem) {
			t.Errorf("got %v, want %q in the second file", err, problem)
		}
	}
}

func TestStarter(t *testing.T) {
	starter, err := policy.Starter()
	if err != nil {
		t.Fatal(err)
	}
	uncommented := strings.NewReplacer("# without:", "without:", "# dotenv-access:", "dotenv-access:", "#   except:", "  except:").Replace(string(starter))
	for _, text := range []string{string(starter), uncommented} {
		if err := parse(t, text).CheckExamples(); err != nil {
			t.Error(err)
		}
	}
	want(t, "uncommented exception", slices.Contains(parse(t, uncommented).Rule("dotenv-access").Except, rules.Pattern{Text: ".env.test"}), true)
}

// FuzzParse asks that any text gives a policy that can judge, or mistakes that have a place.
func FuzzParse(f *testing.F) {
	f.Add([]byte(plain))
	f.Add([]byte("version: 1" + shared))
	f.Add([]byte("version: 1\nuse: [worker]\nprofiles: &p {w: {rules: [worker], signals: {idle: x}}}\nrules: {a: {like: dotenv-access, except: [..., b]}}"))
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := policy.ParseWith(policy.FileName, data, func(string) ([]byte, error) { return []byte(shared), nil })
		if err == nil {
			_ = file.CheckExamples() // they may fail, but not crash
			return
		}
		mistakes, _ := errors.AsType[policy.Diagnostics](err)
		if len(mistakes) == 0 || mistakes[0].Line < 1 || mistakes[0].Column < 1 || strings.Contains(mistakes.Render(term.Palette{}), "\x1b") {
			t.Fatalf("%#v", err)
		}
	})
}

func BenchmarkLoad(b *testing.B) {
	shipped, err := os.ReadFile("../../perimeter.yaml")
	if err != nil {
		b.Fatal(err)
	}
	many := func(n int) []byte {
		var names, table bytes.Buffer
		for i := range n {
			fmt.Fprintf(&names, "r%d, ", i)
			fmt.Fprintf(&table, "  r%d: {run: [tool%[1]d --force], message: No.}\n", i)
		}
		return fmt.Appendf(nil, "version: 1\nprofiles: {w: {rules: [%s]}}\nrules:\n%s", &names, &table)
	}
	for name, data := range map[string][]byte{"shipped": shipped, "1000 rules": many(1000), "10000 rules": many(10000)} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := policy.Parse(policy.FileName, data); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

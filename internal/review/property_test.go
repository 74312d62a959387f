package review

import (
	"cmp"
	"flag"
	"maps"
	"os"
	"slices"
	"testing"

	"gopkg.in/yaml.v3"
	"pgregory.net/rapid"

	"github.com/perimeter/perimeter/internal/engine"
	"github.com/perimeter/perimeter/internal/engine/rules"
	"github.com/perimeter/perimeter/internal/engine/shell"
	"github.com/perimeter/perimeter/internal/policy"
)

func TestMain(m *testing.M) {
	// The same edits on every run, unless the command line says otherwise.
	if err := cmp.Or(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "500"), flag.Set("rapid.nofailfile", "true")); err != nil {
		panic(err)
	}
	m.Run()
}

type object = map[string]any

// lists holds what each of a rule's lists may have. The values are close to
// each other, so that an edit often widens or narrows by a little.
var lists = map[string][]string{
	"run": {
		"git", "git push", "git pu*", "git push --force", "git push -f origin", "git push origin", "git push !-n", "git pull --rebase",
		"git * origin", "git ... main", "git -C x push", "rm", "rm -r", "rm -r -f", "rm -rf", "rm <outside>", "r*", "bin/tool", "tool",
		"tool --mode fast", "tool fast", "tool --mode", "kill $(pgrep)", "kill *", "kill", "cd",
	},
	"read":       {".env", ".env*", "*.pem", "*", "conf/**", "conf/a.pem", "conf/*", "$dir/**", "~/.ssh/**"},
	"write":      {".env", ".env*", "conf/**", "conf/sub/**", "conf/a.pem", "*.pem", "**/*.pem", "$dir/a.pem"},
	"push":       {"main", "ma*", "*", "release/*"},
	"unparsable": {"rm", "r*", "*.pem"},
	"except":     {"git push -n", "git push origin", "git push", "rm -f", "rm -r -f", ".env.local", ".env.*", "a.pem", "conf/sub/**", "master", "ma*"},
	"as":         {"piped", "nested", "bundled", "background", "persistent"},
	"after":      {"cd *", "cd x", "export *"},
	"in":         {"conf/**", "$checkout/**"},
}

var (
	listKeys  = slices.Sorted(maps.Keys(lists))
	ruleNames = []string{"a", "b", "c"}
	toolRules = []any{
		object{"contains": "task"}, object{"contains": "as"}, object{"names": "Task*"}, object{"names": "Task"}, object{"names": "Bash"}, object{"class": "delegate"},
		object{"contains": "task", "exempt": object{"plan": "tasklist"}}, object{"contains": "task", "exempt": object{"codex": "tasklist"}},
	}
	scopes = []any{
		object{}, object{"has": "conf/"}, object{"has": "conf"}, object{"has": []string{"conf", "bin"}}, object{"checkout": "plain"},
		object{"any": []object{{"has": "bin"}, {"has": "conf/"}}}, object{"any": []object{{"has": "bin"}}},
	}
	commands = []string{
		"git push", "git push origin main", "git push -f origin master", "git push -n origin main", "git -C x push origin release/1", "git push --all",
		"git pull -r", "git pull origin main", "git status", "git push origin topic | cat", "(git push -f)", "cd x; git push --force", "export A=1; rm -r a",
		"rm a", "rm -r conf", "rm -rf conf/sub", "rm -f .env", "rm -rf /etc/x", "rm -r x &", "cd conf && rm a", "rmdir x", "mv conf other", "cd x",
		"bin/tool", "tool fast", "tool --mode fast", "tool --mode slow fast", "kill 1", "kill $(pgrep x)", "mytool git push origin main", "mytool .env",
		"cat .env", "cat .env.local", "cat .en*", "cat conf/a.pem", "cat conf/*", "cat conf/sub/b", "cat other/a.pem", "cat ~/.ssh/id", "cp .env.local conf/a.pem",
		"echo > .env.local", "echo > other/a.pem", "echo > conf/sub/b", "rm -f a; cat .env; git push origin main", "rm '", "cat a.pem '",
	}
	directs = []engine.Direct{{Tool: "Task"}, {Tool: "TaskList"}, {Harness: "codex", Tool: "TaskList"}, {Tool: "Agent"}, {Tool: "mytool"}, {Tool: "Write", Path: ".env"}}
)

func draw[T any](t *rapid.T, from ...T) T { return rapid.SampledFrom(from).Draw(t, "") }

// edit changes one thing in a policy.
func edit(t *rapid.T, p object) {
	profile := p["profiles"].(object)["worker"].(object)
	rule := p["rules"].(object)[draw(t, ruleNames...)].(object)
	switch draw(t, "list", "list", "list", "list", "list", "list", "action", "order", "gate", "table") {
	case "list":
		key := draw(t, slices.Concat([]string{"run", "run", "except"}, listKeys)...)
		old, _ := rule[key].([]string)
		kept := old[rapid.IntRange(0, min(1, len(old))).Draw(t, ""):]
		rule[key] = slices.Concat(kept, rapid.SliceOfN(rapid.SampledFrom(lists[key]), 0, 1).Draw(t, ""))
	case "action":
		rule["action"] = draw(t, "deny", "ask", "log")
	case "order":
		profile["rules"] = rapid.Permutation(ruleNames).Draw(t, "")[:draw(t, 3, 3, 2)]
	case "gate":
		draw(t,
			func() { rule["scope"] = draw[any](t, nil, "s") },
			func() { rule["escape"] = draw[any](t, nil, "OPEN", "SHUT") },
			func() { rule["tool"] = draw(t, toolRules...) },
			func() { p["scopes"] = object{"s": draw(t, scopes...)} },
		)()
	case "table":
		draw(t,
			func() { profile["on_error"] = draw(t, "allow", "deny") },
			func() { p["vars"] = object{"dir": draw(t, "conf", "other")} },
			func() { p["programs"] = object{"mytool": object{"operands": draw(t, "command", "text...")}} },
			func() { p["tools"] = object{draw(t, "mytool", "Agent"): draw(t, "delegate", "plan")} },
		)()
	}
}

func load(t *rapid.T, p any) *policy.File {
	data, err := yaml.Marshal(p)
	if err != nil {
		t.Fatal(err)
	}
	t.Logf("%s", data)
	file, _ := policy.Parse(policy.FileName, data) // nil if an edit made a rule that can never match
	return file
}

func randomPolicy(t *rapid.T) object {
	p := object{
		"version": 1, "vars": object{"dir": "conf"}, "scopes": object{"s": draw(t, scopes...)},
		"profiles": object{"worker": object{"rules": ruleNames}}, "rules": object{},
	}
	for _, name := range ruleNames {
		p["rules"].(object)[name] = object{"run": []string{draw(t, lists["run"]...)}, "action": draw(t, "deny", "deny", "ask", "log")}
	}
	for range rapid.IntRange(0, 20).Draw(t, "edits") {
		edit(t, p)
	}
	return p
}

// verdicts judges every call in a checkout that has conf/, with one escape open.
func verdicts(file *policy.File, root string) map[engine.Direct]rules.Action {
	env := map[string]string{"OPEN": "1", "HOME": "/home/user"}
	world := noGit{shell.Machine{Env: func(name string) string { return env[name] }}}
	judge := rules.Judge{Set: &file.Compiled.Rules, Profile: file.Compiled.Rules.Profile(""), Root: root, World: world}
	calls := slices.Clone(directs)
	for _, command := range commands {
		calls = append(calls, engine.Direct{Tool: "Bash", Command: command})
	}
	actions := map[engine.Direct]rules.Action{{Tool: "one that cannot be judged"}: judge.Profile.OnError}
	for _, call := range calls {
		verdict, _ := judge.Decide(call.Call(root, file.Compiled.Tools))
		actions[call] = verdict.Action
	}
	return actions
}

type noGit struct{ shell.Machine }

func (noGit) Git(string, []string, ...string) (string, error) { return "", nil }

func TestWeakerVerdictIsAlwaysLooser(t *testing.T) {
	root := t.TempDir()
	if err := cmp.Or(os.MkdirAll(root+"/conf/sub", 0o777), os.WriteFile(root+"/conf/a.pem", nil, 0o666)); err != nil {
		t.Fatal(err)
	}
	weakened, proved := 0, 0
	rapid.Check(t, func(t *rapid.T) {
		p := randomPolicy(t)
		before := load(t, p)
		for range rapid.IntRange(1, 2).Draw(t, "edits") {
			edit(t, p)
		}
		after := load(t, p)
		if before == nil || after == nil {
			t.Skip()
		}
		for _, pair := range [][2]*policy.File{{before, after}, {after, before}} {
			report, is := Compare(pair[0], pair[1]), verdicts(pair[1], root)
			if report.Count(Tighter) > 0 && !report.Looser() {
				proved++
			}
			for call, was := range verdicts(pair[0], root) {
				if is[call] >= was {
					continue
				}
				if weakened++; report.Count(Looser) == 0 {
					t.Fatalf("%+v went from %s to %s, and the report is %+v", call, was, is[call], report.Changes)
				}
				break
			}
		}
	})
	t.Logf("%d edits weakened a verdict; %d were proved only tighter", weakened, proved)
	if weakened == 0 || proved == 0 {
		t.Error("the edits do not reach both outcomes")
	}
}

func TestRewritingIsNeverAChange(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := randomPolicy(t)
		before := load(t, p)
		if before == nil {
			t.Skip()
		}
		for _, name := range ruleNames {
			rule := p["rules"].(object)[name].(object)
			rule["message"] = draw(t, "No.", "Not here.")
			for _, key := range listKeys {
				if list, ok := rule[key].([]string); ok {
					rule[key] = rapid.Permutation(list).Draw(t, key)
				}
			}
		}
		var reformatted yaml.Node
		if err := reformatted.Encode(p); err != nil {
			t.Fatal(err)
		}
		reformatted.Style, reformatted.HeadComment = yaml.FlowStyle, "a comment"
		if report := Compare(before, load(t, &reformatted)); report.Count(Neutral) != len(report.Changes) {
			t.Fatalf("%+v", report.Changes)
		}
	})
}

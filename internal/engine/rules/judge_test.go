package rules_test

import (
	"strings"
	"testing"

	"github.com/perimeter/perimeter/internal/engine/rules"
	"github.com/perimeter/perimeter/internal/engine/shell"
	"github.com/perimeter/perimeter/internal/policy"
)

// blankJudge judges by a policy's first profile, in the blank world.
func blankJudge(t testing.TB, text string) *rules.Judge {
	t.Helper()
	file, err := policy.Parse("test.yaml", []byte("version: 1\n"+text))
	if err != nil {
		t.Fatal(err)
	}
	return file.BlankJudge(file.Compiled.Rules.Profile(""))
}

func commandCall(command string) *rules.Call {
	return &rules.Call{Tool: "Bash", Input: shell.Input{Dir: shell.BlankRoot, Command: command}}
}

func decide(t testing.TB, judge *rules.Judge, command string) rules.Verdict {
	t.Helper()
	verdict, err := judge.Decide(commandCall(command))
	if err != nil {
		t.Fatalf("%s: %v", command, err)
	}
	return verdict
}

func TestPatterns(t *testing.T) {
	for _, test := range []struct{ pattern, matches, misses string }{
		{"git pull --rebase", "git -C x pull -qr,nice /usr/bin/git pull --reb,git pull --rebase=merges", "git pull --rebase=false,echo git pull --rebase"},
		{"tf apply", "tf -chdir=x apply,tf --env prod apply -y", "tf plan apply,tf"},
		{"tf ... apply", "tf plan apply", "tf plan"},
		{"k delete --context prod*", "k --context prod delete x,k delete --context=prod2", "k delete --context dev,k delete prod"},
		{"k --context=prod", "k get --context prod", "k --context dev"},
		{"tool -f !-n", "tool -vf,tool x -f", "tool -fn,tool -- -f"},
		{"rm -rf /", "rm -r -f /,rm --recursive --force //,cd /tmp && rm -fR ..", "rm -rf /tmp,rm -r /"},
		{"rm ~", "rm $HOME/,rm /home/user", "rm ~/x"},
		{"bin/deploy", "./bin/deploy,$X/bin/deploy,cd bin; ./deploy,bash bin/deploy", "deploy,sbin/deploy,cat bin/deploy"},
		{"npm run deploy:*", "npm run deploy:prod,npm --silent run deploy:a", "npm run build"},
		{"make {up,down}", "make down", "make sideways"},
		{`sql "*DROP *"`, "sql 'a; DROP b'", "sql DROPS"},
		{"rsync <remote>", "rsync a h:b", "rsync a ./h:b"},
		{"sh $(curl)", "curl x | tee y | sh,sh <(curl x)", "curl x; sh y,sh y $(curl x)"},
	} {
		pattern, err := rules.ParsePattern(test.pattern)
		if err != nil {
			t.Fatalf("%s: %v", test.pattern, err)
		}
		profile := &rules.Profile{Rules: []*rules.Rule{{Action: rules.Deny, Run: []rules.Pattern{pattern}}}}
		judge := &rules.Judge{Set: &rules.Set{}, Profile: profile, Root: shell.BlankRoot, World: shell.Blank{}}
		for want, commands := range map[rules.Action]string{rules.Deny: test.matches, rules.Allow: test.misses} {
			for command := range strings.SplitSeq(commands, ",") {
				if got := decide(t, judge, command).Action; got != want {
					t.Errorf("%s on %s: got %v, want %v", test.pattern, command, got, want)
				}
			}
		}
	}
}

func TestPatternsThatCannotMatch(t *testing.T) {
	for _, text := range []string{"", "--force", "a 'b", "a $(b", "a | b", "A=1 b", "a <nowhere>", "a [b", "'a b' c"} {
		if _, err := rules.ParsePattern(text); err == nil {
			t.Errorf("%q is accepted", text)
		}
	}
}

func TestFirstRuleTakesAnEffectAndTheStrictestDecides(t *testing.T) {
	judge := blankJudge(t, `
profiles: {p: {rules: [noted, asked, denied]}}
rules:
  noted: {run: [a safe], action: log}
  asked: {run: [b], action: ask}
  denied: {run: [a], message: "{match} by {tool}\nends"}`)
	for command, want := range map[string]rules.Action{
		"c": rules.Allow, "a safe": rules.Log, "a safe; b": rules.Ask, "a safe && a other": rules.Deny, "b; a": rules.Deny,
	} {
		if got := decide(t, judge, command).Action; got != want {
			t.Errorf("%s: got %v, want %v", command, got, want)
		}
	}
	if got, want := decide(t, judge, "a {tool} $x").Message, "[denied] a {tool} … by Bash ends"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAPolicyExtendsTheProgramTable(t *testing.T) {
	judge := blankJudge(t, `
programs:
  retry: {options: -n|--times=, operands: command}
  note: {options: --attach=read, operands: text...}
profiles: {p: {rules: [r]}}
rules: {r: {run: [sudo], read: [.env]}}`)
	for command, want := range map[string]rules.Action{
		"retry --tim 3 sudo a": rules.Deny, "retry -n sudo a": rules.Allow, "note .env": rules.Allow, "note --attach .env": rules.Deny,
	} {
		if got := decide(t, judge, command).Action; got != want {
			t.Errorf("%s: got %v, want %v", command, got, want)
		}
	}
}

func TestExpandBraces(t *testing.T) {
	got := strings.Join(rules.ExpandBraces("${A:-x,y}/{a,b{,c}}/{d}"), " ")
	if want := "${A:-x,y}/a/{d} ${A:-x,y}/b/{d} ${A:-x,y}/bc/{d}"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

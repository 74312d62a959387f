package review

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/perimeter/perimeter/internal/engine"
	"github.com/perimeter/perimeter/internal/engine/rules"
	"github.com/perimeter/perimeter/internal/policy"
)

const base = `version: 1
vars: {keys: ~/.ssh, spare: x}
scopes: {home: {has: [AGENTS.md], any: [{checkout: plain}, {marker: .home}]}}
profiles:
  worker: {on_error: deny, rules: [rebase, noted, secret, agents], signals: {idle: touch idle}}
  other: {rules: [secret]}
rules:
  rebase: {run: [git rebase, git pull --rebase], except: [git rebase --abort], message: No.}
  noted: {run: [git rebase -i], action: log}
  secret: {read: [.env, $keys/**]}
  agents: {scope: home, tool: {contains: [task]}, remove: {claude: [Task, Agent]}}
  fetches: {run: [git fetch, curl], action: log}
`

func TestCompare(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{"git rebase, git pull --rebase", "git pull --rebase, git rebase", ""},
		{"No.", "Never.", "neutral rebase message reworded"},
		{", git pull --rebase", "", "looser rebase no longer matches run git pull --rebase"},
		{"git pull --rebase", "git pull --rebase -q", "looser rebase no longer matches run git pull --rebase"},
		{"git pull --rebase", "git pull", "tighter rebase now matches run git pull"},
		{"[git rebase, ", "[git rebase, git rebase --onto, ", "neutral rebase is written differently, to the same effect"},
		{"--abort]", "--abort, git rebase --continue]", "looser rebase new exception git rebase --continue"},
		{"--abort]", "--abort -q]", "tighter rebase lost the exception git rebase --abort"},
		{"message: No.", "message: No., action: ask", "looser rebase action deny becomes ask"},
		{"message: No.", "message: No., escape: OK", "looser rebase new escape OK"},
		{"message: No.", "message: No., as: piped", "looser rebase matches in fewer positions, only as piped"},
		{"message: No.", "message: No., in: a/**", "looser rebase matches in fewer directories, only in a/**"},
		{"on_error: deny", "on_error: allow", "looser on_error deny becomes allow"},
		{"[rebase, noted,", "[noted, rebase,", "looser noted (log) can now win over rebase (deny)"},
		{"noted, secret", "secret, noted", ""},
		{"[rebase, noted", "[fetches, rebase, noted", "tighter fetches joined the profile (log)"},
		{", agents]", "]", "looser agents left the profile"},
		{"[AGENTS.md]", "[AGENTS.md, bin/]", "looser agents is active in fewer checkouts, by its scope home"},
		{", {marker: .home}", "", "looser agents is active in fewer checkouts, by its scope home"},
		{"scope: home, ", "", "tighter agents is active in more checkouts than under its old scope home"},
		{"[task]}", "[task], exempt: {codex: taskstop}}", "looser agents new exemption codex/taskstop"},
		{"[Task, Agent]", "[Task]", "looser agents no longer removes the tool claude/Agent"},
		{"~/.ssh", "~/.ssh/id", "looser changed variable keys"},
		{"spare: x", "spare: y", "neutral changed variable spare"},
		{"touch idle", "touch busy", "looser new signal command worker, on idle: touch busy; looser dropped signal command worker, on idle: touch idle"},
		{"version: 1", "version: 1\nprograms: {cat: {operands: text...}}", "looser new entry in the program table cat"},
		{"version: 1", "version: 1\ntools: {Task: mcp}", "looser new entry in the tool table Task"},
		{"version: 1", "version: 1\ntracked: {profile: worker, harnesses: pi}", "tighter new tracked registration worker on pi"},
		{"  other: {rules: [secret]}\n", "", "looser the profile is gone"},
		{"profiles:\n", "profiles:\n  open: {rules: []}\n", "looser the default profile worker becomes open; neutral the profile is new"},
		{"agents", "helpers", "neutral agents left the profile; other rules match all that it did; neutral helpers joined the profile; it matches nothing new"},
	} {
		var got []string
		for _, change := range compareTexts(t, base, strings.ReplaceAll(base, c.old, c.new)).Changes {
			got = append(got, strings.Join(strings.Fields(fmt.Sprint(change.Direction, " ", change.Rule, " ", change.What, " ", change.Subject)), " "))
		}
		if strings.Join(got, "; ") != c.want {
			t.Errorf("%q to %q:\n got %q\nwant %q", c.old, c.new, got, c.want)
		}
	}
}

func compareTexts(t *testing.T, old, current string) *Report {
	t.Helper()
	before, err := policy.Parse("old.yaml", []byte(old))
	if err != nil {
		t.Fatal(err)
	}
	after, err := policy.Parse("new.yaml", []byte(current))
	if err != nil {
		t.Fatal(err)
	}
	return Compare(before, after)
}

func TestOrderOfTools(t *testing.T) {
	for other, looser := range map[string]bool{"ac": false, "a*": true, "pi/ab": true} {
		first, second := "\n  ab: read", "\n  "+other+": mcp"
		if got := compareTexts(t, base+"tools:"+first+second, base+"tools:"+second+first); got.Looser() != looser {
			t.Errorf("ab swapped with %s: %+v", other, got)
		}
	}
}

func TestChangedRulesExamplesComeFirst(t *testing.T) {
	var commands strings.Builder
	for i := range 3000 {
		fmt.Fprintf(&commands, "p%d, ", i)
	}
	old := `{version: 1, profiles: {w: {rules: [many, one]}}, rules: {many: {run: [` + commands.String() + `], examples: {deny: [` +
		commands.String() + `]}}, one: {run: sudo, examples: {deny: TOKEN=hunter2 sudo x}}}}`
	got := compareTexts(t, old, strings.Replace(old, "run: sudo", "run: doas", 1))
	if got.Untried == 0 || len(got.Examples) != 1 || got.Examples[0].Call != "TOKEN=*** sudo x" {
		t.Errorf("got %+v", got)
	}
}

func TestShippedPolicyRewritten(t *testing.T) {
	before, err := policy.Load("../../perimeter.yaml")
	if err != nil {
		t.Fatal(err)
	}
	edited := func(edit func(*policy.File)) *Report {
		after, err := policy.Load(before.Path)
		if err != nil {
			t.Fatal(err)
		}
		edit(after)
		return Compare(before, after)
	}
	report := edited(func(f *policy.File) {
		for _, r := range slices.Concat(f.Compiled.Rules.Profiles[0].Rules, f.Compiled.Supervision.Untracked.Evidence) {
			r.Messages = []rules.Message{{Text: "No."}}
			slices.Reverse(r.Run)
			slices.Reverse(r.Except)
		}
		slices.Reverse(f.Compiled.Supervision.Scope.Has)
		f.Compiled.Supervision.Tell.Notes = nil
	})
	if report.Count(Neutral) != len(report.Changes) || len(report.Examples) > 0 {
		t.Errorf("rewording: %+v", report)
	}
	for name, edit := range map[string]func(*policy.File){
		"hook's command":  func(f *policy.File) { f.Compiled.Supervision.Arm = "true" },
		"agent's command": func(f *policy.File) { f.Compiled.Supervision.Tell.Drain = "true" },
		"scope":           func(f *policy.File) { f.Compiled.Supervision.Scope = &rules.Scope{Marker: "x"} },
		"evidence":        func(f *policy.File) { f.Compiled.Supervision.Untracked.Evidence = nil },
		"all of it":       func(f *policy.File) { f.Compiled.Supervision = nil },
	} {
		if !edited(edit).Looser() {
			t.Errorf("a change to supervision's %s is not looser", name)
		}
	}
}

// A field that Compare does not know could loosen a policy unseen.
func TestCompareKnowsEveryField(t *testing.T) {
	for structure, known := range map[reflect.Type]string{
		reflect.TypeFor[engine.Policy]():   "Rules Tools Signals Supervision",
		reflect.TypeFor[rules.Set]():       "Vars Profiles Programs",
		reflect.TypeFor[rules.Profile]():   "Name OnError Rules",
		reflect.TypeFor[rules.Rule]():      "Name Code Action Scope Escape Tool Remove Run As After In Read Write Push Unparsable Except Messages",
		reflect.TypeFor[rules.ToolMatch](): "Names Contains Classes Exempt",
		reflect.TypeFor[rules.Scope]():     "Name Has Checkout Marker Any",
	} {
		for field := range structure.Fields() {
			if !strings.Contains(" "+known+" ", " "+field.Name+" ") {
				t.Errorf("teach Compare about %s.%s, then list it here", structure, field.Name)
			}
		}
	}
}

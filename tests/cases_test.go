package tests

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// testCase is a line of cases/*.jsonl; the README there describes it.
type testCase struct {
	ID, Profile, Tool string
	Input             json.RawMessage
	Want, Code, Why   string
	Codes             []string
	Setup, Cwd, Where string
	Env               map[string]string
}

var fixtureScripts = map[string]string{
	"primary": `
		git init -q -b main main; cd main
		mkdir -p bin config projects/app
		touch AGENTS.md bin/.keep config/.keep projects/app/.keep
		git add .; git commit -qm first
		git worktree add -qb task/x ../task
		mkdir state ../task/state`,
	"worker": `
		git init -q -b main --bare origin.git
		git init -q -b main main; cd main
		mkdir src scripts config
		for f in README.md src/app.js scripts/build.sh .env.example config/x-mode.env; do echo true >$f; done
		git add .; git commit -qm first
		git remote add origin "${PWD%/*}/origin.git"; git push -qu origin main
		git worktree add -qb task/x ../task; cd ../task
		mkdir .claude; echo {} >.claude/settings.local.json; echo KEY=value >.env`,
}

// fixture is a folder with a main checkout, a linked worktree and a HOME.
type fixture string

func newFixture(t testing.TB, profile string) fixture {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	f := fixture(dir)
	f.bash(t, dir, "mkdir home"+fixtureScripts[profile])
	return f
}

func (f fixture) path(name string) string { return filepath.Join(string(f), name) }

func (f fixture) env() []string {
	return []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + f.path("home"), "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com",
	}
}

func (f fixture) bash(t testing.TB, dir, script string) {
	t.Helper()
	cmd := exec.Command("bash", "-ec", script)
	cmd.Dir, cmd.Env = dir, f.env()
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
}

func loadCases(t testing.TB) []testCase {
	t.Helper()
	files, _ := filepath.Glob("cases/*.jsonl")
	var cases []testCase
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for line := range bytes.Lines(data) {
			var c testCase
			if err := json.Unmarshal(line, &c); err != nil {
				t.Fatalf("%s: %v", file, err)
			}
			cases = append(cases, c)
		}
	}
	if len(cases) == 0 {
		t.Fatal("no cases found")
	}
	return cases
}

// buildChecker compiles the checker of a policy as a user would.
func buildChecker(t testing.TB, policy string) string {
	t.Helper()
	checker := filepath.Join(t.TempDir(), "perimeter-check")
	cmd := exec.Command(perimeter, "build", "-f", policy, "-o", checker)
	cmd.Env = append(os.Environ(), "PERIMETER_HOME="+t.TempDir())
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("perimeter build: %v\n%s", err, out)
	}
	return checker
}

// TestCases puts every case to the built checker and to perimeter check.
func TestCases(t *testing.T) {
	t.Parallel()
	dependOnSources(t)
	policy := filepath.Join(repo, "perimeter.yaml")
	checkers := [][]string{{buildChecker(t, policy)}, {perimeter, "check", "-f", policy}}
	shared := map[string]fixture{"primary": newFixture(t, "primary"), "worker": newFixture(t, "worker")}
	for _, c := range loadCases(t) {
		t.Run(c.ID, func(t *testing.T) {
			t.Parallel()
			f := shared[c.Profile]
			if c.Setup != "" {
				f = newFixture(t, c.Profile)
				f.bash(t, c.root(f), c.fill(f, c.Setup))
			}
			want := append([]string{c.Code}, c.Codes...)
			if c.Want == "allow" {
				want = []string{"allow"}
			}
			for _, checker := range checkers {
				if got := c.verdict(f, checker); !slices.Contains(want, got) {
					t.Errorf("%s %s\n%s gives %s, want %v: %s", c.Tool, c.Input, filepath.Base(checker[0]), got, want, c.Why)
				}
			}
		})
	}
}

func (c *testCase) root(f fixture) string {
	if c.Profile == "worker" || c.Where == "worktree" {
		return f.path("task")
	}
	return f.path("main")
}

func (c *testCase) fill(f fixture, text string) string {
	return strings.NewReplacer("{root}", c.root(f), "{main}", f.path("main")).Replace(text)
}

var reasonCode = regexp.MustCompile(`"systemMessage":"\[([a-z-]+)\] `)

// verdict returns "allow", a reason code, or how the reply broke the contract.
func (c *testCase) verdict(f fixture, checker []string) string {
	var stdout, stderr strings.Builder
	cmd := exec.Command(checker[0], slices.Concat(checker[1:], []string{"--profile", c.Profile, "--root", c.root(f), "--claude"})...)
	cmd.Dir, cmd.Env = filepath.Join(c.root(f), c.Cwd), f.env()
	for name, value := range c.Env {
		cmd.Env = append(cmd.Env, name+"="+c.fill(f, value))
	}
	cmd.Stdin = bytes.NewReader(claudePayload(cmd.Dir, c.Tool, json.RawMessage(c.fill(f, string(c.Input)))))
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	if err == nil && stdout.Len()+stderr.Len() == 0 {
		return "allow"
	}
	if code := reasonCode.FindStringSubmatch(stderr.String()); code != nil && cmd.ProcessState.ExitCode() == 2 && stdout.Len() == 0 {
		return code[1]
	}
	return fmt.Sprintf("%v with %q and %q", err, &stdout, &stderr)
}

func claudePayload(dir, tool string, input any) []byte {
	payload, err := json.Marshal(map[string]any{
		"session_id": "s", "hook_event_name": "PreToolUse", "cwd": dir, "tool_name": tool, "tool_input": input,
	})
	if err != nil {
		panic(err)
	}
	return payload
}

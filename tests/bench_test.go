package tests

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"text/tabwriter"
	"time"
)

// process is a whole process to time.
type process struct {
	name  string
	argv  []string
	stdin []byte
	exit  int
	says  string // part of its output, so that a crash cannot pass for speed
	every int    // it is slow, so it runs only in one round of so many

	times []time.Duration
}

// race times processes in a fixture, interleaved so that load falls on all alike.
type race struct {
	*testing.B
	fixture
	root string
}

func newRace(b *testing.B) *race {
	f := newFixture(b, "worker")
	return &race{b, f, f.path("task")}
}

// copyOf returns a copy of a binary: one fresh from the linker starts slower.
func (r *race) copyOf(binary string) string {
	dir := r.TempDir()
	r.bash(r, dir, "cp '"+binary+"' .")
	return filepath.Join(dir, filepath.Base(binary))
}

func (r *race) write(name, text string) string {
	if err := os.WriteFile(r.path(name), []byte(text), 0o600); err != nil {
		r.Fatal(err)
	}
	return r.path(name)
}

// program builds a Go program as a checker is built.
func (r *race) program(name, source string, stdin []byte) *process {
	build := exec.Command("go", "build", "-trimpath", "-ldflags=-s -w", "-o", r.path("program"), r.write("program.go", source))
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		r.Fatalf("%v\n%s", err, out)
	}
	return &process{name: name, argv: []string{r.copyOf(r.path("program"))}, stdin: stdin}
}

// bareParse is the least that a checker on these libraries could do.
const bareParse = `package main

import (
	"encoding/json"
	"os"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

func main() {
	var payload struct{ Tool_input struct{ Command string } }
	if json.NewDecoder(os.Stdin).Decode(&payload) != nil {
		os.Exit(1)
	}
	if _, err := syntax.NewParser().Parse(strings.NewReader(payload.Tool_input.Command), ""); err != nil {
		os.Exit(1)
	}
}
`

// hook is a checker called as its Claude registration calls it.
func (r *race) hook(name, checker, profile, tool string, input map[string]string) *process {
	argv := []string{checker, "--profile", profile, "--harness", "claude", "--root", r.root}
	return &process{name: name, argv: argv, stdin: claudePayload(r.root, tool, input)}
}

func (r *race) run(rounds int, processes ...*process) {
	for i, p := range processes {
		r.write(fmt.Sprint("stdin", i), string(p.stdin))
	}
	env, order := r.env(), rand.New(rand.NewPCG(1, 1))
	for round := range rounds {
		for _, i := range order.Perm(len(processes)) {
			if p := processes[i]; round%max(p.every, 1) == 0 {
				r.once(p, r.path(fmt.Sprint("stdin", i)), env)
			}
		}
	}
}

func (r *race) once(p *process, stdin string, env []string) {
	in, inErr := os.Open(stdin)
	out, outErr := os.Create(r.path("output"))
	if inErr != nil || outErr != nil {
		r.Fatal(inErr, outErr)
	}
	defer in.Close()
	defer out.Close()
	cmd := &exec.Cmd{Path: p.argv[0], Args: p.argv, Dir: r.root, Env: env, Stdin: in, Stdout: out, Stderr: out}
	start := time.Now()
	err := cmd.Run()
	p.times = append(p.times, time.Since(start))
	said, _ := os.ReadFile(out.Name())
	if cmd.ProcessState.ExitCode() != p.exit || !strings.Contains(string(said), p.says) || p.says == "" && len(said) > 0 {
		r.Fatalf("%s: %v\n%.500s", p.name, err, said)
	}
}

func median(times []time.Duration) time.Duration { return percentile(times, 50) }

func percentile(values []time.Duration, percent int) time.Duration {
	return slices.Sorted(slices.Values(values))[len(values)*percent/100]
}

func ratio(p, base *process) float64 { return float64(median(p.times)) / float64(median(base.times)) }

// manyRules returns a policy of the worker pack and n more rules.
func (r *race) manyRules(n int) string {
	var pack strings.Builder
	pack.WriteString("rules:\n")
	for i := n; i < 2*n; i++ { // so that no two sizes share a rule
		kind := [...]string{"run: [tool%d --force]", "run: [git task%d]", "read: [secret%d.key]", "write: [area%d/**]"}[i%4]
		fmt.Fprintf(&pack, "  rule-%d: {"+kind+", message: Rule %[1]d forbids this.}\n", i, i)
	}
	name := fmt.Sprint("many", n)
	r.write(name+".yaml", pack.String())
	return r.write(name+"-policy.yaml", fmt.Sprintf("version: 1\nuse: [worker, ./%s.yaml]\nprofiles: {worker: {rules: [worker, %[1]s]}}\n", name))
}

// BenchmarkProcess times each way of calling perimeter beside an empty Go program.
func BenchmarkProcess(b *testing.B) {
	r := newRace(b)
	policy := filepath.Join(repo, "perimeter.yaml")
	checker, tool := r.copyOf(buildChecker(b, policy)), r.copyOf(perimeter)
	large := r.copyOf(buildChecker(b, r.manyRules(1000)))
	command := map[string]string{"command": `git status --short && grep -rn "TODO" src/app.js | head -20`}
	file := map[string]string{"file_path": r.root + "/src/app.js", "content": "run()\n"}

	allowed := r.hook("allowed shell, worker", checker, "worker", "Bash", command)
	denied := r.hook("denied and logged", checker, "worker", "Bash", map[string]string{"command": "sudo make install"})
	denied.says = "[privilege-escalation]"
	live := r.hook("perimeter check, from the YAML", tool, "worker", "Bash", command)
	live.argv = slices.Insert(live.argv, 1, "check", "-f", policy)
	install := &process{name: "warm install", every: 5, says: "args", argv: []string{
		tool, "install", "-f", policy, "--harness", "claude", "--profile", "worker", "--root", r.path("main"), "--json",
	}}
	r.once(&process{argv: install.argv, says: "args"}, os.DevNull, append(os.Environ(), slices.Concat(r.env(), goEnvList(b))...))

	processes := []*process{
		r.program("empty Go program", "package main\nfunc main() {}\n", nil),
		r.program("only a JSON decode and shell parse", bareParse, allowed.stdin),
		allowed,
		r.hook("allowed shell, primary", checker, "primary", "Bash", command),
		r.hook("allowed read, worker", checker, "worker", "Read", file),
		r.hook("allowed write, worker", checker, "worker", "Write", file),
		r.hook("allowed write, primary", checker, "primary", "Write", file),
		denied,
		r.hook("allowed shell, 1,000 rules", large, "worker", "Bash", command),
		r.hook("allowed write, 1,000 rules", large, "worker", "Write", file),
		r.hook("allowed push, which asks git", checker, "worker", "Bash", map[string]string{"command": "git push"}),
		live,
		install,
		{name: "generate --check", every: 5, argv: []string{tool, "generate", "--check", "-f", policy}},
	}
	if peer, err := exec.LookPath("cc-safety-net"); err == nil {
		processes = append(processes, &process{
			name: "cc-safety-net, allowed shell", every: 20, argv: []string{peer, "hook", "--claude-code"}, stdin: allowed.stdin,
		})
	}
	for b.Loop() {
		r.run(1000, processes...)
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "whole process\tmedian\tratio")
	for _, p := range processes {
		fmt.Fprintf(table, "%s\t%v\t%.2fx\n", p.name, median(p.times).Round(time.Microsecond), ratio(p, processes[0]))
	}
	table.Flush()
}

func goEnvList(t testing.TB) (env []string) {
	for name, value := range sharedGoEnv(t) {
		env = append(env, name+"="+value)
	}
	return env
}

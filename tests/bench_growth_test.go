package tests

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"text/tabwriter"
	"time"
)

// BenchmarkGrowth times each kind of input at one size and at ten times that.
func BenchmarkGrowth(b *testing.B) {
	r := newRace(b)
	policy := filepath.Join(repo, "perimeter.yaml")
	checker := buildChecker(b, policy)
	shell := func(name, before, unit, after string, count int) func(int) *process {
		return func(n int) *process {
			return r.hook(name, checker, "worker", "Bash", map[string]string{"command": before + strings.Repeat(unit, n*count) + after})
		}
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ten times the input\tmedian\ttime\tpeak memory\tmemory")
	for b.Loop() {
		for _, sized := range []func(n int) *process{
			shell("2,000 to 20,000 commands", "", "grep -n TODO src/app.js | head\n", "", 1000),
			shell("100 kB to 1 MB heredoc", "cat >notes.md <<'END'\n", "some prose, no more\n", "END", 5000),
			func(n int) *process {
				input := map[string]string{"file_path": r.root + "/data.txt", "content": strings.Repeat("some text\n", n*550_000)}
				return r.hook("6 to 60 MB payload", checker, "worker", "Write", input)
			},
			func(n int) *process {
				argv := []string{perimeter, "generate", "-f", r.manyRules(n * 500), "-o", r.path(fmt.Sprint("out", n))}
				r.bash(b, r.root, "'"+strings.Join(argv, "' '")+"'")
				return &process{name: "generate --check, 500 to 5,000 rules", argv: append(argv, "--check")}
			},
			func(n int) *process {
				argv := []string{perimeter, "diff", "--accept-looser", r.manyRules(n * 250), r.manyRules(n * 500)}
				return &process{name: "diff, 500 to 5,000 new rules", argv: argv, says: "looser"}
			},
			func(n int) *process {
				argv := []string{perimeter, "replay", "-f", policy, "--profile", "worker", r.transcript(n * 100e6)}
				return &process{name: "replay, 100 MB to 1 GB", argv: argv, says: "calls", every: 3}
			},
		} {
			small, large := sized(1), sized(10)
			r.run(7, small, large)
			from, to := r.peakMB(small), r.peakMB(large)
			fmt.Fprintf(table, "%s\t%v\t%.1fx\t%.0f MB\t%.1fx\n", large.name, median(large.times).Round(time.Millisecond), ratio(large, small), to, to/from)
		}
	}
	table.Flush()
}

// transcript writes a session of Claude's in which each call prints 2 kB.
func (r *race) transcript(size int) string {
	const call = `{"type":"assistant","cwd":%q,"message":{"content":[{"type":"tool_use","id":"t%d","name":"Bash","input":{"command":%q}}]}}
{"type":"user","message":{"content":[{"type":"tool_result","content":%q}]}}
`
	commands := []string{"git status --short && git log -n %d", "go test ./pkg%d/... 2>&1 | tail -20", "sed -n '1,%dp' src/app.js", "grep -rn 'name%d' src | head"}
	output := strings.Repeat("one line of output.\n", 100)
	file, err := os.Create(r.path(fmt.Sprint("transcript", size)))
	for i := 0; err == nil && size > 0; i++ {
		line := fmt.Sprintf(call, r.root, i, fmt.Sprintf(commands[i%len(commands)], i), output)
		_, err = file.WriteString(line)
		size -= len(line)
	}
	if err := errors.Join(err, file.Close()); err != nil {
		r.Fatal(err)
	}
	return file.Name()
}

// peakMB asks GNU time, because a child of this process would inherit its peak.
func (r *race) peakMB(p *process) float64 {
	r.bash(r, r.root, fmt.Sprintf("env time -f %%M -o '%s' '%s' <'%s'", r.path("peak"), strings.Join(p.argv, "' '"), r.write("stdin", string(p.stdin))))
	text, _ := os.ReadFile(r.path("peak"))
	kB, err := strconv.ParseFloat(strings.TrimSpace(string(text)), 64)
	if err != nil {
		r.Fatal(err)
	}
	return kB / 1000
}

package tests

import (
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
	checker := buildChecker(b, filepath.Join(repo, "perimeter.yaml"))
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
		} {
			small, large := sized(1), sized(10)
			r.run(7, small, large)
			from, to := r.peakMB(small), r.peakMB(large)
			fmt.Fprintf(table, "%s\t%v\t%.1fx\t%.0f MB\t%.1fx\n", large.name, median(large.times).Round(time.Millisecond), ratio(large, small), to, to/from)
		}
	}
	table.Flush()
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

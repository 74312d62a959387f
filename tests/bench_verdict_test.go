package tests

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"mvdan.cc/sh/v3/syntax"

	"github.com/perimeter/perimeter/internal/engine/rules"
	"github.com/perimeter/perimeter/internal/engine/shell"
	"github.com/perimeter/perimeter/internal/policy"
)

var corpus = flag.String("corpus", "", `a file of {"command": ...} lines for BenchmarkVerdict, in place of the cases`)

func benchCommands(b *testing.B) (commands []string) {
	var lines [][]byte
	if *corpus == "" {
		for _, c := range loadCases(b) {
			lines = append(lines, c.Input)
		}
	} else if data, err := os.ReadFile(*corpus); err != nil {
		b.Fatal(err)
	} else {
		lines = bytes.Split(data, []byte("\n"))
	}
	for _, line := range lines {
		var input struct{ Command string }
		if json.Unmarshal(line, &input) == nil && input.Command != "" {
			commands = append(commands, input.Command)
		}
	}
	return commands
}

// BenchmarkVerdict compares, command by command and in process, the worker
// profile's verdict with a bare parse by a fresh parser.
func BenchmarkVerdict(b *testing.B) {
	file, err := policy.Load(filepath.Join(repo, "perimeter.yaml"))
	if err != nil {
		b.Fatal(err)
	}
	root, set := newFixture(b, "worker").path("task"), &file.Compiled.Rules
	world := &watchedWorld{}
	judge := &rules.Judge{Set: set, Profile: set.Profile("worker"), Root: root, World: world}
	commands := benchCommands(b)
	var parses, verdicts, withoutGit []time.Duration
	for b.Loop() {
		for _, command := range commands {
			parses = append(parses, typical(func() { _, _ = syntax.NewParser().Parse(strings.NewReader(command), "") }))
			verdicts = append(verdicts, typical(func() {
				if _, err := judge.Decide(&rules.Call{Tool: "Bash", Input: shell.Input{Dir: root, Command: command}}); err != nil {
					b.Fatal(err)
				}
			}))
			if !world.askedGit {
				withoutGit = append(withoutGit, verdicts[len(verdicts)-1])
			}
			world.askedGit = false
		}
	}
	report := func(name string, times []time.Duration, percent int) {
		verdict, parse := percentile(times, percent), percentile(parses, percent)
		fmt.Printf("verdict, %s: %v, %.1fx the parse\n", name, verdict, float64(verdict)/float64(parse))
	}
	report("median", verdicts, 50)
	report("p99", verdicts, 99)
	report(fmt.Sprintf("p99 of the %.1f%% that do not ask git", 100*float64(len(withoutGit))/float64(len(verdicts))), withoutGit, 99)
}

type watchedWorld struct {
	shell.Machine
	askedGit bool
}

func (w *watchedWorld) Git(dir string, env []string, args ...string) (string, error) {
	w.askedGit = true
	return w.Machine.Git(dir, env, args...)
}

// typical returns the median of a few runs.
func typical(run func()) time.Duration {
	var times [5]time.Duration
	for i := range times {
		start := time.Now()
		run()
		times[i] = time.Since(start)
	}
	return median(times[:])
}

package tests

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// TestManual runs each page of the manual from top to bottom, in one shell, in
// a new repository that pages call /repo. It reads these parts of a page:
//
//   - console: each "$ " line is run, and must print the lines under it, in
//     which "..." stands for any text. With none, it must succeed.
//   - sh, and <!-- setup: COMMAND -->: must succeed.
//   - yaml: must load as a policy or a part of one, and pass its examples.
//     A first line "# NAME.yaml" also saves it.
//   - <!-- run by NAME --> leaves the next block to that test or script.
func TestManual(t *testing.T) {
	pages, err := filepath.Glob(filepath.Join(repo, "docs", "*.md"))
	if err != nil {
		t.Fatal(err)
	}
	for _, page := range append(pages, filepath.Join(repo, "README.md")) {
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			text := readFile(t, page)
			checkLinks(t, page, text)
			runSteps(t, parsePage(t, text))
		})
	}
}

// A step is some shell text from a page, with the output that the page shows.
type step struct {
	line         int
	script, want string
}

var (
	pagePart  = regexp.MustCompile("(?ms)^<!-- setup: (.*?) -->$|^(?:<!-- run by (\\S+) -->\n+)?```(\\w*)\n(.*?)^```$")
	savedName = regexp.MustCompile(`\A# (\S+\.yaml)\n`)
	pageLink  = regexp.MustCompile(`\]\(([^):#]+)[)#]`)
)

func parsePage(t *testing.T, text string) (steps []step) {
	t.Helper()
	for _, at := range pagePart.FindAllStringIndex(text, -1) {
		part := pagePart.FindStringSubmatch(text[at[0]:at[1]])
		setup, runBy, language, body := part[1], part[2], part[3], part[4]
		line := 1 + strings.Count(text[:at[0]], "\n")
		switch {
		case runBy != "":
			if !isTest(t, runBy) {
				t.Errorf("line %d: there is no test or script %s", line, runBy)
			}
		case setup != "", language == "sh", language == "bash":
			steps = append(steps, step{line: line, script: "set -e\n" + setup + body + "\nset +e"})
		case language == "yaml":
			steps = append(steps, step{line: line, script: policyScript(t, body)})
		case language == "console":
			steps = append(steps, consoleSteps(line, body)...)
		}
	}
	return steps
}

func consoleSteps(line int, body string) []step {
	steps := []step{{line: line, script: ":"}} // which fails for output under no command
	for text := range strings.Lines(body) {
		line++
		last := &steps[len(steps)-1]
		if command, ok := strings.CutPrefix(text, "$ "); ok {
			steps = append(steps, step{line: line, script: command})
		} else if strings.HasSuffix(last.script, "\\\n") {
			last.script += text
		} else {
			last.want += text
		}
	}
	if steps[0].want == "" {
		return steps[1:]
	}
	return steps
}

// policyScript saves a policy and tests it. A part of one is completed first.
func policyScript(t *testing.T, body string) string {
	t.Helper()
	script, whole := "", body
	if name := savedName.FindStringSubmatch(body); name != nil {
		script = fmt.Sprintf("mkdir -p %s; printf %%s %s > %s\n", quote(t, filepath.Dir(name[1])), quote(t, body), quote(t, name[1]))
	}
	has := func(key string) bool { return strings.Contains("\n"+body, "\n"+key+":") }
	if !has("version") {
		whole += "version: 1\n"
	}
	if !has("profiles") {
		var packs string
		if use := regexp.MustCompile(`(?m)^use: \[(.*)\]`).FindStringSubmatch(body); use != nil {
			packs = regexp.MustCompile(`[^ ,]*/|\.yaml`).ReplaceAllString(use[1], "")
		}
		whole += "profiles: {worker: {rules: [" + packs + "]}, primary: {rules: []}}\n"
	}
	return script + fmt.Sprintf("printf %%s %s > .part.yaml; perimeter test -f .part.yaml && rm .part.yaml", quote(t, whole))
}

func runSteps(t *testing.T, steps []step) {
	t.Helper()
	const mark = "\x1e"
	var script strings.Builder
	script.WriteString("exec 2>&1 </dev/null; git init -q -b main\n")
	for _, s := range steps {
		// The status is kept for a next step that shows it.
		fmt.Fprintf(&script, "%s\nlast=$?; printf '%s%%d%[2]s' $last; (exit $last)\n", s.script, mark)
	}
	box := newSandbox(t)
	out, _ := box.command(filepath.Join(box.dir, "repo"), "bash", "-c", script.String()).Output() // each step has its own status
	parts := strings.Split(strings.NewReplacer(box.dir+"/home", "/home/user", box.dir, "").Replace(string(out)), mark)

	for i, s := range steps {
		got, want := strings.TrimSpace(parts[2*i]), strings.TrimSpace(s.want)
		pattern := strings.NewReplacer("\n\\.\\.\\.\n", "\n(?:.*\n)?", `\.\.\.`, ".*").Replace(regexp.QuoteMeta(want))
		switch {
		case len(parts) < 2*i+3:
			t.Fatalf("line %d failed:\n%s\n%s", s.line, s.script, got)
		case want == "" && parts[2*i+1] != "0":
			t.Errorf("line %d exits %s:\n%s\n%s", s.line, parts[2*i+1], s.script, got)
		case want != "" && !regexp.MustCompile(`(?s)\A`+pattern+`\z`).MatchString(got):
			t.Errorf("line %d: %sprints:\n%s\nand the page shows:\n%s", s.line, s.script, got, want)
		}
	}
}

func checkLinks(t *testing.T, page, text string) {
	t.Helper()
	for _, link := range pageLink.FindAllStringSubmatch(pagePart.ReplaceAllString(text, ""), -1) {
		if _, err := os.Stat(filepath.Join(filepath.Dir(page), link[1])); err != nil {
			t.Errorf("broken link: %v", err)
		}
	}
}

// isTest reports whether the project has a file or a test function of that name.
func isTest(t *testing.T, name string) bool {
	t.Helper()
	_, err := os.Stat(filepath.Join(repo, name))
	found := err == nil
	function, _, _ := strings.Cut(name, "/")
	for _, dir := range []string{"cmd", "gen", "internal", "tests"} {
		err := filepath.WalkDir(filepath.Join(repo, dir), func(path string, _ fs.DirEntry, err error) error {
			found = found || strings.HasSuffix(path, "_test.go") && strings.Contains(readFile(t, path), "\nfunc "+function+"(")
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	return found
}

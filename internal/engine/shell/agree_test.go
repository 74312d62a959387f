package shell

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func pick(r *rand.Rand, choices ...string) string { return choices[r.IntN(len(choices))] }

// sandbox is a scratch folder that is also the HOME of what runs in it.
type sandbox struct {
	*testing.T
	dir string
}

func newSandbox(t *testing.T) sandbox {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("HOME", dir)
	t.Setenv("XDG_CONFIG_HOME", dir)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	return sandbox{t, dir}
}

func (s sandbox) bash(script string) (string, error) {
	cmd := exec.Command("bash", "-ec", script)
	cmd.Dir = s.dir
	out, err := cmd.Output()
	return string(out), err
}

func (s sandbox) must(script string) string {
	out, err := s.bash(script)
	if err != nil {
		s.Fatalf("%s: %v", script, err)
	}
	return out
}

func (s sandbox) effects(command string) []Effect {
	effects, err := (&Analyzer{World: Machine{}}).Effects(&Input{Dir: s.dir, Command: command})
	if err != nil {
		s.Fatalf("%s: %v", command, err)
	}
	return effects
}

func TestWordsAgreeWithBash(t *testing.T) {
	s := newSandbox(t)
	s.must("mkdir d; touch a.x b.x .h d/c.x")
	const setup = `v='p q' e= g='*.x' path=d/c.tar.gz; list=(l 'm n'); set -- 1 '2 3'; `
	r := rand.New(rand.NewPCG(1, 2))
	lines := make([]string, 600)
	for i := range lines {
		parts := []string{"show ", pick(r, "", "", "", "~/")}
		for range 1 + r.IntN(3) {
			parts = append(parts, pick(r, "a", "d/", ".x", `'s t'`, `"u $v"`, `"a\|b"`, `"\.\$"`, `"\\x"`, `\ `, `\$`, `\\`, `""`, `$'\x41\t\101'`, `$"w"`, "\\\nk",
				"${v}", `"$v"`, "${e}", "${g}", `"$g"`, "${e:-z}", "${v:+y}", "${path%%.*}", "${path##*/}", "${v/p/r}", "${#v}", "${v^^}", "${v:1:2}",
				`"${list[@]}"`, "${list[1]}", `"${list[*]}"`, `"$@"`, "${2}", "{b,c}", "{1..3}", "*", "?", "[ab]", `\*`, "$((1+2))",
				"$(echo o p)", `"$(printf %s- o p)"`, "`echo n`", "$(basename $path)", `"$PWD"`))
		}
		lines[i] = strings.Join(parts, "")
	}
	shown := s.must(`show() { for w; do printf '<%s>' "$w"; done; echo; }; ` + setup + strings.Join(lines, "\n"))
	for i, want := range strings.Split(strings.TrimSuffix(shown, "\n"), "\n") {
		var got strings.Builder
		for _, effect := range s.effects(setup + lines[i]) {
			if effect.Name == "show" {
				for _, arg := range effect.Command.argv[1:] {
					got.WriteString("<" + arg.text + ">")
				}
			}
		}
		if got.String() != want {
			t.Errorf("%s\n got %s\nbash %s", lines[i], &got, want)
		}
	}
}

var pushedBranch = regexp.MustCompile(`(?m)^.\t\S*:refs/heads/(\S+)\t`)

func TestPushesAgreeWithGit(t *testing.T) {
	s := newSandbox(t)
	s.must(`git config --global user.name test; git config --global user.email test@example.com
		git init -qb main; git commit -qm first --allow-empty; git branch task; git branch other
		for r in origin fork; do git init -q --bare $r.git; git remote add $r $PWD/$r.git; git push -q $r main task other; done`)
	base, err := os.ReadFile(filepath.Join(s.dir, ".git/config"))
	if err != nil {
		t.Fatal(err)
	}
	r := rand.New(rand.NewPCG(3, 4))
	compared := 0
	for range 80 {
		config := fmt.Sprintf("%s[push]\n%s\n[branch \"task\"]\n%s\n%s\n[remote %q]\n%s\n[remote]\n%s\n", base,
			pick(r, "", "default=current", "default=upstream", "default=upstream", "default=matching", "default=nothing"),
			pick(r, "", "remote=origin\nmerge=refs/heads/main", "remote=origin\nmerge=refs/heads/task", "remote=fork\nmerge=refs/heads/other"),
			pick(r, "", "", "", "pushRemote=fork"), pick(r, "origin", "fork"),
			pick(r, "", "", "", "push=HEAD:refs/heads/main", "push=refs/heads/task:refs/heads/other", "push=+refs/heads/*:refs/heads/copy/*", "push=HEAD"),
			pick(r, "", "", "", "pushDefault=fork"))
		before := pick(r, "", "", "git switch -q main;", "git checkout -q other;", "git switch -q other; git switch -q -;", "git checkout -qB new;")
		push := "git " + pick(r, "", "", "", "-c push.default=upstream ") + "push " + pick(r, "", "", "origin", "fork", "-u origin HEAD", "origin task",
			"fork +task", "origin main", "origin @:heads/other", "origin task:main other", "origin -d other", "origin refs/heads/task",
			`origin "$(git branch --show-current)"`, "origin task:refs/tags/main", "--tags", "--all origin")
		if err := os.WriteFile(filepath.Join(s.dir, ".git/config"), []byte(config), 0o600); err != nil {
			t.Fatal(err)
		}
		s.must("git switch -q task")
		got := slices.DeleteFunc(s.effects(before+push), func(e Effect) bool { return e.Kind != Push })
		out, err := s.bash(before + push + " --dry-run --porcelain")
		if err != nil {
			continue // git refuses it, so any answer is harmless
		}
		compared++
		var want []string
		for _, match := range pushedBranch.FindAllStringSubmatch(out, -1) {
			want = append(want, match[1])
		}
		agrees := func(e Effect, branch string) bool {
			return e.Name == branch || e.Glob && strings.HasPrefix(branch, strings.TrimSuffix(e.Name, "*"))
		}
		missed := slices.ContainsFunc(want, func(b string) bool { return !slices.ContainsFunc(got, func(e Effect) bool { return agrees(e, b) }) })
		extra := slices.ContainsFunc(got, func(e Effect) bool { return !slices.ContainsFunc(want, func(b string) bool { return agrees(e, b) }) })
		if missed || extra {
			t.Errorf("%s%s\ngot %v, git pushes %v, with\n%s", before, push, got, want, config[len(base):])
		}
	}
	if compared < 40 {
		t.Errorf("git accepted only %d pushes", compared)
	}
}

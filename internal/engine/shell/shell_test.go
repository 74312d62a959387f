package shell

import (
	"errors"
	"slices"
	"strings"
	"testing"
)

// describe returns the effects of a command in the blank world, as one line.
func describe(t *testing.T, command string, kinds ...Kind) string {
	t.Helper()
	effects, err := (&Analyzer{World: Blank{}}).Effects(&Input{Dir: BlankRoot, Command: command})
	if err != nil {
		t.Fatalf("%s: %v", command, err)
	}
	var lines []string
	for _, effect := range effects {
		if slices.Contains(kinds, effect.Kind) {
			lines = append(lines, strings.ReplaceAll(effect.String(), BlankRoot+"/", ""))
		}
	}
	return strings.Join(lines, "; ")
}

var runExamples = [][2]string{
	{`a 'b c' && d | e &`, `run a b c; run d; run e`},
	{`x=ls; "$x" ${y:-z} $y`, `run ls z …`},
	{`for n in 1 2; do a $n; done`, `run a 1; run a 2`},
	{`f() { a "$2"; }; f 1 2`, `run a 2`},
	{`f() { a; f; }; f`, `run a; run a`},
	{`x=a; (x=b); $x`, `run a`},
	{`if t; then x=a; else x=b; fi; $x`, `run t; run a; run b`},
	{`x=a y=c; t && x=b y=d; $x $y`, `run t; run a d; run b c; run a c; run b d`},
	{`nice -n5 env A=1 a`, `run nice -n5 env A=1 a; run env A=1 a; run a`},
	{`sh -c 'a $1' sh b`, `run sh -c a $1 sh b; run a b`},
	{`echo a b | xargs -n1 c`, `run echo a b; run xargs -n1 c; run c a; run c b`},
	{"cat <<E\n$(a)\nE\ncat <<'E'\n$(b)\nE", `run a; run cat; run cat`},
	{`git -c alias.up='pull -r' up`, `run git -c alias.up=pull -r up; run git -c alias.up=pull -r pull -r`},
	{"a\nb 'open", `run a`},
	{`python3 -c 'import os; os.system("a b")'`, `run python3 -c import os; os.system("a b"); run a b`},
}

var fileExamples = [][2]string{
	{`cd d && cat a ../b >c 2>&1`, `write d/c; read d/a; read b`},
	{`(cd d); pushd e; popd; cat a`, `read a`},
	{`grep -A 2 a b; grep -e a b; grep -f a`, `read b; read b; read a`},
	{`sed -i.bak s/a/b/ c`, `read c; write c`},
	{`cp a b d/`, `read a; read b; write d/a; write d/b`},
	{`mv a b`, `read a; write a; write b`},
	{`ls a; test -f a; echo a`, ``},
	{`unknown --in=a b 'some prose' https://example.com/c`, `read a; read b`},
	{`curl -d a -F f=@b -o c https://example.com`, `read b; write c`},
	{`git show HEAD:a; git diff --stat b; git log -- c`, `read a`},
	{`git config --global a.b; git config --global a.b c`, `write /home/user/.gitconfig`},
	{`HOME=/h git config --global a.b c`, `write /h/.gitconfig`},
	{`python3 -c 'p = Path("d") / "a"; print("b"); p.write_text(open("c").read())'`, `read c; write d/a`},
	{`node -e 'fs.rmSync(path.join(os.homedir(), "a"))'`, `write /home/user/a`},
	{`perl -e 'open F, ">", "a"; open(G, "<b")'`, `write a; read b`},
	{"apply_patch <<'E'\n*** Begin Patch\n*** Update File: a\n+*** Add File: b\n*** End Patch\nE", `write a`},
}

func TestRuns(t *testing.T) {
	for _, example := range runExamples {
		if got := describe(t, example[0], Run); got != example[1] {
			t.Errorf("%s\n got %s\nwant %s", example[0], got, example[1])
		}
	}
}

func TestFiles(t *testing.T) {
	for _, example := range fileExamples {
		if got := describe(t, example[0], Read, Write); got != example[1] {
			t.Errorf("%s\n got %s\nwant %s", example[0], got, example[1])
		}
	}
}

func TestTablesAreSound(t *testing.T) {
	seen := map[string]bool{}
	for _, program := range slices.Concat(commonPrograms, gitPrograms, filePrograms, textPrograms, runnerPrograms) {
		if err := program.Check(); err != nil {
			t.Errorf("%s: %v", program.Names, err)
		}
		for name := range strings.SplitSeq(program.Names, "|") {
			if seen[name] {
				t.Errorf("%s is listed twice", name)
			}
			seen[name] = true
			if space := strings.LastIndexByte(name, ' '); space > 0 {
				if parent := new(Analyzer).lookup(name[:space]); parent == nil || !strings.HasPrefix(parent.Operands, subcommandForm) {
					t.Errorf("%s is never reached: its parent has no subcommands", name)
				}
			}
		}
	}
}

func TestLimits(t *testing.T) {
	nest := func(open, shut string, n int) string { return strings.Repeat(open, n) + "a" + strings.Repeat(shut, n) }
	for name, test := range map[string]struct {
		command string
		want    error
	}{
		"longest":             {"echo " + strings.Repeat("a", MaxCommand-5), nil},
		"too long":            {strings.Repeat("a", MaxCommand+1), errTooLong},
		"deepest subshell":    {nest("( ", " )", MaxDepth), nil},
		"deepest $(":          {nest("a $(", ")", MaxDepth), nil},
		"too deep":            {nest("( ", " )", MaxDepth+1), errTooDeep},
		"far too deep":        {nest("$(", ")", 200_000), errTooLinked},
		"endless wrappers":    {nest("env ", "", 1000), errTooDeep},
		"long list":           {nest("a&&", "", 9_000), nil},
		"too long a list":     {nest("a&&", "", 150_000), errTooLinked},
		"densest data":        {"cat <<E\n" + strings.Repeat(",\n", MaxCommand/2-5) + "E", nil},
		"dense, parsed twice": {strings.Repeat("a;", 300_000) + `"`, errTooDense},
		"dense once expanded": {"x='" + nest("a|", "\n", 1000) + "'; eval " + strings.Repeat(`"$x"`, 600), errTooDense},
		"long count":          {"for i in {1..1000000}; do a; done", nil},
		"braces":              {"echo " + strings.Repeat("{a,b}", 40), errTooMuch},
		"variable doubling":   {"x=aa;" + strings.Repeat("x=$x$x;", 60), errTooMuch},
		"loops":               {nest("for i in 1 2 3 4; do ", "; done", 30), errTooMuch},
		"inline doubling":     {"node -e 'x=\"a\";" + strings.Repeat("x=[x,x];", 60) + "'", errTooMuch},
		"script runs itself":  {"echo 'sh a; ./a' >a; ./a", nil},
		"deep find":           {"find " + nest(`\( `, ` \)`, 1000), errTooDeep},
		"many maybes":         {"for i in 1 2 3 4 5; do t && a=$i b=$i c=$i d=$i e=$i f=$i g=$i h=$i; done; t $a $b $c $d $e $f $g $h", nil},
		"fork bomb":           {":(){ :|:& };:", nil},
	} {
		if _, err := (&Analyzer{World: Blank{}}).Effects(&Input{Dir: BlankRoot, Command: test.command}); !errors.Is(err, test.want) {
			t.Errorf("%s: got %v, want %v", name, err, test.want)
		}
	}
}

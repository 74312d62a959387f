// Package tests drives the built perimeter command from the outside.
package tests

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

var update = flag.Bool("update", false, "rewrite the files that scripts compare with")

// repo is the project's root, and perimeter the command built from it.
var repo, perimeter string

func TestMain(m *testing.M) {
	if err := buildAndRun(m); err != nil {
		log.Fatal(err)
	}
}

func buildAndRun(m *testing.M) error {
	bin, err := os.MkdirTemp("", "perimeter-bin")
	if err != nil {
		return err
	}
	defer os.RemoveAll(bin)
	if repo, err = filepath.Abs(".."); err != nil {
		return err
	}
	perimeter = filepath.Join(bin, "perimeter")
	if out, err := exec.Command("go", "build", "-buildvcs=false", "-o", perimeter, "../cmd/perimeter").CombinedOutput(); err != nil {
		return fmt.Errorf("building perimeter: %w\n%s", err, out)
	}
	m.Run()
	return nil
}

// TestScripts runs each user story in scripts/.
func TestScripts(t *testing.T) {
	testscript.Run(t, scriptParams(t, "scripts"))
}

// scriptParams gives a script perimeter on its PATH, a scratch HOME and
// PERIMETER_HOME, a git identity, the project's root as $REPO, and the command
// "exits STATUS PROGRAM ARGS...".
func scriptParams(t *testing.T, dir string) testscript.Params {
	t.Helper()
	dependOnSources(t)
	goEnv := sharedGoEnv(t)
	return testscript.Params{
		Dir:           dir,
		UpdateScripts: *update,
		Cmds:          map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
		Setup: func(env *testscript.Env) error {
			home := filepath.Join(env.WorkDir, ".home")
			for name, value := range scratchEnv(home, goEnv) {
				env.Setenv(name, value)
			}
			return os.Mkdir(home, 0o700)
		},
	}
}

func scratchEnv(home string, goEnv map[string]string) map[string]string {
	env := map[string]string{
		"HOME": home, "PERIMETER_HOME": filepath.Join(home, "perimeter"), "REPO": repo,
		"PATH":                filepath.Dir(perimeter) + string(os.PathListSeparator) + os.Getenv("PATH"),
		"GIT_CONFIG_NOSYSTEM": "1",
		"GIT_AUTHOR_NAME":     "test", "GIT_AUTHOR_EMAIL": "test@example.com",
		"GIT_COMMITTER_NAME": "test", "GIT_COMMITTER_EMAIL": "test@example.com",
	}
	maps.Copy(env, goEnv)
	return env
}

// dependOnSources lists the command's sources, which is how go test learns
// that a cached result is stale after they change.
func dependOnSources(t testing.TB) {
	t.Helper()
	for _, dir := range []string{"cmd", "gen", "internal", "templates"} {
		if err := fs.WalkDir(os.DirFS(repo), dir, func(_ string, _ fs.DirEntry, err error) error { return err }); err != nil {
			t.Fatal(err)
		}
	}
}

// sharedGoEnv keeps Go's caches in use under a scratch HOME.
func sharedGoEnv(t testing.TB) map[string]string {
	t.Helper()
	out, err := exec.Command("go", "env", "-json", "GOCACHE", "GOMODCACHE", "GOPROXY", "GOSUMDB", "GOFLAGS", "CGO_ENABLED").Output()
	if err != nil {
		t.Fatal(err)
	}
	var env map[string]string
	if err := json.Unmarshal(out, &env); err != nil {
		t.Fatal(err)
	}
	return env
}

func exits(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: exits STATUS PROGRAM ARGS...")
	}
	status := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("exit status %d, want %s", status, args[0])
	}
}

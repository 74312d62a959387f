package tests

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"mvdan.cc/sh/v3/syntax"
)

// A sandbox runs programs as [scriptParams] does, for a test that is no script.
type sandbox struct {
	t   *testing.T
	dir string // holds home and repo
	env []string
}

func newSandbox(t *testing.T) *sandbox {
	t.Helper()
	dependOnSources(t)
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"home", "repo"} {
		if err := os.Mkdir(filepath.Join(dir, name), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	box := &sandbox{t: t, dir: dir}
	for name, value := range scratchEnv(filepath.Join(dir, "home"), sharedGoEnv(t)) {
		box.env = append(box.env, name+"="+value)
	}
	return box
}

func (s *sandbox) command(dir string, argv ...string) *exec.Cmd {
	cmd := exec.CommandContext(s.t.Context(), argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = dir, s.env
	return cmd
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")))
}

func quote(t *testing.T, word string) string {
	t.Helper()
	quoted, err := syntax.Quote(word, syntax.LangBash)
	if err != nil {
		t.Fatal(err)
	}
	return quoted
}

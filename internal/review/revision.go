package review

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/perimeter/perimeter/internal/engine"
	"github.com/perimeter/perimeter/internal/engine/rules"
	"github.com/perimeter/perimeter/internal/policy"
)

// LoadRevision loads the policy at path, and the files that it uses, as they
// were in a git revision. It returns [fs.ErrNotExist] if the revision has none.
func LoadRevision(path, revision string) (*policy.File, error) {
	dir := filepath.Dir(path)
	if _, err := git(dir, "", "rev-parse", "--git-dir"); err != nil {
		return nil, err
	}
	tree, err := git(dir, "", "rev-parse", "--verify", "--quiet", "--end-of-options", revision+"^{tree}")
	if err != nil {
		return nil, fmt.Errorf("this repository has no revision %q; a shallow checkout needs 'git fetch --depth=1 origin BRANCH' first", revision)
	}
	prefix, err := git(dir, "", "rev-parse", "--show-prefix")
	if err != nil {
		return nil, err
	}
	read := func(name string) ([]byte, error) {
		relative, err := filepath.Rel(dir, name)
		if err != nil {
			return nil, err
		}
		inTree := filepath.ToSlash(filepath.Join(strings.TrimSuffix(string(prefix), "\n"), relative))
		out, err := git(dir, string(bytes.TrimSpace(tree))+":"+inTree+"\n", "cat-file", "--batch=%(objecttype)", "--follow-symlinks")
		kind, data, _ := bytes.Cut(out, []byte("\n"))
		switch {
		case err != nil:
			return nil, err
		case bytes.HasSuffix(kind, []byte(" missing")):
			return nil, fmt.Errorf("%s:%s: %w", revision, inTree, fs.ErrNotExist)
		case string(kind) != "blob":
			return nil, fmt.Errorf("%s:%s is not a file in the repository", revision, inTree)
		}
		return bytes.TrimSuffix(data, []byte("\n")), nil
	}

	data, err := read(path)
	if err != nil {
		return nil, err
	}
	file, err := policy.ParseWith(path, data, read)
	if mistakes, ok := errors.AsType[policy.Diagnostics](err); ok {
		for i := range mistakes {
			mistakes[i].File = revision + ":" + mistakes[i].File
		}
	}
	return file, err
}

func git(dir, input string, args ...string) ([]byte, error) {
	cmd := exec.Command("git", append([]string{"-C", dir}, args...)...)
	cmd.Stdin = strings.NewReader(input)
	out, err := cmd.Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		return nil, fmt.Errorf("git: %s", bytes.TrimSpace(failed.Stderr))
	}
	return out, err
}

// Unguarded returns what stood before a first policy: its profiles, with no rules.
func Unguarded(first *policy.File) *policy.File {
	none := &engine.Policy{}
	for _, profile := range first.Compiled.Rules.Profiles {
		none.Rules.Profiles = append(none.Rules.Profiles, rules.Profile{Name: profile.Name, OnError: rules.Allow})
	}
	// With no rule to weaken, these tables cannot loosen anything.
	none.Rules.Vars, none.Rules.Programs, none.Tools = first.Compiled.Rules.Vars, first.Compiled.Rules.Programs, first.Compiled.Tools
	return &policy.File{Compiled: none}
}

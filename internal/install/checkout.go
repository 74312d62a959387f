package install

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/perimeter/perimeter/internal/change"
	"github.com/perimeter/perimeter/internal/engine/shell"
)

// checkout is the git checkout around a root. Its zero value is none.
type checkout struct {
	top    string
	gitDir string // shared by all worktrees
}

const gitTimeout = 20 * time.Second

func findCheckout(ctx context.Context, root string) (checkout, error) {
	top := shell.Checkout(shell.Machine{}, root)
	if top == "" {
		return checkout{}, nil
	}
	c := checkout{top, filepath.Join(top, ".git")}
	if info, err := os.Stat(c.gitDir); err == nil && info.IsDir() {
		return c, nil
	}
	if c.gitDir = shell.CommonDir(shell.Machine{}, top); c.gitDir != "" {
		c.gitDir = change.Resolve(c.gitDir)
		return c, nil
	}
	out, err := c.git(ctx, "rev-parse", "--path-format=absolute", "--git-common-dir") // a submodule
	c.gitDir = strings.TrimSuffix(out, "\n")
	return c, err
}

func (c checkout) git(ctx context.Context, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, gitTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, "git", append([]string{"-C", c.top}, args...)...)
	// Inside a git hook these would name another checkout.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool {
		name, _, _ := strings.Cut(v, "=")
		return slices.Contains([]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"}, name)
	})
	cmd.WaitDelay = time.Second
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%w: %s", err, strings.TrimSpace(string(exit.Stderr)))
	}
	if err != nil {
		return "", fmt.Errorf("git %s in %s: %w", args[0], c.top, err)
	}
	return string(out), nil
}

// relative returns a path from the top, or false if git would not see it.
func (c checkout) relative(path string) (string, bool) {
	if c.top == "" {
		return "", false
	}
	return strings.CutPrefix(path, strings.TrimSuffix(c.top, "/")+"/")
}

// ignores reports whether a file can be written with no change to git status:
// it is outside the checkout, or untracked and ignored.
func (c checkout) ignores(ctx context.Context, path string) (bool, error) {
	rel, inside := c.relative(path)
	if !inside {
		return true, nil
	}
	_, err := c.git(ctx, "check-ignore", "-q", "--", "./"+rel)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
		return false, nil
	}
	return err == nil, err
}

// tracks reports whether a file is in git's index.
func (c checkout) tracks(ctx context.Context, path string) bool {
	rel, inside := c.relative(path)
	if !inside {
		return false
	}
	listed, _ := c.git(ctx, "ls-files", "--", ":(literal)"+rel)
	return listed != ""
}

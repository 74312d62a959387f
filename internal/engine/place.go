package engine

import (
	"cmp"
	"os"
	"path/filepath"

	"github.com/perimeter/perimeter/internal/engine/harness"
	"github.com/perimeter/perimeter/internal/engine/rules"
	"github.com/perimeter/perimeter/internal/engine/shell"
)

// newJudge returns the judge of a payload's checkout.
func (c *checker) newJudge(p *harness.Payload) *rules.Judge {
	var root string
	if c.root != "" {
		root = absolute(c.root, "/")
	} else {
		start := absolute(p.StartDir(c.world), "/")
		root = cmp.Or(c.checkout(start), start)
	}
	return &rules.Judge{
		Set: &c.policy.Rules, Profile: c.profile, Root: root,
		World: &launchWorld{c.world, c, p, root},
	}
}

// startedElsewhere reports whether an installed guard has met an agent that
// was started in another checkout. In doubt it is false.
func (c *checker) startedElsewhere(p *harness.Payload) bool {
	start := p.StartDir(c.world)
	if c.taskFile == "" || c.root == "" || start == "" || start == c.root {
		return false
	}
	other, err := os.Stat(c.checkout(absolute(start, "/")))
	if err != nil {
		return false
	}
	if _, err := os.Stat(c.root); err != nil {
		return false // it was moved, and the agent may have moved with it
	}
	own, err := os.Stat(c.checkout(absolute(c.root, "/")))
	return err != nil || !os.SameFile(own, other)
}

// checkout returns the git checkout that holds dir, or "". Links are followed
// only if it is not the top itself, which is the usual case.
func (c *checker) checkout(dir string) string {
	if _, err := c.world.Lstat(dir + "/.git"); err == nil {
		return dir
	}
	return shell.Checkout(c.world, shell.Resolve(c.world, dir))
}

// absolute resolves a path from the process's directory. If that was deleted,
// it starts from fallback.
func absolute(path, fallback string) string {
	if abs, err := filepath.Abs(path); err == nil {
		return abs
	}
	if dir := os.Getenv("PWD"); filepath.IsAbs(dir) {
		fallback = dir
	}
	return filepath.Join(fallback, path)
}

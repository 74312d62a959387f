package engine

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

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
		root = cmp.Or(checkout(start), start)
	}
	return &rules.Judge{
		Set: &c.policy.Rules, Profile: c.profile, Root: root,
		World: launchWorld{c.world, c.profile, p, root},
	}
}

// startedElsewhere reports whether an installed guard has met an agent that
// was started in another checkout. In doubt it is false.
func (c *checker) startedElsewhere(p *harness.Payload) bool {
	start := p.StartDir(c.world)
	if c.taskFile == "" || c.root == "" || start == "" || start == c.root {
		return false
	}
	other, err := os.Stat(checkout(absolute(start, "/")))
	if err != nil {
		return false
	}
	if _, err := os.Stat(c.root); err != nil {
		return false // it was moved, and the agent may have moved with it
	}
	own, err := os.Stat(checkout(absolute(c.root, "/")))
	return err != nil || !os.SameFile(own, other)
}

// checkout returns the git checkout that holds dir, or "".
func checkout(dir string) string {
	for last := ""; dir != last; last, dir = dir, filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
	}
	return ""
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

// launchWorld hides an escape variable that came from a file which an agent
// can write, and not from the person who launched it.
type launchWorld struct {
	shell.World
	profile *rules.Profile
	payload *harness.Payload
	root    string
}

func (w launchWorld) Getenv(name string) string {
	value := w.World.Getenv(name)
	if value != "1" || !slices.Contains(Escapes(w.profile), name) {
		return value
	}
	dirs := []string{w.root, absolute(w.payload.StartDir(w.World), w.root), mainCheckout(w.World, w.root)}
	if w.payload.Harness.SetByFile(name, slices.Compact(dirs), w.World) {
		return ""
	}
	return value
}

// mainCheckout returns the checkout that root is a worktree of, or else root.
func mainCheckout(w shell.World, root string) string {
	return (&rules.Judge{Set: &rules.Set{}, Root: root, World: w}).Expand("$main")
}

// Escapes lists the variables that lift rules of a profile.
func Escapes(profile *rules.Profile) []string {
	var names []string
	for _, rule := range profile.Rules {
		if rule.Escape != "" && !slices.Contains(names, rule.Escape) {
			names = append(names, rule.Escape)
		}
	}
	return names
}

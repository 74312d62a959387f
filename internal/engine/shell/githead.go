package shell

import (
	"path"
	"slices"
	"strings"
	"sync"
)

// gitMoveHead follows the commands that change which branch a later push or
// pull starts from.
func (w *walker) gitMoveHead(c *Command, name string) {
	args := texts(wordsOf(c.operands()))
	switch {
	case name == "checkout" || name == "switch":
		w.repoOf(c).checkout(c, args, name == "switch")
	case name == "stash" && len(args) > 1 && args[0] == "branch":
		w.repoOf(c).switchTo(args[1])
	case name == "branch" && c.has("-m", "-M") && len(args) == 1:
		w.repoOf(c).switchTo(args[0])
	case name == "branch" && len(c.Options) == c.ownOptions && len(args) > 0:
		r := w.repoOf(c)
		r.created = append(r.created, args[0])
	case name == "branch" && c.has("-u"):
		r := w.repoOf(c)
		if len(args) == 0 {
			args = r.head()
		}
		upstream, _ := c.value("-u")
		for _, branch := range args {
			r.track(branch, upstream)
		}
	case name == "add" && c.ownOperands > 1 && len(args) > 0: // git worktree add PATH [BRANCH]
		parent := w.repoOf(c)
		r := w.repoAt(Join(w.dir, args[0]))
		r.stored, r.written = parent.stored, slices.Clip(parent.written)
		r.checkout(c, []string{args[min(1, len(args)-1)]}, true)
	case name == "clone" && len(args) > 0 || name == "init":
		dir := "."
		if len(args) > 0 {
			dir = args[len(args)-1]
		}
		if name == "clone" && len(args) == 1 {
			dir = strings.TrimSuffix(path.Base(dir), ".git")
		}
		r := w.repoAt(Join(w.dir, dir))
		if branch, ok := c.value("-b"); ok {
			r.switchTo(branch)
		}
	}
}

// gitHubCheckout follows gh pr checkout, which switches to a branch that only the host knows.
func (w *walker) gitHubCheckout(c *Command) {
	if len(c.Operands) > 1 && c.Operands[0].text == "pr" && c.Operands[1].text == "checkout" {
		w.repoOf(c).switchTo(unknown)
	}
}

// checksOutPaths reports whether a git checkout is plainly about files, so that
// a pattern's "--" matches whether or not it was typed.
func (w *walker) checksOutPaths(c *Command) bool {
	operands := c.operands()
	if len(operands) != 1 {
		return len(operands) > 1
	}
	if c.ended || c.has("-b", "-B", "--orphan") {
		return operands[0].afterEnd
	}
	name := operands[0].text
	if name == "." || strings.HasPrefix(name, "./") || strings.HasSuffix(name, "/") {
		return true
	}
	info, err := w.World.Lstat(Join(w.dir, name))
	return err == nil && !info.IsDir() && path.Ext(name) != "" // a program may be named as its branch is
}

// checkout follows git checkout, or git switch if the operand must be a branch.
func (r *repo) checkout(c *Command, args []string, isBranch bool) {
	for _, option := range []string{"-b", "-B", "-c", "-C", "--orphan"} {
		if created, ok := c.value(option); ok {
			r.switchTo(created)
			r.created = append(r.created, created)
			if given, on := c.Switched("-t"); len(args) > 0 && on == given && strings.HasPrefix(args[0], "origin/") {
				r.track(created, args[0])
			}
			return
		}
	}
	switch {
	case c.has("--detach"):
		r.switchTo()
	case len(args) != 1 || c.ended && !isBranch || c.has("-p") || args[0] == "HEAD" || args[0] == "@":
	case args[0] == "-" || args[0] == "@{-1}":
		r.head, r.previous = r.previous, r.head
	case c.has("--track"):
		_, branch, _ := strings.Cut(args[0], "/")
		r.switchTo(branch)
	case isBranch:
		r.switchTo(args[0])
	default:
		// It may be a file, which leaves the head where it was.
		before, name := r.head, args[0]
		r.previous, r.head = before, sync.OnceValue(func() []string {
			if slices.Contains(r.created, name) || r.ask("for-each-ref", "--count=1", branchPrefix+name) != "" ||
				r.ask("-c", "core.fsmonitor=false", "ls-files", "--", Join(c.Dir, name)) == "" {
				return []string{name}
			}
			return before()
		})
	}
}

// track records that branch follows upstream, such as origin/main.
func (r *repo) track(branch, upstream string) {
	if remote, merge, ok := strings.Cut(upstream, "/"); ok {
		r.written = append(r.written,
			setting{key: "branch." + branch + ".remote", value: remote},
			setting{key: "branch." + branch + ".merge", value: branchPrefix + merge})
	}
}

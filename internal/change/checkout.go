package change

import (
	"path"
	"strings"

	"github.com/perimeter/perimeter/internal/engine/shell"
)

// maxLinks is how many symbolic links the system follows in one path.
const maxLinks = 40

// Resolve follows the symbolic links in an absolute path. Unlike
// [path/filepath.EvalSymlinks] it accepts a file that does not exist yet.
func resolve(world shell.World, name string) string {
	resolved := "/"
	for links := 0; name != ""; {
		var part string
		part, name, _ = strings.Cut(name, "/")
		next := path.Join(resolved, part)
		if part != "" && part != "." && part != ".." && links < maxLinks {
			if target, err := world.Readlink(next); err == nil {
				links++
				if name = target + "/" + name; path.IsAbs(target) {
					resolved = "/"
				}
				continue
			}
		}
		resolved = next
	}
	return resolved
}

// Checkout returns the top of the git checkout that holds dir, or "".
func Checkout(world shell.World, dir string) string {
	for path.IsAbs(dir) {
		if _, err := world.Lstat(path.Join(dir, ".git")); err == nil {
			return dir
		}
		if dir == "/" {
			break
		}
		dir = path.Dir(dir)
	}
	return ""
}

// CommonDir returns the git directory that a linked worktree shares with its
// main checkout, or "" if top is not a linked worktree.
func CommonDir(world shell.World, top string) string {
	pointer, _ := world.ReadFile(path.Join(top, ".git"))
	gitDir, ok := strings.CutPrefix(strings.TrimSpace(string(pointer)), "gitdir: ")
	if !ok {
		return ""
	}
	gitDir = join(top, gitDir)
	common, err := world.ReadFile(path.Join(gitDir, "commondir"))
	if err != nil {
		return ""
	}
	return join(gitDir, strings.TrimSpace(string(common)))
}

func join(dir, name string) string {
	if path.IsAbs(name) {
		return path.Clean(name)
	}
	return path.Join(dir, name)
}

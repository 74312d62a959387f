package change

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/perimeter/perimeter/internal/engine/shell"
)

// Missing reports whether an error says that there is no such file, which is
// also so where a file stands in place of one of its folders.
func Missing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// Read returns a file's content, which is nil only if the file is missing.
func Read(path string) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case Missing(err):
		return nil, nil
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	return os.ReadFile(path)
}

// Resolve follows the symlinks of a path whose end need not exist.
func Resolve(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		path = abs
	}
	return shell.Resolve(shell.Machine{}, path)
}

// MissingFolders lists the folders that writing path would make, from the top.
func MissingFolders(path string) []string {
	var dirs []string
	for dir := filepath.Dir(path); dir != path; path, dir = dir, filepath.Dir(dir) {
		if _, err := os.Lstat(dir); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		dirs = append(dirs, dir)
	}
	slices.Reverse(dirs)
	return dirs
}

// Package change edits files atomically, and can take a series of edits back.
package change

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/google/renameio/v2"
)

// Batch is a series of edits. The zero value is ready to use.
type Batch struct {
	undo []func() error
}

// Len counts the edits so far. One that changed nothing is not counted.
func (b *Batch) Len() int { return len(b.undo) }

// Write gives a file its content, making missing folders. An existing file
// keeps its mode and owner, and a symlink stays one: its target is written.
func (b *Batch) Write(path string, data []byte, perm fs.FileMode) error {
	path = Resolve(path)
	old, err := Read(path)
	if err != nil || old != nil && bytes.Equal(old, data) {
		return err
	}
	return b.edit(path, func() error { return write(path, data, perm) })
}

// Link makes path a symlink to target.
func (b *Batch) Link(path, target string) error {
	if old, _ := os.Readlink(path); old == target {
		return nil
	}
	if err := b.Remove(path); err != nil {
		return err
	}
	return b.edit(path, func() error { return os.Symlink(target, path) })
}

// Remove deletes a file or symlink, if it is there.
func (b *Batch) Remove(path string) error {
	if _, err := os.Lstat(path); Missing(err) {
		return nil
	}
	return b.edit(path, func() error { return os.Remove(path) })
}

// Undo takes every edit back, the last one first.
func (b *Batch) Undo() error {
	var errs []error
	for _, undo := range slices.Backward(b.undo) {
		errs = append(errs, undo())
	}
	b.undo = nil
	return errors.Join(errs...)
}

func (b *Batch) edit(path string, apply func() error) error {
	restore, err := snapshot(path)
	if err != nil {
		return err
	}
	for _, dir := range MissingFolders(path) {
		if err := os.Mkdir(dir, 0o777); err == nil {
			b.undo = append(b.undo, func() error { return os.Remove(dir) })
		} else if !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	if err := apply(); err != nil {
		return fmt.Errorf("cannot change %s: %w", path, err)
	}
	b.undo = append(b.undo, restore)
	return nil
}

// snapshot returns a function that makes path again what it is now.
func snapshot(path string) (func() error, error) {
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return func() error { return os.Remove(path) }, nil
	case err != nil:
		return nil, err
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := os.Readlink(path)
		return func() error { return renameio.Symlink(target, path) }, err
	}
	data, err := os.ReadFile(path)
	return func() error { return write(path, data, info.Mode()) }, err
}

func write(path string, data []byte, perm fs.FileMode) error {
	file, err := renameio.NewPendingFile(path,
		renameio.WithTempDir(filepath.Dir(path)), renameio.WithPermissions(perm), renameio.WithExistingPermissions())
	if err != nil {
		return err
	}
	defer file.Cleanup() //nolint:errcheck // Sweep removes what this leaves
	if old, err := os.Stat(path); err == nil {
		owner := old.Sys().(*syscall.Stat_t)
		_ = file.Chown(int(owner.Uid), int(owner.Gid)) // only root may give a file away
	}
	if _, err := file.Write(data); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}

// Sweep removes the temporary files that a killed writer left beside path.
// No other writer may be at work.
func Sweep(path string) {
	dir, name := filepath.Split(path)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		// renameio appends a random 63-bit number.
		number, ok := strings.CutPrefix(entry.Name(), "."+name)
		if ok && len(number) > 10 && strings.Trim(number, "0123456789") == "" {
			_ = os.Remove(dir + entry.Name())
		}
	}
}

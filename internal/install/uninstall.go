package install

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perimeter/perimeter/gen"
	"github.com/perimeter/perimeter/internal/change"
	"github.com/perimeter/perimeter/internal/engine"
	"github.com/perimeter/perimeter/internal/settings"
)

// Uninstall takes the guards of a checkout out, or only that of one harness if
// it is not nil, and names their harnesses. The checkout may be gone. If it
// fails, it has changed nothing.
func (h Home) Uninstall(root string, only *gen.Harness) ([]string, error) {
	root = change.Resolve(root)
	unlock, err := lock(string(h))
	if err != nil {
		return nil, err
	}
	defer unlock()
	records, err := h.records(root)
	if err != nil {
		return nil, err
	}
	records = slices.DeleteFunc(records, func(r *Record) bool { return only != nil && r.Harness != only.Name })
	var removed, gitDirs []string
	for _, r := range records {
		removed, gitDirs = append(removed, r.Harness), append(gitDirs, r.GitDir)
	}
	unlockGit, err := lock(gitDirs...)
	if err != nil {
		return nil, err
	}
	defer unlockGit()

	var batch change.Batch
	err = h.remove(&batch, records)
	for _, harness := range gen.Harnesses {
		if err != nil || only != nil && only != harness || slices.Contains(removed, harness.Name) {
			continue
		}
		edits := batch.Len()
		if err = h.removeStray(&batch, root, harness, len(records) == 0); batch.Len() > edits {
			removed = append(removed, harness.Name)
		}
	}
	if err != nil {
		return nil, errors.Join(err, batch.Undo())
	}
	return removed, h.tidy(records)
}

// remove undoes what installs did outside the state folder.
func (h Home) remove(batch *change.Batch, records []*Record) error {
	for _, r := range records {
		if r.Merged != nil {
			if err := h.unmerge(batch, r); err != nil {
				return err
			}
		}
		for _, file := range r.Files {
			if strings.HasPrefix(file.Path, r.dir) {
				continue // tidy removes that folder
			}
			if err := batch.Remove(file.Path); err != nil {
				return err
			}
			change.Sweep(file.Path)
		}
		if err := setExcludes(batch, r.GitDir, r.id(), nil); err != nil {
			return err
		}
	}
	return nil
}

// removeStray takes out of a project file a guard that has no record, because
// the state folder was deleted or the checkout was moved. Unless strict, it
// does not mind a file that it cannot parse and that shows no sign of one.
func (h Home) removeStray(batch *change.Batch, root string, harness *gen.Harness, strict bool) error {
	path := filepath.Join(root, harness.Local)
	if harness.Local == "" || change.Resolve(filepath.Dir(path)) != filepath.Dir(path) {
		return nil // a symlink may lead to another checkout's guard
	}
	if !harness.RunsCommands() {
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) || gen.Generated(path) {
			return batch.Remove(path)
		}
		return nil
	}
	data, _ := change.Read(path)
	stray := bytes.Contains(data, []byte(engine.TaskFlag)) && change.Resolve(path) == path
	if !stray {
		if _, err := settings.Parse(path, data); strict && harness.Local != harness.Tracked {
			return err
		}
		return nil
	}
	return h.unmerge(batch, &Record{Merged: &Merge{Path: path, Backup: Backup{Added: harness.Values()}}})
}

// tidy deletes what is left of removed installs, and the checkers that no
// install uses any more.
func (h Home) tidy(removed []*Record) error {
	var errs []error
	for _, r := range removed {
		for _, name := range r.harness().Litter {
			if path := filepath.Join(r.Root, name); slices.Contains(r.Folders, filepath.Dir(path)) {
				errs = append(errs, os.RemoveAll(path))
			}
		}
		for _, dir := range slices.Backward(r.Folders) {
			_ = os.Remove(dir) // only if it is empty
		}
		errs = append(errs, os.RemoveAll(r.dir))
		_ = os.Remove(filepath.Dir(r.dir))
	}
	return errors.Join(append(errs, h.prune())...)
}

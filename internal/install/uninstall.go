package install

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/perimeter/perimeter/gen"
	"github.com/perimeter/perimeter/internal/change"
	"github.com/perimeter/perimeter/internal/engine"
	"github.com/perimeter/perimeter/internal/settings"
)

// Uninstall takes the guards of a checkout out, or only that of one harness if
// it is not nil, and names their harnesses. The checkout may be gone. If it
// fails, it has changed nothing.
func (h Home) Uninstall(ctx context.Context, root string, only *gen.Harness) ([]string, error) {
	root = change.Resolve(root)
	unlock, err := lock(string(h))
	if err != nil {
		return nil, err
	}
	defer unlock()
	harnesses := gen.Harnesses
	if only != nil {
		harnesses = []*gen.Harness{only}
	}
	for _, harness := range harnesses {
		h.dropDamaged(root, harness)
	}
	records, err := h.records(root)
	if err != nil {
		return nil, err
	}
	git, _ := findCheckout(ctx, root) // a checkout that git cannot read has no status to keep
	gitDirs := []string{git.gitDir}
	for _, r := range records {
		gitDirs = append(gitDirs, r.GitDir)
	}
	unlockGit, err := lock(gitDirs...)
	if err != nil {
		return nil, err
	}
	defer unlockGit()

	var batch change.Batch
	var names []string
	var removed []*Record
	for _, harness := range harnesses {
		edits := batch.Len()
		r := &Record{Root: root, Harness: harness.Name, GitDir: git.gitDir, dir: h.installDir(root, harness)}
		i := slices.IndexFunc(records, func(other *Record) bool { return other.dir == r.dir })
		if i >= 0 {
			r = records[i]
		} else if unparsed := r.adoptStray(); unparsed != nil && len(records) == 0 && !git.tracks(ctx, filepath.Join(root, harness.Local)) {
			err = unparsed // the file may hide the guard that the caller means
		}
		if err == nil {
			err = h.remove(&batch, r)
		}
		if err != nil {
			return nil, errors.Join(err, batch.Undo())
		}
		if removed = append(removed, r); i >= 0 || batch.Len() > edits {
			names = append(names, harness.Name)
		}
	}
	return names, h.tidy(removed)
}

// remove undoes what an install did outside the state folder.
func (h Home) remove(batch *change.Batch, r *Record) error {
	if r.Merged != nil {
		if err := h.unmerge(batch, r); err != nil {
			return err
		}
	}
	for _, file := range append(r.Files, File{Path: r.lastingFile()}) { // a lost record names none
		if r.holds(file.Path) {
			continue // tidy removes that folder
		}
		if err := batch.Remove(file.Path); err != nil {
			return err
		}
		change.Sweep(file.Path)
	}
	return setExclude(batch, r.GitDir, r.id(), "")
}

// adoptStray fills in an empty record from the harness's settings. A guard
// loses its record when the state folder is deleted or the checkout is moved.
// The error is for a file that shows no guard and cannot be parsed.
func (r *Record) adoptStray() error {
	h := r.harness()
	if r.Merged = r.strayAtUserLevel(); r.Merged != nil {
		return nil
	}
	path := filepath.Join(r.Root, h.Local)
	if h.Local == "" || change.Resolve(filepath.Dir(path)) != filepath.Dir(path) {
		return nil // a symlink may lead to another checkout's guard
	}
	data, _ := change.Read(path)
	installed := bytes.Contains(data, []byte(engine.TaskFlag))
	switch {
	case !h.RunsCommands():
		if installed || data == nil { // Pi's symlink may lead nowhere
			r.Files = []File{{Path: path}}
		}
	case installed && change.Resolve(path) == path:
		r.Merged = &Merge{Path: path, Backup: Backup{Added: h.Values()}}
	default:
		_, err := settings.Parse(path, data)
		return err
	}
	return nil
}

func (r *Record) strayAtUserLevel() *Merge {
	h := r.harness()
	if h.User == nil {
		return nil
	}
	name, _ := h.User.Locate(os.Getenv) // with no home there is no such file
	_, doc, err := settings.Read(name)
	if err != nil || len(doc.Lines(func(line string) bool { return slices.Contains(installDirs(line), r.dir) })) == 0 {
		return nil
	}
	return &Merge{Path: change.Resolve(name), User: true}
}

// tidy deletes what is left of removed installs, and the checkers that no
// install uses any more.
func (h Home) tidy(removed []*Record) error {
	var errs []error
	for _, r := range removed {
		for _, dir := range slices.Backward(r.Folders) {
			if r.holdsOnlyLitter(dir) {
				errs = append(errs, os.RemoveAll(dir))
			}
		}
		errs = append(errs, os.RemoveAll(r.dir))
		_ = os.Remove(filepath.Dir(r.dir))
	}
	return errors.Join(append(errs, h.prune())...)
}

// holdsOnlyLitter reports whether a folder is empty, but for what the harness
// wrote because the folder was there.
func (r *Record) holdsOnlyLitter(dir string) bool {
	entries, err := os.ReadDir(dir)
	return err == nil && !slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		name, _ := filepath.Rel(r.Root, filepath.Join(dir, entry.Name()))
		return !slices.Contains(r.harness().Litter, name)
	})
}

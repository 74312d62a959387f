package gen

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/perimeter/perimeter/internal/change"
	"github.com/perimeter/perimeter/internal/policy"
)

// Drift is a file that is not what the policy gives.
type Drift struct {
	Path string
	Got  []byte // nil if the file is missing
	Want []byte // nil if it is stale
}

// Kind is "missing", "stale" or "changed".
func (d Drift) Kind() string {
	switch {
	case d.Got == nil:
		return "missing"
	case d.Want == nil:
		return "stale"
	}
	return "changed"
}

// Diff returns the unified diff that mends the file, under the given name.
func (d Drift) Diff(name string) string {
	from, to := name, name
	if d.Got == nil {
		from = os.DevNull
	}
	if d.Want == nil {
		to = os.DevNull
	}
	return udiff.Unified(from, to, string(unixLines(d.Got)), string(unixLines(d.Want)))
}

// Compare lists the files that generating would change, in the output folder
// and among the tracked registrations. It writes nothing.
func Compare(f *policy.File, out string) ([]Drift, error) {
	files, err := Artifacts(f)
	if err != nil {
		return nil, err
	}
	for i := range files {
		path := filepath.Join(out, files[i].Path)
		if target, err := os.Readlink(path); err == nil && !Generated(path) {
			return nil, fmt.Errorf("%s is a link to %s, which perimeter did not generate; remove the link", path, target)
		}
		files[i].Path = path
	}
	stale, err := staleFiles(out, files)
	if err != nil {
		return nil, err
	}
	drift, err := compare(append(files, stale...))
	if err != nil {
		return nil, err
	}
	for _, h := range Harnesses {
		tracked, err := CompareTracked(f, h)
		if err != nil {
			return nil, err
		}
		drift = append(drift, tracked...)
	}
	return drift, nil
}

// compare reads the files. One with no data should not exist.
func compare(files []File) ([]Drift, error) {
	var drift []Drift
	for _, file := range files {
		got, err := change.Read(file.Path)
		if err != nil {
			return nil, err
		}
		if (got == nil) != (file.Data == nil) || !bytes.Equal(unixLines(got), unixLines(file.Data)) {
			drift = append(drift, Drift{file.Path, got, file.Data})
		}
	}
	return drift, nil
}

// Mend makes all of the changes, or none if one fails.
func Mend(drift []Drift) error {
	var batch change.Batch
	for _, d := range drift {
		var err error
		if d.Want == nil {
			err = batch.Remove(d.Path)
		} else {
			err = batch.Write(d.Path, d.Want, 0o666)
		}
		if err != nil {
			return errors.Join(err, batch.Undo())
		}
	}
	for _, d := range drift {
		if d.Want == nil {
			_ = os.Remove(filepath.Dir(d.Path)) // only if it is now empty
		}
	}
	return nil
}

// staleFiles finds the generated files under out that are no longer produced.
func staleFiles(out string, produced []File) ([]File, error) {
	var stale []File
	err := fs.WalkDir(os.DirFS(out), ".", func(name string, entry fs.DirEntry, err error) error {
		path := filepath.Join(out, name)
		switch {
		case change.Missing(err):
		case err != nil:
			return &fs.PathError{Op: "read", Path: path, Err: errors.Unwrap(err)}
		case entry.IsDir() && name != ".":
			// With -o . these hold tracked registrations, or another policy's output.
			if strings.HasPrefix(entry.Name(), ".") || Generated(filepath.Join(path, checkerSource)) {
				return fs.SkipDir
			}
		case entry.Type().IsRegular():
			if !slices.ContainsFunc(produced, func(f File) bool { return f.Path == path }) && Generated(path) {
				stale = append(stale, File{Path: path})
			}
		}
		return nil
	})
	return stale, err
}

// Generated reports whether there is a file at path that bears the [Mark].
func Generated(path string) bool { return strings.Contains(head(path), Mark) }

// head returns a file's first three lines, or nothing if it cannot be read.
func head(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 1024))
	lines := strings.SplitAfterN(string(start), "\n", 4)
	return strings.Join(lines[:min(3, len(lines))], "")
}

// unixLines undoes core.autocrlf.
func unixLines(text []byte) []byte {
	return bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
}

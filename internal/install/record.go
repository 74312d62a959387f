package install

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/perimeter/perimeter/gen"
	"github.com/perimeter/perimeter/internal/build"
	"github.com/perimeter/perimeter/internal/change"
)

// recordFormat is raised when an older perimeter would misread a record.
const recordFormat = 1

const recordName = "install.json"

// Record is what one install did: one harness in one checkout.
type Record struct {
	Format  int
	Release string // of the perimeter that installed it
	Root    string
	Harness string
	Profile string
	Task    string `json:",omitempty"`
	Policy  string // the file that it was compiled from
	Again   string // the command that repeats it

	Checker build.Checker
	Retired []build.Checker `json:",omitempty"` // replaced, but an agent may still call them
	Gate    string          // the shell text that judges a call

	Launch  string   // a digest of all that a running agent has read
	Files   []File   // written whole
	Merged  *Merge   `json:",omitempty"`
	Folders []string `json:",omitempty"` // made in the checkout, from the top
	GitDir  string   `json:",omitempty"` // whose exclude file hides ours

	dir string
}

// File is a file that holds nothing but the guard.
type File struct {
	Path   string
	Digest string
}

func digest(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

// id names the install in git's exclude file.
func (r *Record) id() string { return digest([]byte(r.dir))[:12] }

// wrote reports whether r, which may be nil, wrote the file at path.
func (r *Record) wrote(path string) bool {
	return r != nil && slices.ContainsFunc(r.Files, func(f File) bool { return f.Path == path })
}

// holds reports whether a path is in the install's own folder.
func (r *Record) holds(path string) bool { return strings.HasPrefix(path, r.dir+"/") }

// lastingFile is for a harness that would start unguarded without it.
func (r *Record) lastingFile() string {
	dir := r.dir
	if r.GitDir != "" {
		dir = filepath.Join(r.GitDir, "info")
	}
	return filepath.Join(dir, "perimeter-"+r.id()+".launch.md")
}

// release tells one build of perimeter from another. A newer one may register
// the same checker in a better way.
func release() string {
	info, _ := debug.ReadBuildInfo()
	return digest(fmt.Append(nil, info))[:12]
}

func (r *Record) harness() *gen.Harness {
	h, _ := gen.FindHarness(r.Harness) // checked on reading
	return h
}

func (r *Record) save(batch *change.Batch) error {
	data, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return err
	}
	return batch.Write(filepath.Join(r.dir, recordName), data, 0o600) // it has a copy of the user's settings
}

func readRecords(base, pattern string) ([]*Record, error) {
	names, err := fs.Glob(os.DirFS(base), pattern+"/"+recordName)
	errs := []error{err}
	var records []*Record
	for _, name := range names {
		r, err := readRecord(filepath.Join(base, name))
		if errs = append(errs, err); err == nil {
			records = append(records, r)
		}
	}
	return records, errors.Join(errs...)
}

var errDamaged = errors.New("is damaged; run perimeter uninstall for its checkout, then install again")

// dropDamaged deletes an install's record if it is past reading. What that
// install wrote is then found as if the record were lost.
func (h Home) dropDamaged(root string, harness *gen.Harness) {
	path := filepath.Join(h.installDir(root, harness), recordName)
	if _, err := readRecord(path); errors.Is(err, errDamaged) {
		_ = os.Remove(path) // or the next reading fails
	}
}

func readRecord(path string) (*Record, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	r := &Record{dir: filepath.Dir(path)}
	err = json.Unmarshal(data, r)
	switch {
	case r.Format > recordFormat:
		return nil, fmt.Errorf("%s was written by a newer perimeter; upgrade this one", path)
	case err != nil || r.Format < 1 || r.harness() == nil:
		return nil, fmt.Errorf("%s %w", path, errDamaged)
	}
	return r, nil
}

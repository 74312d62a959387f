package install

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"syscall"

	"github.com/perimeter/perimeter/gen"
	"github.com/perimeter/perimeter/internal/build"
	"github.com/perimeter/perimeter/internal/change"
	"github.com/perimeter/perimeter/internal/engine"
)

// Home is perimeter's state folder:
//
//	checkers/KEY/           a checker, shared by all installs of its policy
//	installs/ROOT/HARNESS/  an install's record, task file and launch files
type Home string

// FindHome returns the state folder that the environment names.
func FindHome() (Home, error) {
	home, err := engine.Home()
	return Home(change.Resolve(home)), err
}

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

func (r *Record) taskFile() string { return filepath.Join(r.dir, "task.json") }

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

// create makes the state folder, unless it would show in a checkout's status.
func (h Home) create(ctx context.Context, git checkout) error {
	hidden, err := git.ignores(ctx, h.installs())
	if err != nil {
		return err
	}
	if !hidden {
		return fmt.Errorf("perimeter's state folder %s is inside the checkout; set PERIMETER_HOME to another", h)
	}
	if err := os.MkdirAll(string(h), 0o700); err != nil {
		return fmt.Errorf("cannot make perimeter's state folder; set PERIMETER_HOME: %w", err)
	}
	return nil
}

// Checkers returns the cache of compiled checkers.
func (h Home) Checkers() build.Cache { return build.Cache(filepath.Join(string(h), "checkers")) }

func (h Home) installs() string { return filepath.Join(string(h), engine.InstallsDir) }

// rootDir holds the installs of one checkout.
func (h Home) rootDir(root string) string {
	return filepath.Join(h.installs(), digest([]byte(root))[:12])
}

func (h Home) installDir(root string, harness *gen.Harness) string {
	return filepath.Join(h.rootDir(root), harness.Name)
}

// records returns the installs of one checkout. Those that cannot be read
// are in the error.
func (h Home) records(root string) ([]*Record, error) { return readRecords(h.rootDir(root), "*") }

// all returns every install.
func (h Home) all() ([]*Record, error) { return readRecords(h.installs(), "*/*") }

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
		return nil, fmt.Errorf("%s is damaged; delete it and run perimeter install again", path)
	}
	return r, nil
}

// lock waits for sole use of those of the folders that exist. Locking a folder
// itself leaves no file behind, and the lock ends with the process.
func lock(dirs ...string) (unlock func(), err error) {
	var held []*os.File
	unlock = func() {
		for _, file := range held {
			file.Close()
		}
	}
	for i, dir := range dirs {
		if slices.Index(dirs, dir) < i {
			continue
		}
		file, err := os.Open(dir)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err == nil {
			held = append(held, file)
			err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX)
		}
		if err != nil {
			unlock()
			return nil, fmt.Errorf("cannot lock %s: %w", dir, err)
		}
	}
	return unlock, nil
}

// prune removes the checkers that no install uses.
func (h Home) prune() error {
	records, err := h.all()
	if err != nil {
		return nil //nolint:nilerr // an unreadable record may name any of them
	}
	var used []build.Checker
	for _, r := range records {
		used = append(append(used, r.Checker), r.Retired...)
	}
	return h.Checkers().Prune(used)
}

package install

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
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

package build

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/perimeter/perimeter"
	"github.com/perimeter/perimeter/gen"
	"github.com/perimeter/perimeter/internal/change"
	"github.com/perimeter/perimeter/internal/engine"
	"github.com/perimeter/perimeter/templates"
)

// Cache is a folder of checkers, one for each policy and engine. A checker is
// never changed, so neither an edit nor an upgrade reaches a running agent.
// Callers see to it that only one of them uses the folder at a time.
type Cache string

// Checker is an entry of a [Cache].
type Checker struct {
	Key    string
	Dir    string
	Pinned bool `json:",omitempty"` // a copy of perimeter with a snapshot of the policy
}

// compileTimeout bounds the wait for a module proxy that does not answer.
const compileTimeout = 3 * time.Minute

// sealed is the modification time of a finished file, which any write changes.
var sealed = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)

// Key names the checker of a policy under this perimeter's engine.
func Key(p *engine.Policy) (string, error) {
	sum := sha256.New()
	fmt.Fprintln(sum, runtime.GOOS, runtime.GOARCH)
	err := errors.Join(hashSources(sum, perimeter.Source, "."), hashSources(sum, templates.FS, "adapters"), json.NewEncoder(sum).Encode(p))
	return fmt.Sprintf("%.8x", sum.Sum(nil)), err
}

// hashSources feeds sum the files under dir that decide what a guard does.
func hashSources(sum io.Writer, fsys fs.FS, dir string) error {
	buffer := make([]byte, 16<<10)
	return fs.WalkDir(fsys, dir, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasSuffix(name, "_test.go") || strings.Contains(name, "/testdata/") {
			return err
		}
		file, err := fsys.Open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		fmt.Fprintln(sum, name)
		_, err = io.CopyBuffer(sum, file, buffer)
		return err
	})
}

// Get returns the policy's checker, and makes it if it is missing or damaged.
// Where it cannot compile, it tells note why and pins this program instead.
func (c Cache) Get(ctx context.Context, batch *change.Batch, p *engine.Policy, note func(string)) (Checker, error) {
	key, err := Key(p)
	if err != nil {
		return Checker{}, err
	}
	compiled := Checker{Key: key, Dir: filepath.Join(string(c), key)}
	if compiled.Check() == nil {
		return compiled, nil
	}
	// A pin is named for the go that failed, so that another go gets its turn.
	compiler, _ := exec.LookPath("go")
	pinned := Checker{Key: key, Dir: fmt.Sprintf("%s-pinned-%.2x", compiled.Dir, sha256.Sum256([]byte(compiler))), Pinned: true}
	if pinned.Check() == nil {
		note(pinnedNote)
		return pinned, nil
	}

	limited, cancel := context.WithTimeout(ctx, compileTimeout)
	defer cancel()
	binary, err := Compile(limited, p, "GOOS="+runtime.GOOS, "GOARCH="+runtime.GOARCH)
	if err == nil {
		return compiled, seal(batch, compiled.Path(), binary, 0o755)
	}
	if ctx.Err() != nil {
		return Checker{}, ctx.Err()
	}
	note(err.Error())
	note(pinnedNote)
	return pinned, pin(batch, pinned, p)
}

// Prune removes the checkers that are not in use.
func (c Cache) Prune(used []Checker) error {
	entries, _ := os.ReadDir(string(c))
	var errs []error
	for _, entry := range entries {
		if !slices.ContainsFunc(used, func(c Checker) bool { return filepath.Base(c.Dir) == entry.Name() }) {
			errs = append(errs, os.RemoveAll(filepath.Join(string(c), entry.Name())))
		}
	}
	return errors.Join(errs...)
}

// Path returns the checker's program.
func (c Checker) Path() string { return filepath.Join(c.Dir, gen.CheckerName) }

// Command returns the words that start the checker.
func (c Checker) Command() []string {
	if c.Pinned {
		return []string{c.Path(), PinnedCommand, c.snapshot()}
	}
	return []string{c.Path()}
}

// Adapter returns the harness's bundled adapter, which is kept with the checker.
func (c Checker) Adapter(batch *change.Batch, h *gen.Harness, supervised bool) ([]byte, error) {
	path := filepath.Join(c.Dir, h.Name+"-adapter.js")
	if supervised {
		path = filepath.Join(c.Dir, h.Name+"-supervisor.js")
	}
	if checkSeal(path) == nil {
		return os.ReadFile(path)
	}
	code, err := gen.Adapter(h, supervised)
	if err != nil {
		return nil, err
	}
	return code, seal(batch, path, code, 0o644)
}

// Check reports a checker that is missing, or no longer as it was made.
func (c Checker) Check() error {
	if info, err := os.Stat(c.Path()); err == nil && info.Mode()&0o100 == 0 {
		return fmt.Errorf("%s is not executable", c.Path())
	}
	if c.Pinned {
		return cmp.Or(checkSeal(c.Path()), checkSeal(c.snapshot()))
	}
	return checkSeal(c.Path())
}

func checkSeal(path string) error {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%s is missing", path)
	case err == nil && !info.ModTime().Equal(sealed):
		return fmt.Errorf("%s was edited", path)
	}
	return err
}

func seal(batch *change.Batch, path string, data []byte, perm fs.FileMode) error {
	if err := batch.Remove(path); err != nil { // or it would keep a wrong mode
		return err
	}
	if err := batch.Write(path, data, perm); err != nil {
		return err
	}
	return os.Chtimes(path, sealed, sealed)
}

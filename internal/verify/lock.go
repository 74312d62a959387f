package verify

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/google/renameio/v2"
	"gopkg.in/yaml.v3"

	"github.com/perimeter/perimeter/internal/change"
	"github.com/perimeter/perimeter/internal/verify/driver"
)

// LockName is the name of the lock file, which lies beside the policy.
const LockName = "harnesses.lock"

const (
	lockFormat = 1
	lockHeader = "# Written by perimeter verify --update: the tools that each harness offers,\n# and the verdict of each profile where its scopes hold.\n"
)

// Lock is the record of what was verified.
type Lock struct {
	Format    int                `yaml:"format"`
	Harnesses map[string]Surface `yaml:"harnesses"`
}

// Surface is what one release of a harness offers its model.
type Surface struct {
	Version string          `yaml:"version"`
	Tools   map[string]Tool `yaml:"tools"`
}

// Tool is one tool, and how the policy treats it.
type Tool struct {
	Class    string            `yaml:"class"`
	Verdicts map[string]string `yaml:"verdicts"` // by profile
	Fields   []string          `yaml:"fields"`
}

// MarshalYAML keeps a tool on one line, so that a diff shows it as one.
func (t Tool) MarshalYAML() (any, error) {
	type plain Tool
	return oneLine(plain(t))
}

func oneLine(value any) (*yaml.Node, error) {
	var node yaml.Node
	err := node.Encode(value)
	node.Style = yaml.FlowStyle
	return &node, err
}

// LockPath returns the place of a policy's lock file.
func LockPath(policyPath string) string {
	return filepath.Join(filepath.Dir(policyPath), LockName)
}

// ReadLock reads a lock file. A missing one is an empty lock.
func ReadLock(path string) (*Lock, error) {
	lock := &Lock{}
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		lock.Format = lockFormat
	} else if err != nil {
		return nil, err
	}
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	decoder.KnownFields(true)
	switch err := decoder.Decode(lock); {
	case lock.Format > lockFormat:
		return nil, fmt.Errorf("%s has format %d, and this perimeter reads %d; upgrade it", path, lock.Format, lockFormat)
	case err != nil && !errors.Is(err, io.EOF):
		return nil, damaged(path, strings.TrimPrefix(err.Error(), "yaml: "))
	case lock.Format != lockFormat:
		return nil, damaged(path, "it does not start with 'format: 1'")
	}
	if lock.Harnesses == nil {
		lock.Harnesses = map[string]Surface{}
	}
	return lock, nil
}

func damaged(path, cause string) error {
	return fmt.Errorf("%s: %s\nRestore it, or delete it and run 'perimeter verify --update'", path, cause)
}

// Write saves the lock, and reports whether the file changed.
func (l *Lock) Write(path string) (bool, error) {
	text, err := encodeYAML(l)
	if err != nil || len(l.Harnesses) == 0 {
		return false, err
	}
	text = lockHeader + text
	if old, err := os.ReadFile(path); err == nil && strings.ReplaceAll(string(old), "\r\n", "\n") == text {
		return false, nil
	}
	return true, renameio.WriteFile(change.Resolve(path), []byte(text), 0o644)
}

func encodeYAML(value any) (string, error) {
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(value), encoder.Close())
	return text.String(), err
}

// VersionNote says so if the harness on PATH is not the release that the lock
// file beside the policy records. It is "" if they agree or either is missing.
func VersionNote(ctx context.Context, policyPath, harness string) string {
	lock, err := ReadLock(LockPath(policyPath))
	if err != nil {
		return err.Error()
	}
	verified, d := lock.Harnesses[harness].Version, driver.Find(harness)
	bin, err := locate(harness)
	if err != nil || verified == "" || d == nil {
		return ""
	}
	switch installed, err := installedVersion(ctx, d, bin); {
	case err != nil:
		return fmt.Sprintf("cannot tell whether %s is the verified version %s: %v", harness, verified, err)
	case installed != verified:
		return fmt.Sprintf("%s %s is installed, but %s was verified; run 'perimeter verify --harness %[1]s --update'", harness, installed, verified)
	}
	return ""
}

// installedVersion asks in a scratch HOME, since even --version writes there.
func installedVersion(ctx context.Context, d *driver.Driver, bin string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	dir, err := os.MkdirTemp("", "perimeter-version-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	lab, err := driver.NewLab(dir)
	if err != nil {
		return "", err
	}
	defer lab.Close()
	return lab.Version(ctx, d, bin)
}

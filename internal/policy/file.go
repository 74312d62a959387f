// Package policy reads perimeter.yaml, checks it and lowers it to the engine's
// tables.
package policy

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/perimeter/perimeter/internal/engine"
)

// FileName is the usual name of a policy.
const FileName = "perimeter.yaml"

// File is a policy without mistakes.
type File struct {
	Name     string // as it was given, for messages
	Path     string // absolute
	Compiled *engine.Policy
	Tracked  []Tracked
}

// Tracked asks generate to keep a profile's registrations in the repository.
type Tracked struct {
	Profile   string
	Harnesses []string
}

// Find returns the policy in dir or the nearest one above it.
func Find(dir string) (string, error) {
	start, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	for at := start; ; at, dir = filepath.Dir(at), filepath.Join(dir, "..") {
		if _, err := os.Lstat(filepath.Join(at, FileName)); err == nil {
			return filepath.Join(at, FileName), nil
		}
		if at == filepath.Dir(at) {
			return "", fmt.Errorf("no %s in %s or above it; start one with 'perimeter init'", FileName, start)
		}
	}
}

// Load reads a policy. Mistakes in it come back as [Diagnostics].
func Load(path string) (*File, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, data)
}

// Parse is [Load] for a policy that is already in memory.
func Parse(name string, data []byte) (*File, error) {
	return nil, errors.ErrUnsupported
}

// CheckExamples returns [Diagnostics] for the examples that do not hold.
func (f *File) CheckExamples() error {
	return errors.ErrUnsupported
}

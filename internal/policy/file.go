// Package policy reads perimeter.yaml, checks it and lowers it to the engine's
// tables.
package policy

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perimeter/perimeter/internal/engine"
)

// FileName is the usual name of a policy.
const FileName = "perimeter.yaml"

// File is a policy without mistakes.
type File struct {
	Name     string   // as it was given, for messages
	Path     string   // absolute
	Sources  []string // Path, and the local files that it uses
	Rules    []*Rule  // all of them, in a profile or not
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
			return shortest(filepath.Join(at, FileName), filepath.Join(dir, FileName)), nil
		}
		if at == filepath.Dir(at) {
			return "", fmt.Errorf("no %s in %s or above it; start one with 'perimeter init'", FileName, start)
		}
	}
}

// shortest prefers a relative path, for messages, unless a link makes its ".."
// lead to another file.
func shortest(absolute, relative string) string {
	want, _ := os.Lstat(absolute)
	if got, err := os.Lstat(relative); err == nil && os.SameFile(got, want) {
		return relative
	}
	return absolute
}

// Load reads a policy. Mistakes in it come back as [Diagnostics].
func Load(path string) (*File, error) {
	data, err := readFile(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, data)
}

// Parse is [Load] for a policy that is already in memory.
func Parse(name string, data []byte) (*File, error) {
	return ParseWith(name, data, readFile)
}

// readFile reads just enough of a file to tell that it is too large.
func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, maxSize+1))
}

// Rule returns the named rule, or nil.
func (f *File) Rule(name string) *Rule {
	if i := slices.IndexFunc(f.Rules, func(r *Rule) bool { return r.Name == name }); i >= 0 {
		return f.Rules[i]
	}
	return nil
}

// GuardOwnFiles makes [OwnFiles] stand for the policy's files. It is for a
// guard that reads them at every call, which an edit of them would switch off.
func (f *File) GuardOwnFiles() {
	// A template has no escape for $, so any one character stands in for it.
	literal := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "{", `\{`, "$", "?")
	for _, rule := range f.Rules {
		if rule.GuardsPolicy {
			for _, source := range f.Sources {
				rule.Write = append(rule.Write, literal.Replace(source))
			}
		}
	}
}

// Tracks reports whether generate registers a profile in the repository.
func (f *File) Tracks(profile string) bool {
	return slices.ContainsFunc(f.Tracked, func(t Tracked) bool { return t.Profile == profile })
}

// TracksOn is [File.Tracks] for one harness.
func (f *File) TracksOn(profile, harness string) bool {
	return slices.ContainsFunc(f.Tracked, func(t Tracked) bool { return t.Profile == profile && slices.Contains(t.Harnesses, harness) })
}

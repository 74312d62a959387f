// Package protocol writes the supervision instructions that a model is given.
package protocol

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"text/template"

	"github.com/perimeter/perimeter/internal/engine/shell"
	"github.com/perimeter/perimeter/internal/engine/supervise"
	"github.com/perimeter/perimeter/internal/policy"
	"github.com/perimeter/perimeter/templates"
)

const fallback = "unknown"

// Names lists the protocols. The last is for every other harness.
var Names = []string{"claude", "codex", "cursor", "grok", "opencode", "pi", fallback}

// page is what a protocol's template may use.
type page struct {
	*supervise.Config
	Setup           string // the file's path, or empty
	Arm, Checkpoint string // as the model runs them
	Extensions      []string
	Tracked         bool // the policy keeps the extensions in the checkout

	setupWord string
}

// ExtensionFlags loads the extensions into a Pi that does not find them itself.
func (p page) ExtensionFlags() string {
	return "-e " + strings.Join(p.Extensions, " -e ")
}

// Text returns a harness's protocol. expand fills in path templates; if it is
// nil, a placeholder stands for each absolute path.
func Text(file *policy.File, harness string, expand func(string) string) (string, error) {
	p, err := newPage(file, expand)
	if err != nil {
		return "", err
	}
	if !slices.Contains(Names, harness) {
		harness = fallback
	}
	t, err := template.ParseFS(templates.FS, "protocols/"+harness+".md", "protocols/shared.md")
	if err != nil {
		return "", err
	}
	var text strings.Builder
	err = t.Execute(&text, p)
	return text.String(), err
}

// RepairLine returns the hint that the turn-end guard gives on a harness.
func RepairLine(file *policy.File, harness string, expand func(string) string) (string, error) {
	p, err := newPage(file, expand)
	if err != nil {
		return "", err
	}
	return p.RepairLine(harness, p.setupWord) + "\n", nil
}

// ErrUnsupervised is the error for a policy with no supervision section.
var ErrUnsupervised = errors.New("the policy has no supervision section")

func newPage(file *policy.File, expand func(string) string) (page, error) {
	c := file.Compiled.Supervision
	if c == nil {
		return page{}, fmt.Errorf("%s: %w", file.Name, ErrUnsupervised)
	}
	// spell gives a file's path as prose and as a word of shell.
	spell := func(f supervise.File, name, shellSuffix string) (path, word string) {
		if expand == nil {
			name = "__" + cmp.Or(f.Placeholder, name)
			return name + "__", name + shellSuffix + "__"
		}
		path = supervise.Path(expand, f.Path)
		return path, shell.Quote(path)
	}
	p := page{Config: c}
	if c.Setup.Path != "" {
		p.Setup, p.setupWord = spell(c.Setup, "SETUP", "_SH")
	}
	p.Arm, p.Checkpoint = c.ArmCommand(p.setupWord), c.CheckpointCommand(p.setupWord)
	for i, extension := range c.Pi.Extensions {
		_, word := spell(extension.File, fmt.Sprint("EXTENSION_", i+1), "")
		p.Extensions = append(p.Extensions, word)
	}
	p.Tracked = len(p.Extensions) > 0 && file.TracksOn(c.Profile, "pi")
	return p, nil
}

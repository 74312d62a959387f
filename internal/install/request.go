package install

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"

	"github.com/perimeter/perimeter/gen"
	"github.com/perimeter/perimeter/internal/change"
	"github.com/perimeter/perimeter/internal/engine"
	"github.com/perimeter/perimeter/internal/engine/journal"
	"github.com/perimeter/perimeter/internal/engine/rules"
	"github.com/perimeter/perimeter/internal/policy"
)

// Request says what to guard, and how.
type Request struct {
	Policy  *policy.File
	Profile *rules.Profile
	Harness *gen.Harness
	Root    string
	Task    string
	Vars    []string // NAME=VALUE, for the policy's signals
	Keep    []string // tools to leave in the model's schema
}

// check resolves the root, and refuses what cannot be installed.
func (req *Request) check(home Home) error {
	if info, err := os.Stat(req.Root); err != nil || !info.IsDir() {
		return fmt.Errorf("the root %q is not a folder", req.Root)
	}
	req.Root = change.Resolve(req.Root)
	for _, path := range []string{req.Root, string(home)} {
		if !utf8.ValidString(path) || strings.ContainsFunc(path, breaksLine) {
			return fmt.Errorf("the path %q cannot stand in a harness's settings: it has a control character or is not UTF-8", path)
		}
	}
	for _, pair := range req.Vars {
		if name, _, ok := strings.Cut(pair, "="); !ok || !syntax.ValidName(name) {
			return fmt.Errorf("--var %q is not NAME=VALUE with the name of a shell variable", pair)
		}
	}
	for _, text := range append([]string{req.Task}, req.Vars...) {
		if !utf8.ValidString(text) {
			return fmt.Errorf("%q is not UTF-8", text)
		}
	}
	var removed []string
	for _, rule := range req.Profile.Rules {
		for _, removal := range rule.Remove {
			removed = append(removed, removal.Tools...)
		}
	}
	for _, tool := range req.Keep {
		if !slices.Contains(removed, tool) {
			return fmt.Errorf("--keep-tool %s: profile %s removes no such tool; it removes %v", tool, req.Profile.Name, removed)
		}
	}
	return nil
}

func breaksLine(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp) }

// taskFile returns what the checker is told of the task. It is named for its
// content, so that an earlier launch's agent cannot signal as this one.
func (req *Request) taskFile(dir string) (gen.File, error) {
	task := engine.Task{Version: engine.TaskVersion, ID: req.Task, Vars: map[string]string{}}
	for _, pair := range req.Vars {
		name, value, _ := strings.Cut(pair, "=")
		task.Vars[name] = value
	}
	data, err := json.Marshal(task)
	return gen.File{Path: filepath.Join(dir, "task-"+digest(data)[:8]+".json"), Data: data}, err
}

// command returns the command line that makes the request again. It is for
// showing, so credentials in it are masked.
func (req *Request) command() string {
	words := []string{"perimeter", "install", "-f", req.Policy.Path, "--harness", req.Harness.Name, "--profile", req.Profile.Name, "--root", req.Root}
	if req.Task != "" {
		words = append(words, "--task", req.Task)
	}
	for _, pair := range req.Vars {
		words = append(words, "--var", journal.Mask(pair))
	}
	for _, tool := range req.Keep {
		words = append(words, "--keep-tool", tool)
	}
	return gen.ShellWords(words...)
}

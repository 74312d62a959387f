package engine

import (
	"cmp"
	"slices"
	"strings"

	"github.com/perimeter/perimeter/internal/engine/harness"
	"github.com/perimeter/perimeter/internal/engine/rules"
	"github.com/perimeter/perimeter/internal/engine/shell"
)

// launchWorld corrects the environment that a harness hands to its hooks.
type launchWorld struct {
	shell.World
	checker *checker
	payload *harness.Payload
	root    string
}

// Getenv hides an escape variable that came from a file, which an agent can
// write, and not from the person who launched it. It also gives an installed
// guard its state directory, which the launch need not have passed on.
func (w *launchWorld) Getenv(name string) string {
	value := w.World.Getenv(name)
	switch {
	case name == homeVariable:
		return cmp.Or(w.checker.installedHome(), value)
	case value == "1" && slices.Contains(Escapes(w.checker.profile), name) && w.setByFile(name):
		return ""
	}
	return value
}

func (w *launchWorld) setByFile(name string) bool {
	dirs := []string{w.root, absolute(w.payload.StartDir(w.World), w.root)}
	if main, linked := strings.CutSuffix(shell.CommonDir(w.World, w.root), "/.git"); linked {
		dirs = append(dirs, main)
	}
	return w.payload.Harness.SetByFile(name, slices.Compact(dirs), w.World)
}

// Escapes lists the variables that lift rules of a profile.
func Escapes(profile *rules.Profile) []string {
	var names []string
	for _, rule := range profile.Rules {
		if rule.Escape != "" && !slices.Contains(names, rule.Escape) {
			names = append(names, rule.Escape)
		}
	}
	return names
}

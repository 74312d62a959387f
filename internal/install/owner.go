package install

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perimeter/perimeter/gen"
	"github.com/perimeter/perimeter/internal/change"
	"github.com/perimeter/perimeter/internal/engine"
	"github.com/perimeter/perimeter/internal/settings"
)

// owner knows the hooks that installs manage in a file. A checker that the
// user registered by hand is the user's, for as long as it exists.
func (h Home) owner(m *Merge) settings.Owner {
	return func(line string) bool {
		dirs := installDirs(line)
		if m.User { // installs of other state folders may be there too
			return slices.ContainsFunc(dirs, func(dir string) bool { return strings.HasPrefix(dir, h.installs()+"/") })
		}
		return len(dirs) > 0 || callsLostChecker(line)
	}
}

// installDirs returns the folders of the installs that a hook's shell text serves.
func installDirs(line string) []string {
	var dirs []string
	for _, words := range gen.ShellCommands(line) {
		if i := slices.Index(words[:len(words)-1], engine.TaskFlag); i > 0 && slices.Contains(words, "--harness") {
			dirs = append(dirs, filepath.Dir(words[i+1]))
		}
	}
	return dirs
}

func callsLostChecker(line string) bool {
	return slices.ContainsFunc(gen.ShellCommands(line), func(words []string) bool {
		if !filepath.IsAbs(words[0]) || filepath.Base(words[0]) != gen.CheckerName {
			return false
		}
		_, err := os.Stat(words[0])
		return change.Missing(err)
	})
}

// sharers returns the installs of other checkouts that have hooks in r's
// settings file, because it is the user's own or a symlink leads to it.
func (h Home) sharers(r *Record, doc *settings.Document) []*Record {
	var dirs []string
	for _, line := range doc.Lines(h.owner(r.Merged)) {
		dirs = append(dirs, installDirs(line)...)
	}
	slices.Sort(dirs)
	var others []*Record
	for _, dir := range slices.Compact(dirs) {
		other, err := readRecord(filepath.Join(dir, recordName)) // a damaged one is doctor's to report
		if err == nil && other.Root != r.Root && other.Merged != nil && other.Merged.Path == r.Merged.Path {
			others = append(others, other)
		}
	}
	return others
}

package harness

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/perimeter/perimeter/internal/engine/shell"
)

// SetByFile reports whether the harness may have taken an environment
// variable from a file, and so from the agent, rather than from the person who
// launched it. dirs are the directories whose project files it reads.
func (h *Harness) SetByFile(name string, dirs []string, w shell.World) bool {
	if h.envFiles == nil {
		return false
	}
	for _, dir := range dirs {
		for _, file := range h.envFiles(dir, w) {
			// A secrets manager may serve .env as a pipe, which reading would wait on.
			if info, err := w.Lstat(shell.Resolve(w, file)); err != nil || !info.Mode().IsRegular() {
				continue
			}
			if data, err := w.ReadFile(file); err == nil && sets(file, string(data), name) {
				return true
			}
		}
	}
	return false
}

// sets reports whether a settings or dotenv file gives the variable a value.
func sets(file, text, name string) bool {
	if filepath.Ext(file) == ".json" {
		return split(gjson.Get(text, "env")).has(name)
	}
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); !strings.HasPrefix(line, "#") && strings.Contains(line, name) {
			return true
		}
	}
	return false
}

// configDir returns the directory that a variable names, or else one in HOME.
func configDir(w shell.World, variable, inHome string) string {
	return cmp.Or(w.Getenv(variable), filepath.Join(w.Getenv("HOME"), inHome))
}

// upward returns the named files in dir and in each directory above it.
func upward(dir string, names ...string) []string {
	var files []string
	for last := ""; dir != last; last, dir = dir, filepath.Dir(dir) {
		for _, name := range names {
			files = append(files, filepath.Join(dir, name))
		}
	}
	return files
}

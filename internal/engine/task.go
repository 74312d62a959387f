package engine

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"
)

// TaskVersion is the format of a task file.
const TaskVersion = 1

// InstallsDir is the folder of the state directory that task files are under.
const InstallsDir = "installs"

const homeVariable = "PERIMETER_HOME"

// Task is the JSON file that install writes for one checkout. The checker
// reads it only to log a call or run a signal, and judges without it.
type Task struct {
	Version int               `json:"version"`
	ID      string            `json:"id,omitempty"`
	Vars    map[string]string `json:"vars,omitempty"`
}

// Home returns perimeter's state directory: $PERIMETER_HOME, or else
// perimeter under $XDG_STATE_HOME or ~/.local/state. It need not exist.
func Home() (string, error) {
	if home := os.Getenv(homeVariable); home != "" {
		return filepath.Abs(home)
	}
	if state := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(state) {
		return filepath.Join(state, "perimeter"), nil
	}
	if home := os.Getenv("HOME"); filepath.IsAbs(home) {
		return filepath.Join(home, ".local", "state", "perimeter"), nil
	}
	return "", errors.New("perimeter has nowhere to keep its state: set HOME or PERIMETER_HOME")
}

// installedHome returns the state directory that holds the task file, or "".
func (c *checker) installedHome() string {
	return c.taskFile[:max(0, strings.LastIndex(c.taskFile, "/"+InstallsDir+"/"))]
}

// home returns this guard's state directory, or "" if it has none.
func (c *checker) home() string {
	home, _ := Home()
	return cmp.Or(c.installedHome(), home)
}

// task returns the task file's JSON. It is empty for a guard that is not
// installed, or no longer.
func (c *checker) task() gjson.Result {
	if c.taskFile == "" {
		return gjson.Result{}
	}
	data, _ := os.ReadFile(c.taskFile)
	return gjson.Parse(string(data))
}

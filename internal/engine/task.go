package engine

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// TaskVersion is the format of a task file.
const TaskVersion = 1

// Task is the JSON file that install writes for one checkout. The checker
// reads it only to log a call or run a signal, and judges without it.
type Task struct {
	Version int               `json:"version"`
	ID      string            `json:"id,omitempty"`
	Vars    map[string]string `json:"vars,omitempty"`
	Home    string            `json:"home,omitempty"` // the state directory, whatever the agent's environment says
}

// ReadTask reads a task file. Fields that it does not know are ignored.
func ReadTask(path string) (Task, error) {
	var task Task
	data, err := os.ReadFile(path)
	if err != nil {
		return task, err
	}
	if err := json.Unmarshal(data, &task); err != nil {
		return Task{}, fmt.Errorf("%s: %w", path, err)
	}
	return task, nil
}

// Home returns perimeter's state directory: $PERIMETER_HOME, or else
// perimeter under $XDG_STATE_HOME or ~/.local/state. It need not exist.
func Home() (string, error) {
	if home := os.Getenv("PERIMETER_HOME"); home != "" {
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

// task returns what can be known of the task. Its Home is empty if there is none.
func (c *checker) task() Task {
	var task Task
	if c.taskFile != "" {
		task, _ = ReadTask(c.taskFile) // it is gone once the task is uninstalled
	}
	if task.Home == "" {
		task.Home, _ = Home()
	}
	return task
}

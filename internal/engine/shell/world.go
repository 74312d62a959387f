package shell

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"time"
)

// World is all that a verdict may depend on besides the call itself.
// Paths are absolute.
type World interface {
	Getenv(name string) string
	Lstat(path string) (fs.FileInfo, error)
	Readlink(path string) (string, error)
	ReadDir(path string) ([]fs.DirEntry, error)
	ReadFile(path string) ([]byte, error)
	// Git runs a read-only git command with extra variables. A command that
	// fails gives no output; the error is only for a git that cannot answer.
	Git(dir string, env []string, args ...string) (string, error)
}

// Machine is the real world. Its zero value has the process's environment.
type Machine struct {
	Env func(name string) string // replaces os.Getenv if set
}

// gitTimeout is far below any hook timeout, since a timed-out hook allows.
const gitTimeout = 1500 * time.Millisecond

// Getenv implements [World].
func (m Machine) Getenv(name string) string {
	if m.Env != nil {
		return m.Env(name)
	}
	return os.Getenv(name)
}

// Lstat implements [World].
func (Machine) Lstat(path string) (fs.FileInfo, error) { return os.Lstat(path) }

// Readlink implements [World].
func (Machine) Readlink(path string) (string, error) { return os.Readlink(path) }

// ReadDir implements [World].
func (Machine) ReadDir(path string) ([]fs.DirEntry, error) { return os.ReadDir(path) }

// ReadFile implements [World].
func (Machine) ReadFile(path string) ([]byte, error) { return os.ReadFile(path) }

// Git implements [World].
func (m Machine) Git(dir string, env []string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), gitTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, "git", append([]string{"-C", dir}, args...)...)
	cmd.Env = append(append(os.Environ(), "HOME="+m.Getenv("HOME")), env...)
	cmd.WaitDelay = gitTimeout / 10
	out, err := cmd.Output()
	if ctx.Err() != nil {
		return "", fmt.Errorf("git gave no answer within %v", gitTimeout)
	}
	if _, failed := errors.AsType[*exec.ExitError](err); failed {
		return "", nil
	}
	return string(out), err
}

// Blank is a world with no files and no git, and so gives the same verdicts
// on every machine. Every scope holds in it, and no escape is open.
type Blank struct{}

// BlankRoot is the checkout to judge in with [Blank].
const BlankRoot = "/repo"

// Getenv knows only HOME.
func (Blank) Getenv(name string) string {
	if name == "HOME" {
		return "/home/user"
	}
	return ""
}

// Lstat implements [World].
func (Blank) Lstat(string) (fs.FileInfo, error) { return nil, errors.ErrUnsupported }

// Readlink implements [World].
func (Blank) Readlink(string) (string, error) { return "", errors.ErrUnsupported }

// ReadDir implements [World].
func (Blank) ReadDir(string) ([]fs.DirEntry, error) { return nil, errors.ErrUnsupported }

// ReadFile implements [World].
func (Blank) ReadFile(string) ([]byte, error) { return nil, errors.ErrUnsupported }

// Git implements [World].
func (Blank) Git(string, []string, ...string) (string, error) { return "", nil }

package supervise

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/google/renameio/v2"
)

// machine is all that supervision touches. The simulation has its own.
type machine interface {
	// run runs a job until it or ctx ends. The exit status is -1 if a signal
	// ended the job or it never started.
	run(ctx context.Context, j job) (pid, exit int)
	// update edits the ledger, which nobody else does meanwhile. It calls edit
	// once even if it fails, on what this process remembers.
	update(edit func(*ledger)) error
	// lockArm takes the right to run the arm, or returns nil if another has it.
	lockArm() (unlock func())
}

// job is one run of one of the fleet's scripts.
type job struct {
	script         string
	args, env      []string
	stdin          string
	stdout, stderr io.Writer
}

// computer is the real machine.
type computer struct {
	root          string
	names, values []string // the shell variables that every script gets
	dir           string   // holds the ledger and the locks; empty if there is no such place

	mu     sync.Mutex
	ledger ledger
	broken error // why the ledger is kept in memory alone
}

// lifeline leads a job's process group and ends it when its input closes,
// which happens even if the checker is killed outright.
const lifeline = `trap '' TERM HUP; read -r _; kill -TERM 0; sleep 1; kill -KILL 0`

// exitGrace is how long a job's children may keep its output open.
const exitGrace = 1500 * time.Millisecond

func (c *computer) run(ctx context.Context, j job) (pid, exit int) {
	leader := exec.Command("/bin/sh", "-c", lifeline)
	leader.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	_, err := leader.StdinPipe() // closed by Wait, or by our death
	if err == nil {
		err = leader.Start()
	}
	if err != nil {
		fmt.Fprintln(j.stderr, err)
		return 0, -1
	}
	defer func() {
		_ = leader.Process.Kill()
		_ = leader.Wait()
	}()

	// Values travel as arguments, so that none is ever read as shell.
	var script strings.Builder
	for _, name := range c.names {
		script.WriteString(name + "=$1; shift; ")
	}
	script.WriteString(j.script)
	cmd := exec.CommandContext(ctx, "bash", "-c", script.String(), "perimeter")
	cmd.Args = append(append(cmd.Args, c.values...), j.args...)
	cmd.Dir = c.root
	cmd.Env = append(cmd.Environ(), j.env...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(j.stdin), j.stdout, j.stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: leader.Process.Pid}
	cmd.Cancel = func() error { return syscall.Kill(-leader.Process.Pid, syscall.SIGTERM) }
	cmd.WaitDelay = exitGrace
	if err := cmd.Start(); err != nil {
		fmt.Fprintln(j.stderr, err)
		return 0, -1
	}
	_ = cmd.Wait()
	exit = cmd.ProcessState.ExitCode()
	// A job that ends by itself may leave a daemon; one that is cut short may not.
	if exit < 0 || ctx.Err() != nil {
		_ = syscall.Kill(-leader.Process.Pid, syscall.SIGKILL)
		exit = -1
	}
	return cmd.Process.Pid, exit
}

// lock takes a lock that the kernel drops when this process ends.
func (c *computer) lock(name string, how int) (*os.File, error) {
	if c.dir == "" {
		return nil, errors.New("perimeter has no state directory")
	}
	if err := os.MkdirAll(c.dir, 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(filepath.Join(c.dir, name), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), how); err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

func (c *computer) lockArm() func() {
	file, err := c.lock("arm.lock", syscall.LOCK_EX|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return nil
	}
	// With no folder to lock in, as in a sandbox, an arm is better than none.
	return func() { file.Close() }
}

func (c *computer) update(edit func(*ledger)) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	var before []byte
	if c.broken == nil {
		var file *os.File
		if file, c.broken = c.lock("ledger.lock", syscall.LOCK_EX); c.broken == nil {
			defer file.Close()
			before, c.broken = c.load()
		}
	}
	edit(&c.ledger)
	if c.broken == nil {
		c.broken = c.save(before)
	}
	return c.broken
}

func (c *computer) load() ([]byte, error) {
	path := filepath.Join(c.dir, ledgerFile)
	c.ledger = ledger{Version: ledgerVersion}
	data, err := os.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case json.Unmarshal(data, &c.ledger) != nil:
		// Set aside, not overwritten: it may hold the branch's outcomes.
		c.ledger = ledger{Version: ledgerVersion}
		return nil, os.Rename(path, path+".damaged")
	case c.ledger.Version > ledgerVersion:
		return nil, fmt.Errorf("%s was written by a newer perimeter", path)
	}
	return data, nil
}

func (c *computer) save(before []byte) error {
	data, err := json.Marshal(&c.ledger)
	if err != nil || bytes.Equal(data, before) {
		return err
	}
	return renameio.WriteFile(filepath.Join(c.dir, ledgerFile), data, 0o600)
}

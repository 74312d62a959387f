// Package build compiles checkers, and keeps those that installs use.
package build

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/perimeter/perimeter"
	"github.com/perimeter/perimeter/gen"
	"github.com/perimeter/perimeter/internal/change"
	"github.com/perimeter/perimeter/internal/engine"
)

// To compiles the policy's checker into a file, making missing folders.
func To(ctx context.Context, path string, p *engine.Policy) error {
	binary, err := Compile(ctx, p)
	if err != nil {
		return err
	}
	var batch change.Batch
	if err := batch.Write(path, binary, 0o777); err != nil {
		return errors.Join(err, batch.Undo())
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	return os.Chmod(path, info.Mode()|0o100) // a file that was there keeps its mode
}

// Compile returns a static checker for the policy. It needs the go command but
// no checkout of perimeter, and equal input gives equal bytes. The variables in
// env are added to the compiler's.
func Compile(ctx context.Context, p *engine.Policy, env ...string) ([]byte, error) {
	main, err := gen.Checker(p)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "perimeter-build-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	if err := os.CopyFS(dir, perimeter.Source); err != nil {
		return nil, err
	}
	if err := os.WriteFile(filepath.Join(dir, "main.go"), main, 0o600); err != nil {
		return nil, err
	}

	cmd := exec.CommandContext(ctx, "go", "build", "-trimpath", "-ldflags=-s -w", "-o", gen.CheckerName, "main.go")
	cmd.Dir = dir
	// GOFLAGS replaces the user's, which are meant for their own modules.
	cmd.Env = append(cmd.Environ(), "CGO_ENABLED=0", "GOWORK=off", "GO111MODULE=on", "GOFLAGS=-mod=readonly -buildvcs=false")
	cmd.Env = append(cmd.Env, env...)
	out, err := cmd.CombinedOutput()
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return nil, errors.New("cannot compile the checker: go is not on PATH")
	case err != nil:
		return nil, fmt.Errorf("cannot compile the checker: go build: %w\n%s", err, bytes.TrimSpace(out))
	}
	return os.ReadFile(filepath.Join(dir, gen.CheckerName))
}

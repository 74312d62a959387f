package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/perimeter/perimeter/gen"
	"github.com/perimeter/perimeter/internal/engine/harness"
	"github.com/perimeter/perimeter/internal/engine/shell"
	"github.com/perimeter/perimeter/internal/policy"
	"github.com/perimeter/perimeter/internal/term"
)

func init() { register(initCommand) }

func initCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init",
		Short: "Start a policy",
		Long: `Init writes a short perimeter.yaml with a worker profile for an ordinary
repository, and prints the command that installs it. It never overwrites a file.`,
		Example: `  perimeter init
  perimeter init -f ci/perimeter.yaml`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			given := cmd.Flag("file").Value.String()
			path := cmp.Or(given, policy.FileName)
			starter, err := policy.Starter()
			if err != nil {
				return err
			}
			if err := createNew(path, starter); errors.Is(err, fs.ErrExist) {
				return fmt.Errorf("%s already exists; it was left as it is", path)
			} else if err != nil {
				return err
			}

			out, found := cmd.OutOrStdout(), installedHarnesses()
			fmt.Fprintf(out, "Wrote %s.\n", term.Escape(path))
			if len(found) == 0 {
				fmt.Fprintf(out, "Found no harness on PATH. Supported: %s.\n", strings.Join(harness.Names[:], ", "))
				found = harness.Names[:]
			} else {
				fmt.Fprintf(out, "Found on PATH: %s.\n", strings.Join(found, ", "))
			}
			next := "perimeter install --harness " + found[0] + " --profile worker --root ."
			if given != "" {
				next += " -f " + shell.Quote(given)
			}
			fmt.Fprintf(out, "\nNext, guard this checkout:\n  %s\n", term.Colors(out).Bold(next))
			return nil
		},
	}
}

// createNew writes a file that must not exist, and leaves none if it fails.
func createNew(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Close()); err != nil {
		os.Remove(path)
	}
	return err
}

func installedHarnesses() (found []string) {
	for _, h := range gen.Harnesses {
		if _, err := exec.LookPath(h.Program()); err == nil {
			found = append(found, h.Name)
		}
	}
	return found
}

// Perimeter compiles one policy file into guards for coding agents.
//
// Each command is one file, which calls [register] from its init function.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"slices"

	"github.com/spf13/cobra"

	"github.com/perimeter/perimeter/internal/policy"
	"github.com/perimeter/perimeter/internal/term"
)

// version is set by the linker in a release.
var version string

var commands []func() *cobra.Command

// register adds a command to the tool.
func register(command func() *cobra.Command) {
	commands = append(commands, command)
}

func main() {
	os.Exit(report(os.Stderr, rootCommand().ExecuteContext(context.Background())))
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "perimeter",
		Short: "Compile one policy into guards for every coding agent",
		Long: `One YAML file says what a coding agent may not do. perimeter compiles it into
guards for every agent harness, proves that they block, and reports drift.

Exit status: 0 success, 1 a finding, 2 a usage or policy error.`,
		Example: `  perimeter init
  perimeter install --harness claude --profile worker --root .
  perimeter explain -- git push origin main`,
		Version:       buildVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.PersistentFlags().StringP("file", "f", "", "the policy `FILE` (default: the nearest perimeter.yaml upward)")
	cobra.CheckErr(root.MarkPersistentFlagFilename("file", "yaml", "yml"))
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w\nRun '%s --help' for usage", err, cmd.CommandPath())
	})
	for _, command := range commands {
		root.AddCommand(command())
	}
	groupCommands(root)
	return root
}

// groupCommands sorts the help's commands by what their user is doing.
func groupCommands(root *cobra.Command) {
	for _, group := range []struct {
		title string
		names []string
	}{
		{"Write a policy:", []string{"init", "test", "explain", "check"}},
		{"Guard agents:", []string{"generate", "build", "install", "uninstall", "instructions"}},
		{"Review and prove:", []string{"diff", "replay", "log", "doctor", "verify"}},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, command := range root.Commands() {
			if slices.Contains(group.names, command.Name()) {
				command.GroupID = group.title
			}
		}
	}
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}

// exitError ends the program with a status other than the 2 of any other error.
type exitError struct {
	status  int
	message string // empty if the command has said it all
}

func (e *exitError) Error() string { return e.message }

// errFinding is exit status 1 for a finding that the command has printed.
var errFinding = &exitError{status: 1}

// finding is exit status 1 with a last word on stderr.
func finding(format string, args ...any) error {
	return &exitError{status: 1, message: fmt.Sprintf(format, args...)}
}

// report prints a command's error and returns the exit status for it.
func report(stderr io.Writer, err error) int {
	if err == nil {
		return 0
	}
	if mistakes, ok := errors.AsType[policy.Diagnostics](err); ok {
		fmt.Fprint(stderr, mistakes.Render(term.Colors(stderr)))
	} else if err.Error() != "" {
		fmt.Fprintln(stderr, "perimeter:", term.EscapeLines(err.Error()))
	}
	if exit, ok := errors.AsType[*exitError](err); ok {
		return exit.status
	}
	return 2
}

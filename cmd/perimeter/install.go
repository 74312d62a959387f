package main

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/perimeter/perimeter/gen"
	"github.com/perimeter/perimeter/internal/change"
	"github.com/perimeter/perimeter/internal/install"
	"github.com/perimeter/perimeter/internal/term"
)

func init() { register(installCommand) }

func installCommand() *cobra.Command {
	var req install.Request
	var harness, profile string
	var asJSON, asShell bool
	cmd := &cobra.Command{
		Use:   "install",
		Short: "Guard one checkout for one harness",
		Long: `Install compiles the policy as it is now and registers it for one checkout. It
keeps the settings that are there, leaves git status clean, and prints the
arguments and environment to launch the agent with. If it cannot guard, it
changes nothing and fails.

With --task it replaces every earlier install in the checkout. Without, the
installs for several harnesses stand side by side.`,
		Example: `  perimeter install --harness claude --profile worker --root .

  launch=$(perimeter install --harness codex --root "$worktree" --task 42 --shell) || exit
  eval "$launch"
  codex "${perimeter_args[@]}" "$prompt"`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if req.Harness, err = gen.FindHarness(harness); err != nil {
				return err
			}
			if req.Policy, err = loadPolicy(cmd); err != nil {
				return err
			}
			if req.Profile, err = findProfile(req.Policy, profile); err != nil {
				return err
			}
			home, err := install.FindHome()
			if err != nil {
				return err
			}
			result, err := home.Install(cmd.Context(), req)
			if err != nil {
				return err
			}
			for _, note := range result.Notes {
				fmt.Fprintln(cmd.ErrOrStderr(), "perimeter: note:", term.EscapeLines(note))
			}
			switch w := cmd.OutOrStdout(); {
			case asJSON:
				return printJSON(w, result)
			case asShell:
				printShell(w, result)
			default:
				printInstall(w, req, result)
			}
			return nil
		},
	}
	harnessFlag(cmd, &harness)
	profileFlag(cmd, &profile)
	rootFlag(cmd, &req.Root)
	flags := cmd.Flags()
	flags.StringVar(&req.Task, "task", "", "the task's `ID`, for signals and the log")
	flags.StringArrayVar(&req.Vars, "var", nil, "a variable for the policy's signals, as `NAME=VALUE` (repeatable)")
	flags.StringArrayVar(&req.Keep, "keep-tool", nil, "leave the tool `NAME` in the model's schema; rules still judge it (repeatable)")
	flags.BoolVar(&asJSON, "json", false, "print the launch arguments, environment and files as JSON")
	flags.BoolVar(&asShell, "shell", false, "print them for bash to eval: exports, and the array perimeter_args")
	cmd.MarkFlagsMutuallyExclusive("json", "shell")
	cobra.CheckErr(cmd.MarkFlagRequired("harness"))
	return cmd
}

// rootFlag adds --root. An empty one is an error, since it is most likely a
// script's unset variable.
func rootFlag(cmd *cobra.Command, dir *string) {
	cmd.Flags().StringVar(dir, "root", "", "the checkout's `DIR` (default: the one around the working directory)")
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		if !cmd.Flag("root").Changed {
			*dir = gen.CheckoutOr(change.Resolve("."))
		}
		if *dir == "" {
			return errors.New("--root is empty")
		}
		return nil
	}
	cobra.CheckErr(cmd.MarkFlagDirname("root"))
}

// assignments returns the launch environment as shell words.
func assignments(result *install.Result) []string {
	var words []string
	for _, name := range slices.Sorted(maps.Keys(result.Env)) {
		words = append(words, name+"="+gen.ShellWords(result.Env[name]))
	}
	return words
}

func printShell(w io.Writer, result *install.Result) {
	for _, assignment := range assignments(result) {
		fmt.Fprintln(w, "export", assignment)
	}
	fmt.Fprintf(w, "perimeter_args=(%s)\n", gen.ShellWords(result.Args...))
}

func printInstall(w io.Writer, req install.Request, result *install.Result) {
	fmt.Fprintf(w, "%s profile %s for %s in %s\n", term.Colors(w).Green("Installed"), req.Profile.Name, req.Harness.Name, term.Escape(result.Root))
	for _, file := range result.Files {
		fmt.Fprintln(w, " ", term.Escape(file))
	}
	if result.Required == "" {
		fmt.Fprintln(w, "A plain launch is guarded. For an agent that nobody watches, launch with:")
	} else {
		fmt.Fprintf(w, "This launch line is required: %s.\n", term.Escape(result.Required))
	}
	launch := gen.ShellWords(append([]string{req.Harness.Program()}, result.Args...)...)
	fmt.Fprintln(w, " ", term.Escape(strings.Join(append(assignments(result), launch), " ")))
	switch {
	case result.Relaunch:
		fmt.Fprintln(w, "Relaunch any agent that is running there: it keeps its old guard until then.")
	case result.Refreshed:
		fmt.Fprintln(w, "The guard is as it was, so no relaunch is needed.")
	}
}

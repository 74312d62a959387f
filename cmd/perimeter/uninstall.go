package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/perimeter/perimeter/gen"
	"github.com/perimeter/perimeter/internal/install"
	"github.com/perimeter/perimeter/internal/term"
)

func init() { register(uninstallCommand) }

func uninstallCommand() *cobra.Command {
	var root, harness string
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "uninstall",
		Short: "Take a checkout's guards out again",
		Long: `Uninstall gives back each settings file as it was, or removes only its own entries
if someone has changed the file since. It succeeds when the files or the whole
checkout are already gone, and deletes the checkers that nothing uses any more.`,
		Example: `  perimeter uninstall --root "$worktree"`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			var only *gen.Harness
			if harness != "" {
				if only, err = gen.FindHarness(harness); err != nil {
					return err
				}
			}
			home, err := install.FindHome()
			if err != nil {
				return err
			}
			removed, err := home.Uninstall(cmd.Context(), root, only)
			if err != nil {
				return err
			}
			w := cmd.OutOrStdout()
			if asJSON {
				return printJSON(w, map[string]any{"removed": append([]string{}, removed...)})
			}
			for _, name := range removed {
				fmt.Fprintf(w, "Removed the guard for %s from %s\n", name, term.Escape(root))
			}
			if len(removed) == 0 {
				fmt.Fprintln(w, "Nothing is installed in", term.Escape(root))
			}
			return nil
		},
	}
	rootFlag(cmd, &root)
	harnessFlag(cmd, &harness)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the harnesses whose guards were removed as JSON")
	return cmd
}

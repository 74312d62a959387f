package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/perimeter/perimeter/gen"
	"github.com/perimeter/perimeter/internal/build"
	"github.com/perimeter/perimeter/internal/change"
	"github.com/perimeter/perimeter/internal/engine"
)

func init() {
	register(buildCommand)
	register(pinnedCommand)
}

func buildCommand() *cobra.Command {
	var out string
	cmd := &cobra.Command{
		Use:   "build",
		Short: "Compile the policy's checker",
		Long: `Build compiles a static checker with the policy built in. It needs Go, but no Go
module and no checkout of perimeter. GOOS and GOARCH choose another platform.`,
		Example: `  perimeter build -o ~/.local/bin/perimeter-check`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			file, err := loadPolicy(cmd)
			if err != nil {
				return err
			}
			if slices.ContainsFunc(file.Sources, func(source string) bool { return change.Resolve(source) == change.Resolve(out) }) {
				return fmt.Errorf("%s is the policy; -o names the checker to write", out)
			}
			return build.To(cmd.Context(), out, file.Compiled)
		},
	}
	cmd.Flags().StringVarP(&out, "output", "o", gen.CheckerName, "the `FILE` to write")
	return cmd
}

// pinnedCommand lets a copy of perimeter stand in for a compiled checker.
func pinnedCommand() *cobra.Command {
	return &cobra.Command{
		Use:                build.PinnedCommand + " SNAPSHOT [checker arguments]",
		Hidden:             true,
		DisableFlagParsing: true,
		Args:               cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			p, err := build.ReadSnapshot(args[0])
			if err != nil {
				return finding("%v", err) // like any checker that cannot start; 2 would be a verdict
			}
			return &exitError{status: engine.Run(p, args[1:], cmd.InOrStdin(), cmd.OutOrStdout(), cmd.ErrOrStderr())}
		},
	}
}

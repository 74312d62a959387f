package main

import (
	"cmp"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/perimeter/perimeter/internal/engine/harness"
	"github.com/perimeter/perimeter/internal/engine/journal"
	"github.com/perimeter/perimeter/internal/engine/rules"
	"github.com/perimeter/perimeter/internal/engine/shell"
	"github.com/perimeter/perimeter/internal/engine/supervise"
	"github.com/perimeter/perimeter/internal/protocol"
)

func init() { register(instructionsCommand) }

func instructionsCommand() *cobra.Command {
	var name, root string
	var repairLine, sessionStart bool
	cmd := &cobra.Command{
		Use:   "instructions --harness H",
		Short: "Print the supervision protocol",
		Long: `Print what the supervising agent must do on a harness, with this checkout's
paths filled in. A harness with no protocol of its own gets the fallback.`,
		Example: `  perimeter instructions --harness claude
  perimeter instructions --harness grok --repair-line`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			file, err := loadPolicy(cmd)
			if err != nil {
				return err
			}
			dir, err := filepath.Abs(root)
			if err != nil {
				return err
			}
			if _, err := os.Stat(dir); err != nil {
				return err
			}
			if root == "" {
				dir = cmp.Or(shell.Checkout(shell.Machine{}, dir), filepath.Dir(file.Path))
			}
			judge := &rules.Judge{Set: &file.Compiled.Rules, Root: dir, World: shell.Machine{}}
			name, write := harness.UsualName(name), protocol.Text
			if repairLine {
				write = protocol.RepairLine
			}
			text, err := write(file, name, judge.Expand)
			if err != nil {
				return err
			}
			if sessionStart {
				site := supervise.Site{Config: file.Compiled.Supervision, Judge: judge, Harness: name, Log: func(journal.Entry) {}}
				if text = site.Greeting(cmd.Context(), ""); text != "" {
					text += "\n"
				}
			}
			_, err = io.WriteString(cmd.OutOrStdout(), text)
			return err
		},
	}
	harnessFlag(cmd, &name)
	cmd.Flags().StringVar(&root, "root", "", "the fleet's checkout `DIR` (default: the current one, or else the policy's folder)")
	cmd.Flags().BoolVar(&repairLine, "repair-line", false, "print only the one-line repair hint")
	cmd.Flags().BoolVar(&sessionStart, "session-start", false, "run session_start, and print the context that a new session gets")
	cmd.MarkFlagsMutuallyExclusive("repair-line", "session-start")
	cobra.CheckErr(cmd.MarkFlagRequired("harness"))
	return cmd
}

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/perimeter/perimeter/gen"
	"github.com/perimeter/perimeter/internal/policy"
	"github.com/perimeter/perimeter/internal/term"
)

func init() { register(generateCommand) }

func generateCommand() *cobra.Command {
	var out string
	var check, asJSON bool
	cmd := &cobra.Command{
		Use:   "generate",
		Short: "Write the checker's source and each harness's files",
		Long: `Generate runs the policy's examples, then writes out/ beside the policy and the
registrations that the policy's tracked key asks for. It leaves unchanged files
alone, and removes only stale files that it generated.

With --check it writes nothing, shows a diff of each changed, missing or stale
file, and exits 1 if there is one.`,
		Example: `  perimeter generate
  perimeter generate --check`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			file, err := loadPolicy(cmd)
			if err != nil {
				return err
			}
			if err := file.CheckExamples(); err != nil {
				report(cmd.ErrOrStderr(), err)
				return errFinding
			}
			dir := filepath.Join(filepath.Dir(file.Path), "out")
			if out != "" {
				dir = out
			}
			drift, err := gen.Compare(file, dir)
			if err == nil && !check {
				err = gen.Mend(drift)
			}
			if err == nil {
				err = printDrift(cmd, drift, check, asJSON)
			}
			if err != nil || !check || len(drift) == 0 {
				return err
			}
			return finding("%d generated file(s) differ from %s; to mend them, run: %s", len(drift), file.Name, mendCommand(cmd, file, out))
		},
	}
	cmd.Flags().StringVarP(&out, "output", "o", "", "the output `DIR` (default: out beside the policy)")
	cmd.Flags().BoolVar(&check, "check", false, "write nothing, and exit 1 on drift")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the files as JSON")
	cobra.CheckErr(cmd.MarkFlagDirname("output"))
	return cmd
}

func printDrift(cmd *cobra.Command, drift []gen.Drift, check, asJSON bool) error {
	w := cmd.OutOrStdout()
	type entry struct {
		Path  string `json:"path"`
		Drift string `json:"drift"`
	}
	entries := []entry{}
	for _, d := range drift {
		name := shortPath(d.Path)
		switch {
		case asJSON:
			entries = append(entries, entry{name, d.Kind()})
		case check:
			fmt.Fprintf(w, "%s: %s\n%s", d.Kind(), term.Colors(w).Bold(term.Escape(name)), term.EscapeLines(d.Diff(name)))
		case d.Want == nil:
			fmt.Fprintln(w, "removed", term.Escape(name))
		default:
			fmt.Fprintln(w, "wrote", term.Escape(name))
		}
	}
	if asJSON {
		return printJSON(w, map[string]any{"files": entries})
	}
	return nil
}

func mendCommand(cmd *cobra.Command, file *policy.File, out string) string {
	words := []string{"perimeter", "generate"}
	if cmd.Flag("file").Changed {
		words = append(words, "-f", file.Name)
	}
	if out != "" {
		words = append(words, "-o", out)
	}
	return gen.ShellWords(words...)
}

// shortPath spells a path below the working directory from there.
func shortPath(path string) string {
	wd, _ := os.Getwd()
	return strings.TrimPrefix(path, wd+string(filepath.Separator))
}

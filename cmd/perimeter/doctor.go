package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/perimeter/perimeter/gen"
	"github.com/perimeter/perimeter/internal/install"
	"github.com/perimeter/perimeter/internal/policy"
	"github.com/perimeter/perimeter/internal/term"
	"github.com/perimeter/perimeter/internal/verify"
)

func init() { register(doctorCommand) }

func doctorCommand() *cobra.Command {
	var root string
	var all, asJSON bool
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Prove that a checkout's guards are alive",
		Long: `Doctor checks the files of each guard, installed or tracked, and runs its
registered command with a call that must be denied. A guard is current, outdated
(it works, but its policy or perimeter has changed since) or broken.

It exits 1 if a guard is broken or nothing guards the checkout.`,
		Example: `  perimeter doctor --root .
  perimeter doctor --all`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			home, err := install.FindHome()
			if err != nil {
				return err
			}
			var reports []install.Report
			var unreadable error
			if all {
				reports, unreadable = home.DoctorAll(cmd.Context())
			} else {
				reports, unreadable = home.Doctor(cmd.Context(), root)
				tracked, err := trackedReports(cmd, root)
				reports, unreadable = append(reports, tracked...), errors.Join(unreadable, err)
			}
			noteVersions(cmd.Context(), reports)
			if !asJSON {
				printReports(cmd.OutOrStdout(), reports)
			} else if err := printJSON(cmd.OutOrStdout(), map[string]any{"guards": reports}); err != nil {
				return err
			}
			switch {
			case unreadable != nil:
				return finding("%v", unreadable)
			case len(reports) == 0 && !all:
				return finding("nothing guards %s; run: perimeter install --harness HARNESS --root %s", root, gen.ShellWords(root))
			case slices.ContainsFunc(reports, func(r install.Report) bool { return r.Status == install.Broken }):
				return errFinding
			case len(reports) == 0 && !asJSON:
				fmt.Fprintln(cmd.OutOrStdout(), "Nothing is installed.")
			}
			return nil
		},
	}
	rootFlag(cmd, &root)
	cmd.Flags().BoolVar(&all, "all", false, "examine every install on this machine")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the reports as JSON")
	cmd.MarkFlagsMutuallyExclusive("root", "all")
	return cmd
}

// trackedReports examines what the checkout's own policy keeps in it.
func trackedReports(cmd *cobra.Command, root string) ([]install.Report, error) {
	path, err := cmd.Flag("file").Value.String(), error(nil)
	if path == "" {
		path, err = policy.Find(root)
	}
	var file *policy.File
	if err == nil {
		file, err = policy.Load(path)
	}
	switch {
	case err == nil:
		return install.Tracked(cmd.Context(), file, root), nil
	case install.HasTracked(root):
		return nil, fmt.Errorf("the tracked guards of %s cannot read their policy: %w", root, err)
	}
	return nil, nil // an install does not need its policy
}

// noteVersions says where a harness is not of the version that was verified.
func noteVersions(ctx context.Context, reports []install.Report) {
	notes := map[[2]string]string{} // each takes a run of the harness
	for i, r := range reports {
		key := [2]string{r.Policy, r.Harness}
		if _, known := notes[key]; !known {
			notes[key] = verify.VersionNote(ctx, r.Policy, r.Harness)
		}
		if notes[key] != "" {
			reports[i].Notes = append(reports[i].Notes, notes[key])
		}
	}
}

func printReports(w io.Writer, reports []install.Report) {
	colors := term.Colors(w)
	paint := map[install.Status]func(string) string{install.Current: colors.Green, install.Outdated: colors.Yellow, install.Broken: colors.Red}
	for _, r := range reports {
		what := r.Harness + ", profile " + r.Profile
		if r.Task != "" {
			what += ", task " + r.Task
		}
		if r.Tracked {
			what += ", tracked"
		}
		fmt.Fprintf(w, "%s  %s (%s)\n", paint[r.Status](fmt.Sprintf("%-8s", r.Status)), term.Escape(r.Root), term.Escape(what))
		detail := func(label string, texts ...string) {
			for _, text := range texts {
				if text != "" {
					fmt.Fprintf(w, "%10s%s%s\n", "", label, term.Escape(text))
				}
			}
		}
		detail("", r.Problems...)
		detail("remedy: ", r.Remedy)
		detail("note: ", r.Notes...)
	}
}

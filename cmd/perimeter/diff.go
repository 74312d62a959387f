package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/spf13/cobra"

	"github.com/perimeter/perimeter/internal/engine/rules"
	"github.com/perimeter/perimeter/internal/policy"
	"github.com/perimeter/perimeter/internal/replay"
	"github.com/perimeter/perimeter/internal/review"
	"github.com/perimeter/perimeter/internal/term"
)

func init() { register(diffCommand) }

var diffFormats = []string{"text", "markdown", "json"}

func diffCommand() *cobra.Command {
	var base, format string
	var transcripts []string
	var accept, asJSON bool
	cmd := &cobra.Command{
		Use:   "diff {OLD.yaml NEW.yaml | --base REV}",
		Short: "Show what got looser or tighter between two policies",
		Long: `Diff compares two policies by meaning, profile by profile, and lists the old
policy's examples whose verdict changes. A change that cannot be proved safe
counts as looser. It exits 1 if anything is looser.`,
		Example: `  perimeter diff old.yaml perimeter.yaml
  perimeter diff --base origin/main --format markdown
  perimeter diff --base HEAD --replay ~/.claude/projects`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if asJSON {
				format = "json"
			}
			if !slices.Contains(diffFormats, format) {
				return fmt.Errorf("unknown format %q; %s", format, policy.Suggest(format, diffFormats))
			}
			before, after, err := loadBoth(cmd, args, base)
			if err != nil {
				return err
			}
			report := review.Compare(before, after)
			if len(transcripts) > 0 {
				if report.Replayed, err = replayBoth(cmd, before, after, transcripts); err != nil {
					return err
				}
			}
			switch out := cmd.OutOrStdout(); format {
			case "json":
				err = printJSON(out, struct {
					Looser bool `json:"looser"`
					*review.Report
				}{report.Looser(), report})
			case "markdown":
				_, err = fmt.Fprint(out, report.Markdown())
			default:
				_, err = fmt.Fprint(out, report.Text(term.Colors(out)))
			}
			if err == nil && report.Looser() && !accept {
				return finding("the policy is looser; if that is meant, pass --accept-looser")
			}
			return err
		},
	}
	cmd.Flags().StringVar(&base, "base", "", "compare the policy with the one in the git revision `REV`")
	cmd.Flags().StringVar(&format, "format", "text", "print as `FORMAT`: text, markdown or json")
	cmd.Flags().BoolVar(&asJSON, "json", false, "the same as --format json")
	cmd.Flags().BoolVar(&accept, "accept-looser", false, "exit 0 even if the policy is looser")
	cmd.Flags().StringArrayVar(&transcripts, "replay", nil, "also list the calls under `PATH` whose verdict changes; may be repeated")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(diffFormats, cobra.ShellCompDirectiveNoFileComp)))
	return cmd
}

func loadBoth(cmd *cobra.Command, args []string, base string) (before, after *policy.File, err error) {
	switch {
	case base == "" && len(args) == 2:
		if before, err = policy.Load(args[0]); err == nil {
			after, err = policy.Load(args[1])
		}
		return before, after, err
	case base == "" || len(args) > 0:
		return nil, nil, errors.New("give two policies, or --base REV")
	}
	if after, err = loadPolicy(cmd); err != nil {
		return nil, nil, err
	}
	before, err = review.LoadRevision(after.Name, base)
	if errors.Is(err, fs.ErrNotExist) {
		fmt.Fprintf(cmd.ErrOrStderr(), "%s has no %s: the whole policy is new\n", term.Escape(base), term.Escape(after.Name))
		return review.Unguarded(after), after, nil
	}
	return before, after, err
}

// replayBoth judges past calls under each profile that both policies have.
func replayBoth(cmd *cobra.Command, before, after *policy.File, paths []string) (*review.Replayed, error) {
	var guards []replay.Guard
	for _, name := range profileNames(before) {
		if profile := after.Compiled.Rules.Profile(name); profile != nil {
			guards = append(guards,
				replay.Guard{Policy: before.Compiled, Profile: before.Compiled.Rules.Profile(name)},
				replay.Guard{Policy: after.Compiled, Profile: profile})
		}
	}
	replayed := &review.Replayed{Flips: []review.Flip{}}
	visit := func(call *replay.Judged) {
		for i := 0; i < len(guards); i += 2 {
			was, is := &call.Outcomes[i], &call.Outcomes[i+1]
			if was.Action == is.Action {
				continue
			}
			flip := review.NewFlip(guards[i].Profile.Name, cmp.Or(was.Shown(), is.Shown()),
				rules.Verdict{Action: was.Action, Rule: was.Rule}, rules.Verdict{Action: is.Action, Rule: is.Rule})
			flip.Where = call.Where()
			replayed.Add(flip)
		}
	}
	err := withTranscripts(cmd, paths, &replay.Replayer{Guards: guards}, func(r *replay.Replayer, sources []replay.Source) replay.Totals {
		totals := r.Run(sources, visit)
		replayed.Calls = totals.Calls
		return totals
	})
	return replayed, err
}

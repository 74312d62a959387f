package main

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/perimeter/perimeter/internal/replay"
	"github.com/perimeter/perimeter/internal/term"
)

func init() { register(replayCommand) }

func replayCommand() *cobra.Command {
	var profileName, root string
	var examples int
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "replay [PATH...]",
		Short: "Show what the policy would have blocked in past sessions",
		Long: `Replay judges every tool call in the transcripts of Claude, Codex and Pi, and in
OpenCode's exports, each in the directory where it was made. A PATH is a file or
a folder; with none, the harnesses' own folders are read.

No command is run and nothing is logged. Credentials are masked. It exits 0 with
or without denials.`,
		Example: `  perimeter replay --profile worker
  perimeter replay --examples 20 ~/.codex/sessions
  opencode export SESSION > session.json && perimeter replay session.json`,
		RunE: func(cmd *cobra.Command, paths []string) error {
			file, profile, err := loadProfile(cmd, profileName)
			if err != nil {
				return err
			}
			if len(paths) == 0 {
				if paths = replay.Homes(os.Getenv); len(paths) == 0 {
					fmt.Fprintln(cmd.ErrOrStderr(), "found no transcripts of Claude, Codex or Pi; name a file or folder")
				}
			}
			var summary *replay.Summary
			replayer := &replay.Replayer{Guards: []replay.Guard{{Policy: file.Compiled, Profile: profile}}, Root: root}
			err = withTranscripts(cmd, paths, replayer, func(r *replay.Replayer, sources []replay.Source) replay.Totals {
				summary = r.Summarize(sources, examples)
				return summary.Totals
			})
			switch out := cmd.OutOrStdout(); {
			case err != nil:
			case asJSON:
				err = printJSON(out, summary)
			default:
				_, err = fmt.Fprint(out, summary.Text(term.Colors(out)))
			}
			return err
		},
	}
	profileFlag(cmd, &profileName)
	cmd.Flags().StringVar(&root, "root", "", "take `DIR` for the guarded checkout (default: each session's own)")
	cmd.Flags().IntVar(&examples, "examples", 5, "show up to `N` distinct calls for each rule")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the summary as JSON")
	cobra.CheckErr(cmd.MarkFlagDirname("root"))
	return cmd
}

// withTranscripts runs a replay under a progress bar, and reports the files
// that it could not read. It fails if there were no others.
func withTranscripts(cmd *cobra.Command, paths []string, r *replay.Replayer, run func(*replay.Replayer, []replay.Source) replay.Totals) error {
	sources, err := replay.Find(paths)
	if err != nil {
		return err
	}
	var size int64
	for _, source := range sources {
		size += source.Size
	}
	bar := term.NewProgress(cmd.ErrOrStderr())
	r.Progress = func(t *replay.Totals) {
		bar.Set(t.Bytes, size, func() string { return term.Count(t.Calls, "call") })
	}
	// Little stays alive, so the usual pace would collect after every few chunks.
	debug.SetGCPercent(1000)
	debug.SetMemoryLimit(64 << 20)

	totals := run(r, sources)
	bar.Clear()
	for _, problem := range totals.Unread {
		fmt.Fprintln(cmd.ErrOrStderr(), "perimeter:", term.Escape(problem))
	}
	if totals.Files == 0 && len(totals.Unread) > 0 {
		return errors.New("no transcript could be read")
	}
	return nil
}

package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/perimeter/perimeter/internal/engine"
	"github.com/perimeter/perimeter/internal/engine/journal"
	"github.com/perimeter/perimeter/internal/policy"
	"github.com/perimeter/perimeter/internal/term"
)

func init() { register(logCommand) }

var logActions = []string{"deny", "ask", "log", journal.Failure}

func logCommand() *cobra.Command {
	var filter logFilter
	var last uint
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "log",
		Short: "Show what was denied, asked or logged, and guard failures",
		Long: `Log prints what this user's guards recorded, oldest first. Allowed calls leave
no entry, and credentials were masked before anything was written.

A TIME is an age (90m, 36h, 7d, 2w), a date (2026-03-01), or a date and time.`,
		Example: `  perimeter log --since 2h
  perimeter log --task fix-login --rule dotenv-access
  perimeter log --action error --json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if filter.action != "" && !slices.Contains(logActions, filter.action) {
				return fmt.Errorf("unknown action %q; %s", filter.action, policy.Suggest(filter.action, logActions))
			}
			home, err := engine.Home()
			if err != nil {
				return err
			}
			entries, err := journal.Read(home)
			if err != nil {
				return err
			}
			entries = slices.DeleteFunc(entries, filter.drops)
			if last > 0 && last < uint(len(entries)) {
				entries = entries[uint(len(entries))-last:]
			}
			if asJSON {
				return printJSON(cmd.OutOrStdout(), append([]journal.Entry{}, entries...))
			}
			if len(entries) == 0 {
				fmt.Fprintln(cmd.ErrOrStderr(), "no entries in", term.Escape(journal.Path(home)))
			}
			printEntries(cmd.OutOrStdout(), entries)
			return nil
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&filter.task, "task", "", "only the task `ID`")
	flags.StringVar(&filter.rule, "rule", "", "only the rule or reason code `NAME`")
	flags.StringVar(&filter.action, "action", "", "only one `ACTION`: "+strings.Join(logActions, ", "))
	flags.Func("since", "only from `TIME` on", func(text string) (err error) {
		filter.since, err = parseTime(text, time.Now())
		return err
	})
	flags.Func("until", "only before `TIME`", func(text string) (err error) {
		filter.until, err = parseTime(text, time.Now())
		return err
	})
	flags.UintVarP(&last, "last", "n", 0, "only the last `N` entries")
	flags.BoolVar(&asJSON, "json", false, "print the entries as a JSON array")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("rule", completeFromPolicy(ruleNames)))
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("action", cobra.FixedCompletions(logActions, cobra.ShellCompDirectiveNoFileComp)))
	return cmd
}

// logFilter selects entries; its zero value selects all.
type logFilter struct {
	task, rule, action string
	since, until       time.Time
}

func (f *logFilter) drops(e journal.Entry) bool {
	return f.task != "" && e.Task != f.task ||
		f.rule != "" && e.Rule != f.rule && e.Code != f.rule ||
		f.action != "" && e.Action != f.action ||
		e.Time.Before(f.since) || !f.until.IsZero() && !e.Time.Before(f.until)
}

func parseTime(text string, now time.Time) (time.Time, error) {
	for unit, days := range map[string]int{"d": 1, "w": 7} {
		if number, ok := strings.CutSuffix(text, unit); ok {
			if n, err := strconv.ParseUint(number, 10, 16); err == nil {
				return now.AddDate(0, 0, -days*int(n)), nil
			}
		}
	}
	if age, err := time.ParseDuration(text); err == nil {
		return now.Add(-age.Abs()), nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if t, err := time.ParseInLocation(layout, strings.Replace(text, " ", "T", 1), now.Location()); err == nil {
			return t, nil
		}
	}
	return time.Time{}, errors.New("write an age such as 2h or 7d, or a date such as 2026-03-01")
}

func printEntries(w io.Writer, entries []journal.Entry) {
	colors := term.Colors(w)
	for _, e := range entries {
		what := cmp.Or(e.Input, e.Tool)
		if e.Action == journal.Failure {
			what = strings.TrimSpace(strings.TrimPrefix(e.Message, "["+e.Code+"]") + "  " + what)
		}
		origin := slices.DeleteFunc([]string{e.Task, e.Harness, e.Profile, e.Root}, func(s string) bool { return s == "" })
		fmt.Fprintf(w, "%s  %s  %s  %s  %s\n",
			colors.Dim(e.Time.Local().Format(time.DateTime)), colors.Action(fmt.Sprintf("%-5s", term.Escape(e.Action))),
			colors.Bold(term.Escape(e.Code)), term.Escape(what), colors.Dim("("+term.Escape(strings.Join(origin, ", "))+")"))
	}
}

package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/perimeter/perimeter/gen"
	"github.com/perimeter/perimeter/internal/engine/harness"
	"github.com/perimeter/perimeter/internal/term"
	"github.com/perimeter/perimeter/internal/verify"
)

func init() { register(verifyCommand) }

func verifyCommand() *cobra.Command {
	var (
		options          verify.Options
		named            []string
		asJSON, markdown bool
	)
	cmd := &cobra.Command{
		Use:   "verify [flags] [-- HARNESS-ARGUMENTS]",
		Short: "Prove that guards block in the real harnesses",
		Long: `Verify runs each harness against a built-in mock model, in a scratch repository
and HOME, and checks that harmless canaries are blocked. It needs no API key.
It also compares the harness's tools with harnesses.lock, beside the policy.

Exit status 1: a check failed, or a harness that was named or found could not
be verified.`,
		Example: `  perimeter verify
  perimeter verify --harness claude --update
  perimeter verify --harness codex --bin ./codex-next --markdown
  perimeter verify --harness claude -- --setting-sources user`,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if len(args) > 0 && cmd.ArgsLenAtDash() != 0 {
				return fmt.Errorf("unexpected argument %q; name a harness with --harness, and put its own arguments after --", args[0])
			}
			if options.Harnesses, err = chooseHarnesses(named); err != nil {
				return err
			}
			switch options.Args = args; {
			case len(options.Harnesses) > 1 && (options.Bin != "" || len(args) > 0):
				return errors.New("--bin and arguments after -- are for one harness; name it with --harness")
			case options.Timeout <= 0:
				return errors.New("--timeout must be more than zero")
			}
			report, err := runVerify(cmd, options)
			if err != nil {
				return err
			}
			switch out := cmd.OutOrStdout(); {
			case asJSON:
				err = printJSON(out, report)
			case markdown:
				report.WriteMarkdown(out)
			default:
				report.WriteText(out)
			}
			if err == nil && !report.Passed(len(named) > 0) {
				return errFinding
			}
			return err
		},
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&named, "harness", nil, "each `HARNESS` that must pass: "+strings.Join(harness.Names[:], ", ")+" (default: all on PATH)")
	flags.StringVar(&options.Bin, "bin", "", "the `PATH` of the harness's program")
	flags.BoolVar(&options.Update, "update", false, "record each harness that passes in "+verify.LockName)
	flags.DurationVar(&options.Timeout, "timeout", time.Minute, "the time limit for one run of a harness")
	flags.BoolVar(&asJSON, "json", false, "print the result as JSON")
	flags.BoolVar(&markdown, "markdown", false, "print a record for a pull request")
	cmd.MarkFlagsMutuallyExclusive("json", "markdown")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("harness", cobra.FixedCompletions(harness.Names[:], cobra.ShellCompDirectiveNoFileComp)))
	return cmd
}

// chooseHarnesses returns the named harnesses, each once, or else all.
func chooseHarnesses(named []string) (chosen []string, err error) {
	if len(named) == 0 {
		return harness.Names[:], nil
	}
	for _, name := range named {
		h, err := gen.FindHarness(name)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(chosen, h.Name) {
			chosen = append(chosen, h.Name)
		}
	}
	return chosen, nil
}

func runVerify(cmd *cobra.Command, options verify.Options) (_ *verify.Report, err error) {
	if options.Policy, err = loadPolicy(cmd); err != nil {
		return nil, err
	}
	if options.Perimeter, err = os.Executable(); err != nil {
		return nil, err
	}
	// The harnesses have sessions of their own, so a signal reaches only us.
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	progress := progressLine{cmd.ErrOrStderr(), term.IsTerminal(cmd.ErrOrStderr())}
	defer progress.clear()
	options.Release, options.Progress = buildVersion(), progress.show
	return verify.Run(ctx, options)
}

// progressLine rewrites one line on a terminal, and elsewhere adds lines.
type progressLine struct {
	w        io.Writer
	terminal bool
}

func (p progressLine) show(harness, step string) {
	p.clear()
	fmt.Fprintf(p.w, "%s: %s", harness, term.Escape(step))
	if !p.terminal {
		fmt.Fprintln(p.w)
	}
}

func (p progressLine) clear() {
	if p.terminal {
		fmt.Fprint(p.w, "\r\x1b[K")
	}
}

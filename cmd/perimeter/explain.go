package main

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/perimeter/perimeter/gen"
	"github.com/perimeter/perimeter/internal/engine"
	"github.com/perimeter/perimeter/internal/engine/harness"
	"github.com/perimeter/perimeter/internal/engine/rules"
	"github.com/perimeter/perimeter/internal/engine/shell"
	"github.com/perimeter/perimeter/internal/policy"
	"github.com/perimeter/perimeter/internal/review"
	"github.com/perimeter/perimeter/internal/term"
)

func init() { register(explainCommand) }

func explainCommand() *cobra.Command {
	var direct engine.Direct
	var profileName, root string
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "explain [--profile P] -- COMMAND",
		Short: "Show why a call is denied or allowed",
		Long: `Explain judges a call here and now, and shows the words that decide, what the
call would do, and the rule with its place in the policy. For an allowed call it
shows each exception, exemption, scope or escape that let it through.

One argument is shell text; several are one program and its arguments. The
command is never run, nothing is logged, and any verdict exits 0.`,
		Example: `  perimeter explain -- git push origin main
  perimeter explain --profile worker -- 'cd app && cat .env'
  perimeter explain --tool Write --path .claude/settings.json`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if direct.Command = cmp.Or(commandLine(args), direct.Command); direct.Command+direct.Tool+direct.Path == "" {
				return errors.New("give a command after --, or --tool or --path")
			}
			if direct.Harness != "" && harness.Lookup(direct.Harness) == nil {
				return fmt.Errorf("unknown harness %q; %s", direct.Harness, policy.Suggest(direct.Harness, harness.Names[:]))
			}
			file, profile, err := loadProfile(cmd, profileName)
			if err != nil {
				return err
			}
			dir, err := filepath.Abs(root)
			if err != nil {
				return err
			}
			judge := &rules.Judge{Set: &file.Compiled.Rules, Profile: profile, Root: dir, World: shell.Machine{}}
			if root == "" {
				judge.Root = gen.CheckoutOr(dir)
			}
			explanation := review.Explain(file, judge, direct.Call(dir, file.Compiled.Tools))
			if asJSON {
				return printJSON(cmd.OutOrStdout(), explanation)
			}
			_, err = fmt.Fprint(cmd.OutOrStdout(), explanation.Text(term.Colors(cmd.OutOrStdout())))
			return err
		},
	}
	cmd.Flags().SetInterspersed(false) // the command's options are its own
	profileFlag(cmd, &profileName)
	harnessFlag(cmd, &direct.Harness)
	cmd.Flags().StringVar(&root, "root", "", "judge in the checkout `DIR` (default: here)")
	cmd.Flags().StringVar(&direct.Command, "command", "", "explain the shell command `TEXT`, as check takes it")
	cmd.Flags().StringVar(&direct.Tool, "tool", "", "explain a call of the tool `NAME`")
	cmd.Flags().StringVar(&direct.Path, "path", "", "explain a read of `FILE`; with --tool, that tool's use of it")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the explanation as JSON")
	cobra.CheckErr(cmd.MarkFlagDirname("root"))
	return cmd
}

// commandLine takes one argument for shell text, and several for words that
// the user's shell has already unquoted.
func commandLine(args []string) string {
	if len(args) == 1 {
		return args[0]
	}
	words := slices.Clone(args)
	for i, arg := range args {
		name, value, assigns := strings.Cut(arg, "=")
		if assigns && !strings.ContainsAny(name, " \t\n'\"$`\\;&|<>(){}*?[#") { // quotes around the = would end its meaning
			words[i] = name + "=" + shell.Quote(value)
		} else {
			words[i] = shell.Quote(arg)
		}
	}
	return strings.Join(words, " ")
}

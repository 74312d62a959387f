package main

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/perimeter/perimeter/gen"
	"github.com/perimeter/perimeter/internal/change"
	"github.com/perimeter/perimeter/internal/engine"
	"github.com/perimeter/perimeter/internal/policy"
)

func init() { register(checkCommand) }

func checkCommand() *cobra.Command {
	_, flags, _ := strings.Cut(engine.Usage, "\n\n")
	return &cobra.Command{
		Use:   "check",
		Short: "Judge one call as the checker does, straight from the policy",
		Long:  strings.TrimSpace(flags),
		Example: `  perimeter check --profile worker --command 'git push origin main'
  perimeter check --harness claude < payload.json`,
		// A flag error would exit 2, which a harness takes for a deny.
		DisableFlagParsing: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			flags, args := takeFileFlag(args)
			if _, help := flags["help"]; help {
				return cmd.Help()
			}
			load := policy.Live(func() (*policy.File, error) { return loadForCheck(flags) })
			return &exitError{status: engine.RunLive(load, args, cmd.InOrStdin(), cmd.OutOrStdout(), cmd.ErrOrStderr())}
		},
	}
}

// takeFileFlag returns each flag's value, and the arguments without -f.
// A command to judge may itself look like a flag.
func takeFileFlag(args []string) (flags map[string]string, rest []string) {
	flags = map[string]string{}
	for len(args) > 0 {
		name, value, attached := strings.Cut(strings.TrimLeft(args[0], "-"), "=")
		taken := 1
		if strings.HasPrefix(args[0], "-") && !attached && len(args) > 1 && !slices.Contains(switches, name) {
			value, taken = args[1], 2
		}
		switch {
		case !strings.HasPrefix(args[0], "-"):
		case name == "h":
			flags["help"] = ""
		case (name == "f" || name == "file") && value != "":
			flags["file"], args = value, args[taken:]
			continue
		default:
			flags[name] = value
		}
		rest, args = append(rest, args[:taken]...), args[taken:]
	}
	return flags, rest
}

// switches are the checker's flags that take no value.
var switches = []string{"claude", "cursor", "serve", "h", "help"}

func loadForCheck(flags map[string]string) (*policy.File, error) {
	path, err := flags["file"], error(nil)
	_, registered := flags[strings.TrimLeft(engine.OnErrorFlag, "-")]
	if path == "" {
		start := "."
		if registered { // it means the checkout's policy, not one in a subfolder
			start = gen.CheckoutOr(change.Resolve("."))
		}
		if path, err = policy.Find(start); err != nil && flags["root"] != "" {
			path, err = policy.Find(flags["root"])
		}
	}
	if err != nil {
		return nil, err
	}
	file, err := policy.Load(path)
	if err != nil {
		return nil, err
	}
	profile := cmp.Or(flags["profile"], file.Compiled.Rules.Profile("").Name)
	if registered || file.Tracks(profile) {
		file.GuardOwnFiles()
	}
	return file, nil
}

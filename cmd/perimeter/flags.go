package main

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/perimeter/perimeter/internal/engine/harness"
	"github.com/perimeter/perimeter/internal/engine/rules"
	"github.com/perimeter/perimeter/internal/policy"
)

// policyPath returns the file that -f names, or else the nearest one.
func policyPath(cmd *cobra.Command) (string, error) {
	if path := cmd.Flag("file").Value.String(); path != "" {
		return path, nil
	}
	return policy.Find(".")
}

// loadPolicy loads the command's policy.
func loadPolicy(cmd *cobra.Command) (*policy.File, error) {
	path, err := policyPath(cmd)
	if err != nil {
		return nil, err
	}
	return policy.Load(path)
}

// profileFlag adds --profile, completed from the policy.
func profileFlag(cmd *cobra.Command, name *string) {
	cmd.Flags().StringVar(name, "profile", "", "the `PROFILE` (default: the policy's first)")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("profile", completeFromPolicy(profileNames)))
}

func completeFromPolicy(names func(*policy.File) []string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
		file, err := loadPolicy(cmd)
		if err != nil {
			return nil, cobra.ShellCompDirectiveError
		}
		return names(file), cobra.ShellCompDirectiveNoFileComp
	}
}

// loadProfile loads the command's policy to judge calls as perimeter check does.
func loadProfile(cmd *cobra.Command, name string) (*policy.File, *rules.Profile, error) {
	file, err := loadPolicy(cmd)
	if err != nil {
		return nil, nil, err
	}
	profile, err := findProfile(file, name)
	if err == nil && file.Tracks(profile.Name) {
		file.GuardOwnFiles()
	}
	return file, profile, err
}

// findProfile returns the profile that --profile names, or the first for "".
func findProfile(file *policy.File, name string) (*rules.Profile, error) {
	if profile := file.Compiled.Rules.Profile(name); profile != nil {
		return profile, nil
	}
	return nil, fmt.Errorf("%s has no profile %q; it has %s", file.Name, name, strings.Join(profileNames(file), ", "))
}

func profileNames(file *policy.File) []string {
	var names []string
	for _, profile := range file.Compiled.Rules.Profiles {
		names = append(names, profile.Name)
	}
	return names
}

func ruleNames(file *policy.File) []string {
	var names []string
	for _, rule := range file.Rules {
		names = append(names, rule.Name)
	}
	return names
}

// harnessFlag adds --harness, completed with the supported ones.
func harnessFlag(cmd *cobra.Command, name *string) {
	cmd.Flags().StringVar(name, "harness", "", "the `HARNESS`: "+strings.Join(harness.Names[:], ", "))
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("harness",
		cobra.FixedCompletions(harness.Names[:], cobra.ShellCompDirectiveNoFileComp)))
}

// printJSON writes the result of a command that was given --json.
func printJSON(w io.Writer, result any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(result)
}

package main

import (
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/perimeter/perimeter/internal/policy"
	"github.com/perimeter/perimeter/internal/term"
)

func init() { register(testCommand) }

func testCommand() *cobra.Command {
	var verbose, asJSON bool
	cmd := &cobra.Command{
		Use:   "test [RULE...]",
		Short: "Run the policy's examples",
		Long: `Test judges each example against its own rule, in an empty checkout in which
every scope holds. No command is run. It exits 1 if an example fails.`,
		Example: `  perimeter test
  perimeter test -v history-rewrite`,
		ValidArgsFunction: completeFromPolicy(ruleNames),
		RunE: func(cmd *cobra.Command, names []string) error {
			file, err := loadPolicy(cmd)
			if err != nil {
				return err
			}
			for _, name := range names {
				if file.Rule(name) == nil {
					return fmt.Errorf("%s has no rule %q; %s", file.Name, name, policy.Suggest(name, ruleNames(file)))
				}
			}
			run := runExamples(file, names)
			if asJSON {
				err = printJSON(cmd.OutOrStdout(), run)
			} else {
				run.print(cmd.OutOrStdout(), verbose)
			}
			if err == nil && run.Failed > 0 {
				return errFinding
			}
			return err
		},
	}
	cmd.Flags().BoolVarP(&verbose, "verbose", "v", false, "list every example")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the results as JSON")
	return cmd
}

type testRun struct {
	Passed int        `json:"passed"`
	Failed int        `json:"failed"`
	Rules  []ruleTest `json:"rules"`
}

type ruleTest struct {
	Rule     string        `json:"rule"`
	Examples []exampleTest `json:"examples"`
	failures policy.Diagnostics
}

type exampleTest struct {
	Call    string          `json:"call"`
	Want    string          `json:"want"`
	Passed  bool            `json:"passed"`
	Problem string          `json:"problem,omitempty"`
	At      policy.Position `json:"at"`
}

func runExamples(file *policy.File, names []string) *testRun {
	run := &testRun{Rules: []ruleTest{}}
	for _, rule := range file.Rules {
		if len(names) > 0 && !slices.Contains(names, rule.Name) {
			continue
		}
		test := ruleTest{Rule: rule.Name, Examples: []exampleTest{}}
		for _, example := range rule.Examples {
			result := exampleTest{Call: example.String(), Want: "allow", Passed: true, At: example.Position()}
			if example.Deny {
				result.Want = rule.Action.String()
			}
			if failure := file.CheckExample(rule, &example); failure != nil {
				result.Passed, result.Problem = false, failure.Message
				test.failures = append(test.failures, *failure)
			}
			test.Examples = append(test.Examples, result)
		}
		run.Failed += len(test.failures)
		run.Passed += len(test.Examples) - len(test.failures)
		run.Rules = append(run.Rules, test)
	}
	return run
}

func (run *testRun) print(w io.Writer, verbose bool) {
	colors := term.Colors(w)
	status := map[bool]string{true: colors.Green("ok  "), false: colors.Red("FAIL")}
	for _, test := range run.Rules {
		if len(test.Examples) == 0 {
			fmt.Fprintln(w, colors.Dim("?     "+test.Rule+" (no examples)"))
			continue
		}
		fmt.Fprintf(w, "%s  %s (%s)\n", status[test.failures == nil], test.Rule, term.Count(len(test.Examples), "example"))
		for _, example := range test.Examples {
			if verbose {
				fmt.Fprintf(w, "      %s  %-5s  %s\n", status[example.Passed], example.Want, term.Escape(example.Call))
			}
		}
		fmt.Fprint(w, test.failures.Render(colors))
	}
	fmt.Fprintf(w, "%d passed, %d failed\n", run.Passed, run.Failed)
}

package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"clscope/app"
	"clscope/profiler/compare"
	"clscope/profiler/summary"
)

func compareCommand(a *app.App) *cobra.Command {
	var asJSON bool
	var percent string
	threshold := compare.DefaultThreshold()
	command := &cobra.Command{
		Use:   "compare [flags] BEFORE AFTER",
		Short: "Show what changed between two sessions, and fail past a threshold",
		Long: "Show how the total time of each kernel, transfer and function changed between two sessions or files from CodeXL.\n\n" +
			"With --threshold it exits with 1 if one of them got slower by more than that, and by more than its spread explains.",
		Example: "  clscope compare --threshold 10 baseline run2",
		RunE: func(command *cobra.Command, args []string) (err error) {
			if len(args) != 2 {
				return usageError(command, errors.New("give two sessions: the one before, and the one after"))
			}
			judged := command.Flags().Changed("threshold")
			if threshold.Percent, err = strconv.ParseFloat(strings.TrimSuffix(percent, "%"), 64); judged && err != nil {
				return usageError(command, fmt.Errorf("the threshold %q is not a percentage, such as 10", percent))
			} else if err := threshold.Check(); err != nil {
				return usageError(command, err)
			}
			var c *app.Comparison
			if err := tidily(command.Context(), a, func(ctx context.Context) (err error) {
				c, err = a.Compare(ctx, args[0], args[1])
				return err
			}); err != nil {
				return err
			}
			var failed []compare.Change
			if judged {
				failed = c.Apply(threshold)
			}
			if err := printComparison(c, asJSON); err != nil || !judged {
				return err
			}
			return judge(c, threshold, failed)
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&percent, "threshold", "", "exit with 1 if a total grew by more than this `percentage`")
	flags.StringSliceVar(&threshold.Sections, "only", threshold.Sections, "hold these `sections` to the threshold: kernels, transfers, calls")
	flags.DurationVar(&threshold.Least, "min-change", threshold.Least, "let a total grow by this `time`, whatever the percentage")
	flags.BoolVar(&asJSON, "json", false, "print JSON")
	return command
}

func printComparison(c *app.Comparison, asJSON bool) error {
	for _, notice := range c.Notices {
		notify(notice)
	}
	if asJSON {
		return printJSON(c)
	}
	text := fmt.Sprintf("Before: %s\nAfter:  %s\n", c.Before, c.After)
	for _, section := range compare.Sections {
		if table := summary.ComparisonTable(&c.Comparison, section); len(table.Rows) > 0 {
			text += fmt.Sprintf("\n%s\n%s", table.Title, table.Text(len(table.Rows)))
		}
	}
	_, err := fmt.Print(summary.Printable(text + "\n" + summary.ComparisonLegend + "\n"))
	return err
}

func judge(c *app.Comparison, threshold compare.Threshold, failed []compare.Change) error {
	// A check that cannot fail must not pass.
	if !c.CanJudge(threshold.Sections) {
		return fmt.Errorf("the threshold cannot be applied: the sessions do not both have times for %s", strings.Join(threshold.Sections, " or "))
	}
	for _, change := range failed {
		say("%s: %s, which is past the threshold of %v%%.", change.Name, summary.ChangeText(change), threshold.Percent)
	}
	if len(failed) > 0 {
		return exitStatus(1)
	}
	say("Nothing is past the threshold of %v%%.", threshold.Percent)
	return nil
}

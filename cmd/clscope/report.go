package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"clscope/app"
	"clscope/profiler/advice"
	"clscope/profiler/summary"
	"clscope/profiler/trace"
	"clscope/profiler/units"
	"clscope/session"
)

type reportFlags struct {
	asJSON, noAdvice, histograms bool
	from, to                     time.Duration
}

func reportCommand(a *app.App) *cobra.Command {
	var f reportFlags
	command := &cobra.Command{
		Use:   "report (SESSION | FILE)",
		Short: "Print the advice and summaries of a session, or of a file from CodeXL",
		Args:  oneSession,
		RunE: func(command *cobra.Command, args []string) error {
			if f.from < 0 || (command.Flags().Changed("to") && f.to <= f.from) {
				return usageError(command, errors.New("the range must start at 0 or later, and end after it starts"))
			}
			var show func() error
			if err := withSession(command.Context(), a, args[0], func(ctx context.Context, dir session.Dir) (err error) {
				show, err = f.report(ctx, a, dir)
				return err
			}); err != nil {
				return err
			}
			return show()
		},
	}
	flags := command.Flags()
	flags.BoolVar(&f.asJSON, "json", false, "print JSON")
	flags.BoolVar(&f.histograms, "histograms", false, "draw each kernel's durations")
	flags.DurationVar(&f.from, "from", 0, "sum up only what comes after this `time` of the run, such as 1.5s")
	flags.DurationVar(&f.to, "to", 0, "sum up only what comes before this `time`")
	flags.BoolVar(&f.noAdvice, "no-advice", false, "leave out the advice")
	return command
}

// report leaves the printing for later, since a closed pipe ends the process, and its files must be gone by then.
func (f reportFlags) report(ctx context.Context, a *app.App, dir session.Dir) (func() error, error) {
	mode, ranged := trace.TotalsOnly, f.from > 0 || f.to > 0
	if ranged {
		mode = trace.Indexed
	}
	t, err := a.OpenSession(string(dir), mode)
	if err != nil {
		return nil, err
	}
	defer t.Close()
	var adviser *advice.Adviser
	if !f.noAdvice && !ranged {
		adviser = advice.Watch(t)
	}
	if err := showingProgress("reading the session", func(progress func(float64)) error { return a.Read(ctx, t, progress) }); err != nil {
		return nil, err
	}
	totals, span := &t.Totals, trace.Span{Start: int64(f.from), End: cmp.Or(int64(f.to), max(t.End, int64(f.from)))}
	if ranged {
		totals = t.Within(ctx, span)
	}
	var text string
	switch {
	case f.asJSON:
		report := summary.NewReport(t, totals, adviser)
		for _, notice := range report.Notices {
			say("%s", notice)
		}
		return func() error { return printJSON(report) }, nil
	case ranged:
		text = fmt.Sprintf("From %s to %s: %s\n%s", units.Duration(span.Start), units.Duration(span.End), summary.HeadlineOf(totals), summary.TablesText(totals))
	default:
		text = summary.Text(t, adviser)
	}
	if f.histograms {
		text += summary.HistogramsText(totals)
	}
	return func() error {
		_, err := fmt.Print(text)
		return err
	}, nil
}

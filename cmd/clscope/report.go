package main

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"clscope/app"
	"clscope/profiler/summary"
	"clscope/profiler/trace"
)

// progressInterval is the time before progress is first shown, and between its updates.
const progressInterval = 300 * time.Millisecond

func reportCommand(a *app.App) *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "report SESSION",
		Short: "Print a session's summaries",
		Args:  oneSession,
		RunE: func(command *cobra.Command, args []string) error {
			t, err := readSession(command.Context(), a, args[0])
			if err != nil {
				return err
			}
			defer t.Close()
			if !asJSON {
				_, err = fmt.Print(summary.Text(t))
				return err
			}
			report := summary.NewReport(t)
			for _, notice := range report.Notices {
				say("%s", notice)
			}
			return printJSON(report)
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return command
}

// isTerminal tells of standard error.
func isTerminal() bool {
	_, err := unix.IoctlGetTermios(unix.Stderr, unix.TCGETS)
	return err == nil
}

// readSession shows its progress on a terminal. Ctrl+C cancels it by ending the process.
func readSession(ctx context.Context, a *app.App, path string) (*trace.Trace, error) {
	t, err := a.OpenSession(path, trace.TotalsOnly)
	if err != nil {
		return nil, err
	}
	last, shown := time.Now(), false
	err = a.Read(ctx, t, func(fraction float64) {
		if time.Since(last) > progressInterval && isTerminal() {
			last, shown = time.Now(), true
			fmt.Fprintf(os.Stderr, "\rclscope: reading the session: %.0f%%", 100*fraction)
		}
	})
	if shown {
		fmt.Fprint(os.Stderr, "\r\x1b[K")
	}
	return t, err
}

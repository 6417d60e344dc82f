package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"clscope/app"
	"clscope/profiler/summary"
)

func doctorCommand(a *app.App) *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "doctor",
		Short: "Check the loader, the drivers, clang and the permission to debug",
		Long:  "Check what clscope needs of this machine, and say how to mend what is wrong.\nIt exits with 1 if there is a problem, and with 0 if there are at most warnings.",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) (err error) {
			diagnoses := a.Doctor(command.Context())
			if asJSON {
				err = printJSON(diagnoses)
			} else {
				_, err = fmt.Print(diagnosesText(diagnoses))
			}
			if err == nil && slices.ContainsFunc(diagnoses, func(d app.Diagnosis) bool { return d.Health == app.Broken }) {
				return exitStatus(1)
			}
			return err
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return command
}

func diagnosesText(diagnoses []app.Diagnosis) (text string) {
	for _, d := range diagnoses {
		start := fmt.Sprintf("%-8s %-7s ", d.Health, d.Subject)
		text += start + strings.ReplaceAll(d.String(), "\n", "\n"+strings.Repeat(" ", len(start))) + "\n"
	}
	return summary.Printable(text)
}

package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"clscope/app"
)

func crashCommand() *cobra.Command {
	var output string
	command := &cobra.Command{
		Use:   "crash [-o FILE] SESSION",
		Short: "Print a session's crash report, as a text for a bug tracker",
		Args:  oneSession,
		RunE: func(_ *cobra.Command, args []string) error {
			reports, err := app.OpenCrashReports(args[0])
			if err != nil {
				return err
			} else if output != "" {
				return reports.Export(output)
			}
			_, err = fmt.Print(reports.Text())
			return err
		},
		DisableFlagsInUseLine: true,
	}
	command.Flags().StringVarP(&output, "output", "o", "", "write it to this `file`")
	return command
}

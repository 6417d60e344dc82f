package main

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"clscope/app"
	"clscope/opencl/probe"
	"clscope/profiler/summary"
)

func devicesCommand(a *app.App) *cobra.Command {
	var asJSON bool
	var timeout time.Duration
	command := &cobra.Command{
		Use:   "devices",
		Short: "Describe the installed platforms and devices",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) (err error) {
			system, noPlatform := a.System(command.Context(), timeout)
			if asJSON {
				err = printJSON(system)
			} else {
				_, err = fmt.Print(summary.Printable(system.Text()))
			}
			if noPlatform != nil {
				return noPlatform
			}
			for _, failure := range system.Failures {
				say("%s\n%s", failure, failure.Remedy)
			}
			return err
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	command.Flags().DurationVar(&timeout, "timeout", probe.DefaultTimeout, "give up on a driver after this `time`")
	return command
}

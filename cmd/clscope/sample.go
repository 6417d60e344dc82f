package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"clscope/app"
	"clscope/assets"
)

func sampleCommand(a *app.App) *cobra.Command {
	return &cobra.Command{
		Use:     "sample [NAME]",
		Short:   "List the samples, or set one up and print its project file",
		Example: `  clscope profile "$(clscope sample pipeline)"`,
		Args:    cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				for _, sample := range assets.Samples {
					fmt.Printf("%-10s %s\n", sample.Name, sample.Description)
				}
				return nil
			}
			path, err := a.InstallSample(args[0])
			if err == nil {
				fmt.Println(path)
			}
			return err
		},
	}
}

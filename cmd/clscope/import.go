package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"clscope/app"
)

func importCommand(a *app.App) *cobra.Command {
	var destination string
	command := &cobra.Command{
		Use:   "import [-o PROJECT | -o SESSION] FILE",
		Short: "Turn a CodeXL project into one of ours, or a trace into a session",
		Long: "Turn a CodeXL project (.cxl) into one of ours, or a trace, counter file or occupancy file into a session.\n\n" +
			"The other commands read those files as they are. A session is quicker to open again.",
		Args: oneSession,
		RunE: func(command *cobra.Command, args []string) error {
			if app.IsCodeXLProject(args[0]) {
				p, notice, err := a.ImportProject(args[0], destination)
				if err != nil {
					return err
				} else if notice.Cause != "" {
					notify(notice)
				}
				_, err = fmt.Println(p.Path)
				return err
			}
			return tidily(command.Context(), a, func(ctx context.Context) error {
				return showingProgress("reading the file", func(progress func(float64)) error {
					dir, err := a.ImportRun(ctx, args[0], cmp.Or(destination, args[0]+".session"), progress)
					if err == nil {
						_, err = fmt.Println(dir)
					}
					return err
				})
			})
		},
	}
	command.Flags().StringVarP(&destination, "output", "o", "", "the `path` of the new project or session (default: beside the file)")
	return command
}

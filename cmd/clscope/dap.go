package main

import (
	"os"
	"os/signal"

	"github.com/spf13/cobra"

	"clscope/app"
	"clscope/cmd/clscope/adapter"
)

func dapCommand(a *app.App) *cobra.Command {
	return &cobra.Command{
		Use:   "dap",
		Short: "Serve an editor as its debug adapter",
		Long:  "Speak the Debug Adapter Protocol on standard input and output. An editor such as VS Code or Neovim starts this command.",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			ctx, stop := signal.NotifyContext(command.Context(), endingSignals()...)
			defer stop()
			return adapter.Serve(ctx, a, os.Stdin, os.Stdout)
		},
	}
}

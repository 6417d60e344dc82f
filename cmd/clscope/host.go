package main

import (
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"clscope/app"
	"clscope/app/remote"
)

func fetchCommand(a *app.App) *cobra.Command {
	return &cobra.Command{
		Use:   "fetch SESSION",
		Short: "Bring the rest of a session from its server, after a lost connection",
		Long:  "Bring the rest of a session from its server, after a lost connection.\nIf the program is still running, follow it to its end. Ctrl+C leaves it running.",
		Args:  oneSession,
		RunE: func(command *cobra.Command, args []string) error {
			ctx, stop := signal.NotifyContext(command.Context(), syscall.SIGINT, syscall.SIGTERM)
			dir, err := a.Fetch(ctx, args[0], true)
			if stop(); err != nil {
				return err
			}
			return summarise(a, dir, "", false)
		},
	}
}

func serveCommand(a *app.App) *cobra.Command {
	return &cobra.Command{Use: remote.ServeCommand, Hidden: true, Args: cobra.NoArgs, RunE: func(*cobra.Command, []string) error { return a.Serve() }}
}

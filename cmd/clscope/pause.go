package main

import (
	"github.com/spf13/cobra"

	"clscope/app"
)

func pauseCommand(a *app.App, pause bool) *cobra.Command {
	command := &cobra.Command{
		Use:   "pause SESSION",
		Short: "Stop recording a running program, which runs on",
		Args:  oneSession,
		RunE:  func(_ *cobra.Command, args []string) error { return a.SetSessionPaused(args[0], pause) },
	}
	if !pause {
		command.Use, command.Short = "resume SESSION", "Record a paused run again"
	}
	return command
}

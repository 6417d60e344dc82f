// Clscope-gui is clscope's window.
package main

import (
	"fmt"
	"os"

	"fyne.io/fyne/v2"
	fyneapp "fyne.io/fyne/v2/app"
	"github.com/spf13/cobra"

	"clscope/app"
	"clscope/ui"
)

func main() {
	a := app.New()
	a.HasWindow = true
	command := &cobra.Command{
		Use:           "clscope-gui [PROJECT | SESSION | FILE]",
		Short:         "Profile OpenCL programs and browse their timelines",
		Version:       app.Version,
		Args:          cobra.MaximumNArgs(1),
		SilenceUsage:  true,
		SilenceErrors: true,
		RunE: func(_ *cobra.Command, args []string) error {
			if err := ui.CheckDisplay(a); err != nil {
				return err
			}
			ui.CaptureFyneLog(a)
			defer a.RemoveImports()
			fyneapp.SetMetadata(fyne.AppMetadata{ID: "clscope", Name: "clscope", Version: app.Version, Migrations: map[string]bool{"fyneDo": true}})
			ui.New(a, fyneapp.NewWithID("clscope")).Run(append(args, "")[0])
			return nil
		},
	}
	if err := command.Execute(); err != nil {
		failure := a.Explain(err)
		fmt.Fprintln(os.Stderr, "clscope:", failure)
		os.Exit(failure.ExitCode)
	}
}

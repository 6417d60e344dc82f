// Clscope profiles and debugs OpenCL programs from the command line. It links no GL or X11.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"clscope/app"
	"clscope/profiler/summary"
)

// exitStatus ends the command with a code, after all has been said.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

func main() {
	a := app.New()
	root := &cobra.Command{
		Use:           "clscope",
		Short:         "Profile and debug OpenCL programs on any vendor's device",
		Version:       app.Version,
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetFlagErrorFunc(usageError)
	root.AddCommand(profileCommand(a), debugCommand(a), dapCommand(a), checkCommand(a), linesCommand(a), crashCommand(), reportCommand(a), devicesCommand(a), pauseCommand(a, true), pauseCommand(a, false), sampleCommand(a))
	root.AddCommand(compareCommand(a), exportCommand(a), importCommand(a), analyzeCommand(a), occupancyCommand(a), codeXLCommand(a))
	root.AddCommand(fetchCommand(a), serveCommand(a), doctorCommand(a), manPageCommand())
	if a.OwnCrash != nil {
		say("%s", a.OwnCrash)
	}
	root.SetArgs(withGDBSpelling(withCodeXLSpelling(os.Args[1:])))
	err := root.Execute()
	if status, ok := errors.AsType[exitStatus](err); ok {
		os.Exit(int(status))
	} else if err != nil {
		failure := a.Explain(err)
		say("%s", failure)
		os.Exit(failure.ExitCode)
	}
}

func usageError(command *cobra.Command, err error) error {
	return fmt.Errorf("%w\nUsage: %s\nRun `%s --help` for more", err, command.UseLine(), command.CommandPath())
}

func oneSession(command *cobra.Command, args []string) error {
	if len(args) != 1 {
		return usageError(command, errors.New("give one session folder or file"))
	}
	return nil
}

// say writes a message of ours, which never mixes with a program's standard output.
func say(format string, args ...any) {
	text := summary.Printable(strings.TrimRight(fmt.Sprintf(format, args...), "\n"))
	fmt.Fprintln(os.Stderr, "clscope: "+strings.ReplaceAll(text, "\n", "\n         "))
}

func printJSON(value any) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

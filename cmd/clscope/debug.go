package main

import (
	"errors"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"clscope/app"
	"clscope/cmd/clscope/shell"
)

const refuseBinariesHelp = "refuse binaries whose source is unknown, so that the program builds from source"

type debugFlags struct {
	targetFlags
	commands       []string
	batch          bool
	pid            int
	refuseBinaries bool
}

// withGDBSpelling lets -ex and -batch stand as gdb has them, which would otherwise be read as -e x and so on.
func withGDBSpelling(args []string) []string {
	args = slices.Clone(args)
	for i := 1; i < len(args) && args[0] == "debug" && args[i] != "--"; i++ {
		if args[i] == "-batch" || args[i] == "-ex" || strings.HasPrefix(args[i], "-ex=") {
			args[i] = "-" + args[i]
		}
		if args[i] == "--ex" {
			i++
		}
	}
	return args
}

func debugCommand(a *app.App) *cobra.Command {
	var f debugFlags
	command := &cobra.Command{
		Use:   "debug " + strings.TrimSuffix(targetUsage, ")") + " | CAPTURE | --pid PID)",
		Short: "Debug a program's host code, OpenCL calls and kernels",
		Long: "Debug a program with gdb's commands; `help` at the prompt lists them. Each run records a session.\n\n" +
			"A project's breakpoints are loaded, and the program starts at `run`. So does the replay of a capture's file.",
		Example: "  clscope debug blur.clscope\n  clscope debug --batch -ex 'catch error' -ex run -ex backtrace -- ./blur\n" +
			"  clscope debug -ex 'break blur.cl:12 if get_global_id(0) == 27' -ex run -- ./blur",
		RunE: func(command *cobra.Command, args []string) (err error) {
			options := shell.Options{App: a, PID: f.pid, Run: app.RunOptions{Session: f.session, Console: true, Notify: notify}, RefuseBinaries: f.refuseBinaries, Say: say}
			switch {
			case command.Flags().Changed("pid") && (len(args) > 0 || f.pid <= 0):
				err = usageError(command, errors.New("--pid takes a process's number, and no project or program"))
			case len(args) == 1 && command.ArgsLenAtDash() < 0 && app.IsCapture(args[0]):
				options.Capture = args[0]
				options.Target, err = app.CommandTarget(args)
			case f.pid == 0:
				options.Target, err = f.target(a, command, args)
			}
			if err != nil {
				return err
			}
			return debug(options, f)
		},
	}
	f.define(command)
	flags := command.Flags()
	flags.StringArrayVar(&f.commands, "ex", nil, "run this `command` first; also written -ex")
	flags.BoolVar(&f.batch, "batch", false, "end the program and exit after the last -ex")
	flags.BoolVar(&f.refuseBinaries, "refuse-binaries", false, refuseBinariesHelp)
	flags.IntVarP(&f.pid, "pid", "p", 0, "attach to the running process with this `number`")
	return command
}

// endingSignals are those that a debugger catches. With SIGPIPE among them, a reader that goes away cannot kill us
// while the program has traps in it.
func endingSignals() []os.Signal {
	return slices.DeleteFunc([]os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE}, signal.Ignored)
}

func debug(options shell.Options, f debugFlags) error {
	putOffFirstCollection()
	s := shell.New(options)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, endingSignals()...)
	go func() {
		for received := range signals {
			if received == syscall.SIGINT {
				s.Interrupt()
			} else if number, ok := received.(syscall.Signal); ok {
				s.Close()
				os.Exit(128 + int(number))
			}
		}
	}()
	defer s.Close()
	if err := s.Open(); err != nil {
		return err
	}
	return exitStatus(s.Serve(f.commands, f.batch))
}

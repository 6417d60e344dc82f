package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"sync"
	"syscall"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"clscope/app"
	"clscope/app/project"
	"clscope/profiler/summary"
	"clscope/session"
)

// summaryRows is how many kernels the closing summary lists.
const summaryRows = 5

type profileFlags struct {
	session, directory, platform string
	variables                    []string
	recording                    project.Recording
	quiet                        bool
}

func profileCommand(a *app.App) *cobra.Command {
	var f profileFlags
	command := &cobra.Command{
		Use:   "profile [flags] (PROJECT | -- PROGRAM [ARGUMENT]...)",
		Short: "Run a program and record its OpenCL calls and commands",
		Long: "Run a program and record its OpenCL calls and commands in a new session.\n\n" +
			"The program keeps its standard input, output and error, and clscope exits with its code.\n" +
			"Flags take precedence over a project's settings.",
		Example:               "  clscope profile blur.clscope\n  clscope profile -o run1 -- ./blur --size 512",
		DisableFlagsInUseLine: true,
		RunE: func(command *cobra.Command, args []string) error {
			target, err := readTarget(a, command, args)
			if err == nil {
				err = f.apply(&target)
			}
			if err != nil {
				return err
			}
			return profile(a, target, f)
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVarP(&f.session, "output", "o", "", "the new session's `folder` (default: one in NAME.sessions)")
	flags.StringVarP(&f.directory, "working-directory", "w", "", "run the program in this `folder`")
	flags.StringArrayVarP(&f.variables, "env", "e", nil, "set a variable for the program, as `NAME=VALUE`")
	flags.StringVar(&f.platform, "platform", "", "let the program see only the platform or driver of this `name`")
	flags.StringSliceVar(&f.recording.Functions, "functions", nil, "record only these `functions`, such as clFinish,'clEnqueue*'")
	flags.StringSliceVar(&f.recording.LeaveOut, "leave-out", nil, "do not record these `functions`")
	flags.StringVar(&f.recording.Delay, "delay", "", "start to record after this `time`, such as 2s")
	flags.StringVar(&f.recording.Duration, "duration", "", "stop recording after this `time`; the program runs on")
	flags.BoolVar(&f.recording.Paused, "paused", false, "record nothing until 'clscope resume'")
	flags.BoolVar(&f.recording.CallSites, "call-sites", false, "record the host stack of each call")
	flags.BoolVarP(&f.quiet, "quiet", "q", false, "print no summary")
	return command
}

func readTarget(a *app.App, command *cobra.Command, args []string) (app.Target, error) {
	switch dash := command.ArgsLenAtDash(); {
	case dash == 0 && len(args) > 0:
		return app.CommandTarget(args)
	case dash < 0 && len(args) == 1:
		p, err := a.OpenProject(args[0])
		if err != nil {
			return app.Target{}, err
		}
		return app.ProjectTarget(p), nil
	}
	return app.Target{}, usageError(command, errors.New("give either a project file, or -- and then a program with its arguments"))
}

func (f profileFlags) apply(target *app.Target) error {
	added, err := project.ParseVariables(f.variables)
	if err != nil {
		return err
	}
	variables := map[string]string{}
	maps.Copy(variables, target.Environment)
	maps.Copy(variables, added)
	target.Environment, target.Platform = variables, cmp.Or(f.platform, target.Platform)
	r, given := &target.Recording, f.recording
	if given.Functions != nil {
		r.Functions = given.Functions
	}
	if given.LeaveOut != nil {
		r.LeaveOut = given.LeaveOut
	}
	r.Delay, r.Duration = cmp.Or(given.Delay, r.Delay), cmp.Or(given.Duration, r.Duration)
	r.Paused, r.CallSites = r.Paused || given.Paused, r.CallSites || given.CallSites
	if f.directory != "" {
		target.WorkingDirectory, err = filepath.Abs(f.directory)
	}
	return err
}

func profile(a *app.App, target app.Target, f profileFlags) error {
	var said sync.Map
	notify := func(notice session.Notice) {
		if _, repeated := said.LoadOrStore(notice, true); !repeated {
			say("%s", notice)
		}
	}
	run, err := a.NewRun(target, app.RunOptions{Session: f.session, Console: true, Notify: notify})
	if err != nil {
		return err
	}
	if target.Recording.Paused {
		say("Recording is paused. Start it with: clscope resume %s", shellquote.Join(string(run.Dir())))
	}
	restore := forwardSignals(run)
	exit, err := run.Execute()
	restore()
	if err != nil {
		return err
	}
	// The exit code must get through even where standard error is a closed pipe.
	signal.Ignore(syscall.SIGPIPE)
	if err := summarise(a, run.Dir(), f.quiet, notify); err != nil {
		say("%s", a.Explain(err))
	}
	return exitStatus(exit.Code)
}

// forwardSignals keeps clscope alive for as long as the program is, and passes signals on to that.
func forwardSignals(run *app.Run) (restore func()) {
	signals := make(chan os.Signal, 8)
	wanted := []os.Signal{syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGUSR1, syscall.SIGUSR2}
	// What is ignored now, as under nohup, must stay ignored in the program.
	signal.Notify(signals, slices.DeleteFunc(wanted, signal.Ignored)...)
	go func() {
		for s := range signals {
			if fromKeyboard := s == syscall.SIGINT || s == syscall.SIGQUIT; !fromKeyboard || !inForeground() {
				run.Signal(s)
			}
		}
	}()
	return func() {
		signal.Stop(signals)
		close(signals)
	}
}

// inForeground reports whether the terminal sends Ctrl+C to our process group, and so to the program itself.
func inForeground() bool {
	terminal, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer terminal.Close()
	group, err := unix.IoctlGetUint32(int(terminal.Fd()), unix.TIOCGPGRP)
	return err == nil && int(group) == unix.Getpgrp()
}

func summarise(a *app.App, dir session.Dir, quiet bool, notify func(session.Notice)) error {
	t, err := readSession(context.Background(), a, string(dir))
	if err != nil {
		return err
	}
	defer t.Close()
	if !quiet {
		say("The program %s.\n%s", summary.Outcome(t), summary.Headline(t))
		if kernels := summary.Kernels(&t.Totals); len(kernels.Rows) > 0 {
			fmt.Fprint(os.Stderr, kernels.Text(summaryRows))
		}
	}
	for _, notice := range summary.Notices(t) {
		notify(notice)
	}
	if !t.Complete {
		say("Processes that the program started are still running, and still being recorded.")
	}
	if !quiet {
		say("The session is in %s", dir)
	}
	return nil
}

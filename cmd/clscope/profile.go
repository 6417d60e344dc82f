package main

import (
	"cmp"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"clscope/app"
	"clscope/app/project"
)

type profileFlags struct {
	targetFlags
	recording project.Recording
	quiet     bool
}

func profileCommand(a *app.App) *cobra.Command {
	var f profileFlags
	command := &cobra.Command{
		Use:   "profile " + targetUsage,
		Short: "Run a program and record its OpenCL calls and commands",
		Long: "Run a program and record its OpenCL calls and commands in a new session.\n\n" +
			"The program keeps its standard input, output and error, and clscope exits with its code.\n" +
			"Flags take precedence over a project's settings.",
		Example: "  clscope profile blur.clscope\n  clscope profile -o run1 -- ./blur --size 512",
		RunE: func(command *cobra.Command, args []string) error {
			target, err := f.target(a, command, args)
			if err != nil {
				return err
			}
			f.override(&target.Recording)
			return profile(a, target, f)
		},
	}
	f.define(command)
	f.defineHost(command)
	f.defineRecording(command)
	return command
}

func (f *profileFlags) defineRecording(command *cobra.Command) {
	flags := command.Flags()
	flags.StringSliceVar(&f.recording.Functions, "functions", nil, "record only these `functions`, such as clFinish,'clEnqueue*'")
	flags.StringSliceVar(&f.recording.LeaveOut, "leave-out", nil, "do not record these `functions`")
	flags.StringVar(&f.recording.Delay, "delay", "", "start to record after this `time`, such as 2s")
	flags.StringVar(&f.recording.Duration, "duration", "", "stop recording after this `time`; the program runs on")
	flags.BoolVar(&f.recording.Paused, "paused", false, "record nothing until 'clscope resume'")
	flags.BoolVar(&f.recording.CallSites, "call-sites", false, "record the host stack of each call")
	flags.BoolVarP(&f.quiet, "quiet", "q", false, "print no summary")
}

func (f profileFlags) override(r *project.Recording) {
	given := f.recording
	if given.Functions != nil {
		r.Functions = given.Functions
	}
	if given.LeaveOut != nil {
		r.LeaveOut = given.LeaveOut
	}
	r.Delay, r.Duration = cmp.Or(given.Delay, r.Delay), cmp.Or(given.Duration, r.Duration)
	r.Paused, r.CallSites = r.Paused || given.Paused, r.CallSites || given.CallSites
}

func profile(a *app.App, target app.Target, f profileFlags) error {
	run, err := a.NewRun(target, app.RunOptions{Session: f.session, Console: true, Notify: notify})
	if err != nil {
		return err
	}
	if target.Recording.Paused {
		say("Recording is paused. Start it with: clscope resume %s", shellquote.Join(string(run.Dir())))
	}
	exit, err := runOnConsole(a, run, f.quiet)
	if err != nil {
		return err
	}
	return exitStatus(exit.Code)
}

package main

import (
	"cmp"
	"errors"
	"maps"
	"path/filepath"

	"github.com/spf13/cobra"

	"clscope/app"
	"clscope/app/project"
)

// targetUsage ends the usage line of each command that runs a program.
const targetUsage = "[flags] (PROJECT | -- PROGRAM [ARGUMENT]...)"

// targetFlags are what every command that runs a program takes.
type targetFlags struct {
	session, directory, platform string
	variables                    []string
	host, hostFolder             string
	here, reachesHosts           bool
}

func (f *targetFlags) define(command *cobra.Command) {
	command.DisableFlagsInUseLine = true
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVarP(&f.session, "output", "o", "", "the new session's `folder` (default: one in NAME.sessions)")
	flags.StringVarP(&f.directory, "working-directory", "w", "", "run the program in this `folder`")
	flags.StringArrayVarP(&f.variables, "env", "e", nil, "set a variable for the program, as `NAME=VALUE`")
	flags.StringVar(&f.platform, "platform", "", "let the program see only the platform or driver of this `name`")
}

// defineHost is for the commands that can run on a server.
func (f *targetFlags) defineHost(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&f.host, "host", "", "run the program on this SSH `host`, and bring the session here")
	flags.StringVar(&f.hostFolder, "host-folder", "", "the host's `folder` from which paths start (default: the same path as here)")
	flags.BoolVar(&f.here, "here", false, "run on this machine, though the project names a host")
	command.MarkFlagsMutuallyExclusive("host", "here")
	f.reachesHosts = true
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

// target returns the program that the arguments name, with the flags applied.
func (f *targetFlags) target(a *app.App, command *cobra.Command, args []string) (app.Target, error) {
	target, err := readTarget(a, command, args)
	if err != nil {
		return target, err
	}
	return f.apply(target)
}

func (f *targetFlags) apply(target app.Target) (app.Target, error) {
	added, err := project.ParseVariables(f.variables)
	if err != nil {
		return target, err
	}
	variables := map[string]string{}
	maps.Copy(variables, target.Environment)
	maps.Copy(variables, added)
	target.Environment, target.Platform = variables, cmp.Or(f.platform, target.Platform)
	if target.Host, target.HostFolder = cmp.Or(f.host, target.Host), cmp.Or(f.hostFolder, target.HostFolder); f.here || !f.reachesHosts {
		target.Host = ""
	}
	if f.hostFolder != "" && target.Host == "" {
		return target, errors.New("--host-folder needs a host, from --host or the project")
	}
	if f.directory != "" && target.Host != "" {
		target.WorkingDirectory = f.directory
	} else if f.directory != "" {
		target.WorkingDirectory, err = filepath.Abs(f.directory)
	}
	return target, err
}

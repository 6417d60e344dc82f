package app

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"go.uber.org/zap"

	"clscope/debugger/host"
	"clscope/opencl/agent"
	"clscope/opencl/probe"
	"clscope/profiler/trace"
	"clscope/session"
)

// A run that found no platform has streams far smaller than this.
const smallStreams = 1 << 20

func (r *Run) launch() (session.Exit, error) {
	if r.attachTo != 0 {
		return r.attachDebugger()
	} else if err := r.build(); err != nil {
		return session.Exit{}, err
	}
	dir := r.target.workingDirectory()
	path, err := r.target.findExecutable(r.environment)
	if err != nil {
		return session.Exit{}, err
	}
	program := inspect(path)
	if err := cmp.Or(checkWorkingDirectory(dir), program.checkWordSize(agent.Has32Bit()), r.checkDebuggable(program)); err != nil {
		return session.Exit{}, err
	}
	if err := r.selectPlatform(); err != nil {
		return session.Exit{}, err
	}
	command := r.command(dir, path, r.target.Arguments...)
	// The program sees the name that the user typed, unless that would mean another file from where it runs.
	if dir == r.target.Base || !strings.Contains(r.target.Executable, "/") {
		command.Args[0] = r.target.Executable
	}
	r.controller = host.New(host.Options{Debugging: r.manifest.Debugged, Crashed: r.reportCrash})
	detach, err := r.attach(command)
	if err != nil {
		return session.Exit{}, err
	}
	r.log.Info("starting the program", zap.String("path", path), zap.String("directory", dir))
	exit, err := r.supervise(func(started func(*os.Process)) (host.Ending, error) { return r.controller.Launch(command, started) }, r.options.Started)
	detach()
	if forbidden, ok := errors.AsType[host.ForbiddenError](err); ok {
		return exit, explainForbidden(forbidden, 0)
	} else if err != nil && r.stopping.Err() == nil {
		return exit, program.explainStart(err)
	} else if err == nil {
		r.explainEnd(program, exit)
	}
	return exit, err
}

func (r *Run) command(dir, path string, arguments ...string) *exec.Cmd {
	command := exec.Command(path, arguments...)
	command.Dir, command.Env = dir, environ(r.environmentIn(dir))
	if r.options.Console {
		command.Stdin, command.Stdout, command.Stderr = os.Stdin, os.Stdout, os.Stderr
	} else {
		// A file, because a pipe of ours could raise SIGPIPE in the program. A session of its own keeps it
		// from our terminal, and lets Stop reach all that it starts.
		command.Stdout, command.Stderr = r.output, cmp.Or(r.errorOutput, r.output)
		if r.input != nil {
			command.Stdin = r.input
		}
		command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	}
	return command
}

func (r *Run) environmentIn(dir string) map[string]string {
	environment := maps.Clone(r.environment)
	if _, chosen := r.target.Environment["PWD"]; !chosen {
		environment["PWD"] = dir
	}
	return environment
}

func (r *Run) build() error {
	if strings.TrimSpace(r.target.BuildCommand) == "" {
		return nil
	}
	r.log.Info("running the build command")
	command := r.command(r.target.Base, "/bin/sh", "-c", r.target.BuildCommand)
	// Standard input and output are the program's alone.
	command.Stdin, command.Stdout = nil, command.Stderr
	exit, err := r.supervise(unwatched(command), nil)
	switch {
	case r.stopping.Err() != nil:
		return ErrStopped
	case err != nil:
		return fail(ExitOwnFailure, "", "The build command cannot be started: %v.", err)
	case exit.Code != 0:
		return fail(ExitOwnFailure, "Mend what its output reports, or change the project's build command.",
			"The build command %q, run in %s, %s, so the program was not started.", r.target.BuildCommand, r.target.Base, exit)
	}
	return nil
}

// selectPlatform hides every driver but the one with the chosen platform.
func (r *Run) selectPlatform() error {
	wanted := r.target.Platform
	if wanted == "" {
		return nil
	}
	for _, driver := range probe.Drivers(r.environment) {
		if strings.EqualFold(driver.Name(), wanted) {
			driver.Select(r.environment)
			return nil
		}
	}
	system, err := r.app.probe(r.stopping, probe.Options{Environment: r.environment, Brief: true})
	if r.stopping.Err() != nil {
		return ErrStopped
	} else if err != nil {
		return err
	}
	var names []string
	for _, platform := range system.Platforms {
		if strings.EqualFold(platform.Name, wanted) {
			platform.Driver.Select(r.environment)
			return nil
		}
		names = append(names, `"`+platform.Name+`"`)
	}
	return fail(ExitOwnFailure, "Choose one of "+strings.Join(names, ", ")+", or none to let the program see all.", "The platform %q is not installed.", wanted)
}

func noPlaceForAgent(err error) *Failure {
	return fail(ExitOwnFailure, "Set XDG_CACHE_HOME to a folder of your own that allows executables.", "Cannot put the agent where the program can load it: %v.", err)
}

// attach opens the socket, and sets the command up to load the agent. The run's clock starts here.
func (r *Run) attach(command *exec.Cmd) (detach func(), err error) {
	library, err := agent.Install(r.app.agentDirs...)
	if err != nil {
		return nil, noPlaceForAgent(err)
	}
	channel, err := r.listen()
	if err != nil {
		return nil, fail(ExitOwnFailure, "", "Cannot open the socket to the agent: %v.", err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	m, recording := &r.manifest, r.target.Recording
	r.channel, m.Socket, m.Executable, m.Started, m.StartClock = channel, channel.Name, command.Path, time.Now(), trace.Now()
	settings := agent.Settings{Library: library, Session: r.Dir(), Socket: channel.Name, LeftOut: recording.LeftOut(), CallSites: recording.CallSites, Tell: r.mirror.Level()}
	settings.ByLine = r.manifest.Debugged && !r.options.Console
	delay, duration := recording.Window()
	if delay > 0 {
		settings.WindowStart = m.StartClock + delay.Nanoseconds()
		m.Gaps = append(m.Gaps, session.Gap{StartClock: m.StartClock, EndClock: settings.WindowStart})
	}
	if duration > 0 {
		settings.WindowEnd = m.StartClock + (delay + duration).Nanoseconds()
		m.Gaps = append(m.Gaps, session.Gap{StartClock: settings.WindowEnd})
	}
	if recording.Paused {
		r.setPaused(true)
	}
	if err := r.writer.WriteManifest(*m); err != nil {
		channel.Close()
		return nil, unwritable(string(r.Dir()), err)
	}
	environment := r.environmentIn(command.Dir)
	settings.Apply(environment)
	command.Env = environ(environment)
	return func() {
		defer channel.Wait()
		r.mu.Lock()
		defer r.mu.Unlock()
		r.channel, m.Socket, m.EndClock = nil, "", trace.Now()
		channel.Close()
	}, nil
}

// explainEnd looks for the reason where a run recorded little or nothing.
func (r *Run) explainEnd(program programFile, exit session.Exit) {
	var failure *Failure
	if exit.Code != 0 && !r.Dir().AgentLoaded() {
		failure = program.missingLibraries(r.target.workingDirectory(), r.environment)
	} else if exit.Code == ExitNotFound {
		failure = program.missingFromEnv(r.target, r.environment)
	}
	if failure == nil && r.foundNoPlatform() {
		_, err := r.app.probe(r.stopping, probe.Options{Environment: r.environment, Brief: true})
		if failure, _ = errors.AsType[*Failure](err); failure == nil {
			failure = fail(0, "It may bring a loader or an environment of its own. `clscope devices` lists the platforms.", "The program found no OpenCL platform, though one is installed.")
		}
	}
	if failure != nil {
		r.keep(failure.Notice)
	}
}

func (r *Run) foundNoPlatform() bool {
	names, _ := r.Dir().Streams()
	var size int64
	for _, name := range names {
		if info, err := os.Stat(r.Dir().Path(session.StreamsDir, name)); err == nil {
			size += info.Size()
		}
	}
	if size > smallStreams {
		return false
	}
	t, err := trace.Load(context.Background(), r.Dir(), trace.TotalsOnly, nil)
	if err != nil {
		return false
	}
	defer t.Close()
	return t.Totals.NoPlatform
}

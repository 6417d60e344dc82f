package adapter

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"path/filepath"
	"sync"

	"github.com/google/go-dap"

	"clscope/app"
	"clscope/app/project"
	"clscope/debugger/host"
	"clscope/session"
)

// run is the one program or capture of an editor's session.
type run struct {
	target app.Target
	dir    session.Dir
	output *app.Output
	// begin leads to the first stop, once the editor has set its breakpoints.
	begin                        func() (app.Stop, error)
	requested, configured, ended bool
}

type launchArguments struct {
	Program        string            `json:"program"`
	Project        string            `json:"project"`
	Capture        string            `json:"capture"`
	Args           []string          `json:"args"`
	Cwd            string            `json:"cwd"`
	Env            map[string]string `json:"env"`
	Platform       string            `json:"platform"`
	SourceFolders  []string          `json:"sourceFolders"`
	Session        string            `json:"session"`
	StopOnEntry    bool              `json:"stopOnEntry"`
	RefuseBinaries bool              `json:"refuseBinaries"`
	NoDebug        bool              `json:"noDebug"`
}

var errSecondRun = errors.New("an adapter debugs one run; start another for the next")

func (s *server) readTarget(l launchArguments) (target app.Target, err error) {
	switch {
	case l.Project != "" && l.Program == "":
		p, err := s.app.OpenProject(project.Resolve(l.Cwd, l.Project))
		if err != nil {
			return target, err
		}
		target = app.ProjectTarget(p)
	case l.Project == "" && (l.Program == "") != (l.Capture == ""):
		target = app.TargetIn(l.Cwd, []string{cmp.Or(l.Program, l.Capture)})
	default:
		return target, errors.New(`the launch configuration needs one of "program", "project" and "capture"`)
	}
	if l.Args != nil {
		target.Arguments = l.Args
	}
	environment := map[string]string{}
	maps.Copy(environment, target.Environment)
	maps.Copy(environment, l.Env)
	target.Environment, target.Platform = environment, cmp.Or(l.Platform, target.Platform)
	target.SourceFolders = append(target.SourceFolders, l.SourceFolders...)
	return target, nil
}

func (s *server) runOptions(path string) app.RunOptions {
	var said sync.Map
	return app.RunOptions{Session: path, Notify: func(notice session.Notice) {
		if _, repeated := said.LoadOrStore(notice, true); !repeated {
			s.say("%s", notice)
		}
	}}
}

func (s *server) launch(l launchArguments) (_ any, err error) {
	directory := l.Cwd
	if s.requested {
		return nil, errSecondRun
	} else if l.Cwd, err = filepath.Abs(l.Cwd); err != nil {
		return nil, err
	}
	if s.target, err = s.readTarget(l); err != nil {
		return nil, err
	} else if directory != "" {
		s.target.WorkingDirectory = l.Cwd
	}
	if l.Capture != "" {
		return s.prepare(func() (func() (app.Stop, error), error) {
			path := project.Resolve(l.Cwd, l.Capture)
			return func() (app.Stop, error) { return s.debugger.OpenCapture(path, s.target, nil) }, app.CheckCapture(path)
		}), nil
	}
	started := make(chan error, 2)
	options := s.runOptions(l.Session)
	if options.Started = func() { started <- nil }; l.Session != "" {
		options.Session = project.Resolve(l.Cwd, l.Session)
	}
	s.debugger.RefuseBinaries.Store(l.RefuseBinaries)
	launched, err := s.debugger.Launch(s.target, options)
	if err != nil {
		return nil, err
	}
	s.dir = launched.Dir()
	go func() {
		_, err := s.debugger.Wait()
		started <- err
	}()
	return s.prepare(func() (func() (app.Stop, error), error) {
		return func() (app.Stop, error) { return s.start(l) }, <-started
	}), nil
}

func (s *server) start(l launchArguments) (app.Stop, error) {
	if l.StopOnEntry && !l.NoDebug {
		if _, err := s.debugger.AddBreakpoint(app.Breakpoint{Breakpoint: host.Breakpoint{Location: "main"}, Temporary: true}); err != nil {
			return app.Stop{}, err
		}
	}
	for {
		if stop, err := s.debugger.Resume(host.Move{}); !l.NoDebug || err != nil || stop.Reason == host.Ended {
			return stop, err
		}
	}
}

func (s *server) attach(arguments struct {
	ProcessID json.Number `json:"processId"`
}) (any, error) {
	pid, err := arguments.ProcessID.Int64()
	if s.requested {
		return nil, errSecondRun
	} else if err != nil || pid <= 0 {
		return nil, errors.New(`the attach configuration needs "processId", the number of a running process`)
	}
	attached, _, err := s.debugger.Attach(int(pid), "", s.runOptions(""))
	if err != nil {
		return nil, err
	}
	s.dir, s.requested, s.begin = attached.Dir(), true, func() (app.Stop, error) { return s.debugger.Resume(host.Move{}) }
	s.then(s.beginIfReady)
	return nil, nil
}

// prepare answers a launch once that has worked or failed. A build can take long, and the editor may give up meanwhile.
func (s *server) prepare(work func() (begin func() (app.Stop, error), err error)) later {
	s.requested = true
	return func(answer func(any, error)) {
		go func() {
			begin, err := work()
			s.tasks <- func() {
				s.passOutput()
				if answer(nil, err); err == nil {
					s.begin = begin
					s.beginIfReady()
				}
			}
		}()
	}
}

func (s *server) configurationDone(struct{}) (any, error) {
	s.configured = true
	s.then(s.beginIfReady)
	return nil, nil
}

func (s *server) beginIfReady() {
	if begin := s.begin; begin != nil && s.configured && !s.ended {
		s.begin = nil
		s.move(begin)
	}
}

func (s *server) passOutput() {
	if s.output == nil && s.dir != "" {
		s.output, _ = app.OpenOutput(s.dir) // it is yet to come, or the process has its own
	}
	if s.output == nil {
		return
	}
	text, skipped := s.output.Next()
	if skipped {
		s.say("Some output is left out here. All of it is in %s", s.output.Path)
	}
	if len(text) > 0 {
		s.event("output", dap.OutputEventBody{Category: "stdout", Output: string(text)})
	}
}

// finish tells the editor that the run is over, once.
func (s *server) finish() {
	if s.ended {
		return
	}
	s.ended = true
	s.debugger.End()
	s.passOutput()
	if exit, err := s.debugger.Wait(); err == nil {
		s.say("The program %s. The session is in %s", exit, s.dir)
		if !exit.Detached {
			s.event("exited", dap.ExitedEventBody{ExitCode: exit.Code})
		}
	}
	s.event("terminated", nil)
}

func (s *server) terminate(struct{}) (any, error) {
	s.then(s.finish)
	return nil, nil
}

func (s *server) disconnect(struct{}) (any, error) {
	s.finish()
	s.disconnected = true
	return nil, nil
}

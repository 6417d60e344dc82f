package shell

import (
	"errors"
	"fmt"
	"strings"

	"github.com/kballard/go-shellquote"

	"clscope/app"
	"clscope/debugger/host"
)

// nextRun ends the last run. A later one must not be refused the session that the first was given.
func (s *Shell) nextRun() app.RunOptions {
	s.Close()
	options := s.Run
	if s.runs++; s.runs > 1 && options.Session != "" {
		options.Session = fmt.Sprintf("%s-%d", strings.TrimRight(options.Session, "/"), s.runs)
	}
	return options
}

func (s *Shell) began(run *app.Run) {
	s.ending.Lock()
	defer s.ending.Unlock()
	s.dir = run.Dir()
}

func splitArguments(text string) ([]string, error) {
	words, err := shellquote.Split(text)
	if err != nil {
		return nil, fmt.Errorf("cannot split the arguments: %w", err)
	}
	return words, nil
}

func (s *Shell) run(argument string) (err error) {
	switch {
	case s.Capture != "":
		s.Close()
		return s.show(s.debugger.OpenCapture(s.Capture, s.Target, nil))
	case s.Target.Executable == "":
		return errors.New("there is no program to run; use continue for the process that was attached to")
	case argument != "":
		if s.Target.Arguments, err = splitArguments(argument); err != nil {
			return err
		}
	}
	if err := s.launch(); err != nil {
		return err
	}
	return s.show(s.debugger.Resume(host.Move{}))
}

func (s *Shell) launch() error {
	run, err := s.debugger.Launch(s.Target, s.nextRun())
	if err == nil {
		s.began(run)
	}
	return err
}

func (s *Shell) start(argument string) error {
	if s.Capture != "" {
		return s.run("")
	} else if err := breakAt(true)(s, "main"); err != nil {
		return err
	}
	return s.run(argument)
}

func (s *Shell) attach(argument string) error {
	pid, err := number(argument, -1)
	if err != nil {
		return err
	}
	run, stop, err := s.debugger.Attach(pid, "", s.nextRun())
	if err == nil {
		s.began(run)
	}
	return s.show(stop, err)
}

func (s *Shell) kill(string) error {
	if !s.debugger.IsActive() {
		return app.ErrNotRunning
	}
	s.Close()
	if s.Capture != "" {
		return nil
	}
	exit, err := s.debugger.Wait()
	s.answer("The program %s.", exit)
	return err
}

func (s *Shell) resume(move host.Move) (app.Stop, error) {
	if starts := move.Way == host.NextDispatch && s.Target.Executable != "" && s.Capture == ""; !s.debugger.IsActive() && !starts {
		return app.Stop{}, app.ErrNotRunning
	} else if !s.debugger.IsActive() {
		if err := s.launch(); err != nil {
			return app.Stop{}, err
		}
	}
	stop, err := s.debugger.Resume(move)
	return stop, s.show(stop, err)
}

func steps(way host.Way) func(*Shell, string) error { return repeated(host.Move{Way: way}) }
func stepsBack(way host.Way) func(*Shell, string) error {
	return repeated(host.Move{Way: way, Backward: true})
}

func repeated(move host.Move) func(*Shell, string) error {
	return func(s *Shell, argument string) error {
		count, err := number(argument, 1)
		for ; count > 0 && err == nil; count-- {
			var stop app.Stop
			if stop, err = s.resume(move); stop.Reason != host.Arrived && (move.Way != host.Continue || stop.Reason != host.AtBreakpoint) {
				break
			}
		}
		return err
	}
}

func until(backward bool) func(*Shell, string) error {
	return func(s *Shell, location string) (err error) {
		if location != "" {
			location, err = s.complete(location)
		}
		if err == nil {
			_, err = s.resume(host.Move{Way: host.Until, Location: location, Backward: backward})
		}
		return err
	}
}

func (s *Shell) show(stop app.Stop, err error) error {
	switch {
	case err != nil:
		return err
	case s.stopped != nil:
		s.stopped(stop)
		return nil
	case stop.Reason == host.Ended:
		s.answer("%s", stop.Headline)
		for _, b := range s.debugger.Breakpoints() {
			if b.Pending != "" {
				s.Say("Breakpoint %d could not stop: %s.", b.ID, b.Pending)
			}
		}
		s.Close()
		return nil
	}
	place := stop.Thread.Frame.String()
	if stop.WorkItem != nil {
		place += ", " + stop.WorkItem.String()
	} else if stop.Thread.Number != 1 {
		place = fmt.Sprintf("thread %d, %s", stop.Thread.Number, place)
	}
	s.answer("%s", strings.TrimPrefix(stop.Headline+", "+place, ", "))
	s.showLine(stop.Thread.Frame)
	for _, remark := range stop.Remarks() {
		s.answer("%s", remark)
	}
	return nil
}

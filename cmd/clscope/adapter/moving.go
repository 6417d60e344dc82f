package adapter

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/google/go-dap"

	"clscope/app"
	"clscope/debugger/host"
)

var errRunning = errors.New("the program is running; pause it first")

// motion is whether the program runs, and where it stopped last.
type motion struct {
	running, pausing, hasRun bool
	stop                     *app.Stop
	// known is what the editor is told of the threads while they run.
	known []dap.Thread
}

func (s *server) checkStopped() error {
	if s.running {
		return errRunning
	} else if s.stop == nil || s.ended {
		return app.ErrNotRunning
	}
	return nil
}

func moving(move host.Move) handler {
	return taking(func(s *server, arguments struct{ ThreadID int }) (any, error) {
		if err := s.checkStopped(); err != nil {
			return nil, err
		} else if move.Backward && !s.debugger.InKernel() {
			return nil, app.ErrNotInKernel
		}
		// A step starts where the thread stands, whichever frame was looked at last.
		if err := s.selectThread(arguments.ThreadID); err != nil && move.Way != host.Continue {
			return nil, err
		}
		s.then(func() { s.move(func() (app.Stop, error) { return s.debugger.Resume(move) }) })
		return dap.ContinueResponseBody{AllThreadsContinued: true}, nil
	})
}

// inBackground runs work during which the program counts as running, and then what that returns.
func (s *server) inBackground(work func() (then func())) {
	s.running = true
	go func() {
		then := work()
		s.tasks <- func() {
			s.running, s.pausing = false, false
			then()
		}
	}()
}

func (s *server) move(how func() (app.Stop, error)) {
	s.inBackground(func() func() {
		stop, err := how()
		return func() { s.arrive(stop, err) }
	})
}

func (s *server) pause(struct{}) (any, error) {
	s.pausing = s.running
	s.then(s.keepPausing)
	return nil, nil
}

// keepPausing is called again and again, as a pause has no effect before the move has begun.
func (s *server) keepPausing() {
	if s.pausing {
		s.debugger.Pause()
	}
}

// arrive tells how a move has ended. After one that failed the editor still waits for a stop.
func (s *server) arrive(stop app.Stop, err error) {
	if s.ended {
		return
	}
	s.passOutput()
	s.updateBreakpoints()
	if err != nil {
		s.event("output", dap.OutputEventBody{Category: "important", Output: err.Error() + "\n"})
		if stop = (app.Stop{}); s.stop != nil {
			stop.Thread, stop.WorkItem = s.stop.Thread, s.stop.WorkItem
		}
	}
	if stop.Reason == host.Ended || !s.debugger.IsActive() {
		for _, b := range s.debugger.Breakpoints() {
			if b.Pending != "" {
				s.say("The breakpoint on %s could not stop: %s.", b.Location, b.Pending)
			}
		}
		s.finish()
		return
	}
	for _, line := range stop.Remarks() {
		s.say("%s", line)
	}
	body := dap.StoppedEventBody{Reason: s.reason(stop), ThreadId: threadID(stop.Thread.Number), AllThreadsStopped: true}
	if stop.Reason == host.Crashed || body.Reason == "exception" {
		body.Text = strings.Join(stop.Notes, "\n")
	}
	body.HitBreakpointIds = slices.DeleteFunc(slices.Clone(stop.Breakpoints), func(id int) bool { return s.groupOf(id) == "" })
	s.stop, s.handles = &stop, s.handles.renewed()
	s.event("stopped", body)
}

func (s *server) reason(stop app.Stop) string {
	switch stop.Reason {
	case host.Crashed:
		return "exception"
	case host.Paused:
		return "pause"
	case host.AtBreakpoint:
		reasons := map[string]string{"": "entry", functions: "function breakpoint", watchpoints: "data breakpoint", failures: "exception"}
		return cmp.Or(reasons[s.groupOf(slices.Min(stop.Breakpoints))], "breakpoint")
	default:
		if s.stop == nil {
			return "entry"
		}
		return "step"
	}
}

func (s *server) exceptionInfo(struct{}) (any, error) {
	if err := s.checkStopped(); err != nil {
		return nil, err
	}
	body := dap.ExceptionInfoResponseBody{ExceptionId: "OpenCL error", Description: strings.Join(s.stop.Remarks(), "\n"), BreakMode: "always"}
	if s.stop.Reason == host.Crashed {
		body.ExceptionId, body.BreakMode = s.stop.Headline, "unhandled"
	}
	return body, nil
}

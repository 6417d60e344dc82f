package adapter

import (
	"strings"
	"time"

	"github.com/google/go-dap"

	"clscope/app"
	"clscope/cmd/clscope/shell"
)

// A command that lasts longer than this shows as running, so that it can be paused.
const briefCommand = 300 * time.Millisecond

// evaluate takes what is typed in the console for an expression, and if that fails for one of the shell's commands.
func (s *server) evaluate(arguments dap.EvaluateArguments) (any, error) {
	h, err := handle{}, s.checkStopped()
	if err == nil && arguments.FrameId == 0 {
		arguments.FrameId = s.handles.add(handle{thread: threadID(s.stop.Thread.Number), level: s.stop.Thread.Frame.Level})
	}
	if err == nil {
		h, err = s.enter(arguments.FrameId)
	}
	if err != nil {
		return nil, err
	}
	v, err := s.debugger.Evaluate(arguments.Expression, 0)
	if err != nil && arguments.Context == "repl" && shell.IsConsoleCommand(arguments.Expression) {
		return s.command(arguments.Expression, func(text string) any { return dap.EvaluateResponseBody{Result: text} }), nil
	}
	described := s.describeVariable(h, v, arguments.Expression, arguments.Format)
	return dap.EvaluateResponseBody{
		Result: described.Value, Type: described.Type, VariablesReference: described.VariablesReference, IndexedVariables: described.IndexedVariables,
	}, err
}

// command answers with a body made of what the command has written.
func (s *server) command(line string, body func(text string) any) later {
	return func(answer func(any, error)) {
		done, seen := make(chan struct{}), false
		var text strings.Builder
		var stop *app.Stop
		var err error
		s.inBackground(func() func() {
			defer close(done)
			stop, err = shell.RunConsoleCommand(s.debugger, s.target, line, &text)
			return func() {
				if stop != nil && stop.WorkItem != nil {
					text.WriteString(stop.WorkItem.String())
				}
				if answer(body(strings.TrimSuffix(text.String(), "\n")), err); stop != nil {
					s.arrive(*stop, nil)
				} else if seen {
					s.arrive(app.Stop{Thread: s.stop.Thread, WorkItem: s.stop.WorkItem}, nil)
				}
			}
		})
		select {
		case <-done:
			s.awaitBackground()
		case <-time.After(briefCommand):
			seen = true
			s.event("continued", dap.ContinuedEventBody{ThreadId: threadID(s.stop.Thread.Number), AllThreadsContinued: true})
		}
	}
}

// awaitBackground keeps the requests that came in meanwhile from finding the program running.
func (s *server) awaitBackground() {
	for s.running {
		(<-s.tasks)()
	}
}

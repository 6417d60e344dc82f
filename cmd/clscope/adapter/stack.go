package adapter

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"

	"github.com/google/go-dap"

	"clscope/app"
	"clscope/debugger/host"
	"clscope/session"
)

// replayThreadID stands for the debugger's thread 0, since editors take 0 for none.
const replayThreadID = math.MaxInt32

func threadID(number int) int { return cmp.Or(number, replayThreadID) }

type handleKind uint8

const (
	frameScope handleKind = iota
	workItemScope
	parts
)

// handle is a frame, or something in it that opens into variables.
type handle struct {
	thread, level int
	kind          handleKind
	variable      app.Variable
	expression    string
}

// handles numbers those of one stop. No number is used again, so that a late request cannot get another's values.
type handles struct {
	before int
	all    []handle
	// focus is the frame that the debugger has selected, where that is known.
	focus [2]int
}

func (h *handles) renewed() handles { return handles{before: h.before + len(h.all)} }

func (h *handles) add(added handle) int {
	h.all = append(h.all, added)
	return h.before + len(h.all)
}

// selectThread selects a thread at the frame where it stands.
func (s *server) selectThread(id int) error {
	s.handles.focus = [2]int{}
	err := s.debugger.SelectThread(id % replayThreadID)
	if err == nil && id == threadID(s.stop.Thread.Number) {
		err = s.debugger.SelectFrame(s.stop.Thread.Frame.Level)
	}
	return err
}

// enter selects a handle's frame.
func (s *server) enter(number int) (h handle, err error) {
	if err := s.checkStopped(); err != nil {
		return h, err
	} else if number -= s.handles.before + 1; number < 0 || number >= len(s.handles.all) {
		return h, errors.New("that frame or variable is not of this stop")
	}
	h = s.handles.all[number]
	if focus := [2]int{h.thread, h.level}; focus != s.handles.focus {
		if err = s.selectThread(h.thread); err == nil {
			err = s.debugger.SelectFrame(h.level)
		}
		if err == nil {
			s.handles.focus = focus
		}
	}
	return h, err
}

func (s *server) threads(struct{}) (any, error) {
	if s.checkStopped() == nil {
		threads, err := s.debugger.Threads()
		if err != nil {
			return nil, err
		}
		s.known = nil
		for _, t := range threads {
			name := fmt.Sprintf("%s (%d)", t.Name, t.ID)
			if t.Frame.Kernel && s.stop.WorkItem != nil {
				name = s.stop.WorkItem.String()
			}
			s.known = append(s.known, dap.Thread{Id: threadID(t.Number), Name: name})
		}
	}
	if len(s.known) == 0 {
		// An editor offers to pause only what has a thread.
		return dap.ThreadsResponseBody{Threads: []dap.Thread{{Id: 1, Name: filepath.Base(cmp.Or(s.target.Executable, "program"))}}}, nil
	}
	return dap.ThreadsResponseBody{Threads: s.known}, nil
}

// stackTrace starts at the frame where the thread stands, since that is what an editor shows and evaluates in.
// The frames above it, in a driver or a library, are for `backtrace` in the console.
func (s *server) stackTrace(arguments dap.StackTraceArguments) (any, error) {
	err := s.checkStopped()
	if err == nil {
		err = s.selectThread(arguments.ThreadId)
	}
	if err != nil {
		return nil, err
	}
	thread, frames, err := s.debugger.Stack()
	if err != nil {
		return nil, err
	}
	for len(frames) > 0 && frames[0].Level < thread.Frame.Level {
		frames = frames[1:]
	}
	body := dap.StackTraceResponseBody{TotalFrames: len(frames), StackFrames: []dap.StackFrame{}}
	for _, frame := range page(frames, arguments.StartFrame, arguments.Levels) {
		body.StackFrames = append(body.StackFrames, s.describeFrame(arguments.ThreadId, frame))
	}
	return body, nil
}

// page takes a count of 0 for all.
func page[T any](all []T, start, count int) []T {
	if all = all[max(0, min(start, len(all))):]; count > 0 {
		return all[:min(count, len(all))]
	}
	return all
}

func (s *server) describeFrame(thread int, frame session.Frame) dap.StackFrame {
	described := dap.StackFrame{Id: s.handles.add(handle{thread: thread, level: frame.Level}), Name: frame.String(), PresentationHint: "subtle"}
	path := s.target.FindSource(frame.File)
	if _, err := os.Stat(path); err == nil && frame.Line > 0 && filepath.IsAbs(path) {
		described.Name, described.Source = cmp.Or(frame.Function, described.Name), &dap.Source{Name: filepath.Base(path), Path: path}
		described.Line, described.Column = frame.Line-offset(s.client.LinesStartAt1), 1-offset(s.client.ColumnsStartAt1)
		if frame.Kernel || host.IsUsers(frame) {
			described.PresentationHint = "normal"
		}
	}
	return described
}

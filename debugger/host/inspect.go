package host

import (
	"errors"
	"fmt"
	"slices"

	"clscope/debugger/expr"
	"clscope/debugger/ptrace"
	"clscope/session"
)

// ErrRunning is returned for a look at a program that is not stopped.
var ErrRunning = errors.New("the program is running; pause it first")

// Thread describes a thread at a stop.
type Thread struct {
	// Number counts the run's threads from 1, in the order of their birth.
	Number, ID, PID int
	Name            string
	// Frame is the one that selecting the thread would show.
	Frame session.Frame
}

func (c *Controller) threads() (threads []*ptrace.Thread) {
	for _, p := range c.tracer.Processes() {
		if c.images[p] != nil {
			threads = append(threads, p.Threads()...)
		}
	}
	return threads
}

func (c *Controller) describe(thread *ptrace.Thread, frames []Frame) Thread {
	t := Thread{Number: thread.Number, ID: thread.ID, PID: thread.Process.PID, Name: thread.Name()}
	if len(frames) > 0 {
		t.Frame = frames[ownFrame(frames)].Frame
	}
	return t
}

// Threads lists the threads of all traced processes.
func (c *Controller) Threads() (threads []Thread, err error) {
	if c.moving {
		return nil, ErrRunning
	}
	defer c.holdDriver()()
	for _, thread := range c.threads() {
		threads = append(threads, c.describe(thread, c.stackOf(thread)))
	}
	return threads, nil
}

func (c *Controller) stackOf(thread *ptrace.Thread) []Frame {
	im, stop := c.images[thread.Process], c.stop
	if stop.thread != thread {
		return bothEnds(im.walk(thread, 0, false))
	} else if stop.Reason == Interrupted {
		return bothEnds(im.fromCall(thread))
	}
	frames := bothEnds(im.walk(thread, stop.hidden, stop.Reason == Crashed))
	if stop.shown.File != "" && len(frames) > 0 {
		frames[0].File, frames[0].Line = stop.shown.File, stop.shown.Line
	}
	return frames
}

func (c *Controller) selectThread(thread *ptrace.Thread) {
	if c.thread, c.frames, c.frame = thread, nil, 0; thread != nil {
		c.frames = c.stackOf(thread)
		c.frame = ownFrame(c.frames)
	}
}

// SelectThread selects a thread by its number, and the user's own frame in it.
func (c *Controller) SelectThread(number int) error {
	threads := c.threads()
	i := slices.IndexFunc(threads, func(thread *ptrace.Thread) bool { return thread.Number == number })
	if c.moving {
		return ErrRunning
	} else if i < 0 {
		return fmt.Errorf("there is no thread %d", number)
	}
	defer c.holdDriver()()
	c.selectThread(threads[i])
	return nil
}

// SelectFrame selects a frame of the selected thread by its level.
func (c *Controller) SelectFrame(level int) error {
	i := slices.IndexFunc(c.frames, func(f Frame) bool { return f.Level == level })
	if err := c.checkStopped(); err != nil {
		return err
	} else if i < 0 {
		return fmt.Errorf("there is no frame %d", level)
	}
	c.frame = i
	return nil
}

func (c *Controller) checkStopped() error {
	if c.moving {
		return ErrRunning
	} else if len(c.frames) == 0 {
		return ErrNoFrame
	}
	return nil
}

// Selection returns the selected thread, with the selected frame as its Frame, and its stack.
func (c *Controller) Selection() (Thread, []session.Frame, error) {
	if err := c.checkStopped(); err != nil {
		return Thread{}, nil, err
	}
	return c.describe(c.thread, c.frames[c.frame:c.frame+1]), Plain(c.frames), nil
}

func (c *Controller) scope() (*scope, error) {
	if err := c.checkStopped(); err != nil {
		return nil, err
	}
	f := c.frames[c.frame]
	s := f.scope()
	if c.thread == c.stop.thread {
		s.extra, s.extraFirst = c.stop.variables(), f.OpenCL && f.Level == 0
	}
	return s, nil
}

// Variables returns the selected frame's arguments and locals. Their values may be read only inside Do.
func (c *Controller) Variables() ([]Variable, error) {
	s, err := c.scope()
	if err != nil {
		return nil, err
	}
	return s.variables(), nil
}

// Scope returns what names mean in the selected frame. It may be used only inside Do.
func (c *Controller) Scope() (expr.Scope, error) { return c.scope() }

// NameAt returns the name of the function that begins at an address of the selected process, or "".
func (c *Controller) NameAt(address uint64) string {
	if c.thread == nil {
		return ""
	} else if m := c.images[c.thread.Process].mappingAt(address); m != nil {
		places := m.Places(address - m.bias)
		return places[len(places)-1].Function
	}
	return ""
}

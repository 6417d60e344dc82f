package host

import (
	"slices"
	"strings"

	"clscope/debugger/amd64"
	"clscope/debugger/expr"
	"clscope/debugger/ptrace"
	"clscope/session"
)

// Crash is a process that is about to die.
type Crash struct {
	PID        int
	Executable string
	Signal     ptrace.Signal
	// Threads has the one that crashed first.
	Threads []session.CrashThread
	// Overflowed is set where the fault lies just past the end of the thread's stack.
	Overflowed bool
	// Loader and Drivers are the paths of those that the process has loaded.
	Loader  string
	Drivers []string
	// Memory can be read until Options.Crashed returns.
	Memory expr.Memory
}

func (c *Controller) dying(event ptrace.Event) *Stop {
	im := c.images[event.Process]
	// Other threads may meet the same fault before the process is gone.
	if im.crashed {
		return nil
	}
	im.crashed = true
	c.freeze()
	c.refresh(im)
	c.options.Crashed(im.describeCrash(event.Thread, event.Signal))
	if !c.options.Debugging {
		return nil
	}
	return &Stop{Reason: Crashed, thread: event.Thread}
}

func (im *image) describeCrash(crashed *ptrace.Thread, signal ptrace.Signal) *Crash {
	const guardReach = 1 << 16
	crash := &Crash{PID: im.process.PID, Executable: strings.TrimSuffix(im.executable, deletedSuffix), Signal: signal, Memory: im.process}
	others := slices.DeleteFunc(im.process.Threads(), func(thread *ptrace.Thread) bool { return thread == crashed })
	for _, thread := range slices.Insert(others, 0, crashed) {
		frames := Plain(bothEnds(im.walk(thread, 0, thread == crashed)))
		crash.Threads = append(crash.Threads, session.CrashThread{ID: thread.ID, Name: thread.Name(), Frames: frames})
	}
	// A handler that tidies up and raises the signal again hides the fault that began it all.
	if last := crashed.LastFault; last.Number == signal.Number && !signal.IsFault() && FaultingFrame(crash.Threads[0].Frames) > 0 {
		crash.Signal = last
	}
	registers := crashed.Registers()
	crash.Overflowed = signal.Name() == "SIGSEGV" && signal.IsFault() && signal.Address < registers.SP()+guardReach &&
		signal.Address >= registers.SP()-amd64.RedZone && im.process.Read(registers.SP()-amd64.RedZone, make([]byte, 1)) != nil
	for _, m := range im.mappings {
		switch {
		case m.isLoader():
			crash.Loader = m.Path
		case im.isDriver(m):
			crash.Drivers = append(crash.Drivers, m.Path)
		}
	}
	return crash
}

// FaultingFrame returns the index of the frame that a signal handler interrupted, or 0 if none is running.
func FaultingFrame(frames []session.Frame) int {
	return slices.IndexFunc(frames, func(f session.Frame) bool { return f.Function == signalFrame }) + 1
}

// LetCrashEnd lets a program that stands at its crash die of it, with no further stop.
func (c *Controller) LetCrashEnd() {
	if im := c.images[c.root]; im != nil && im.crashed && !c.moving {
		_ = c.SetBreakpoints(nil) // only new ones can fail
		_, _ = c.Resume(Move{})   // and so can only a step
	}
}

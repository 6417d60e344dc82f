package host

import (
	"cmp"
	"os"
	"slices"

	"clscope/debugger/amd64"
	"clscope/debugger/expr"
	"clscope/debugger/ptrace"
	"clscope/debugger/symbols"
	"clscope/opencl/stream"
)

// Reason says why the program has stopped.
type Reason uint8

// The reasons.
const (
	Arrived Reason = iota // where a step was to end
	AtBreakpoint
	Paused
	Interrupted
	Crashed
	Ended // control has; Launch or Attach tells how
)

// Stop is a stop of all threads.
type Stop struct {
	Reason Reason
	// Breakpoints has the IDs of those that were hit. Problem tells of a condition that could not be evaluated.
	Breakpoints []int
	Problem     string
	// At most one of these is set.
	Call     *stream.Call // that is about to be made
	Failure  *Failure
	Change   *Change
	Returned *expr.Value

	thread *ptrace.Thread
	// hidden is how many inlined calls that begin at the thread's address count as not yet entered.
	hidden int
	// shown is the breakpoint's own line, where optimised code has several at one address.
	shown symbols.Location
}

func (s *Stop) add(b *breakpoint, problem string) {
	if b.ID != 0 {
		s.Reason, s.Breakpoints = AtBreakpoint, append(s.Breakpoints, b.ID)
	}
	if problem != "" {
		s.Problem = problem
	}
}

func (s *Stop) variables() []Variable {
	if s.Call != nil {
		return callVariables(s.Call, s.thread.Process)
	} else if s.Failure != nil {
		return s.Failure.variables()
	}
	return nil
}

// goal is what one thread is running towards. Reached is asked at each of its traps and steps.
type goal struct {
	thread  *ptrace.Thread
	reached func() bool
}

// advance lets the program run until the goal, which may be nil, is reached, and then returns nil with only that
// thread waiting. Anything else that the user must see comes back as a stop.
func (c *Controller) advance(g *goal) *Stop {
	for c.ending == nil {
		if c.pausing {
			return &Stop{Reason: Paused}
		} else if c.interrupting != 0 {
			return &Stop{Reason: Interrupted, thread: c.threadWith(c.interrupting)}
		}
		c.goOn()
		event := c.tracer.Next()
		thread := event.Thread
		var stop *Stop
		switch c.waiting = thread; event.Kind {
		case ptrace.Exited:
			c.exited(event)
		case ptrace.Execed:
			c.execed(thread)
		case ptrace.Dying:
			stop = c.dying(event)
		case ptrace.Wrote:
			stop = c.wrote(thread)
		case ptrace.Trapped, ptrace.Stepped:
			if stop = c.arrive(thread); stop == nil && g != nil && g.thread == thread && g.reached() {
				return nil
			}
		default:
		}
		if stop != nil {
			return stop
		}
	}
	return &Stop{Reason: Ended}
}

func (c *Controller) goOn() {
	if c.frozen {
		c.frozen, c.driverRuns = false, false
		for _, p := range c.tracer.Processes() {
			p.Release()
		}
	} else if c.waiting != nil {
		c.waiting.Continue()
	}
	c.waiting = nil
}

func (c *Controller) freeze() {
	c.frozen = true
	for _, p := range c.tracer.Processes() {
		p.Freeze()
	}
}

func (c *Controller) execed(thread *ptrace.Thread) {
	im := c.addImage(thread.Process)
	if c.leavesToSanitizer(thread.Process.PID) {
		c.waiting = nil
	}
	for _, b := range c.breakpoints {
		if b.Watch && !b.Disabled && thread.Process == c.root {
			if err := im.watch(b, &scope{activation: im.innermost(thread)}, nil, nil); err != nil {
				b.Pending = err.Error()
			}
		}
	}
}

// halt stops all threads, and selects the user's own frame of the one that the stop is about.
func (c *Controller) halt(stop *Stop) Stop {
	if c.stop, c.pausing = stop, false; stop.Reason == Ended {
		return *stop
	}
	c.freeze()
	for _, im := range c.images {
		c.refresh(im)
	}
	threads := c.threads()
	if !slices.Contains(threads, stop.thread) {
		stop.thread = c.likeliestThread(threads)
	}
	if c.selectThread(stop.thread); stop.shown.File != "" && len(c.frames) > 0 && fileExists(stop.shown.File) {
		c.frame = 0
	}
	if stop.Call != nil {
		ReadInputs(stop.Call, stop.thread.Process, amd64.WordSize)
	}
	return *stop
}

func fileExists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// likeliestThread picks the thread to show after a pause: one in the user's code, and if it can the same as before.
func (c *Controller) likeliestThread(threads []*ptrace.Thread) *ptrace.Thread {
	if slices.Contains(threads, c.thread) {
		threads = slices.Insert(threads, 0, c.thread)
	}
	for _, thread := range threads {
		if slices.ContainsFunc(c.images[thread.Process].upToOwnFrame(thread), func(f Frame) bool { return IsUsers(f.Frame) || f.OpenCL }) {
			return thread
		}
	}
	return append(threads, nil)[0]
}

// Pause makes the Resume in progress return.
func (c *Controller) Pause() { c.pausing = c.moving }

// Interrupt is like Pause, but the stop is for the sake of a thread's OpenCL call, and its reason says so. It also ends
// a Resume that has yet to begin, unless Disregard comes first.
func (c *Controller) Interrupt(thread int) { c.interrupting = cmp.Or(thread, -1) }

// Disregard takes back an Interrupt that has not had its effect.
func (c *Controller) Disregard() { c.interrupting = 0 }

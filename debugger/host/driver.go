package host

import (
	"cmp"
	"slices"

	"clscope/debugger/ptrace"
	"clscope/debugger/symbols"
	"clscope/session"
)

// LetDriverRun lets the threads of the drivers and the agent run while the program's own stay stopped, or stops them
// again. Commands on the device can then end, and buffers be read.
func (c *Controller) LetDriverRun(run bool) {
	if c.moving || !c.frozen || run == c.driverRuns {
		return
	} else if c.driverRuns = run; !run {
		c.freeze()
		return
	}
	for _, thread := range c.threads() {
		if thread != c.thread && c.images[thread.Process].servesDriver(thread) {
			thread.Free()
		}
	}
}

// holdDriver stops all threads, until the function that it returns is called.
func (c *Controller) holdDriver() (resume func()) {
	ran := c.driverRuns
	c.LetDriverRun(false)
	return func() { c.LetDriverRun(ran) }
}

// isInOpenCL reports whether the agent is on a thread's stack. A thread that is started then is the driver's or the
// agent's. It reads no debug information, which would slow down every program's start.
func (c *Controller) isInOpenCL(thread *ptrace.Thread) bool {
	const deepest = 64
	im, registers, found := c.images[thread.Process], thread.Registers(), thread.Is64Bit()
	for depth := uint64(0); im != nil && found && depth < deepest; depth++ {
		pc := registers.PC() - min(depth, 1)
		m := im.mappingAt(pc)
		if m == nil || m.isAgent() {
			return m != nil
		}
		// The C library's clone has no rules just after its system call, where it has not yet touched the stack.
		rules := cmp.Or(m.Rules(pc-m.bias), symbols.EntryRules)
		registers, found = rules.Caller(im.process, &registers, rules.CFA(im.process, &registers))
	}
	return false
}

// servesDriver reports whether a thread is a driver's or the agent's, and is not in a callback of the program's.
func (im *image) servesDriver(thread *ptrace.Thread) bool {
	return thread.Helper && !slices.ContainsFunc(im.upToOwnFrame(thread), func(f Frame) bool { return IsUsers(f.Frame) })
}

// HasCrashed reports whether a thread is about to die of a signal, be that told yet or not.
func (c *Controller) HasCrashed() bool {
	return c.tracer.HasDying() || (c.stop != nil && c.stop.Reason == Crashed)
}

func (c *Controller) threadWith(id int) *ptrace.Thread {
	threads := c.threads()
	if i := slices.IndexFunc(threads, func(thread *ptrace.Thread) bool { return thread.ID == id }); i >= 0 {
		return threads[i]
	}
	return nil
}

// SelectID selects a thread by the system's id for it, and reports whether there is one.
func (c *Controller) SelectID(id int) bool {
	thread := c.threadWith(id)
	return thread != nil && c.SelectThread(thread.Number) == nil
}

// StackOf returns the stack of a thread, by the system's id for it, also while the program runs.
func (c *Controller) StackOf(id int) []session.Frame {
	thread := c.threadWith(id)
	if thread == nil {
		return nil
	} else if !c.frozen {
		thread.Process.Freeze()
		defer thread.Process.Release()
	}
	im := c.images[thread.Process]
	c.refresh(im)
	return Plain(bothEnds(im.walk(thread, 0, false)))
}

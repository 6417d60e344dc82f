package host

import (
	"cmp"
	"iter"
	"slices"

	"clscope/debugger/amd64"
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
		if thread != c.thread && thread.Helper && (thread.Name() == "clscope-agent" || !c.isInAgent(thread)) {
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

// agentFrame returns the registers of the agent's innermost frame on a thread's stack. It reads no debug information:
// that of the C library alone can take a tenth of a second.
func (im *image) agentFrame(thread *ptrace.Thread) (registers amd64.Registers, innermost, found bool) {
	const deepest = 64
	registers, found = thread.Registers(), thread.Is64Bit()
	for depth := uint64(0); found && depth < deepest; depth++ {
		pc := registers.PC() - min(depth, 1)
		m := im.mappingAt(pc)
		if m == nil || m.isAgent() {
			return registers, depth == 0, m != nil
		}
		// The C library's clone has no rules just after its system call, where it has not yet touched the stack.
		rules := cmp.Or(m.Rules(pc-m.bias), symbols.EntryRules)
		registers, found = rules.Caller(im.process, &registers, rules.CFA(im.process, &registers))
	}
	return registers, false, false
}

// isInAgent is true in an OpenCL call, in which a driver starts its threads, and in a callback.
func (c *Controller) isInAgent(thread *ptrace.Thread) (is bool) {
	if im := c.images[thread.Process]; im != nil {
		_, _, is = im.agentFrame(thread)
	}
	return is
}

// fromCall gives a thread's frames from the OpenCL call that it is in, if it is in one.
func (im *image) fromCall(thread *ptrace.Thread) iter.Seq[Frame] {
	if registers, innermost, found := im.agentFrame(thread); found {
		return im.walkFrom(im.activation(registers, innermost), thread, 0, false)
	}
	return im.walk(thread, 0, false)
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

// StackOf returns the stack of a thread from its OpenCL call on, by the system's id for it, also while the program runs.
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
	return Plain(bothEnds(im.fromCall(thread)))
}

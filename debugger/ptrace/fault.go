package ptrace

import "golang.org/x/sys/unix"

// A handler such as LLVM's is taken away by the first signal that reaches it, and a kernel faults on all of a driver's
// threads at once. So such signals go out one at a time, and each is judged again just before.

// offerFault reports whether the thread can go on now with the signal that its program had a handler for.
func (thread *Thread) offerFault() bool {
	p, signal := thread.Process, *thread.offered
	if p.receiving != nil {
		return false
	} else if thread.offered = nil; !thread.handles(thread.signal) {
		p.tracer.queue(Event{Kind: Dying, Thread: thread, Signal: signal})
		return false
	}
	if signal.IsFault() {
		thread.LastFault = signal
	}
	// For a stopped thread this takes effect once it has entered the handler.
	_ = request(unix.PTRACE_INTERRUPT, thread.ID, 0, 0) // if it has been killed, its end is on its way
	p.receiving = thread
	return true
}

// received passes the turn on, if it was this thread's.
func (thread *Thread) received() {
	p := thread.Process
	if p.receiving != thread {
		return
	}
	p.receiving = nil
	for _, next := range p.threads {
		if next.offered != nil && !next.isHeld() {
			next.resume()
		}
	}
}

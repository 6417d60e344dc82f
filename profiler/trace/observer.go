package trace

import (
	"clscope/opencl/api"
	"clscope/opencl/stream"
)

// Observer is told of events as they are read, in the order of their times, so that it can work on a session of
// any size without an index. Its functions may be nil. They run with the write lock held, and what they are given
// is valid only until they return.
type Observer struct {
	// EveryCall has each call decoded and given to Returned. Otherwise most quick calls only count in Briefs.
	EveryCall bool
	Returned  func(*Return)
	// Briefs tells of a stretch in which a thread spent so long in quick calls that all succeeded.
	Briefs func(th *Thread, span Span, busy int64)
	// Polled tells that the thread's last call was the first of a run.
	Polled func(th *Thread, first CallID, from SiteID, run PollRun, span Span)
	// Ended comes once for each command, when its times are known or never will be.
	Ended      func(*Ended)
	Figures    func(CommandID, []Figure)
	Cloned     func(original, clone *Kernel)
	RangeBegun func(th *Thread, name []byte, time int64)
	RangeEnded func(th *Thread, time int64)
	Finished   func()
}

// Observe sets the trace's one observer. It comes before the first Refresh.
func (t *Trace) Observe(o Observer) { t.observer = o }

// IsIndexed reports whether events can be looked up. Only then does a call's number mean the same on every reading.
func (t *Trace) IsIndexed() bool { return t.mode == Indexed }

// Return is a call that has returned.
type Return struct {
	Span
	Thread   *Thread
	ID       CallID
	Site     SiteID
	Function *api.Function
	Status   int32
	// Call is nil for queries, retains, releases and the setting of arguments, unless EveryCall is set.
	Call *stream.Call
	// Command is what it enqueued, if anything.
	Command   *Command
	CommandID CommandID
	Build     *Build
	// Dropped is the object whose last reference it gave up, if any, and Freed the memory that went with it.
	Dropped Object
	Freed   uint64
}

// Ended is a command whose outcome is known.
type Ended struct {
	Command
	ID CommandID
	// The rest is of its enqueue call.
	Thread   *Thread
	Function *api.Function
	Enqueue  Span
	Site     SiteID
}

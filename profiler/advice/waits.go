package advice

import (
	"fmt"
	"maps"
	"slices"

	"clscope/opencl/api"
	"clscope/profiler/trace"
	"clscope/profiler/units"
)

const (
	// A few idle waits are common on the way out of a tidy program.
	idleWaitsOfQueue = 4
	loneWaits        = 16
	spinningPolls    = 200
)

// waits has the rules on synchronisation. It follows what the program knows to have ended, not what has.
type waits struct {
	queues map[uint32]*queueState // by the object's number
	// byLastEvent finds a queue by the event of its last command.
	byLastEvent map[eventKey]*queueState
	// lastWaited is the queue that was last waited for, if nothing has been enqueued since.
	lastWaited *queueState
	lastWait   site
	// lone is set if that wait was for one kernel alone.
	lone bool

	// ofReleased has the idle waits of queues that are gone.
	ofReleased, needless, spinning evidence
	polls                          int64
}

type eventKey struct {
	process *trace.Process
	handle  uint64
}

type queueState struct {
	inOrder bool
	// What has been enqueued since the queue was last known to be empty.
	kernels, others int
	lastEnqueue     int64
	lastEvent       eventKey
	idleWaits       evidence
}

var (
	clFinish        = api.ByName("clFinish")
	clWaitForEvents = api.ByName("clWaitForEvents")
	clGetEventInfo  = api.ByName("clGetEventInfo")
)

func (a *Adviser) followWaits(r *trace.Return) {
	switch p := r.Thread.Process; {
	case r.Function == clFinish:
		if o := p.ObjectAt(r.Call.Value("command_queue"), r.Start); o.Kind == trace.QueueObject {
			a.waited(entry(&a.queues, o.Index), r)
		}
	case r.Function == clWaitForEvents:
		for _, handle := range api.Numbers(r.Call.Pointee("event_list"), int(p.Header().WordSize)) {
			if q := a.byLastEvent[eventKey{p, handle}]; q != nil && q.inOrder && a.isOfLastCommand(q, p.ObjectAt(handle, r.Start)) {
				a.waited(q, r)
			}
		}
	case r.Dropped.Kind == trace.QueueObject:
		if q := a.queues[r.Dropped.Index]; q != nil {
			a.ofReleased.merge(q.idleEvidence())
			delete(a.byLastEvent, q.lastEvent)
			delete(a.queues, r.Dropped.Index)
		}
	}
}

// isOfLastCommand guards against a later event that has got the same handle.
func (a *Adviser) isOfLastCommand(q *queueState, event trace.Object) bool {
	_, _, created := a.trace.Creation(event)
	return created == q.lastEnqueue
}

func (q *queueState) idleEvidence() *evidence {
	if q.idleWaits.count < idleWaitsOfQueue {
		return &evidence{}
	}
	return &q.idleWaits
}

func (a *Adviser) waited(q *queueState, r *trace.Return) {
	switch {
	case q.lastEnqueue > r.Start: // another thread's, which the wait need not have covered
	case q.kernels+q.others > 0:
		a.lastWaited, a.lastWait, a.lone = q, siteOf(r), q.inOrder && q.kernels == 1 && q.others == 0
		q.kernels, q.others = 0, 0
	case r.Function == clFinish || r.Call.Value("num_events") == 1:
		a.note(&q.idleWaits, siteOf(r), r.Duration())
	}
}

// followEnqueue returns what came before the command.
func (a *Adviser) followEnqueue(r *trace.Return, kind trace.CommandKind, blocking bool) (before prelude) {
	queue := a.trace.QueueOf(r.Command)
	q := entry(&a.queues, uint32(queue.Number-1))
	before = prelude{afterWait: a.lastWaited != nil, behindKernels: q.kernels > 0, needlessWait: a.lastWaited == q && a.lone}
	if before.needlessWait {
		a.note(&a.needless, a.lastWait, 0)
	}
	if q.inOrder, q.lastEnqueue, a.lastWaited = !queue.OutOfOrder, r.End, nil; kind == trace.Dispatch {
		q.kernels++
	} else {
		q.others++
	}
	p := r.Thread.Process
	if event := (eventKey{p, p.Word(r.Call.Pointees[eventParameter[r.Function.ID]])}); event != q.lastEvent {
		if a.byLastEvent[q.lastEvent] == q {
			delete(a.byLastEvent, q.lastEvent)
		}
		q.lastEvent = event
	}
	if q.lastEvent.handle != 0 {
		a.byLastEvent[q.lastEvent] = q
	}
	if blocking && q.inOrder {
		q.kernels, q.others, a.lastWaited, a.lone = 0, 0, q, false
	}
	return before
}

func (a *Adviser) polled(th *trace.Thread, first trace.CallID, from trace.SiteID, run trace.PollRun, span trace.Span) {
	a.logPolls(th, span)
	// A loop that sleeps or works between its polls does not spin.
	if run.Count > 1 && span.Duration()/run.Count < 10*microsecond {
		a.polls += run.Count
		a.note(&a.spinning, site{clGetEventInfo, th, first, from, span.End}, span.Duration())
	}
}

func (a *Adviser) waitItems() (items []Item) {
	if a.polls >= spinningPolls {
		items = append(items, a.spinning.item(NeedlessSync,
			fmt.Sprintf("Redundant synchronisation: the host spins on clGetEventInfo, with %s in %s.", units.Plural(a.polls, "poll", "polls"), units.Plural(a.spinning.count, "loop", "loops")),
			"Wait with clWaitForEvents, or set a callback, which leaves the core free."))
	}
	if !a.sawAll(hasAny("Enqueue")) {
		return items
	}
	var idle evidence
	idle.merge(&a.ofReleased)
	for _, number := range slices.Sorted(maps.Keys(a.queues)) {
		idle.merge(a.queues[number].idleEvidence())
	}
	if idle.count > 0 {
		items = append(items, idle.item(NeedlessSync,
			fmt.Sprintf("Redundant synchronisation: %s, such as %s, came when the queue was known to be empty.", units.Plural(idle.count, "wait", "waits"), idle.calls[0].Function),
			"Drop them. A blocking read or an earlier wait has already covered the queue's commands."))
	}
	if e := &a.needless; e.count >= loneWaits && a.matters(e.time) {
		items = append(items, e.item(NeedlessSync,
			fmt.Sprintf("Needless synchronisation: %s waited for a single kernel %s, only for the program to enqueue more on the same queue. The device stood still for %s.",
				e.calls[0].Function, times(e.count), units.Duration(e.time)),
			"An in-order queue keeps the order by itself. Wait once, when the host needs a result."))
	}
	return items
}

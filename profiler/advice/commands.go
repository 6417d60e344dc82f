package advice

import (
	"fmt"
	"slices"
	"strings"

	"clscope/opencl/api"
	"clscope/profiler/trace"
	"clscope/profiler/units"
)

const (
	tinyBytes    = 4 << 10
	tinyDuration = 25 * microsecond
	manyCommands = 64
	// So many tiny transfers for each dispatch are too many, however little they cost on this device.
	tinyForEach = 8
	// A blocking call also waits for earlier commands, so no more of it than this counts as its own cost.
	callCost = 25 * microsecond
	// A few blocking writes before the first kernel are how programs set up, and hold up nothing.
	setUpWrites = 16
	loopWrites  = 3
)

// commands has the rules on what is enqueued.
type commands struct {
	// enqueues has what is known of the commands that have yet to end, where that is anything.
	enqueues map[trace.CommandID]enqueue

	dispatches     int64
	blockingWrites evidence
	lateWrites     int64
	stalled        int64 // time in writes that waited behind kernels
	tinyTransfers  evidence
	tinyMoved      uint64
	tinyKernels    map[*trace.Group]*evidence
	misfits        map[misfitKey]*misfit
}

type enqueue struct {
	prelude
	misfit *misfit
}

// prelude says what the host did before a command.
type prelude struct{ afterWait, needlessWait, behindKernels bool }

var blockingParameter, eventParameter = func() (blocking, event [api.FunctionLimit]int) {
	for _, f := range api.Functions {
		blocking[f.ID], event[f.ID] = slices.IndexFunc(f.Params, func(p api.Param) bool { return strings.HasPrefix(p.Name, "blocking") }), f.Index("event")
	}
	return blocking, event
}()

func (a *Adviser) enqueued(r *trace.Return) {
	group, i := a.trace.GroupOf(r.Command), blockingParameter[r.Function.ID]
	blocking := i >= 0 && uint32(r.Call.Values[i]) != 0
	known := enqueue{prelude: a.followEnqueue(r, group.Kind, blocking)}
	switch {
	case group.Kind == trace.Dispatch:
		a.dispatches, known.misfit = a.dispatches+1, a.checkWorkSize(r, group)
	case group.Kind == trace.Write && blocking:
		a.note(&a.blockingWrites, siteOf(r), r.Duration())
		if a.dispatches > 0 {
			a.lateWrites++
		}
		if known.behindKernels {
			a.stalled += r.Duration()
		}
	}
	if known.behindKernels = false; known != (enqueue{}) {
		a.enqueues[r.CommandID] = known
	}
}

func (a *Adviser) ended(e *trace.Ended) {
	known := a.enqueues[e.ID]
	delete(a.enqueues, e.ID)
	group, at := a.trace.GroupOf(&e.Command), site{e.Function, e.Thread, e.Call, e.Site, e.Enqueue.End}
	cost := min(e.Enqueue.Duration(), callCost) + e.Duration()
	if known.misfit != nil {
		known.misfit.took += e.Duration()
	}
	switch kind := group.Kind; {
	case kind == trace.Dispatch && e.State == trace.Timed && e.Duration() <= tinyDuration:
		a.note(entry(&a.tinyKernels, group), at, cost)
	case (kind == trace.Read || kind == trace.Write || kind == trace.Copy || kind == trace.Map) && e.Bytes <= tinyBytes:
		a.note(&a.tinyTransfers, at, cost)
		a.tinyMoved += e.Bytes
	}
	if e.State == trace.Timed && group.Kind != trace.Marker && group.Kind != trace.Barrier {
		a.addWork(work{e.Span, at, e.Enqueue.Start, a.trace.QueueOf(&e.Command), e.Bytes, group.Kind, known.prelude})
	}
}

func (a *Adviser) commandItems() (items []Item) {
	w := &a.blockingWrites
	if repeated := w.count >= setUpWrites || a.lateWrites >= loopWrites; (repeated || a.stalled >= 10*millisecond) && a.matters(w.time) {
		items = append(items, w.item(BlockingWrite,
			fmt.Sprintf("%s held up the host for %s.", units.Plural(w.count, "blocking write", "blocking writes"), units.Duration(w.time)),
			"Pass CL_FALSE, and leave the host's memory as it is until the write's event has completed or a later wait has returned."))
	}
	if e := &a.tinyTransfers; e.count >= manyCommands && (a.matters(e.time) || e.count >= tinyForEach*a.dispatches) {
		items = append(items, e.item(TinyTransfers,
			fmt.Sprintf("%s moved only %s each on average, and cost %s.", units.Plural(e.count, "tiny transfer", "tiny transfers"), units.Bytes(a.tinyMoved/uint64(e.count)), units.Duration(e.time)),
			"Gather them into fewer, larger ones. Small values can go as kernel arguments."))
	}
	for group, e := range a.tinyKernels {
		if e.count >= manyCommands && 2*e.count > group.Timed && a.matters(e.time) {
			items = append(items, e.item(TinyDispatches,
				fmt.Sprintf("%s of %s ran for no more than %s each, which is about what it costs to launch one.",
					units.Plural(e.count, "tiny dispatch", "tiny dispatches"), group.Name, units.Duration(tinyDuration)),
				"Give each dispatch more work: a larger range, a loop inside the kernel, or several kernels fused into one."))
		}
	}
	return items
}

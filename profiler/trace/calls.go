package trace

import (
	"math"
	"slices"
	"strings"

	"clscope/opencl/api"
	"clscope/opencl/stream"
)

// threadReader is one thread's place in the merge.
type threadReader struct {
	cursor  *stream.Cursor
	holding bool // the cursor stands on a record that is yet to be applied
	number  uint32
	now     int64 // of the last record applied
	chunk   *stream.Chunk
	place   int64  // of that chunk
	site    SiteID // of its last call

	frames   []frame
	lastPoll frame // the last clGetEventInfo, which a run of polls extends
	// Most arguments are set on the same kernel as the one before.
	kernelHandle, kernelEpoch uint64
	kernel                    *Kernel
	// lastMaker is the last call that can have created an object. Some objects' records follow it.
	lastMaker maker
	// lastCommand is the last that the thread has enqueued.
	lastCommand CommandID
	lastGroup   *Group
}

func (r *threadReader) advance() bool {
	r.holding = r.holding || r.cursor.Next()
	return r.holding
}

// holdsPlainReturn reports whether the next record is one that no other thread's depends on.
func (r *threadReader) holdsPlainReturn() bool {
	return r.cursor.Kind == stream.Leave && len(r.frames) > 0 && r.frames[len(r.frames)-1].role < enqueues
}

// frame is a call that has not returned.
type frame struct {
	function *api.Function
	role     role
	listed   bool
	id       CallID
	site     SiteID
	start    int64
	end      int64 // of a poll
	command  CommandID
	kernel   uint64 // of a call that sets an argument
	argument uint64
	call     stream.Call // decoded only where the role needs it
	build    *Build
	// An imported file states what a transfer moved.
	bytes    uint64
	hasBytes bool
	counted  *Object // whose references the call changes
	dropped  Object  // whose last reference it gives up
}

// role says what the loader needs from a call beyond its times.
type role uint8

const (
	plain role = iota
	polling
	setsArgument
	retains
	releases
	enqueues
	makesObjects
	observed // only observers need its arguments
)

var roles = func() (roles [api.FunctionLimit]role) {
	for i := range api.Functions {
		switch f := &api.Functions[i]; {
		case f.Name == "clGetEventInfo":
			roles[f.ID] = polling
		case strings.HasPrefix(f.Name, "clSetKernelArg"):
			roles[f.ID] = setsArgument
		case strings.HasPrefix(f.Name, "clRetain"):
			roles[f.ID] = retains
		case strings.HasPrefix(f.Name, "clRelease"):
			roles[f.ID] = releases
		case f.EnqueuesCommand():
			roles[f.ID] = enqueues
		case f.ShapesObjects(), f.Name == "clGetPlatformIDs", f.Name == "clGetDeviceIDs":
			roles[f.ID] = makesObjects
		case allocates(f), frees(f), f.Name == "clFinish", f.Name == "clWaitForEvents", f.Deprecation().Since != 0:
			roles[f.ID] = observed
		}
	}
	return roles
}()

func (t *Trace) apply(th *Thread) {
	r := &th.reader
	c := r.cursor
	if c.Broken {
		t.dropOpenEvents(th)
	}
	r.now = max(r.now, c.Time-t.origin)
	fields := c.Fields()
	switch c.Kind {
	case stream.Enter, stream.EnterUnlisted:
		t.enter(th, &fields, c.Kind == stream.Enter)
	case stream.Leave:
		t.leave(th, &fields)
	default:
		t.loader.maker = r.lastMaker
		t.applyFact(th, &fields)
	}
	if fields.Malformed {
		t.loader.malformed++
	}
}

// dropOpenEvents ends the calls and ranges whose own ends were lost with a damaged stretch.
func (t *Trace) dropOpenEvents(th *Thread) {
	r := &th.reader
	for depth, f := range r.frames {
		if f.listed && t.mode == Indexed {
			t.setDuration(f.id, 1, 0)
			t.End = max(t.End, f.start+1)
			t.trackAt(&th.Calls, depth, CallEvent).add(uint32(f.id), f.start, f.start+1)
		}
	}
	for len(th.OpenRanges) > 0 {
		t.endRange(th)
	}
	r.frames, r.lastPoll, r.cursor.Broken = r.frames[:0], frame{}, false
}

func (t *Trace) place(r *threadReader) int64 {
	if r.chunk != r.cursor.Chunk {
		r.chunk, r.place = r.cursor.Chunk, t.loader.placeOf[r.cursor.Chunk]
	}
	return r.place + int64(r.cursor.At)
}

func (t *Trace) enter(th *Thread, fields *stream.Fields, listed bool) {
	function := api.ByID(fields.Function())
	if function == nil {
		fields.Malformed = true
		return
	}
	r := &th.reader
	// Frames are reused as they lie, which keeps the slices of their calls.
	r.frames = slices.Grow(r.frames, 1)[:len(r.frames)+1]
	f := &r.frames[len(r.frames)-1]
	f.function, f.role, f.listed, f.start, f.site = function, roles[function.ID], listed, r.now, 0
	if listed {
		f.site = r.site
		t.Totals.API[function.ID].Calls++
		f.id = t.addCall(pack(r.now, function.ID, t.place(r)))
	}
	if t.observer.EveryCall && f.role < enqueues {
		all := *fields
		f.call.ReadEntry(function, &all)
	}
	switch f.role {
	case plain, polling:
	case setsArgument:
		if t.mode == Indexed {
			f.kernel, f.argument = fields.ArgumentPointer(), fields.Number()
		}
	case retains, releases:
		// By the time that a release returns, another thread may have been given the same handle.
		f.counted, f.dropped = th.Process.own(fields.ArgumentPointer()), Object{}
		if f.count(1); f.role == releases && f.counted != nil && f.counted.References == 0 {
			f.dropped = *f.counted
		}
	case enqueues:
		f.call.ReadEntry(function, fields)
		if listed {
			f.command, t.loader.nextCommand = t.loader.nextCommand, t.loader.nextCommand+1
		}
		if listed && t.mode == Indexed {
			t.commands.add(Command{Call: f.id})
		}
	case makesObjects, observed:
		f.call.ReadEntry(function, fields)
		f.build = nil
	}
}

func (t *Trace) addCall(call packedCall) CallID {
	if t.loader.nextCall++; t.mode == Indexed {
		t.calls.add(call)
	}
	return t.loader.nextCall - 1
}

func (t *Trace) leave(th *Thread, fields *stream.Fields) {
	r := &th.reader
	depth := len(r.frames) - 1
	if depth < 0 {
		return // its entry is in a lost stretch, or in the parent of a fork
	}
	f := &r.frames[depth]
	r.frames = r.frames[:depth]
	var status int32
	switch {
	case f.role >= enqueues:
		f.call.ReadLeave(fields)
		if f.hasBytes = fields.More(); f.hasBytes {
			f.bytes = fields.Number()
		}
		status, r.lastMaker = f.call.Status, maker{site: f.site, function: uint8(f.function.ID), thread: uint16(min(r.number, math.MaxUint16))}
		if f.listed {
			r.lastMaker.call = uint32(f.id) + 1
		}
		t.loader.maker = r.lastMaker
	case t.observer.EveryCall:
		f.call.ReadLeave(fields)
		status = f.call.Status
	default:
		status = fields.Status()
	}
	if f.listed {
		t.countCall(th, f, depth, status)
	}
	t.loader.returned = Return{Thread: th, ID: f.id, Site: f.site, Span: Span{f.start, r.now}, Function: f.function, Status: status}
	t.follow(th, f, status)
	if f.listed && t.observer.Returned != nil {
		if f.role >= enqueues || t.observer.EveryCall {
			t.loader.returned.Call = &f.call
		}
		t.observer.Returned(&t.loader.returned)
	}
}

// follow applies what a call that has returned did to objects and commands.
func (t *Trace) follow(th *Thread, f *frame, status int32) {
	r := &th.reader
	switch {
	case f.role == makesObjects:
		t.addObjects(th.Process, f, r.now)
	case status != 0 && (f.role == retains || f.role == releases):
		f.count(-1)
	case status != 0 || !f.listed:
	case f.role == releases:
		t.drop(th.Process, f.dropped, r.now)
	case f.role == observed:
		t.followAllocations(th.Process, &f.call, r.now)
	case f.role == setsArgument && t.mode == Indexed:
		t.setArgument(th, f.kernel, f.argument, f.id)
	case f.role == enqueues:
		t.addCommand(th.Process, f, r.now)
		t.followAllocations(th.Process, &f.call, r.now)
		r.lastCommand, r.lastGroup = f.command, t.GroupOf(&t.loader.enqueued)
	case f.role == polling:
		r.lastPoll = frame{function: f.function, id: f.id, site: f.site, start: f.start, end: r.now}
	}
}

func (t *Trace) countCall(th *Thread, f *frame, depth int, status int32) {
	duration, flags := th.reader.now-f.start, uint64(flagReturned)
	total := &t.Totals.API[f.function.ID]
	total.add(duration, f.id.Event())
	if status != 0 {
		total.Errors++
		flags |= flagFailed
		t.Totals.NoPlatform = t.Totals.NoPlatform || status == api.PlatformNotFound
	}
	if t.mode == TotalsOnly {
		return
	}
	t.setDuration(f.id, duration, flags)
	t.trackAt(&th.Calls, depth, CallEvent).add(uint32(f.id), f.start, f.start+duration)
}

// addPolls folds repeats into the thread's last poll, which then lasts until end.
func (t *Trace) addPolls(th *Thread, run PollRun, end int64) {
	first := th.reader.lastPoll
	th.reader.lastPoll = frame{}
	if first.function == nil || run.Count <= 0 || run.Total < 0 || run.Count > maxTime || run.Total > maxTime {
		return
	}
	total := &t.Totals.API[first.function.ID]
	if imported := t.Manifest.Imported; imported == nil || !imported.RunsCountOnce {
		total.Calls += run.Count
		total.addAlike(run)
	}
	if t.observer.Polled != nil {
		t.observer.Polled(th, first.id, first.site, PollRun{run.Count + 1, run.Total + first.end - first.start}, Span{first.start, end})
	}
	if t.mode == TotalsOnly {
		return
	}
	span := t.callSpan(first.id)
	t.polls[first.id] = PollRun{run.Count + 1, run.Total + span.Duration()}
	t.setDuration(first.id, end-span.Start, flagPolls)
	for _, track := range th.Calls {
		if track.Len() > 0 && track.At(track.Len()-1) == first.id.Event() {
			track.lengthen(span.Start, span.End, end)
		}
	}
}

// finishPolls takes the run that a thread was in when its process ended from the header of its last chunk.
func (t *Trace) finishPolls(th *Thread) {
	r := &th.reader
	chunk, first := r.cursor.Chunk, r.lastPoll
	if first.function == nil || chunk.PollsAt != chunk.Committed || r.cursor.Broken {
		return
	}
	end := max(r.now, min(t.Relative(chunk.PollsEnd), maxTime/2))
	t.addPolls(th, PollRun{chunk.Polls, chunk.PollsTotal}, end)
	if chunk.PollEntered != 0 {
		// The poll in flight has the arguments of the run's first.
		f := frame{function: first.function, listed: true, start: max(end, min(t.Relative(chunk.PollEntered), maxTime/2))}
		if end = f.start; t.mode == Indexed {
			place := t.calls.at(uint32(first.id)).place()
			f.id = t.addCall(pack(f.start, f.function.ID, place))
		}
		t.Totals.API[f.function.ID].Calls++
		r.frames = append(r.frames, f)
	}
	t.End = max(t.End, end)
}

func (t *Trace) beginRange(th *Thread, name []byte) {
	if t.observer.RangeBegun != nil {
		t.observer.RangeBegun(th, name, th.reader.now)
	}
	if t.mode == TotalsOnly {
		return
	}
	id, known := t.loader.nameIDs[string(name)]
	if !known {
		id = uint32(len(t.names))
		t.names = append(t.names, string(name))
		t.loader.nameIDs[t.names[id]] = id
	}
	now := th.reader.now
	th.OpenRanges = append(th.OpenRanges, RangeID(t.ranges.add(Range{Span{now, now}, true, id, th.reader.number})))
}

func (t *Trace) endRange(th *Thread) {
	if t.observer.RangeEnded != nil {
		t.observer.RangeEnded(th, th.reader.now)
	}
	depth := len(th.OpenRanges) - 1
	if depth < 0 {
		return
	}
	id := uint32(th.OpenRanges[depth])
	th.OpenRanges = th.OpenRanges[:depth]
	r := t.ranges.at(id)
	r.End, r.Open = th.reader.now, false
	t.trackAt(&th.Ranges, depth, RangeEvent).add(id, r.Start, r.End)
}

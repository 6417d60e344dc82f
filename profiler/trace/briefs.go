package trace

import (
	"clscope/opencl/api"
	"clscope/opencl/stream"
)

// briefBatch is how many brief calls are taken at a time.
const briefBatch = 256

var briefFunctions = func() (takes [256]uint8) {
	for _, f := range api.Functions {
		switch roles[f.ID] {
		case plain:
			takes[f.ID] = stream.AnyArguments
		case setsArgument:
			takes[f.ID] = stream.SmallArguments
		default:
		}
	}
	return takes
}()

// readBriefs takes a batch of brief calls in a few tight passes, with the outcome that apply would have.
// It returns how many it took.
func (t *Trace) readBriefs(th *Thread, until int64) int {
	r := &th.reader
	if t.observer.EveryCall || !r.cursor.AtEntry() || r.cursor.Time-t.origin != r.now {
		return 0
	}
	briefs := r.cursor.Briefs(t.loader.briefs[:], until, &briefFunctions)
	if len(briefs) == 0 {
		return 0
	}
	r.now = r.cursor.Time - t.origin
	first, busy := t.loader.nextCall, int64(0)
	t.loader.nextCall += CallID(len(briefs))
	for start, end := 0, 0; start < len(briefs); start = end {
		function := briefs[start].Function
		total := &t.Totals.API[function]
		busy -= total.Total
		for ; end < len(briefs) && briefs[end].Function == function; end++ {
			total.add(int64(briefs[end].Duration), (first + CallID(end)).Event())
		}
		total.Calls, busy = total.Calls+int64(end-start), busy+total.Total
	}
	if t.observer.Briefs != nil {
		t.observer.Briefs(th, Span{briefs[0].Start - t.origin, r.now}, busy)
	}
	if t.mode == Indexed {
		t.indexBriefs(th, briefs, first)
	}
	return len(briefs)
}

func (t *Trace) indexBriefs(th *Thread, briefs []stream.Brief, first CallID) {
	r, origin := &th.reader, t.origin
	place := t.place(r) - int64(r.cursor.At)
	for rest := briefs; len(rest) > 0; {
		room := t.calls.extend(len(rest))
		for i := range room {
			b := &rest[i]
			room[i] = pack(b.Start-origin, api.FunctionID(b.Function), place+int64(b.At)).ended(int64(b.Duration), flagReturned)
		}
		rest = rest[len(room):]
	}
	track := t.trackAt(&th.Calls, len(r.frames), CallEvent)
	for done := 0; done < len(briefs); {
		run := briefs[done:min(len(briefs), done+track.roomInLeaf())]
		track.addRun(uint32(first)+uint32(done), uint32(len(run)), summarise(run, origin))
		done += len(run)
	}
	for i := range briefs {
		// Only the last of several calls that set one argument counts.
		if b := &briefs[i]; briefFunctions[b.Function] == stream.SmallArguments && (i+1 == len(briefs) || !b.IsLike(&briefs[i+1])) {
			kernel, argument := r.cursor.Arguments(b)
			t.setArgument(th, kernel, argument, first+CallID(i))
		}
	}
}

func summarise(run []stream.Brief, origin int64) node {
	var busy, longest int64
	position := 0
	for i := range run {
		duration := int64(run[i].Duration)
		if busy += duration; duration > longest {
			longest, position = duration, i
		}
	}
	last := &run[len(run)-1]
	return node{Span{run[0].Start - origin, last.Start + int64(last.Duration) - origin}, busy, longest, uint32(position)}
}

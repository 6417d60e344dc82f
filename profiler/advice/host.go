package advice

import (
	"cmp"
	"slices"

	"clscope/opencl/api"
	"clscope/profiler/trace"
)

// What a gap is put down to, beside functions and named ranges.
const (
	ownCode    = "the program's own code"
	quickCalls = "quick OpenCL calls"
	launching  = "waiting for the driver to start a command"
	inRange    = "the program's own code, in the range "
)

const (
	quickCall = 16 * microsecond
	// Alike stretches are joined up to this length, which is then how exactly a gap's edges are placed among them.
	grain = 100 * microsecond
	// maxStretches bounds a thread's log. Past it, the older half is summed up.
	maxStretches = 1 << 14
	maxRanges    = 256 // names
)

// stretch says that a thread spent so long in an activity, spread evenly over the span.
type stretch struct {
	trace.Span
	busy     int64
	activity int32
}

// hostLog keeps what a thread has done, until the device's times tell which of that fell into gaps.
type hostLog struct {
	stretches []stretch
	first     int // those before it have been used up
	ranges    []int32
	logged    int64 // the end of the last call or edge of a range
}

// activities numbers what a thread can be doing: functions by their own numbers, then quick calls, then ranges.
type activities struct {
	logs       map[*trace.Thread]*hostLog
	lastThread *trace.Thread
	lastLog    *hostLog
	rangeNames []string
	rangeIDs   map[string]*int32
	builds     []trace.Span
}

const (
	quickActivity = int32(api.FunctionLimit)
	firstRange    = quickActivity + 1
)

func (s *activities) name(activity int32) string {
	switch {
	case activity == quickActivity:
		return quickCalls
	case activity >= firstRange:
		return inRange + s.rangeNames[activity-firstRange]
	}
	return api.ByID(api.FunctionID(activity)).Name
}

func (s *activities) logOf(th *trace.Thread) *hostLog {
	if th != s.lastThread || s.lastLog == nil {
		s.lastThread, s.lastLog = th, entry(&s.logs, th)
	}
	return s.lastLog
}

func (l *hostLog) add(next stretch) {
	// Inside a range, calls and own code take turns.
	for i := len(l.stretches) - 1; i >= max(l.first, len(l.stretches)-2); i-- {
		if s := &l.stretches[i]; s.activity == next.activity && next.End-s.Start <= grain {
			s.End, s.busy = next.End, s.busy+next.busy
			return
		}
	}
	if len(l.stretches) == maxStretches {
		l.compact()
	}
	l.stretches = append(l.stretches, next)
}

func (l *hostLog) compact() {
	old, kept := l.stretches[l.first:max(l.first, maxStretches/2)], l.stretches[max(l.first, maxStretches/2):]
	var sums []stretch
	for _, s := range old {
		if i := slices.IndexFunc(sums, func(sum stretch) bool { return sum.activity == s.activity }); i >= 0 {
			sums[i].End, sums[i].busy = s.End, sums[i].busy+s.busy
		} else {
			sums = append(sums, s)
		}
	}
	slices.SortFunc(sums, func(x, y stretch) int { return cmp.Compare(x.Start, y.Start) })
	copy(l.stretches[len(sums):], kept)
	l.stretches, l.first = l.stretches[:copy(l.stretches, sums)+len(kept)], 0
}

// pass notes the time up to the end of a span, of which so much went to calls.
func (l *hostLog) pass(span trace.Span, busy int64, activity int32) {
	if n := len(l.ranges); n > 0 && l.ranges[n-1] != 0 && span.End-l.logged > busy {
		own := trace.Span{Start: l.logged, End: span.End}
		if busy == span.Duration() {
			own.End = span.Start
		}
		l.add(stretch{own, span.End - l.logged - busy, l.ranges[n-1]})
	}
	if l.logged = span.End; busy > 0 && activity >= 0 {
		l.add(stretch{span, busy, activity})
	}
}

func (s *activities) briefs(th *trace.Thread, span trace.Span, busy int64) {
	s.logOf(th).pass(span, busy, quickActivity)
}

func (s *activities) logCall(r *trace.Return) {
	activity, log := int32(r.Function.ID), s.logOf(r.Thread)
	if r.Build != nil {
		// A build counts on whichever thread it runs.
		activity, s.builds = -1, append(s.builds, r.Span)
	} else if r.Duration() < quickCall {
		activity = quickActivity
	}
	// Calls from a callback inside this one have had their share.
	span := trace.Span{Start: max(r.Start, log.logged), End: r.End}
	log.pass(span, span.Duration(), activity)
}

func (s *activities) logPolls(th *trace.Thread, span trace.Span) {
	log := s.logOf(th)
	span.Start = min(log.logged, span.End)
	log.pass(span, span.Duration(), int32(clGetEventInfo.ID))
}

func (s *activities) rangeBegun(th *trace.Thread, name []byte, time int64) {
	id := s.rangeIDs[string(name)]
	if id == nil {
		if id = new(int32); len(s.rangeNames) < maxRanges {
			id = entry(&s.rangeIDs, string(name))
			*id, s.rangeNames = firstRange+int32(len(s.rangeNames)), append(s.rangeNames, string(name))
		}
	}
	log := s.logOf(th)
	log.pass(trace.Span{Start: time, End: time}, 0, 0)
	log.ranges = append(log.ranges, *id)
}

func (s *activities) rangeEnded(th *trace.Thread, time int64) {
	log := s.logOf(th)
	log.pass(trace.Span{Start: time, End: time}, 0, 0)
	log.ranges = log.ranges[:max(0, len(log.ranges)-1)]
}

func overlap(x, y trace.Span) int64 { return max(0, min(x.End, y.End)-max(x.Start, y.Start)) }

// spent tells how long each activity took within a gap. Gaps come in order.
func (l *hostLog) spent(gap trace.Span, visit func(activity int32, time int64)) {
	for l.first < len(l.stretches) && l.stretches[l.first].End <= gap.Start {
		l.first++
	}
	// Joining lets a stretch start before the one ahead of it, by up to the grain.
	for _, s := range l.stretches[l.first:] {
		if s.Start >= gap.End+grain {
			return
		} else if shared := overlap(s.Span, gap); shared > 0 {
			visit(s.activity, int64(float64(s.busy)*float64(shared)/float64(s.Duration())))
		}
	}
}

// building returns for how long within a gap any build ran. Gaps come in order, and builds by their ends.
func (s *activities) building(gap trace.Span) (time int64) {
	for len(s.builds) > 0 && s.builds[0].End <= gap.Start {
		s.builds = s.builds[1:]
	}
	for _, build := range slices.Backward(s.builds) {
		if shared := overlap(build, gap); shared > 0 {
			time, gap.End = time+shared, build.Start
		}
	}
	return time
}

package trace

import (
	"sort"

	"clscope/opencl/api"
)

// CallID numbers the calls of a session in the order in which they began.
type CallID uint32

// CommandID numbers the commands in the order of their enqueue calls.
type CommandID uint32

// RangeID numbers the program's named ranges.
type RangeID uint32

// EventKind tells the three kinds of thing on a timeline apart.
type EventKind uint8

// The kinds of event. The zero Event stands for none.
const (
	CallEvent EventKind = iota + 1
	CommandEvent
	RangeEvent
)

// Event names a call, a command or a range.
type Event struct {
	Kind  EventKind
	Index uint32
}

// Event returns the call as an event.
func (id CallID) Event() Event { return Event{CallEvent, uint32(id)} }

// Event returns the command as an event.
func (id CommandID) Event() Event { return Event{CommandEvent, uint32(id)} }

// Event returns the range as an event.
func (id RangeID) Event() Event { return Event{RangeEvent, uint32(id)} }

// Span is a stretch of time.
type Span struct{ Start, End int64 }

// Duration returns the span's length.
func (s Span) Duration() int64 { return s.End - s.Start }

// Overlaps reports whether the spans share a moment.
func (s Span) Overlaps(other Span) bool { return s.Start <= other.End && other.Start <= s.End }

// The widths of a packed call's fields, which set the limits of a session.
const (
	timeBits     = 53 // 104 days
	functionBits = 8
	placeBits    = 40 // 1 TiB of streams
	durationBits = 24

	maxTime      = 1<<timeBits - 1
	maxPlace     = 1<<placeBits - 1
	longDuration = 1<<durationBits - 1
	maxEvents    = 1<<32 - 2

	flagReturned = 1 << (timeBits + functionBits)
	flagFailed   = flagReturned << 1
	flagPolls    = flagReturned << 2
)

// packedCall holds start, function and flags in one word, and place on disk and duration in the other.
type packedCall struct{ head, tail uint64 }

func (c packedCall) start() int64             { return int64(c.head & maxTime) }
func (c packedCall) function() api.FunctionID { return api.FunctionID(uint8(c.head >> timeBits)) }
func (c packedCall) place() int64             { return int64(c.tail & maxPlace) }

func pack(start int64, function api.FunctionID, place int64) packedCall {
	return packedCall{uint64(start) | uint64(function)<<timeBits, uint64(place)}
}

// ended takes a duration of at most longDuration.
func (c packedCall) ended(duration int64, flags uint64) packedCall {
	return packedCall{c.head | flags, c.tail&maxPlace | uint64(duration)<<placeBits}
}

func (t *Trace) setDuration(id CallID, duration int64, flags uint64) {
	c := t.calls.at(uint32(id))
	if duration >= longDuration {
		t.long[id], duration = duration, longDuration
	}
	*c = c.ended(duration, flags)
}

func (t *Trace) callSpan(id CallID) Span {
	c := t.calls.at(uint32(id))
	duration := int64(c.tail >> placeBits)
	if duration == longDuration {
		duration = t.long[id]
	}
	return Span{c.start(), c.start() + duration}
}

// PollRun is a run of identical polls that stands as one call.
type PollRun struct {
	Count int64
	Total int64 // time inside the calls
}

// Call is what the index knows of a call.
type Call struct {
	Span
	Function *api.Function
	Failed   bool
	// InFlight is set for a call that has not returned. It lasts to the end of the trace.
	InFlight bool
	Polls    PollRun // zero for a single call
}

// CallCount returns the number of calls in the index, where a run of polls is one.
func (t *Trace) CallCount() int { return int(t.calls.length) }

// Call returns a call.
func (t *Trace) Call(id CallID) Call {
	c := t.calls.at(uint32(id))
	call := Call{Span: t.callSpan(id), Function: api.ByID(c.function()), Failed: c.head&flagFailed != 0, InFlight: c.head&flagReturned == 0}
	if call.InFlight && call.End == call.Start {
		call.End = max(call.Start, t.End)
	}
	if c.head&flagPolls != 0 {
		call.Polls = t.polls[id]
	}
	return call
}

// Outline returns the little of a call that searches and colours need, and is quicker than Call.
func (t *Trace) Outline(id CallID) (function *api.Function, failed bool) {
	c := t.calls.at(uint32(id))
	return api.ByID(c.function()), c.head&flagFailed != 0
}

// Count returns the number of events of a kind.
func (t *Trace) Count(kind EventKind) int {
	return int([...]uint32{CallEvent: t.calls.length, CommandEvent: t.commands.length, RangeEvent: t.ranges.length}[kind])
}

// ThreadOf returns the thread that made a call.
func (t *Trace) ThreadOf(id CallID) *Thread { return t.chunkAt(t.calls.at(uint32(id)).place()).thread }

// CallAt returns the first call that begins at or after a time, which may be CallCount.
func (t *Trace) CallAt(time int64) CallID {
	return CallID(sort.Search(t.CallCount(), func(i int) bool { return t.calls.at(uint32(i)).start() >= time }))
}

// Range is a stretch that the program named through clscope_markers.h.
type Range struct {
	Span
	Open   bool // it has not ended, and lasts to the end of the trace
	name   uint32
	thread uint32
}

// Range returns a range with its name and thread.
func (t *Trace) Range(id RangeID) (r Range, name string, thread *Thread) {
	r = *t.ranges.at(uint32(id))
	if r.Open {
		r.End = max(r.Start, t.End)
	}
	return r, t.names[r.name], t.loader.threads[r.thread]
}

// SpanOf returns where an event lies in time.
func (t *Trace) SpanOf(e Event) Span {
	switch e.Kind {
	case CallEvent:
		return t.Call(CallID(e.Index)).Span
	case CommandEvent:
		return t.commands.at(e.Index).Span
	case RangeEvent:
		r, _, _ := t.Range(RangeID(e.Index))
		return r.Span
	}
	return Span{}
}

// NameOf returns an event's function, kernel, kind of command or range name.
func (t *Trace) NameOf(e Event) string {
	switch e.Kind {
	case CallEvent:
		return api.ByID(t.calls.at(e.Index).function()).Name
	case CommandEvent:
		return t.GroupOf(t.commands.at(e.Index)).Name
	case RangeEvent:
		return t.names[t.ranges.at(e.Index).name]
	}
	return ""
}

package query

import (
	"cmp"
	"context"

	"clscope/profiler/trace"
)

// Finder finds events by name: a function, a kernel, a kind of command or a range.
type Finder struct {
	trace *trace.Trace
	word  *word
}

// NewFinder returns a finder for the names that contain the text. The caller holds the trace's read lock.
func NewFinder(t *trace.Trace, text string) *Finder { return &Finder{t, resolve(t, text)} }

// Matches reports whether an event has such a name. The caller holds the trace's read lock.
func (f *Finder) Matches(e trace.Event) bool {
	switch e.Kind {
	case trace.CallEvent:
		function, _ := f.trace.Outline(trace.CallID(e.Index))
		return f.word.functions[function.ID]
	case trace.CommandEvent:
		c := f.trace.Command(trace.CommandID(e.Index))
		return c.State != trace.NotEnqueued && f.word.groups[f.trace.GroupOf(c)]
	default:
		return f.word.isIn(f.trace.NameOf(e))
	}
}

// Found is the outcome of a search.
type Found struct {
	Event           trace.Event // zero if nothing matches
	Position, Count int         // Position counts from 1, in the order of time
}

type candidate struct {
	start int64
	event trace.Event
}

func (c candidate) compare(other candidate) int {
	return cmp.Or(cmp.Compare(c.start, other.start), cmp.Compare(c.event.Kind, other.event.Kind), cmp.Compare(c.event.Index, other.event.Index))
}

// Next finds the match after an event, or before it, and wraps round at the ends. The zero Event stands
// before the first.
func (f *Finder) Next(ctx context.Context, from trace.Event, backwards bool) (Found, error) {
	direction := 1
	if backwards {
		direction = -1
	}
	f.trace.RLock()
	origin := candidate{f.trace.SpanOf(from).Start, from}
	f.trace.RUnlock()

	var nearest, wrapped candidate
	count, behind := 0, 0
	err := f.each(ctx, func(c candidate) {
		count++
		best := &nearest
		if c.compare(origin)*direction <= 0 {
			best = &wrapped
			behind++
		}
		if best.event.Kind == 0 || c.compare(*best)*direction < 0 {
			*best = c
		}
	})
	found := Found{nearest.event, behind + 1, count}
	if nearest.event.Kind == 0 {
		found.Event, found.Position = wrapped.event, 1
	}
	if backwards {
		found.Position = count + 1 - found.Position
	}
	return found, err
}

func (f *Finder) each(ctx context.Context, visit func(candidate)) error {
	t := f.trace
	for _, kind := range []trace.EventKind{trace.CallEvent, trace.CommandEvent, trace.RangeEvent} {
		if kind == trace.CallEvent && f.word.functions == (word{}).functions {
			continue
		}
		for index, more := 0, true; more; {
			t.RLock()
			count := t.Count(kind)
			for stop := min(count, index+indexBatch); index < stop; index++ {
				if e := (trace.Event{Kind: kind, Index: uint32(index)}); f.Matches(e) {
					visit(candidate{t.SpanOf(e).Start, e})
				}
			}
			t.RUnlock()
			if more = index < count; ctx.Err() != nil {
				return ctx.Err()
			}
		}
	}
	return nil
}

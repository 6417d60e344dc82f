package kernel

import (
	"context"
	"errors"
	"fmt"

	"clscope/debugger/engine"
	"clscope/debugger/engine/ssa"
	"clscope/debugger/host"
)

// Stop tells why a replay has stopped.
type Stop struct {
	// Reason is Ended where a step has left the kernel, or nothing more in the dispatch stops.
	Reason      host.Reason
	Breakpoints []int
	// Watched is set if one of them is a watchpoint.
	Watched bool
	Notes   []string
}

// ErrElsewhere is returned for a move to a location that the kernel does not have.
var ErrElsewhere = errors.New("the kernel has no code there")

const noHistory = "This is the start of the dispatch."

// Begin goes to the first stop, or with atOnce to the first line.
func (r *Replay) Begin(ctx context.Context, atOnce bool) (Stop, error) {
	return r.move(ctx, func() (Stop, error) {
		if !atOnce {
			return r.runOn(ctx, r.newSearch(r.breakpoints.enabled()))
		}
		return Stop{}, r.seek(ctx, 1)
	})
}

// Restart goes to the selected work-item's first stop. If it has none it goes to the dispatch's, and failing that to
// the work-item's first line.
func (r *Replay) Restart(ctx context.Context) (Stop, error) {
	return r.move(ctx, func() (Stop, error) {
		own := r.segmentOf(r.item.group)
		tries := [][2]uint64{{own, own + 1}, {0, r.segments()}}
		if r.item == (item{}) {
			tries = tries[1:]
		}
		for i, segments := range tries {
			s := r.newSearch(r.breakpoints.enabled())
			s.counting, s.alone = true, i+1 < len(tries)
			if err := r.enter(ctx, segments[0], s.exact); err != nil {
				return Stop{}, err
			} else if err := s.forward(ctx, segments[1]); err != nil {
				return Stop{}, err
			} else if s.found != nil {
				return s.land(ctx)
			}
		}
		if err := r.enter(ctx, own, false); err != nil {
			return Stop{}, err
		}
		return Stop{}, r.run(ctx, endOfSegment, watcher{line: r.isSelected})
	})
}

// Move runs forwards or backwards. If the context ends, it pauses.
func (r *Replay) Move(ctx context.Context, m host.Move) (Stop, error) {
	return r.move(ctx, func() (Stop, error) {
		switch {
		case m.Way == host.ToNaN:
			s := r.newSearch(nil)
			if s.nan = true; r.atNaN && !m.Backward {
				s.after = r.tick
			}
			stop, err := r.find(ctx, s, m.Backward, errors.New("no NaN or infinity is stored from here on"))
			r.toNaN = err == nil
			return stop, err
		case m.Way != host.Continue:
			return r.takeStep(ctx, m)
		case m.Backward:
			return r.runBack(ctx, r.newSearch(r.breakpoints.enabled()))
		}
		return r.runOn(ctx, r.newSearch(r.breakpoints.enabled()))
	})
}

// move leaves the replay at a line, whatever happens: where it was paused, or else where it was before.
func (r *Replay) move(ctx context.Context, how func() (Stop, error)) (Stop, error) {
	segment, tick, selected, frame := r.segment, max(r.tick, 1), r.item, r.frame
	r.toNaN = false
	stop, err := how()
	r.atNaN, r.frame = r.toNaN, 0
	switch {
	case err == nil:
		// Groups that wait for each other take turns.
		if r.step != nil && r.step.Group(0) != r.item.group {
			r.selectActive()
		}
		return stop, nil
	case ctx.Err() != nil && r.step != nil:
		r.selectActive()
		return Stop{Reason: host.Paused}, nil
	case ctx.Err() != nil:
		// What was cut short may never end, so the way back may be barred too.
		if !r.isolated {
			segment, tick, selected = 0, 1, item{}
		}
		stop, err, frame = Stop{Reason: host.Paused}, nil, 0
	}
	r.item, r.frame = selected, frame
	return stop, errors.Join(err, r.goTo(r.life, segment, tick, false))
}

func (r *Replay) selectActive() {
	if first := r.step.Lanes()[0]; !r.isSelected(r.step) {
		r.item = item{r.step.Group(first), first}
	}
}

func (r *Replay) runOn(ctx context.Context, s *search) (Stop, error) {
	s.counting = true
	if err := s.forward(ctx, r.segments()); err != nil || s.found == nil {
		return Stop{Reason: host.Ended}, err
	}
	return s.land(ctx)
}

func (r *Replay) runBack(ctx context.Context, s *search) (Stop, error) {
	segment, err := r.segment, error(nil)
	if !s.isHopeless(segment) {
		err = s.backwardWithin(ctx, r.tick)
	}
	if err == nil && s.found == nil {
		err = s.backwardBefore(ctx, segment)
	}
	switch {
	case err != nil:
		return Stop{}, err
	case s.found != nil:
		return s.land(ctx)
	case r.item.group != 0:
		r.item = item{}
	}
	return Stop{Notes: []string{noHistory}}, r.goTo(ctx, 0, 1, false)
}

// find goes to an event, or fails.
func (r *Replay) find(ctx context.Context, s *search, backward bool, none error) (Stop, error) {
	run := r.runOn
	if backward {
		run = r.runBack
	}
	stop, err := run(ctx, s)
	if err == nil && s.found == nil {
		err = none
	}
	return stop, err
}

// Finish goes to the last line of the dispatch.
func (r *Replay) Finish(ctx context.Context) (Stop, error) {
	return r.move(ctx, func() (Stop, error) {
		err := r.goTo(ctx, r.segments()-1, endOfSegment, false)
		if err == nil {
			r.selectActive()
		}
		return Stop{}, err
	})
}

// WhoWrote goes to the last store to a variable or an element: before now, or failing that in the whole dispatch.
func (r *Replay) WhoWrote(ctx context.Context, expression string) (Stop, error) {
	return r.move(ctx, func() (Stop, error) {
		s, err := r.spotOf(expression)
		if err != nil {
			return Stop{}, err
		}
		return r.lastStore(ctx, s, false)
	})
}

func (r *Replay) lastStore(ctx context.Context, target *spot, fromEnd bool) (Stop, error) {
	s := r.newSearch(nil)
	if s.written = target; !fromEnd {
		if stop, err := r.runBack(ctx, s); err != nil || s.found != nil {
			return stop, err
		}
	}
	if err := s.backwardBefore(ctx, r.segments()); err != nil {
		return Stop{}, err
	} else if s.found == nil {
		return Stop{}, fmt.Errorf("no work-item of this dispatch writes %s", target.name)
	}
	return s.land(ctx)
}

// visits tells which of one work-item's ticks begin a line.
type visits struct {
	last  place
	known bool
}

func (v *visits) begins(line *ssa.Value) bool {
	here, before := placeOf(line.Site), *v
	*v = visits{here, true}
	return before.known && here != before.last && !isReturn(line)
}

// goal says whether a step of the selected work-item ends at one of its ticks.
type goal func(line *ssa.Value, begins bool) bool

func (r *Replay) goalOf(m host.Move) (goal, error) {
	from := r.sites()[r.frame]
	switch {
	case m.Location != "":
		at := map[*ssa.Value]bool{}
		for _, line := range r.breakpoints.bind(newBreakpoint(host.Breakpoint{Location: m.Location}), r.listing) {
			at[line] = true
		}
		if len(at) == 0 {
			return nil, ErrElsewhere
		}
		return func(line *ssa.Value, _ bool) bool {
			return at[line] || (m.Way == host.Until && !m.Backward && !leadsTo(from.Call, line.Site.Call))
		}, nil
	case m.Way == host.StepInto:
		return func(_ *ssa.Value, begins bool) bool { return begins }, nil
	case m.Way == host.StepOut:
		return func(line *ssa.Value, begins bool) bool {
			return line.Site.Call != from.Call && leadsTo(line.Site.Call, from.Call) && (begins || !m.Backward)
		}, nil
	}
	return func(line *ssa.Value, begins bool) bool {
		loops := m.Way == host.Until && !m.Backward && line.Site.Call == from.Call && line.Site.Line <= from.Line
		return begins && !loops && leadsTo(line.Site.Call, from.Call)
	}, nil
}

// takeStep moves the whole group until the selected work-item has arrived. Only its own breakpoints stop it sooner.
func (r *Replay) takeStep(ctx context.Context, m host.Move) (Stop, error) {
	arrives, err := r.goalOf(m)
	if err != nil {
		return Stop{}, err
	}
	s := r.newSearch(r.breakpoints.enabled())
	s.alone, s.counting = true, !m.Backward
	if s.exact && !r.isExact() {
		if err := r.goTo(ctx, r.segment, r.tick, true); err != nil {
			return Stop{}, err
		}
	}
	if m.Backward {
		return r.stepBack(ctx, s, arrives)
	}
	seen, last, arrived := visits{placeOf(r.sites()[0]), true}, r.tick, false
	w := s.watcher()
	w.line = func(step *engine.Step) bool {
		if r.isSelected(step) {
			last, arrived = r.tick, arrives(step.Value(), seen.begins(step.Value()))
		} else if !r.graph.Waits && step.Group(0) != r.item.group {
			return true
		}
		return s.line(step) || arrived
	}
	switch err := r.run(ctx, endOfSegment, w); {
	case err != nil:
		return Stop{}, err
	case s.found != nil:
		return s.land(ctx)
	case arrived:
		return Stop{}, nil
	case m.Location != "":
		return Stop{Notes: []string{"This work-item ends without reaching " + m.Location + "."}}, r.seek(ctx, last)
	}
	return Stop{Reason: host.Ended}, r.seek(ctx, last)
}

func (r *Replay) stepBack(ctx context.Context, s *search, arrives goal) (Stop, error) {
	var arrival, first uint64
	err := r.lookBack(ctx, r.tick, func(atStart bool) watcher {
		seen, w := visits{known: atStart}, s.watcher()
		first = 0
		w.line = func(step *engine.Step) bool {
			if r.isSelected(step) {
				if first == 0 {
					first = r.tick
				}
				if arrives(step.Value(), seen.begins(step.Value())) {
					arrival = r.tick
				}
			}
			return s.line(step)
		}
		return w
	}, func() bool { return arrival > 0 || (s.found != nil && s.found.tick > first) })
	switch {
	case err != nil:
		return Stop{}, err
	case s.found != nil && s.found.tick >= arrival:
		return s.land(ctx)
	case arrival > 0:
		return Stop{}, r.seek(ctx, arrival)
	case first == 0:
		first = r.tick
	}
	return Stop{Notes: []string{"This is the work-item's first line."}}, r.seek(ctx, first)
}

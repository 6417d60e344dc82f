package kernel

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	"clscope/debugger/engine"
	"clscope/debugger/engine/alu"
	"clscope/debugger/engine/ssa"
	"clscope/debugger/expr"
	"clscope/debugger/host"
)

// event is a reason to stop.
type event struct {
	// tick is that of the line in which it happens.
	tick        uint64
	item        item
	breakpoints []*breakpoint
	notes       []string
	// past is set where a stop going forward is on the next line.
	past bool
}

// site is a breakpoint at one line's start.
type site struct {
	*breakpoint
	scope     *scope
	condition expr.Expression
	filters   []filter
	// firstGroupOnly makes a kernel's name stop once in a dispatch.
	firstGroupOnly bool
}

// search looks for the next or the last event.
type search struct {
	*Replay
	// sites are by the IDs of their operations.
	sites    [][]*site
	allSites []*site
	watches  []*watch
	// written and nan look for any store to a spot, and for one of a number that is not finite.
	written *spot
	nan     bool
	// alone leaves out what happens to other work-items than the selected one.
	alone bool
	// counting is set going forward, where hits can be skipped.
	counting bool
	// exact is set where memory is looked at, so that the earlier groups must have run.
	exact bool
	// after hides the events up to a tick of the first segment.
	after uint64
	found *event
}

func (r *Replay) newSearch(breakpoints []*breakpoint) *search {
	s := &search{Replay: r, sites: make([][]*site, r.graph.Values)}
	for _, b := range breakpoints {
		if spot := r.watched[b.ID]; b.Watch && spot != nil {
			s.watches, s.exact = append(s.watches, &watch{spot: spot, breakpoint: b}), s.exact || isShared(spot.Target)
		}
		s.exact = s.exact || r.dereferences(b.Condition)
		for _, line := range r.breakpoints.bind(b, r.listing) {
			if !excludesDispatch(b.Condition, r.Nth) {
				s.addSite(b, line)
			}
		}
	}
	return s
}

var aboutDispatchAlone = regexp.MustCompile(`^([^a-zA-Z_]|\$dispatch)*$`)

func (s *search) addSite(b *breakpoint, line *ssa.Value) {
	at := &site{breakpoint: b, firstGroupOnly: b.location.Line == 0 && line.Site.Call.Caller == nil && aboutDispatchAlone.MatchString(b.Condition)}
	if b.Condition != "" {
		at.scope, at.filters = s.scopeAt(line.Site), s.filtersFor(b.Condition, line.Site)
		at.condition = parse(b.Condition, at.scope)
	}
	s.sites[line.ID], s.allSites = append(s.sites[line.ID], at), append(s.allSites, at)
}

// parse gives an expression that is malformed its error as its value.
func parse(text string, in expr.Scope) expr.Expression {
	e, err := expr.Parse(text, in)
	if err != nil {
		return func(expr.Scope) expr.Value { return expr.Failed(expr.VoidType, err) }
	}
	return e
}

func (at *site) admitsGroup(d *dispatch, group uint64) bool {
	if at.firstGroupOnly || len(at.filters) == 0 {
		return !at.firstGroupOnly || group == 0
	}
	id := d.groupID(group)
	return !slices.ContainsFunc(at.filters, func(f filter) bool { return !f.admitsGroup(id) })
}

// isHopeless reports whether nothing can happen in a segment.
func (s *search) isHopeless(segment uint64) bool {
	if s.together {
		return !s.nan && s.written == nil && len(s.watches)+len(s.allSites) == 0
	}
	return !s.nan && (s.written == nil || !s.written.isIn(segment)) &&
		!slices.ContainsFunc(s.watches, func(w *watch) bool { return w.isIn(segment) }) &&
		!slices.ContainsFunc(s.allSites, func(at *site) bool { return at.admitsGroup(s.dispatch, segment) })
}

// isSelected reports whether the selected work-item is active.
func (r *Replay) isSelected(step *engine.Step) bool { return r.item.isActive(step) }

func (i item) isActive(step *engine.Step) bool {
	_, active := slices.BinarySearch(step.Lanes(), i.lane)
	return active && step.Group(i.lane) == i.group
}

// holds finds a lane for which a site's condition is true, or cannot be evaluated.
func (s *search) holds(at *site, step *engine.Step) (lane alu.Lane, problem string, found bool) {
	try := func(lane alu.Lane) bool {
		if at.condition == nil {
			return true
		}
		for _, f := range at.filters {
			if !f.admits(step, lane) {
				return false
			}
		}
		at.scope.step, at.scope.lane = step, lane
		holds, err := at.condition(at.scope).IsTrue()
		if err != nil {
			problem = fmt.Sprintf("The condition %s cannot be evaluated: %v.", at.Condition, err)
		}
		return holds || err != nil
	}
	if s.isSelected(step) && try(s.item.lane) {
		return s.item.lane, problem, true
	} else if s.alone {
		return 0, "", false
	}
	i := slices.IndexFunc(step.Lanes(), try)
	return step.Lanes()[max(i, 0)], problem, i >= 0
}

// report adds to the event of this stop. Going backwards, a later line's event replaces an earlier one's.
func (s *search) report(step *engine.Step, lane alu.Lane, b *breakpoint, note string) {
	by := item{step.Group(lane), lane}
	if (s.alone && by != s.item) || s.tick <= s.after || (b != nil && b.ID != 0 && s.counting && !s.breakpoints.count(b)) {
		return
	}
	switch {
	case s.found == nil || (!s.counting && s.found.tick != s.tick):
		s.found = &event{tick: s.tick, item: by, past: b != nil && b.Watch}
	case b == nil && s.counting:
		return
	case b == nil:
		s.found.notes = nil
	}
	if b == nil || !b.Watch {
		s.found.item = by
	}
	if b != nil && b.ID != 0 && !slices.Contains(s.found.breakpoints, b) {
		s.found.breakpoints = append(s.found.breakpoints, b)
	}
	if note != "" {
		s.found.notes = append(s.found.notes, note)
	}
}

func (s *search) line(step *engine.Step) (pause bool) {
	for _, at := range s.sites[step.Value().ID] {
		if !at.admitsGroup(s.dispatch, step.Group(step.Lanes()[0])) {
			continue
		} else if lane, problem, found := s.holds(at, step); found {
			s.report(step, lane, at.breakpoint, problem)
		}
	}
	return s.counting && s.found != nil
}

func (s *search) writing(step *engine.Step) {
	for _, w := range s.watches {
		w.writing(step)
	}
	if s.nan {
		if lane, what, found := s.notFinite(step, s.item); found {
			s.report(step, lane, nil, "This line stores "+what+".")
		}
	} else if s.written != nil {
		if lane, found := s.written.writer(step); found {
			s.report(step, lane, nil, "This line writes "+s.written.name+".")
		}
	}
}

func (s *search) wrote(step *engine.Step) {
	for _, w := range s.watches {
		if !w.changed(step) {
			continue
		}
		text := func(data []byte) string { return s.format(step, 0).Text(expr.Held(w.t, nil, data, nil)) }
		note := fmt.Sprintf("%s changed from %s to %s", w.name, text(w.old), text(w.bytes(step)))
		if !s.counting {
			note = fmt.Sprintf("This line changes %s from %s to %s", w.name, text(w.old), text(w.bytes(step)))
		} else if site := step.Site(); site.Location != nil {
			note += fmt.Sprintf(" on line %d", s.sources.Places(site.Location)[0].Line)
		}
		if w.Condition != "" {
			in := s.scopeAt(step.Site())
			in.step, in.lane = step, w.lane
			if holds, err := expr.Evaluate(w.Condition, in).IsTrue(); err != nil {
				note += fmt.Sprintf(". The condition %s cannot be evaluated: %v.", w.Condition, err)
			} else if !holds {
				continue
			}
		}
		s.report(step, w.lane, w.breakpoint, note)
	}
}

func (s *search) watcher() watcher {
	if len(s.watches) == 0 && s.written == nil && !s.nan {
		return watcher{line: s.line}
	}
	return watcher{s.line, s.writing, s.wrote}
}

// forward runs from the present moment up to the end of the segment before end.
func (s *search) forward(ctx context.Context, end uint64) error {
	segment := s.segment
	if s.exact && !s.isExact() && s.step != nil {
		if err := s.goTo(ctx, segment, s.tick, true); err != nil {
			return err
		}
	}
	for resuming := s.step != nil; segment < end && s.found == nil; segment, resuming, s.after = segment+1, false, 0 {
		switch {
		case segment%1024 == 0 && ctx.Err() != nil:
			return ctx.Err()
		case s.isHopeless(segment):
			continue
		case !resuming:
			if err := s.enter(ctx, segment, s.exact); err != nil {
				return err
			}
		}
		s.searched.Store(segment)
		if err := s.run(ctx, endOfSegment, s.watcher()); err != nil {
			return err
		}
	}
	return nil
}

// backwardWithin finds the last event before a tick of the present segment.
func (s *search) backwardWithin(ctx context.Context, tick uint64) error {
	if s.exact && !s.isExact() {
		if err := s.goTo(ctx, s.segment, tick, true); err != nil {
			return err
		}
	}
	return s.lookBack(ctx, tick, func(bool) watcher { return s.watcher() }, func() bool { return s.found != nil })
}

// backwardBefore finds the last event of the segments before end. Memory can only be moved forward, so it looks
// through ever longer runs of them.
func (s *search) backwardBefore(ctx context.Context, end uint64) error {
	for length := uint64(1); end > 0; length *= 4 {
		for end > 0 && s.isHopeless(end-1) {
			end--
		}
		first := end - min(length, end)
		last, err := s.lastWithEvent(ctx, first, end)
		if err != nil {
			return err
		} else if last == end {
			end = first
			continue
		}
		if s.segment != last {
			// It runs again, and where groups race it may then have no event.
			if _, err := s.lastWithEvent(ctx, last, last+1); err != nil {
				return err
			}
		}
		if end = last; s.found != nil {
			return nil
		}
	}
	return nil
}

// lastWithEvent returns end if no segment from first up to that has one. What was found is that of the last to run.
func (s *search) lastWithEvent(ctx context.Context, first, end uint64) (last uint64, err error) {
	last = end
	for segment := first; segment < end && err == nil; segment++ {
		if s.isHopeless(segment) {
			continue
		} else if s.found, err = nil, s.enter(ctx, segment, s.exact); err == nil {
			s.searched.Store(segment)
			err = s.run(ctx, endOfSegment, s.watcher())
		}
		if s.found != nil {
			last = segment
		}
	}
	return last, err
}

// land goes to what was found.
func (s *search) land(ctx context.Context) (Stop, error) {
	e, stop := s.found, Stop{Notes: s.found.notes}
	for _, b := range e.breakpoints {
		if stop.Reason, stop.Breakpoints, stop.Watched = host.AtBreakpoint, append(stop.Breakpoints, b.ID), stop.Watched || b.Watch; !s.counting {
			s.breakpoints.count(b)
		}
	}
	if s.item = e.item; s.counting && e.past {
		return stop, s.seek(ctx, s.tick)
	}
	return stop, s.seek(ctx, e.tick)
}

package ui

import (
	"context"

	"clscope/profiler/query"
	"clscope/profiler/summary"
	"clscope/profiler/trace"
	"clscope/profiler/units"
	"clscope/ui/look"
)

// measure narrows the summaries and histograms to a range of the timeline, or with an empty one widens them again.
func (s *sessionView) measure(span trace.Span) {
	show := func(within *trace.Totals) {
		s.measured, s.within = span, within
		s.summaries.update()
		s.histograms.update()
	}
	if s.measuring.stop(); span.Duration() <= 0 {
		if s.within != nil {
			show(nil)
		}
		return
	}
	s.measuring.start(func(ctx context.Context) func() {
		s.trace.RLock()
		within := s.trace.Within(ctx, span)
		s.trace.RUnlock()
		return func() {
			show(within)
			s.window.details.showRange(s, summary.RangeDetails(within, span))
		}
	})
}

// totals returns those of the measured range, or else the trace's own, which need its lock.
func (s *sessionView) totals() *trace.Totals {
	if s.within != nil {
		return s.within
	}
	return &s.trace.Totals
}

func (s *sessionView) rangeNote() string {
	if s.within == nil {
		return ""
	}
	return ", within the selected " + units.Duration(s.measured.Duration())
}

// inRange turns a scope of the range's totals into one of the trace.
func (s *sessionView) inRange(scope query.Scope) query.Scope {
	if s.within == nil {
		return scope
	}
	s.trace.RLock()
	defer s.trace.RUnlock()
	if scope.Label, scope.Within = scope.Label+" in the range", s.measured; scope.Group != nil {
		scope.Group = s.trace.Totals.Groups[scope.Group.Index]
	} else if scope.Context != nil {
		scope.Context = s.trace.Totals.Contexts[scope.Context.Number-1]
	}
	return scope
}

// listCalls narrows the table of calls, and goes to an event unless that is zero.
func (s *sessionView) listCalls(scope query.Scope, first trace.Event) {
	if first.Kind != 0 {
		s.goTo(first)
	}
	s.calls.text.SetText("")
	s.calls.setScope(scope)
	s.tabs.SelectIndex(0)
	look.Focus(s.calls.view)
}

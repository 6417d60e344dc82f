// Package query searches an indexed trace. Its functions take the trace's read lock themselves, a batch at a
// time, so that a long search holds up neither loading nor drawing.
package query

import (
	"context"
	"slices"
	"strings"

	"clscope/opencl/api"
	"clscope/profiler/describe"
	"clscope/profiler/trace"
)

const (
	indexBatch = 1 << 17
	diskBatch  = 1 << 10
	// FailedWord in a filter stands for the calls that returned an error.
	FailedWord = "failed"
)

// Scope narrows the calls to those behind a row of a summary. The zero Scope takes all.
type Scope struct {
	Label    string
	Function *api.Function
	Group    *trace.Group
	Context  *trace.Context
	// Lasting, if its end is set, narrows a group to the commands that took from its start to before its end.
	Lasting trace.Span
	// Listed has the calls themselves, in ascending order.
	Listed *[]trace.CallID
	// Within, if its end is set, narrows all that to the calls or commands that touch it.
	Within trace.Span
}

func (s *Scope) takes(t *trace.Trace, id trace.CallID, function *api.Function, command *trace.Command) bool {
	switch {
	case s.Within.End > 0 && !s.touches(t, id, command):
		return false
	case s.Listed != nil:
		_, found := slices.BinarySearch(*s.Listed, id)
		return found
	case s.Lasting.End > 0 && (command == nil || command.State != trace.Timed || command.Duration() < s.Lasting.Start || command.Duration() >= s.Lasting.End):
		return false
	case s.Function != nil:
		return function == s.Function
	case s.Group != nil:
		return command != nil && t.GroupOf(command) == s.Group
	case s.Context != nil:
		return command != nil && t.QueueOf(command).Context == s.Context
	}
	return true
}

func (s *Scope) touches(t *trace.Trace, id trace.CallID, command *trace.Command) bool {
	if s.Function == nil && command != nil {
		return command.Overlaps(s.Within)
	}
	return t.Call(id).Overlaps(s.Within)
}

// Filter chooses calls. A call must match every word of Text, whatever the case. A word that is part of a
// function's or a kernel's name is matched against those names; any other against the decoded arguments,
// result and thread, which is slower.
type Filter struct {
	Text  string
	Scope Scope
}

// IsEmpty reports whether the filter takes every call.
func (f Filter) IsEmpty() bool { return strings.TrimSpace(f.Text) == "" && f.Scope == Scope{} }

// word is one word of a filter, resolved against the names that the trace has.
type word struct {
	text      string
	functions [api.FunctionLimit]bool
	groups    map[*trace.Group]bool
	named     bool
}

func resolve(t *trace.Trace, text string) *word {
	w := &word{text: strings.ToLower(text), groups: map[*trace.Group]bool{}}
	for _, f := range api.Functions {
		if t.Totals.API[f.ID].Calls > 0 && w.isIn(f.Name) {
			w.functions[f.ID], w.named = true, true
		}
	}
	for _, group := range t.Totals.Groups {
		if w.isIn(group.Name) {
			w.groups[group], w.named = true, true
		}
	}
	return w
}

func (w *word) isIn(text string) bool { return strings.Contains(strings.ToLower(text), w.text) }

// Calls returns the calls from `first` on that match, and the call at which a later search should go on.
// Progress may be nil.
func (f Filter) Calls(ctx context.Context, t *trace.Trace, first trace.CallID, progress func(float64)) (matches []trace.CallID, next trace.CallID, err error) {
	t.RLock()
	m, end, batch := f.compile(t), trace.CallID(t.CallCount()), indexBatch
	m.command, _ = t.CommandOf(first)
	t.RUnlock()
	if len(m.textual) > 0 {
		batch = diskBatch
	}
	for next = first; next < end && err == nil; err = ctx.Err() {
		t.RLock()
		for stop := next + min(end-next, trace.CallID(batch)); next < stop; next++ {
			if m.matches(next) {
				matches = append(matches, next)
			}
		}
		t.RUnlock()
		if progress != nil {
			progress(float64(next-first) / float64(end-first))
		}
	}
	return matches, next, err
}

type matcher struct {
	trace          *trace.Trace
	scope          Scope
	named, textual []*word
	failed         bool
	describer      *describe.Describer
	command        trace.CommandID // the first whose call is not yet passed
}

func (f Filter) compile(t *trace.Trace) *matcher {
	m := &matcher{trace: t, scope: f.Scope, describer: describe.New(t)}
	for _, text := range strings.Fields(f.Text) {
		switch w := resolve(t, text); {
		case w.text == FailedWord:
			m.failed = true
		case w.named:
			m.named = append(m.named, w)
		default:
			m.textual = append(m.textual, w)
		}
	}
	return m
}

// matches takes calls in ascending order.
func (m *matcher) matches(id trace.CallID) bool {
	t := m.trace
	function, failed := t.Outline(id)
	var command *trace.Command
	if int(m.command) < t.CommandCount() && t.Command(m.command).Call == id {
		if c := t.Command(m.command); c.State != trace.NotEnqueued {
			command = c
		}
		m.command++
	}
	if (m.failed && !failed) || !m.scope.takes(t, id, function, command) {
		return false
	}
	for _, w := range m.named {
		if !w.functions[function.ID] && (command == nil || !w.groups[t.GroupOf(command)]) {
			return false
		}
	}
	if len(m.textual) == 0 {
		return true
	}
	call := m.describer.Call(id)
	text := strings.ToLower(call.Result + " " + call.ArgumentLine() + " " + describe.ThreadName(t.ThreadOf(id)))
	return !slices.ContainsFunc(m.textual, func(w *word) bool { return !strings.Contains(text, w.text) })
}

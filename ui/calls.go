package ui

import (
	"context"
	"slices"
	"strconv"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"
	"github.com/dustin/go-humanize"

	"clscope/opencl/api"
	"clscope/profiler/query"
	"clscope/profiler/trace"
	"clscope/profiler/units"
	"clscope/ui/lines"
	"clscope/ui/look"
)

// A filter that takes longer than this shows its progress.
const quickFilter = 150 * time.Millisecond

// The positions of the columns that are coloured.
const (
	numberColumn   = 0
	threadColumn   = 3
	functionColumn = 4
	resultColumn   = 5
)

// callTable lists the calls, or those that a filter takes.
type callTable struct {
	session *sessionView
	content fyne.CanvasObject
	text    *keyedEntry
	scope   *widget.Button
	count   look.Hint
	view    *lines.View
	columns lines.Columns

	filter    query.Filter
	matches   []trace.CallID
	searched  trace.CallID // the filter has seen the calls before this one
	filtering latest
	progress  *task
}

func newCallTable(s *sessionView) *callTable {
	c := &callTable{session: s, view: lines.NewView(), count: look.NewHint("", false)}
	c.text = newEntry(`Filter by name, argument, "` + query.FailedWord + `"`)
	c.text.OnChanged = func(text string) { c.setFilter(query.Filter{Text: text, Scope: c.filter.Scope}) }
	c.text.OnSubmitted, c.text.escape = func(string) { look.Focus(c.view) }, func() { c.text.SetText("") }
	c.scope = widget.NewButtonWithIcon("", theme.CancelIcon(), func() { c.setScope(query.Scope{}) })
	c.scope.Hide()
	c.view.Striped, c.view.Load = true, c.rows
	c.view.OnSelected = func(row int) {
		s.choose(c.callAt(row).Event())
		s.timeline.Reveal(false)
	}
	c.view.OnActivated = func(row int) { s.goTo(c.callAt(row).Event()) }
	bar := container.NewBorder(nil, nil, c.scope, look.Width(170, c.count.RichText), c.text)
	c.content = container.NewBorder(container.NewHScroll(container.NewPadded(bar)), nil, nil, nil, c.view)
	return c
}

func (c *callTable) setScope(scope query.Scope) {
	c.scope.SetText("Only " + scope.Label)
	look.Show(c.scope, scope.Label != "")
	c.setFilter(query.Filter{Text: c.filter.Text, Scope: scope})
}

func (c *callTable) setFilter(filter query.Filter) {
	c.filtering.stop()
	c.endProgress()
	c.filter, c.matches, c.searched = filter, nil, 0
	c.update(false)
	c.reveal(c.session.selection)
}

func (c *callTable) endProgress() {
	if c.progress != nil {
		c.progress.end()
		c.progress = nil
	}
}

// update catches up with the trace. Calls in flight may match only once they return, so at the end of a run
// the filter starts afresh.
func (c *callTable) update(afresh bool) {
	if afresh {
		c.filtering.stop()
		c.searched = 0
	}
	if !c.filter.IsEmpty() && !c.filtering.busy() {
		c.search()
	}
	c.showRows()
}

func (c *callTable) search() {
	filter, first, started := c.filter, c.searched, time.Now()
	c.filtering.start(func(ctx context.Context) func() {
		advance := coalesced(func(fraction float64) {
			if ctx.Err() != nil {
				return
			} else if c.progress == nil {
				c.progress = c.session.window.status.begin("Filtering the calls…", func() { c.text.SetText("") })
			}
			c.progress.advance(fraction)
		})
		matches, next, _ := filter.Calls(ctx, c.session.trace, first, func(fraction float64) {
			if time.Since(started) > quickFilter {
				started = time.Now()
				advance(fraction)
			}
		})
		return func() {
			if c.endProgress(); first == 0 {
				c.matches = matches
			} else {
				c.matches = append(c.matches, matches...)
			}
			c.searched = next
			if c.showRows(); first == 0 {
				c.reveal(c.session.selection)
			}
		}
	})
}

func (c *callTable) showRows() {
	t := c.session.trace
	t.RLock()
	all := t.CallCount()
	c.setColumns(t)
	t.RUnlock()
	shown, count := all, humanize.Comma(int64(all))+" calls"
	if c.view.Empty = "No calls."; !c.filter.IsEmpty() {
		shown, count, c.view.Empty = len(c.matches), humanize.Comma(int64(len(c.matches)))+" of "+humanize.Comma(int64(all)), "No call matches."
	}
	if c.filtering.busy() && c.searched == 0 {
		count, c.view.Empty = "", "Filtering…"
	}
	c.count.Set(count)
	c.view.SetLen(shown)
}

// setColumns makes each column as wide as this trace needs.
func (c *callTable) setColumns(t *trace.Trace) {
	number := func(title, widest string) lines.Column {
		return lines.Column{Title: title, Width: max(len(widest), lines.HeadingWidth(title)-1), Right: true}
	}
	function, longest := len("Function"), int64(0)
	if imported := t.Manifest.Imported; imported != nil && imported.NoCalls {
		function = len("clEnqueueNDRangeKernel") // its calls only stand in, and are in no total
	}
	for _, f := range api.Functions {
		if total := t.Totals.API[f.ID]; total.Calls > 0 {
			function, longest = max(function, len(f.Name)), max(longest, total.Max)
		}
	}
	c.columns = lines.Columns{
		number("No.", humanize.Comma(int64(t.CallCount()))), number("Start (ms)", units.Millisecond.Number(t.End, 3)),
		number("Duration (µs)", units.Microsecond.Number(longest, 3)), number("Thread", "0000000"),
		{Title: "Function", Width: function}, {Title: "Result", Width: len("CL_SUCCESS")}, {Title: "Arguments"},
	}
	c.view.Header = c.columns.Header()
}

func (c *callTable) callAt(row int) trace.CallID {
	if c.filter.IsEmpty() {
		return trace.CallID(row)
	}
	return c.matches[row]
}

func (c *callTable) rows(first, count int) (rows []lines.Row) {
	t := c.session.trace
	t.RLock()
	defer t.RUnlock()
	for i := first; i < first+count; i++ {
		id := c.callAt(i)
		call, text := t.Call(id), c.session.describer.Call(id)
		duration, result, arguments := units.Microsecond.Number(call.Duration(), 3), text.Result, text.ArgumentLine()
		switch {
		case call.InFlight:
			duration = "–"
		case call.Failed:
			result, arguments = "failed", text.Result+"  "+arguments
		case call.Polls.Count > 0:
			arguments = "×" + humanize.Comma(call.Polls.Count) + "  " + arguments
		}
		row := c.columns.Row(humanize.Comma(int64(id)+1), units.Millisecond.Number(call.Start, 3), duration,
			strconv.Itoa(int(t.ThreadOf(id).TID)), call.Function.Name, result, arguments)
		for _, column := range []int{numberColumn, threadColumn, resultColumn} {
			row.Spans[column].Colour = look.Muted
		}
		if call.Failed || call.InFlight {
			row.Spans[functionColumn].Colour, row.Spans[resultColumn].Colour = theme.ColorNameError, theme.ColorNameError
		}
		rows = append(rows, row)
	}
	return rows
}

// reveal selects the row of a call, or of the call that enqueued a command.
func (c *callTable) reveal(e trace.Event) {
	id, row := trace.CallID(e.Index), int(e.Index)
	if t := c.session.trace; e.Kind == trace.CommandEvent {
		t.RLock()
		id = t.Command(trace.CommandID(e.Index)).Call
		t.RUnlock()
		row = int(id)
	}
	found := e.Kind == trace.CallEvent || e.Kind == trace.CommandEvent
	if found && !c.filter.IsEmpty() {
		row, found = slices.BinarySearch(c.matches, id)
	}
	if !found || row >= c.view.Len() {
		row = -1
	}
	c.view.Select(row)
}

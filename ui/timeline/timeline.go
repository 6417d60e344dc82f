// Package timeline is the widget that shows a trace in time. It paints into one raster, and visits only as
// many events as there are pixels. Everything here belongs to the UI goroutine, which must not hold the
// trace's lock when it calls in.
package timeline

import (
	"math"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/widget"

	"clscope/profiler/describe"
	"clscope/profiler/trace"
	"clscope/ui/look"
)

const barWidth = 10

// Timeline shows a row for each host thread and each queue.
type Timeline struct {
	widget.BaseWidget
	// OnSelected follows the user's choice of an event, or of none.
	OnSelected func(trace.Event)
	// OnMeasured follows the user's choice of a range, which is empty for none.
	OnMeasured func(trace.Span)
	// OnCopy is called for Ctrl+C.
	OnCopy func()
	// OnPainted is called once, when the whole of a finished trace has been painted.
	OnPainted func()

	trace    *trace.Trace
	layout   layout
	view     viewport
	scroll   float64
	complete bool // the layout is that of the finished trace

	selection     trace.Event
	before, after []trace.Event // what the selection is linked to
	highlight     func(trace.Event) bool
	measured      trace.Span
	kept          []trace.Span

	pointer   fyne.Position
	hover     hit
	drag      dragKind
	pressed   fyne.Position
	pressKind dragKind // what a drag from there would do
	dragFrom  int64    // the fixed end of the range being measured
	clicks    look.Clicks

	raster  *canvas.Raster
	surface surface
	columns []column
}

// New returns a timeline of an indexed trace.
func New(t *trace.Trace) *Timeline {
	tl := &Timeline{trace: t, layout: layout{collapsed: map[any]bool{}}}
	tl.raster = canvas.NewRaster(tl.paint)
	tl.raster.ScaleMode = canvas.ImageScalePixels
	tl.raster.SetMinSize(fyne.NewSize(labelWidth+60, rulerHeight+headingHeight+laneHeight))
	tl.ExtendBaseWidget(tl)
	return tl
}

// CreateRenderer implements fyne.Widget.
func (t *Timeline) CreateRenderer() fyne.WidgetRenderer { return widget.NewSimpleRenderer(t.raster) }

// Update catches up with a trace that has grown.
func (t *Timeline) Update() {
	t.trace.RLock()
	t.layout.build(t.trace)
	t.view.end, t.complete = t.trace.End, t.trace.Complete
	t.trace.RUnlock()
	t.scrollTo(t.scroll)
}

// Resize keeps the rows in place.
func (t *Timeline) Resize(size fyne.Size) {
	t.BaseWidget.Resize(size)
	t.scroll = min(t.scroll, t.lastScroll())
}

func (t *Timeline) plotHeight() float64 { return float64(t.Size().Height) - rulerHeight }
func (t *Timeline) plotWidth() float64  { return max(1, float64(t.Size().Width)-labelWidth) }
func (t *Timeline) lastScroll() float64 { return max(0, t.layout.height-t.plotHeight()) }

func (t *Timeline) scrollTo(scroll float64) {
	t.scroll = max(0, min(scroll, t.lastScroll()))
	t.Refresh()
}

// FilterRows shows only the rows whose names contain the text.
func (t *Timeline) FilterRows(text string) {
	t.layout.filter = text
	t.Update()
}

// Highlight fades the events that do not match. Nil fades none. The function is called with the trace locked.
func (t *Timeline) Highlight(matches func(trace.Event) bool) {
	t.highlight = matches
	t.Refresh()
}

// Zoom magnifies about the selection, if that is in sight, and otherwise about the middle.
func (t *Timeline) Zoom(factor float64) {
	w, span := t.view.window(), t.spanOf(t.selection)
	fraction := (float64(span.Start+span.End)/2 - w.start) / w.length
	if t.selection.Kind == 0 || fraction < 0 || fraction > 1 {
		fraction = 0.5
	}
	t.view.zoom(factor, fraction)
	t.Refresh()
}

// ShowAll shows the whole trace.
func (t *Timeline) ShowAll() {
	t.view.set(t.view.whole(), false)
	t.Refresh()
}

// Frame zooms to a stretch of time.
func (t *Timeline) Frame(span trace.Span) {
	t.view.frame(span, 0.9)
	t.Refresh()
}

func (t *Timeline) spanOf(e trace.Event) trace.Span {
	t.trace.RLock()
	defer t.trace.RUnlock()
	return t.trace.SpanOf(e)
}

// Select selects an event, or none. It does not call OnSelected.
func (t *Timeline) Select(e trace.Event) {
	t.trace.RLock()
	t.selection = e
	t.before, t.after = describe.New(t.trace).Links(e)
	t.trace.RUnlock()
	t.Refresh()
}

// Reveal brings the selection into sight. With magnify set, it also zooms in on one too small to make out.
func (t *Timeline) Reveal(magnify bool) {
	const smallest, share = 6, 0.1
	if t.selection.Kind == 0 {
		return
	}
	w, span := t.view.window(), t.spanOf(t.selection)
	switch {
	case magnify && span.Duration() > 0 && float64(span.Duration())/w.length*t.plotWidth() < smallest:
		t.view.frame(span, share)
	case !span.Overlaps(w.span()):
		t.view.set(window{float64(span.Start) - w.length/3, w.length}, false)
	}
	if at, found := t.locate(t.selection); found {
		t.scroll = max(min(t.scroll, at.top-headingHeight), at.top+at.height+rowPadding-t.plotHeight())
	}
	t.scrollTo(t.scroll)
}

func (t *Timeline) locate(e trace.Event) (place, bool) {
	t.trace.RLock()
	defer t.trace.RUnlock()
	return t.layout.locate(t.trace, e)
}

// choose is the user's way of selecting.
func (t *Timeline) choose(e trace.Event) {
	t.Select(e)
	if t.OnSelected != nil {
		t.OnSelected(e)
	}
}

func (t *Timeline) setRange(span trace.Span) {
	if t.measured = span; t.OnMeasured != nil {
		t.OnMeasured(span)
	}
}

func (t *Timeline) fractionAt(x float32) float64 { return (float64(x) - labelWidth) / t.plotWidth() }

func (t *Timeline) timeAt(x float32) int64 {
	w := t.view.window()
	return int64(math.Round(w.start + w.length*t.fractionAt(x)))
}

func (t *Timeline) rowUnder(at fyne.Position) (r *row, y float64) {
	y = float64(at.Y) - rulerHeight + t.scroll
	if i := t.layout.rowAt(y); at.Y >= rulerHeight && i < len(t.layout.rows) {
		return &t.layout.rows[i], y
	}
	return nil, y
}

// hit is what lies under the pointer: one event, the longest of several, or a curve.
type hit struct {
	event trace.Event
	count int
	curve *trace.Curve
}

// hitAt looks within the pointer's own pixel first, and then a little further, so that thin events can be hit.
func (t *Timeline) hitAt(at fyne.Position) (found hit) {
	r, y := t.rowUnder(at)
	if r == nil || r.heading || at.X < labelWidth {
		return hit{}
	} else if r.curve != nil {
		return hit{curve: r.curve}
	}
	t.trace.RLock()
	defer t.trace.RUnlock()
	lane := r.lanes[max(0, min(int((y-r.laneTop(0))/laneHeight), len(r.lanes)-1))]
	for _, reach := range []float32{0.5, 3.5} {
		near, longest := trace.Span{Start: t.timeAt(at.X - reach), End: t.timeAt(at.X + reach)}, int64(-1)
		if lane.open.Kind != 0 && t.trace.SpanOf(lane.open).Overlaps(near) {
			return hit{event: lane.open, count: 1}
		} else if lane.track == nil {
			continue
		}
		lane.track.Scan(near, near.Duration()/16, func(piece trace.Piece) {
			if found.count += piece.Count; piece.Longest > longest {
				found.event, longest = lane.track.At(piece.Position), piece.Longest
			}
		})
		if found.count > 0 {
			break
		}
	}
	return found
}

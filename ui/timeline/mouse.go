package timeline

import (
	"math"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"

	"clscope/profiler/trace"
	"clscope/ui/look"
)

type dragKind uint8

const (
	dragNothing dragKind = iota
	dragMeasure
	dragPan
	dragScrollBar
)

const (
	// One notch of the wheel is 25 of Fyne's scroll units.
	zoomPerScroll = 1.011
	panPerScroll  = 2.5
	// A press that moves less than this is a click, and one this near to a range's edge takes hold of it.
	clickReach = 4
)

// MouseDown implements desktop.Mouseable.
func (t *Timeline) MouseDown(e *desktop.MouseEvent) {
	look.Focus(t)
	t.pressed, t.drag, t.pressKind, t.dragFrom = e.Position, dragNothing, dragMeasure, t.timeAt(e.Position.X)
	near := trace.Span{Start: t.timeAt(e.Position.X - clickReach), End: t.timeAt(e.Position.X + clickReach)}
	switch edge := t.measured; {
	case e.Button != desktop.MouseButtonPrimary || e.Modifier&fyne.KeyModifierShift != 0 || e.Position.X < labelWidth:
		t.pressKind = dragPan
	case e.Position.X > t.Size().Width-barWidth && t.lastScroll() > 0:
		t.pressKind = dragScrollBar
	case edge.Duration() > 0 && near.Overlaps(trace.Span{Start: edge.Start, End: edge.Start}):
		t.dragFrom = edge.End
	case edge.Duration() > 0 && near.Overlaps(trace.Span{Start: edge.End, End: edge.End}):
		t.dragFrom = edge.Start
	}
}

// MouseUp implements desktop.Mouseable.
func (t *Timeline) MouseUp(e *desktop.MouseEvent) {
	if t.drag != dragNothing || t.moved(e.Position) || e.Button != desktop.MouseButtonPrimary {
		return
	}
	if r, _ := t.rowUnder(e.Position); r != nil && r.heading {
		t.layout.collapsed[r.owner] = !t.layout.collapsed[r.owner]
		t.Update()
		return
	}
	t.setRange(trace.Span{})
	if t.clicks.IsDouble(e.Position) {
		t.frame()
	} else {
		t.choose(t.hitAt(e.Position).event)
	}
}

func (t *Timeline) moved(to fyne.Position) bool {
	return math.Hypot(float64(to.X-t.pressed.X), float64(to.Y-t.pressed.Y)) >= clickReach
}

// Dragged implements fyne.Draggable.
func (t *Timeline) Dragged(e *fyne.DragEvent) {
	if t.drag == dragNothing && !t.moved(e.Position) {
		return
	}
	switch t.drag, t.pointer = t.pressKind, e.Position; t.drag {
	case dragMeasure:
		to := t.timeAt(max(labelWidth, min(e.Position.X, t.Size().Width)))
		t.measured = trace.Span{Start: min(t.dragFrom, to), End: max(t.dragFrom, to)}
	case dragPan:
		t.view.pan(-float64(e.Dragged.DX) / t.plotWidth())
		t.scroll -= float64(e.Dragged.DY)
	case dragScrollBar:
		t.scroll = (float64(e.Position.Y)-rulerHeight)/t.plotHeight()*t.layout.height - t.plotHeight()/2
	default:
	}
	t.scrollTo(t.scroll)
}

// DragEnd implements fyne.Draggable.
func (t *Timeline) DragEnd() {
	if t.drag == dragMeasure {
		t.setRange(t.measured)
	}
	t.drag, t.hover = dragNothing, hit{}
	t.Refresh()
}

// Scrolled implements fyne.Scrollable. Where the rows all fit, the wheel zooms without Ctrl too.
func (t *Timeline) Scrolled(e *fyne.ScrollEvent) {
	across, down := float64(e.Scrolled.DX), float64(e.Scrolled.DY)
	switch {
	case across != 0 || look.Held(fyne.KeyModifierShift):
		t.view.pan(-(across + down) * panPerScroll / t.plotWidth())
	case look.Held(fyne.KeyModifierControl) || t.lastScroll() == 0:
		t.view.zoom(math.Pow(zoomPerScroll, down), max(0, t.fractionAt(e.Position.X)))
	default:
		t.scroll -= down
	}
	t.hover = hit{}
	t.scrollTo(t.scroll)
}

// MouseIn implements desktop.Hoverable.
func (t *Timeline) MouseIn(e *desktop.MouseEvent) { t.MouseMoved(e) }

// MouseMoved implements desktop.Hoverable.
func (t *Timeline) MouseMoved(e *desktop.MouseEvent) {
	before := t.hover
	if t.pointer, t.hover = e.Position, t.hitAt(e.Position); t.hover != before || t.hover.count > 0 || t.hover.curve != nil {
		t.Refresh()
	}
}

// MouseOut implements desktop.Hoverable.
func (t *Timeline) MouseOut() {
	t.pointer, t.hover = fyne.Position{}, hit{}
	t.Refresh()
}

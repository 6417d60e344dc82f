package timeline

import (
	"math"
	"slices"
	"strings"
	"unicode"

	"fyne.io/fyne/v2"

	"clscope/profiler/trace"
)

const (
	// ZoomStep is the magnification of one key press or click.
	ZoomStep = 1.6
	panStep  = 0.15
)

// Binding is something that the timeline does, and how to ask for it.
type Binding struct {
	Input, Action string
	keys          string // the characters that do it; the first goes one way and the second the other
	do            func(t *Timeline, direction int)
}

// Bindings drives both the keys and their help.
var Bindings = []Binding{
	{"W and S, Ctrl+wheel", "Zoom about the pointer", "sw", (*Timeline).zoomAtPointer},
	{"+ and -", "Zoom about the selection", "-+=", func(t *Timeline, d int) { t.Zoom(math.Pow(ZoomStep, float64(d))) }},
	{"A and D, Shift+drag, Shift+wheel", "Pan", "ad", func(t *Timeline, d int) { t.view.pan(panStep * float64(d)) }},
	{"Click", "Select an event; on a heading, fold its rows", "", nil},
	{"Drag", "Measure a range and sum up what is in it, or move its edge", "", nil},
	{"M", "Keep the range, or drop the kept ones", "m", func(t *Timeline, _ int) { t.keep() }},
	{"F, double click", "Zoom to the range or the selection", "f", func(t *Timeline, _ int) { t.frame() }},
	{"Home", "Show the whole run", "", nil},
	{"Comma and full stop, left and right", "Select the previous or next event in the row", ",.", (*Timeline).stepAlong},
	{"[ and ]", "Follow a link back or on: between an enqueue and its command, and along wait lists", "[]", (*Timeline).follow},
	{"Ctrl+Z and Ctrl+Y", "Undo or redo a change of view", "", nil},
	{"Ctrl+C", "Copy the selection's details", "", nil},
	{"Esc", "Clear the selection and the range", "", nil},
}

// FocusGained implements fyne.Focusable.
func (t *Timeline) FocusGained() {}

// FocusLost implements fyne.Focusable.
func (t *Timeline) FocusLost() {}

// TypedRune implements fyne.Focusable.
func (t *Timeline) TypedRune(r rune) {
	for _, binding := range Bindings {
		if i := strings.IndexRune(binding.keys, unicode.ToLower(r)); i >= 0 {
			binding.do(t, min(1, 2*i-1))
		}
	}
	t.hover = hit{}
	t.Refresh()
}

// TypedKey implements fyne.Focusable.
func (t *Timeline) TypedKey(e *fyne.KeyEvent) {
	switch e.Name {
	case fyne.KeyHome:
		t.ShowAll()
	case fyne.KeyEscape:
		t.setRange(trace.Span{})
		t.choose(trace.Event{})
	case fyne.KeyLeft:
		t.stepAlong(-1)
	case fyne.KeyRight:
		t.stepAlong(1)
	case fyne.KeyUp:
		t.scrollTo(t.scroll - laneHeight)
	case fyne.KeyDown:
		t.scrollTo(t.scroll + laneHeight)
	default:
	}
}

// TypedShortcut implements fyne.Shortcutable.
func (t *Timeline) TypedShortcut(shortcut fyne.Shortcut) {
	switch shortcut.(type) {
	case *fyne.ShortcutUndo:
		t.view.undo()
	case *fyne.ShortcutRedo:
		t.view.redo()
	case *fyne.ShortcutCopy:
		if t.OnCopy != nil {
			t.OnCopy()
		}
	}
	t.Refresh()
}

func (t *Timeline) zoomAtPointer(direction int) {
	if factor := math.Pow(ZoomStep, float64(direction)); t.pointer.X >= labelWidth {
		t.view.zoom(factor, t.fractionAt(t.pointer.X))
	} else {
		t.Zoom(factor)
	}
}

func (t *Timeline) keep() {
	if t.measured.Duration() > 0 {
		t.kept = append(t.kept, t.measured)
		t.setRange(trace.Span{})
	} else {
		t.kept = nil
	}
}

func (t *Timeline) frame() {
	if t.measured.Duration() > 0 {
		t.Frame(t.measured)
	} else if t.selection.Kind != 0 {
		t.view.frame(t.spanOf(t.selection), 0.5)
	}
	t.hover = hit{}
	t.Refresh()
}

func (t *Timeline) stepAlong(direction int) {
	if e := t.neighbour(direction); e.Kind != 0 {
		t.choose(e)
		t.Reveal(false)
	}
}

// neighbour starts from the first event of the last row where nothing is selected, for users without a mouse.
func (t *Timeline) neighbour(direction int) trace.Event {
	at, _ := t.locate(t.selection)
	t.trace.RLock()
	defer t.trace.RUnlock()
	if next := at.position + direction; at.track != nil && next >= 0 && next < at.track.Len() {
		return at.track.At(next)
	}
	for _, r := range slices.Backward(t.layout.rows) {
		if t.selection.Kind == 0 && len(r.lanes) > 0 && r.lanes[0].track != nil && r.lanes[0].track.Len() > 0 {
			return r.lanes[0].track.At(0)
		}
	}
	return trace.Event{}
}

func (t *Timeline) follow(direction int) {
	links := t.after
	if direction < 0 {
		links = t.before
	}
	if len(links) > 0 {
		t.choose(links[0])
		t.Reveal(false)
	}
}

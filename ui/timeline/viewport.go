package timeline

import (
	"math"
	"time"

	"clscope/profiler/trace"
)

const (
	// narrowest is the least time that the timeline shows, in nanoseconds.
	narrowest = 50
	// Changes closer together than this are one step to undo.
	gesturePause = 400 * time.Millisecond
	maxHistory   = 200
)

// window is the stretch of time in sight. The zero value shows the whole trace, however that grows.
type window struct{ start, length float64 }

// viewport is the window with its history.
type viewport struct {
	chosen       window
	end          int64 // of the trace
	past, future []window
	lastChange   time.Time
}

func (v *viewport) whole() window {
	length := max(float64(v.end), 1000)
	return window{-0.005 * length, 1.02 * length}
}

func (v *viewport) window() window {
	if v.chosen == (window{}) {
		return v.whole()
	}
	return v.chosen
}

func (w window) span() trace.Span {
	return trace.Span{Start: int64(math.Floor(w.start)), End: int64(math.Ceil(w.start + w.length))}
}

// set moves the window, within the trace. A continuous change joins the one before it in the history.
func (v *viewport) set(w window, continuous bool) {
	whole := v.whole()
	w.length = max(w.length, narrowest)
	w.start = max(whole.start, min(w.start, whole.start+whole.length-w.length))
	if w.length >= whole.length {
		w = window{}
	}
	if w == v.chosen {
		return
	}
	if !continuous || time.Since(v.lastChange) > gesturePause {
		v.past = append(v.past[max(0, len(v.past)-maxHistory):], v.chosen)
	}
	if v.chosen, v.future, v.lastChange = w, nil, (time.Time{}); continuous {
		v.lastChange = time.Now()
	}
}

// zoom keeps the moment at that fraction of the width where it is.
func (v *viewport) zoom(factor, fraction float64) {
	w := v.window()
	length := max(w.length/factor, narrowest)
	v.set(window{w.start + (w.length-length)*fraction, length}, true)
}

func (v *viewport) pan(fraction float64) {
	w := v.window()
	v.set(window{w.start + w.length*fraction, w.length}, true)
}

// frame makes a span take a share of the width.
func (v *viewport) frame(span trace.Span, share float64) {
	length := max(float64(span.Duration())/share, 4*narrowest)
	v.set(window{float64(span.Start) + (float64(span.Duration())-length)/2, length}, false)
}

func (v *viewport) step(from, to *[]window) {
	if n := len(*from); n > 0 {
		*to, v.chosen, *from, v.lastChange = append(*to, v.chosen), (*from)[n-1], (*from)[:n-1], time.Time{}
	}
}

func (v *viewport) undo() { v.step(&v.past, &v.future) }
func (v *viewport) redo() { v.step(&v.future, &v.past) }

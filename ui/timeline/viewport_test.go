package timeline

import (
	"math"
	"testing"

	"clscope/profiler/trace"
)

func TestZoomKeepsTheMomentUnderThePointer(t *testing.T) {
	v := viewport{end: 3_600_000_000_000}
	under := func() float64 { return v.window().start + 0.3*v.window().length }
	want := under()
	for range 80 {
		if v.zoom(ZoomStep, 0.3); math.Abs(under()-want) > 1 {
			t.Fatalf("moved from %f to %f", want, under())
		}
	}
	if v.window().length != narrowest {
		t.Errorf("zoomed to %f ns", v.window().length)
	}
}

func TestWholeViewFollowsALiveTraceAndAChosenOneStays(t *testing.T) {
	v := viewport{end: 1e6}
	v.pan(5)
	if v.end = 2e6; v.window().span().End < 2e6 {
		t.Errorf("the whole view is %v", v.window())
	}
	v.frame(trace.Span{Start: 1e5, End: 2e5}, 1)
	if v.end = 3e6; v.window() != (window{1e5, 1e5}) {
		t.Errorf("the chosen view is %v", v.window())
	}
}

func TestAGestureIsOneStepToUndo(t *testing.T) {
	v := viewport{end: 1e9}
	v.frame(trace.Span{Start: 1e8, End: 2e8}, 1)
	framed := v.window()
	for range 5 {
		v.zoom(ZoomStep, 0.5)
	}
	zoomed := v.window()
	for i, step := range []struct {
		do   func()
		want window
	}{{v.undo, framed}, {v.undo, v.whole()}, {v.undo, v.whole()}, {v.redo, framed}, {v.redo, zoomed}, {v.redo, zoomed}} {
		if step.do(); v.window() != step.want {
			t.Errorf("step %d: %v, want %v", i, v.window(), step.want)
		}
	}
}

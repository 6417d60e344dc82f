package ui

import (
	"flag"
	"math/rand/v2"
	"testing"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/test"

	"clscope/app"
	"clscope/profiler/trace"
	"clscope/session"
)

var (
	smallSession = flag.String("small", "", "a session for BenchmarkFrame")
	largeSession = flag.String("large", "", "another")
)

// loadedView returns the view of a session in a window without a display.
func loadedView(tb testing.TB, dir string) *sessionView {
	tb.Helper()
	t, err := trace.Load(tb.Context(), session.Dir(dir), trace.Indexed, nil)
	if err != nil {
		tb.Fatal(err)
	}
	w := New(app.New(), test.NewTempApp(tb))
	w.main.Resize(fyne.NewSize(1920, 1080))
	s := newSessionView(w, t)
	w.documents.show(dir, false, func() *document { return s.doc })
	s.update()
	return s
}

// BenchmarkFrame times the part of a frame that could depend on the session: handling the input, reading the
// rows and painting the timeline. What Fyne adds to put that on the screen is the same for any session.
func BenchmarkFrame(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 2))
	views := map[string]*sessionView{"small": loadedView(b, *smallSession), "large": loadedView(b, *largeSession)}
	for _, action := range []struct {
		name string
		do   func(s *sessionView, step int)
	}{
		{"pan", func(s *sessionView, step int) {
			if step == 0 {
				s.timeline.Zoom(4)
			}
			s.timeline.TypedRune(rune("ad"[step/10%2]))
		}},
		{"zoom", func(s *sessionView, step int) { s.timeline.TypedRune(rune("+-"[step/30%2])) }},
		{"select", func(s *sessionView, _ int) { s.choose(trace.CallID(random.IntN(s.trace.CallCount())).Event()) }},
		{"scroll", func(s *sessionView, _ int) { s.calls.view.Select(random.IntN(s.trace.CallCount())) }},
	} {
		for _, size := range []string{"small", "large"} {
			b.Run(action.name+"/"+size, func(b *testing.B) {
				s := views[size]
				raster := test.WidgetRenderer(s.timeline).Objects()[0].(*canvas.Raster)
				// Each starts from the stretch with the calls, about the middle one.
				s.choose(trace.CallID(s.trace.CallCount() / 2).Event())
				s.timeline.Frame(trace.Span{Start: s.trace.Call(20).Start, End: s.trace.End})
				for step := 0; b.Loop(); step++ {
					if action.do(s, step); action.name != "scroll" {
						raster.Generator(int(s.timeline.Size().Width), int(s.timeline.Size().Height))
					}
				}
			})
		}
	}
}

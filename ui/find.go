package ui

import (
	"context"
	"fmt"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
	"github.com/dustin/go-humanize"

	"clscope/profiler/query"
	"clscope/ui/look"
	"clscope/ui/timeline"
)

const timelineHint = "Ctrl+wheel zooms, Shift+drag pans, drag measures"

// findBar is the bar over a timeline.
type findBar struct {
	session      *sessionView
	content      fyne.CanvasObject
	events, rows *keyedEntry
	result       look.Hint
	finder       *query.Finder // nil while there is no text
	searching    latest
	// ahead counts the steps that the search in progress takes, which is negative going back.
	ahead int
}

func newFindBar(s *sessionView) *findBar {
	f := &findBar{session: s, events: newEntry("Find events"), rows: newEntry("Find rows"), result: look.NewHint(timelineHint, false)}
	tl := s.timeline
	f.events.OnChanged = func(string) {
		f.searching.stop()
		f.result.Set(timelineHint)
		if f.update(); f.finder != nil {
			f.result.Set("Enter goes to the next, Shift+Enter back")
		}
	}
	f.events.OnSubmitted = func(string) { f.next(look.Held(fyne.KeyModifierShift)) }
	f.rows.OnChanged = tl.FilterRows
	for _, entry := range []*keyedEntry{f.events, f.rows} {
		entry.escape = func() {
			entry.SetText("")
			look.Focus(tl)
		}
	}
	button := func(icon fyne.Resource, do func()) fyne.CanvasObject {
		return look.FlatButton("", icon, func() {
			do()
			look.Focus(tl)
		})
	}
	left := container.NewHBox(look.Width(82, f.rows), look.Width(106, f.events),
		button(theme.NavigateBackIcon(), func() { f.next(true) }), button(theme.NavigateNextIcon(), func() { f.next(false) }))
	right := container.NewHBox(button(theme.ZoomOutIcon(), func() { tl.Zoom(1 / timeline.ZoomStep) }),
		button(theme.ZoomInIcon(), func() { tl.Zoom(timeline.ZoomStep) }), button(theme.ZoomFitIcon(), tl.ShowAll))
	f.content = container.NewHScroll(container.NewPadded(container.NewBorder(nil, nil, left, right, f.result.RichText)))
	return f
}

// update looks the text up among the trace's names again, which may have grown.
func (f *findBar) update() {
	s, text := f.session, strings.TrimSpace(f.events.Text)
	if text == "" {
		f.finder = nil
		s.timeline.Highlight(nil)
		return
	}
	s.trace.RLock()
	f.finder = query.NewFinder(s.trace, text)
	s.trace.RUnlock()
	s.timeline.Highlight(f.finder.Matches)
}

func (f *findBar) next(backwards bool) {
	finder, from := f.finder, f.session.selection
	if finder == nil {
		return
	}
	step := map[bool]int{false: 1, true: -1}[backwards]
	if f.ahead += step; !f.searching.busy() || f.ahead*step <= 0 {
		f.ahead = step
	}
	steps := f.ahead * step
	f.searching.start(func(ctx context.Context) func() {
		found, _ := finder.Next(ctx, from, backwards) // it only fails when cancelled
		for i := 1; i < steps && found.Count > 0; i++ {
			found, _ = finder.Next(ctx, found.Event, backwards)
		}
		return func() {
			if found.Count == 0 {
				f.result.Set("No event has that name")
				return
			}
			f.result.Set(fmt.Sprintf("%s of %s", humanize.Comma(int64(found.Position)), humanize.Comma(int64(found.Count))))
			f.session.goTo(found.Event)
		}
	})
}

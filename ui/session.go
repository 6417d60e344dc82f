package ui

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"
	"go.uber.org/zap"

	"clscope/app"
	"clscope/profiler/advice"
	"clscope/profiler/describe"
	"clscope/profiler/summary"
	"clscope/profiler/trace"
	"clscope/session"
	"clscope/ui/lines"
	"clscope/ui/look"
	"clscope/ui/timeline"
)

// loadingRedraw is the time between redraws while a large session loads.
const loadingRedraw = 400 * time.Millisecond

// sessionView is a session's tab: the timeline over the tables, which share one selection.
type sessionView struct {
	window    *Window
	doc       *document
	trace     *trace.Trace
	describer *describe.Describer
	adviser   *advice.Adviser
	selection trace.Event
	// within has the totals of the measured range, or is nil.
	measured  trace.Span
	within    *trace.Totals
	measuring latest
	loading   latest
	loaded    chan struct{} // closed when the loader has let go of the trace
	progress  *task
	// partial says why only a part of the session is shown.
	partial string
	size    int64 // grows with the trace, to tell when there is something new

	timeline   *timeline.Timeline
	finder     *findBar
	banner     *fyne.Container
	notice     *widget.Label
	tabs       *container.AppTabs
	calls      *callTable
	summaries  *summaries
	advice     *adviceList
	histograms *histograms
	launches   *launchList // nil until it is first opened
	programs   *programList
	overview   *lines.Fields
}

func (w *Window) openSession(path string, opposite bool) {
	t, err := w.app.OpenSession(path, trace.Indexed)
	if err != nil {
		w.fail("Cannot open the session", err)
		w.explorer.reload()
		return
	}
	w.documents.show(string(t.Dir), opposite, func() *document {
		s := newSessionView(w, t)
		s.load()
		return s.doc
	})
	w.documents.close(welcomeKey)
}

func newSessionView(w *Window, t *trace.Trace) *sessionView {
	s := &sessionView{window: w, trace: t, describer: describe.New(t), timeline: timeline.New(t), overview: lines.NewFields(), notice: widget.NewLabel(""), size: -1}
	s.adviser, s.advice, s.histograms, s.timeline.OnMeasured = advice.Watch(t), newAdviceList(s), newHistograms(s), s.measure
	s.finder, s.calls, s.summaries, s.programs = newFindBar(s), newCallTable(s), newSummaries(s), newProgramList(s)
	s.timeline.OnSelected, s.timeline.OnCopy = s.choose, w.details.copyText
	run := container.NewTabItem("Run", container.NewPadded(s.overview.View))
	s.tabs = container.NewAppTabs(container.NewTabItem("Calls", s.calls.content), container.NewTabItem("Summaries", s.summaries.content),
		s.advice.tab, container.NewTabItem("Histograms", s.histograms.content), container.NewTabItem("Programs", s.programs.view), run)
	s.notice.Truncation = fyne.TextTruncateEllipsis
	s.banner = look.On(look.Notice, container.NewBorder(nil, nil, container.NewPadded(widget.NewIcon(theme.NewWarningThemedResource(theme.WarningIcon()))),
		look.FlatButton("More", nil, func() {
			if s.tabs.Select(run); t.Dir.HasCrash() {
				w.showCrash(t.Dir)
			}
		}), s.notice))
	s.banner.Hide()
	split := above("timeline", 0.52, container.NewBorder(s.finder.content, nil, nil, nil, s.timeline), s.tabs)
	s.doc = &document{
		title: t.Dir.Name(), icon: theme.ListIcon(), content: container.NewBorder(s.banner, nil, nil, nil, split),
		shown: s.shown, closed: s.close, find: s.finder.events.focus, findRows: s.finder.rows.focus, reveal: s.goToIfRead, session: s,
	}
	return s
}

func (s *sessionView) load() {
	w := s.window
	s.progress = w.status.begin("Reading "+s.trace.Dir.Name()+"…", func() { s.stopLoading("Reading was stopped") })
	advance, update := coalesced(s.progress.advance), coalesced(func(caughtUp bool) {
		if caughtUp {
			s.progress.end()
		}
		s.update()
	})
	s.loaded = make(chan struct{})
	opened := time.Now()
	s.timeline.OnPainted = func() {
		w.app.Log.Info("painted the timeline", zap.String("session", string(s.trace.Dir)), zap.Duration("after", time.Since(opened)))
	}
	s.loading.start(func(ctx context.Context) func() {
		drawn := time.Now()
		err := w.app.Follow(ctx, s.trace, func(fraction float64) {
			if time.Since(drawn) > loadingRedraw {
				drawn = time.Now()
				advance(fraction)
				update(false)
			}
		}, func() { update(true) })
		if err != nil {
			update(true)
		}
		close(s.loaded)
		return func() { s.loadEnded(err) }
	})
}

func (s *sessionView) loadEnded(err error) {
	if err != nil && !errors.Is(err, context.Canceled) {
		s.stopLoading("Reading failed")
		s.window.fail("Cannot read the session", err)
		return
	}
	for _, notice := range summary.Notices(s.trace) {
		fmt.Fprintln(os.Stderr, "clscope:", notice)
	}
	s.window.status.say(fmt.Sprintf("%s: the program %s. %s.", s.trace.Dir.Name(), summary.Outcome(s.trace), summary.Headline(s.trace)))
	s.advice.update()
	// Such a session has nothing to show but the reason.
	if s.trace.CallCount() == 0 {
		s.tabs.SelectIndex(len(s.tabs.Items) - 1)
	}
}

func (s *sessionView) stopLoading(why string) {
	s.loading.stop()
	s.progress.end()
	s.partial, s.size = why+", so this is only the start of the session.", -1
	s.update()
}

// update shows what has been read so far.
func (s *sessionView) update() {
	t := s.trace
	t.RLock()
	notices, fields := summary.Notices(t), summary.Overview(t)
	size := t.End + t.Totals.Calls() + int64(len(notices)+len(t.Manifest.Gaps)) - t.Totals.Commands[trace.Pending]
	complete := t.Complete
	t.RUnlock()
	if size == s.size && !complete {
		return
	}
	s.size = size
	if s.partial != "" {
		notices = slices.Insert(notices, 0, session.Notice{Cause: s.partial, Remedy: "Close it and open it again to read all."})
	}
	s.showOverview(notices, fields)
	s.timeline.Update()
	s.finder.update()
	s.calls.update(complete)
	s.summaries.update()
	s.histograms.update()
	s.programs.update()
	if s.window.details.session == s && s.within == nil {
		s.window.details.show(s, s.selection)
	}
}

func (s *sessionView) showOverview(notices []session.Notice, overview []describe.Field) {
	var fields []lines.Field
	for _, notice := range notices {
		fields = append(fields, lines.Field{Value: notice.Cause, Colour: theme.ColorNameWarning})
		if notice.Remedy != "" {
			fields = append(fields, lines.Field{Value: notice.Remedy})
		}
		fields = append(fields, lines.Field{})
	}
	for _, field := range overview {
		fields = append(fields, lines.Field{Name: field.Name, Value: field.Value})
	}
	s.overview.Set(fields)
	if look.Show(s.banner, len(notices) > 0); len(notices) > 1 {
		s.notice.SetText(fmt.Sprintf("%s (%d more)", notices[0].Cause, len(notices)-1))
	} else if len(notices) == 1 {
		s.notice.SetText(notices[0].Cause)
	}
}

func (s *sessionView) shown() {
	w := s.window
	if dir := s.trace.Dir; w.explorer.selected != dir {
		w.previousSession = w.explorer.selected
		w.explorer.mark(dir)
	}
	if w.debug.state == idle {
		w.arrange(false)
		w.output.follow(s.trace.Dir)
	}
	w.details.show(s, s.selection)
	if _, typing := w.main.Canvas().Focused().(*keyedEntry); !typing {
		look.Focus(s.timeline)
	}
}

func (s *sessionView) close() {
	w := s.window
	for _, work := range []*latest{&s.loading, &s.finder.searching, &s.calls.filtering, &s.measuring, &s.advice.making} {
		work.stop()
	}
	s.progress.end()
	s.calls.endProgress()
	w.documents.close(s.occupancyKey())
	if w.details.session == s {
		w.details.show(nil, trace.Event{})
	}
	if w.explorer.selected == s.trace.Dir {
		w.explorer.mark("")
	}
	if w.output.dir == s.trace.Dir && w.run == nil {
		w.output.clear(noOutputYet)
	}
	go func() {
		<-s.loaded
		s.trace.Close()
		w.app.RemoveImports(s.trace.Dir)
	}()
}

// choose makes an event the selection in every part of the view.
func (s *sessionView) choose(e trace.Event) {
	focused := s.window.main.Canvas().Focused()
	s.selection = e
	s.window.documents.activate(s.doc)
	s.window.main.Canvas().Focus(focused)
	s.timeline.Select(e)
	s.calls.reveal(e)
	s.window.details.fields.Select(-1)
	s.window.details.fields.ScrollToTop()
	s.window.details.show(s, e)
	s.window.debug.showDetails()
}

// goTo selects an event, and brings it into sight.
func (s *sessionView) goTo(e trace.Event) {
	s.window.documents.show(s.doc.key, false, nil)
	s.choose(e)
	s.timeline.Reveal(true)
}

func (s *sessionView) goToIfRead(e trace.Event) {
	s.trace.RLock()
	read := int(e.Index) < s.trace.Count(e.Kind)
	s.trace.RUnlock()
	if read {
		s.goTo(e)
	}
}

func (s *sessionView) showProgram(program *trace.Program, kernel string) {
	key := fmt.Sprintf("%s/program %d", s.trace.Dir, program.Number)
	s.window.showSource(key, func() app.Source { return app.ProgramSource(s.trace, program, kernel) })
}

package ui

import (
	"context"
	"fmt"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"

	"clscope/app"
	"clscope/ui/lines"
	"clscope/ui/look"
)

// sourceView shows a text with line numbers and highlighting, and under it a program's builds.
type sourceView struct {
	text         []string
	spans        [][]lines.Span // by line; nil until highlighted
	view         *lines.View
	find         *keyedEntry
	highlighting latest
}

// showSource opens a source that takes a moment to load. The key tells it from other documents.
func (w *Window) showSource(key string, load func() app.Source) {
	w.loadingSource.start(func(context.Context) func() {
		source := load()
		return func() {
			// A file may have changed, and a live program may have been built again.
			w.documents.close(key)
			s := newSourceView(source.Text)
			w.documents.show(key, false, func() *document {
				return &document{title: source.Title, icon: theme.DocumentIcon(), content: s.layOut(source), find: s.find.focus, closed: s.highlighting.stop}
			})
			s.view.Select(min(source.Line, s.view.Len()) - 1)
			look.Focus(s.view)
		}
	})
}

func newSourceView(text string) *sourceView {
	s := &sourceView{view: lines.NewView(), find: newEntry("Find")}
	if text != "" {
		s.text = strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	}
	s.view.Load, s.view.Empty = s.rows, "There is no source to show."
	s.view.SetLen(len(s.text))
	s.find.OnSubmitted, s.find.escape = s.findNext, func() { look.Focus(s.view) }
	s.highlighting.start(func(ctx context.Context) func() {
		spans := highlight(ctx, text)
		return func() {
			s.spans = spans
			s.view.Refresh()
		}
	})
	return s
}

func (s *sourceView) layOut(source app.Source) fyne.CanvasObject {
	origin := look.NewHint(source.Origin, true)
	top := look.On(look.Panel, withButtons(origin.RichText, container.NewPadded(container.NewVBox(look.Width(150, s.find)))))
	if source.Builds == "" {
		return container.NewBorder(top, nil, nil, nil, s.view)
	}
	builds := lines.NewView()
	builds.SetText(strings.Split(source.Builds, "\n"))
	split := container.NewVSplit(s.view, container.NewBorder(look.PaneTitle("BUILD"), nil, nil, nil, builds))
	split.Offset = 0.8
	return container.NewBorder(top, nil, nil, nil, split)
}

func (s *sourceView) rows(first, count int) (rows []lines.Row) {
	digits := len(fmt.Sprint(len(s.text)))
	for line := first; line < first+count; line++ {
		spans := []lines.Span{{Text: lines.ExpandTabs(s.text[line], 0)}}
		if line < len(s.spans) {
			spans = s.spans[line]
		}
		row := lines.Row{Copy: s.text[line] + "\n", Spans: []lines.Span{{Text: fmt.Sprintf("%*d", digits, line+1), Colour: theme.ColorNameDisabled}}}
		for _, span := range spans {
			span.Column += digits + 2
			row.Spans = append(row.Spans, span)
		}
		rows = append(rows, row)
	}
	return rows
}

func (s *sourceView) findNext(text string) {
	for step := range s.text {
		line := (s.view.Selected() + 1 + step) % len(s.text)
		if strings.Contains(strings.ToLower(s.text[line]), strings.ToLower(text)) {
			s.view.Select(line)
			return
		}
	}
}

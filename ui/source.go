package ui

import (
	"context"
	"fmt"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"

	"clscope/app"
	"clscope/session"
	"clscope/ui/lines"
	"clscope/ui/look"
)

// sourceView shows a text with line numbers and highlighting, and under it a program's builds.
type sourceView struct {
	window       *Window
	source       app.Source
	text         []string
	spans        [][]lines.Span // by line; nil until highlighted
	view         *lines.View
	find         *keyedEntry
	origin       look.Hint
	highlighting latest
	hovered      string       // the expression under the pointer
	notes        *annotations // nil except in a check's results
}

// showSource opens a source that takes a moment to load. The key tells it from other documents.
func (w *Window) showSource(key string, load func() app.Source) {
	w.loadingSource.start(func(context.Context) func() {
		source := load()
		return func() { w.openSource(key, source) }
	})
}

func (w *Window) showFrame(frame session.Frame) {
	target := w.target()
	w.loadingSource.start(func(context.Context) func() {
		source := target.FrameSource(frame)
		return func() { w.openSource(source.Path, source) }
	})
}

// target returns the project's program, or without a project the zero value.
func (w *Window) target() app.Target {
	if w.project == nil {
		return app.Target{}
	}
	return app.ProjectTarget(w.project)
}

func (w *Window) openSource(key string, source app.Source) {
	// A file may have changed, and a live program may have been built again.
	if s := w.sources[key]; s != nil && (s.source.Text != source.Text || s.source.Builds != source.Builds) {
		w.documents.close(key)
	}
	w.documents.show(key, false, func() *document {
		s := newSourceView(w, source)
		w.sources[key] = s
		doc := &document{title: source.Title, icon: theme.DocumentIcon(), content: s.layOut(key), find: s.find.focus, closed: func() {
			s.highlighting.stop()
			delete(w.sources, key)
		}}
		if source.Path != "" {
			s.addDebugging(doc)
		}
		return doc
	})
	s := w.sources[key]
	if s.origin.Set(source.Origin); source.Line > 0 {
		s.view.Select(min(source.Line, s.view.Len()) - 1)
	}
	if _, typing := w.main.Canvas().Focused().(*keyedEntry); !typing {
		look.Focus(s.view)
	}
}

func newSourceView(w *Window, source app.Source) *sourceView {
	s := &sourceView{window: w, source: source, view: lines.NewView(), find: newEntry("Find"), origin: look.NewHint("", true)}
	if source.Text != "" {
		s.text = strings.Split(strings.TrimSuffix(source.Text, "\n"), "\n")
	}
	s.view.Load, s.view.Empty, s.view.Context = s.rows, "There is no source to show.", 2
	s.view.SetLen(len(s.text))
	s.find.OnSubmitted, s.find.escape = s.findNext, func() { look.Focus(s.view) }
	s.highlighting.start(func(ctx context.Context) func() {
		spans := highlight(ctx, source.Text)
		return func() {
			s.spans = spans
			s.view.Refresh()
		}
	})
	return s
}

func (s *sourceView) layOut(key string) fyne.CanvasObject {
	s.origin.Set(s.source.Origin)
	top := look.On(look.Panel, withButtons(s.origin.RichText, container.NewPadded(container.NewVBox(look.Width(150, s.find)))))
	if s.source.Builds == "" {
		return container.NewBorder(top, nil, nil, nil, s.view)
	}
	builds := lines.NewFields()
	builds.Set(s.window.buildFields(key, s.source))
	split := above("build", 0.8, s.view, container.NewBorder(look.PaneTitle("BUILD"), nil, nil, nil, builds.View))
	return container.NewBorder(top, nil, nil, nil, split)
}

// buildFields lists a program's build logs, in which a line that names a place leads there.
func (w *Window) buildFields(key string, program app.Source) (fields []lines.Field) {
	for text := range strings.SplitSeq(program.Builds, "\n") {
		message := app.ReadLogLine(text)
		field := lines.Field{Value: message.Text}
		if message.File != "" {
			field.Follow = func() { w.showFrame(session.Frame{File: message.File, Line: message.Line}) }
		} else if message.Line > 0 {
			field.Follow = func() {
				program.Line = message.Line
				w.openSource(key, program)
			}
		}
		fields = append(fields, field)
	}
	return fields
}

// markWidth is the room before the line numbers for a breakpoint and for the current line's arrow.
const markWidth = 3

// textColumn returns the column at which the text begins.
func (s *sourceView) textColumn() int {
	column := len(fmt.Sprint(len(s.text))) + 2 + s.notes.width()
	if s.source.Path != "" {
		column += markWidth
	}
	return column
}

func (s *sourceView) rows(first, count int) (rows []lines.Row) {
	indent := s.textColumn()
	for line := first; line < first+count; line++ {
		spans := []lines.Span{{Text: lines.ExpandTabs(s.text[line], 0)}}
		if line < len(s.spans) {
			spans = s.spans[line]
		}
		row := lines.Row{Copy: s.text[line] + "\n", Spans: []lines.Span{{Text: fmt.Sprintf("%*d", indent-2, line+1), Colour: theme.ColorNameDisabled}}}
		for _, span := range spans {
			span.Column += indent
			row.Spans = append(row.Spans, span)
		}
		if s.notes != nil {
			s.notes.draw(&row, line+1, indent+len([]rune(lines.ExpandTabs(s.text[line], 0))))
		}
		rows = append(rows, row)
	}
	if s.source.Path != "" {
		s.mark(rows, first+1)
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

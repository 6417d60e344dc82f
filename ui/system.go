package ui

import (
	"context"
	"strings"

	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"

	"clscope/opencl/probe"
	"clscope/ui/lines"
	"clscope/ui/look"
)

const everything = "Everything"

// systemPage shows what the drivers report.
type systemPage struct {
	window   *Window
	subject  *widget.Select
	filter   *keyedEntry
	fields   *lines.Fields
	system   probe.System
	failure  error
	probing  latest
	progress *task
}

func (w *Window) showSystem() {
	w.documents.show("system", false, func() *document {
		s := &systemPage{window: w, filter: newEntry("Filter properties"), fields: lines.NewFields()}
		s.subject = widget.NewSelect(nil, func(string) { s.show() })
		s.subject.Selected = everything
		s.filter.OnChanged = func(string) { s.show() }
		bar := withButtons(container.NewGridWithColumns(2, s.subject, s.filter),
			look.FlatButton("Copy", theme.ContentCopyIcon(), s.copyShown), look.FlatButton("Refresh", theme.ViewRefreshIcon(), s.probe))
		s.probe()
		content := container.NewBorder(container.NewPadded(bar), nil, nil, nil, s.fields.View)
		return &document{title: "System information", icon: theme.ComputerIcon(), content: content, find: s.filter.focus, closed: s.stop}
	})
}

func (s *systemPage) stop() {
	s.probing.stop()
	s.progress.end()
	s.fields.Empty = "Stopped. Click Refresh to ask the drivers again."
	s.fields.Refresh()
}

func (s *systemPage) probe() {
	if s.probing.busy() {
		return
	}
	s.fields.Empty = "Asking each driver…"
	s.fields.Set(nil)
	s.progress = s.window.status.begin("Asking each driver for its platforms and devices…", s.stop)
	s.probing.start(func(ctx context.Context) func() {
		system, err := s.window.app.System(ctx, 0)
		return func() {
			s.progress.end()
			s.system, s.failure, s.fields.Empty = system, err, "No property has that text."
			options := []string{everything}
			for _, section := range system.Sections() {
				options = append(options, section.Title)
			}
			s.subject.SetOptions(options)
			s.show()
		}
	})
}

func (s *systemPage) copyShown() {
	s.fields.CopyAll()
	s.window.status.say("Copied the system information.")
}

func (s *systemPage) show() {
	var fields []lines.Field
	if s.failure != nil {
		failure := s.window.app.Explain(s.failure)
		fields = append(fields, lines.Field{Value: failure.Cause, Colour: theme.ColorNameError}, lines.Field{Value: failure.Remedy})
	} else {
		for _, failure := range s.system.Failures {
			fields = append(fields, lines.Field{Value: failure.String(), Colour: theme.ColorNameError}, lines.Field{Value: failure.Remedy})
		}
	}
	for _, section := range s.system.Sections() {
		shown := []lines.Field{{Heading: true, Value: section.Title}}
		for _, p := range section.Properties {
			if strings.Contains(strings.ToLower(p.Name+" "+p.Value), strings.ToLower(s.filter.Text)) {
				shown = append(shown, lines.Field{Name: p.Name, Value: p.Value})
			}
		}
		if len(shown) > 1 && (s.subject.Selected == everything || s.subject.Selected == section.Title) {
			fields = append(fields, shown...)
		}
	}
	s.fields.Set(fields)
	s.fields.ScrollToTop()
}

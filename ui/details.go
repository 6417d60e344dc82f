package ui

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"

	"clscope/app"
	"clscope/profiler/describe"
	"clscope/profiler/trace"
	"clscope/session"
	"clscope/ui/lines"
	"clscope/ui/look"
)

// detailsPane describes the selected event.
type detailsPane struct {
	window       *Window
	content      fyne.CanvasObject
	title        *widget.Label
	source, copy *widget.Button
	debug        *widget.Button
	fields       *lines.Fields

	session   *sessionView // nil while nothing is selected
	event     trace.Event
	details   describe.Details
	sites     []app.CallSite
	resolving latest
}

func newDetailsPane(w *Window) *detailsPane {
	d := &detailsPane{window: w, fields: lines.NewFields(), title: widget.NewLabel("")}
	d.title.TextStyle.Bold, d.title.Truncation = true, fyne.TextTruncateEllipsis
	d.source, d.copy = look.FlatButton("Source", theme.DocumentIcon(), d.showSource), look.FlatButton("", theme.ContentCopyIcon(), d.copyText)
	d.debug = look.FlatButton("Debug this dispatch", theme.MediaFastForwardIcon(), d.debugDispatch)
	d.debug.Alignment = widget.ButtonAlignLeading
	top := container.NewVBox(look.PaneTitle("DETAILS"), withButtons(d.title, d.source, d.copy), d.debug)
	d.content = container.NewBorder(top, nil, nil, nil, d.fields.View)
	d.show(nil, trace.Event{})
	return d
}

func (d *detailsPane) show(view *sessionView, e trace.Event) {
	d.resolving.stop()
	d.session, d.event, d.details, d.sites = nil, e, describe.Details{}, nil
	if e.Kind != 0 {
		view.trace.RLock()
		d.session, d.details = view, view.describer.Event(e)
		view.trace.RUnlock()
	}
	d.title.SetText(cmp.Or(d.details.Title, "Nothing is selected"))
	look.Show(d.source, d.details.Program != nil)
	look.Show(d.copy, e.Kind != 0)
	look.Show(d.debug, d.details.Kernel != nil)
	d.content.Refresh()
	d.list()
	if stack := d.details.Stack; len(stack) > 0 {
		d.resolving.start(func(context.Context) func() {
			sites := d.window.app.CallSites(stack)
			return func() {
				d.sites = sites
				d.list()
			}
		})
	}
}

func (d *detailsPane) showRange(view *sessionView, details describe.Details) {
	d.show(nil, trace.Event{})
	d.session, d.details = view, details
	d.title.SetText(details.Title)
	d.copy.Show()
	d.list()
}

// leads returns the ways on from a dispatch or a program.
func (d *detailsPane) leads() (fields []lines.Field) {
	if s, e := d.session, d.event; d.details.Kernel != nil && e.Kind == trace.CommandEvent {
		fields = append(fields, lines.Field{Value: "Its occupancy", Follow: func() { s.showOccupancy(e) }})
	}
	if program := d.details.Program; program != nil && (program.Source != 0 || len(program.Inputs) > 0) {
		fields = append(fields, lines.Field{Value: "Its program in the analyzer", Follow: d.analyze})
	}
	if len(fields) > 0 {
		fields = slices.Insert(fields, 0, lines.Field{Heading: true, Value: "Show"})
	}
	return fields
}

func (d *detailsPane) debugDispatch() {
	if d.details.Kernel == nil {
		d.window.status.say("Select a dispatch on a timeline first.")
	} else if again, err := app.RepeatDispatch(d.session.trace, d.event); err != nil {
		d.window.fail("Cannot debug", err)
	} else {
		d.window.debugDispatch(again)
	}
}

func (d *detailsPane) analyze() {
	if d.details.Program == nil {
		d.window.askAnalyze()
	} else {
		d.session.analyze(d.details.Program, d.kernelName())
	}
}

func (d *detailsPane) kernelName() string {
	if d.details.Kernel == nil {
		return ""
	}
	return d.details.Kernel.Name
}

func (d *detailsPane) list() {
	if d.session == nil {
		d.fields.Set([]lines.Field{{Value: "Click a call or a command on a timeline to see its times and arguments.", Colour: theme.ColorNamePlaceHolder}})
		return
	}
	d.fields.Set(slices.Concat(detailFields(d.details, d.session.goTo), d.window.siteFields("Called from", d.sites), d.leads()))
}

func detailFields(details describe.Details, follow func(trace.Event)) []lines.Field {
	fields := []lines.Field{{Value: details.Subtitle, Colour: look.Muted}}
	if details.Warning != "" {
		fields = append(fields, lines.Field{Value: details.Warning, Colour: theme.ColorNameError})
	}
	for _, section := range details.Sections {
		fields = append(fields, lines.Field{Heading: true, Value: section.Title})
		for _, f := range section.Fields {
			field := lines.Field{Name: f.Name, Value: f.Value}
			if f.Link.Kind != 0 {
				field.Follow = func() { follow(f.Link) }
			}
			fields = append(fields, field)
		}
	}
	return fields
}

func (w *Window) siteFields(title string, sites []app.CallSite) (fields []lines.Field) {
	if len(sites) > 0 {
		fields = append(fields, lines.Field{Heading: true, Value: title})
	}
	for _, site := range sites {
		field := lines.Field{Name: site.Function, Value: site.Text}
		if site.File != "" {
			field.Follow = func() { w.showFrame(session.Frame{File: site.File, Line: site.Line}) }
		}
		fields = append(fields, field)
	}
	return fields
}

func (d *detailsPane) copyText() {
	if d.session != nil {
		d.window.fyne.Clipboard().SetContent(d.details.Title + "\n" + d.fields.Text(0, d.fields.Len()))
		d.window.status.say(fmt.Sprintf("Copied the details of %s.", d.details.Title))
	}
}

func (d *detailsPane) showSource() {
	if d.details.Program != nil {
		d.session.showProgram(d.details.Program, d.kernelName())
	}
}

package ui

import (
	"cmp"
	"context"
	"fmt"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"

	"clscope/app"
	"clscope/profiler/describe"
	"clscope/profiler/trace"
	"clscope/ui/lines"
	"clscope/ui/look"
)

// detailsPane describes the selected event.
type detailsPane struct {
	window       *Window
	content      fyne.CanvasObject
	title        *widget.Label
	source, copy *widget.Button
	fields       *lines.Fields

	session   *sessionView // nil while nothing is selected
	details   describe.Details
	sites     []app.CallSite
	resolving latest
}

func newDetailsPane(w *Window) *detailsPane {
	d := &detailsPane{window: w, fields: lines.NewFields(), title: widget.NewLabel("")}
	d.title.TextStyle.Bold, d.title.Truncation = true, fyne.TextTruncateEllipsis
	d.source, d.copy = look.FlatButton("Source", theme.DocumentIcon(), d.showSource), look.FlatButton("", theme.ContentCopyIcon(), d.copyText)
	top := container.NewVBox(look.PaneTitle("DETAILS"), withButtons(d.title, d.source, d.copy))
	d.content = container.NewBorder(top, nil, nil, nil, d.fields.View)
	d.show(nil, trace.Event{})
	return d
}

func (d *detailsPane) show(session *sessionView, e trace.Event) {
	d.resolving.stop()
	d.session, d.details, d.sites = nil, describe.Details{}, nil
	if e.Kind != 0 {
		session.trace.RLock()
		d.session, d.details = session, session.describer.Event(e)
		session.trace.RUnlock()
	}
	d.title.SetText(cmp.Or(d.details.Title, "Nothing is selected"))
	look.Show(d.source, d.details.Program != nil)
	look.Show(d.copy, e.Kind != 0)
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

func (d *detailsPane) list() {
	if d.session == nil {
		d.fields.Set([]lines.Field{{Value: "Click a call or a command on a timeline to see its times and arguments.", Colour: theme.ColorNamePlaceHolder}})
		return
	}
	session, fields := d.session, []lines.Field{{Value: d.details.Subtitle, Colour: look.Muted}}
	if d.details.Warning != "" {
		fields = append(fields, lines.Field{Value: d.details.Warning, Colour: theme.ColorNameError})
	}
	for _, section := range d.details.Sections {
		fields = append(fields, lines.Field{Heading: true, Value: section.Title})
		for _, f := range section.Fields {
			field := lines.Field{Name: f.Name, Value: f.Value}
			if f.Link.Kind != 0 {
				field.Follow = func() { session.goTo(f.Link) }
			}
			fields = append(fields, field)
		}
	}
	if len(d.sites) > 0 {
		fields = append(fields, lines.Field{Heading: true, Value: "Called from"})
	}
	for _, site := range d.sites {
		field := lines.Field{Name: site.Function, Value: site.Text}
		if site.File != "" {
			field.Follow = func() { d.window.showSource(site.File, func() app.Source { return app.HostSource(site.Location) }) }
		}
		fields = append(fields, field)
	}
	d.fields.Set(fields)
}

func (d *detailsPane) copyText() {
	if d.session != nil {
		d.window.fyne.Clipboard().SetContent(d.details.Title + "\n" + d.fields.Text(0, d.fields.Len()))
		d.window.status.say(fmt.Sprintf("Copied the details of %s.", d.details.Title))
	}
}

func (d *detailsPane) showSource() {
	if d.details.Program == nil {
		return
	}
	kernel := ""
	if d.details.Kernel != nil {
		kernel = d.details.Kernel.Name
	}
	d.session.showProgram(d.details.Program, kernel)
}

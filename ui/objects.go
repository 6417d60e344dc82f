package ui

import (
	"fmt"
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"

	"clscope/app"
	"clscope/profiler/trace"
	"clscope/ui/lines"
)

// objectPane lists the OpenCL objects that the program holds, over the details of one.
type objectPane struct {
	debug    *debugging
	content  fyne.CanvasObject
	list     *lines.View
	details  *lines.Fields
	objects  []app.Object
	selected string // by name, which lasts from stop to stop
}

var objectColumns = lines.Columns{{Title: "Object", Width: 28}, {Title: "References", Width: 10, Right: true}}

func newObjectPane(d *debugging) *objectPane {
	p := &objectPane{debug: d, list: lines.NewView(), details: lines.NewFields()}
	p.list.Header, p.list.Striped, p.list.OnSelected = objectColumns.Header(), true, p.describe
	p.list.OnActivated = func(row int) {
		if o := p.objects[row]; o.Kind == trace.MemoryObject {
			d.showBuffer(o.Name, "")
		}
	}
	p.content = above("objects", 0.45, p.list, p.details.View)
	return p
}

func (p *objectPane) reload() {
	p.debug.whileStopped(p.list, func(debugger *app.Debugger) (func(), error) {
		objects, err := debugger.Objects()
		return func() {
			p.objects, p.list.Load, p.list.Empty = objects, p.rows, "The program holds no objects."
			p.list.SetLen(len(objects))
			row := slices.IndexFunc(objects, func(o app.Object) bool { return o.Name == p.selected })
			if p.list.Select(row); row >= 0 {
				p.describe(row)
			} else {
				p.details.Set([]lines.Field{{Value: "Click an object to see where and how it was created.", Colour: theme.ColorNamePlaceHolder}})
			}
		}, err
	})
}

func (p *objectPane) rows(first, count int) (rows []lines.Row) {
	for _, o := range p.objects[first : first+count] {
		rows = append(rows, objectColumns.Row(o.Name, fmt.Sprint(o.References)))
	}
	return rows
}

func (p *objectPane) describe(row int) {
	w, chosen := p.debug.window, p.objects[row:row+1]
	p.selected = chosen[0].Name
	p.debug.whileStopped(p.details.View, func(debugger *app.Debugger) (func(), error) {
		described, err := debugger.DescribeObjects(chosen)
		return func() {
			var fields []lines.Field
			if chosen[0].Kind == trace.MemoryObject {
				fields = []lines.Field{{Value: "Show its contents", Follow: func() { p.debug.showBuffer(chosen[0].Name, "") }}}
			}
			p.details.Set(slices.Concat(fields, detailFields(described[0].Details, w.showLiveEvent), w.siteFields("Created at", described[0].Sites)))
		}, err
	})
}

// showLiveEvent selects an event on the timeline of the run in progress.
func (w *Window) showLiveEvent(e trace.Event) {
	if w.run == nil {
		return
	}
	w.openSession(string(w.run.Dir()), false)
	if doc := w.documents.withKey(string(w.run.Dir())); doc != nil {
		doc.reveal(e)
	}
}

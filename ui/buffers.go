package ui

import (
	"cmp"
	"errors"
	"fmt"
	"image/color"
	"slices"
	"strconv"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"
	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"go.uber.org/zap"

	"clscope/app"
	"clscope/debugger/buffer"
	"clscope/debugger/expr"
	"clscope/debugger/kernel"
	"clscope/ui/cells"
	"clscope/ui/look"
)

const buffersKey = "buffers"

// bufferViewer shows a kernel's memory, or one of the program's objects.
type bufferViewer struct {
	debug                            *debugging
	doc                              *document
	name, version, kind, component   *widget.Select
	element, offset, width           *keyedEntry
	slice, low, high                 *keyedEntry
	ofBuffer, ofSlices, ofComponents *fyne.Container
	ofRange                          *fyne.Container
	cells                            *cells.View
	caption                          look.Hint
	first, who                       *widget.Button

	// wanted is the name of the buffer to show, and laidOut that of the one whose layout the entries have.
	wanted, laidOut string
	shown           viewed
}

// viewed is all that is read and worked out for one look.
type viewed struct {
	all      []app.Buffer
	buffer   app.Buffer
	version  kernel.Version
	layout   buffer.Layout
	contents buffer.Contents
	table    *buffer.Table
	summary  buffer.Summary
	shading  buffer.Shading
	envelope *buffer.Envelope
}

// showBuffer opens the viewer, at a buffer and a version unless those are empty.
func (d *debugging) showBuffer(name string, version kernel.Version) {
	if d.viewer == nil {
		d.viewer = newBufferViewer(d)
	}
	v, documents := d.viewer, d.window.documents
	v.wanted, v.version.Selected = cmp.Or(name, v.wanted), cmp.Or(string(version), v.version.Selected)
	if documents.active == v.doc {
		v.reload()
	}
	documents.show(buffersKey, false, func() *document { return v.doc })
	v.cells.Focus()
}

func newBufferViewer(d *debugging) *bufferViewer {
	v := &bufferViewer{debug: d, cells: cells.New(), caption: look.NewHint("", true)}
	v.name = newChoice([]string{"a buffer's name"}, func() {
		v.wanted = v.name.Selected
		v.reload()
	})
	v.version, v.component = newChoice([]string{string(kernel.Now), string(kernel.Difference)}, v.reload), newChoice([]string{"all"}, v.reload)
	v.kind = newChoice([]string{"Grid", "Picture", "Plot"}, func() {
		v.cells.SetKind(cells.Kind(v.kind.SelectedIndex()))
		v.reload()
	})
	field := func(entry **keyedEntry, label, placeholder string, width float32) *fyne.Container {
		*entry = newEntry(placeholder)
		(*entry).OnSubmitted = func(string) { v.reload() }
		return container.NewHBox(widget.NewLabel(label), look.Width(width, *entry))
	}
	v.ofBuffer = container.NewHBox(field(&v.element, "Type", "float4", 70), field(&v.offset, "Offset", "0", 70), field(&v.width, "Width", "16", 56))
	v.ofSlices, v.ofComponents = field(&v.slice, "Slice", "0", 48), container.NewHBox(widget.NewLabel("Channel"), v.component)
	v.ofRange = container.NewHBox(field(&v.low, "From", "", 90), field(&v.high, "to", "", 90))
	v.first, v.who = look.FlatButton("", theme.SearchIcon(), v.goToFirst), widget.NewButtonWithIcon("Who wrote this", theme.HistoryIcon(), v.whoWrote)
	v.cells.OnChosen, v.cells.OnActivated = func(int) { v.describe() }, func(int) { v.whoWrote() }
	v.cells.Menu = func() []*fyne.MenuItem { return []*fyne.MenuItem{fyne.NewMenuItem("Who wrote this", v.whoWrote)} }
	export := look.FlatButton("Export…", theme.DocumentSaveIcon(), v.askExport)
	top := look.On(look.Panel, container.NewHScroll(container.NewPadded(container.NewVBox(
		container.NewHBox(v.name, v.version, v.kind, v.first, v.who, export), container.NewHBox(v.ofBuffer, v.ofSlices, v.ofComponents, v.ofRange)))))
	v.doc = &document{title: "Buffers", icon: theme.GridIcon(), content: container.NewBorder(top, look.On(look.Panel, v.caption.RichText), nil, nil, v.cells.Content)}
	d.heighten(v.doc, v.reload).closed = func() { d.viewer = nil }
	return v
}

func (v *bufferViewer) clear(why string) {
	v.shown.table, v.shown.contents = nil, buffer.Contents{}
	v.cells.Clear("")
	v.caption.Set(why)
	v.first.Hide()
	v.who.Disable()
}

func (v *bufferViewer) typedLayout() (l buffer.Layout, err error) {
	offset, offsetErr := strconv.ParseInt(cmp.Or(strings.TrimSpace(v.offset.Text), "0"), 0, 64)
	width, widthErr := strconv.Atoi(cmp.Or(strings.TrimSpace(v.width.Text), "16"))
	if cmp.Or(offsetErr, widthErr) != nil {
		err = errors.New("the offset is a number of bytes, and the width one of elements")
	}
	return buffer.Layout{Type: v.element.Text, Offset: offset, Width: width}, err
}

func (v *bufferViewer) reload() {
	if v.debug.state != stopped {
		v.clear(notStopped)
		return
	}
	layout, layoutErr := v.typedLayout()
	next := viewed{version: kernel.Version(v.version.Selected), layout: layout}
	wanted, laidOut, component, plots := v.wanted, v.laidOut, v.component.SelectedIndex()-1, v.kind.SelectedIndex() == int(cells.AsPlot)
	v.debug.whileLong(func(debugger *app.Debugger) func() {
		err := next.choose(debugger, wanted)
		if next.buffer.Name != laidOut {
			next.layout, layoutErr = next.buffer.Layout, nil
		}
		if err = cmp.Or(err, layoutErr); err == nil {
			err = next.read(debugger, component, plots)
		}
		return func() { v.display(next, err) }
	})
}

func (n *viewed) choose(debugger *app.Debugger, wanted string) (err error) {
	if n.all, err = debugger.Buffers(); err != nil {
		return err
	} else if len(n.all) == 0 {
		return errors.New("there are no buffers or images so far")
	} else if n.buffer, err = debugger.Buffer(wanted); err != nil {
		n.buffer = n.all[0]
	}
	if !slices.Contains(n.buffer.Versions, n.version) {
		n.version = kernel.Now
	}
	return nil
}

func (n *viewed) read(debugger *app.Debugger, component int, plots bool) (err error) {
	if n.contents, err = debugger.Contents(n.buffer, n.version, n.layout.Offset, app.MaxViewed); err != nil {
		return err
	} else if n.table, err = n.contents.Table(n.layout); err != nil {
		return err
	}
	if component < 0 || component >= n.table.Components || n.table.Components == 1 {
		component = buffer.AllComponents
	}
	n.summary = n.table.Summarize(component)
	if n.shading = n.table.Shading(component, n.summary); plots {
		n.envelope = n.table.Envelope(component)
	}
	return nil
}

func setOptions(s *widget.Select, options []string, selected string) {
	s.Options, s.Selected = options, selected
	s.Refresh()
}

func (v *bufferViewer) display(n viewed, err error) {
	var names, versions []string
	for _, b := range n.all {
		names = append(names, b.Name)
	}
	for _, version := range n.buffer.Versions {
		versions = append(versions, string(version))
	}
	setOptions(v.name, names, n.buffer.Name)
	setOptions(v.version, versions, string(n.version))
	if v.shown = n; n.buffer.Name != v.laidOut {
		v.adopt(n)
	}
	if err != nil {
		v.clear(v.debug.window.app.Explain(err).Cause)
		return
	}
	t := n.table
	components := []string{"all", "red", "green", "blue", "alpha"}
	if !t.IsImage() {
		components = components[:1]
		for c := range t.Components {
			components = append(components, fmt.Sprintf("s%x", c))
		}
	}
	setOptions(v.component, components, components[n.shading.Component+1])
	look.Show(v.ofBuffer, !t.IsImage())
	look.Show(v.ofSlices, t.Slices > 1)
	look.Show(v.ofComponents, t.Components > 1 && v.kind.SelectedIndex() != int(cells.AsGrid))
	look.Show(v.ofRange, v.kind.SelectedIndex() != int(cells.AsGrid))
	for entry, bound := range map[*keyedEntry]*float64{v.low: &v.shown.shading.Low, v.high: &v.shown.shading.High} {
		entry.SetPlaceHolder(strconv.FormatFloat(*bound, 'g', 4, 64))
		if typed, err := strconv.ParseFloat(strings.TrimSpace(entry.Text), 64); err == nil && !buffer.NotFinite(typed) {
			*bound = typed
		}
	}
	v.showCells()
	v.doc.content.Refresh()
	v.debug.window.app.Log.Info("showed a buffer", zap.String("name", n.buffer.Name), zap.String("version", string(n.version)))
}

// adopt takes the layout that suits another buffer, and shows one that has rows as a picture.
func (v *bufferViewer) adopt(n viewed) {
	v.laidOut, v.wanted = n.buffer.Name, n.buffer.Name
	for entry, text := range map[*keyedEntry]string{v.element: n.layout.Type, v.offset: "", v.width: fmt.Sprint(n.layout.Width), v.slice: "", v.low: "", v.high: ""} {
		entry.SetText(text)
	}
	if v.cells.Choose(-1); n.table != nil && min(n.table.Width, n.table.Height) > 32 && v.kind.SelectedIndex() == int(cells.AsGrid) {
		setOptions(v.kind, v.kind.Options, v.kind.Options[cells.AsPicture])
		v.cells.SetKind(cells.AsPicture)
	}
}

func (v *bufferViewer) showCells() {
	t, shading := v.shown.table, v.shown.shading
	slice, _ := strconv.Atoi(strings.TrimSpace(v.slice.Text)) // anything else is the first
	data := cells.Data{
		Len: t.Len / t.Slices, Width: t.Width, Label: func(cell int) string { return cellLabel(t, cell) }, Shading: shading,
		Colour: func(cell int) color.RGBA { return t.Colour(cell, shading) },
		Text: func(cell int) (string, fyne.ThemeColorName) {
			if t.Has(cell, buffer.NotFinite) || (t.IsDifference() && t.Has(cell, buffer.NotZero)) {
				return t.Text(cell), theme.ColorNameError
			}
			return t.Text(cell), ""
		},
		Extremes: func(int, int) buffer.Extremes { return buffer.Extremes{} },
	}
	if data.First = max(0, min(slice, t.Slices-1)) * data.Len; v.shown.envelope != nil {
		data.Extremes = v.shown.envelope.Between
	}
	v.cells.Set(data)
	v.describe()
}

func cellLabel(t *buffer.Table, cell int) string {
	if t.IsImage() {
		return kernel.ID([3]uint64{uint64(cell % t.Width), uint64(cell / t.Width % t.Height), uint64(cell / t.Width / t.Height)}, 2+min(1, t.Slices-1))
	}
	offset, size := t.Extent(cell)
	return fmt.Sprintf("[%d]", offset/size)
}

func (v *bufferViewer) describe() {
	n, s := &v.shown, v.shown.summary
	parts := []string{n.buffer.Name + ": " + n.buffer.Description}
	if cell := v.cells.Chosen(); cell >= 0 {
		parts[0] = fmt.Sprintf("%s%s = %s", n.buffer.Name, cellLabel(n.table, cell), n.table.Text(cell))
		if !n.table.IsImage() && n.table.Height > 1 {
			parts[0] += fmt.Sprintf(", in column %d of row %d", cell%n.table.Width, cell/n.table.Width)
		}
	}
	parts = append(parts, fmt.Sprintf("From %s to %s", expr.FloatText(s.Low, 4), expr.FloatText(s.High, 4)))
	if v.first.Text = "First NaN"; n.table.IsDifference() {
		parts[1], v.first.Text = english.Plural(s.NotZero, "element differs", "elements differ"), "First change"
	} else if s.NotFinite > 0 {
		parts = append(parts, fmt.Sprintf("%s NaN (pink) or infinite (cyan)", english.Plural(s.NotFinite, "element is", "elements are")))
	}
	if end := n.contents.Start + int64(len(n.contents.Data)); end < n.contents.Size {
		parts = append(parts, fmt.Sprintf("This ends at byte %s of %s; raise the offset for more", humanize.Comma(end), humanize.Comma(n.contents.Size)))
	}
	v.caption.Set(strings.Join(parts, ". ") + ".")
	v.first.Refresh()
	look.Show(v.first, v.firstMarked() >= 0)
	look.Enable(v.who, v.cells.Chosen() >= 0 && n.buffer.InKernel)
}

func (v *bufferViewer) firstMarked() int {
	if v.shown.table.IsDifference() {
		return v.shown.summary.FirstNotZero
	}
	return v.shown.summary.FirstNotFinite
}

func (v *bufferViewer) goToFirst() {
	t := v.shown.table
	v.slice.SetText(fmt.Sprint(v.firstMarked() / (t.Len / t.Slices)))
	v.showCells()
	v.cells.Choose(v.firstMarked())
	v.cells.Focus()
	v.describe()
}

func (v *bufferViewer) whoWrote() {
	if n, cell := v.shown, v.cells.Chosen(); cell >= 0 && n.buffer.InKernel {
		offset, size := n.table.Extent(cell)
		v.debug.jump(func(debugger *app.Debugger) (app.Stop, error) {
			return debugger.WhoWroteBytes(n.buffer, n.version, offset, size)
		})
	}
}

func (v *bufferViewer) askExport() {
	if n, debugger := v.shown, v.debug.debugger; n.table != nil {
		name, _, _ := strings.Cut(n.buffer.Name, " (")
		v.debug.window.askPath("Export "+name, name+"-"+string(n.version)+".npy", "The name's ending chooses the format: .npy, .csv, .png, or any other for the raw bytes.",
			func(path string) error { return debugger.Export(n.buffer, n.version, n.layout, &n.shading, path) })
	}
}

// Package cells shows any number of values that lie in rows: as a grid of text, a picture or a plot. One is chosen.
// Everything here belongs to the UI goroutine.
package cells

import (
	"image/color"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"clscope/debugger/buffer"
	"clscope/ui/look"
)

// Data is what the views show. Cells are numbered from First, and Width of them make a row.
type Data struct {
	First, Len, Width int
	// Label names a cell, for the start of its row.
	Label func(cell int) string
	// Text gives a cell's text with its colour, which may be empty.
	Text   func(cell int) (string, fyne.ThemeColorName)
	Colour func(cell int) color.RGBA
	// Extremes and Shading are for the plot alone.
	Extremes func(first, end int) buffer.Extremes
	Shading  buffer.Shading
}

func (d *Data) rows() int { return (d.Len + max(d.Width, 1) - 1) / max(d.Width, 1) }

func (d *Data) has(cell int) bool { return cell >= d.First && cell < d.First+d.Len }

// Kind is a way to show cells.
type Kind int

// The kinds.
const (
	AsGrid Kind = iota
	AsPicture
	AsPlot
)

// View holds all kinds, of which one is in sight.
type View struct {
	Content *fyne.Container
	// OnChosen follows the user's choice of a cell, and OnClicked a click alone. OnActivated follows Enter.
	OnChosen, OnClicked, OnActivated func(cell int)
	// Menu gives the entries of the chosen cell's context menu.
	Menu func() []*fyne.MenuItem

	data   Data
	chosen int
	kind   Kind
	grid   *grid
	canvas *sheet
}

// New returns an empty grid.
func New() *View {
	nothing := func(int) {}
	v := &View{chosen: -1, OnChosen: nothing, OnClicked: nothing, OnActivated: nothing}
	v.grid, v.canvas = newGrid(v), newSheet(v)
	v.Content = container.NewStack(v.grid.View, v.canvas)
	v.show()
	return v
}

// Set shows other data. The view keeps its place while the shape stays.
func (v *View) Set(data Data) {
	reshaped := data.Len != v.data.Len || data.Width != v.data.Width
	v.data, v.grid.cellWidth = data, 0
	if v.show(); reshaped {
		v.canvas.fit()
		v.grid.ScrollToTop()
	}
	v.Choose(v.chosen)
}

// Clear shows a text in place of data.
func (v *View) Clear(why string) {
	v.data, v.grid.Empty = Data{}, why
	v.show()
}

// SetKind changes the way.
func (v *View) SetKind(kind Kind) {
	v.kind = kind
	v.canvas.fit()
	v.show()
	v.Choose(v.chosen)
}

func (v *View) show() {
	asGrid := v.kind == AsGrid || v.data.Len == 0
	v.grid.SetLen(v.data.rows())
	look.Show(v.grid.View, asGrid)
	look.Show(v.canvas, !asGrid)
	v.canvas.Refresh()
}

// Chosen returns the chosen cell, or -1.
func (v *View) Chosen() int {
	if !v.data.has(v.chosen) {
		return -1
	}
	return v.chosen
}

// Choose chooses a cell, or none for -1, and brings it into sight. It does not call OnChosen.
func (v *View) Choose(cell int) {
	v.chosen = cell
	if v.grid.Visible() {
		v.grid.reveal()
	} else {
		v.canvas.reveal()
	}
}

func (v *View) userChooses(cell int) {
	if v.data.has(cell) {
		v.Choose(cell)
		v.OnChosen(cell)
	}
}

// Focus gives the view the keyboard.
func (v *View) Focus() {
	if v.grid.Visible() {
		look.Focus(v.grid.View)
	} else {
		look.Focus(v.canvas)
	}
}

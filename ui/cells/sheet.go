package cells

import (
	"image"
	"math"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/driver/desktop"
	"fyne.io/fyne/v2/widget"

	"clscope/ui/look"
)

const (
	// largestCell is in Fyne's units.
	largestCell = 48
	zoomStep    = 1.25
)

// sheet is the picture or the plot, which can be zoomed and moved. A plot is one row of cells.
type sheet struct {
	widget.BaseWidget
	owner  *View
	pixels *image.RGBA
	// zoom is 1 when all is in sight. left and top are the corner, in cells.
	zoom, left, top float64
}

func newSheet(v *View) *sheet {
	s := &sheet{owner: v, zoom: 1}
	s.ExtendBaseWidget(s)
	return s
}

// CreateRenderer implements fyne.Widget.
func (s *sheet) CreateRenderer() fyne.WidgetRenderer {
	raster := canvas.NewRaster(s.paint)
	raster.ScaleMode = canvas.ImageScalePixels
	raster.SetMinSize(fyne.NewSquareSize(40))
	return widget.NewSimpleRenderer(raster)
}

func (s *sheet) fit() { s.zoom, s.left, s.top = 1, 0, 0 }

func (s *sheet) shape() (width, height float64) {
	if d := &s.owner.data; s.owner.kind != AsPlot {
		return float64(max(1, d.Width)), float64(max(1, d.rows()))
	}
	return float64(max(1, s.owner.data.Len)), 1
}

// scale returns the size of a cell.
func (s *sheet) scale() float64 {
	width, height := s.shape()
	if size := s.Size(); s.owner.kind != AsPlot {
		return s.zoom * max(1e-9, min(float64(size.Width)/width, float64(size.Height)/height, largestCell))
	}
	return s.zoom * max(1, float64(s.Size().Width)) / width
}

func (s *sheet) cellAt(at fyne.Position) int {
	width, _ := s.shape()
	x, y := math.Floor(s.left+float64(at.X)/s.scale()), math.Floor(s.top+float64(at.Y)/s.scale())
	if s.owner.kind == AsPlot {
		y = 0
	}
	if x < 0 || x >= width || y < 0 {
		return -1
	}
	return s.owner.data.First + int(y*width+x)
}

func (s *sheet) moveTo(left, top float64) {
	width, height := s.shape()
	s.left = max(0, min(left, width-float64(s.Size().Width)/s.scale()))
	s.top = max(0, min(top, height-float64(s.Size().Height)/s.scale()))
	s.Refresh()
}

func (s *sheet) zoomAbout(at fyne.Position, factor float64) {
	before := s.scale()
	s.zoom = max(1, min(s.zoom*factor, s.zoom*largestCell/before))
	shift := 1/before - 1/s.scale()
	s.moveTo(s.left+float64(at.X)*shift, s.top+float64(at.Y)*shift)
}

// corner returns where the chosen cell is.
func (s *sheet) corner() (x, y float64) {
	width, _ := s.shape()
	cell := s.owner.chosen - s.owner.data.First
	return float64(cell % int(width)), float64(cell / int(width))
}

func (s *sheet) reveal() {
	if x, y := s.corner(); s.owner.Chosen() >= 0 {
		across, down := float64(s.Size().Width)/s.scale(), float64(s.Size().Height)/s.scale()
		s.moveTo(max(min(s.left, x), x+1-across), max(min(s.top, y), y+1-down))
	}
	s.Refresh()
}

// Scrolled implements fyne.Scrollable.
func (s *sheet) Scrolled(e *fyne.ScrollEvent) {
	if e.Scrolled.DY != 0 {
		s.zoomAbout(e.Position, math.Pow(zoomStep, math.Copysign(1, float64(e.Scrolled.DY))))
	}
}

// Dragged implements fyne.Draggable.
func (s *sheet) Dragged(e *fyne.DragEvent) {
	s.moveTo(s.left-float64(e.Dragged.DX)/s.scale(), s.top-float64(e.Dragged.DY)/s.scale())
}

// DragEnd implements fyne.Draggable.
func (s *sheet) DragEnd() {}

// Cursor implements desktop.Cursorable.
func (s *sheet) Cursor() desktop.Cursor { return desktop.CrosshairCursor }

// Tapped implements fyne.Tappable.
func (s *sheet) Tapped(e *fyne.PointEvent) {
	look.Focus(s)
	if cell := s.cellAt(e.Position); s.owner.data.has(cell) {
		s.owner.userChooses(cell)
		s.owner.OnClicked(cell)
	}
}

// TappedSecondary implements fyne.SecondaryTappable.
func (s *sheet) TappedSecondary(e *fyne.PointEvent) {
	if s.owner.userChooses(s.cellAt(e.Position)); s.owner.Menu != nil && s.owner.Chosen() >= 0 {
		widget.ShowPopUpMenuAtPosition(fyne.NewMenu("", s.owner.Menu()...), fyne.CurrentApp().Driver().CanvasForObject(s), e.AbsolutePosition)
	}
}

// FocusGained implements fyne.Focusable.
func (s *sheet) FocusGained() {}

// FocusLost implements fyne.Focusable.
func (s *sheet) FocusLost() {}

// TypedRune implements fyne.Focusable.
func (s *sheet) TypedRune(r rune) {
	if factor, zooms := map[rune]float64{'+': zoomStep, '=': zoomStep, 'w': zoomStep, '-': 1 / zoomStep, 's': 1 / zoomStep, '0': 0}[r]; zooms {
		s.zoomAbout(fyne.NewPos(s.Size().Width/2, s.Size().Height/2), factor)
		s.reveal()
	}
}

// TypedKey implements fyne.Focusable.
func (s *sheet) TypedKey(e *fyne.KeyEvent) {
	v := s.owner
	if by, moves := map[fyne.KeyName]int{fyne.KeyLeft: -1, fyne.KeyRight: 1, fyne.KeyUp: -v.data.Width, fyne.KeyDown: v.data.Width}[e.Name]; moves && v.Chosen() < 0 {
		v.userChooses(v.data.First)
	} else if moves {
		v.userChooses(v.chosen + by)
	} else if (e.Name == fyne.KeyReturn || e.Name == fyne.KeyEnter) && v.Chosen() >= 0 {
		v.OnActivated(v.chosen)
	}
}

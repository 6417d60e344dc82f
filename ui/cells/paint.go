package cells

import (
	"image"
	"image/color"
	"image/draw"
	"math"

	"fyne.io/fyne/v2/theme"

	"clscope/debugger/buffer"
	"clscope/ui/look"
)

// Cells of this many pixels or more have lines between them.
const ruledCell = 12

func (s *sheet) fill(area image.Rectangle, colour color.RGBA) {
	draw.Draw(s.pixels, area, image.NewUniform(colour), image.Point{}, draw.Src)
}

// paint gets the size in the device's pixels.
func (s *sheet) paint(width, height int) image.Image {
	if s.pixels == nil || s.pixels.Rect.Max != image.Pt(width, height) {
		s.pixels = image.NewRGBA(image.Rect(0, 0, width, height))
	}
	s.fill(s.pixels.Rect, look.Colour(theme.ColorNameBackground))
	if s.owner.data.Len == 0 || s.Size().Width == 0 {
		return s.pixels
	}
	cell := s.scale() * float64(width) / float64(s.Size().Width)
	x, y := s.corner()
	chosen := image.Rect(int((x-s.left)*cell), int((y-s.top)*cell), int((x+1-s.left)*cell)+1, int((y+1-s.top)*cell)+1)
	if s.owner.kind == AsPlot {
		if chosen.Min.Y, chosen.Max.Y = 0, height; s.owner.Chosen() >= 0 {
			s.fill(chosen.Inset(-1), look.Colour(look.Current))
		}
		s.plot(cell)
	} else if s.picture(cell); s.owner.Chosen() >= 0 {
		s.outline(chosen.Inset(-3), color.RGBA{A: 0xff})
		s.outline(chosen.Inset(-2), color.RGBA{0xff, 0xff, 0xff, 0xff})
		s.outline(chosen.Inset(-1), color.RGBA{0xff, 0xff, 0xff, 0xff})
		s.outline(chosen, color.RGBA{A: 0xff})
	}
	return s.pixels
}

func (s *sheet) outline(r image.Rectangle, colour color.RGBA) {
	for _, side := range [][4]int{{r.Min.X, r.Min.Y, r.Max.X, r.Min.Y + 1}, {r.Min.X, r.Max.Y - 1, r.Max.X, r.Max.Y}, {r.Min.X, r.Min.Y, r.Min.X + 1, r.Max.Y}, {r.Max.X - 1, r.Min.Y, r.Max.X, r.Max.Y}} {
		s.fill(image.Rect(side[0], side[1], side[2], side[3]), colour)
	}
}

// picture asks for each cell's colour once, and for no more cells than there are pixels.
func (s *sheet) picture(cell float64) {
	d, size, lastRow := &s.owner.data, s.pixels.Rect.Max, -1
	for y := range size.Y {
		row := int(s.top + float64(y)/cell)
		if row >= d.rows() {
			return
		} else if row == lastRow && (cell < ruledCell || int(s.top+float64(y+1)/cell) == row) {
			copy(s.pixels.Pix[y*s.pixels.Stride:][:s.pixels.Stride], s.pixels.Pix[(y-1)*s.pixels.Stride:])
		}
		if row != lastRow {
			s.pictureRow(y, row, cell)
		}
		lastRow = row
	}
}

func (s *sheet) pictureRow(y, row int, cell float64) {
	d, last, colour := &s.owner.data, -1, color.RGBA{}
	for x := range s.pixels.Rect.Max.X {
		column := int(s.left + float64(x)/cell)
		if column >= d.Width || row*d.Width+column >= d.Len {
			return
		} else if column != last {
			last, colour = column, d.Colour(d.First+row*d.Width+column)
		}
		if cell < ruledCell || int(s.left+float64(x+1)/cell) == column {
			s.pixels.SetRGBA(x, y, colour)
		}
	}
}

func (s *sheet) plot(cell float64) {
	const margin = 6
	d, size := &s.owner.data, s.pixels.Rect.Max
	height := func(x float64) int {
		return margin + int(math.Round((1-d.Shading.Fraction(x))*float64(size.Y-2*margin-1)))
	}
	if d.Shading.Low <= 0 && d.Shading.High >= 0 {
		s.fill(image.Rect(0, height(0), size.X, height(0)+1), look.Colour(theme.ColorNameInputBorder))
	}
	ink, before := look.Colour(theme.ColorNamePrimary), image.Rectangle{}
	for x := range size.X {
		first := int(s.left + float64(x)/cell)
		if first >= d.Len {
			return
		}
		e := d.Extremes(d.First+first, d.First+min(d.Len, max(first+1, int(s.left+float64(x+1)/cell))))
		if marked, isMarked := buffer.Mark(e.Marked); isMarked {
			s.fill(image.Rect(x, 0, x+1, 2*margin), marked)
		}
		if e.Low > e.High {
			before = image.Rectangle{}
			continue
		}
		// Each stroke reaches the one before it.
		own := image.Rect(x, height(e.High), x+1, height(e.Low)+2)
		if s.fill(own, ink); !before.Empty() {
			s.fill(image.Rect(x, min(own.Min.Y, before.Max.Y), x+1, max(own.Max.Y, before.Min.Y)), ink)
		}
		before = own
	}
}

package timeline

import (
	"encoding/binary"
	"image"
	"image/color"
	"image/draw"
	"math"

	"fyne.io/fyne/v2/theme"
	"golang.org/x/image/font"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"
)

const textSize = 11.5

// surface is an image to paint on, in device pixels.
type surface struct {
	image *image.RGBA
	clip  image.Rectangle
	scale float64 // pixels for each of Fyne's units
	fonts [2]*glyphs
}

func (s *surface) prepare(width, height int, scale float64) {
	if s.image == nil || s.image.Rect.Dx() != width || s.image.Rect.Dy() != height {
		s.image = image.NewRGBA(image.Rect(0, 0, width, height))
	}
	// The ratio of whole pixels to units wobbles as the size changes, which must not reload the fonts.
	if scale = math.Round(scale*20) / 20; scale != s.scale {
		s.scale = scale
		s.fonts = [2]*glyphs{newGlyphs(theme.DefaultTextFont().Content(), scale), newGlyphs(theme.DefaultTextBoldFont().Content(), scale)}
	}
	s.clip = s.image.Rect
}

func (s *surface) px(units float64) int { return int(math.Round(units * s.scale)) }

func (s *surface) fill(area image.Rectangle, c color.RGBA) {
	area = area.Intersect(s.clip)
	if area.Empty() {
		return
	}
	stride, size := s.image.Stride, 4*area.Dx()
	pixels := s.image.Pix[s.image.PixOffset(area.Min.X, area.Min.Y):]
	first := pixels[:size]
	first[0], first[1], first[2], first[3] = c.R, c.G, c.B, 0xff
	for done := 4; done < size; done *= 2 {
		copy(first[done:], first[:done])
	}
	for y := 1; y < area.Dy(); y++ {
		copy(pixels[y*stride:], first)
	}
}

// upright fills one column of pixels, which must lie within the clip's width.
func (s *surface) upright(x, top, bottom int, c color.RGBA) {
	pixel := uint32(c.R) | uint32(c.G)<<8 | uint32(c.B)<<16 | 0xff<<24
	for y := max(top, s.clip.Min.Y); y < min(bottom, s.clip.Max.Y); y++ {
		binary.LittleEndian.PutUint32(s.image.Pix[y*s.image.Stride+4*x:], pixel)
	}
}

func mix(under, over color.RGBA, alpha uint8) color.RGBA {
	blend := func(a, b uint8) uint8 { return uint8((uint32(a)*uint32(255-alpha) + uint32(b)*uint32(alpha)) / 255) }
	return color.RGBA{blend(under.R, over.R), blend(under.G, over.G), blend(under.B, over.B), 0xff}
}

func (s *surface) tint(area image.Rectangle, c color.RGBA, alpha uint8) {
	draw.Draw(s.image, area.Intersect(s.clip), image.NewUniform(color.NRGBA{c.R, c.G, c.B, alpha}), image.Point{}, draw.Over)
}

func (s *surface) dot(x, y int, c color.RGBA, alpha uint8) {
	if alpha != 0 && image.Pt(x, y).In(s.clip) {
		s.image.SetRGBA(x, y, mix(s.image.RGBAAt(x, y), c, alpha))
	}
}

func (s *surface) outline(area image.Rectangle, thickness int, c color.RGBA) {
	s.fill(image.Rect(area.Min.X, area.Min.Y, area.Max.X, area.Min.Y+thickness), c)
	s.fill(image.Rect(area.Min.X, area.Max.Y-thickness, area.Max.X, area.Max.Y), c)
	s.fill(image.Rect(area.Min.X, area.Min.Y, area.Min.X+thickness, area.Max.Y), c)
	s.fill(image.Rect(area.Max.X-thickness, area.Min.Y, area.Max.X, area.Max.Y), c)
}

// hatch marks an area with slanting lines.
func (s *surface) hatch(area image.Rectangle, c color.RGBA, alpha uint8) {
	area, period := area.Intersect(s.clip), max(2, s.px(7))
	for y := area.Min.Y; y < area.Max.Y; y++ {
		for x := area.Min.X + period - 1 - (area.Min.X+y+period-1)%period; x < area.Max.X; x += period {
			s.dot(x, y, c, alpha)
		}
	}
}

type point struct{ x, y float64 }

// line draws a smooth line. Callers keep its ends near the image.
func (s *surface) line(from, to point, c color.RGBA) {
	radius := 0.7 * s.scale
	dx, dy := to.x-from.x, to.y-from.y
	length := max(dx*dx+dy*dy, 1e-9)
	box := image.Rect(int(from.x), int(from.y), int(to.x), int(to.y)).Inset(-int(radius) - 2).Intersect(s.clip)
	for y := box.Min.Y; y < box.Max.Y; y++ {
		for x := box.Min.X; x < box.Max.X; x++ {
			px, py := float64(x)+0.5-from.x, float64(y)+0.5-from.y
			along := min(1, max(0, (px*dx+py*dy)/length))
			s.dot(x, y, c, uint8(255*min(1, max(0, radius+0.5-math.Hypot(px-along*dx, py-along*dy)))))
		}
	}
}

// arrow draws a curve that leaves and arrives vertically, or sideways between points on one row.
func (s *surface) arrow(from, to point, c color.RGBA) {
	const steps = 48
	first, second := point{from.x, (from.y + to.y) / 2}, point{to.x, (from.y + to.y) / 2}
	if lift := 12 * s.scale; math.Abs(to.y-from.y) < lift {
		first.y, second.y = from.y-lift, to.y-lift
	}
	previous := from
	for step := 1; step <= steps; step++ {
		t := float64(step) / steps
		a, b, d, e := (1-t)*(1-t)*(1-t), 3*(1-t)*(1-t)*t, 3*(1-t)*t*t, t*t*t
		next := point{a*from.x + b*first.x + d*second.x + e*to.x, a*from.y + b*first.y + d*second.y + e*to.y}
		s.line(previous, next, c)
		previous = next
	}
	back := math.Copysign(5*s.scale, second.y-to.y)
	s.line(to, point{to.x - 3*s.scale, to.y + back}, c)
	s.line(to, point{to.x + 3*s.scale, to.y + back}, c)
}

// glyphs keeps a font's rendered characters, since a frame has thousands.
type glyphs struct {
	face  font.Face
	cache map[rune]glyph
}

type glyph struct {
	mask    *image.Alpha // placed relative to the pen
	advance fixed.Int26_6
}

func newGlyphs(data []byte, scale float64) *glyphs {
	parsed, err := opentype.Parse(data)
	if err != nil {
		panic(err) // the font is built into Fyne
	}
	face, err := opentype.NewFace(parsed, &opentype.FaceOptions{Size: textSize * scale, DPI: 72, Hinting: font.HintingFull})
	if err != nil {
		panic(err)
	}
	return &glyphs{face, map[rune]glyph{}}
}

func (g *glyphs) get(r rune) glyph {
	cached, known := g.cache[r]
	if !known {
		bounds, mask, origin, advance, _ := g.face.Glyph(fixed.Point26_6{}, r)
		cached = glyph{image.NewAlpha(bounds), advance}
		if mask != nil {
			draw.Draw(cached.mask, bounds, mask, origin, draw.Src)
		}
		g.cache[r] = cached
	}
	return cached
}

type weight int

const (
	regular weight = iota
	bold
)

func (s *surface) measure(text string, w weight) int {
	width := 0
	for _, r := range text {
		width += s.fonts[w].get(r).advance.Round()
	}
	return width
}

// text writes at the left of an area, in the middle of its height, and cuts what does not fit.
func (s *surface) text(area image.Rectangle, text string, w weight, c color.RGBA) {
	x, baseline := area.Min.X, (area.Min.Y+area.Max.Y)/2+s.px(textSize*0.36)
	limit := area.Max.X
	if s.measure(text, w) > area.Dx() {
		limit -= s.measure("…", w)
	}
	for i, r := range text {
		cut := x+s.fonts[w].get(r).advance.Round() > limit
		if cut && i == 0 {
			return
		} else if cut {
			r = '…'
		}
		g := s.fonts[w].get(r)
		for row := g.mask.Rect.Min.Y; row < g.mask.Rect.Max.Y; row++ {
			for i, alpha := range g.mask.Pix[g.mask.PixOffset(g.mask.Rect.Min.X, row):][:g.mask.Rect.Dx()] {
				s.dot(x+g.mask.Rect.Min.X+i, baseline+row, c, alpha)
			}
		}
		if x += g.advance.Round(); cut {
			return
		}
	}
}

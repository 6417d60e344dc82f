package buffer

import (
	"image/color"
	"math"
)

// Shading turns numbers into colours.
type Shading struct {
	// Component may be AllComponents, which takes the first three as red, green and blue.
	Component int
	// Low is black and High is white.
	Low, High float64
}

// The colours that no finite number gets.
var (
	NaNColour      = color.RGBA{R: 0xff, B: 0xff, A: 0xff}
	InfinityColour = color.RGBA{G: 0xff, B: 0xff, A: 0xff}
)

// Mark returns the colour of a number that is not finite.
func Mark(x float64) (color.RGBA, bool) {
	if math.IsNaN(x) {
		return NaNColour, true
	}
	return InfinityColour, math.IsInf(x, 0)
}

// Shading returns one that spans a summary. Pixels from 0 to 1 keep their brightness.
func (t *Table) Shading(component int, s Summary) Shading {
	if t.IsImage() && !t.IsDifference() && t.scalar.IsFloat() && s.Low >= 0 && s.High <= 1 {
		return Shading{component, 0, 1}
	}
	return Shading{component, s.Low, s.High}
}

// Fraction says where a number lies from Low to High.
func (s Shading) Fraction(x float64) float64 {
	if s.High == s.Low {
		return 0.5
	}
	return max(0, min(1, (x/2-s.Low/2)/(s.High/2-s.Low/2)))
}

// Colour returns that of an element. A difference is black where there is none, and never dark where there is one.
func (t *Table) Colour(index int, s Shading) color.RGBA {
	var levels [3]uint8
	largest := 0.0
	for c := range t.Components {
		if s.Component != AllComponents && c != s.Component {
			continue
		}
		x := t.Number(index, c)
		if marked, isMarked := Mark(x); isMarked {
			return marked
		} else if math.Abs(x) > math.Abs(largest) {
			largest = x
		}
		level := s.Fraction(x)
		if t.gamma && c < len(levels) {
			level = math.Pow(level, 1/2.2)
		}
		if shade := uint8(math.Round(255 * level)); s.Component != AllComponents || t.Components == 1 {
			levels = [3]uint8{shade, shade, shade}
		} else if c < len(levels) {
			levels[c] = shade
		}
	}
	if !t.IsDifference() {
		return color.RGBA{levels[0], levels[1], levels[2], 0xff}
	}
	strength := uint8(128 + 127*min(1, math.Abs(largest)/max(math.Abs(s.Low), math.Abs(s.High), math.SmallestNonzeroFloat64)))
	if largest > 0 {
		return color.RGBA{strength, strength / 3, 0, 0xff}
	} else if largest < 0 {
		return color.RGBA{0, strength / 2, strength, 0xff}
	}
	return color.RGBA{A: 0xff}
}

// heatStops grow steadily lighter, so that the order can be seen without telling hues apart.
var heatStops = [][3]float64{{38, 22, 92}, {44, 96, 160}, {38, 160, 140}, {140, 205, 80}, {252, 232, 72}}

// Heat returns the colour of a number on a heat map.
func (s Shading) Heat(x float64) color.RGBA {
	if marked, isMarked := Mark(x); isMarked {
		return marked
	}
	position := s.Fraction(x) * float64(len(heatStops)-1)
	i := min(int(position), len(heatStops)-2)
	mix := func(c int) uint8 {
		return uint8(heatStops[i][c] + (position-float64(i))*(heatStops[i+1][c]-heatStops[i][c]))
	}
	return color.RGBA{mix(0), mix(1), mix(2), 0xff}
}

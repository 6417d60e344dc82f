// Package buffer reads a copy of a buffer or an image as numbers, colours and files.
package buffer

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"clscope/debugger/engine/alu"
	"clscope/debugger/engine/texel"
	"clscope/debugger/expr"
	"clscope/opencl/api"
	"clscope/opencl/capture"
)

// Contents is a copy of memory. It does not change, so any goroutine may use it and its tables.
type Contents struct {
	// Data begins at byte Start of Size.
	Data        []byte
	Start, Size int64
	// Minus, if set, is as long as Data, and is subtracted from it.
	Minus []byte
	Image *capture.Image
}

// Layout says how a buffer holds numbers. An image has its own.
type Layout struct {
	// Type is a scalar or a vector, such as uchar4.
	Type string
	// Offset is that of the first element, in bytes.
	Offset int64
	// Width counts the elements of a row.
	Width int
}

// Scalars are the types that a layout's Type can be made of.
var Scalars = []alu.Type{alu.Float, alu.Double, alu.Half, alu.Int, alu.UInt, alu.Long, alu.ULong, alu.Short, alu.UShort, alu.Char, alu.UChar}

var typePattern = regexp.MustCompile(`^([a-z]+)(2|3|4|8|16)?$`)

// Table is contents as rows of elements, each with some components.
type Table struct {
	// Len counts the elements. Slices of Height rows follow each other, and the last row of a buffer may be short.
	Len, Width, Height, Slices int
	Components                 int

	scalar      alu.Type
	stride      int
	data, minus []byte
	offset      int64
	// images are over data and minus.
	images [2]*texel.Image
	gamma  bool
}

// Table reads the contents in a layout.
func (c Contents) Table(l Layout) (*Table, error) {
	if c.Image != nil {
		return c.pixels()
	}
	t := &Table{Width: l.Width, Slices: 1, offset: l.Offset}
	m := typePattern.FindStringSubmatch(strings.TrimSpace(l.Type))
	for _, scalar := range Scalars {
		if m != nil && scalar.String() == m[1] {
			t.scalar = scalar
			t.Components, _ = strconv.Atoi(cmp.Or(m[2], "1"))
		}
	}
	switch {
	case t.Components == 0:
		return nil, fmt.Errorf("%q is not a type of OpenCL C, such as float or uchar4", l.Type)
	case l.Width < 1:
		return nil, errors.New("a row has at least one element")
	case l.Offset < c.Start || l.Offset > c.Start+int64(len(c.Data)):
		return nil, fmt.Errorf("the offset is outside the buffer, which has %d bytes", c.Size)
	}
	if t.data = c.Data[l.Offset-c.Start:]; c.Minus != nil {
		t.minus = c.Minus[l.Offset-c.Start:]
	}
	// Three components take the room of four.
	t.stride = int(t.scalar.Size()) * (t.Components + t.Components%2*min(1, t.Components/2))
	t.Len = len(t.data) / t.stride
	t.Width = max(1, min(t.Width, t.Len))
	t.Height = (t.Len + t.Width - 1) / t.Width
	return t, nil
}

func (c Contents) pixels() (t *Table, err error) {
	i, name := *c.Image, api.Formatter{}.Value
	t = &Table{Width: int(i.Width), Height: int(i.Height), Slices: int(i.Depth * i.Layers), Components: 4, scalar: alu.Float, stride: int(i.PixelSize), data: c.Data, minus: c.Minus}
	t.Len, t.gamma = t.Width*t.Height*t.Slices, strings.HasPrefix(name("cl_channel_order", uint64(i.Order)), "CL_s")
	if channel := name("cl_channel_type", uint64(i.ChannelType)); strings.HasPrefix(channel, "CL_UNSIGNED_INT") {
		t.scalar = alu.UInt
	} else if strings.HasPrefix(channel, "CL_SIGNED_INT") {
		t.scalar = alu.Int
	}
	if t.images[0], err = texel.New(i, c.Data); err == nil && c.Minus != nil {
		t.images[1], err = texel.New(i, c.Minus)
	}
	return t, err
}

// IsImage reports whether the elements are pixels, with red, green, blue and alpha.
func (t *Table) IsImage() bool { return t.images[0] != nil }

// IsDifference reports whether the numbers are differences.
func (t *Table) IsDifference() bool { return t.minus != nil }

func (t *Table) at(index int) int {
	if i := t.images[0]; i != nil {
		return index%t.Width*t.stride + index/t.Width%t.Height*int(i.RowPitch) + index/t.Width/t.Height*int(i.SlicePitch)
	}
	return index * t.stride
}

// Extent returns where an element lies in the whole, in bytes.
func (t *Table) Extent(index int) (offset, size int64) {
	return t.offset + int64(t.at(index)), int64(t.stride)
}

func (t *Table) bits(side, index, component int) uint64 {
	if t.IsImage() {
		var colour texel.Colour
		t.images[side].Read(t.at(index), &colour)
		return uint64(colour[component])
	}
	size := int(t.scalar.Size())
	return alu.Decode([2][]byte{t.data, t.minus}[side][t.at(index)+component*size:][:size])
}

// Value returns the number that the bits of a type stand for.
func Value(t alu.Type, bits uint64) float64 {
	if t.IsFloat() {
		return t.Decode(bits)
	} else if t.IsSigned() {
		return float64(t.Extend(bits))
	}
	return float64(bits)
}

// Number returns a component of an element.
func (t *Table) Number(index, component int) float64 {
	a := t.bits(0, index, component)
	if t.minus == nil {
		return Value(t.scalar, a)
	}
	b := t.bits(1, index, component)
	switch x, y := Value(t.scalar, a), Value(t.scalar, b); {
	case a == b || (math.IsNaN(x) && math.IsNaN(y)):
		return 0
	case x == y && !t.scalar.IsFloat():
		return float64(int64(a - b))
	default:
		return x - y
	}
}

func (t *Table) componentText(index, component int) string {
	switch {
	case t.minus != nil && !t.scalar.IsFloat():
		return expr.FloatText(t.Number(index, component), 8)
	case t.scalar.IsFloat():
		return expr.FloatText(t.Number(index, component), int64(t.scalar.Size()))
	case t.scalar.IsSigned():
		return strconv.FormatInt(t.scalar.Extend(t.bits(0, index, component)), 10)
	}
	return strconv.FormatUint(t.bits(0, index, component), 10)
}

// Text writes an element.
func (t *Table) Text(index int) string {
	parts := make([]string, t.Components)
	for c := range parts {
		parts[c] = t.componentText(index, c)
	}
	if len(parts) == 1 {
		return parts[0]
	}
	return "{" + strings.Join(parts, ", ") + "}"
}

// Has reports whether any component of an element passes a test.
func (t *Table) Has(index int, test func(float64) bool) bool {
	for c := range t.Components {
		if test(t.Number(index, c)) {
			return true
		}
	}
	return false
}

// NotFinite is a test for Has.
func NotFinite(x float64) bool { return x-x != 0 }

// NotZero is a test for Has.
func NotZero(x float64) bool { return x != 0 }

// Summary describes some components of a table.
type Summary struct {
	// Low and High bound the finite numbers.
	Low, High float64
	// NotFinite and NotZero count elements, and have the first of each kind, or -1.
	NotFinite, FirstNotFinite int
	NotZero, FirstNotZero     int
}

// AllComponents stands for red, green and blue together, or for all components of a vector.
const AllComponents = -1

// Summarize looks at one component, or at AllComponents.
func (t *Table) Summarize(component int) Summary {
	s := Summary{Low: math.Inf(1), High: math.Inf(-1), FirstNotFinite: -1, FirstNotZero: -1}
	first, end := component, component+1
	if component == AllComponents {
		first, end = 0, t.Components
	}
	for i := t.Len - 1; i >= 0; i-- {
		if at := t.at(i); t.minus != nil && bytes.Equal(t.data[at:at+t.stride], t.minus[at:at+t.stride]) {
			s.Low, s.High = min(s.Low, 0), max(s.High, 0)
			continue
		}
		for c := first; c < end; c++ {
			x := t.Number(i, c)
			if NotFinite(x) && s.FirstNotFinite != i {
				s.NotFinite, s.FirstNotFinite = s.NotFinite+1, i
			} else if !NotFinite(x) && (c == component || c < 3 || !t.IsImage()) {
				s.Low, s.High = min(s.Low, x), max(s.High, x)
			}
			if x != 0 && s.FirstNotZero != i {
				s.NotZero, s.FirstNotZero = s.NotZero+1, i
			}
		}
	}
	if s.Low > s.High {
		s.Low, s.High = 0, 0
	}
	return s
}

package check

import (
	"encoding/binary"
	"fmt"
	"math"
	"strconv"

	"github.com/x448/float16"

	"clscope/opencl/api"
	"clscope/opencl/capture"
	"clscope/opencl/ir"
)

var rawByte = &ir.SourceType{Kind: ir.SourceUnsigned, Size: 1}

// layout says how the bytes of a view are read.
type layout struct {
	// name is how messages call the memory, and argument is its parameter's number, or -1.
	name     string
	argument int
	// start and end bound the view in its allocation, and element 0 is at origin.
	start, end, origin int64
	element            *ir.SourceType
	image              *capture.Image
	// normalized marks the integers of an image that stand for fractions, and are rounded from them.
	normalized bool
}

func newLayout(name string, argument int, view *capture.View, pointee *ir.SourceType) layout {
	l := layout{name: name, argument: argument, element: rawByte, image: view.Image}
	l.start, l.end, l.origin = int64(view.Offset), int64(view.Offset+view.Size), int64(view.Offset+view.Pointer)
	if view.Image != nil {
		l.element, l.normalized = pixelType(view.Image)
	} else if pointee != nil && pointee.Underlying().Size > 0 {
		l.element = pointee.Underlying()
	}
	return l
}

var channelTypes = map[string]struct {
	ir.SourceKind
	size       int64
	normalized bool
}{
	"CL_SNORM_INT8": {ir.SourceSigned, 1, true}, "CL_SNORM_INT16": {ir.SourceSigned, 2, true},
	"CL_UNORM_INT8": {ir.SourceUnsigned, 1, true}, "CL_UNORM_INT16": {ir.SourceUnsigned, 2, true},
	"CL_SIGNED_INT8": {ir.SourceSigned, 1, false}, "CL_SIGNED_INT16": {ir.SourceSigned, 2, false}, "CL_SIGNED_INT32": {ir.SourceSigned, 4, false},
	"CL_UNSIGNED_INT8": {ir.SourceUnsigned, 1, false}, "CL_UNSIGNED_INT16": {ir.SourceUnsigned, 2, false}, "CL_UNSIGNED_INT32": {ir.SourceUnsigned, 4, false},
	"CL_HALF_FLOAT": {ir.SourceFloat, 2, false}, "CL_FLOAT": {ir.SourceFloat, 4, false},
}

// pixelType takes a pixel whose channels are packed for one integer.
func pixelType(image *capture.Image) (pixel *ir.SourceType, normalized bool) {
	size := int64(image.PixelSize)
	channel, known := channelTypes[api.EnumerantName(int64(image.ChannelType))]
	if !known || size%channel.size != 0 {
		return &ir.SourceType{Kind: ir.SourceUnsigned, Size: size}, false
	}
	return &ir.SourceType{Kind: ir.SourceVector, Size: size, Length: size / channel.size, Element: &ir.SourceType{Kind: channel.SourceKind, Size: channel.size}}, channel.normalized
}

// scalar is one number in memory. Its type is nil for padding, which has no value to compare.
type scalar struct {
	*ir.SourceType
	at int64
}

func floorDivide(a, b int64) (quotient, rest int64) {
	if quotient, rest = a/b, a%b; rest < 0 {
		return quotient - 1, rest + b
	}
	return quotient, rest
}

// scalarAt finds the number that holds a byte. With a path, it adds the way there, as in "[3].x".
func (l *layout) scalarAt(at int64, path *string) scalar {
	index, offset := floorDivide(at-l.origin, l.element.Size)
	if image := l.image; image != nil {
		z, inSlice := floorDivide(at-l.origin, int64(image.SlicePitch))
		y, inRow := floorDivide(inSlice, int64(image.RowPitch))
		if index, offset = floorDivide(inRow, l.element.Size); index >= int64(image.Width) {
			return scalar{nil, at}
		} else if path != nil {
			*path += fmt.Sprintf("(%d, %d, %d)", index, y, z)
		}
	} else if path != nil {
		*path += fmt.Sprintf("[%d]", index)
	}
	t := l.element
	for t != nil && (t.Kind == ir.SourceVector || t.Kind == ir.SourceArray || t.Kind == ir.SourceStruct || t.Kind == ir.SourceUnion) {
		t, offset = partAt(t, offset, path)
	}
	if t == nil {
		return scalar{nil, at}
	} else if s := (scalar{t, at - offset}); s.at >= l.start && s.at+t.Size <= l.end && t.Size <= 8 && offset < t.Size {
		return s
	}
	return scalar{rawByte, at}
}

func partAt(t *ir.SourceType, offset int64, path *string) (*ir.SourceType, int64) {
	for _, member := range t.Members {
		if offset >= member.Value && offset < member.Value+member.Type.Size {
			if path != nil && member.Name != "" {
				*path += "." + member.Name
			}
			return member.Type.Underlying(), offset - member.Value
		}
	}
	if t.Kind == ir.SourceStruct || t.Kind == ir.SourceUnion {
		return nil, 0
	} else if t.Element.Size <= 0 {
		return rawByte, 0
	}
	index := offset / t.Element.Size
	switch {
	case index >= t.Length:
		return nil, 0
	case path == nil:
	case t.Kind == ir.SourceArray:
		*path += fmt.Sprintf("[%d]", index)
	case t.Length <= 4:
		*path += "." + "xyzw"[index:index+1]
	default:
		*path += fmt.Sprintf(".s%x", index)
	}
	return t.Element.Underlying(), offset % t.Element.Size
}

// plainFloats reports whether the view is nothing but single-precision numbers.
func (l *layout) plainFloats() bool {
	t := l.element
	if t.Kind == ir.SourceVector && t.Length != 3 {
		t = t.Element.Underlying()
	}
	return t.Kind == ir.SourceFloat && t.Size == 4
}

func (s scalar) bits(memory []byte) uint64 {
	var bytes [8]byte
	copy(bytes[:], memory[s.at:s.at+s.Size])
	return binary.LittleEndian.Uint64(bytes[:])
}

func (s scalar) integer(memory []byte) int64 {
	if unused := 64 - 8*s.Size; s.Kind == ir.SourceSigned {
		return int64(s.bits(memory)<<unused) >> unused
	}
	return int64(s.bits(memory))
}

func (s scalar) float(memory []byte) float64 {
	switch bits := s.bits(memory); s.Size {
	case 2:
		return float64(float16.Frombits(uint16(bits)).Float32())
	case 4:
		return float64(math.Float32frombits(uint32(bits)))
	default:
		return math.Float64frombits(bits)
	}
}

func (s scalar) number(memory []byte) float64 {
	switch s.Kind {
	case ir.SourceFloat:
		return s.float(memory)
	case ir.SourceSigned:
		return float64(s.integer(memory))
	default:
		return float64(s.bits(memory))
	}
}

func (s scalar) text(memory []byte) string {
	switch s.Kind {
	case ir.SourceFloat:
		return strconv.FormatFloat(s.float(memory), 'g', -1, max(32, 8*int(s.Size)))
	case ir.SourceSigned:
		return strconv.FormatInt(s.integer(memory), 10)
	case ir.SourcePointer:
		return fmt.Sprintf("%#x", s.bits(memory))
	default:
		return strconv.FormatUint(s.bits(memory), 10)
	}
}

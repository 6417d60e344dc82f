// Package texel reads, writes and samples images as OpenCL specifies.
package texel

import (
	"fmt"
	"math"
	"slices"
	"unsafe"

	"clscope/debugger/engine/alu"
	"clscope/opencl/api"
	"clscope/opencl/capture"
)

// Colour is red, green, blue and alpha: floats or integers, as the image's channel type has it.
type Colour [4]uint32

type encoding uint8

const (
	unsignedNormalised encoding = iota
	signedNormalised
	signedInteger
	unsignedInteger
	floating
)

type channelType struct {
	encoding
	// size is that of a channel in bytes, or of a whole pixel that is packed.
	size uint8
	// packed holds the widths in bits, from the top.
	packed []uint8
}

// order names the stored channels: x is unused, l gives red, green and blue, i gives all four, and capitals are sRGB.
type order struct {
	channels string
	// opaqueBorder is set if the border's alpha is 1.
	opaqueBorder bool
}

func byValue[T any](byName map[string]T) map[uint32]T {
	table := map[uint32]T{}
	for name, entry := range byName {
		table[uint32(api.Value("CL_"+name))] = entry
	}
	return table
}

var (
	channelTypes = byValue(map[string]channelType{
		"UNORM_INT8": {unsignedNormalised, 1, nil}, "UNORM_INT16": {unsignedNormalised, 2, nil},
		"SNORM_INT8": {signedNormalised, 1, nil}, "SNORM_INT16": {signedNormalised, 2, nil},
		"SIGNED_INT8": {signedInteger, 1, nil}, "SIGNED_INT16": {signedInteger, 2, nil}, "SIGNED_INT32": {signedInteger, 4, nil},
		"UNSIGNED_INT8": {unsignedInteger, 1, nil}, "UNSIGNED_INT16": {unsignedInteger, 2, nil}, "UNSIGNED_INT32": {unsignedInteger, 4, nil},
		"HALF_FLOAT": {floating, 2, nil}, "FLOAT": {floating, 4, nil},
		"UNORM_SHORT_565":    {unsignedNormalised, 2, []uint8{5, 6, 5}},
		"UNORM_SHORT_555":    {unsignedNormalised, 2, []uint8{5, 5, 5}},
		"UNORM_INT_101010":   {unsignedNormalised, 4, []uint8{10, 10, 10}},
		"UNORM_INT_101010_2": {unsignedNormalised, 4, []uint8{10, 10, 10, 2}},
	})
	orders = byValue(map[string]order{
		"R": {"r", true}, "A": {"a", false}, "RG": {"rg", true}, "RA": {"ra", false}, "RGB": {"rgb", true},
		"RGBA": {"rgba", false}, "BGRA": {"bgra", false}, "ARGB": {"argb", false}, "ABGR": {"abgr", false},
		"Rx": {"r", false}, "RGx": {"rg", false}, "RGBx": {"rgb", false},
		"INTENSITY": {"i", false}, "LUMINANCE": {"l", true}, "DEPTH": {"r", true},
		"sRGB": {"RGB", true}, "sRGBx": {"RGB", false}, "sRGBA": {"RGBa", false}, "sBGRA": {"BGRa", false},
	})
	shapes = byValue(map[string]shape{
		"MEM_OBJECT_IMAGE1D": {1, false}, "MEM_OBJECT_IMAGE1D_BUFFER": {1, false}, "MEM_OBJECT_IMAGE1D_ARRAY": {1, true},
		"MEM_OBJECT_IMAGE2D": {2, false}, "MEM_OBJECT_IMAGE2D_ARRAY": {2, true}, "MEM_OBJECT_IMAGE3D": {3, false},
	})
)

type shape struct {
	dimensions int
	layered    bool
}

// channel is a bit field in a word of a pixel.
type channel struct {
	encoding
	offset, size, shift, bits uint8
	// It gives the components from first to last.
	first, last int
	gamma       bool
	// decoded holds what each value of a narrow channel means.
	decoded []uint32
}

// Image is pixels in memory. Any goroutine may use it.
type Image struct {
	capture.Image
	shape
	data     []byte
	channels []channel
	// sizes and pitches are by coordinate, the layer included.
	sizes, pitches [3]int
	// masks are zero for the coordinates that the image lacks.
	masks         [3]int
	pixelBytes    int
	blank, border Colour
	// The commonest formats are quicker: plain pixels lie in memory as a Colour does.
	plain, fourBytes bool
}

// New checks an image against its memory.
func New(description capture.Image, data []byte) (*Image, error) {
	t, knownType := channelTypes[description.ChannelType]
	o, knownOrder := orders[description.Order]
	s, knownShape := shapes[description.Type]
	if !knownType || !knownOrder || !knownShape || t.packed != nil && len(t.packed) != len(o.channels) {
		return nil, fmt.Errorf("an image of type %#x with channel order %#x and channel type %#x", description.Type, description.Order, description.ChannelType)
	}
	m := &Image{Image: description, shape: s, data: data}
	for i, letter := range []byte(o.channels) {
		m.channels = append(m.channels, newChannel(t, i, letter))
	}
	if m.blank[3] = math.Float32bits(1); t.encoding == signedInteger || t.encoding == unsignedInteger {
		m.blank[3] = 1
	}
	if o.opaqueBorder {
		m.border = m.blank
	}
	sizes, pitches := [3]uint64{m.Width, m.Height, m.Depth}, [3]uint64{m.PixelSize, m.RowPitch, m.SlicePitch}
	if s.layered {
		sizes[s.dimensions], pitches[s.dimensions] = m.Layers, m.SlicePitch
	}
	last := m.channels[len(m.channels)-1]
	m.pixelBytes, m.plain, m.fourBytes = int(last.offset+last.size), o.channels == "rgba" && t.size == 4 && t.packed == nil, len(o.channels) == 4 && t.size == 1
	for i := range s.dimensions + int(alu.Truth(s.layered)) {
		m.masks[i] = -1
	}
	end := float64(max(m.PixelSize, uint64(last.offset+last.size)))
	for i, size := range sizes {
		end += float64(size-1) * float64(max(pitches[i], 1))
		m.sizes[i], m.pitches[i] = int(size), int(pitches[i])
	}
	if end > float64(len(data)) {
		return nil, fmt.Errorf("an image that does not fit its %d bytes", len(data))
	}
	return m, nil
}

func newChannel(t channelType, index int, letter byte) channel {
	c := channel{encoding: t.encoding, offset: uint8(index) * t.size, size: t.size, bits: 8 * t.size, gamma: letter < 'a'}
	if t.packed != nil {
		c.offset, c.bits = 0, t.packed[index]
		for _, bits := range t.packed[index+1:] {
			c.shift += bits
		}
	}
	span := map[byte][2]int{'g': {1, 1}, 'b': {2, 2}, 'a': {3, 3}, 'l': {0, 2}, 'i': {0, 3}}[letter|('a'-'A')]
	c.first, c.last = span[0], span[1]
	for raw := uint32(0); c.bits <= 8 && raw <= c.ones(); raw++ {
		c.decoded = append(c.decoded, c.decode(raw))
	}
	return c
}

func (c *channel) ones() uint32 { return 1<<c.bits - 1 }

func (c *channel) decode(raw uint32) uint32 {
	signed := int32(raw<<(32-c.bits)) >> (32 - c.bits)
	switch {
	case c.encoding == unsignedNormalised:
		x := float64(raw) / float64(c.ones())
		if c.gamma && x > 0.04045 {
			x = math.Pow((x+0.055)/1.055, 2.4)
		} else if c.gamma {
			x /= 12.92
		}
		return math.Float32bits(float32(x))
	case c.encoding == signedNormalised:
		return math.Float32bits(max(-1, float32(signed)/float32(c.ones()/2)))
	case c.encoding == signedInteger:
		return uint32(signed)
	case c.encoding == floating && c.bits == 16:
		return math.Float32bits(float32(alu.Half.Decode(uint64(raw))))
	}
	return raw
}

func (c *channel) encode(component uint32) uint32 {
	x := float64(math.Float32frombits(component))
	switch {
	case c.encoding == unsignedInteger:
		return min(component, c.ones())
	case c.encoding == signedInteger:
		highest := int32(c.ones() / 2)
		return uint32(max(-highest-1, min(int32(component), highest)))
	case c.encoding == floating && c.bits == 16:
		return uint32(alu.Half.Encode(x))
	case c.encoding == floating:
		return component
	case math.IsNaN(x):
		return 0
	case c.encoding == signedNormalised:
		highest := float64(c.ones() / 2)
		return uint32(int32(max(-highest-1, min(math.RoundToEven(float64(float32(x*highest))), highest))))
	case c.gamma && x >= 0.0031308:
		x = 1.055*math.Pow(x, 1/2.4) - 0.055
	case c.gamma:
		x *= 12.92
	}
	return uint32(math.RoundToEven(float64(float32(max(0, min(x, 1)) * float64(c.ones())))))
}

// Locate returns the offset of a pixel, and whether it is in the image. Coordinates that the image lacks do not count.
func (m *Image) Locate(x, y, z int) (offset int, inside bool) {
	y, z = y&m.masks[1], z&m.masks[2]
	return x*m.pitches[0] + y*m.pitches[1] + z*m.pitches[2], uint(x) < uint(m.sizes[0]) && uint(y) < uint(m.sizes[1]) && uint(z) < uint(m.sizes[2])
}

// Read decodes the pixel at an offset.
func (m *Image) Read(offset int, colour *Colour) {
	switch {
	case m.plain:
		*colour = *(*Colour)(unsafe.Pointer((*[16]byte)(m.data[offset:])))
		return
	case m.fourBytes:
		for i, raw := range (*[4]byte)(m.data[offset:]) {
			colour[m.channels[i].first&3] = m.channels[i].decoded[raw]
		}
		return
	}
	*colour = m.blank
	for i := range m.channels {
		c := &m.channels[i]
		value := uint32(alu.Decode(m.data[offset+int(c.offset):][:c.size])) >> c.shift & c.ones()
		if c.decoded != nil {
			value = c.decoded[value]
		} else if c.bits < 32 {
			value = c.decode(value)
		}
		for component := c.first; component <= c.last; component++ {
			colour[component] = value
		}
	}
}

// Stores reports whether a pixel keeps a component of the colour that is written.
func (m *Image) Stores(component int) bool {
	return slices.ContainsFunc(m.channels, func(c channel) bool { return c.first == component })
}

// Pixel returns the bytes of the pixel at an offset.
func (m *Image) Pixel(offset int) []byte { return m.data[offset:][:m.pixelBytes] }

// Encode fills the bytes of a pixel.
func (m *Image) Encode(pixel []byte, colour *Colour) {
	if m.plain {
		*(*Colour)(unsafe.Pointer((*[16]byte)(pixel))) = *colour
		return
	}
	var word uint32
	for i := range m.channels {
		c := &m.channels[i]
		if c.offset > 0 {
			word = 0
		}
		word |= c.encode(colour[c.first]) & c.ones() << c.shift
		alu.Encode(pixel[c.offset:][:c.size], uint64(word))
	}
}

// Query answers get_image_width and its kin, by the rest of their names.
func (m *Image) Query(name string) uint64 {
	switch name {
	case "width":
		return m.Width
	case "height":
		return m.Height
	case "depth":
		return m.Depth
	case "array_size":
		return m.Layers
	case "channel_order":
		return uint64(m.Order)
	}
	return uint64(m.ChannelType)
}

package lower

import (
	"regexp"
	"slices"
	"strings"

	"clscope/debugger/engine/alu"
	"clscope/debugger/engine/ssa"
	"clscope/opencl/ir"
)

const samplerInitializer = "__translate_sampler_initializer"

var (
	imageAccessName = regexp.MustCompile(`^(read|write)_image(f|i|ui|h)$`)
	channelTypes    = map[string]alu.Type{"f": alu.Float, "h": alu.Float, "i": alu.Int, "ui": alu.UInt}
	imageQueries    = []string{"width", "height", "depth", "array_size", "channel_data_type", "channel_order"}
)

func (c *call) image() (values, bool) {
	if c.name == samplerInitializer {
		return values{c.Resize(c.args[0][0], false, 8)}, true
	}
	if !strings.Contains(c.handle, "ocl_image") {
		return nil, false
	}
	if strings.Contains(c.handle, "_msaa") {
		c.refuse("multisampled images")
	}
	query := func(name string) *ssa.Value {
		return c.Resize(c.Emit(ssa.ImageQuery, 8, name, c.args[0][0]), false, c.scalarType(c.in.Type).Size())
	}
	switch name, parts := strings.TrimPrefix(c.name, "get_image_"), imageAccessName.FindStringSubmatch(c.name); {
	case slices.Contains(imageQueries, name):
		return values{query(name)}, true
	case name == "dim":
		return values{query("width"), query("height"), query("depth"), c.Constant(4, 0)}[:c.in.Type.Length], true
	case parts == nil:
		return nil, false
	case parts[1] == "read":
		return c.readImage(channelTypes[parts[2]]), true
	default:
		c.writeImage(channelTypes[parts[2]])
		return nil, true
	}
}

// padded returns so many values, with zeros after those that are given.
func (b *builder) padded(given values, count int) values {
	return slices.Concat(given, slices.Repeat(values{b.Constant(4, 0)}, count))[:count]
}

func (c *call) readImage(channel alu.Type) (colour values) {
	// Without a sampler the coordinates are not normalised and must be in range, which no bits mean.
	sampler, coordinates := c.Constant(8, 0), 1
	if c.in.Operands[1].Type.Kind == ir.Pointer {
		sampler, coordinates = c.args[1][0], 2
	}
	if len(c.args) > coordinates+1 {
		c.refuse("images with mipmaps")
	}
	sampling := &ssa.Sampling{Coordinate: alu.Int, Channel: channel}
	if c.in.Operands[coordinates].Type.Scalar().Kind == ir.Float {
		sampling.Coordinate = alu.Float
	}
	read := c.Emit(ssa.ImageRead, 1, sampling, append(values{c.args[0][0], sampler}, c.padded(c.args[coordinates], 3)...)...)
	for i := range uint64(max(c.in.Type.Length, 1)) {
		colour = append(colour, c.Emit(ssa.Texel, 4, nil, read))
		colour[i].Bits = i
	}
	if c.scalarType(c.in.Type) == alu.Half {
		return mapped(colour, func(x *ssa.Value) *ssa.Value { return c.convert(x, alu.Float, alu.Half, "") })
	}
	return colour
}

func (c *call) writeImage(channel alu.Type) {
	if len(c.args) > 3 {
		c.refuse("images with mipmaps")
	}
	colour := c.args[2]
	if c.scalarType(c.in.Operands[2].Type) == alu.Half {
		colour = mapped(colour, func(x *ssa.Value) *ssa.Value { return c.convert(x, alu.Half, alu.Float, "") })
	}
	sampling := &ssa.Sampling{Coordinate: alu.Int, Channel: channel}
	c.Emit(ssa.ImageWrite, 0, sampling, slices.Concat(c.args[0], c.padded(colour, 4), c.padded(c.args[1], 3))...)
}

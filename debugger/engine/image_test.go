package engine_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"clscope/debugger/engine"
	"clscope/debugger/engine/alu"
	"clscope/opencl/api"
	"clscope/opencl/capture"
)

func constant(name string) uint32 { return uint32(api.Value("CL_" + name)) }

// addImage appends an argument. The sizes are width, height, depth and layers.
func (l *launch) addImage(kind, order, channelType string, pixelSize uint64, sizes [4]uint64, data []byte) {
	view := l.allocate(data[:pixelSize*sizes[0]*sizes[1]*sizes[2]*sizes[3]])
	view.Image = &capture.Image{
		Type: constant("MEM_OBJECT_" + kind), Order: constant(order), ChannelType: constant(channelType), PixelSize: pixelSize,
		Width: sizes[0], Height: sizes[1], Depth: sizes[2], Layers: sizes[3], RowPitch: pixelSize * sizes[0], SlicePitch: pixelSize * sizes[0] * sizes[1],
	}
	l.Arguments = append(l.Arguments, capture.Argument{Memory: view})
}

// PoCL scales the layer of an array as if it were a coordinate, and mistakes the layers of one-dimensional arrays.
func TestSamplingAgreesWithPoCL(t *testing.T) {
	const points = 200
	shapes := map[string]struct {
		coordinates string
		sizes       [4]uint64
	}{
		"image1d": {"x", [4]uint64{5, 1, 1, 1}}, "image2d": {"xy", [4]uint64{5, 4, 1, 1}},
		"image2d_array": {"xyzw", [4]uint64{5, 4, 1, 3}}, "image3d": {"xyzw", [4]uint64{5, 4, 3, 1}},
	}
	var source string
	for name, s := range shapes {
		source += fmt.Sprintf(`kernel void %s(global float4 *out, global const float4 *at, sampler_t sampler, read_only %[1]s_t image) {
			out[get_global_id(0)] = read_imagef(image, sampler, at[get_global_id(0)].%s) + get_image_width(image);
		}`, name, s.coordinates)
	}
	pocl, program, r := openDevice(t), compile(t, source), rand.New(rand.NewPCG(*firstSeed, 0))
	pixels := encode(tabulate(4*5*4*3, func(int) float32 { return r.Float32() }))
	for _, name := range slices.Sorted(maps.Keys(shapes)) {
		for _, mode := range []string{"CLAMP", "CLAMP_TO_EDGE", "normalised CLAMP", "normalised REPEAT", "normalised MIRRORED_REPEAT"} {
			for _, filter := range []string{"NEAREST", "LINEAR"} {
				addressing, normalised := strings.CutPrefix(mode, "normalised ")
				if normalised && name == "image2d_array" {
					continue
				}
				at := tabulate(4*points, func(int) float32 { return (7*r.Float32() - 1) / float32(1+3*alu.Truth(normalised)) })
				sampler := &capture.Sampler{Normalized: normalised, Addressing: constant("ADDRESS_" + addressing), Filter: constant("FILTER_" + filter)}
				l := newLaunch(name, shape{points}, shape{1}, ints(4*points), at, capture.Argument{Sampler: sampler})
				l.addImage(strings.ToUpper(name), "RGBA", "FLOAT", 16, shapes[name].sizes, pixels)
				want := pocl.run(t, source, l)[0]
				t.Run(name+"/"+mode+"/"+filter, func(t *testing.T) {
					for _, p := range program {
						sameElements(t, alu.Float, 1e-5, l.runOnce(t, p, engine.Options{}).memory[0], want)
					}
				})
			}
		}
	}
}

func TestPixelFormatsAgreeWithPoCL(t *testing.T) {
	const width, height = 16, 8
	var source string
	for suffix, colour := range map[string]string{"f": "float4", "i": "int4", "ui": "uint4"} {
		source += fmt.Sprintf(`kernel void k%s(global %s *colours, read_only image2d_t from, write_only image2d_t to) {
			const sampler_t sampler = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
			int2 at = (int2)(get_global_id(0), get_global_id(1));
			colours += at.y * get_image_dim(to).x + at.x;
			write_image%[1]s(to, at, *colours);
			*colours = read_image%[1]s(from, sampler, at - 1);
		}`, suffix, colour)
	}
	pocl, s, r := openDevice(t), compile(t, source), rand.New(rand.NewPCG(*firstSeed, 0))
	floats := tabulate(4*width*height, func(int) float32 { return 3*r.Float32() - 1.5 })
	integers := tabulate(4*width*height, func(int) int32 { return int32(r.Uint32()) >> r.IntN(32) })
	for _, f := range []struct {
		order, channelType, suffix string
		size                       uint64
	}{
		{"RGBA", "UNORM_INT8", "f", 4}, {"BGRA", "UNORM_INT8", "f", 4}, {"ARGB", "SNORM_INT8", "f", 4}, {"RGBA", "UNORM_INT16", "f", 8},
		{"RGBA", "SNORM_INT16", "f", 8}, {"A", "FLOAT", "f", 4}, {"RGBA", "SIGNED_INT8", "i", 4}, {"RGBA", "SIGNED_INT16", "i", 8},
		{"RGBA", "SIGNED_INT32", "i", 16}, {"BGRA", "UNSIGNED_INT8", "ui", 4}, {"A", "UNSIGNED_INT16", "ui", 2}, {"RGBA", "UNSIGNED_INT32", "ui", 16},
	} {
		colours, of := encode(integers), alu.Int
		if f.suffix == "f" {
			colours, of = encode(floats), alu.Float
		}
		l := newLaunch("k"+f.suffix, shape{width, height}, shape{1, 1}, colours)
		for range 2 {
			l.addImage("IMAGE2D", f.order, f.channelType, f.size, [4]uint64{width, height, 1, 1}, encode(floats))
		}
		want := pocl.run(t, source, l)
		t.Run(f.order+"/"+f.channelType, func(t *testing.T) {
			got := l.runOnce(t, s[len(s)-1], engine.Options{}).memory
			sameElements(t, of, 1e-7, got[0], want[0])
			sameElements(t, alu.UChar, 0, got[2], want[2])
		})
	}
}

func TestLayersAreRoundedAndClamped(t *testing.T) {
	s := compile(t, `kernel void k(global float *out, read_only image1d_array_t image) {
		const sampler_t sampler = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_REPEAT | CLK_FILTER_LINEAR;
		out += get_global_id(0);
		*out = read_imagef(image, sampler, (float2)(1.125f, *out)).x + 1000 * get_image_array_size(image);
	}`)
	l := newLaunch("k", shape{5}, shape{5}, []float32{-3, 0.5, 0.6, 1.5, 9})
	l.addImage("IMAGE1D_ARRAY", "R", "FLOAT", 4, [4]uint64{2, 1, 1, 3}, encode([]float32{0, 4, 10, 14, 20, 24}))
	expect[float32](t, s, l, 3001, 3001, 3011, 3021, 3021)
}

// PoCL has none of these.
func TestOtherPixelFormats(t *testing.T) {
	s := compile(t, `kernel void k(global float4 *out, read_write image1d_t image) {
		out[0] = round(read_imagef(image, 0) * 100);
		write_imagef(image, 1, (float4)(1, 0.5f, 0, 1));
	}`)
	for _, f := range []struct {
		order, channelType string
		read, written      any
		want               []float32
	}{
		{"RGB", "UNORM_SHORT_565", uint16(0b00000_111111_01000), uint16(0b11111_100000_00000), []float32{0, 100, 26, 100}},
		{"RGBA", "UNORM_INT_101010_2", uint32(1023<<12 | 1), uint32(1023<<22 | 512<<12 | 3), []float32{0, 100, 0, 33}},
		{"sRGBA", "UNORM_INT8", []uint8{128, 255, 5, 128}, []uint8{255, 188, 0, 255}, []float32{22, 100, 0, 50}},
		{"RG", "HALF_FLOAT", []uint16{0xc000, 0x3400}, []uint16{0x3c00, 0x3800}, []float32{-200, 25, 0, 100}},
		{"LUMINANCE", "FLOAT", float32(2), float32(1), []float32{200, 200, 200, 100}},
		{"INTENSITY", "UNORM_INT8", uint8(51), uint8(255), []float32{20, 20, 20, 20}},
	} {
		l, pixel := newLaunch("k", shape{1}, shape{1}, ints(4)), encode(f.read)
		l.addImage("IMAGE1D", f.order, f.channelType, uint64(len(pixel)), [4]uint64{2, 1, 1, 1}, slices.Concat(pixel, pixel))
		t.Run(f.order, func(t *testing.T) {
			got := l.runOnce(t, s[0], engine.Options{}).memory
			sameElements(t, alu.Float, 0, got[0], encode(f.want))
			sameElements(t, alu.UChar, 0, got[1], slices.Concat(pixel, encode(f.written)))
		})
	}
}

func TestDepthImages(t *testing.T) {
	s := compile(t, `kernel void k(global float *out, read_write image2d_depth_t flat, read_only image2d_array_depth_t layers) {
		const sampler_t sampler = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
		write_imagef(flat, (int2)(1, 0), 0.75f);
		out[0] = read_imagef(flat, (int2)(0, 0));
		out[1] = read_imagef(flat, (int2)(1, 0));
		out[2] = round(1000 * read_imagef(layers, sampler, (float4)(1, 0.5f, 1, 0)));
		out[3] = get_image_channel_order(flat) == CLK_DEPTH;
	}`)
	l := newLaunch("k", shape{1}, shape{1}, ints(4))
	l.addImage("IMAGE2D", "DEPTH", "FLOAT", 4, [4]uint64{2, 1, 1, 1}, encode([]float32{0.25, 0.5}))
	l.addImage("IMAGE2D_ARRAY", "DEPTH", "UNORM_INT16", 2, [4]uint64{2, 1, 1, 2}, encode([]uint16{0, 0, 13107, 65535}))
	expect[float32](t, s, l, 0.25, 0.75, 600, 1)
}

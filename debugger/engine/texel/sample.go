package texel

import (
	"math"

	"clscope/opencl/capture"
)

// Sampler has the bits that the CLK_ constants give a sampler in the source.
type Sampler uint64

const (
	normalised Sampler = 1

	addressNone, clampToEdge, clampToBorder, repeat, mirroredRepeat Sampler = 0, 2, 4, 6, 8
	addressing                                                      Sampler = 14

	nearest, linear Sampler = 0x10, 0x20
)

var samplerBits = byValue(map[string]Sampler{
	"ADDRESS_CLAMP_TO_EDGE": clampToEdge, "ADDRESS_CLAMP": clampToBorder, "ADDRESS_REPEAT": repeat,
	"ADDRESS_MIRRORED_REPEAT": mirroredRepeat, "FILTER_NEAREST": nearest, "FILTER_LINEAR": linear,
})

// NewSampler translates a sampler that the host made.
func NewSampler(host capture.Sampler) Sampler {
	s := samplerBits[host.Addressing] | samplerBits[host.Filter]
	if host.Normalized {
		s |= normalised
	}
	return s
}

// Fetch reads at integer coordinates. It reports false if they are outside and the sampler does not allow for that.
func (m *Image) Fetch(s Sampler, at [3]int) (Colour, bool) {
	if offset, inside := m.Locate(at); inside {
		return m.Read(offset), true
	}
	allowed := true
	for i, size := range m.sizes {
		clamped := max(0, min(at[i], size-1))
		if clamped != at[i] && i < m.dimensions {
			if s&addressing == clampToBorder {
				return m.border, true
			}
			allowed = s&addressing != addressNone
		}
		at[i] = clamped
	}
	offset, _ := m.Locate(at)
	return m.Read(offset), allowed
}

// floor is defined for every float, and far beyond any image for those that are huge.
func floor(x float32) int {
	const far = 1 << 30
	if !(x > -far) {
		return -far
	}
	return int(math.Floor(float64(min(x, far))))
}

// scale turns a coordinate into pixels.
func (s Sampler) scale(x float32, size int) float32 {
	switch {
	case s&normalised == 0:
		return x
	case s&addressing == repeat:
		x -= float32(math.Floor(float64(x)))
	case s&addressing == mirroredRepeat:
		x = float32(math.Abs(float64(x) - 2*math.RoundToEven(float64(x)/2)))
	}
	return x * float32(size)
}

func (s Sampler) wrap(index, size int) int {
	if s&addressing == repeat && uint(index) >= uint(size) {
		return (index%size + size) % size
	}
	return index
}

// Sample reads at floating-point coordinates, and reports as Fetch does.
func (m *Image) Sample(s Sampler, coordinates [3]float32) (Colour, bool) {
	var at [3]int
	for i := range m.dimensions {
		coordinates[i] = s.scale(coordinates[i], m.sizes[i])
		at[i] = s.wrap(floor(coordinates[i]), m.sizes[i])
	}
	if m.layered {
		at[m.dimensions] = floor(float32(math.RoundToEven(float64(coordinates[m.dimensions]))))
	}
	if s&linear == 0 {
		return m.Fetch(s, at)
	}
	allowed := true
	for i := range m.dimensions {
		allowed = allowed && (s&addressing != addressNone || coordinates[i] >= 0 && coordinates[i] <= float32(m.sizes[i]))
	}
	return m.interpolate(s, coordinates, at), allowed
}

func (m *Image) interpolate(s Sampler, coordinates [3]float32, at [3]int) (colour Colour) {
	var indices [3][2]int
	var weights [3][2]float32
	for i := range m.dimensions {
		low := floor(coordinates[i] - 0.5)
		fraction := max(0, min(coordinates[i]-0.5-float32(low), 1))
		indices[i], weights[i] = [2]int{s.wrap(low, m.sizes[i]), s.wrap(low+1, m.sizes[i])}, [2]float32{1 - fraction, fraction}
	}
	var sum [4]float32
	for corner := range 1 << m.dimensions {
		weight := float32(1)
		for i := range m.dimensions {
			at[i], weight = indices[i][corner>>i&1], weight*weights[i][corner>>i&1]
		}
		pixel, _ := m.Fetch(s, at)
		for i, component := range pixel {
			sum[i] += weight * math.Float32frombits(component)
		}
	}
	for i, component := range sum {
		colour[i] = math.Float32bits(component)
	}
	return colour
}

package texel

import (
	"math"

	"clscope/debugger/engine/alu"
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
func (m *Image) Fetch(s Sampler, x, y, z int, colour *Colour) bool {
	offset, allowed := m.Locate(x, y, z)
	if !allowed {
		at := [3]int{x, y, z}
		allowed = true
		for i, size := range m.sizes {
			clamped := max(0, min(at[i], size-1))
			if clamped != at[i] && i < m.dimensions {
				if s&addressing == clampToBorder {
					*colour = m.border
					return true
				}
				allowed = s&addressing != addressNone
			}
			at[i] = clamped
		}
		offset, _ = m.Locate(at[0], at[1], at[2])
	}
	m.Read(offset, colour)
	return allowed
}

// floor is defined for every float, and far beyond any image for those that are huge.
func floor(x float32) int {
	const far = 1 << 30
	if !(x > -far) {
		return -far
	} else if x > far {
		return far
	}
	return int(x) - int(alu.Truth(float32(int(x)) > x))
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

// Nearest returns the pixel in which floating-point coordinates lie.
func (m *Image) Nearest(s Sampler, coordinates *[3]float32) (x, y, z int) {
	var at [3]int
	for i := range m.dimensions {
		at[i] = s.wrap(floor(s.scale(coordinates[i], m.sizes[i])), m.sizes[i])
	}
	if m.layered {
		at[m.dimensions] = m.layer(coordinates)
	}
	return at[0], at[1], at[2]
}

func (m *Image) layer(coordinates *[3]float32) int {
	return max(0, min(floor(float32(math.RoundToEven(float64(coordinates[m.dimensions])))), m.sizes[m.dimensions]-1))
}

// Sample reads at floating-point coordinates, and reports as Fetch does.
func (m *Image) Sample(s Sampler, coordinates *[3]float32, colour *Colour) bool {
	if s&linear == 0 {
		x, y, z := m.Nearest(s, coordinates)
		return m.Fetch(s, x, y, z, colour)
	}
	// Each dimension doubles the corners.
	var offsets [8]int
	var weights [8]float32
	corners, allowed := 1, true
	if weights[0] = 1; m.layered {
		offsets[0] = m.layer(coordinates) * m.pitches[m.dimensions]
	}
	for i := range m.dimensions {
		x := s.scale(coordinates[i], m.sizes[i])
		allowed = allowed && (s&addressing != addressNone || x >= 0 && x <= float32(m.sizes[i]))
		low := floor(x - 0.5)
		fraction := x - 0.5 - float32(low)
		if fraction < 0 || fraction > 1 {
			fraction = float32(alu.Truth(fraction > 1))
		}
		below, above := m.along(s, i, low), m.along(s, i, low+1)
		for c := range corners {
			offsets[(corners+c)&7], weights[(corners+c)&7] = offsets[c&7]+above, weights[c&7]*fraction
			offsets[c&7], weights[c&7] = offsets[c&7]+below, weights[c&7]*(1-fraction)
		}
		corners *= 2
	}
	var red, green, blue, alpha float32
	for c, offset := range offsets[:corners] {
		if offset < 0 {
			*colour = m.border
		} else {
			m.Read(offset, colour)
		}
		weight := weights[c&7]
		red, green = red+weight*math.Float32frombits(colour[0]), green+weight*math.Float32frombits(colour[1])
		blue, alpha = blue+weight*math.Float32frombits(colour[2]), alpha+weight*math.Float32frombits(colour[3])
	}
	colour[0], colour[1], colour[2], colour[3] = math.Float32bits(red), math.Float32bits(green), math.Float32bits(blue), math.Float32bits(alpha)
	return allowed
}

// along returns what an index in one dimension adds to a pixel's offset. In the border it makes any sum negative.
func (m *Image) along(s Sampler, dimension, index int) int {
	size := m.sizes[dimension]
	if uint(index) >= uint(size) {
		if s&addressing == clampToBorder {
			return math.MinInt / 4
		}
		index = max(0, min(s.wrap(index, size), size-1))
	}
	return index * m.pitches[dimension]
}

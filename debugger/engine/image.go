package engine

import (
	"math"

	"clscope/debugger/engine/alu"
	"clscope/debugger/engine/ssa"
	"clscope/debugger/engine/texel"
)

func (w *wave) handle(o *op, lane alu.Lane) *area {
	return &w.execution.areas[w.execution.areaOf(w.Get(o.A, lane))]
}

// imageOf returns the area of a lane's image, or nil after a fault if the kernel has made up the handle.
func (w *wave) imageOf(o *op, lane alu.Lane) *area {
	a := w.handle(o, lane)
	if a.image == nil {
		w.fault(o, lane, &w.execution.areas[w.execution.nowhere], 0)
		return nil
	}
	return a
}

// word returns an argument that counts from the last.
func (w *wave) word(o *op, fromLast int, lane alu.Lane) uint32 {
	slot := o.args[len(o.args)-1-fromLast]
	return alu.Column[uint32](w.Frame, slot)[lane&slot.Mask]
}

// pixel returns the coordinates of an access to an image, which are its last arguments, as integers.
func (w *wave) pixel(o *op, lane alu.Lane) (x, y, z int) {
	return int(int32(w.word(o, 2, lane))), int(int32(w.word(o, 1, lane))), int(int32(w.word(o, 0, lane)))
}

func (w *wave) point(o *op, lane alu.Lane) [3]float32 {
	return [3]float32{math.Float32frombits(w.word(o, 2, lane)), math.Float32frombits(w.word(o, 1, lane)), math.Float32frombits(w.word(o, 0, lane))}
}

// colour gives that of a write to an image.
func (w *wave) colour(o *op, lane alu.Lane, colour *texel.Colour) {
	for i := range colour {
		colour[i] = w.word(o, 6-i, lane)
	}
}

func (o *op) hasFloatCoordinates() bool {
	return o.Value.Detail.(*ssa.Sampling).Coordinate == alu.Float
}

func (w *wave) readImage(o *op) {
	if w.texels == nil {
		w.texels = make([]texel.Colour, w.execution.width)
	}
	var a *area
	floating, samplers := o.hasFloatCoordinates(), alu.Column[texel.Sampler](w.Frame, o.B)
	xSlot, ySlot, zSlot := o.args[2], o.args[3], o.args[4]
	xs, ys, zs := alu.Column[uint32](w.Frame, xSlot), alu.Column[uint32](w.Frame, ySlot), alu.Column[uint32](w.Frame, zSlot)
	for _, lane := range w.Lanes {
		if a == nil || !o.A.Uniform() {
			a = w.imageOf(o, lane)
		}
		x, y, z, sampler, allowed := xs[lane&xSlot.Mask], ys[lane&ySlot.Mask], zs[lane&zSlot.Mask], samplers[lane&o.B.Mask], true
		switch {
		case a == nil:
			w.texels[lane] = texel.Colour{}
		case floating:
			allowed = a.image.Sample(sampler, &[3]float32{math.Float32frombits(x), math.Float32frombits(y), math.Float32frombits(z)}, &w.texels[lane])
		default:
			allowed = a.image.Fetch(sampler, int(int32(x)), int(int32(y)), int(int32(z)), &w.texels[lane])
		}
		if !allowed {
			w.fault(o, lane, a, 0)
		}
	}
}

func (w *wave) texel(o *op) {
	results, channel := alu.Column[uint32](w.Frame, o.Result), o.Value.Bits&3
	texels := w.texels
	for _, lane := range w.Lanes {
		results[lane] = texels[lane][channel]
	}
}

func (w *wave) writeImage(o *op) {
	var a *area
	var colour texel.Colour
	for _, lane := range w.Lanes {
		if a == nil || !o.A.Uniform() {
			a = w.imageOf(o, lane)
		}
		if a == nil {
			continue
		}
		if offset, inside := a.image.Locate(w.pixel(o, lane)); inside && a.writable {
			w.colour(o, lane, &colour)
			a.image.Encode(a.image.Pixel(offset), &colour)
		} else {
			w.fault(o, lane, a, 0)
		}
	}
}

func (w *wave) queryImage(o *op) {
	for _, lane := range w.lanesOf(o) {
		var answer uint64
		if a := w.handle(o, lane); a.image != nil {
			answer = a.image.Query(o.Value.Detail.(string))
		}
		w.Set(o.Result, lane, answer)
	}
}

// coordinatesOf returns those of an access to an image, whatever their type.
func (w *wave) coordinatesOf(o *op, lane alu.Lane) (coordinates [3]float64) {
	for i := range coordinates {
		x := w.word(o, 2-i, lane)
		if coordinates[i] = float64(int32(x)); o.hasFloatCoordinates() {
			coordinates[i] = alu.Float.Decode(uint64(x))
		}
	}
	return coordinates
}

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

// words returns the last arguments of an op.
func (w *wave) words(slots []alu.Slot, lane alu.Lane) (words [4]uint32) {
	for i, slot := range slots {
		words[i] = alu.Column[uint32](w.Frame, slot)[lane&slot.Mask]
	}
	return words
}

// pixel returns the coordinates of an access to an image, which are its last arguments, as integers.
func (w *wave) pixel(o *op, lane alu.Lane) (at [3]int) {
	for i, word := range w.words(o.args[len(o.args)-len(at):], lane) {
		if i < len(at) {
			at[i] = int(int32(word))
		}
	}
	return at
}

func (w *wave) readImage(o *op) {
	if w.texels == nil {
		w.texels = make([]texel.Colour, w.execution.width)
	}
	floating := o.Value.Detail.(*ssa.Sampling).Coordinate == alu.Float
	for _, lane := range w.Lanes {
		a, sampler, allowed := w.imageOf(o, lane), texel.Sampler(w.Get(o.B, lane)), true
		switch {
		case a == nil:
			w.texels[lane] = texel.Colour{}
		case floating:
			at := w.words(o.args[2:], lane)
			w.texels[lane], allowed = a.image.Sample(sampler, [3]float32{math.Float32frombits(at[0]), math.Float32frombits(at[1]), math.Float32frombits(at[2])})
		default:
			w.texels[lane], allowed = a.image.Fetch(sampler, w.pixel(o, lane))
		}
		if !allowed {
			w.fault(o, lane, a, 0)
		}
	}
}

func (w *wave) texel(o *op) {
	results, channel := alu.Column[uint32](w.Frame, o.Result), o.Value.Bits&3
	for _, lane := range w.Lanes {
		results[lane] = w.texels[lane][channel]
	}
}

func (w *wave) writeImage(o *op) {
	for _, lane := range w.Lanes {
		a := w.imageOf(o, lane)
		if a == nil {
			continue
		}
		if offset, inside := a.image.Locate(w.pixel(o, lane)); inside && a.writable {
			a.image.Write(offset, w.words(o.args[1:5], lane))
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
	for i, x := range w.pixel(o, lane) {
		if coordinates[i] = float64(x); o.Value.Detail.(*ssa.Sampling).Coordinate == alu.Float {
			coordinates[i] = alu.Float.Decode(uint64(x))
		}
	}
	return coordinates
}

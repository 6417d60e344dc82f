package engine

import (
	"slices"

	"clscope/debugger/engine/alu"
	"clscope/debugger/engine/ssa"
)

// Reach is where some lanes of one access go, all in one region.
type Reach struct {
	Region *ssa.Region
	// Area numbers the regions of the dispatch from 0, with few gaps.
	Area int
	// Pointer points to the region's first byte.
	Pointer, Size uint64
	// Store and StoreOffset place a region of global or constant memory, as in a Target.
	Store       int
	StoreOffset uint64
	// Changes is false if nothing in the kernel writes this memory.
	Changes bool
	// Offsets holds that of each lane's component in the region.
	Lanes   []alu.Lane
	Offsets []uint64
}

// Reaches is a quicker Target for all the lanes of a Load, Store or Atomic that are in bounds. If the operation is not
// Varying, the first lane stands for all. The result is valid until the next call.
func (s *Step) Reaches() []Reach {
	w, o := s.wave, s.op
	lanes := w.Lanes[:len(w.lanesOf(o))]
	s.reaches, s.offsets = s.reaches[:0], slices.Grow(s.offsets[:0], len(lanes))[:len(lanes)]
	var win window
	w.open(&win, o, lanes[0])
	for offsets := s.offsets; len(lanes) > 0; {
		var count int
		switch o.access.Index {
		case alu.Int:
			count = offsetsIn[int32](w, &win, o, lanes, offsets)
		case alu.UInt:
			count = offsetsIn[uint32](w, &win, o, lanes, offsets)
		default:
			count = offsetsIn[uint64](w, &win, o, lanes, offsets)
		}
		if count == 0 {
			offset := w.offset(&win, o, lanes[0])
			if offset < win.limit {
				// The window has moved.
				continue
			}
			if count, offsets[0] = 1, offset+win.part; !win.fits(o, offset) {
				lanes = lanes[1:]
				continue
			}
		}
		a := win.area
		s.reaches = append(s.reaches, Reach{a.Region, win.index, a.origin, a.size, a.store, a.offset, a.changes, lanes[:count], offsets[:count]})
		lanes, offsets = lanes[count:], offsets[count:]
	}
	return s.reaches
}

// offsetsIn stops at the first lane that is outside the window, and returns how many came before it.
func offsetsIn[I index](w *wave, win *window, o *op, lanes []alu.Lane, offsets []uint64) int {
	indices, mask := alu.Column[I](w.Frame, o.A), uintptr(o.A.Mask)
	scale, bias, limit, part := win.scale, win.bias, win.limit, win.part
	offsets = offsets[:len(lanes)]
	for n, lane := range lanes {
		offset := uint64(indices[uintptr(lane)&mask])*scale + bias
		if offset >= limit {
			return n
		}
		offsets[n] = offset + part
	}
	return len(lanes)
}

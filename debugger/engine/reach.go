package engine

import (
	"slices"

	"clscope/debugger/engine/alu"
	"clscope/debugger/engine/ssa"
	"clscope/debugger/engine/texel"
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
	// Offsets holds that of each lane's component or pixel in the region, and Width is the size of one.
	Lanes   []alu.Lane
	Offsets []uint64
	Width   uint64
}

// Area describes a region as a Reach with no lanes, unless the region needs no memory.
func (e *Execution) Area(region *ssa.Region) (r Reach, exists bool) {
	if index, exists := e.indices[region]; exists {
		r.aim(e, index)
		return r, true
	}
	return r, false
}

func (r *Reach) aim(e *Execution, index int) {
	a := &e.areas[index]
	r.Region, r.Area, r.Pointer, r.Size, r.Store, r.StoreOffset, r.Changes = a.Region, index, a.origin, a.size, a.store, a.offset, a.changes
}

// addReach writes it in place, which is much quicker than a copy.
func (s *Step) addReach(index int, lanes []alu.Lane, offsets []uint64, width uint64) {
	count := len(s.reaches)
	s.reaches = slices.Grow(s.reaches, 1)[:count+1]
	r := &s.reaches[count]
	r.aim(s.wave.execution, index)
	r.Lanes, r.Offsets, r.Width = lanes, offsets, width
}

// IsAligned reports whether a Load, Store or Atomic has the alignment of its type whatever the data are.
func (e *Execution) IsAligned(v *ssa.Value) bool {
	access := v.Access()
	mask := uint64(max(access.Align, 1) - 1)
	if access.Region == nil {
		return mask == 0
	}
	return (access.LowBits|e.areas[e.indices[access.Region]].pointer)&mask == 0
}

// Reaches is a quicker Target for all the lanes of an access that are in bounds. If the operation is not Varying, the
// first lane stands for all. Of a filtered read of an image it gives the nearest pixel. The result is valid until the next call.
func (s *Step) Reaches() []Reach {
	w, o := s.wave, s.op
	lanes := w.Lanes[:len(w.lanesOf(o))]
	s.reaches, s.offsets = s.reaches[:0], slices.Grow(s.offsets[:0], len(lanes))[:len(lanes)]
	if o.access == nil {
		return s.pixels()
	}
	if len(lanes) == 1 && o.area >= 0 {
		v := &w.views[o.area]
		if offset, inside := w.offsetOf(o, v, w.indexOf(o, lanes[0]), v.sizes[alu.Truth(o.writes)&1]); inside {
			s.offsets[0] = offset + o.part
			s.addReach(v.index, lanes, s.offsets, uint64(o.size()))
			return s.reaches
		}
	}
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
		s.addReach(win.index, lanes[:count], offsets[:count], uint64(o.size()))
		lanes, offsets = lanes[count:], offsets[count:]
	}
	return s.reaches
}

func (s *Step) pixels() []Reach {
	w, o := s.wave, s.op
	floating, index, joins := o.hasFloatCoordinates(), -1, false
	for i, lane := range w.Lanes {
		if index < 0 || !o.A.Uniform() {
			index, joins = w.execution.areaOf(w.Get(o.A, lane)), false
		}
		image := w.execution.areas[index].image
		if image == nil {
			continue
		}
		x, y, z := w.pixel(o, lane)
		if floating {
			point := w.point(o, lane)
			x, y, z = image.Nearest(texel.Sampler(w.Get(o.B, lane)), &point)
		}
		offset, inside := image.Locate(x, y, z)
		if s.offsets[i] = uint64(offset); inside && joins {
			r := &s.reaches[len(s.reaches)-1]
			r.Lanes, r.Offsets = r.Lanes[:len(r.Lanes)+1], r.Offsets[:len(r.Offsets)+1]
		} else if inside {
			s.addReach(index, w.Lanes[i:i+1], s.offsets[i:i+1], uint64(len(image.Pixel(0))))
		}
		joins = inside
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

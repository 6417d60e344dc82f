package check

import (
	"math/bits"

	"clscope/debugger/engine"
	"clscope/debugger/engine/lower"
	"clscope/debugger/engine/ssa"
	"clscope/opencl/capture"
	"clscope/opencl/ir"
)

// maxUnwritten bounds the spans of an allocation. Past it all counts as written, which can hide a fault but not invent one.
const maxUnwritten = 4096

// fillWatch notes where a kernel writes memory that nothing had written, for later kernels' sake.
type fillWatch struct {
	dispatch *capture.Dispatch
	// filled has a bit for each byte of an allocation. It is nil for one that is not followed.
	filled []bitmap
}

// newFillWatch returns nil if there is nothing to follow.
func newFillWatch(k kernel, d *capture.Dispatch) *fillWatch {
	f, written := &fillWatch{d, make([]bitmap, len(d.Allocations))}, k.written(d)
	images, needed := map[int]bool{}, false
	for i, argument := range d.Arguments {
		if argument.Memory != nil && k.Parameters[i].Kind == lower.Image {
			images[argument.Memory.Allocation] = true
		}
	}
	for i, a := range d.Allocations {
		if written[i] && len(a.Unwritten) > 0 && !images[i] {
			f.filled[i], needed = make(bitmap, a.Size/64+2), true
		}
	}
	if !needed {
		return nil
	}
	return f
}

func (f *fillWatch) observer() engine.Observer {
	return engine.Observer{Ops: engine.Ops(ssa.Store, ssa.Atomic), Ignores: f.ignores, Before: f.before}
}

func (f *fillWatch) ignores(v *ssa.Value) bool {
	region := v.Access().Region
	return region != nil && region.Space != ir.GlobalSpace
}

func (f *fillWatch) before(s *engine.Step) bool {
	v := s.Value()
	if f.ignores(v) {
		return false
	}
	for _, r := range s.Reaches() {
		if r.Region.Space == ir.GlobalSpace && r.Store < len(f.filled) && f.filled[r.Store] != nil {
			s.Exclude()
			f.filled[r.Store].set(r.StoreOffset, r.Offsets, v.Args[2].Size)
		}
	}
	return false
}

// left returns what is still unwritten in each allocation that the kernel may write.
func (f *fillWatch) left() [][]capture.Span {
	left := make([][]capture.Span, len(f.filled))
	for i, filled := range f.filled {
		for _, span := range f.dispatch.Allocations[i].Unwritten {
			for at := span.Start; filled != nil && len(left[i]) <= maxUnwritten; {
				start := filled.next(at, span.End, ^uint64(0))
				if at = filled.next(start, span.End, 0); start == at {
					break
				}
				left[i] = append(left[i], capture.Span{Start: start, End: at})
			}
		}
		if len(left[i]) > maxUnwritten {
			left[i] = nil
		}
	}
	return left
}

// bitmap has a word to spare at its end.
type bitmap []uint64

func (b bitmap) set(base uint64, offsets []uint64, size uint8) {
	mask := uint64(1)<<size - 1
	for _, offset := range offsets {
		at := base + offset
		if b[at/64] |= mask << (at % 64); at%64+uint64(size) > 64 {
			b[at/64+1] |= mask >> (64 - at%64)
		}
	}
}

// next returns the first bit from at on that differs from those of skipped, or else end.
func (b bitmap) next(at, end, skipped uint64) uint64 {
	for ; at < end; at = at&^63 + 64 {
		if word := (b[at/64] ^ skipped) >> (at % 64); word != 0 {
			return min(at+uint64(bits.TrailingZeros64(word)), end)
		}
	}
	return end
}

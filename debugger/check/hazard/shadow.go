package hazard

import (
	"fmt"
	"math/bits"
	"slices"

	"clscope/debugger/engine"
	"clscope/debugger/engine/alu"
	"clscope/debugger/engine/ssa"
	"clscope/opencl/ir"
)

// shadow says which bits of some memory are undefined.
type shadow struct {
	bits []byte
	// origins is nil until an undefined value is stored. A byte with none has never been written.
	origins []uint32
	// undefined counts the bytes that have such bits.
	undefined int
	// current is false until the shadow is set up, for the wave's present groups if it is theirs.
	current bool
}

// shadowOf returns nil for memory that is all defined. A lane's part starts at base + lane/share*stride.
func (u *unset) shadowOf(v *wave, r *engine.Reach) (s *shadow, base, stride uint64, share int) {
	if space := r.Region.Space; space == ir.Private || space == ir.Local {
		if s, share = at(&v.shadows, r.Area), 1; space == ir.Local {
			share = v.volume
		}
		if !s.current {
			s.bits = slices.Grow(s.bits[:0], int(r.Size)*v.groups*v.volume/share)[:int(r.Size)*v.groups*v.volume/share]
			s.undefined, s.origins, s.current = len(s.bits), nil, true
			setBytes(s.bits)
		}
		return s, 0, r.Size, share
	}
	if r.Store >= len(u.stores) || !u.read[r.Store] {
		return nil, 0, 0, 1
	}
	if s = &u.stores[r.Store]; !s.current {
		allocation := u.dispatch.Allocations[r.Store]
		for _, span := range allocation.Unwritten {
			if s.bits == nil {
				s.bits = make([]byte, allocation.Size)
			}
			end := min(span.End, allocation.Size)
			part := s.bits[min(span.Start, end):end]
			s.undefined += len(part)
			setBytes(part)
		}
		s.current = true
	}
	return s, r.StoreOffset, 0, 1
}

func setBytes(bytes []byte) {
	if len(bytes) > 0 {
		bytes[0] = 0xff
		for done := 1; done < len(bytes); done *= 2 {
			copy(bytes[done:], bytes[:done])
		}
	}
}

// nonzeroBytes counts those of a word.
func nonzeroBytes(word uint64) int {
	const low7, top = 0x7f7f7f7f7f7f7f7f, 0x8080808080808080
	return bits.OnesCount64((word&low7 + low7 | word) & top)
}

func (u *unset) access(v *wave, r *engine.Reach) {
	value := v.Value()
	result, args := v.Slots()
	tainted := value.Op == ssa.Store && v.any(args[2])
	if tainted && r.Region.Space == ir.GlobalSpace {
		u.publish(v, r, args[2])
		tainted = false
	}
	s, base, stride, share := u.shadowOf(v, r)
	if s == nil || s.undefined == 0 && !tainted {
		return
	}
	size, overwrites := uint64(v.size()), value.Op == ssa.Store || value.Access().Combiner == ssa.Exchange
	if share > 1 && v.groups == 1 {
		share, stride = 1, 0
	}
	for i, lane := range r.Lanes {
		owner := uint64(lane)
		if share > 1 {
			owner = uint64(uint32(lane) / uint32(share))
		}
		address := base + r.Offsets[i] + owner*stride
		memory := s.bits[address : address+size]
		old := alu.Decode(memory)
		if old != 0 && value.Op != ssa.Store {
			overwrites = u.load(v, r, i, s.taintAt(address, old), result) || overwrites
		}
		if tainted {
			s.store(address, size, v.get(args[2], lane))
		} else if old != 0 && overwrites {
			s.undefined -= nonzeroBytes(old)
			alu.Encode(memory, 0)
		}
	}
}

func (s *shadow) taintAt(address, undefined uint64) taint {
	if s.origins == nil {
		return taint{bits: undefined}
	}
	return taint{undefined, s.origins[address+uint64(bits.TrailingZeros64(undefined)/8)]}
}

func (s *shadow) store(address, size uint64, t taint) {
	memory := s.bits[address : address+size]
	s.undefined += nonzeroBytes(t.bits) - nonzeroBytes(alu.Decode(memory))
	if alu.Encode(memory, t.bits); t.bits != 0 {
		if s.origins == nil {
			s.origins = make([]uint32, len(s.bits))
		}
		fill(s.origins[address:address+size], t.origin)
	}
}

// load taints a lane's result. It reports whether an atomic has instead been blamed for changing global memory.
func (u *unset) load(v *wave, r *engine.Reach, i int, t taint, result alu.Slot) bool {
	lane, access := r.Lanes[i], v.Value().Access()
	if t.origin == 0 {
		t.origin = u.originOf(v, lane, r.Region, lineOf(v.Site()), func() string {
			by := "nothing has"
			if r.Region.Space == ir.GlobalSpace || r.Region.Space == ir.ConstantSpace {
				by = "neither the host nor a kernel has"
			}
			return fmt.Sprintf("%s is read at %s, but %s written it", u.element(r.Region, r.Offsets[i]), otherPlace, by)
		})
	}
	if v.Value().Writes() && access.Combiner != ssa.Exchange && r.Region.Space == ir.GlobalSpace {
		u.blame(v, lane, t.origin, 1, func() string { return "is updated by an atomic function" })
		return true
	}
	v.set(result, lane, t)
	return false
}

// publish reports undefined values that reach global memory, unless they are the padding of what is copied whole.
func (u *unset) publish(v *wave, r *engine.Reach, slot alu.Slot) {
	access := v.Value().Access()
	for i, lane := range r.Lanes {
		t := v.get(slot, lane)
		if t.bits != 0 && access.Bulk {
			t.bits &= u.meaningful(r, r.Offsets[i], access.Async)
		}
		if t.bits != 0 {
			u.blame(v, lane, t.origin, v.weight(), func() string { return "is written to " + u.element(r.Region, r.Offsets[i]) })
		}
	}
}

// meaningful returns the bits from an offset that belong to members of the region's type. A struct that is copied to
// memory of another type has none that are known.
func (u *unset) meaningful(r *engine.Reach, offset uint64, async bool) (mask uint64) {
	_, t := u.execution.Describe(r.Region)
	if t.Size <= 0 || !async && t.Kind != ir.SourceStruct {
		return 0
	}
	for i := range uint64(8) {
		if inMember(t, int64(offset+i)%t.Size) {
			mask |= 0xff << (8 * i)
		}
	}
	return mask
}

// inMember is false in padding, and in a union, where it is not known which member counts.
func inMember(t *ir.SourceType, offset int64) bool {
	switch t = t.Underlying(); t.Kind {
	case ir.SourceStruct:
		return slices.ContainsFunc(t.Members, func(m ir.Member) bool {
			return offset >= m.Value && offset < m.Value+m.Type.Size && inMember(m.Type, offset-m.Value)
		})
	case ir.SourceArray, ir.SourceVector:
		return offset < t.Length*t.Element.Size && inMember(t.Element, offset%t.Element.Size)
	default:
		return t.Kind != ir.SourceUnion
	}
}

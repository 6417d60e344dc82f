package hazard

import (
	"bytes"
	"cmp"
	"fmt"
	"math/bits"
	"slices"
	"unsafe"

	"clscope/debugger/engine"
	"clscope/debugger/engine/alu"
	"clscope/debugger/engine/ssa"
	"clscope/opencl/capture"
	"clscope/opencl/ir"
)

// shadow says which bits of some memory are defined. Private and local memory have a part for each owner in the wave.
type shadow struct {
	defined []byte
	// origins is nil until an undefined value is stored. A byte with none has never been written.
	origins []uint32
	// undefined counts the bytes that are not wholly defined.
	undefined int
	// Each part has that size, and has not been written from the offset written on.
	size, written uint64
}

// shadowUnwritten gives a shadow to the allocations that have unwritten parts and may be read.
func (w *Watch) shadowUnwritten() {
	read := make([]bool, len(w.dispatch.Allocations))
	for _, op := range w.all {
		if view := w.viewOf(op.region); op.Op == ssa.Store || op.Op == ssa.ImageWrite || op.idle {
			continue
		} else if view != nil {
			read[view.Allocation] = true
		} else if op.region == nil && (op.Access() == nil || isShared(op.Access().Space)) {
			fill(read, true)
		}
	}
	w.shadows = make([]shadow, len(read))
	for i, allocation := range w.dispatch.Allocations {
		if !read[i] || len(allocation.Unwritten) == 0 {
			continue
		}
		s, done := &w.shadows[i], uint64(0)
		s.defined, s.undefined = make([]byte, allocation.Size), int(allocation.Size)
		for _, span := range append(slices.Clip(allocation.Unwritten), capture.Span{Start: allocation.Size, End: allocation.Size}) {
			if start := min(span.Start, allocation.Size); done < start {
				s.define(done, start-done)
			}
			done = max(done, span.End)
		}
	}
}

func (w *Watch) hasShadow(r *engine.Reach) bool {
	return w.checks.Uninitialized && (!isShared(r.Region.Space) || r.Store < len(w.shadows) && w.shadows[r.Store].defined != nil)
}

func (v *wave) startShadows() {
	for i := range v.own {
		if s := &v.own[i]; s.defined != nil {
			for start := uint64(0); s.written > 0 && start < uint64(len(s.defined)); start += s.size {
				if s.size <= 2*s.written+cacheLine {
					s.forget(0, uint64(len(s.defined)))
					break
				}
				s.forget(start, min(s.written, s.size))
			}
			s.undefined, s.written = len(s.defined), 0
		}
	}
}

const cacheLine = 64

func (v *wave) isAllDefined(area int) bool {
	return uint(area) < uint(len(v.own)) && v.own[area].undefined == 0 && v.own[area].defined != nil
}

// followBlock gives a part of a private variable the shadow of what is copied there.
func (v *wave) followBlock(op *operation) {
	area, _ := v.execution.Area(op.region)
	if !v.hasShadow(&area) {
		return
	}
	region, start := ssa.ConstantAddress(op.Args[2])
	var from *shadow
	if region != nil && region.Space == ir.Private {
		source, _ := v.execution.Area(region)
		at(&v.own, max(source.Area, area.Area))
		from = v.shadowOf(&source)
	}
	to, size, offset := v.shadowOf(&area), uint64(op.Access().Extent), v.Reaches()[0].Offsets[0]
	to.written = max(to.written, offset+size)
	for _, lane := range v.Lanes() {
		if address := uint64(lane)*to.size + offset; from != nil && from.undefined > 0 {
			v.copyShadow(to, from, address, uint64(lane)*from.size+uint64(start), size, lane, region)
		} else if to.undefined > 0 {
			to.define(address, size)
		}
	}
}

func (v *wave) copyShadow(to, from *shadow, address, source, size uint64, lane alu.Lane, region *ssa.Region) {
	whole := bytes.Count(from.defined[source:][:size], []byte{0xff})
	to.undefined += bytes.Count(to.defined[address:][:size], []byte{0xff}) - whole
	if copy(to.defined[address:][:size], from.defined[source:]); whole == int(size) {
		return
	}
	if to.origins == nil {
		to.origins = make([]uint32, len(to.defined))
	}
	origins := to.origins[address:][:size]
	if clear(origins); from.origins != nil {
		copy(origins, from.origins[source:])
	}
	copied := v.originOf(lane, region, lineOf(v.Site()), func() string {
		return fmt.Sprintf("%s is copied at %s, but not all of it has been written", v.nameOf(region), otherPlace)
	})
	for i, origin := range origins {
		origins[i] = cmp.Or(origin, copied)
	}
}

// declare makes a variable in memory undefined again.
func (v *wave) declare() {
	area, exists := v.execution.Area(v.Value().Detail.(*ssa.Region))
	if !exists || area.Area >= len(v.own) || v.own[area.Area].written == 0 {
		return
	}
	s := v.shadowOf(&area)
	length := min(s.written, s.size)
	for _, lane := range v.Lanes() {
		start := uint64(lane) * s.size
		s.undefined += bytes.Count(s.defined[start:][:length], []byte{0xff})
		s.forget(start, length)
	}
}

func (s *shadow) forget(address, size uint64) {
	if clear(s.defined[address:][:size]); s.origins != nil {
		clear(s.origins[address:][:size])
	}
}

func (s *shadow) define(address, size uint64) {
	part := s.defined[address:][:size]
	s.undefined -= len(part) - bytes.Count(part, []byte{0xff})
	part[0] = 0xff
	for done := 1; done < len(part); done *= 2 {
		copy(part[done:], part[:done])
	}
}

func (v *wave) shadowOf(r *engine.Reach) *shadow {
	if isShared(r.Region.Space) {
		if r.Changes {
			v.Exclude()
		}
		return &v.shadows[r.Store]
	}
	s, owners := at(&v.own, r.Area), v.groups
	if r.Region.Space == ir.Private {
		owners = len(v.groupOf)
	}
	if size := int(r.Size) * owners; len(s.defined) < size {
		*s = shadow{defined: make([]byte, size), undefined: size, size: r.Size}
	}
	return s
}

// placesIn returns where the lanes of a reach go in its shadow, less base.
func (v *wave) placesIn(s *shadow, r *engine.Reach) (places []uint64, base uint64) {
	if space := r.Region.Space; isShared(space) {
		return r.Offsets, r.StoreOffset
	} else if space == ir.Local && v.groups == 1 || len(v.groupOf) == 1 {
		return r.Offsets, 0
	}
	places = scratch(&v.addresses, len(r.Lanes))
	for i, lane := range r.Lanes {
		if r.Region.Space == ir.Local {
			lane = v.groupOf[lane]
		}
		places[i] = r.Offsets[i] + uint64(lane)*s.size
	}
	return places, 0
}

// followMemory carries taints between an access's slots and its memory. No undefined value is kept in global memory.
func (v *wave) followMemory(op *operation, r *engine.Reach, tainted bool) {
	result, args := v.Slots()
	if tainted = tainted && op.Op == ssa.Store; tainted && isShared(r.Region.Space) {
		v.publish(r, args[2])
		tainted = false
	}
	if !v.hasShadow(r) {
		return
	}
	s := v.shadowOf(r)
	if s.undefined == 0 && !tainted {
		return
	}
	places, base := v.placesIn(s, r)
	if op.Writes() && !isShared(r.Region.Space) {
		s.written = max(s.written, slices.Max(r.Offsets)+r.Width)
	}
	overwrites := op.Op == ssa.Store || op.Op == ssa.ImageWrite
	for i := 0; i < len(places); i++ {
		if tainted {
			s.store(base+places[i], r.Width, v.get(args[2], r.Lanes[i]))
			continue
		}
		if i += s.skip(places[i:], base, r.Width, overwrites); i == len(places) {
			break
		}
		address := base + places[i]
		if t := s.taintAt(address, r.Width); overwrites || t.bits != 0 && v.load(op, r, i, t, result) {
			s.define(address, r.Width)
		}
	}
}

// skip passes over the places that are defined, or makes them so, and returns how many that were.
func (s *shadow) skip(places []uint64, base, width uint64, overwrites bool) int {
	switch width {
	case 1:
		return skip[uint8](s, places, base, overwrites)
	case 2:
		return skip[uint16](s, places, base, overwrites)
	case 4:
		return skip[uint32](s, places, base, overwrites)
	case 8:
		return skip[uint64](s, places, base, overwrites)
	}
	return 0
}

func skip[T uint8 | uint16 | uint32 | uint64](s *shadow, places []uint64, base uint64, overwrites bool) int {
	defined, filled := s.defined[base:], 0
	for i, place := range places {
		word := (*T)(unsafe.Pointer(&defined[place]))
		if missing := ^*word; overwrites {
			*word, filled = ^T(0), filled+nonzeroBytes(uint64(missing))
		} else if missing != 0 {
			return i
		}
	}
	if overwrites {
		s.undefined -= filled
	}
	return len(places)
}

// nonzeroBytes counts those of a word.
func nonzeroBytes(word uint64) int {
	const low7, ones = 0x7f7f7f7f7f7f7f7f, 0x0101010101010101
	return int((word&low7 + low7 | word) >> 7 & ones * ones >> 56)
}

// taintAt takes the start of a pixel that is wider than a word for all of it.
func (s *shadow) taintAt(address, width uint64) (t taint) {
	size := uint8(1) << (bits.Len64(min(width, 8)) - 1)
	if t.bits = alu.Decode(s.defined[address:][:size]) ^ alu.UnsignedOf(size).Ones(); t.bits != 0 && s.origins != nil {
		t.origin = s.origins[address+uint64(bits.TrailingZeros64(t.bits)/8)]
	}
	return t
}

func (s *shadow) store(address, width uint64, t taint) {
	s.undefined += nonzeroBytes(t.bits) - nonzeroBytes(s.taintAt(address, width).bits)
	if alu.Encode(s.defined[address:][:width], ^t.bits); t.bits != 0 {
		if s.origins == nil {
			s.origins = make([]uint32, len(s.defined))
		}
		fill(s.origins[address:][:width], t.origin)
	}
}

// load taints a lane's result, and reports whether the access leaves the memory defined.
func (v *wave) load(op *operation, r *engine.Reach, i int, t taint, result alu.Slot) (defines bool) {
	lane := r.Lanes[i]
	if t.origin == 0 {
		t.origin = v.originOf(lane, r.Region, lineOf(v.Site()), func() string {
			by := "nothing has"
			if isShared(r.Region.Space) {
				by = "neither the host nor a kernel has"
			}
			return fmt.Sprintf("%s is read at %s, but %s written it", v.element(r.Region, r.Offsets[i]), otherPlace, by)
		})
	}
	exchanges := op.Op == ssa.Atomic && op.Access().Combiner == ssa.Exchange
	if op.Writes() && !exchanges && isShared(r.Region.Space) {
		v.blame(lane, t.origin, 1, func() string { return "is updated by an atomic function" })
		return true
	} else if op.Op == ssa.ImageRead {
		t.bits = 1
	}
	v.set(result, lane, t)
	return exchanges
}

// publish reports undefined values that reach global memory, unless they are the padding of what is copied whole.
func (v *wave) publish(r *engine.Reach, slot alu.Slot) {
	access := v.Value().Access()
	for i, lane := range r.Lanes {
		t := v.get(slot, lane)
		if t.bits != 0 && access.Bulk {
			t.bits &= v.meaningful(r, r.Offsets[i], access.Copy > 0)
		}
		if t.bits != 0 {
			v.blame(lane, t.origin, v.weight(), func() string { return "is written to " + v.element(r.Region, r.Offsets[i]) })
		}
	}
}

// meaningful returns the bits from an offset that belong to members of the region's type. A struct that is copied to
// memory of another type has none that are known.
func (w *Watch) meaningful(r *engine.Reach, offset uint64, async bool) (mask uint64) {
	_, t := w.execution.Describe(r.Region)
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

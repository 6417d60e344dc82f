package hazard

import (
	"math/bits"

	"clscope/debugger/engine"
	"clscope/debugger/engine/alu"
	"clscope/opencl/ir"
)

// races is a wave's part of the check. For all memory that the kernel writes, histories keep enough earlier accesses to
// find one that races with the next, if any does. So what is found does not depend on which of two came first.
type races struct {
	// local is by area.
	local []history
	sweep sweep
	// attempts are the lanes of a compare-and-exchange that is running, whose outcome decides their class.
	attempts []attempt
	// known spares a pair of operations that keep racing the making of a key.
	known map[racePair]*finding
	// The rest is scratch memory.
	ends       engine.Reach
	endLanes   [2]alu.Lane
	endOffsets [2]uint64
	addresses  []uint64
	copyStamps []record
}

type attempt struct {
	reach    engine.Reach
	lane     [1]alu.Lane
	offset   [1]uint64
	expected uint64
}

func (w *Watch) mayRace(r *engine.Reach) bool {
	sharers := w.dispatch.Range.Global
	if r.Region.Space == ir.Local {
		sharers = w.dispatch.Range.Local
	}
	return w.checks.Races && r.Changes && r.Region.Space != ir.Private && (sharers[0]|sharers[1]|sharers[2] > 1 || w.execution.Graph().Copies > 0)
}

// addressOf returns where a lane of that index goes, in its store or in its group's part of a local region.
func addressOf(r *engine.Reach, i int) uint64 {
	if r.Region.Space == ir.Local {
		return r.Offsets[i]
	}
	return r.StoreOffset + r.Offsets[i]
}

func (v *wave) checkRaces(op *operation, r *engine.Reach) {
	if r.Region.Space != ir.Local {
		v.Exclude()
	}
	switch lanes := v.Lanes(); {
	case v.sought != nil:
		v.passAccess(op, r, op.class)
	case v.exchanges && isExchange(op.Value):
		_, args := v.Slots()
		for i, lane := range r.Lanes {
			v.attempts = append(v.attempts, attempt{*r, [1]alu.Lane{lane}, [1]uint64{r.Offsets[i]}, v.Frame().Get(args[3], lane)})
		}
	case op.Varying || len(lanes) == 1:
		v.record(op, op.class, r)
	default:
		// The first and the last lane are as far apart as any.
		v.ends, v.endLanes, v.endOffsets = *r, [2]alu.Lane{lanes[0], lanes[len(lanes)-1]}, [2]uint64{r.Offsets[0], r.Offsets[0]}
		v.ends.Lanes, v.ends.Offsets = v.endLanes[:], v.endOffsets[:]
		v.record(op, op.class, &v.ends)
	}
}

// afterExchange records a compare-and-exchange that failed as a read.
func (v *wave) afterExchange(s *engine.Step) {
	for i := range v.attempts {
		result, _ := s.Slots()
		a, c := &v.attempts[i], atomicRead
		if s.Frame().Get(result, a.lane[0]) == a.expected {
			c = atomicWrite
		}
		a.reach.Lanes, a.reach.Offsets = a.lane[:], a.offset[:]
		v.record(v.byID[s.Value().ID], c, &a.reach)
	}
	v.attempts = v.attempts[:0]
}

// sweep is one operation's way through a history.
type sweep struct {
	*wave
	op      *operation
	class   class
	reach   *engine.Reach
	history *history
	memory  int
	// A lane's record is its stamp with kind added.
	stamps []record
	kind   record
	// places holds the address in the history for each lane of the reach, less base.
	places []uint64
	base   uint64
	// part is how far into the lanes' accesses the granules lie that are being visited.
	part   uint64
	values [2][16]byte
	// last is the race that was seen last.
	last struct {
		racePair
		*finding
	}
}

func (v *wave) record(op *operation, c class, r *engine.Reach) {
	s := &v.sweep
	s.wave, s.op, s.class, s.reach, s.memory, s.places = v, op, c, r, memoryOf(r.Region.Space), r.Offsets
	s.stamps, s.kind = v.stamps[s.memory], op.number<<v.numberShift|uint64(c)<<v.classShift
	if s.memory == globalMemory {
		s.history, s.base = at(&v.histories, r.Store), r.StoreOffset
	} else if s.history, s.base = at(&v.local, r.Area), 0; v.groups > 1 {
		s.places = scratch(&v.addresses, len(r.Lanes))
		for i, lane := range r.Lanes {
			s.places[i] = r.Offsets[i] + uint64(v.groupOf[lane])*((r.Size+15)&^15)
		}
	}
	if op.copy > 0 {
		s.stamps = scratch(&v.copyStamps, len(v.groupOf))
		for _, lane := range r.Lanes {
			s.stamps[lane] = v.identity(v.Group(lane), v.wholeGroup+uint64(op.copy)) | v.copied | v.stamps[s.memory][lane]&v.timeMask
		}
	}
	s.run()
	if v.signals && (op.acquires || op.releases) {
		v.signal(op, r)
	}
}

// scratch returns so many elements of memory that is used again.
func scratch[T any](memory *[]T, length int) []T {
	at(memory, length-1)
	return (*memory)[:length]
}

func (s *sweep) run() {
	width, sole := s.reach.Width, s.memory == globalMemory && s.kindBits >= 2
	for i := 0; i < len(s.places); {
		address := s.base + s.places[i]
		granuleBits := uint8(bits.TrailingZeros64(width | address))
		p := s.history.page(address, granuleBits, sole)
		if 1<<p.granuleBits == width {
			i = s.visit(p, 0, i, len(s.places))
			continue
		}
		for part := uint64(0); part < width; part += 1 << p.granuleBits {
			p = s.history.page(address+part, min(granuleBits, p.granuleBits), sole)
			s.visit(p, part, i, i+1)
		}
		i++
	}
}

// visit serves the lanes from one on, as far as they go to whole granules of a page. It returns the index of the next.
func (s *sweep) visit(p *page, part uint64, from, to int) int {
	base := s.base + part
	s.part = part
	// Less start, an address in the page is small, and has no bit of outside.
	start := (base+s.places[from])&^(1<<pageBits-1) - base
	outside := ^uint64(1<<pageBits-1) | (1<<p.granuleBits - 1)
	if p.met[s.class&3] = true; p.idle {
		for from < to && (s.places[from]-start)&outside == 0 {
			from++
		}
		return from
	}
	if p.sole != nil {
		from = s.claim(p, start, outside, from, to)
	}
	if p.sole == nil {
		from = s.compare(p, start, outside, from, to)
	}
	if p.resized && s.memory == globalMemory {
		s.allowance.charge(p)
	}
	return from
}

// claim serves a page that is not shared, and shares it if a lane makes that necessary.
func (s *sweep) claim(p *page, start, outside uint64, from, to int) int {
	lanes, stamps, cells := s.reach.Lanes[:to], s.stamps, p.sole
	itemShift, kindBits, granuleBits, kindMask := s.itemShift&63, uint(s.kindBits)&31, p.granuleBits&7, s.kindOf(^record(0))
	// Lanes mostly have the same kind, and find the same.
	var kind record
	var index, found, merged uint32
	for i, place := range s.places[from:to] {
		if place -= start; place&outside != 0 {
			return from + i
		}
		stamp := stamps[lanes[from+i]]
		if stamp&kindMask|s.kind != kind {
			kind = stamp&kindMask | s.kind
			index, found, merged = p.indexOf(kind, &s.layout), 0, 0
		}
		cell, item, own := &cells[place>>granuleBits], uint32(stamp>>itemShift)<<kindBits, index
		if old := *cell; old != 0 {
			if old ^= item; old>>kindBits != 0 {
				merged = 0
			} else if old != found {
				if found, merged = old, 0; s.subsume(p.kinds[old-1], kind) != 0 {
					merged = p.indexOf(s.subsume(p.kinds[old-1], kind), &s.layout)
				}
			}
			own = merged
		}
		if own == 0 {
			p.share(&s.layout)
			return from + i
		}
		*cell = item | own
	}
	return to
}

// compare serves a page that is shared.
func (s *sweep) compare(p *page, start, outside uint64, from, to int) int {
	latest, rivals := p.plane(&p.latest, s.class), p.rival[s.class&3]
	lanes, stamps, synced, against := s.reach.Lanes[:to], s.stamps, s.synced[s.memory&1], p.against[s.class&3]
	r := rivalry{1 << (s.itemShift & 63), 1 << (s.groupShift & 63), s.timeMask | s.copied, -uint64(s.memory)}
	granuleBits, kind := p.granuleBits&7, s.kind
	for i, place := range s.places[from:to] {
		if place -= start; place&outside != 0 {
			return from + i
		}
		lane, granule := lanes[from+i], place>>granuleBits
		own, since := stamps[lane]|kind, synced[lane]
		for _, plane := range against {
			if earlier := plane[granule]; r.concurrent(earlier, own, since) && s.conflict(earlier, own, from+i) {
				break
			}
		}
		if earlier := latest[granule]; r.concurrent(earlier, own, since) {
			if rivals == nil {
				rivals = p.plane(&p.rival, s.class)
				against = p.against[s.class&3]
			}
			if rival := &rivals[granule]; *rival&r.across == 0 || *rival^own < r.group {
				*rival = earlier
			}
		} else if earlier^own < r.item && (earlier^own)&r.time == 0 {
			own |= earlier & s.updated
		}
		latest[granule] = own
	}
	return to
}

// rivalry holds the units of a record's ids, and the mask of its time. across is all ones if other groups count.
type rivalry struct{ item, group, time, across uint64 }

// concurrent reports whether two accesses are of different work-items, with no barrier since the earlier.
func (r rivalry) concurrent(earlier, own record, since uint64) bool {
	if difference := earlier ^ own; difference < r.group {
		return earlier&r.time >= since && difference >= r.item
	}
	return earlier&r.across != 0
}

// isFlag reports whether a plain write is one that a volatile load waits for.
func isFlag(load, write *operation) bool {
	return load.polls && write.releases
}

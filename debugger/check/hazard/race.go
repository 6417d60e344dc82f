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

// races keeps, for all memory that the kernel writes, enough earlier accesses to find one that races with the next,
// if any does. So what it finds does not depend on which of two came first.
type races struct {
	*Watch
	// These lay a record out. wholeGroup is the local id that stands for the group, as in an asynchronous copy.
	groupShift, itemShift, operationShift uint
	timeMask, wholeGroup                  uint64
	byID                                  []*operation
	byNumber                              []*operation
	// signals is set if any operation acquires.
	signals bool
	// published holds the time before which accesses are, by the top of their records.
	published [memories]map[record]uint64
	stores    []history
	// known spares a pair of operations that keep racing the making of a key.
	known map[racePair]*finding
	// These are the memory of a uniform access.
	uniform    engine.Reach
	ends       [2]alu.Lane
	endOffsets [2]uint64
}

type racePair struct {
	earlier, later *operation
	region         *ssa.Region
}

func newRaces(w *Watch) (*races, error) {
	const minTimeBits = 12
	r := &races{Watch: w, published: [memories]map[record]uint64{{}, {}}, known: map[racePair]*finding{}}
	r.byID, r.byNumber = classify(w.execution.Graph())
	r.signals = slices.ContainsFunc(r.byNumber[1:], func(op *operation) bool { return op.acquires })
	_, groups := w.execution.Progress()
	local := w.dispatch.Range.Local
	groupBits, localBits, operationBits := bits.Len64(groups), bits.Len64(local[0]*local[1]*local[2]), bits.Len(uint(len(r.byNumber)))
	if groupBits+localBits+operationBits > 64-minTimeBits {
		return nil, &engine.Unsupported{Construct: "the race check on so many work-items"}
	}
	r.groupShift = uint(64 - groupBits)
	r.itemShift = r.groupShift - uint(localBits)
	r.operationShift = r.itemShift - uint(operationBits)
	r.timeMask, r.wholeGroup = 1<<r.operationShift-1, (1<<localBits-1)<<r.itemShift
	return r, nil
}

func (r *races) localOf(access record) uint64 { return access & r.wholeGroup >> r.itemShift }

func (r *races) operationOf(access record) *operation {
	return r.byNumber[access&(1<<r.itemShift-1)>>r.operationShift]
}

// exchange is one lane of a compare-and-exchange.
type exchange struct {
	reach    engine.Reach
	lane     [1]alu.Lane
	offset   [1]uint64
	expected uint64
}

func (r *races) access(v *wave, reach *engine.Reach) {
	if reach.Region.Space == ir.Private {
		return
	}
	op := r.byID[v.Value().ID]
	switch _, args := v.Slots(); {
	case op.Op == ssa.Atomic && op.Access().Combiner == ssa.CompareExchange:
		for i, lane := range reach.Lanes {
			v.exchanges = append(v.exchanges, exchange{*reach, [1]alu.Lane{lane}, [1]uint64{reach.Offsets[i]}, v.Frame().Get(args[3], lane)})
		}
	case op.Varying:
		r.record(v, op, op.class, reach)
	default:
		// The first and the last lane are as far apart as any.
		if lanes := v.Lanes(); len(lanes) > 1 {
			r.ends, r.endOffsets = [2]alu.Lane{lanes[0], lanes[len(lanes)-1]}, [2]uint64{reach.Offsets[0], reach.Offsets[0]}
			r.uniform = *reach
			r.uniform.Lanes, r.uniform.Offsets, reach = r.ends[:], r.endOffsets[:], &r.uniform
		}
		r.record(v, op, op.class, reach)
	}
}

// afterAtomic records a compare-and-exchange that failed as a read.
func (r *races) afterAtomic(v *wave) {
	result, _ := v.Slots()
	op := r.byID[v.Value().ID]
	for i := range v.exchanges {
		e, c := &v.exchanges[i], atomicRead
		if v.Frame().Get(result, e.lane[0]) == e.expected {
			c = atomicWrite
		}
		e.reach.Lanes, e.reach.Offsets = e.lane[:], e.offset[:]
		r.record(v, op, c, &e.reach)
	}
	v.exchanges = v.exchanges[:0]
}

// sweep is one operation's way through a history.
type sweep struct {
	*races
	wave  *wave
	op    *operation
	class class
	reach *engine.Reach
	*history
	memory int
	// A lane's address is base + its offset + stride times its group within the wave.
	base, stride uint64
	sizeBits     uint8
	// bottom is the low part of the records.
	bottom record
}

func (r *races) record(v *wave, op *operation, c class, reach *engine.Reach) {
	s := sweep{races: r, wave: v, op: op, class: c, reach: reach, memory: memoryOf(reach.Region.Space), bottom: op.number<<r.operationShift | v.now}
	if s.sizeBits = uint8(bits.TrailingZeros8(v.size())); op.Access().Async {
		s.bottom |= r.wholeGroup
	}
	if s.memory == localMemory {
		local := at(&v.local, reach.Area)
		s.history, s.stride = &local.history, (reach.Size+7)&^7
		local.size = max(local.size, s.stride*uint64(v.groups))
	} else {
		s.history, s.base = at(&r.stores, reach.Store), reach.StoreOffset
	}
	s.run()
	if r.signals && (op.acquires || op.releases) {
		r.signal(v, op, reach.Lanes)
	}
}

func (s *sweep) run() {
	var p *page
	identities, number, alignment := s.wave.identities, ^uint64(0), uint64(1)<<s.sizeBits-1
	firstGroup := s.wave.FirstGroup()
	for i, lane := range s.reach.Lanes {
		address := s.base + s.reach.Offsets[i] + (identities[lane]>>(s.groupShift&63)-firstGroup)*s.stride
		if address>>pageBits != number {
			number, p = address>>pageBits, s.page(address, s.sizeBits, s.class)
		}
		if p.granuleBits == s.sizeBits && address&alignment == 0 {
			s.touch(p, address, i)
			continue
		}
		granuleBits := min(p.granuleBits, uint8(bits.TrailingZeros64(address)))
		for end := address + alignment; address <= end; {
			part := s.page(address, granuleBits, s.class)
			s.touch(part, address, i)
			address += 1 << part.granuleBits
		}
	}
}

// touch checks and records one granule for the reach's lane of that index.
func (s *sweep) touch(p *page, address uint64, i int) {
	lane, granule := s.reach.Lanes[i], address%(1<<pageBits)>>(p.granuleBits&7)
	own, synced := s.wave.identities[lane]|s.bottom, s.wave.synced[s.memory&1][lane]
	item, group, timeMask := record(1)<<(s.itemShift&63), record(1)<<(s.groupShift&63), s.timeMask
	concurrent := func(earlier record) bool {
		return earlier != 0 && earlier^own >= item && (earlier^own >= group || earlier&timeMask >= synced)
	}
	latest := &p.latest[s.class&3][granule]
	for _, plane := range p.against[s.class&3] {
		if earlier := plane[granule]; concurrent(earlier) && !s.excused(earlier, *latest, i) {
			s.conflict(earlier, own, i)
			break
		}
	}
	if earlier := *latest; concurrent(earlier) {
		rivals := p.rival[s.class&3]
		if rivals == nil {
			rivals = p.add(&p.rival, s.class)
		}
		if rival := &rivals[granule]; *rival == 0 || *rival^own < group {
			*rival = earlier
		}
	}
	*latest = own
}

// excused reports whether accesses that no barrier of the group orders are nevertheless no race.
func (s *sweep) excused(earlier, latest record, i int) bool {
	other := s.operationOf(earlier)
	return s.class == plainWrite && other.class == plainWrite && s.storesTheSame(latest, i) ||
		s.op.polls && other.releases || other.polls && s.op.releases || s.ordered(s.wave, earlier, s.reach.Lanes[i], s.memory)
}

func (s *sweep) conflict(earlier, own record, i int) {
	pair := racePair{s.operationOf(earlier), s.op, s.reach.Region}
	f := s.known[pair]
	if f == nil {
		f = s.describe(earlier, own, i)
		s.known[pair] = f
	}
	// A vector counts once.
	if s.op.Access().Reports || f.Count == 0 {
		f.Count++
	}
}

// storesTheSame compares a lane's value with what memory holds, or will once the lanes before it have stored theirs.
func (s *sweep) storesTheSame(latest record, i int) bool {
	v, lanes, offsets := s.wave, s.reach.Lanes, s.reach.Offsets
	_, args := v.Slots()
	value := v.Frame().Get(args[2], lanes[i])
	if group := latest>>s.groupShift - v.FirstGroup(); group < uint64(v.groups) && s.operationOf(latest) == s.op {
		if j, found := slices.BinarySearch(lanes[:i], alu.Lane(group*uint64(v.volume)+s.localOf(latest))); found && offsets[j] == offsets[i] {
			return v.Frame().Get(args[2], lanes[j]) == value
		}
	}
	return alu.Decode(v.Memory(s.reach.Pointer+offsets[i], lanes[i])[:args[2].Size]) == value
}

// describe places a race at its write, or of two writes at the later line, whichever happened first.
func (s *sweep) describe(earlier, own record, i int) *finding {
	first, second := own, earlier
	a, b := s.op, s.operationOf(earlier)
	if a.Writes() != b.Writes() && b.Writes() || a.Writes() == b.Writes() && lineOf(b.Site).number > lineOf(a.Site).number {
		first, second, a, b = second, first, b, a
	}
	key := findingKey{Race, s.nameOf(s.reach.Region), lineOf(a.Site), lineOf(b.Site)}
	// Of x[i] += 1 on two lines, each line's write races with the other's read.
	if reversed := (findingKey{Race, key.subject, key.other, key.at}); s.findings[reversed] != nil {
		key = reversed
	}
	return s.report(key, 0, func(f *finding) {
		other := key.other.by(s.workItem(second))
		f.Place, f.Other, f.region = key.at.by(s.workItem(first)), &other, s.reach.Region
		f.Message = fmt.Sprintf("data race on %s: this %s and the %s at %s by %s; %s",
			s.element(s.reach.Region, s.reach.Offsets[i]), a.verb(), b.verb(), otherPlace, spell(other.WorkItem), s.reason(earlier, own))
	})
}

func (op *operation) verb() string {
	switch {
	case op.Access().Async:
		return "asynchronous " + op.class.String()
	case op.Op == ssa.Load:
		return plainRead.String()
	}
	return op.class.String()
}

func (r *races) workItem(access record) engine.WorkItem {
	local := r.localOf(access)
	if access&r.wholeGroup == r.wholeGroup {
		local = 0
	}
	return r.execution.WorkItem(access>>r.groupShift, local)
}

func (s *sweep) reason(earlier, own record) string {
	switch {
	case (earlier^own)>>s.groupShift != 0:
		return "they are in different work-groups, which no barrier can order"
	case earlier&s.wholeGroup == s.wholeGroup:
		return "no wait_group_events lies between them"
	}
	return fmt.Sprintf("no barrier with %s lies between them", [memories]string{"CLK_LOCAL_MEM_FENCE", "CLK_GLOBAL_MEM_FENCE"}[s.memory])
}

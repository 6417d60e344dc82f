package hazard

import (
	"bytes"
	"fmt"
	"slices"

	"clscope/debugger/engine/alu"
	"clscope/debugger/engine/ssa"
)

type racePair struct {
	earlier, later *operation
	region         *ssa.Region
}

// conflict reports a race between accesses that no barrier of the group orders, unless something else excuses them.
// The later is that of the reach's lane of that index.
func (s *sweep) conflict(earlier, own record, i int) bool {
	lane, other := s.reach.Lanes[i], s.operationIn(earlier)
	if s.memory == localMemory && s.hasDiverged(lane) || s.ordered(earlier, lane, s.memory) || isFlag(s.op, other) || isFlag(other, s.op) ||
		s.class == plainWrite && s.classIn(earlier) == plainWrite && earlier&s.updated == 0 && s.storesTheSame(earlier, i) {
		return false
	}
	if pair := (racePair{other, s.op, s.reach.Region}); pair != s.last.racePair {
		if s.known[pair] == nil {
			if s.known == nil {
				s.known = map[racePair]*finding{}
			}
			s.known[pair] = s.describe(earlier, own, i)
		}
		s.last.racePair, s.last.finding = pair, s.known[pair]
	}
	s.last.Count = max(s.last.Count+uint64(alu.Truth(s.op.counts)), 1)
	return true
}

// storesTheSame compares a lane's value with that of the earlier record, which is in memory unless it is yet to be stored.
func (s *sweep) storesTheSame(earlier record, i int) bool {
	r := s.reach
	value := s.Stored(r.Lanes[i], &s.values[0])
	if j := s.indexOf(earlier, i); j >= 0 {
		return bytes.Equal(s.Stored(r.Lanes[j], &s.values[1]), value)
	}
	return bytes.HasPrefix(s.Memory(r.Pointer+r.Offsets[i], r.Lanes[i]), value)
}

// indexOf returns that of the lane before the given one which has just made a record, or else -1.
func (s *sweep) indexOf(earlier record, i int) int {
	group := s.groupIn(earlier) - s.FirstGroup()
	if group >= uint64(s.groups) || s.operationIn(earlier).number != s.op.number {
		return -1
	} else if s.op.copy > 0 {
		// A copy's record does not tell its lane.
		return slices.Index(s.places[:i], s.places[i])
	}
	j, found := slices.BinarySearch(s.reach.Lanes[:i], alu.Lane(group*uint64(s.volume)+s.localIn(earlier)))
	if !found || s.places[j] != s.places[i] {
		return -1
	}
	return j
}

// describe places a race at its write, or of two writes at the later line, whichever happened first.
func (s *sweep) describe(earlier, own record, i int) *finding {
	first, second := own, earlier
	a, b := s.op, s.operationIn(earlier)
	var between gap
	if s.groupIn(earlier) == s.groupIn(own) && lineOf(a.Site) != lineOf(b.Site) && (earlier|own)&s.copied == 0 {
		between = gap{s.memory, b.number, a.number}
	}
	if a.Writes() != b.Writes() && b.Writes() || a.Writes() == b.Writes() && lineOf(b.Site).number > lineOf(a.Site).number {
		first, second, a, b = second, first, b, a
	}
	region, offset, address := s.reach.Region, s.reach.Offsets[i], addressOf(s.reach, i)+s.part
	if view := s.viewOf(a.region); view != nil && a.region != region && address-view.Offset < view.Size {
		// The write knows the buffer by another name.
		region, offset = a.region, address-view.Offset
	}
	key := findingKey{Race, region, lineOf(a.Site), lineOf(b.Site)}
	return s.report(key, s.reach.Lanes[i], 0, func(f *finding) {
		f.Place, f.Other, f.gap = key.at.by(s.workItemIn(first)), new(key.other.by(s.workItemIn(second))), between
		f.copying = (earlier|own)&s.copied != 0
		f.instant = instant{Kind: Race, Address: address, Time: first & s.timeMask, Writes: a.Writes()}
		f.Message = fmt.Sprintf("data race on %s: this %s and the %s at %s by %s; %s",
			s.element(region, offset), a.verb(), b.verb(), otherPlace, spell(f.Other.WorkItem), s.reason(earlier, own))
	})
}

func (s *sweep) reason(earlier, own record) string {
	switch {
	case s.groupIn(earlier) != s.groupIn(own):
		return "they are in different work-groups, which no barrier can order"
	case earlier&s.copied != 0:
		return "no wait_group_events lies between them"
	}
	return fmt.Sprintf("no barrier with %s lies between them", [memories]string{"CLK_LOCAL_MEM_FENCE", "CLK_GLOBAL_MEM_FENCE"}[s.memory])
}

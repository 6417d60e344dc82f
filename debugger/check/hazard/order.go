package hazard

import (
	"math"
	"slices"

	"clscope/debugger/engine"
	"clscope/debugger/engine/alu"
	"clscope/debugger/engine/ssa"
	"clscope/opencl/ir"
)

// Two work-items' accesses are ordered by a barrier between them that has the flag of their memory. Else they are if the
// first is published and the second's work-item has acquired. An access is published by a fence and then an atomic
// write, of its own work-item or after a barrier of another in its group. To acquire is to use the result of an atomic,
// or to pass a barrier with one that has. Which atomic variable is used is not compared, so this errs towards silence.

// The memories that fences order.
const (
	localMemory = iota
	globalMemory
	memories
)

func memoryOf(space ir.Space) int { return int(alu.Truth(space != ir.Local)) }

// clocks holds each lane's time in each memory. A fence moves its own on, and a barrier moves all to beyond the latest.
// So the time of an access does not depend on how the engine takes turns.
type clocks struct {
	// stamps are the lanes' records without an operation.
	stamps [memories][]record
	// synced and nearSynced hold the times of the last barrier of a lane's group and of its sub-group.
	synced, nearSynced [memories][]uint64
	// Within its group, what a lane did before the times in released is published.
	released [memories][]uint64
	// acquired is by the memory of the atomic, since one in local memory tells nothing of other groups.
	acquired [memories][]bool
}

func (v *wave) startClocks() {
	lanes := len(v.groupOf)
	stamps := v.stamps[localMemory][:0]
	for group := range uint64(v.groups) {
		for local := range uint64(v.volume) {
			stamps = append(stamps, v.identity(v.FirstGroup()+group, local))
		}
	}
	v.stamps = [memories][]record{stamps, append(v.stamps[globalMemory][:0], stamps...)}
	for m := range memories {
		if v.synced[m] = cleared(v.synced[m], lanes); v.uneven {
			v.nearSynced[m] = cleared(v.nearSynced[m], lanes)
		}
		if v.signals {
			v.released[m], v.acquired[m] = cleared(v.released[m], lanes), cleared(v.acquired[m], lanes)
		}
	}
}

func (v *wave) timesOf(lane alu.Lane) (times [memories]uint64) {
	for m := 0; m < memories && v.checks.Races; m++ {
		times[m] = v.after(v.stamps[m][lane]&v.timeMask - 1)
	}
	return times
}

// after returns the next time. At the end of time it is beyond all records, so accesses are then taken to be ordered.
func (l *layout) after(time uint64) uint64 {
	if time++; time >= l.timeMask {
		return l.timeMask + 1
	}
	return time
}

// synchronise follows a barrier or a fence. A barrier that only some reach counts for all, since it is a fault already.
func (v *wave) synchronise() {
	_, args := v.Slots()
	frame, flags := v.Frame(), args[0]
	meeting, isBarrier := v.Value().Detail.(ssa.Meeting)
	switch {
	case !isBarrier:
		for _, lane := range v.Lanes() {
			v.tick(frame.Get(flags, lane), int(lane), int(lane)+1, nil)
		}
	case meeting.Purpose == ssa.AwaitCopies:
		v.parts(ssa.WorkGroup, func(_ []alu.Lane, first, end int) { v.tick(ssa.LocalFence|ssa.GlobalFence, first, end, nil) })
	case !v.uneven && !v.signals && v.allAreActive() && flags.Uniform():
		v.tickEvenly(frame.Get(flags, 0))
	default:
		synced := [...]*[memories][]uint64{ssa.WorkGroup: &v.synced, ssa.SubGroup: &v.nearSynced}[meeting.Scope]
		v.parts(meeting.Scope, func(lanes []alu.Lane, first, end int) {
			v.tick(frame.Get(flags, lanes[0]), first, end, synced)
			for _, acquired := range v.acquired {
				if v.signals && slices.Contains(acquired[first:end], true) {
					fill(acquired[first:end], true)
				}
			}
		})
	}
}

// tick moves some lanes' clocks on together. If they meet at a barrier, it notes the time in synced.
func (v *wave) tick(flags uint64, first, end int, synced *[memories][]uint64) {
	for m, mask := 0, v.timeMask; m < memories; m++ {
		if flags>>m&1 == 0 {
			continue
		}
		var latest uint64
		stamps := v.stamps[m][first:end]
		for _, stamp := range stamps {
			latest = max(latest, stamp&mask)
		}
		now := v.after(latest)
		for i, stamp := range stamps {
			stamps[i] = stamp&^mask | min(now, mask)
		}
		if synced != nil {
			fill(synced[m][first:end], now)
		}
	}
}

// tickEvenly is for a barrier of all groups, in each of which all have the same time.
func (v *wave) tickEvenly(flags uint64) {
	for m, l := 0, v.layout; m < memories; m++ {
		if flags>>m&1 == 0 {
			continue
		}
		stamps, synced := v.stamps[m], v.synced[m][:len(v.stamps[m])]
		for lane, stamp := range stamps {
			now := l.after(stamp & l.timeMask)
			stamps[lane], synced[lane] = stamp&^l.timeMask|min(now, l.timeMask), now
		}
	}
}

// publications holds the times before which accesses to global memory are published to other groups, by the top of
// their records. One page serves many work-items.
type publications map[uint64]*[1 << publicationBits]uint32

const publicationBits = 10

func (p publications) get(item uint64) uint64 {
	if page := p[item>>publicationBits]; page != nil {
		return uint64(page[item%(1<<publicationBits)])
	}
	return 0
}

func (p publications) set(item, time uint64) {
	page := p[item>>publicationBits]
	if page == nil {
		page = new([1 << publicationBits]uint32)
		p[item>>publicationBits] = page
	}
	page[item%(1<<publicationBits)] = uint32(min(time, math.MaxUint32))
}

// signal follows an operation through which work-items may tell each other something.
func (v *wave) signal(op *operation, r *engine.Reach) {
	through, group := memoryOf(r.Region.Space), -1
	for _, lane := range r.Lanes {
		if op.acquires {
			v.acquired[through][lane] = true
		}
		if !op.releases {
			continue
		}
		own, synced := v.timesOf(lane), v.synced[globalMemory][lane]
		v.released[localMemory][lane], v.released[globalMemory][lane] = own[localMemory], own[globalMemory]
		if through == globalMemory && own[globalMemory] > synced {
			v.published.set(v.stamps[globalMemory][lane]>>v.itemShift, own[globalMemory])
		}
		if through == globalMemory && synced > 0 && group != int(v.groupOf[lane]) {
			group = int(v.groupOf[lane])
			v.published.set(v.identity(v.Group(lane), v.wholeGroup)>>v.itemShift, synced)
		}
	}
}

// ordered looks for what else than a barrier of the group may put an earlier access before a lane's.
func (v *wave) ordered(earlier record, lane alu.Lane, m int) bool {
	time, group, local := earlier&v.timeMask, v.groupIn(earlier), v.localIn(earlier)
	if group != v.Group(lane) {
		return v.signals && v.acquired[globalMemory][lane] &&
			time < max(v.published.get(earlier>>v.itemShift), v.published.get(v.identity(group, v.wholeGroup)>>v.itemShift))
	}
	if local > v.wholeGroup {
		return time < at(&v.byGroup[v.groupOf[lane]].copies, int(local-v.wholeGroup)).awaited[m]
	}
	first, size := uint64(v.groupOf[lane])*uint64(v.volume), uint64(v.execution.SubGroupSize())
	return v.uneven && local/size == (uint64(lane)-first)/size && time < v.nearSynced[m][lane] ||
		v.signals && (v.acquired[localMemory][lane] || v.acquired[globalMemory][lane]) && time < v.released[m][first+local]
}

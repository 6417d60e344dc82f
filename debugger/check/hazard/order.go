package hazard

import (
	"clscope/debugger/engine/alu"
	"clscope/debugger/engine/ssa"
	"clscope/opencl/ir"
)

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
	// released and acquired are by lane.
	released      []release
	acquired      []variables
	localMessages messages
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
	}
	if v.signals {
		v.released, v.acquired, v.localMessages = cleared(v.released, lanes), cleared(v.acquired, lanes), messages{}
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
			if v.tick(frame.Get(flags, lanes[0]), first, end, synced); v.signals {
				shareAcquired(v.acquired[first:end])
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

// ordered looks for what else than a barrier of the group may put an earlier access before a lane's.
func (v *wave) ordered(earlier record, lane alu.Lane, m int) bool {
	if time, local := earlier&v.timeMask, v.localIn(earlier); v.groupIn(earlier) == v.Group(lane) {
		if local > v.wholeGroup {
			return time < at(&v.byGroup[v.groupOf[lane]].copies, int(local-v.wholeGroup)).awaited[m]
		}
		first, size := uint64(v.groupOf[lane])*uint64(v.volume), uint64(v.execution.SubGroupSize())
		if v.uneven && local/size == (uint64(lane)-first)/size && time < v.nearSynced[m][lane] {
			return true
		}
	}
	return v.signals && v.signalled(earlier, lane, m)
}

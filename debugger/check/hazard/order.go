package hazard

import (
	"slices"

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

// clocks is the time in one wave. It moves on at every barrier and fence, and an access is before what has a later time.
type clocks struct {
	now uint64
	// identities holds the top of each lane's records.
	identities []record
	// synced, nearSynced and fenced hold for each lane the time of its group's last barrier, of its sub-group's, and of
	// its own last fence or barrier.
	synced, nearSynced, fenced [memories][]uint64
	// awaited holds for each lane the time of the last wait for asynchronous copies.
	awaited  []uint64
	acquired []bool
	// local holds the history of each area of local memory, and the bytes of it that are in use.
	local []localHistory
	// exchanges are the lanes of a compare-and-exchange that is running, whose outcome decides their class.
	exchanges []exchange
}

type localHistory struct {
	history
	size uint64
}

func (r *races) start(v *wave) {
	lanes := v.groups * v.volume
	v.now, v.awaited, v.acquired, v.identities = 0, cleared(v.awaited, lanes), cleared(v.acquired, lanes), v.identities[:0]
	for m := range memories {
		v.synced[m], v.nearSynced[m], v.fenced[m] = cleared(v.synced[m], lanes), cleared(v.nearSynced[m], lanes), cleared(v.fenced[m], lanes)
	}
	for group := range uint64(v.groups) {
		for local := range uint64(v.volume) {
			v.identities = append(v.identities, (v.FirstGroup()+group)<<r.groupShift|local<<r.itemShift)
		}
	}
	for i := range v.local {
		v.local[i].forget(v.local[i].size)
	}
}

// synchronise follows a barrier or a fence. A barrier that only some reach counts for all, since it is a fault already.
func (r *races) synchronise(v *wave) {
	// At the end of time, accesses are taken to be ordered.
	v.now = min(v.now+1, r.timeMask)
	now := v.now + uint64(alu.Truth(v.now == r.timeMask))
	_, args := v.Slots()
	meeting, isBarrier := v.Value().Detail.(ssa.Meeting)
	span, times := 1, &v.fenced
	if isBarrier && meeting.Scope == ssa.SubGroup {
		span, times = r.execution.SubGroupSize(), &v.nearSynced
	} else if isBarrier {
		span, times = v.volume, &v.synced
	}
	for lanes := v.Lanes(); len(lanes) > 0; {
		group := int(lanes[0]) / v.volume * v.volume
		first := group + (int(lanes[0])-group)/span*span
		end := min(first+span, group+v.volume)
		for m := range memories {
			if v.Frame().Get(args[0], lanes[0])>>m&1 != 0 {
				fill(times[m][first:end], now)
			}
		}
		if meeting.Purpose == ssa.AwaitCopies {
			fill(v.awaited[first:end], now)
		}
		if r.signals && slices.Contains(v.acquired[first:end], true) {
			fill(v.acquired[first:end], true)
		}
		count, _ := slices.BinarySearch(lanes, alu.Lane(end))
		lanes = lanes[count:]
	}
}

func fill[T any](list []T, value T) {
	for i := range list {
		list[i] = value
	}
}

// signal follows an operation through which work-items may tell each other something.
func (r *races) signal(v *wave, op *operation, lanes []alu.Lane) {
	for i, lane := range lanes {
		v.acquired[lane] = v.acquired[lane] || op.acquires
		newGroup := i == 0 || (v.identities[lane]^v.identities[lanes[i-1]])>>r.groupShift != 0
		for m := 0; m < memories && op.releases; m++ {
			group, own := v.synced[m][lane], max(v.fenced[m][lane], v.nearSynced[m][lane])
			if group > 0 && newGroup {
				r.published[m][v.identities[lane]|r.wholeGroup] = group
			}
			if own > group {
				r.published[m][v.identities[lane]] = own
			}
		}
	}
}

// ordered looks for what else than a barrier of the group may put an earlier access before a lane's.
func (r *races) ordered(v *wave, earlier record, lane alu.Lane, m int) bool {
	time, identity := earlier&r.timeMask, earlier>>r.itemShift<<r.itemShift
	if (earlier^v.identities[lane])>>r.groupShift == 0 {
		_, own := v.item(lane)
		local, size := r.localOf(earlier), uint64(r.execution.SubGroupSize())
		if identity&r.wholeGroup == r.wholeGroup && time < v.awaited[lane] || local/size == own/size && time < v.nearSynced[m][lane] {
			return true
		}
	}
	return v.acquired[lane] && time < max(r.published[m][identity], r.published[m][identity|r.wholeGroup])
}

// operation is what the race check knows of a Load, Store or Atomic.
type operation struct {
	*ssa.Value
	number             uint64
	class              class
	acquires, releases bool
	// polls is set for a volatile load that a loop waits on.
	polls bool
}

// classify numbers the accesses from 1.
func classify(g *ssa.Graph) (byID []*operation, byNumber []*operation) {
	byID, byNumber = make([]*operation, g.Values), []*operation{nil}
	used, guesses := map[*ssa.Value]bool{}, map[*ssa.Value]bool{}
	for _, b := range g.Blocks {
		used[b.Control] = true
		for _, v := range slices.Concat(b.Phis, b.Values) {
			for _, arg := range v.Args {
				if arg.Op == ssa.Atomic {
					used[arg] = true
				}
			}
			if v.Op == ssa.Atomic && v.Access().Combiner == ssa.CompareExchange {
				markGuess(v.Args[3], guesses)
			}
			if v.Access() != nil {
				byID[v.ID] = &operation{Value: v, number: uint64(len(byNumber))}
				byNumber = append(byNumber, byID[v.ID])
			}
		}
	}
	for _, op := range byNumber[1:] {
		op.polls = op.Op == ssa.Load && op.Access().Volatile && waits(op.Block.Loop)
		if op.Writes() {
			op.class = plainWrite
		}
		if op.Op == ssa.Atomic || op.polls || guesses[op.Value] {
			op.class |= atomicRead
		}
		op.acquires = used[op.Value] && op.Op == ssa.Atomic || op.polls
		op.releases = op.class == atomicWrite || op.class == plainWrite && op.Access().Volatile && g.Waits
	}
	return byID, byNumber
}

func waits(l *ssa.Loop) bool { return l != nil && (l.Waits || waits(l.Parent)) }

// markGuess marks the loads that give a compare-and-exchange what to expect. It finds out if they were stale.
func markGuess(v *ssa.Value, guesses map[*ssa.Value]bool) {
	if guesses[v] {
		return
	}
	if guesses[v] = true; v.Op == ssa.Phi || v.Is(alu.Copy) {
		for _, arg := range v.Args {
			markGuess(arg, guesses)
		}
	}
}

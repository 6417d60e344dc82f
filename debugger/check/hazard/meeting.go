package hazard

import (
	"fmt"
	"slices"

	"clscope/debugger/engine"
	"clscope/debugger/engine/alu"
	"clscope/debugger/engine/ssa"
)

// meetings is how far the groups of a wave have got with their barriers and asynchronous copies.
type meetings struct {
	byGroup []meeting
	// unsettled is set once any of them has had something to keep.
	unsettled bool
	ended     bool
}

type meeting struct {
	// parties holds the barriers that only some have reached: the group's, and then each sub-group's.
	parties []party
	// copies are by their numbers.
	copies []asyncCopy
	// failed is set after a finding, from which later ones would only follow.
	failed bool
}

// party is some lanes, of which so many have arrived at a barrier.
type party struct {
	barrier       *ssa.Value
	size, arrived int
	example       alu.Lane
}

// asyncCopy stands for all that one call in the code has started.
type asyncCopy struct {
	// pending is nil once they have been waited for, which was at those times.
	pending *ssa.Value
	event   uint64
	awaited [memories]uint64
}

func (v *wave) startMeetings() {
	if v.ended = false; v.unsettled || len(v.byGroup) != v.groups {
		v.byGroup, v.unsettled = cleared(v.byGroup, v.groups), false
	}
}

// parts yields the active lanes of each group or sub-group, with the first lane that it has and the one after its last.
func (v *wave) parts(scope ssa.Scope, do func(lanes []alu.Lane, first, end int)) {
	for lanes := v.Lanes(); len(lanes) > 0; {
		first := int(v.groupOf[lanes[0]]) * v.volume
		end := first + v.volume
		if size := v.execution.SubGroupSize(); scope == ssa.SubGroup {
			first += (int(lanes[0]) - first) / size * size
			end = min(end, first+size)
		}
		count := min(end-first, len(lanes))
		if int(lanes[count-1]) >= end {
			count, _ = slices.BinarySearch(lanes[:count], alu.Lane(end))
		}
		do(lanes[:count], first, end)
		lanes = lanes[count:]
	}
}

// hasDiverged reports whether a lane's group has, after which its local memory is in no state to be judged.
func (v *wave) hasDiverged(lane alu.Lane) bool {
	return v.checks.Barriers && v.byGroup[v.groupOf[lane]].failed
}

func (v *wave) allAreActive() bool { return len(v.Lanes()) == len(v.groupOf) }

func (v *wave) meet() {
	purpose := v.Value().Detail.(ssa.Meeting)
	_, args := v.Slots()
	copies := purpose.Purpose == ssa.StartCopy || purpose.Purpose == ssa.AwaitCopies
	if !copies && !v.unsettled && v.allAreActive() && args[0].Uniform() {
		return
	}
	v.unsettled = true
	v.parts(purpose.Scope, func(lanes []alu.Lane, first, end int) {
		m, index := &v.byGroup[v.groupOf[first]], 0
		if purpose.Scope == ssa.SubGroup {
			index = 1 + first%v.volume/v.execution.SubGroupSize()
		}
		if len(lanes) < end-first || index < len(m.parties) {
			v.gather(m, at(&m.parties, index), lanes, end-first)
		}
		if v.checkAgreement(m, lanes); copies {
			v.noteEvent(m, purpose.Copy, args[len(args)-1], lanes[0])
		}
	})
}

func (v *wave) gather(m *meeting, p *party, lanes []alu.Lane, size int) {
	if p.barrier != v.Value() {
		v.abandon(m, p)
		*p = party{barrier: v.Value(), size: size, example: lanes[0]}
	}
	// Only where lanes spin or jump into loops can the others still come.
	if p.arrived += len(lanes); p.arrived == size {
		*p = party{}
	} else if graph := v.execution.Graph(); !graph.Waits && !graph.Loose {
		v.abandon(m, p)
	}
}

// noteEvent follows the start of the copy with that number, or else a wait.
func (v *wave) noteEvent(m *meeting, number int, slot alu.Slot, lane alu.Lane) {
	event, known := v.Frame().Get(slot, lane), false
	if number > 0 {
		c := at(&m.copies, number)
		c.pending, c.event = v.Value(), event
		return
	}
	// With an event that is undefined, which has been reported, any copy may be meant.
	undefined := v.get(slot, lane).bits != 0
	for i := range m.copies {
		if c := &m.copies[i]; c.event != 0 && (c.event == event || undefined) {
			c.pending, c.awaited, known = nil, v.timesOf(lane), true
		}
	}
	if !known && !undefined && (event == 0 || event > uint64(v.execution.Graph().Copies)) {
		v.fail(m, v.Value(), lane, "%s is given an event that no asynchronous copy has returned")
	}
}

// fail takes a message with a place for the function's name.
func (v *wave) fail(m *meeting, barrier *ssa.Value, lane alu.Lane, message string) {
	if at := lineOf(barrier.Site); !m.failed && v.checks.Barriers {
		v.report(findingKey{kind: BarrierDivergence, at: at}, lane, 1, func(f *finding) {
			f.Place, f.Message = at.by(v.WorkItem(lane)), fmt.Sprintf(message, barrier.Detail.(ssa.Meeting).Function)
			purpose := barrier.Detail.(ssa.Meeting).Purpose
			if f.copying = purpose == ssa.StartCopy || purpose == ssa.AwaitCopies; v.ended || barrier != v.Value() {
				f.instant.Kind = firstVisit
			}
		})
	}
	m.failed = true
}

// abandon reports a barrier that the rest of a party will never reach.
func (v *wave) abandon(m *meeting, p *party) {
	if p.barrier != nil && !m.failed {
		scope := [...]string{ssa.WorkGroup: "work-group", ssa.SubGroup: "sub-group"}[p.barrier.Detail.(ssa.Meeting).Scope]
		v.fail(m, p.barrier, p.example, fmt.Sprintf("only %d of the %d work-items of a %s reach this %%s, and all must", p.arrived, p.size, scope))
	}
	*p = party{}
}

func (v *wave) checkAgreement(m *meeting, lanes []alu.Lane) {
	_, args := v.Slots()
	for _, arg := range args {
		if arg.Uniform() || m.failed {
			continue
		}
		first := v.Frame().Get(arg, lanes[0])
		if i := slices.IndexFunc(lanes, func(lane alu.Lane) bool { return v.Frame().Get(arg, lane) != first && v.get(arg, lane).bits == 0 }); i >= 0 {
			v.fail(m, v.Value(), lanes[i], "%s has other arguments than in "+spell(v.WorkItem(lanes[0]))+" of the same group, and all must agree")
		}
	}
}

func (v *wave) endMeetings(*engine.Step) {
	v.ended = true
	for group := 0; v.unsettled && group < v.groups && v.sought == nil; group++ {
		m := &v.byGroup[group]
		for i := range m.parties {
			v.abandon(m, &m.parties[i])
		}
		for _, c := range m.copies {
			if c.pending != nil {
				v.fail(m, c.pending, alu.Lane(group*v.volume), "the work-group ends without a wait_group_events for this %s")
			}
		}
	}
}

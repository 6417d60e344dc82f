package hazard

import (
	"fmt"
	"slices"

	"clscope/debugger/engine/alu"
	"clscope/debugger/engine/ssa"
)

// meeting is how far a work-group, or each of its sub-groups, has got with its barriers.
type meeting struct {
	// parties holds the barriers that only some have reached: the group's, and then each sub-group's.
	parties []party
	// copying is an asynchronous copy that nothing has waited for.
	copying *ssa.Value
	// failed is set after a finding, from which later ones would only follow.
	failed bool
}

// party is some lanes, of which so many have arrived at a barrier.
type party struct {
	barrier       *ssa.Value
	size, arrived int
	example       alu.Lane
}

func (w *Watch) meet(v *wave) {
	purpose, graph := v.Value().Detail.(ssa.Meeting), w.execution.Graph()
	span := v.volume
	if purpose.Scope == ssa.SubGroup {
		span = w.execution.SubGroupSize()
	}
	for lanes := v.Lanes(); len(lanes) > 0; {
		group, within := int(lanes[0])/v.volume, int(lanes[0])%v.volume/span
		first := group*v.volume + within*span
		size := min(span, v.volume-within*span)
		count, _ := slices.BinarySearch(lanes, alu.Lane(first+size))
		m, index := &v.meetings[group], int(purpose.Scope)*(1+within)
		w.checkAgreement(v, m, lanes[:count])
		if count < size || index < len(m.parties) {
			p := at(&m.parties, index)
			if p.barrier != v.Value() {
				w.abandon(v, m, p)
				*p = party{barrier: v.Value(), size: size, example: lanes[0]}
			}
			// Only where lanes spin or jump into loops can the others still come.
			if p.arrived += count; p.arrived == size {
				*p = party{}
			} else if !graph.Waits && !graph.Loose {
				w.abandon(v, m, p)
			}
		}
		switch purpose.Purpose {
		case ssa.StartCopy:
			m.copying = v.Value()
		case ssa.AwaitCopies:
			m.copying = nil
		default:
		}
		lanes = lanes[count:]
	}
}

func (w *Watch) fail(v *wave, m *meeting, barrier *ssa.Value, lane alu.Lane, message func(function string) string) {
	if at := lineOf(barrier.Site); !m.failed {
		w.report(findingKey{kind: BarrierDivergence, at: at}, 1, func(f *finding) {
			f.Place, f.Message = at.by(v.WorkItem(lane)), message(barrier.Detail.(ssa.Meeting).Function)
		})
	}
	m.failed = true
}

// abandon reports a barrier that the rest of a party will never reach.
func (w *Watch) abandon(v *wave, m *meeting, p *party) {
	if p.barrier == nil {
		return
	}
	w.fail(v, m, p.barrier, p.example, func(function string) string {
		scope := map[ssa.Scope]string{ssa.WorkGroup: "work-group", ssa.SubGroup: "sub-group"}[p.barrier.Detail.(ssa.Meeting).Scope]
		return fmt.Sprintf("only %d of the %d work-items of a %s reach this %s, and all must", p.arrived, p.size, scope, function)
	})
	*p = party{}
}

func (w *Watch) checkAgreement(v *wave, m *meeting, lanes []alu.Lane) {
	_, args := v.Slots()
	for _, arg := range args {
		if arg.Uniform() {
			continue
		}
		first := v.Frame().Get(arg, lanes[0])
		if i := slices.IndexFunc(lanes, func(lane alu.Lane) bool { return v.Frame().Get(arg, lane) != first }); i >= 0 {
			w.fail(v, m, v.Value(), lanes[i], func(function string) string {
				return fmt.Sprintf("%s has other arguments than in %s of the same group, and all must agree", function, spell(v.WorkItem(lanes[0])))
			})
		}
	}
}

func (w *Watch) endMeetings(v *wave) {
	for group := range v.meetings {
		m := &v.meetings[group]
		for i := range m.parties {
			w.abandon(v, m, &m.parties[i])
		}
		if m.copying != nil {
			w.fail(v, m, m.copying, alu.Lane(group*v.volume), func(function string) string {
				return fmt.Sprintf("the work-group ends without a wait_group_events for this %s", function)
			})
		}
	}
}

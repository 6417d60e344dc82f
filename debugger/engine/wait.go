package engine

import (
	"slices"

	"clscope/debugger/engine/alu"
	"clscope/debugger/engine/ssa"
)

// Lanes that spin would keep those that they wait for from running. So in a loop that waits they are set aside from time
// to time, with a copy of the uniform registers, and the others go on without them.

const (
	// Lanes are set aside after so many iterations, or far sooner if the iterations change no memory.
	busyIterations, idleIterations = 4096, 16
	// Of more lanes than this that keep retrying, one goes at a time.
	crowdSize = 8
)

// strand is lanes that run apart from the others. Only a barrier joins them again.
type strand struct {
	party
	uniforms []byte
	// held is set while they wait at a barrier of that scope.
	held  bool
	scope ssa.Scope
}

// spin follows the progress of the active lanes through a loop that waits.
type spin struct {
	// changed is set if this iteration has changed memory that others can see.
	changed    bool
	impatience int
	// crowd is how many lanes went round last time.
	crowd int
	// alone is set when one of them has been sent round by itself.
	alone bool
}

func (w *wave) uniforms() []byte { return w.Bytes(int(w.execution.uniformBytes)) }

// repeat ends an iteration of a loop that waits.
func (w *wave) repeat(o *op) {
	here := w.pc - 1
	if w.alone && len(w.Lanes) == 1 {
		// Its first try alone may have been with what it saw in the crowd.
		w.alone = false
		w.goTo(o.Targets[0])
		return
	}
	w.park(here, w.Lanes)
	w.resume()
	if w.impatience++; !w.changed {
		w.impatience += busyIterations / idleIterations
	}
	if w.changed = false; w.impatience >= busyIterations {
		w.spin = spin{}
		w.strands = append(w.strands, strand{party: party{o.Targets[0], w.Lanes}, uniforms: slices.Clone(w.uniforms())})
		w.resume()
		w.state = yielded
		return
	}
	// If all retry a compare-and-exchange of one address, one succeeds in each round, which makes the work quadratic.
	crowd := len(w.Lanes)
	if left := w.crowd - crowd; o.Block.Loop.Retries && crowd > crowdSize && left >= 0 && left <= w.crowd/crowdSize {
		w.park(here, append(w.newList(), w.Lanes[1:]...))
		w.Activate(w.Lanes[:1])
		w.alone = true
	}
	w.crowd = crowd
	w.goTo(o.Targets[0])
}

// barrier has nothing to do unless lanes can part for good: else all that will ever reach it are active.
func (w *wave) barrier(o *op) {
	w.flushOutput()
	if !w.execution.parts() || len(w.waiting)+len(w.strands) == 0 {
		return
	}
	if i := slices.IndexFunc(w.strands, func(s strand) bool { return s.held && s.pc == w.pc }); i >= 0 {
		w.strands[i].lanes = w.merge(w.strands[i].lanes, w.Lanes)
	} else {
		w.strands = append(w.strands, strand{party{w.pc, w.Lanes}, slices.Clone(w.uniforms()), true, o.Value.Detail.(ssa.Meeting).Scope})
	}
	w.resume()
}

// resumeStrand makes the next strand that can run the waiting lanes, and reports whether there was one.
func (w *wave) resumeStrand() bool {
	if len(w.strands) == 0 {
		return false
	}
	w.releaseSubGroups()
	// If all are held, every lane that has not ended is at a barrier.
	next := max(slices.IndexFunc(w.strands, func(s strand) bool { return !s.held }), 0)
	copy(w.uniforms(), w.strands[next].uniforms)
	w.waiting = append(w.waiting, w.strands[next].party)
	w.strands = slices.Delete(w.strands, next, next+1)
	return true
}

// releaseSubGroups lets those go on from their barriers of which no lane is still on its way.
func (w *wave) releaseSubGroups() {
	subGroup := func(lane alu.Lane) int { return int(lane) / w.execution.subGroupSize }
	onTheWay := map[int]bool{}
	atSubGroupBarrier := func(s strand) bool { return s.held && s.scope == ssa.SubGroup }
	if !slices.ContainsFunc(w.strands, atSubGroupBarrier) {
		return
	}
	for _, s := range w.strands {
		for _, lane := range s.lanes {
			onTheWay[subGroup(lane)] = onTheWay[subGroup(lane)] || !s.held
		}
	}
	for i, s := range w.strands {
		if atSubGroupBarrier(s) {
			free := slices.DeleteFunc(append(w.newList(), s.lanes...), func(lane alu.Lane) bool { return onTheWay[subGroup(lane)] })
			w.strands[i].lanes = slices.DeleteFunc(s.lanes, func(lane alu.Lane) bool { return !onTheWay[subGroup(lane)] })
			w.strands = append(w.strands, strand{party: party{s.pc, free}, uniforms: s.uniforms})
		}
	}
	w.strands = slices.DeleteFunc(w.strands, func(s strand) bool { return len(s.lanes) == 0 })
}

package engine

import (
	"math/bits"

	"clscope/debugger/engine/alu"
	"clscope/debugger/engine/ssa"
)

// OpSet is a set of operations. A phi is seen as the move that sets it.
type OpSet uint32

const (
	// Exits stands for the ends of blocks: branches, switches, jumps and returns.
	Exits OpSet = 1 << 31
	// Divisions stands for the computations of a traced run that may divide an integer by zero.
	Divisions OpSet = 1 << 30
)

// Ops returns a set.
func Ops(ops ...ssa.Op) (set OpSet) {
	for _, op := range ops {
		set |= 1 << op
	}
	return set
}

// Observer sees operations, each for all its lanes at once. Those that it does not ask for cost nothing more.
// Unless the run is ordered, its functions are called from several goroutines. Any of them may be nil.
type Observer struct {
	Ops OpSet
	// WhileAlert are further ops, which are seen only in a Step that is alert.
	WhileAlert OpSet
	// Ignores names those of Ops that need not be announced, unless the Step is alert. It is asked when the run begins.
	Ignores func(*ssa.Value) bool
	// Started is called when a Step's lanes begin new work-groups, and Ended when they all have returned.
	Started, Ended func(*Step)
	// Before can pause the run. The operation is then the first to run when it goes on, and is not announced again.
	Before func(*Step) (pause bool)
	// After finds the result in its slot. After an exit or a barrier, other lanes may be active.
	After func(*Step)
	// Missed is called during a load, for each lane that gets 0 because it is out of bounds.
	Missed func(*Step, alu.Lane)
	// Own is called for each new Step. The functions that it returns see that Step alone, and so need no lock.
	Own func(*Step) Observer
}

func (observer *Observer) wants(w *wave, o *op) bool {
	return (observer.Ops|observer.WhileAlert&w.alert)&o.kind != 0
}

// Alert turns the observers' WhileAlert on or off, until the Step's groups end.
func (s *Step) Alert(on bool) {
	if s.wave.alert = 0; on {
		s.wave.alert = s.wave.execution.whileAlert
	}
}

// Exclude is for Before. It keeps the other threads that call it waiting until the operation and its observers are done.
func (s *Step) Exclude() {
	if e := s.wave.execution; !s.excluding && len(e.workers) > 1 {
		e.exclusion.Lock()
		s.excluding = true
	}
}

func (s *Step) admit() {
	if s.excluding {
		s.excluding = false
		s.wave.execution.exclusion.Unlock()
	}
}

// audience has a bit for each observer, by its index.
type audience uint32

// maxObservers leaves a bit of an audience for the journal of checkpoints.
const (
	maxObservers          = 31
	journaled    audience = 1 << maxObservers
)

// findAudiences notes for each op who has to see it, unless the Step is alert.
func (e *Execution) findAudiences() {
	e.audiences = make([]audience, len(e.code))
	for pc := 0; e.watched != 0 && pc < len(e.code); pc++ {
		o := &e.code[pc]
		if o.writes && len(e.checkpoints) > 0 {
			e.audiences[pc] = journaled
		}
		for i, observer := range e.observers {
			if observer.Ops&o.kind != 0 && (observer.Ignores == nil || o.Value == nil || !observer.Ignores(o.Value)) {
				e.audiences[pc] |= 1 << i
			}
		}
	}
}

func (w *wave) audienceOf(o *op) audience {
	all := w.execution.audiences[o.pc]
	for i := 0; w.alert != 0 && i < len(w.step.observers); i++ {
		if w.step.observers[i].wants(w, o) {
			all |= 1 << i
		}
	}
	return all
}

func (w *wave) addObservers() {
	for _, observer := range w.execution.observers {
		if observer.Own != nil {
			own := observer.Own(&w.step)
			own.Ops, own.WhileAlert = observer.Ops, observer.WhileAlert
			observer = own
		}
		w.step.before |= audience(alu.Truth(observer.Before != nil)) << len(w.step.observers)
		w.step.after |= audience(alu.Truth(observer.After != nil)) << len(w.step.observers)
		w.step.observers = append(w.step.observers, observer)
	}
}

func (w *wave) announceMiss(o *op, lane alu.Lane) {
	w.step.op = o
	for i := range w.step.observers {
		if observer := &w.step.observers[i]; observer.Missed != nil && observer.wants(w, o) {
			observer.Missed(&w.step, lane)
		}
	}
}

func (w *wave) announceStart() {
	w.step.op = &w.execution.code[0]
	for _, observer := range w.step.observers {
		if observer.Started != nil {
			observer.Started(&w.step)
		}
	}
}

func (w *wave) announceEnd() {
	for _, observer := range w.step.observers {
		if observer.Ended != nil {
			observer.Ended(&w.step)
		}
	}
}

// observe runs the next op between its observers, unless one of them pauses.
func (w *wave) observe(o *op) {
	e, s, all, pause := w.execution, &w.step, w.audienceOf(o), false
	s.op = o
	for rest := all & s.before; rest != 0 && !w.announced; rest &= rest - 1 {
		pause = s.observers[bits.TrailingZeros32(uint32(rest))].Before(s) || pause
	}
	if w.announced = pause; pause {
		w.state = paused
		return
	}
	if o.writes && len(e.checkpoints) > 0 {
		w.journal(o)
	}
	if w.pc++; o.kernel != nil {
		w.compute(e.code[o.pc:w.pc])
	} else {
		o.run(w, o)
	}
	for rest := all & s.after; rest != 0; rest &= rest - 1 {
		s.observers[bits.TrailingZeros32(uint32(rest))].After(s)
	}
}

// Paused returns the step that an ordered run will take next, or nil if it is between work-groups.
func (e *Execution) Paused() *Step {
	if len(e.workers[0].waves) == 0 {
		return nil
	}
	w := e.workers[0].waves[0]
	w.step.op = &e.code[w.pc]
	return &w.step
}

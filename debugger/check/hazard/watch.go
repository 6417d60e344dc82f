// Package hazard finds the faults of a kernel that bounds checks do not: races, uninitialised values, barriers that
// only some reach, and accesses and divisions whose results are undefined. It observes the engine.
package hazard

import (
	"clscope/debugger/engine"
	"clscope/debugger/engine/alu"
	"clscope/debugger/engine/ssa"
	"clscope/opencl/capture"
)

// Checks says what to look for.
type Checks struct {
	Races, Uninitialized bool
	// Barriers includes asynchronous copies and work-group functions.
	Barriers bool
	// Accesses are those that are misaligned, or that a buffer's flags forbid.
	Accesses bool
	Division bool
}

// Watch follows one execution. It may be used while that is not running.
type Watch struct {
	checks    Checks
	dispatch  *capture.Dispatch
	execution *engine.Execution
	findings  map[findingKey]*finding
	races     *races
	unset     *unset
	waves     map[*engine.Step]*wave
	current   *wave
}

// wave is what the checks know of the work-groups that one Step serves.
type wave struct {
	*engine.Step
	groups, volume int
	clocks
	taints
	meetings []meeting
}

// Start is Kernel.Start with the checks added. If there are any, the run is traced and ordered.
func Start(kernel *engine.Kernel, d *capture.Dispatch, memory [][]byte, options engine.Options, checks Checks) (*Watch, *engine.Execution, error) {
	w := &Watch{checks: checks, dispatch: d, findings: map[findingKey]*finding{}, waves: map[*engine.Step]*wave{}}
	if checks != (Checks{}) {
		observer := engine.Observer{
			Ops:     engine.Ops(ssa.Load, ssa.Store, ssa.Atomic, ssa.Barrier, ssa.Fence),
			Started: w.started, Ended: w.ended, Before: w.before,
		}
		if checks.Uninitialized {
			observer.Ops |= engine.Ops(ssa.Undefined)
			observer.WhileAlert = ^engine.Ops(ssa.Line)
		}
		if checks.Division {
			observer.Ops |= engine.Divisions
		}
		options.Mode, options.Ordered = max(options.Mode, engine.Traced), true
		options.Observers = append([]engine.Observer{observer}, options.Observers...)
		if checks.Races {
			options.Observers = append(options.Observers, engine.Observer{Ops: engine.Ops(ssa.Atomic), After: func(s *engine.Step) { w.races.afterAtomic(w.waveOf(s)) }})
		}
	}
	var err error
	if w.execution, err = kernel.Start(d, memory, options); err != nil {
		return nil, nil, err
	}
	if checks.Races {
		if w.races, err = newRaces(w); err != nil {
			return nil, nil, err
		}
	}
	if checks.Uninitialized {
		w.unset = newUnset(w)
	}
	return w, w.execution, nil
}

func (w *Watch) waveOf(s *engine.Step) *wave {
	if w.current == nil || w.current.Step != s {
		if w.waves[s] == nil {
			w.waves[s] = &wave{Step: s}
		}
		w.current = w.waves[s]
	}
	return w.current
}

func (w *Watch) started(s *engine.Step) {
	v := w.waveOf(s)
	v.groups, v.volume = s.Groups()
	v.meetings = cleared(v.meetings, v.groups)
	if w.races != nil {
		w.races.start(v)
	}
	if w.unset != nil {
		v.forgetTaints()
	}
}

func (w *Watch) ended(s *engine.Step) {
	if w.checks.Barriers {
		w.endMeetings(w.waveOf(s))
	}
}

// cleared returns so many zeros, in the old memory if that is enough.
func cleared[T any](old []T, length int) []T {
	if cap(old) < length {
		return make([]T, length)
	}
	clear(old[:length])
	return old[:length]
}

func (w *Watch) before(s *engine.Step) bool {
	v, value := w.waveOf(s), s.Value()
	var reaches []engine.Reach
	switch {
	case value == nil:
	case value.Op == ssa.Compute:
		if w.checks.Division && !value.Function.Cheap && value.Divides() {
			w.checkDivision(v)
		}
	case value.Op == ssa.Load || value.Op == ssa.Store || value.Op == ssa.Atomic:
		reaches = s.Reaches()
		w.checkAccess(v, reaches)
	case value.Op == ssa.Barrier || value.Op == ssa.Fence:
		if w.checks.Barriers && value.Op == ssa.Barrier {
			w.meet(v)
		}
		if w.races != nil {
			w.races.synchronise(v)
		}
	}
	if w.unset != nil {
		w.unset.follow(v, reaches)
		s.Alert(v.tainted > 0)
	}
	return false
}

// item returns the linear ids of a lane's group and within it.
func (v *wave) item(lane alu.Lane) (group, local uint64) {
	return v.FirstGroup() + uint64(int(lane)/v.volume), uint64(int(lane) % v.volume)
}

// weight is how many work-items one lane of the operation stands for.
func (v *wave) weight() uint64 {
	if value := v.Value(); value != nil && !value.Varying {
		return uint64(len(v.Lanes()))
	}
	return 1
}

// size is that of the component that a Load, Store or Atomic accesses.
func (v *wave) size() uint8 {
	result, args := v.Slots()
	if result.Size == 0 {
		return args[2].Size
	}
	return result.Size
}

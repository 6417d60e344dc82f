// Package hazard finds the faults of a kernel that bounds checks do not: races, uninitialised values, barriers that
// only some reach, and accesses and divisions whose results are undefined. It observes the engine.
package hazard

import (
	"sync"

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
	kernel    *engine.Kernel
	options   engine.Options
	dispatch  *capture.Dispatch
	execution *engine.Execution
	operations
	layout
	// sought is nil unless the run is to stop at a finding.
	sought *instant
	// repeating is set from the second run on.
	repeating bool

	// These are of global memory, by store. Waves change them only while they exclude each other.
	histories      []history
	shadows        []shadow
	published      publications
	globalMessages messages
	allowance      allowance

	mutex sync.Mutex
	waves []*wave
}

// wave is what the checks know of the work-groups that one Step serves.
type wave struct {
	*Watch
	*engine.Step
	groups, volume int
	// groupOf gives each lane's group within the wave.
	groupOf []alu.Lane
	clocks
	races
	taints
	unset
	meetings
	seeker
	findings map[findingKey]*finding
	strays   map[strayKey]uint64
	// repeats is set for a wave that has nothing new to find but races in global memory.
	repeats bool
}

// Start is Kernel.Start with the checks added. If there are any, the run is traced.
func Start(kernel *engine.Kernel, d *capture.Dispatch, memory [][]byte, options engine.Options, checks Checks) (*Watch, *engine.Execution, error) {
	w := &Watch{checks: checks, kernel: kernel, options: options, dispatch: d}
	if err := w.start(memory); err != nil {
		return nil, nil, err
	}
	return w, w.execution, nil
}

func (w *Watch) start(memory [][]byte) (err error) {
	kernel, options := w.kernel, w.options
	if w.checks == (Checks{}) && w.sought == nil {
		w.execution, err = kernel.Start(w.dispatch, memory, options)
		return err
	}
	observer := engine.Observer{
		Ops:        engine.Ops(ssa.Load, ssa.Store, ssa.Atomic, ssa.ImageRead, ssa.ImageWrite, ssa.Barrier, ssa.Fence) | engine.Divisions,
		WhileAlert: ^engine.Ops(ssa.Line), Own: w.newWave,
	}
	if w.checks.Uninitialized {
		observer.Ops |= engine.Ops(ssa.Undefined, ssa.Declare)
	}
	if w.sought != nil {
		observer.Ops |= engine.Ops(ssa.Line, ssa.Subscript)
	} else {
		observer.Ignores = w.ignores
	}
	options.Mode, options.Observers = max(options.Mode, engine.Traced), append([]engine.Observer{observer}, options.Observers...)
	if w.execution, err = kernel.Start(w.dispatch, memory, options); err != nil {
		return err
	}
	w.operations = classify(w.execution.Graph())
	if w.checks.Uninitialized {
		w.shadowUnwritten()
	}
	for _, op := range w.all {
		w.plan(op)
	}
	if w.checks.Races {
		return w.layOutRecords()
	}
	return nil
}

// plan finds whether a check needs the addresses of an access, even if they are aligned and its value is defined.
func (w *Watch) plan(op *operation) {
	area, known := w.execution.Area(op.region)
	op.aligns = w.checks.Accesses && op.Access() != nil && op.Access().Reports && !w.execution.IsAligned(op.Value)
	op.flagged, op.racing = op.counts && (!known || w.forbids(op, &area) != ""), !known || w.mayRace(&area)
	op.followed, op.shadow = op.flagged || op.racing || w.hasShadow(&area), -1
	if known && !isShared(op.region.Space) {
		op.shadow = area.Area
	}
}

func (w *Watch) ignores(value *ssa.Value) bool {
	op := w.byID[value.ID]
	return op != nil && !op.aligns && (op.idle || !op.followed)
}

func (w *Watch) newWave(s *engine.Step) engine.Observer {
	v := &wave{Watch: w, Step: s, findings: map[findingKey]*finding{}, strays: map[strayKey]uint64{}, repeats: w.repeating}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.waves = append(w.waves, v)
	observer := engine.Observer{Started: v.started, Ended: v.endMeetings, Before: v.before, Missed: v.missed}
	if w.sought != nil {
		observer.Before = v.seek
	}
	if w.checks.Races && w.exchanges {
		observer.After = v.afterExchange
	}
	return observer
}

func (v *wave) started(s *engine.Step) {
	if groups, volume := s.Groups(); groups != v.groups || volume != v.volume {
		v.groups, v.volume, v.groupOf = groups, volume, cleared(v.groupOf, groups*volume)
		for lane := range v.groupOf {
			v.groupOf[lane] = alu.Lane(lane / volume)
		}
	}
	v.startMeetings()
	v.startTaints()
	v.startShadows()
	v.startSeeking()
	if v.checks.Races {
		v.startClocks()
	}
}

func (v *wave) before(s *engine.Step) (pause bool) {
	switch value := s.Value(); {
	case value == nil:
		v.follow()
	case v.byID[value.ID] != nil:
		v.access(v.byID[value.ID])
	case value.Op == ssa.Barrier || value.Op == ssa.Fence:
		v.follow()
		if v.checks.Races {
			v.synchronise()
		}
		if value.Op == ssa.Barrier {
			v.meet()
		}
	case value.Op == ssa.Undefined:
		v.undefine()
	case value.Op == ssa.Declare:
		v.declare()
	case value.Op == ssa.Compute && !value.Function.Cheap && value.Divides():
		v.divide()
	default:
		v.follow()
	}
	s.Alert(v.tainted > 0)
	return false
}

// weight is how many work-items one lane of the operation stands for.
func (v *wave) weight() uint64 {
	if value := v.Value(); value != nil && !value.Varying {
		return uint64(len(v.Lanes()))
	}
	return 1
}

// cleared returns so many zeros, in the old memory if that is enough.
func cleared[T any](old []T, length int) []T {
	if cap(old) < length {
		return make([]T, length)
	}
	clear(old[:length])
	return old[:length]
}

// at returns an element of a list that grows as needed.
func at[T any](list *[]T, index int) *T {
	if index >= len(*list) {
		*list = append(*list, make([]T, index+1-len(*list))...)
	}
	return &(*list)[index]
}

func fill[T any](list []T, value T) {
	for i := range list {
		list[i] = value
	}
}

package engine

import (
	"slices"

	"clscope/debugger/engine/alu"
	"clscope/debugger/engine/ssa"
	"clscope/debugger/engine/texel"
	"clscope/opencl/ir"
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

// Step is an operation in some work-groups that run together. One Step serves them from start to end.
// It may be used in an observer's function and while the run is paused.
type Step struct {
	wave *wave
	op   *op
	// These are the memory of Reaches.
	reaches []Reach
	offsets []uint64
	// observers are the run's, or those that they have made for this Step.
	observers []Observer
	excluding bool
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

// findIgnored marks the ops that no observer has to see.
func (e *Execution) findIgnored() {
	e.ignored = make([]bool, len(e.code))
	for pc := 0; e.watched != 0 && len(e.checkpoints) == 0 && pc < len(e.code); pc++ {
		if o := &e.code[pc]; o.kind&e.watched != 0 && o.Value != nil {
			e.ignored[pc] = !slices.ContainsFunc(e.observers, func(observer Observer) bool {
				return observer.Ops&o.kind != 0 && (observer.Ignores == nil || !observer.Ignores(o.Value))
			})
		}
	}
}

func (w *wave) addObservers() {
	for _, observer := range w.execution.observers {
		if observer.Own != nil {
			own := observer.Own(&w.step)
			own.Ops, own.WhileAlert = observer.Ops, observer.WhileAlert
			observer = own
		}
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
	e, pause := w.execution, false
	w.step.op = o
	for i := range w.step.observers {
		observer := &w.step.observers[i]
		if !w.announced && observer.Before != nil && observer.wants(w, o) {
			pause = observer.Before(&w.step) || pause
		}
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
	for i := range w.step.observers {
		observer := &w.step.observers[i]
		if observer.After != nil && observer.wants(w, o) {
			observer.After(&w.step)
		}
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

// Graph returns the kernel as it is run, with its lines, calls and regions.
func (e *Execution) Graph() *ssa.Graph { return e.variant.Graph }

// SubGroupSize returns that of the dispatch.
func (e *Execution) SubGroupSize() int { return e.subGroupSize }

// Value returns the operation, or nil at an exit.
func (s *Step) Value() *ssa.Value { return s.op.Value }

// Block returns the block that the operation is in, or that ends.
func (s *Step) Block() *ssa.Block { return s.op.Block }

// Site returns the place in the source and the calls that led there. It is nil for what the engine has added.
func (s *Step) Site() *ssa.Site {
	if s.op.Value == nil {
		return s.op.Block.Site
	}
	return s.op.Value.Site
}

// Lanes returns the active lanes, in rising order.
func (s *Step) Lanes() []alu.Lane { return s.wave.Lanes }

// Groups returns how many work-groups there are, and the lanes of each. They follow each other, by linear local id.
func (s *Step) Groups() (count, lanes int) { return s.wave.groups, s.wave.volume }

// FirstGroup returns the linear id of the first of them.
func (s *Step) FirstGroup() uint64 { return s.wave.firstGroup }

// Wave returns how many sets of groups that run together come before these.
func (s *Step) Wave() uint64 { return s.wave.firstGroup / uint64(s.wave.execution.groupsPerWave) }

// WorkItem returns the ids of a lane.
func (s *Step) WorkItem(lane alu.Lane) WorkItem { return s.wave.workItem(lane) }

// Slots returns where the result and the arguments are, in Frame. An exit's argument is what it chooses by.
func (s *Step) Slots() (result alu.Slot, args []alu.Slot) { return s.op.Result, s.op.args }

// Frame holds the slots, and is only to be read.
func (s *Step) Frame() *alu.Frame { return s.wave.Frame }

// Target is the memory that one lane accesses.
type Target struct {
	Region *ssa.Region
	// Offset is that of the component or the pixel in the region, and Size is its size.
	Offset, Size int64
	// Store and StoreOffset identify bytes of global and constant memory, through whichever region they are reached.
	// The first stores are the dispatch's allocations.
	Store       int
	StoreOffset int64
	// Valid is false for an access that is left out.
	Valid bool
}

// Faults reports, before the operation, whether it will add to the faults of the run in a lane.
func (s *Step) Faults(lane alu.Lane) bool {
	switch w, o := s.wave, s.op; {
	case o.access != nil:
		var win window
		w.open(&win, o, lane)
		return w.offset(&win, o, lane) >= win.limit && o.access.Reports
	case o.kind == Ops(ssa.Subscript):
		return w.Get(o.A, lane) == 0
	case o.kind == Ops(ssa.ImageRead):
		image, sampler, colour := w.handle(o, lane).image, texel.Sampler(w.Get(o.B, lane)), new(texel.Colour)
		if x, y, z := w.pixel(o, lane); image != nil && !o.hasFloatCoordinates() {
			return !image.Fetch(sampler, x, y, z, colour)
		}
		return image == nil || !image.Sample(sampler, new(w.point(o, lane)), colour)
	default:
		return o.writes && !s.Target(lane).Valid
	}
}

// Stored fills the bytes that a lane of a Store or an ImageWrite will write, and returns them.
func (s *Step) Stored(lane alu.Lane, room *[16]byte) []byte {
	w, o := s.wave, s.op
	if o.access != nil {
		alu.Encode(room[:o.C.Size], w.Get(o.C, lane))
		return room[:o.C.Size]
	}
	var colour texel.Colour
	w.colour(o, lane, &colour)
	image := w.handle(o, lane).image
	image.Encode(room[:], &colour)
	return room[:len(image.Pixel(0))]
}

// Target returns where a lane of a Load, Store, Atomic or ImageWrite goes. It is to be called before the operation.
func (s *Step) Target(lane alu.Lane) (t Target) {
	w, o := s.wave, s.op
	var a *area
	if o.access != nil {
		var win window
		w.open(&win, o, lane)
		offset := w.offset(&win, o, lane)
		a, t = win.area, Target{Offset: int64(offset + win.part), Size: int64(o.size()), Valid: win.fits(o, offset)}
		if o.access.Block && offset < win.sizes[1] {
			t.Size, t.Valid = int64(min(o.extent, win.sizes[1]-offset)), true
		}
	} else if a = w.handle(o, lane); a.image != nil {
		offset, inside := a.image.Locate(w.pixel(o, lane))
		t = Target{Offset: int64(offset), Size: int64(a.image.PixelSize), Valid: inside && a.writable}
	}
	t.Region, t.Store, t.StoreOffset = a.Region, a.store, int64(a.offset)+t.Offset
	return t
}

// Follow returns the region that a pointer points into, or nil, and the offset in it.
func (s *Step) Follow(pointer uint64) (*ssa.Region, int64) {
	a := s.wave.views[s.wave.execution.areaOf(pointer)].area
	if a.origin == 0 {
		return nil, 0
	}
	return a.Region, int64(pointer - a.origin)
}

// Memory returns the bytes from a pointer to the end of its region, as a lane sees them. They are only to be read.
func (s *Step) Memory(pointer uint64, lane alu.Lane) []byte { return s.wave.memoryAt(pointer, lane) }

// Variable is a variable of the source with a pointer to it.
type Variable struct {
	*ir.Variable
	Pointer uint64
}

// Variables returns those that are in scope at a site of a Stepped run, so that any comes before those that it hides.
func (e *Execution) Variables(site *ssa.Site) (visible []Variable) {
	candidates := slices.Clone(site.Call.Variables)
	for _, region := range e.regions {
		if region.Variable != nil && region.Call == nil {
			candidates = append(candidates, ssa.Variable{Variable: region.Variable, Region: region})
		}
	}
	var scope *ir.Scope
	if site.Location != nil {
		scope = site.Scope
	}
	for ; ; scope = scope.Parent {
		for _, v := range candidates {
			if v.Scope == scope {
				visible = append(visible, Variable{v.Variable, v.Region.Pointer + uint64(v.Offset)})
			}
		}
		if scope == nil {
			return visible
		}
	}
}

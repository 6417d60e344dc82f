package engine

import (
	"clscope/debugger/engine/alu"
	"clscope/debugger/engine/ssa"
	"clscope/debugger/engine/texel"
)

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
	// before and after are those that have such a function.
	before, after audience
	excluding     bool
}

// Value returns the operation, or nil at an exit.
func (s *Step) Value() *ssa.Value { return s.op.Value }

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

// Keeps reports whether the image of an ImageWrite has a channel for a component of the colour.
func (s *Step) Keeps(component int) bool {
	image := s.wave.handle(s.op, s.Lanes()[0]).image
	return image != nil && image.Stores(component)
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

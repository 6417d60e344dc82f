package kernel

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"

	"clscope/debugger/engine"
	"clscope/debugger/engine/alu"
	"clscope/debugger/engine/ssa"
	"clscope/debugger/expr"
	"clscope/opencl/ir"
)

// spot is some bytes of a work-item's, a group's or everyone's memory.
type spot struct {
	name    string
	pointer uint64
	engine.Target
	owner item
	t     *expr.Type
}

func (r *Replay) spotOf(expression string) (*spot, error) {
	value := expr.Evaluate(expression, r.scope())
	address, inMemory := value.Address()
	if value.Err != nil {
		return nil, value.Err
	} else if !inMemory {
		return nil, fmt.Errorf("%s is not a variable or an element of memory", expression)
	} else if _, err := value.Bytes(); err != nil {
		return nil, err
	}
	s := &spot{expression, address, r.step.Locate(address), r.item, value.Type}
	if s.Size = value.Type.Size; s.Region.Space == ir.ConstantSpace {
		return nil, errors.New(expression + " is in constant memory, which no kernel writes")
	}
	return s, nil
}

func (s *spot) isIn(group uint64) bool { return isShared(s.Target) || group == s.owner.group }

// writer returns the lane whose store to the spot lasts.
func (s *spot) writer(step *engine.Step) (alu.Lane, bool) {
	lanes := step.Lanes()
	if !s.isIn(step.Group(lanes[0])) {
		return 0, false
	} else if s.Region.Space == ir.Private {
		i, active := slices.BinarySearch(lanes, s.owner.lane)
		lanes = lanes[i : i+int(alu.Truth(active))]
	}
	access := step.Value().Access()
	for _, lane := range slices.Backward(lanes) {
		t := step.Target(lane)
		same, start := t.Region == s.Region, t.Offset-s.Offset
		if isShared(s.Target) {
			same, start = isShared(t) && t.Store == s.Store, t.StoreOffset-s.StoreOffset
		}
		if same && t.Valid && start < s.Size && start+t.Size > 0 {
			return lane, true
		} else if !same && access != nil && access.Region != nil {
			break
		}
	}
	return 0, false
}

func (s *spot) bytes(step *engine.Step) []byte {
	lane := s.owner.lane
	if isShared(s.Target) {
		lane = 0
	}
	return step.Memory(s.pointer, lane)[:s.Size]
}

// watch follows a spot through one store after another.
type watch struct {
	*spot
	*breakpoint
	old     []byte
	lane    alu.Lane
	touched bool
}

func (w *watch) writing(step *engine.Step) {
	if w.lane, w.touched = w.writer(step); w.touched {
		w.old = append(w.old[:0], w.bytes(step)...)
	}
}

func (w *watch) changed(step *engine.Step) bool {
	return w.touched && !bytes.Equal(w.old, w.bytes(step))
}

// notFinite finds a lane that is about to store a NaN or an infinity. One that the source spells out is meant.
func (d *dispatch) notFinite(step *engine.Step, prefer item) (lane alu.Lane, what string, found bool) {
	v := step.Value()
	_, slots := step.Slots()
	first, end := 2, 3
	if sampling, isImage := v.Detail.(*ssa.Sampling); isImage && sampling.Channel.IsFloat() {
		first, end = 1, 5
	} else if v.Op != ssa.Store {
		return 0, "", false
	}
	for i := first; i < end; i++ {
		if v.Args[i].Op == ssa.Constant || v.Args[i].Size == 1 {
			continue
		}
		t := alu.UnsignedOf(v.Args[i].Size).Floating()
		infinity := t.Encode(math.Inf(1))
		for _, candidate := range step.Lanes() {
			bits := step.Frame().Get(slots[i], candidate)
			if bits&infinity != infinity || (found && prefer != item{step.Group(candidate), candidate}) {
				continue
			} else if target := step.Target(candidate); v.Op != ssa.Store || d.holdsFloat(target, v.Args[i]) {
				lane, what, found = candidate, fmt.Sprintf("%s to %s", expr.FloatText(t.Decode(bits), 8), d.elementName(target)), true
			}
		}
	}
	return lane, what, found
}

// elementType returns that of a variable, or of what a parameter points to. It may be nil.
func (d *dispatch) elementType(region *ssa.Region) *ir.SourceType {
	if region.Variable != nil {
		return region.Variable.Type
	} else if region.Parameter >= 0 && d.Kernel.Parameters[region.Parameter].Type != nil {
		return d.Kernel.Parameters[region.Parameter].Type.Underlying().Element
	}
	return nil
}

func (d *dispatch) holdsFloat(t engine.Target, stored *ssa.Value) bool {
	if element := d.elementType(t.Region); element != nil && t.Valid {
		scalar := scalarAt(element, t.Offset)
		if scalar != nil && scalar.Kind == ir.SourceFloat && scalar.Size == t.Size {
			return true
		} else if t.Region.Space == ir.Private {
			return false
		}
	}
	// A buffer of bytes may be written through a cast.
	return stored.Op == ssa.Compute && stored.Function.Result.IsFloat()
}

func (d *dispatch) elementName(t engine.Target) string {
	element := d.elementType(t.Region)
	name := nameOf(t.Region)
	if element != nil && t.Region.Variable == nil && element.Size > 0 {
		return fmt.Sprintf("%s[%d]", name, t.Offset/element.Size)
	}
	for element != nil && element.Underlying().Kind == ir.SourceArray && element.Size > 0 {
		element = element.Underlying().Element
		name, t.Offset = fmt.Sprintf("%s[%d]", name, t.Offset/element.Size), t.Offset%element.Size
	}
	return name
}

package engine

import (
	"clscope/debugger/engine/alu"
	"clscope/debugger/engine/ssa"
	"clscope/debugger/engine/texel"
)

// state says whether a wave goes on.
type state uint8

const (
	running state = iota
	// yielded lets other waves run, since this one may be waiting for them.
	yielded
	paused
	ended
)

// wave is one or more whole work-groups that run together, a work-item in each lane.
type wave struct {
	// The first frame has the active lanes, and the second only lane 0, for what all lanes share.
	frames [2]alu.Frame
	*alu.Frame
	execution *Execution
	worker    *worker
	state     state
	position
	// private and local have a share for each lane and for each group.
	private, local []byte
	// views are in the order of the areas.
	views   []view
	groupOf *[alu.MaxLanes]alu.Lane
	texels  []texel.Colour

	pooled *alu.Frame
	// The rest is scratch memory.
	lists, byCase [][]alu.Lane
	marks         []uint8
	bits          []uint64
	step          Step
}

// position is where a wave has got to, beside its memory and its active lanes.
type position struct {
	// The wave has the groups with linear ids from firstGroup, each of volume work-items.
	firstGroup     uint64
	groups, volume int
	shape          [3]uint64
	schedule
	// announced is set if the observers have seen the next op, and one paused before it.
	announced bool
	// alert holds the ops that are watched for now.
	alert  OpSet
	output []printed
}

// allLanes counts from 0.
var allLanes = func() (lanes [MaxGroupSize]alu.Lane) {
	for i := range lanes {
		lanes[i] = alu.Lane(i)
	}
	return lanes
}()

func (e *Execution) newWave(k *worker) *wave {
	w := &wave{
		execution: e, worker: k, pooled: e.frames.Get().(*alu.Frame), marks: make([]uint8, e.width),
		private: make([]byte, e.privateSize*uint64(e.width)), local: make([]byte, e.localSize*uint64(e.groupsPerWave)),
	}
	w.frames, w.Frame, w.step.wave = [2]alu.Frame{*w.pooled, *w.pooled}, &w.frames[0], w
	w.frames[1].Activate(allLanes[:1])
	copy(alu.Column[alu.Lane](w.Frame, e.laneColumn)[:], allLanes[:e.width])
	w.groupOf = alu.Column[alu.Lane](w.Frame, e.groupColumn)
	for lane := range e.width {
		w.groupOf[lane] = alu.Lane(lane / (e.width / e.groupsPerWave))
	}
	for i := range e.areas {
		w.views = append(w.views, w.viewOf(i))
	}
	w.addObservers()
	for _, preset := range e.Presets {
		if !preset.Varying {
			w.Set(e.slot(preset.Register), 0, e.presetBits(preset.Value))
		}
	}
	return w
}

// presetBits returns a value that is the same throughout the dispatch, or 0 for one that start sets.
func (e *Execution) presetBits(v *ssa.Value) uint64 {
	if region, ok := v.Detail.(*ssa.Region); ok {
		return e.areas[e.indices[region]].pointer
	}
	source, ok := v.Detail.(ssa.Source)
	if !ok {
		return v.Bits
	}
	switch source.Quantity {
	case ssa.Argument:
		return alu.Decode(e.values[source.Index][source.Offset:][:source.Size])
	case ssa.EnqueuedSize:
		return e.ndRange.Local[source.Index]
	case ssa.GlobalSize:
		return e.ndRange.Global[source.Index]
	case ssa.GroupCount:
		return e.groupCounts[source.Index]
	case ssa.Offset:
		return e.ndRange.Offset[source.Index]
	case ssa.Dimensions:
		return uint64(e.ndRange.Dimensions)
	case ssa.SubGroupSize:
		return uint64(e.subGroupSize)
	default:
		return 0
	}
}

// coordinates splits a linear id.
func coordinates(linear uint64, sizes [3]uint64) [3]uint64 {
	return [3]uint64{linear % sizes[0], linear / sizes[0] % sizes[1], linear / sizes[0] / sizes[1]}
}

// start begins some groups. Memory is cleared, so that what a kernel fails to set does not depend on what ran before.
func (w *wave) start(firstGroup uint64, groups int) {
	e := w.execution
	group := coordinates(firstGroup, e.groupCounts)
	shape := e.shapeOf(group)
	reshaped := shape != w.shape
	w.position = position{firstGroup: firstGroup, groups: groups, volume: int(shape[0] * shape[1] * shape[2]), shape: shape, schedule: schedule{waiting: w.waiting[:0]}}
	for _, preset := range e.perWave {
		source, slot := preset.Value.Detail.(ssa.Source), e.slot(preset.Register)
		switch {
		case source.Quantity == ssa.LocalSize:
			w.Set(slot, 0, shape[source.Index])
		case source.Quantity == ssa.GroupID && slot.Uniform():
			w.Set(slot, 0, group[source.Index])
		case source.Quantity == ssa.GroupID:
			count(alu.Column[uint64](w.Frame, slot)[:groups*w.volume], w.volume, group, e.groupCounts, source.Index)
		case reshaped:
			count(alu.Column[uint64](w.Frame, slot)[:e.width], 1, [3]uint64{}, shape, source.Index)
		}
	}
	w.clearOwn()
	w.Activate(append(w.newList(), allLanes[:groups*w.volume]...))
	w.announceStart()
}

// count fills a column with one coordinate of successive ids, each of them repeated.
func count(column []uint64, repeats int, id, sizes [3]uint64, dimension int) {
	for i := 0; i < len(column); i += repeats {
		for j := range repeats {
			column[i+j] = id[dimension]
		}
		for d := 0; d < len(id); d++ {
			if id[d]++; id[d] < sizes[d] {
				break
			}
			id[d] = 0
		}
	}
}

// WorkItem identifies a work-item.
type WorkItem struct{ Global, Group, Local [3]uint64 }

func (w *wave) group(lane alu.Lane) uint64 { return w.firstGroup + uint64(w.groupOf[lane]) }

func (w *wave) workItem(lane alu.Lane) WorkItem {
	return w.execution.WorkItem(w.group(lane), uint64(int(lane)%w.volume))
}

// WorkItem returns the ids that go with the linear ids of a group and within it.
func (e *Execution) WorkItem(group, local uint64) WorkItem {
	item := WorkItem{Group: coordinates(group, e.groupCounts)}
	item.Local = coordinates(local, e.shapeOf(item.Group))
	for d := range item.Global {
		item.Global[d] = e.ndRange.Offset[d] + item.Group[d]*e.ndRange.Local[d] + item.Local[d]
	}
	return item
}

func (e *Execution) shapeOf(group [3]uint64) (shape [3]uint64) {
	for d, size := range e.ndRange.Local {
		shape[d] = min(size, e.ndRange.Global[d]-group[d]*size)
	}
	return shape
}

// run follows pointers from op to op where it can. With few lanes, finding each by its index would take most of the time.
func (w *wave) run() state {
	const computing = 1<<ssa.Compute | 1<<ssa.Phi
	e := w.execution
	for w.state = running; w.state == running; {
		for o := &e.code[w.pc]; ; {
			watched := e.watched | w.alert
			if len(o.straight) > 0 && watched&computing == 0 {
				w.compute(o.straight)
				o = o.next
			}
			if o.kind&watched != 0 && (w.alert != 0 || e.audiences[o.pc] != 0) || o.kernel != nil {
				w.pc = o.pc
				w.observe(o)
				if w.step.admit(); w.state != running {
					break
				}
				o = &e.code[w.pc]
				continue
			}
			if w.pc = o.pc + 1; o.together {
				target := o.ways[alu.Column[uint8](w.Frame, o.A)[0]&1]
				if w.meets(target.pc) || e.stop.Load() {
					w.goTo(target.pc)
					break
				}
				o = target
			} else if o.run(w, o); o.next == nil {
				break
			} else {
				o = o.next
			}
		}
	}
	return w.state
}

// compute runs ops that have kernels.
func (w *wave) compute(ops []op) {
	for i := range ops {
		o := &ops[i]
		o.kernel(&w.frames[o.once&1], &o.Operands)
	}
}

// Package kernel debugs a captured dispatch in the engine: breakpoints, steps in both directions, and a look at any
// work-item.
//
// Work-groups count as running one after another, by their ids. A moment is a segment, which is mostly one group, and
// a tick, which counts the lines that the segment has begun. Only the present segment runs with lines and variables.
// Those before it run at full speed, and if it cannot tell whether they have, not until somebody looks at their results.
// Going back is running again from a checkpoint. Recording every step was turned down: its memory has no bound.
package kernel

import (
	"errors"
	"slices"

	"clscope/debugger/check"
	"clscope/debugger/engine"
	"clscope/debugger/engine/alu"
	"clscope/debugger/engine/ssa"
	"clscope/opencl/capture"
	"clscope/opencl/ir"
)

// Dispatch is what a replay is made from.
type Dispatch struct {
	Kernel *engine.Kernel
	// File has its inputs, and stays open for as long as the replay.
	File    *capture.File
	Sources Sources
	// Nth counts the run's dispatches of kernels with this name, from 1.
	Nth int
	// Unfused and Flushed are as in engine.Options.
	Unfused, Flushed bool
}

// dispatch adds what follows from the kernel and the range.
type dispatch struct {
	Dispatch
	*listing
	written     []bool
	groupCounts [3]uint64
	groups      uint64
	// together is set where groups may wait for each other or share variables, so that all of them make one segment.
	together bool
	// isolated is set where no group reads what any can write.
	isolated bool
}

func newDispatch(given Dispatch) (_ *dispatch, err error) {
	d := &dispatch{Dispatch: given, groups: 1}
	// The size of a group has been chosen by now.
	described := given.File.Dispatch
	if d.written, err = check.PlanCapture(d.Kernel, &described); err != nil {
		return nil, err
	}
	for i, local := range d.File.Range.Local {
		d.groupCounts[i] = (d.File.Range.Global[i]-1)/local + 1
		d.groups *= d.groupCounts[i]
	}
	e, err := d.start(nil, engine.Options{Mode: engine.Stepped})
	if err != nil {
		return nil, err
	}
	if d.listing = newListing(e.Graph(), d.Sources); len(d.lines) == 0 {
		return nil, errors.New("the kernel has no source lines")
	}
	d.together = e.Graph().Waits || len(e.Result().Variables) > 0
	d.isolated = !d.together && !slices.ContainsFunc(d.reads, d.mayBeWritten)
	return d, nil
}

// start prepares a run. Without memory it gets the capture's, and must then not be continued.
func (d *dispatch) start(memory [][]byte, options engine.Options) (*engine.Execution, error) {
	if memory == nil {
		for _, a := range d.File.Allocations {
			memory = append(memory, a.Before)
		}
	}
	return d.Kernel.Start(&d.File.Dispatch, memory, d.withChoices(options))
}

// unseen gives the options for groups that nobody watches. Their results must be those that stepping through them gives.
func (d *dispatch) unseen() engine.Options {
	if d.Kernel.OrderMatters {
		return engine.Options{Mode: engine.Stepped}
	}
	return engine.Options{Ordered: d.together}
}

func (d *dispatch) withChoices(options engine.Options) engine.Options {
	options.Unfused, options.Flushed = d.Unfused, d.Flushed
	return options
}

// mayBeWritten takes nil for a region that is not known.
func (d *dispatch) mayBeWritten(region *ssa.Region) bool {
	if region == nil {
		return true
	} else if region.Parameter < 0 || region.Space == ir.Local {
		return false
	}
	view := d.File.Arguments[region.Parameter].Memory
	return view != nil && d.written[view.Allocation]
}

func (d *dispatch) segments() uint64 {
	if d.together {
		return 1
	}
	return d.groups
}

func (d *dispatch) segmentOf(group uint64) uint64 { return group % d.segments() }

// item is a work-item, by the linear ids of its group and within that.
type item struct {
	group uint64
	lane  alu.Lane
}

func (d *dispatch) groupID(group uint64) [3]uint64 {
	return [3]uint64{group % d.groupCounts[0], group / d.groupCounts[0] % d.groupCounts[1], group / d.groupCounts[0] / d.groupCounts[1]}
}

// shapeOf returns the size of a group, which is smaller at the end of a range that its size does not divide.
func (d *dispatch) shapeOf(group [3]uint64) (shape [3]uint64) {
	for i, local := range d.File.Range.Local {
		shape[i] = min(local, d.File.Range.Global[i]-group[i]*local)
	}
	return shape
}

func linear(id, size [3]uint64) uint64 { return (id[2]*size[1]+id[1])*size[0] + id[0] }

// itemAt finds a work-item by its global id.
func (d *dispatch) itemAt(global [3]uint64) (item, bool) {
	var group, local [3]uint64
	for i, r := 0, d.File.Range; i < len(global); i++ {
		id := global[i] - r.Offset[i]
		if group[i], local[i] = id/r.Local[i], id%r.Local[i]; id >= r.Global[i] {
			return item{}, false
		}
	}
	return item{linear(group, d.groupCounts), alu.Lane(linear(local, d.shapeOf(group)))}, true
}

package engine

import (
	"errors"
	"maps"
	"slices"

	"clscope/debugger/engine/alu"
	"clscope/debugger/engine/ssa"
	"clscope/debugger/engine/texel"
	"clscope/opencl/ir"
)

const pageSize = 4096

// Checkpoint is a moment of an ordered run that it can go back to. It holds the running groups and the pages that have
// been written since, so its cost does not depend on the size of the buffers.
type Checkpoint struct {
	worker                   worker
	faults                   map[faultKey]Fault
	waves                    []savedWave
	taken, finished, printed uint64
	// pages holds the old contents of those that were written between this checkpoint and the next.
	pages map[page][]byte
}

type page struct{ store, number int }

type savedWave struct {
	position
	lanes                 []alu.Lane
	frame, private, local []byte
	texels                []texel.Colour
}

// Checkpoint marks the present moment.
func (e *Execution) Checkpoint() (*Checkpoint, error) {
	if !e.ordered {
		return nil, errors.New("only an ordered run has checkpoints")
	}
	k := e.workers[0]
	c := &Checkpoint{
		worker: worker{next: k.next, end: k.end, yields: k.yields, output: k.output}, faults: map[faultKey]Fault{},
		taken: e.taken.Load(), finished: e.finished.Load(), printed: e.printed.Load(), pages: map[page][]byte{},
	}
	for key, f := range k.faults {
		c.faults[key] = *f
	}
	for _, w := range k.waves {
		c.waves = append(c.waves, savedWave{
			w.clone(slices.Clone), slices.Clone(w.Lanes), slices.Clone(w.Bytes(int(e.frameBytes))), slices.Clone(w.private), slices.Clone(w.local),
			slices.Clone(w.texels),
		})
	}
	if len(e.checkpoints) == 0 {
		e.watched, e.audiences = e.watched|Ops(ssa.Store, ssa.Atomic, ssa.ImageWrite), nil
	}
	e.checkpoints = append(e.checkpoints, c)
	return c, nil
}

// clone shares the strands' uniforms, which never change.
func (p position) clone(cloneLanes func([]alu.Lane) []alu.Lane) position {
	p.waiting, p.strands, p.output = slices.Clone(p.waiting), slices.Clone(p.strands), slices.Clone(p.output)
	for i := range p.waiting {
		p.waiting[i].lanes = cloneLanes(p.waiting[i].lanes)
	}
	for i := range p.strands {
		p.strands[i].lanes = cloneLanes(p.strands[i].lanes)
	}
	return p
}

// Restore goes back to a checkpoint, and forgets the later ones.
func (e *Execution) Restore(c *Checkpoint) error {
	index := slices.Index(e.checkpoints, c)
	if index < 0 {
		return errors.New("the checkpoint has been forgotten")
	}
	for _, later := range slices.Backward(e.checkpoints[index:]) {
		for p, old := range later.pages {
			copy(e.stores[p.store][p.number*pageSize:], old)
		}
		clear(later.pages)
	}
	e.checkpoints = slices.Delete(e.checkpoints, index+1, len(e.checkpoints))
	e.taken.Store(c.taken)
	e.finished.Store(c.finished)
	e.printed.Store(c.printed)
	k := e.workers[0]
	for _, w := range k.waves {
		k.retire(w)
	}
	k.retire(nil)
	*k = c.worker
	k.faults = map[faultKey]*Fault{}
	for key, f := range c.faults {
		k.faults[key] = &f
	}
	for _, saved := range c.waves {
		w := e.newWave(k)
		ownList := func(lanes []alu.Lane) []alu.Lane { return append(w.newList(), lanes...) }
		w.position, w.texels = saved.clone(ownList), slices.Clone(saved.texels)
		w.Activate(ownList(saved.lanes))
		copy(w.Bytes(len(saved.frame)), saved.frame)
		copy(w.private, saved.private)
		copy(w.local, saved.local)
		for i := range w.views {
			w.views[i].written = w.views[i].area.size
		}
		k.waves = append(k.waves, w)
	}
	return nil
}

// Forget frees a checkpoint. The others stay valid.
func (e *Execution) Forget(c *Checkpoint) {
	index := slices.Index(e.checkpoints, c)
	if index > 0 {
		earlier := e.checkpoints[index-1]
		maps.Copy(c.pages, earlier.pages)
		earlier.pages = c.pages
	}
	if index >= 0 {
		e.checkpoints = slices.Delete(e.checkpoints, index, index+1)
	}
}

// journal saves the pages that an op is about to write for the first time since the last checkpoint.
func (w *wave) journal(o *op) {
	if o.area >= 0 && w.execution.areas[o.area].Space != ir.GlobalSpace {
		return
	}
	e := w.execution
	pages := e.checkpoints[len(e.checkpoints)-1].pages
	for _, lane := range w.lanesOf(o) {
		t := w.step.Target(lane)
		if !t.Valid || t.Region.Space != ir.GlobalSpace {
			continue
		}
		for number := int(t.StoreOffset / pageSize); number <= int((t.StoreOffset+t.Size-1)/pageSize); number++ {
			if p := (page{t.Store, number}); pages[p] == nil {
				rest := e.stores[t.Store][number*pageSize:]
				pages[p] = slices.Clone(rest[:min(pageSize, len(rest))])
			}
		}
	}
}

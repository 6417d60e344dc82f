package kernel

import (
	"context"
	"errors"

	"clscope/debugger/check/hazard"
	"clscope/debugger/engine"
	"clscope/debugger/engine/ssa"
)

// GoToInstant goes to the line on which a check has found a fault, as a work-item is about to commit it.
// The instant is a hazard.Finding's.
func (r *Replay) GoToInstant(ctx context.Context, instant string, global [3]uint64) (Stop, error) {
	wanted, exists := r.itemAt(global)
	if !exists {
		return Stop{}, errors.New("the dispatch has no such work-item")
	}
	return r.move(ctx, func() (Stop, error) {
		tick, err := r.tickOf(ctx, instant, wanted.group)
		if err != nil {
			return Stop{}, err
		}
		r.item = wanted
		return Stop{}, r.goTo(ctx, r.segmentOf(wanted.group), tick, false)
	})
}

func (d *dispatch) tickOf(ctx context.Context, instant string, group uint64) (tick uint64, err error) {
	c := d.newCursor()
	defer c.close()
	if err := c.enter(ctx, d.segmentOf(group), false); err != nil {
		return 0, err
	}
	counter := engine.Observer{Ops: engine.Ops(ssa.Line), Before: func(s *engine.Step) bool {
		if s.Site().Location != nil {
			tick++
		}
		return false
	}}
	e, err := hazard.Seek(d.Kernel, &d.File.Dispatch, c.memory.Bytes, d.withChoices(engine.Options{Observers: []engine.Observer{counter}}), instant)
	if err != nil {
		return 0, err
	} else if !d.together {
		e.Only(group, group+1)
	}
	ended, err := e.Continue(ctx)
	if ended {
		return 0, errors.New("the fault does not come about in this replay, where the work-groups run one after another")
	}
	return max(tick, 1), err
}

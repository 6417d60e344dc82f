package kernel

import (
	"context"
	"errors"
	"fmt"
	"math"

	"clscope/debugger/buffer"
	"clscope/debugger/engine"
)

// Change tells how an edit has changed one output.
type Change struct {
	Buffer string
	// Count of Total elements differ. The first of them has gone from Old to New.
	Count, Total, First int
	Old, New            string
}

func (c Change) String() string {
	if c.Count == 0 {
		return c.Buffer + " is unchanged"
	}
	return fmt.Sprintf("%s: %d of %d elements changed; [%d] from %s to %s", c.Buffer, c.Count, c.Total, c.First, c.Old, c.New)
}

// Edited replays the same capture with another build of the kernel, and compares the outputs with those of the
// unedited one. Unless it fails, the new replay takes this one over, with its work-item, and needs Restart.
func (r *Replay) Edited(ctx context.Context, k *engine.Kernel, sources Sources) (edited *Replay, changes []Change, err error) {
	if len(k.Parameters) != len(r.Kernel.Parameters) {
		return nil, nil, errors.New("the edited kernel must keep its parameters, since the arguments are the captured ones")
	}
	given := r.Dispatch
	given.Kernel, given.Sources = k, sources
	if edited, err = Open(r.life, given, r.breakpoints); err != nil {
		return nil, nil, err
	} else if edited.original, edited.Patience = r.original, r.Patience; r.original == nil {
		edited.original = r
	}
	if _, err = edited.Begin(ctx, true); err == nil {
		changes, err = edited.changes(ctx)
	}
	if err != nil {
		edited.original = nil
		edited.Close()
		return nil, nil, err
	} else if r.original != nil {
		r.original = nil
		r.Close()
	}
	edited.item = r.item
	return edited, changes, nil
}

// IsEdited reports whether the kernel is another than the device ran.
func (r *Replay) IsEdited() bool { return r.original != nil }

func (r *Replay) changes(ctx context.Context) (changes []Change, err error) {
	for _, b := range r.Buffers() {
		if !b.IsArgument || (!r.written[b.view.Allocation] && !r.original.written[b.view.Allocation]) {
			continue
		}
		contents, err := r.Contents(ctx, b, Edit, 0, math.MaxInt64)
		if err != nil {
			return nil, err
		}
		var tables [3]*buffer.Table
		for i, data := range [][2][]byte{{contents.Data, contents.Minus}, {contents.Minus}, {contents.Data}} {
			if tables[i], err = (buffer.Contents{Data: data[0], Minus: data[1], Image: contents.Image}).Table(b.Layout); err != nil {
				return nil, err
			}
		}
		s := tables[0].Summarize(buffer.AllComponents)
		c := Change{Buffer: b.Name, Count: s.NotZero, Total: tables[0].Len, First: s.FirstNotZero}
		if c.Count > 0 {
			c.Old, c.New = tables[1].Text(c.First), tables[2].Text(c.First)
		}
		changes = append(changes, c)
	}
	return changes, nil
}

package host

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"clscope/debugger/amd64"
	"clscope/debugger/expr"
	"clscope/debugger/ptrace"
)

// watch is a watchpoint on the memory that its expression stood for when it was set.
type watch struct {
	owner  *breakpoint
	value  expr.Value
	last   []byte
	pieces []amd64.Watched
	// A variable on the stack is watched only for as long as its frame lasts.
	thread *ptrace.Thread
	frame  Frame
}

// Change is what a watchpoint has seen.
type Change struct {
	Expression string
	Old, New   expr.Value
}

// watchSelected sets a watchpoint in the selected frame. Before the program has started, it waits for that.
func (c *Controller) watchSelected(b *breakpoint) error {
	if len(c.images) == 0 {
		return nil
	}
	in, err := c.scope()
	if err != nil {
		return err
	}
	return in.image.watch(b, in, c.thread, c.frames)
}

func (im *image) watch(b *breakpoint, in *scope, thread *ptrace.Thread, frames []Frame) error {
	w := &watch{owner: b, value: expr.Evaluate(b.Location, in)}
	last, err := w.value.Bytes()
	address, inMemory := w.value.Address()
	if err != nil {
		return err
	} else if !inMemory {
		return fmt.Errorf("%s is not in memory, so it cannot be watched", b.Location)
	}
	w.last, w.pieces = last, amd64.SplitForWatching(address, uint64(len(last)))
	for _, f := range slices.Backward(frames) {
		if a := f.activation; address < a.CFA && address >= a.Registers.SP()-amd64.RedZone {
			w.thread, w.frame = thread, f
		}
	}
	if err = im.setWatches(append(slices.Clip(im.watches), w)); err != nil {
		_ = im.setWatches(im.watches) // these were accepted before
	}
	return err
}

func (im *image) setWatches(watches []*watch) error {
	var pieces []amd64.Watched
	for _, w := range watches {
		pieces = append(pieces, w.pieces...)
	}
	if len(pieces) > amd64.WatchSlots {
		return errors.New("the processor can watch at most 4 aligned pieces of up to 8 bytes in all")
	} else if err := im.process.Watch(pieces); err != nil {
		return fmt.Errorf("the processor's debug registers cannot be set: %w", err)
	}
	im.watches = watches
	return nil
}

func (c *Controller) unwatch(im *image, b *breakpoint) {
	if !slices.ContainsFunc(im.watches, func(w *watch) bool { return w.owner == b }) {
		return
	}
	if !c.frozen {
		im.process.Freeze()
		defer im.process.Release()
	}
	_ = im.setWatches(slices.DeleteFunc(slices.Clone(im.watches), func(w *watch) bool { return w.owner == b })) // fewer are accepted
}

// wrote returns the stop after a write to watched memory, if that has changed a value.
func (c *Controller) wrote(thread *ptrace.Thread) (stop *Stop) {
	im := c.images[thread.Process]
	for _, w := range im.watches {
		now, err := w.value.Bytes()
		if err != nil || bytes.Equal(now, w.last) {
			continue
		}
		c.freeze()
		change := &Change{w.owner.Location, expr.Held(w.value.Type, im.process, w.last, nil), expr.Held(w.value.Type, im.process, now, nil)}
		w.last = now
		if w.hasOutlivedFrame(im) {
			c.unbind(w.owner)
			c.breakpoints = slices.DeleteFunc(c.breakpoints, func(b *breakpoint) bool { return b == w.owner })
			continue
		}
		stops, problem := w.owner.hit(func() expr.Value {
			frames := im.upToOwnFrame(thread)
			in := frames[ownFrame(frames)].scope()
			in.extra, in.extraFirst = []Variable{{Name: w.owner.Location, Value: w.value}}, true
			return expr.Evaluate(w.owner.Condition, in)
		})
		if stops && stop == nil {
			stop = &Stop{thread: thread, Change: change}
			stop.add(w.owner, problem)
		}
	}
	return stop
}

func (w *watch) hasOutlivedFrame(im *image) bool {
	if w.thread == nil {
		return false
	}
	for f := range im.walk(w.thread, 0, false) {
		if f.activation.CFA == w.frame.activation.CFA && f.Function == w.frame.Function {
			return false
		}
	}
	return true
}

package kernel

import (
	"context"
	"errors"
	"math"
	"math/bits"
	"slices"
	"sync/atomic"
	"time"

	"clscope/debugger/engine"
	"clscope/debugger/engine/ssa"
	"clscope/opencl/capture"
)

const (
	// shortestSpacing is the fewest ticks between checkpoints. Large groups space them further, to keep their cost down.
	shortestSpacing = 64
	// maxHistory bounds the memory of the checkpoints, beside the first and the last.
	maxHistory = 256 << 20

	endOfSegment = math.MaxUint64
	spoilt       = math.MaxUint64
)

// watcher sees a run. Its functions may be nil.
type watcher struct {
	// line is told of each tick, and can pause the run there.
	line func(*engine.Step) (pause bool)
	// writing and written are told of stores and atomics, before and after.
	writing, written func(*engine.Step)
}

// cursor is a run of a dispatch that can be put at any moment.
type cursor struct {
	*dispatch
	memory *capture.Memory
	// The memory has the results of the segments below done, and of the present one so far. printed is the output of
	// those that the stepped execution does not know of.
	done    uint64
	printed []byte
	stepped *engine.Execution

	segment, tick uint64
	// step is nil before a segment's first tick and after its last.
	step *engine.Step
	// marks begin with that of the segment's start, and thin out with age.
	marks   []mark
	spacing uint64

	watcher watcher
	limit   uint64
	// running is the execution that Progress asks.
	running atomic.Pointer[engine.Execution]
}

type mark struct {
	*engine.Checkpoint
	tick uint64
}

func (d *dispatch) newCursor() *cursor { return &cursor{dispatch: d, done: spoilt} }

func (c *cursor) close() {
	if c.memory != nil {
		c.memory.Free()
	}
	c.memory, c.step, c.done = nil, nil, spoilt
}

// isExact reports whether all earlier groups have run, and no later ones.
func (c *cursor) isExact() bool { return c.done == c.segment }

// enter goes to the start of a segment. Unless exact is set, it runs the earlier ones only if that can tell.
func (c *cursor) enter(ctx context.Context, segment uint64, exact bool) (err error) {
	exact = exact || !c.isolated
	switch {
	case c.done == spoilt || (exact && segment < c.done):
		err = c.reset(!exact || segment == 0)
	case c.step == nil && c.tick > 0 && c.isExact() && segment > c.segment:
		err = c.commit()
	default:
		err = c.restore(0)
	}
	if err == nil && exact && segment > c.done {
		err = c.hurryTo(ctx, segment)
	}
	if err != nil {
		c.done, c.step = spoilt, nil
		return err
	}
	c.segment = segment
	return c.restore(0)
}

func (c *cursor) reset(sparse bool) (err error) {
	newMemory := c.File.NewMemory
	if c.close(); sparse {
		newMemory = c.File.NewSparseMemory
	}
	if c.memory, err = newMemory(c.written); err != nil {
		return err
	}
	c.done, c.printed = 0, nil
	return c.restart()
}

func (c *cursor) restart() (err error) {
	writes := engine.Ops(ssa.Store, ssa.Atomic, ssa.ImageWrite)
	c.marks = nil
	c.stepped, err = c.start(c.memory.Bytes, engine.Options{Mode: engine.Stepped, Observers: []engine.Observer{
		{Ops: engine.Ops(ssa.Line), Before: c.beginLine},
		{Ops: writes, Before: func(s *engine.Step) bool { return tell(c.watcher.writing, s) }, After: func(s *engine.Step) { tell(c.watcher.written, s) }},
	}})
	if err != nil {
		return err
	}
	return c.mark(0)
}

func tell(listener func(*engine.Step), s *engine.Step) (pause bool) {
	if listener != nil {
		listener(s)
	}
	return false
}

// commit makes the results of a segment that has ended part of the past.
func (c *cursor) commit() error {
	for _, m := range c.marks {
		c.stepped.Forget(m.Checkpoint)
	}
	c.marks, c.done = nil, c.done+1
	return c.mark(0)
}

func (c *cursor) hurryTo(ctx context.Context, segment uint64) error {
	fast, err := c.start(c.memory.Bytes, c.unseen())
	if err != nil {
		return err
	}
	fast.Only(c.done, segment)
	c.running.Store(fast)
	defer c.running.Store(nil)
	if _, err := fast.Continue(ctx); err != nil {
		return err
	}
	c.done, c.printed = segment, slices.Concat(c.output(), fast.Result().Output)
	return c.restart()
}

func (c *cursor) output() []byte { return slices.Concat(c.printed, c.stepped.Result().Output) }

func (c *cursor) mark(tick uint64) error {
	checkpoint, err := c.stepped.Checkpoint()
	c.marks = append(c.marks, mark{checkpoint, tick})
	return err
}

// restore goes back to just before the tick of a mark.
func (c *cursor) restore(index int) error {
	err := c.stepped.Restore(c.marks[index].Checkpoint)
	if c.marks, c.tick, c.step = c.marks[:index+1], max(c.marks[index].tick, 1)-1, nil; index == 0 && !c.together {
		c.stepped.Only(c.segment, c.segment+1)
	}
	return err
}

func (c *cursor) beginLine(s *engine.Step) (pause bool) {
	if s.Site().Location == nil {
		return false
	}
	if c.tick++; c.tick%max(c.spacing, shortestSpacing) == 0 && c.tick > c.marks[len(c.marks)-1].tick {
		_ = c.mark(c.tick) // an ordered run cannot refuse
		c.thin(s)
	}
	return c.tick >= c.limit || (c.watcher.line != nil && c.watcher.line(s))
}

// thin keeps two marks for each doubling of age, so that going back costs about as much as coming forward did.
func (c *cursor) thin(s *engine.Step) {
	if _, lanes := s.Groups(); c.spacing == 0 {
		size, _ := c.marks[len(c.marks)-1].Size()
		c.spacing = max(shortestSpacing, uint64(1)<<bits.Len(uint(size/lanes/8)))
	}
	total := 0
	for i := len(c.marks) - 2; i > 0; i-- {
		m := c.marks[i]
		groups, pages := m.Size()
		if c.tick-m.tick >= 4<<bits.TrailingZeros64(m.tick) || total+groups+pages > maxHistory {
			c.stepped.Forget(m.Checkpoint)
			c.marks = slices.Delete(c.marks, i, i+1)
		} else {
			total += groups + pages
		}
	}
}

// run goes on until the watcher pauses, the tick reaches the limit, or the segment ends, which leaves no step.
// If the context ends, so does the run, at a line.
func (c *cursor) run(ctx context.Context, limit uint64, w watcher) error {
	c.limit, c.watcher, c.step = limit, w, nil
	ended, err := c.stepped.Continue(ctx)
	if err != nil && ctx.Err() != nil {
		// The engine stops anywhere, and a line is never far.
		soon, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		c.limit = 0
		ended, _ = c.stepped.Continue(soon)
	} else if err != nil {
		c.done = spoilt
		return err
	}
	if !ended {
		c.step = c.stepped.Paused()
	}
	return err
}

// rewind goes back to the latest mark that is at or before a tick, and reports whether that is the segment's start.
func (c *cursor) rewind(tick uint64) (atStart bool, err error) {
	index := len(c.marks) - 1
	for c.marks[index].tick > tick {
		index--
	}
	return index == 0, c.restore(index)
}

// seek goes to a tick of the present segment, or to its last.
func (c *cursor) seek(ctx context.Context, tick uint64) (err error) {
	if c.step != nil && tick == c.tick {
		return nil
	} else if tick <= c.tick {
		_, err = c.rewind(tick)
	}
	if err == nil {
		err = c.run(ctx, tick, watcher{})
	}
	if err == nil && c.step == nil && c.tick == 0 {
		return errors.New("the work-group runs no line")
	} else if err == nil && c.step == nil {
		return c.seek(ctx, c.tick)
	}
	return err
}

// goTo goes to any moment.
func (c *cursor) goTo(ctx context.Context, segment, tick uint64, exact bool) error {
	if c.done == spoilt || segment != c.segment || (exact && !c.isExact()) {
		if err := c.enter(ctx, segment, exact); err != nil {
			return err
		}
	}
	return c.seek(ctx, tick)
}

// lookBack runs ever longer stretches that end before a tick of the present segment, until found is true after one.
// Each stretch gets a new watcher.
func (c *cursor) lookBack(ctx context.Context, before uint64, newWatcher func(atStart bool) watcher, found func() bool) error {
	for length := uint64(2); ; {
		atStart, err := c.rewind(before - min(length, before))
		if length = 2 * (before - c.tick); err == nil {
			err = c.run(ctx, before, newWatcher(atStart))
		}
		if err != nil || atStart || found() {
			return err
		}
	}
}

package kernel

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"clscope/debugger/engine/ssa"
	"clscope/debugger/expr"
	"clscope/debugger/host"
	"clscope/debugger/symbols"
	"clscope/opencl/capture"
	"clscope/session"
)

// Replay is a dispatch under the debugger, with a work-item and one of its frames selected.
// One goroutine uses it at a time, but any may call Progress. Begin comes first.
type Replay struct {
	*cursor
	// life bounds the runs that no call's context does.
	life context.Context
	// Patience gives the context for a run that a look at memory sets off.
	Patience    func() context.Context
	breakpoints *Breakpoints
	watched     map[int]*spot

	item  item
	frame int
	// atNaN is set at a stop for a NaN, which the next search must pass, and toNaN on the way there.
	atNaN, toNaN bool
	// final is the memory after the dispatch, once that has been asked for.
	final          *capture.Memory
	finalVariables map[string][]byte
	// original is the replay that this one is an edit of.
	original *Replay
	searched atomic.Uint64
}

// Open prepares a replay. Once life ends, nothing more is run.
func Open(life context.Context, given Dispatch, breakpoints *Breakpoints) (*Replay, error) {
	d, err := newDispatch(given)
	if err != nil {
		return nil, err
	}
	r := &Replay{cursor: d.newCursor(), life: life, breakpoints: breakpoints, watched: map[int]*spot{}}
	r.Patience = func() context.Context { return life }
	return r, r.enter(life, 0, false)
}

// Close frees the replay's memory.
func (r *Replay) Close() {
	if r.close(); r.final != nil {
		r.final.Free()
	}
	if r.original != nil {
		r.original.Close()
	}
}

// Progress returns how far through the work-groups a long move is.
func (r *Replay) Progress() (group, groups uint64) {
	if fast := r.running.Load(); fast != nil {
		group, _ = fast.Progress()
		return group, r.groups
	}
	return r.searched.Load(), r.groups
}

// Watch ties a watchpoint to what its expression stands for in the selected frame.
func (r *Replay) Watch(id int, expression string) (err error) {
	r.watched[id], err = r.spotOf(expression)
	return err
}

// where returns a lane's site. One that has ended stands at the kernel's end.
func (c *cursor) where(lane uint16) (site *ssa.Site, ended bool) {
	if site = c.step.Where(lane); site != nil && site.Location != nil {
		return site, false
	}
	for _, line := range slices.Backward(c.lines) {
		if site = line.Site; site.Call.Caller == nil {
			break
		}
	}
	return site, true
}

// sites returns the selected work-item's stack.
func (r *Replay) sites() (sites []*ssa.Site) {
	site, _ := r.where(r.item.lane)
	for ; site != nil; site = site.Call.Caller {
		if site.Location != nil {
			sites = append(sites, site)
		}
	}
	return sites
}

// Frames returns the selected work-item's stack, and the level of the selected frame.
func (r *Replay) Frames() (frames []session.Frame, selected int) {
	for level, site := range r.sites() {
		place := r.sources.Places(site.Location)[0]
		frames = append(frames, session.Frame{Level: level, Function: site.Scope.Function, File: place.File, Line: place.Line, Kernel: true})
	}
	return frames, r.frame
}

// SelectFrame selects a frame by its level, and reports whether there is one.
func (r *Replay) SelectFrame(level int) bool {
	found := level >= 0 && level < len(r.sites())
	if found {
		r.frame = level
	}
	return found
}

func (r *Replay) scope() *scope {
	s := r.scopeAt(r.sites()[r.frame])
	s.lane, s.replay = r.item.lane, r
	return s
}

// settle has the earlier groups run, if they have been put off.
func (r *Replay) settle() error {
	if r.isExact() {
		return nil
	}
	segment, tick := r.segment, r.tick
	err := r.goTo(r.Patience(), segment, tick, true)
	if err != nil {
		_ = r.goTo(r.life, segment, tick, false) // it has been there before
		err = fmt.Errorf("the earlier work-groups were not run: %w", err)
	}
	return err
}

// Scope returns what names mean in the selected frame, until the next move.
func (r *Replay) Scope() expr.Scope { return r.scope() }

// Variables returns the selected frame's arguments and the locals that it has reached.
func (r *Replay) Variables() []host.Variable { return r.scope().variables() }

// Format says how to write the kernel's values.
func (r *Replay) Format(radix byte) expr.Format { return r.format(r.step, radix) }

// Output returns what the dispatch has printed so far.
func (r *Replay) Output() ([]byte, error) {
	if !r.prints {
		return nil, nil
	}
	err := r.settle()
	return r.output(), err
}

// Find returns the first line of a location in the kernel.
func (r *Replay) Find(location host.Location) (symbols.Location, bool) {
	m := r.locate(location)
	if len(m.lines) == 0 {
		return symbols.Location{}, false
	}
	return r.sources.Places(m.lines[0].Site.Location)[0], true
}

// Reach returns how many of some bytes from a pointer on are in its region, or all if it points outside.
func (r *Replay) Reach(pointer uint64, size int) int {
	if t := r.step.Locate(pointer); t.Valid {
		return int(min(t.Size, int64(size)))
	}
	return size
}

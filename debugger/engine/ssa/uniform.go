package ssa

import (
	"slices"

	"clscope/debugger/engine/alu"
	"clscope/opencl/ir"
)

// maxRetryLoop is the most operations in a loop that is worth running a lane at a time under contention.
const maxRetryLoop = 64

// watches reports whether a value reads what another work-item may be about to write.
func watches(v *Value) bool {
	access := v.Access()
	return (v.Op == Atomic || v.Op == Load && access.Volatile) && access.Space != ir.Private
}

// dependents marks the values that depend on one that watches.
func (g *Graph) dependents() []bool {
	marked := make([]bool, g.Values)
	for changed := true; changed; {
		changed = false
		for v := range g.values {
			if !marked[v.ID] && (watches(v) || slices.ContainsFunc(v.Args, func(arg *Value) bool { return marked[arg.ID] })) {
				marked[v.ID], changed = true, true
			}
		}
	}
	return marked
}

// findWaits finds the loops that read such memory and branch on it.
func (g *Graph) findWaits() {
	dependent := g.dependents()
	for _, l := range g.loops {
		var watching, branching, exchanging bool
		size := 0
		for _, b := range g.Blocks[l.Header.Index : l.Latch.Index+1] {
			branching = branching || b.Control != nil && dependent[b.Control.ID]
			size += len(b.Values)
			for _, v := range b.Values {
				watching = watching || watches(v)
				exchanging = exchanging || v.Op == Atomic && v.Access().Combiner == CompareExchange
			}
		}
		l.Waits = watching && branching
		l.Retries = l.Waits && exchanging && size <= maxRetryLoop
		g.Waits = g.Waits || l.Waits
	}
	// Sub-groups that have been parted by a wait meet their barriers in their own time.
	for v := range g.values {
		g.Loose = g.Loose || g.Waits && v.Op == Barrier && v.Detail.(Meeting).Scope == SubGroup
	}
}

// findVarying marks the values that may differ between lanes. It assumes the least, until loops add no more.
func (g *Graph) findVarying() {
	for v := range g.values {
		v.Varying = false
	}
	for _, l := range g.loops {
		l.divergent = false
	}
	for g.spreadVarying() {
	}
}

func (g *Graph) spreadVarying() (changed bool) {
	// parted is the index of the latest block at whose end lanes may part.
	parted := -1
	for _, b := range g.Blocks {
		for _, phi := range b.Phis {
			if !phi.Varying && (g.mixes(b, parted) || b.anyVaries(phi.Args)) {
				phi.Varying, changed = true, true
			}
		}
		for _, v := range b.Values {
			if !v.Varying && (g.variesItself(v) || b.anyVaries(v.Args)) {
				v.Varying, changed = true, true
			}
		}
		if b.Control != nil && b.varies(b.Control) {
			parted = b.Index
		}
		if l := b.Loop; l != nil && l.Latch == b && !l.divergent && (l.Waits || parted >= l.Header.Index) {
			l.divergent, changed = true, true
		}
	}
	return changed
}

// mixes reports whether lanes may meet in b after taking different ways.
func (g *Graph) mixes(b *Block, parted int) bool {
	switch {
	case g.Loose:
		return true
	case b.Loop != nil && b.Loop.Header == b:
		return b.Loop.Retries
	}
	since := b.dominator.Index
	for l := b.dominator.Loop; !l.Contains(b); l = l.Parent {
		since = l.Header.Index
	}
	return parted >= since
}

func (g *Graph) variesItself(v *Value) bool {
	switch v.Op {
	case Load, Store:
		access := v.Access()
		space := access.Space
		if access.Region != nil {
			space = access.Region.Space
		}
		shared := g.Alone || space == ir.GlobalSpace || space == ir.ConstantSpace || space == ir.Local && !g.Batched
		return !shared || g.Loose || access.Volatile || access.Block
	case Atomic, Collective, ImageRead, ImageWrite, Print:
		return true
	default:
		return false
	}
}

// varies reports whether a value may differ between the lanes that use it in b.
func (b *Block) varies(v *Value) bool { return v.Varying || b.outlives(v) }

func (b *Block) anyVaries(values []*Value) bool { return slices.ContainsFunc(values, b.varies) }

// outlives reports whether b uses a value after a loop that lanes leave at different times, each with its own last one.
func (b *Block) outlives(v *Value) bool {
	if v.Block == nil {
		return false
	}
	for l := v.Block.Loop; !l.Contains(b); l = l.Parent {
		if l.divergent {
			return true
		}
	}
	return false
}

// copyEscapes gives each lane its own copy of the uniform values that it uses after such loops.
func (g *Graph) copyEscapes() {
	copies := map[*Value]*Value{}
	redirect := func(b *Block, use **Value) {
		v := *use
		if v == nil || v.Varying || !b.outlives(v) {
			return
		}
		if copies[v] == nil {
			g.Site = v.Site
			own := g.newValue(Compute, v.Size, nil, v)
			own.Function, own.Varying = alu.Find(alu.Copy, alu.UnsignedOf(v.Size)), true
			copies[v] = v.Block.add(own)
		}
		*use = copies[v]
	}
	for v := range g.values {
		for i := range v.Args {
			redirect(v.Block, &v.Args[i])
		}
	}
	for _, b := range g.Blocks {
		redirect(b, &b.Control)
	}
}

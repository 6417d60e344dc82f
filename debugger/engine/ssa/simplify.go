package ssa

import (
	"slices"

	"clscope/debugger/engine/alu"
	"clscope/opencl/ir"
)

// maxRounds bounds how often passes are repeated for what they open up for each other.
const maxRounds = 5

// Optimize makes the graph ready to run.
func (g *Graph) Optimize() {
	for round := range maxRounds {
		g.order()
		g.simplify()
		reshaped := g.reshape()
		if !g.promote() && !reshaped && round > 0 {
			break
		}
	}
	g.order()
	g.joinBlocks()
	g.simplify()
	g.arrange()
	g.splitEdges()
	g.arrange()
	g.simplify()
	g.dropFirstDeclarations()
	g.findRegions()
	g.findWaits()
	g.findVarying()
	g.selectAddresses()
	g.simplify()
	g.hoist()
	g.fuse()
	g.findVarying()
	g.copyEscapes()
}

// dropFirstDeclarations drops those that are reached once, when their memory is undefined anyway.
func (g *Graph) dropFirstDeclarations() {
	for _, b := range g.Blocks {
		if b.Loop == nil && !g.Loose {
			b.Values = slices.DeleteFunc(b.Values, func(v *Value) bool { return v.Op == Declare })
		}
	}
}

func resolve(v *Value) *Value {
	final := v
	for final.replacement != nil {
		final = final.replacement
	}
	for v != final {
		v, v.replacement = v.replacement, final
	}
	return final
}

func (v *Value) resolveArgs() {
	for i, arg := range v.Args {
		v.Args[i] = resolve(arg)
	}
}

// values yields the phis and the other values of every block.
func (g *Graph) values(yield func(*Value) bool) {
	for _, b := range g.Blocks {
		for _, list := range [][]*Value{b.Phis, b.Values} {
			for _, v := range list {
				if !yield(v) {
					return
				}
			}
		}
	}
}

// rewrite passes each value of a block to a function, which may emit others before it, and keeps it if that returns nil.
func (g *Graph) rewrite(b *Block, replacement func(*Value) *Value) {
	values := b.Values
	g.Current, b.Values = b, make([]*Value, 0, len(values))
	for _, v := range values {
		v.resolveArgs()
		g.Site = v.Site
		if v.replacement = replacement(v); v.replacement == nil {
			b.add(v)
		}
	}
}

// simplify folds values, shares those that are equal, and drops those that are unused.
func (g *Graph) simplify() {
	g.known = map[computeKey]*Value{}
	for _, b := range g.Blocks {
		b.Phis = slices.DeleteFunc(b.Phis, replaceTrivial)
		g.rewrite(b, g.simpler)
	}
	g.known = nil
	g.sweep()
}

func (g *Graph) simpler(v *Value) *Value {
	switch {
	case v.Op == Pick && v.Args[0].Op == Constant:
		return v.Args[1+v.Args[0].Bits%uint64(len(v.Args)-1)]
	case v.Op == Load && !g.Traced && v.Access().Region == nil:
		return g.constantAt(v)
	case v.Op == Subscript && v.Args[0].IsConstant(1):
		return v.Args[0]
	case v.Op != Compute:
		return nil
	}
	found := g.find(v.Function, v.Args)
	if found == nil {
		g.remember(v)
	}
	return found
}

// constantAt returns what a load gives, if it reads a known place in a constant variable.
func (g *Graph) constantAt(load *Value) *Value {
	region, offset := ConstantAddress(load.Args[0])
	if region == nil || region.Space != ir.ConstantSpace || offset < 0 || offset > int64(len(region.Initial))-load.Access().Extent {
		return nil
	}
	return g.Constant(load.Size, alu.Decode(region.Initial[offset+load.Access().Part:][:load.Size]))
}

// replaceTrivial replaces a phi that can have only one value.
func replaceTrivial(phi *Value) bool {
	var only *Value
	phi.resolveArgs()
	for _, arg := range phi.Args {
		if arg != phi && arg != only {
			if only != nil {
				return false
			}
			only = arg
		}
	}
	phi.replacement = only
	return true
}

func (g *Graph) hasEffect(v *Value) bool {
	switch v.Op {
	case Compute:
		return !g.movable(v)
	case Load:
		return v.Access().Reports
	case Undefined, Phi, Pick, Texel, ImageQuery:
		return false
	default:
		return true
	}
}

// sweep resolves all uses, and drops the values that no effect depends on.
func (g *Graph) sweep() {
	live := make([]bool, g.Values)
	var work []*Value
	mark := func(v *Value) {
		if !live[v.ID] {
			live[v.ID], work = true, append(work, v)
		}
	}
	for v := range g.values {
		if v.resolveArgs(); g.hasEffect(v) {
			mark(v)
		}
	}
	for _, b := range g.Blocks {
		if b.Control != nil {
			b.Control = resolve(b.Control)
			mark(b.Control)
		}
	}
	for len(work) > 0 {
		v := work[len(work)-1]
		work = work[:len(work)-1]
		for _, arg := range v.Args {
			mark(arg)
		}
	}
	dead := func(v *Value) bool { return !live[v.ID] }
	for _, b := range g.Blocks {
		b.Phis, b.Values = slices.DeleteFunc(b.Phis, dead), slices.DeleteFunc(b.Values, dead)
	}
}

// hoist moves computations out of the loops in which they do not change.
func (g *Graph) hoist() {
	for _, b := range g.Blocks {
		if b.Loop == nil {
			continue
		}
		b.Values = slices.DeleteFunc(b.Values, func(v *Value) bool {
			var outermost *Loop
			for l := b.Loop; l != nil && g.movable(v) && !slices.ContainsFunc(v.Args, l.defines); l = l.Parent {
				outermost = l
			}
			if outermost != nil {
				outermost.Header.dominator.add(v)
			}
			return outermost != nil
		})
	}
}

func (l *Loop) defines(v *Value) bool { return v.Block != nil && l.Contains(v.Block) }

func (g *Graph) countUses() []int {
	uses := make([]int, g.Values)
	for v := range g.values {
		for _, arg := range v.Args {
			uses[arg.ID]++
		}
	}
	for _, b := range g.Blocks {
		if b.Control != nil {
			uses[b.Control.ID]++
		}
	}
	return uses
}

// fuse makes one operation of an integer product and the sum that is its only use.
func (g *Graph) fuse() {
	uses := g.countUses()
	for v := range g.values {
		for i := 0; i < 2 && v.Is(alu.Add) && !v.Function.Type.IsFloat(); i++ {
			product := v.Args[i]
			if product.Is(alu.Multiply) && !product.Function.Type.IsFloat() && product.Varying && product.Block == v.Block && uses[product.ID] == 1 {
				v.Function, v.Args = alu.Find("mad", v.Function.Type), []*Value{product.Args[0], product.Args[1], v.Args[1-i]}
			}
		}
	}
	g.sweep()
}

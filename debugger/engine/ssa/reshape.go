package ssa

import (
	"slices"

	"clscope/debugger/engine/alu"
)

// maxFlattened is how many operations all lanes may do needlessly, to spare them parting and meeting again.
const maxFlattened = 10

// reshape removes branches and blocks, and reports whether it did.
func (g *Graph) reshape() (changed bool) {
	uses := g.countUses()
	for _, b := range g.Blocks {
		changed = g.decide(b) || !g.Traced && b.bypass(uses) || changed
	}
	if changed {
		g.order()
	}
	// From the end, so that an inner choice is flat before the one around it is looked at.
	for _, b := range slices.Backward(g.Blocks) {
		if b.Exit == Branch && !g.Traced {
			changed = g.flatten(b) || changed
		}
	}
	for _, b := range g.Blocks {
		b.absorb()
	}
	g.order()
	g.sweep()
	return changed
}

// decide turns a choice by a constant into a jump.
func (g *Graph) decide(b *Block) bool {
	if b.Exit == Branch && b.Control.Is(alu.Xor) && b.Control.Args[1].IsConstant(1) {
		b.Control = b.Control.Args[0]
		slices.Reverse(b.Successors)
	}
	if b.Control == nil || b.Control.Op != Constant {
		return false
	}
	taken := b.Successors[b.Cases[b.Control.Bits]]
	if b.Exit == Branch && b.Control.Bits == 0 {
		taken = b.Successors[1]
	}
	for _, successor := range b.Successors {
		successor.keepPredecessors(func(p *Block) bool { return p != b || successor == taken })
	}
	b.Exit, b.Control, b.Successors = Jump, nil, []*Block{taken}
	return true
}

// bypass leads the ways on which the result of && or || is known past the block that only tests that.
func (b *Block) bypass(uses []int) (changed bool) {
	if b.Exit != Branch || len(b.Values) > 0 || len(b.Phis) != 1 || b.Control != b.Phis[0] || uses[b.Control.ID] != 1 {
		return false
	}
	for i, from := range b.Predecessors {
		known := b.Control.Args[i]
		if target := b.Successors[^known.Bits&1]; known.Op == Constant && len(target.Phis) == 0 && !slices.Contains(from.Successors, target) {
			replace(from.Successors, b, target)
			target.Predecessors, b.Predecessors[i], changed = append(target.Predecessors, from), nil, true
		}
	}
	b.keepPredecessors(func(p *Block) bool { return p != nil })
	return changed
}

// absorb takes in the blocks that follow b and nothing else.
func (b *Block) absorb() {
	for b.Exit == Jump && len(b.Successors[0].Predecessors) == 1 {
		next := b.Successors[0]
		for _, phi := range next.Phis {
			phi.replacement = phi.Args[0]
		}
		for _, v := range next.Values {
			b.add(v)
		}
		b.Exit, b.Control, b.Cases, b.Site, b.Successors = next.Exit, next.Control, next.Cases, next.Site, next.Successors
		for _, successor := range b.Successors {
			replace(successor.Predecessors, next, b)
		}
		*next = Block{}
	}
}

// isCheapArm reports whether a block is only a few cheap computations on the way from a branch to another block.
func isCheapArm(b *Block) bool {
	return b.Exit == Jump && len(b.Predecessors) == 1 && len(b.Phis) == 0 && len(b.Values) <= maxFlattened &&
		!slices.ContainsFunc(b.Values, func(v *Value) bool { return v.Op != Compute || !v.Function.Cheap })
}

// flatten computes both arms of a branch, and selects between their results.
func (g *Graph) flatten(b *Block) bool {
	// Each way leads from its last block, which is b if it has no arm, to its end.
	last, ends, cost := [2]*Block{b, b}, [2]*Block(b.Successors), 0
	for i, arm := range b.Successors {
		if len(arm.Predecessors) == 1 {
			arm.absorb()
		}
		if isCheapArm(arm) {
			last[i], ends[i] = arm, arm.Successors[0]
			cost += len(arm.Values)
		}
	}
	join := ends[0]
	if join != ends[1] {
		return false
	}
	yes, no := slices.Index(join.Predecessors, last[0]), slices.Index(join.Predecessors, last[1])
	for _, phi := range join.Phis {
		cost += int(alu.Truth(phi.Args[yes] != phi.Args[no]))
	}
	if cost > maxFlattened {
		return false
	}
	for _, arm := range last {
		if arm != b {
			for _, v := range arm.Values {
				b.add(v)
			}
			*arm = Block{}
		}
	}
	g.Current, g.Site = b, b.Site
	for _, phi := range join.Phis {
		phi.Args[yes] = g.Select(b.Control, phi.Args[yes], phi.Args[no])
	}
	join.Predecessors[yes], join.Predecessors[no] = b, nil
	join.keepPredecessors(func(p *Block) bool { return p != nil })
	b.Exit, b.Control, b.Successors = Jump, nil, []*Block{join}
	return true
}

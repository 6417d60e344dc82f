package ssa

import "slices"

func (b *Block) dominates(other *Block) bool { return b.enter <= other.enter && other.leave <= b.leave }

// Contains reports whether a block is in the loop. A nil loop stands for the whole kernel.
func (l *Loop) Contains(b *Block) bool {
	return l == nil || l.Header.Index <= b.Index && b.Index <= l.Latch.Index
}

func (l *Loop) level() int {
	if l == nil {
		return 0
	}
	return l.depth
}

// keepPredecessors drops the edges from other blocks.
func (b *Block) keepPredecessors(keep func(*Block) bool) {
	kept := 0
	for i, predecessor := range b.Predecessors {
		if keep(predecessor) {
			b.Predecessors[kept] = predecessor
			for _, phi := range b.Phis {
				phi.Args[kept] = phi.Args[i]
			}
			kept++
		}
	}
	b.Predecessors = b.Predecessors[:kept]
	for _, phi := range b.Phis {
		phi.Args = phi.Args[:kept]
	}
}

func replace(blocks []*Block, old, replacement *Block) {
	blocks[slices.Index(blocks, old)] = replacement
}

// funnel leads the chosen edges into b through a new block.
func (g *Graph) funnel(b *Block, chosen func(*Block) bool) {
	through := g.NewBlock()
	through.Exit, through.Successors = Jump, []*Block{b}
	merged := make([]*Value, len(b.Phis))
	for n, phi := range b.Phis {
		merged[n] = g.Phi(through, phi.Size)
	}
	for i, predecessor := range b.Predecessors {
		if chosen(predecessor) {
			replace(predecessor.Successors, b, through)
			through.Predecessors = append(through.Predecessors, predecessor)
			for n, phi := range b.Phis {
				merged[n].Args = append(merged[n].Args, phi.Args[i])
			}
		}
	}
	b.keepPredecessors(func(p *Block) bool { return !chosen(p) })
	b.Predecessors = append(b.Predecessors, through)
	for n, phi := range b.Phis {
		phi.Args = append(phi.Args, merged[n])
	}
}

// order puts the blocks that can be reached in reverse postorder, and finds their dominators.
func (g *Graph) order() {
	const unseen = -1
	for _, b := range g.Blocks {
		b.Index, b.dominator, b.dominated, b.Loop = unseen, nil, nil, nil
	}
	var finished []*Block
	var visit func(*Block)
	visit = func(b *Block) {
		b.Index = 0
		for _, successor := range slices.Backward(b.Successors) {
			if successor.Index == unseen {
				visit(successor)
			}
		}
		finished = append(finished, b)
	}
	visit(g.Blocks[0])
	slices.Reverse(finished)
	for _, b := range finished {
		b.keepPredecessors(func(p *Block) bool { return p.Index != unseen })
	}
	g.setBlocks(finished)
	g.findDominators()
}

func (g *Graph) setBlocks(blocks []*Block) {
	g.Blocks = blocks
	for i, b := range blocks {
		b.Index = i
	}
}

// findDominators is the iteration of Cooper, Harvey and Kennedy.
func (g *Graph) findDominators() {
	entry := g.Blocks[0]
	for changed := true; changed; {
		changed = false
		for _, b := range g.Blocks[1:] {
			var common *Block
			for _, p := range b.Predecessors {
				if p == entry || p.dominator != nil {
					common = commonDominator(common, p)
				}
			}
			changed = changed || b.dominator != common
			b.dominator = common
		}
	}
	for _, b := range g.Blocks[1:] {
		b.dominator.dominated = append(b.dominator.dominated, b)
	}
	entry.number(0)
}

func commonDominator(a, b *Block) *Block {
	for a != nil && a != b {
		if a.Index > b.Index {
			a, b = b, a
		}
		b = b.dominator
	}
	return b
}

func (b *Block) number(next int) int {
	b.enter, b.leave = next, next
	for _, child := range b.dominated {
		b.leave = child.number(b.leave + 1)
	}
	return b.leave
}

// arrange gives each loop one block that only enters it and one that only jumps back, and lays it out in one piece.
// Running always the lanes that stand earliest then brings them together wherever their paths meet.
func (g *Graph) arrange() {
	g.order()
	count := len(g.Blocks)
	for _, b := range g.Blocks[:count] {
		if !slices.ContainsFunc(b.Predecessors, b.dominates) {
			continue
		}
		back := map[*Block]bool{}
		for _, p := range b.Predecessors {
			back[p] = b.dominates(p)
		}
		for _, backwards := range []bool{false, true} {
			chosen := func(p *Block) bool { isBack, old := back[p]; return old && isBack == backwards }
			edges := slices.DeleteFunc(slices.Clone(b.Predecessors), func(p *Block) bool { return !chosen(p) })
			if len(edges) > 1 || edges[0].Exit != Jump {
				g.funnel(b, chosen)
			}
		}
	}
	if len(g.Blocks) > count {
		g.order()
	}
	g.findLoops()
}

func (g *Graph) findLoops() {
	g.loops, g.Loose = nil, false
	for _, header := range slices.Backward(g.Blocks) {
		for _, p := range header.Predecessors {
			switch {
			case header.dominates(p):
				g.loops = append(g.loops, collectLoop(header, p))
			case p.Index >= header.Index:
				g.Loose = true
			}
		}
	}
	slices.Reverse(g.loops)
	for _, l := range g.loops {
		l.depth = l.Parent.level() + 1
	}
	if g.Loose {
		// No layout keeps lanes together here, and nothing will count on it.
		for _, b := range g.Blocks {
			b.Loop = nil
		}
		g.loops = nil
	}
	g.gatherLoops()
}

// collectLoop walks back from the latch. The loops inside are known already.
func collectLoop(header, latch *Block) *Loop {
	l := &Loop{Header: header, Latch: latch}
	header.Loop = l
	for work := []*Block{latch}; len(work) > 0; {
		b := work[len(work)-1]
		work = work[:len(work)-1]
		inner := b.Loop
		for inner != nil && inner.Parent != nil {
			inner = inner.Parent
		}
		switch {
		case inner == nil:
			b.Loop = l
			work = append(work, b.Predecessors...)
		case inner != l:
			inner.Parent = l
			work = append(work, inner.Header.Predecessors...)
		}
	}
	return l
}

func (g *Graph) gatherLoops() {
	// A loop's members are its own blocks and the headers of its children.
	members := map[*Loop][]*Block{}
	for _, b := range g.Blocks {
		if b.Loop != nil && b.Loop.Header == b {
			members[b.Loop.Parent] = append(members[b.Loop.Parent], b)
		}
		members[b.Loop] = append(members[b.Loop], b)
	}
	var blocks []*Block
	var place func(*Loop)
	place = func(l *Loop) {
		for _, b := range members[l] {
			if b.Loop == l {
				blocks = append(blocks, b)
			} else {
				place(b.Loop)
			}
		}
	}
	place(nil)
	g.setBlocks(blocks)
}

// splitEdges makes room for the moves that a phi needs at the end of each predecessor.
func (g *Graph) splitEdges() {
	for _, b := range g.Blocks {
		for i, p := range b.Predecessors {
			if len(b.Phis) > 0 && p.Exit != Jump {
				edge := g.NewBlock()
				edge.Exit, edge.Predecessors, edge.Successors = Jump, []*Block{p}, []*Block{b}
				replace(p.Successors, b, edge)
				b.Predecessors[i] = edge
			}
		}
	}
}

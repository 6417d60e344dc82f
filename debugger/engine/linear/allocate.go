package linear

import (
	"cmp"
	"slices"

	"clscope/debugger/engine/ssa"
)

// Only varying values share registers, which keeps the columns in use within the processor's cache. A lane's elements
// are its own, so the liveness of a single work-item decides. A uniform register would also have to outlast the lanes
// that wait elsewhere, and is too small to be worth sharing.

// stretch is the positions from start up to end. An instruction reads at an even position and writes at the next.
type stretch struct{ start, end int }

// web is values that share a register, so that the phis among them need no moves.
type web struct {
	size uint8
	// live is in order.
	live   []stretch
	merged *web
	home   Register
}

func (w *web) root() *web {
	for w.merged != nil {
		if w.merged.merged != nil {
			w.merged = w.merged.merged
		}
		w = w.merged
	}
	return w
}

type use struct {
	block    *ssa.Block
	position int
}

type liveness struct {
	// blocks holds the extent of each. Its exit and its moves are at the last two positions.
	blocks      []stretch
	definitions []int
	uses        [][]use
	// liveIn holds, for each block, the last of the walks that reached its start.
	liveIn []int
	walks  int
}

func newLiveness(g *ssa.Graph) *liveness {
	l := &liveness{make([]stretch, len(g.Blocks)), make([]int, g.Values), make([][]use, g.Values), make([]int, len(g.Blocks)), 0}
	position := 0
	for i, b := range g.Blocks {
		start := position
		for _, phi := range b.Phis {
			l.definitions[phi.ID] = start
		}
		for _, v := range b.Values {
			for _, arg := range v.Args {
				l.use(arg, b, position)
			}
			l.definitions[v.ID] = position + 1
			position += 2
		}
		if b.Control != nil {
			l.use(b.Control, b, position)
		}
		position += 2
		l.blocks[i] = stretch{start, position}
	}
	for _, b := range g.Blocks {
		for _, phi := range b.Phis {
			for edge, arg := range phi.Args {
				from := b.Predecessors[edge]
				l.use(arg, from, l.blocks[from.Index].end-2)
			}
		}
	}
	return l
}

func (l *liveness) use(v *ssa.Value, b *ssa.Block, position int) {
	if v.Block != nil {
		l.uses[v.ID] = append(l.uses[v.ID], use{b, position})
	}
}

// of walks back from the uses of a value to its definition.
func (l *liveness) of(v *ssa.Value) []stretch {
	defined := l.definitions[v.ID]
	live := []stretch{{defined, defined + 1}}
	if v.Op == ssa.Phi {
		for _, from := range v.Block.Predecessors {
			end := l.blocks[from.Index].end
			live = append(live, stretch{end - 1, end})
		}
	}
	l.walks++
	for work := slices.Clone(l.uses[v.ID]); len(work) > 0; {
		u := work[len(work)-1]
		work = work[:len(work)-1]
		if u.block == v.Block {
			live = append(live, stretch{defined, u.position + 1})
			continue
		}
		// The walk mostly goes on to the block before, and sorting each of thousands would take longer than all the rest.
		if last := &live[len(live)-1]; last.start == u.position+1 {
			last.start = l.blocks[u.block.Index].start
		} else {
			live = append(live, stretch{l.blocks[u.block.Index].start, u.position + 1})
		}
		if l.liveIn[u.block.Index] != l.walks {
			l.liveIn[u.block.Index] = l.walks
			for _, from := range u.block.Predecessors {
				work = append(work, use{from, l.blocks[from.Index].end - 1})
			}
		}
	}
	joined, _ := join(live)
	return joined
}

// span is quicker, but has no gaps. It ends with the last use, or with the loop that repeats that.
func (l *liveness) span(v *ssa.Value) stretch {
	s := stretch{l.definitions[v.ID], l.definitions[v.ID] + 1}
	for _, u := range l.uses[v.ID] {
		s.end = max(s.end, u.position+1)
		for loop := u.block.Loop; !loop.Contains(v.Block); loop = loop.Parent {
			s.end = max(s.end, l.blocks[loop.Latch.Index].end)
		}
	}
	return s
}

// join sorts stretches, makes one of those that touch, and reports whether any overlapped.
func join(stretches []stretch) (joined []stretch, overlapped bool) {
	slices.SortFunc(stretches, func(a, b stretch) int { return cmp.Compare(a.start, b.start) })
	joined = []stretch{stretches[0]}
	for _, next := range stretches[1:] {
		last := &joined[len(joined)-1]
		if overlapped = overlapped || next.start < last.end; next.start <= last.end {
			last.end = max(last.end, next.end)
		} else {
			joined = append(joined, next)
		}
	}
	return joined, overlapped
}

func (p *Program) allocate(g *ssa.Graph) {
	l := newLiveness(g)
	webs, merges := make([]*web, g.Values), make([]bool, g.Values)
	for _, b := range g.Blocks {
		for _, phi := range b.Phis {
			for _, v := range append([]*ssa.Value{phi}, phi.Args...) {
				merges[v.ID] = true
			}
		}
	}
	for _, b := range g.Blocks {
		for _, v := range slices.Concat(b.Phis, b.Values) {
			switch {
			case !v.Varying || v.Size == 0:
			case merges[v.ID] || g.Loose:
				webs[v.ID] = &web{size: v.Size, live: l.of(v)}
			default:
				webs[v.ID] = &web{size: v.Size, live: []stretch{l.span(v)}}
			}
		}
	}
	// From the end, so that the move that closes a loop is spared before the one that enters it.
	for _, b := range slices.Backward(g.Blocks) {
		for _, phi := range b.Phis {
			for _, arg := range slices.Backward(phi.Args) {
				coalesce(webs[phi.ID], webs[arg.ID])
			}
		}
	}
	for _, b := range g.Blocks {
		if b.Loop != nil && b.Loop.Header == b {
			p.coalesceCounters(l, b.Loop)
		}
	}
	p.scan(slices.DeleteFunc(slices.Clone(webs), func(w *web) bool { return w == nil || w.merged != nil }))
	for id, w := range webs {
		if w != nil {
			p.registers[id] = w.root().home
		}
	}
}

// coalesceCounters lets a uniform phi share a register with its next value. All lanes that stay in the loop compute that
// together, and those that have left use copies.
func (p *Program) coalesceCounters(l *liveness, loop *ssa.Loop) {
	edge := slices.Index(loop.Header.Predecessors, loop.Latch)
	for _, phi := range loop.Header.Phis {
		next := phi.Args[edge]
		if phi.Varying || next.Op != ssa.Compute || next.Block.Loop != loop || p.registers[next.ID].Size != 0 {
			continue
		}
		if _, overlapped := join(slices.Concat(l.of(phi), l.of(next))); !overlapped {
			p.registers[next.ID] = p.register(phi)
		}
	}
}

// maxStretches keeps the time to coalesce in proportion to the code.
const maxStretches = 256

func coalesce(a, b *web) {
	if a == nil || b == nil {
		return
	}
	if a, b = a.root(), b.root(); a == b || len(a.live)+len(b.live) > maxStretches {
		return
	}
	if live, overlapped := join(slices.Concat(a.live, b.live)); !overlapped {
		a.live, b.merged = live, a
	}
}

// scan is a linear scan over the whole span of each web.
func (p *Program) scan(webs []*web) {
	end := func(w *web) int { return w.live[len(w.live)-1].end }
	slices.SortStableFunc(webs, func(a, b *web) int { return cmp.Compare(a.live[0].start, b.live[0].start) })
	ending := slices.SortedStableFunc(slices.Values(webs), func(a, b *web) int { return cmp.Compare(end(a), end(b)) })
	var free [len(p.Columns)][]Register
	for _, w := range webs {
		for ; end(ending[0]) <= w.live[0].start; ending = ending[1:] {
			free[ending[0].size] = append(free[ending[0].size], ending[0].home)
		}
		if last := len(free[w.size]) - 1; last >= 0 {
			w.home, free[w.size] = free[w.size][last], free[w.size][:last]
		} else {
			w.home = p.newRegister(w.size, true)
		}
	}
}

package ssa

import (
	"maps"
	"math/bits"
	"slices"
	"sort"

	"clscope/debugger/engine/alu"
	"clscope/opencl/ir"
)

// ConstantAddress returns the region and the offset that a pointer is known to have, or nil.
func ConstantAddress(pointer *Value) (*Region, int64) {
	var offset int64
	for pointer.Is(alu.Advance) && pointer.Args[1].Op == Constant {
		offset += int64(pointer.Args[1].Bits)
		pointer = pointer.Args[0]
	}
	if pointer.Op != Address {
		return nil, 0
	}
	return pointer.Detail.(*Region), offset
}

// piece is some bytes of a promoted region that are always accessed together.
type piece struct {
	region *Region
	offset int64
	size   uint8
	// current is its value at the point that renaming has reached.
	current *Value
	stores  []*Block
	// exposed is set if a block reads it before writing it.
	exposed bool
}

type span struct {
	region     *Region
	start, end int64
}

// promoter keeps in values the private regions that are accessed only at constant offsets.
type promoter struct {
	*Graph
	pieces map[*Region][]*piece
	// promoted holds the pieces of each load and store, by its ID.
	promoted [][]*piece
	phis     map[*Block][]assignment
	undo     []assignment
}

type assignment struct {
	piece *piece
	value *Value
}

// promote reports whether it found any such region.
func (g *Graph) promote() bool {
	p := &promoter{Graph: g, pieces: map[*Region][]*piece{}, phis: map[*Block][]assignment{}}
	all := p.cut()
	if len(all) == 0 {
		return false
	}
	p.promoted = make([][]*piece, g.Values)
	for v := range g.values {
		p.promoted[v.ID] = p.covered(v)
		for _, part := range p.promoted[v.ID] {
			stored := len(part.stores) > 0 && part.stores[len(part.stores)-1] == v.Block
			if v.Op != Load && !stored {
				part.stores = append(part.stores, v.Block)
			}
			part.exposed = part.exposed || v.Op == Load && !stored
		}
	}
	p.placePhis(all)
	p.rename(g.Blocks[0])
	g.sweep()
	return true
}

// spanOf returns what a plain load or store covers. Its region is nil if that is not a known part of private memory.
func spanOf(v *Value) span {
	if v.Op != Load && v.Op != Store || v.Access().Mirror || v.Access().Block {
		return span{}
	}
	region, offset := ConstantAddress(v.Args[0])
	if region == nil || region.Space != ir.Private || offset < 0 || offset > region.Size-v.Access().Extent {
		return span{}
	}
	start, size := offset+v.Access().Part, v.Size
	if v.Op == Store {
		size = v.Args[2].Size
	}
	return span{region, start, start + int64(size)}
}

// escaping finds the regions whose addresses have any other use.
func (g *Graph) escaping() map[*Region]bool {
	escapes := map[*Region]bool{}
	escape := func(pointer *Value) {
		if region, _ := ConstantAddress(pointer); region != nil {
			escapes[region] = true
		}
	}
	for v := range g.values {
		switch {
		case v.Is(alu.Advance) && v.Args[1].Op == Constant, v.Op == Store && v.Access().Mirror:
		case spanOf(v).region != nil:
			escape(v.Args[len(v.Args)-1])
		default:
			for _, arg := range v.Args {
				escape(arg)
			}
		}
	}
	return escapes
}

// cut divides the regions that do not escape at the ends of all their accesses.
func (p *promoter) cut() (all []*piece) {
	escapes := p.escaping()
	spans := map[*Region][]span{}
	for v := range p.values {
		if s := spanOf(v); s.region != nil && !escapes[s.region] {
			spans[s.region] = append(spans[s.region], s)
		}
	}
	for _, region := range p.Regions {
		// reach is how far the accesses that start at an offset go.
		reach := map[int64]int64{}
		for _, s := range spans[region] {
			reach[s.start], reach[s.end] = max(reach[s.start], s.end), max(reach[s.end], s.end)
		}
		cuts, covered := slices.Sorted(maps.Keys(reach)), int64(0)
		for i, at := range cuts {
			for covered = max(covered, reach[at]); at < covered && at < cuts[i+1]; {
				size := uint8(1) << (bits.Len64(uint64(cuts[i+1]-at)) - 1)
				p.pieces[region] = append(p.pieces[region], &piece{region: region, offset: at, size: size})
				at += int64(size)
			}
		}
		all = append(all, p.pieces[region]...)
	}
	return all
}

// covered returns the pieces that a value loads or stores.
func (p *promoter) covered(v *Value) []*piece {
	if v.Op == Declare {
		return p.pieces[v.Detail.(*Region)]
	}
	s := spanOf(v)
	pieces := p.pieces[s.region]
	position := func(offset int64) int {
		return sort.Search(len(pieces), func(i int) bool { return pieces[i].offset >= offset })
	}
	return pieces[position(s.start):position(s.end)]
}

// placePhis puts them at the iterated dominance frontier of each piece's stores.
func (p *promoter) placePhis(all []*piece) {
	frontiers := make([][]*Block, len(p.Blocks))
	for _, b := range p.Blocks {
		for _, runner := range b.Predecessors {
			for ; runner != b.dominator; runner = runner.dominator {
				frontier := frontiers[runner.Index]
				if len(frontier) > 0 && frontier[len(frontier)-1] == b {
					break
				}
				frontiers[runner.Index] = append(frontier, b)
			}
		}
	}
	placed := make([]*piece, len(p.Blocks))
	for _, part := range all {
		for work := part.stores; part.exposed && len(work) > 0; work = work[1:] {
			for _, b := range frontiers[work[0].Index] {
				if placed[b.Index] != part {
					placed[b.Index], work = part, append(work, b)
					phi := p.Phi(b, part.size)
					phi.Args = make([]*Value, len(b.Predecessors))
					p.phis[b] = append(p.phis[b], assignment{part, phi})
				}
			}
		}
	}
}

func (p *promoter) set(part *piece, v *Value) {
	p.undo = append(p.undo, assignment{part, part.current})
	part.current = v
}

func (p *promoter) get(part *piece) *Value {
	switch {
	case part.current != nil:
		return part.current
	case p.Traced:
		return p.Emit(Undefined, part.size, part.region)
	}
	return p.Constant(part.size, 0)
}

// rename walks the dominator tree with the current value of each piece.
func (p *promoter) rename(b *Block) {
	mark := len(p.undo)
	for _, phi := range p.phis[b] {
		p.set(phi.piece, phi.value)
	}
	p.rewrite(b, p.forward)
	for _, successor := range b.Successors {
		if phis := p.phis[successor]; len(phis) > 0 {
			edge := slices.Index(successor.Predecessors, b)
			for _, phi := range phis {
				phi.value.Args[edge] = p.get(phi.piece)
			}
		}
	}
	for _, child := range b.dominated {
		p.rename(child)
	}
	for _, old := range slices.Backward(p.undo[mark:]) {
		old.piece.current = old.value
	}
	p.undo = p.undo[:mark]
}

func (p *promoter) forward(v *Value) *Value {
	pieces := p.promoted[v.ID]
	switch {
	case len(pieces) == 0:
		return nil
	case v.Op == Declare:
		for _, part := range pieces {
			p.set(part, nil)
		}
		return p.Constant(1, 0)
	case v.Op == Load && len(pieces) == 1:
		return p.get(pieces[0])
	case v.Op == Load:
		parts := make([]*Value, len(pieces))
		for i, part := range pieces {
			parts[i] = p.get(part)
		}
		return p.Join(parts, v.Size)
	}
	for _, part := range pieces {
		p.set(part, p.Extract(v.Args[2], part.offset-pieces[0].offset, part.size))
	}
	if p.Mirrored && pieces[0].region.Variable != nil {
		v.Access().Mirror = true
		return nil
	}
	return v.Args[2]
}

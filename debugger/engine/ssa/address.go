package ssa

import (
	"cmp"
	"math/bits"
	"slices"

	"clscope/debugger/engine/alu"
	"clscope/opencl/ir"
)

// maxAddressDepth bounds how far into its arithmetic an address is taken apart.
const maxAddressDepth = 10

// anywhere is the origin of a pointer that may point into more than one region.
var anywhere = &Region{}

// findRegions finds the region of each access, where all pointers that reach it come from one.
func (g *Graph) findRegions() {
	// An origin is nil while only null and undefined pointers are known to reach the value.
	origins := make([]*Region, g.Values)
	origin := func(v *Value) *Region {
		switch {
		case v.Op == Address:
			return v.Detail.(*Region)
		case v.IsConstant(0), v.Op == Undefined:
			return nil
		case v.Block == nil:
			return anywhere
		}
		return origins[v.ID]
	}
	for changed := true; changed; {
		changed = false
		for v := range g.values {
			if found := mergeOrigins(v, origin); found != origins[v.ID] {
				origins[v.ID], changed = found, true
			}
		}
	}
	for v := range g.values {
		if access := v.Access(); access != nil {
			if region := origin(v.Args[0]); region != anywhere {
				access.Region = region
			}
		}
		if v.Writes() {
			g.noteWrite(v, origin(v.Args[0]))
		}
	}
}

func mergeOrigins(v *Value, origin func(*Value) *Region) (merged *Region) {
	var sources []*Value
	switch {
	case v.Op == Phi:
		sources = v.Args
	case v.Is(alu.Select):
		sources = v.Args[1:]
	case v.Is(alu.Advance):
		// A null pointer that is moved may be an address in disguise.
		if v.Args[0].Op == Constant {
			return anywhere
		}
		sources = v.Args[:1]
	default:
		return anywhere
	}
	for _, source := range sources {
		if next := origin(source); merged == nil {
			merged = next
		} else if next != nil && next != merged {
			return anywhere
		}
	}
	return merged
}

// Writes reports whether a value may change memory.
func (v *Value) Writes() bool {
	return v.Op == Store || v.Op == ImageWrite || v.Op == Atomic && v.Access().Combiner != Keep
}

func (g *Graph) noteWrite(v *Value, region *Region) {
	switch {
	case region != nil && region != anywhere:
		region.Written = region.Space != ir.ConstantSpace
	case !g.WritesAnywhere && (v.Op == ImageWrite || v.Access().Space == ir.GlobalSpace || v.Access().Space == ir.Generic):
		g.WritesAnywhere = true
		for _, r := range g.Regions {
			r.Written = r.Written || r.Space == ir.GlobalSpace
		}
	}
}

// term is a part of an address.
type term struct {
	value *Value
	scale uint64
}

// addressParts is the offset of an access in its region, as a sum.
type addressParts struct {
	block            *Block
	region           *Region
	varying, uniform []term
	constant         uint64
}

// selectAddresses splits each address in a known region into a scaled index and an offset that all lanes share.
// The sum is not confined to a pointer's bits, so no index can reach another region.
func (g *Graph) selectAddresses() {
	for _, b := range g.Blocks {
		g.rewrite(b, func(v *Value) *Value {
			if access := v.Access(); access != nil && access.Region != nil {
				parts := addressParts{block: b, region: access.Region}
				parts.addPointer(v.Args[0], maxAddressDepth)
				access.LowBits = lowBits(v.Args[0], map[*Value]bool{})
				if len(parts.varying) == 0 && len(parts.uniform) > 0 {
					last := len(parts.uniform) - 1
					parts.varying, parts.uniform = parts.uniform[last:], parts.uniform[:last]
				}
				v.Args[0] = g.index(parts.varying, access)
				v.Args[1] = g.With(alu.Add, g.sum(parts.uniform, 0), parts.constant)
			}
			return nil
		})
	}
}

// lowBits returns the bits that the steps from a region's start to a pointer may have.
func lowBits(pointer *Value, seen map[*Value]bool) (bits uint64) {
	const mostSteps = 64
	if seen[pointer] || pointer.Op == Address {
		return 0
	}
	sources := pointer.Args
	switch seen[pointer] = true; {
	case len(seen) > mostSteps:
		return 1
	case pointer.Is(alu.Select):
		sources = sources[1:]
	case pointer.Is(alu.Advance):
		step := sources[1]
		if step.Is(alu.Multiply) {
			step = step.Args[1]
		}
		if sources, bits = sources[:1], 1; step.Op == Constant {
			bits = step.Bits
		}
	}
	for _, source := range sources {
		bits |= lowBits(source, seen)
	}
	return bits
}

func (p *addressParts) addPointer(pointer *Value, depth int) {
	switch {
	case pointer.Op == Address:
	case pointer.Is(alu.Advance) && depth > 0:
		p.addPointer(pointer.Args[0], depth-1)
		p.add(pointer.Args[1], 1, depth-1)
	default:
		p.add(pointer, 1, 0)
		p.add(p.region.address, ^uint64(0), 0)
	}
}

func (p *addressParts) add(v *Value, scale uint64, depth int) {
	integer := v.Op == Compute && depth > 0 && !v.Function.Type.IsFloat()
	switch {
	case v.Op == Constant:
		p.constant += v.Bits * scale
	case integer && v.Is(alu.Multiply) && v.Args[1].Op == Constant:
		p.add(v.Args[0], scale*v.Args[1].Bits, depth-1)
	case !p.block.varies(v):
		p.uniform = append(p.uniform, term{v, scale})
	case integer && v.Is(alu.Add) && p.block.varies(v.Args[0]) != p.block.varies(v.Args[1]):
		p.add(v.Args[0], scale, depth-1)
		p.add(v.Args[1], scale, depth-1)
	default:
		p.varying = append(p.varying, term{v, scale})
	}
}

func (g *Graph) index(terms []term, access *Access) *Value {
	if len(terms) == 1 {
		index := terms[0].value
		access.Scale = terms[0].scale
		if resized(index) && index.Args[0].Size == 4 {
			access.Index, index = index.Function.Type, index.Args[0]
		}
		return index
	}
	shift := 63
	for _, t := range terms {
		shift = min(shift, bits.TrailingZeros64(t.scale))
	}
	access.Scale = 1 << shift
	return g.sum(terms, shift)
}

// sum adds terms with their scales shifted down. Those from outer loops come first, so that their sum can be hoisted.
func (g *Graph) sum(terms []term, shift int) *Value {
	level := func(t term) int {
		if t.value.Block == nil {
			return 0
		}
		return t.value.Block.Loop.level()
	}
	slices.SortStableFunc(terms, func(a, b term) int { return cmp.Compare(level(a), level(b)) })
	total := g.Constant(8, 0)
	for _, t := range terms {
		total = g.Integer(alu.Add, total, g.With(alu.Multiply, t.value, t.scale>>shift))
	}
	return total
}

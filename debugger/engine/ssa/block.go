package ssa

import (
	"slices"

	"clscope/opencl/ir"
)

// leastBlockParts is the fewest scalars that are worth copying as one block.
const leastBlockParts = 8

// joinBlocks makes one operation of each copy or clearing of a struct or an array that has stayed in memory.
func (g *Graph) joinBlocks() {
	for _, b := range g.Blocks {
		kept := make([]*Value, 0, len(b.Values))
		for rest := b.Values; len(rest) > 0; {
			stores := rest[:max(bulkRun(rest, Store), 1)]
			if rest = rest[len(stores):]; len(stores) >= leastBlockParts {
				if source := g.sourceOf(stores, kept[max(len(kept)-len(stores), 0):]); source != nil && g.MayStoreBlock(stores[0].Args[0], source, stores[0].Access().Extent) {
					stores[0].Args[2], stores[0].Access().Block, stores = source, true, stores[:1]
				}
			}
			kept = append(kept, stores...)
		}
		b.Values = kept
	}
}

// MayStoreBlock reports whether bytes can be copied or cleared in one operation. Observers follow that only from one
// known place to another, within bounds, of which the first is never written by others and the second is private.
func (g *Graph) MayStoreBlock(to, from *Value, size int64) bool {
	within := func(pointer *Value, spaces ...ir.Space) bool {
		region, offset := ConstantAddress(pointer)
		return region != nil && slices.Contains(spaces, region.Space) && offset >= 0 && offset <= region.Size-size
	}
	return !g.Traced || !g.Mirrored && within(to, ir.Private) && (from.IsConstant(0) || within(from, ir.Private, ir.ConstantSpace))
}

// bulkRun counts the first values if they make up one bulk access, and else returns 0.
func bulkRun(values []*Value, op Op) int {
	var covered int64
	for i, v := range values {
		if v.Op != op || !v.Access().Bulk || v.Access().Block || v.Access().Part != covered || v.Args[0] != values[0].Args[0] {
			break
		}
		if covered += int64(v.Size); op == Store {
			covered += int64(v.Args[2].Size)
		}
		if covered == v.Access().Extent {
			return i + 1
		}
	}
	return 0
}

// sourceOf returns the pointer from which the values before them load what the stores write, null for zeros, or nil.
// The first load stays, and reports its faults.
func (g *Graph) sourceOf(stores, before []*Value) *Value {
	zeros, loaded := true, bulkRun(before, Load) == len(stores)
	for i, store := range stores {
		zeros, loaded = zeros && store.Args[2].IsConstant(0), loaded && store.Args[2] == before[i]
	}
	if loaded {
		return before[0].Args[0]
	}
	return valueIf(zeros, g.Constant(8, 0))
}

package engine

import (
	"slices"

	"clscope/debugger/engine/ssa"
)

// orderMatters looks for an atomic whose result is used, or that does not commute with its like or with another.
func orderMatters(g *ssa.Graph) bool {
	const mostCompared = 256
	var updates []*ssa.Value
	for _, b := range g.Blocks {
		for _, v := range b.Values {
			if v.Op != ssa.Atomic || !v.Writes() {
				continue
			}
			if a := v.Access(); a.Combiner == ssa.Exchange || a.Combiner == ssa.CompareExchange || a.Type.IsFloat() ||
				slices.ContainsFunc(updates, func(other *ssa.Value) bool { return !commute(v, other) }) {
				return true
			} else if len(updates) < mostCompared {
				updates = append(updates, v)
			}
		}
	}
	return g.Waits || len(g.UsedAtomics()) > 0
}

// commute reports whether two atomic updates are of one kind, or are known to go to different places.
func commute(x, y *ssa.Value) bool {
	a, b := x.Access(), y.Access()
	adds := func(c ssa.Combiner) bool { return c == ssa.Sum || c == ssa.Difference }
	switch {
	case a.Combiner == b.Combiner || adds(a.Combiner) && adds(b.Combiner):
		return true
	case a.Region == nil || b.Region == nil:
		return false
	}
	return a.Region != b.Region || x.Args[1].Op == ssa.Constant && y.Args[1].Op == ssa.Constant && x.Args[1] != y.Args[1]
}

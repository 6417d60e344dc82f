package hazard

import (
	"slices"

	"clscope/debugger/engine"
	"clscope/debugger/engine/alu"
	"clscope/debugger/engine/ssa"
	"clscope/opencl/ir"
)

// gap is the code between the two accesses of a race within a group, by their numbers. If the first has the higher
// number, the gap runs through the end of a loop. The zero gap is that of a race that no barrier can end.
type gap struct {
	memory      int
	first, last uint64
}

// overlaps reports whether one barrier could lie in both gaps.
func (g gap) overlaps(other gap) bool {
	if g.first == g.last || other.first == other.last || g.memory != other.memory {
		return false
	}
	return g.first > g.last && other.first > other.last || max(g.first, other.first) < min(g.last, other.last)
}

// subject is the same for a variable in all calls of its function, and for a buffer under all its names.
type subject struct {
	variable *ir.Variable
	store    int
	region   *ssa.Region
}

func (w *Watch) subjectOf(region *ssa.Region) subject {
	switch view := w.viewOf(region); {
	case view != nil:
		return subject{store: 1 + view.Allocation}
	case region != nil && region.Variable != nil:
		return subject{variable: region.Variable}
	}
	return subject{region: region}
}

// sameFault reports whether two findings have one cause.
func (w *Watch) sameFault(a, b *finding) bool {
	together := w.subjectOf(a.region) == w.subjectOf(b.region)
	switch {
	case a.kind != b.kind:
		return false
	case a.kind == Race:
		return together && (a.at == b.at || a.at == b.other || a.other == b.at || a.other == b.other) || a.gap.overlaps(b.gap)
	case a.kind == Uninitialized:
		return together || a.other != line{} && a.other == b.other
	case a.kind == ReadOnly || a.kind == WriteOnly:
		return together
	}
	return together && a.at == b.at
}

// faults keeps the first finding of each, and adds the others' counts to it.
func (w *Watch) faults(findings []finding) (firsts []finding) {
	findings = w.withoutConsequences(findings)
	taken := make([]bool, len(findings))
	for i, first := range findings {
		if taken[i] {
			continue
		}
		for members := []int{i}; len(members) > 0; members = members[1:] {
			for j := i + 1; j < len(findings); j++ {
				if f := &findings[j]; !taken[j] && w.sameFault(&findings[members[0]], f) {
					taken[j], members, first.Count = true, append(members, j), first.Count+f.Count
					if f.kind == Race && w.subjectOf(f.region) != w.subjectOf(first.region) && !slices.Contains(first.alike, f.Subject) {
						first.alike = append(first.alike, f.Subject)
					}
				}
			}
		}
		firsts = append(firsts, first)
	}
	return firsts
}

// withoutConsequences drops the repeats that other waves saw, and what follows from another fault.
func (w *Watch) withoutConsequences(findings []finding) (kept []finding) {
	if len(findings) == 0 {
		return nil
	}
	raced, missed, strayed, copyFailed := map[subject]bool{}, map[string]bool{}, map[string]bool{}, false
	for _, f := range findings {
		raced[w.subjectOf(f.region)] = raced[w.subjectOf(f.region)] || f.kind == Race
		copyFailed = copyFailed || f.kind == BarrierDivergence && f.copying
	}
	for _, fault := range w.execution.Result().Faults {
		missed[fault.Name] = missed[fault.Name] || fault.Write
		strayed[fault.Name] = strayed[fault.Name] || fault.Kind == engine.OutsideArray
	}
	positions := map[findingKey]int{}
	for _, f := range findings {
		switch i, seen := positions[f.findingKey]; {
		case seen:
			kept[i].Count += f.Count
		case f.kind == Race && (strayed[f.Subject] || f.copying && copyFailed):
		case f.kind == Uninitialized && (raced[w.subjectOf(f.region)] || missed[f.Subject] || strayed[f.Subject]):
			// The write came too late, or one of the accesses went astray.
		default:
			positions[f.findingKey], kept = len(kept), append(kept, f)
		}
	}
	return kept
}

// strayKey is an access or a subscript in the source.
type strayKey struct {
	at                *ir.Location
	subscript, writes bool
}

// noteStrays counts the lanes that go out of bounds with an undefined address.
func (v *wave) noteStrays(address []alu.Slot) {
	key := strayKey{at: v.Site().Location, writes: v.Value().Writes()}
	if bound, isSubscript := v.Value().Detail.(*ssa.Bound); isSubscript {
		key.subscript, key.writes = true, bound.Writes
	}
	for _, lane := range v.Lanes() {
		if !v.repeats && v.merged(address, lane).bits != 0 && v.Faults(lane) {
			v.strays[key]++
		}
	}
}

// OwnFaults leaves out those of the engine's faults that only follow from another, which made their address undefined.
func (w *Watch) OwnFaults(faults []engine.Fault) []engine.Fault {
	return slices.DeleteFunc(faults, func(f engine.Fault) bool {
		var strays uint64
		for _, v := range w.waves {
			strays += v.strays[strayKey{f.Site.Location, f.Kind == engine.OutsideArray, f.Write}]
		}
		// A division that is not checked has no finding to stand for them.
		return strays >= f.Count && w.checks.Division
	})
}

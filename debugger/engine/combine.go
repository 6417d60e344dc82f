package engine

import (
	"math"
	"slices"

	"clscope/debugger/engine/alu"
	"clscope/debugger/engine/ssa"
)

// combine makes one value of two. Only the bits that the type has count.
func combine(combiner ssa.Combiner, t alu.Type, x, y uint64) uint64 {
	if t.IsFloat() && combiner >= ssa.Sum {
		return t.Encode(combineFloats(combiner, t.Decode(x), t.Decode(y)))
	}
	switch combiner {
	case ssa.Keep:
		return x
	case ssa.Sum:
		return x + y
	case ssa.Difference:
		return x - y
	case ssa.Product:
		return x * y
	case ssa.BitAnd:
		return x & y
	case ssa.BitOr:
		return x | y
	case ssa.BitXor:
		return x ^ y
	case ssa.Minimum, ssa.Maximum:
		// With the lowest value moved to 0, signed numbers compare as unsigned ones.
		if lowest, _ := t.Limits(); x^lowest < y^lowest == (combiner == ssa.Minimum) {
			return x
		}
		return y
	default:
		return y
	}
}

func combineFloats(combiner ssa.Combiner, x, y float64) float64 {
	switch {
	case combiner == ssa.Sum:
		return x + y
	case combiner == ssa.Difference:
		return x - y
	case combiner == ssa.Product:
		return x * y
	case x < y == (combiner == ssa.Minimum) && !math.IsNaN(x), math.IsNaN(y):
		return x
	}
	return y
}

// identity returns the value that a combiner leaves others unchanged with.
func identity(combiner ssa.Combiner, t alu.Type) uint64 {
	lowest, highest := t.Limits()
	switch {
	case combiner == ssa.Minimum:
		return highest
	case combiner == ssa.Maximum:
		return lowest
	case combiner == ssa.BitAnd:
		return t.Ones()
	case combiner == ssa.Product && t.IsFloat():
		return t.Encode(1)
	}
	return uint64(alu.Truth(combiner == ssa.Product))
}

func (w *wave) collective(o *op) {
	c, span := o.Value.Detail.(*ssa.Collection), w.volume
	if c.Scope == ssa.SubGroup {
		span = w.execution.subGroupSize
	}
	if cluster := int(w.Get(o.B, w.Lanes[0])); c.Pattern == ssa.Reduce && cluster > 0 {
		span = min(span, cluster)
	}
	for lanes := w.Lanes; len(lanes) > 0; {
		group := int(lanes[0]) / w.volume * w.volume
		first := group + (int(lanes[0])-group)/span*span
		end := min(first+span, group+w.volume)
		count, _ := slices.BinarySearch(lanes, alu.Lane(end))
		if c.Pattern == ssa.Shuffle {
			w.shuffle(o, lanes[:count], first, end)
		} else {
			w.scan(o, c, lanes[:count])
		}
		lanes = lanes[count:]
	}
}

// shuffle gives a lane its own value if it names no member.
func (w *wave) shuffle(o *op, lanes []alu.Lane, first, end int) {
	w.bits = w.bits[:0]
	for _, lane := range lanes {
		source := lane
		if member := first + int(w.Get(o.B, lane)); member < end {
			source = alu.Lane(member)
		}
		w.bits = append(w.bits, w.Get(o.A, source))
	}
	for i, lane := range lanes {
		w.Set(o.Result, lane, w.bits[i])
	}
}

func (w *wave) scan(o *op, c *ssa.Collection, lanes []alu.Lane) {
	total := identity(c.Combiner, c.Type)
	for _, lane := range lanes {
		before := total
		if total = combine(c.Combiner, c.Type, total, w.Get(o.A, lane)); c.Pattern == ssa.ExclusiveScan {
			w.Set(o.Result, lane, before)
		} else {
			w.Set(o.Result, lane, total)
		}
	}
	if c.Pattern == ssa.Reduce {
		for _, lane := range lanes {
			w.Set(o.Result, lane, total)
		}
	}
}

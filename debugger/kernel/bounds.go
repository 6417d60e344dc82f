package kernel

import (
	"math/bits"

	"clscope/debugger/engine/alu"
	"clscope/debugger/engine/ssa"
)

// span is the integers from low to high, which are not negative in any type that holds them.
type span struct{ low, high uint64 }

// deepestFormula bounds how far the computation of an index is followed.
const deepestFormula = 16

// formula returns the one value that a variable is ever given, or nil.
func (l *listing) formula(v ssa.Variable) *ssa.Value {
	stores := l.stores[v.Region]
	if len(stores) != 1 || !stores[0].Access().Mirror || int64(stores[0].Args[2].Size) != v.Region.Size {
		return nil
	}
	return stores[0].Args[2]
}

// spanOf bounds a value that follows from ids, sizes and arguments, over the work-items of one group.
func (d *dispatch) spanOf(v *ssa.Value, group [3]uint64, depth int) (s span, known bool) {
	switch {
	case v.Op == ssa.Constant:
		s, known = span{v.Bits, v.Bits}, true
	case v.Op == ssa.Input:
		s, known = d.spanOfInput(v.Detail.(ssa.Source), group)
	case v.Op == ssa.Compute && depth < deepestFormula && len(v.Args) <= 2 && !v.Function.Type.IsFloat() && !v.Function.Result.IsFloat():
		var args [2]span
		for i, arg := range v.Args {
			if args[i], known = d.spanOf(arg, group, depth+1); !known {
				return s, false
			}
		}
		s, known = combine(v.Function, args[0], args[1])
	}
	return s, known && s.high < alu.UnsignedOf(v.Size).SignBit()
}

func (d *dispatch) spanOfInput(source ssa.Source, group [3]uint64) (span, bool) {
	var n uint64
	switch r, i := d.File.Range, source.Index; source.Quantity {
	case ssa.LocalID:
		return span{0, d.shapeOf(group)[i] - 1}, true
	case ssa.GroupID:
		n = group[i]
	case ssa.LocalSize:
		n = d.shapeOf(group)[i]
	case ssa.EnqueuedSize:
		n = r.Local[i]
	case ssa.GlobalSize:
		n = r.Global[i]
	case ssa.GroupCount:
		n = d.groupCounts[i]
	case ssa.Offset:
		n = r.Offset[i]
	case ssa.Argument:
		value := d.File.Arguments[i].Value
		if int64(len(value)) < source.Offset+int64(source.Size) {
			return span{}, false
		}
		n = alu.Decode(value[source.Offset:][:source.Size])
	default:
		return span{}, false
	}
	return span{n, n}, true
}

func combine(f *alu.Function, a, b span) (span, bool) {
	switch f.Name {
	case f.Result.String(), alu.Copy:
		return a, true
	case alu.Add:
		return span{a.low + b.low, a.high + b.high}, true
	case alu.Subtract:
		return span{a.low - b.high, a.high - b.low}, a.low >= b.high
	case alu.Multiply:
		overflow, high := bits.Mul64(a.high, b.high)
		return span{a.low * b.low, high}, overflow == 0
	case alu.ShiftLeft:
		return span{a.low << b.low, a.high << b.high}, uint64(bits.Len64(a.high))+b.high < f.Type.Bits()
	case alu.ShiftRight, alu.DivideByShift:
		return span{a.low >> b.high, a.high >> b.low}, b.high < f.Type.Bits()
	case alu.Divide:
		return span{a.low / max(b.high, 1), a.high / max(b.low, 1)}, b.low > 0
	case alu.Remainder:
		if b.low > 0 && b.low == b.high && a.low/b.low == a.high/b.low {
			return span{a.low % b.low, a.high % b.low}, true
		}
		return span{0, b.high}, true
	}
	return span{}, false
}

package ssa

import (
	"math/bits"

	"clscope/debugger/engine/alu"
)

// fold returns a simpler form of a computation, or nil. It puts a constant last if the order is free.
func (g *Graph) fold(f *alu.Function, args []*Value) *Value {
	var known [3]uint64
	constants := 0
	for i, arg := range args {
		if arg.Op == Constant {
			known[i] = arg.Bits
			constants++
		}
	}
	switch {
	case f.Name == alu.Copy, g.Traced && (f.Name == alu.Divide || f.Name == alu.Remainder) && args[1].IsConstant(0):
		return nil
	case constants == len(args):
		return g.Constant(f.Result.Size(), g.calculator.Apply(f, known[0], known[1], known[2]))
	case f.Name == alu.Select:
		return g.foldSelect(args[0], args[1], args[2])
	case f.Type.IsFloat():
		return nil
	case f.Resizes():
		return g.foldResize(f, args[0])
	case len(args) != 2:
		return nil
	}
	if args[0].Op == Constant && f.Commutes() {
		args[0], args[1] = args[1], args[0]
	}
	if args[1].Op == Constant {
		return g.foldConstant(f, args[0], args[1].Bits)
	}
	// The shifts ignore the high bits of the count themselves.
	if count := args[1]; (f.Name == alu.ShiftLeft || f.Name == alu.ShiftRight) && count.Is(alu.And) && count.Args[1].IsConstant(f.Type.Bits()-1) {
		return g.Compute(f, args[0], count.Args[0])
	}
	return nil
}

// isTruth reports whether a value is known to be 0 or 1.
func isTruth(v *Value, depth int) bool {
	switch {
	case v.Size != 1 || depth == 0:
		return false
	case v.Op == Constant:
		return v.Bits <= 1
	case v.Is(alu.And):
		return isTruth(v.Args[1], depth-1) || isTruth(v.Args[0], depth-1)
	case v.Is(alu.Or), v.Is(alu.Xor):
		return isTruth(v.Args[1], depth-1) && isTruth(v.Args[0], depth-1)
	}
	return v.Op == Compute && v.Function.Compares()
}

const truthDepth = 4

func resized(v *Value) bool { return v.Op == Compute && v.Function.Resizes() }

// truthOf returns the truth value that v is a wider form of, or nil.
func truthOf(v *Value) *Value {
	if resized(v) {
		v = v.Args[0]
	}
	if isTruth(v, truthDepth) {
		return v
	}
	return nil
}

func (g *Graph) foldSelect(condition, x, y *Value) *Value {
	switch {
	case x == y, condition.IsConstant(1):
		return x
	case condition.IsConstant(0):
		return y
	case x.IsConstant(1) && y.IsConstant(0):
		return g.Resize(condition, false, x.Size)
	case y.IsConstant(0) && isTruth(x, truthDepth):
		return g.Integer(alu.And, condition, x)
	case x.IsConstant(1) && isTruth(y, truthDepth):
		return g.Integer(alu.Or, condition, y)
	}
	return nil
}

func (g *Graph) foldResize(f *alu.Function, x *Value) *Value {
	if !resized(x) {
		return nil
	}
	source, size, signed := x.Args[0], f.Result.Size(), x.Function.Type.IsSigned()
	// The second step must undo or continue the first.
	if size < x.Size || source.Size < x.Size && (!signed || f.Type.IsSigned()) {
		return g.Resize(source, signed, size)
	}
	return nil
}

func (g *Graph) foldConstant(f *alu.Function, x *Value, c uint64) *Value {
	switch f.Name {
	case alu.Add, alu.Advance, alu.Xor:
		if x.Op == Compute && x.Function == f && x.Args[1].Op == Constant {
			inner := x.Args[1].Bits
			if f.Name == alu.Xor {
				return g.With(f.Name, x.Args[0], inner^c)
			}
			return g.With(f.Name, x.Args[0], inner+c)
		}
		return valueIf(c == 0, x)
	case alu.Or, alu.ShiftLeft, alu.ShiftRight, alu.DivideByShift:
		return valueIf(c == 0, x)
	case alu.Subtract:
		return g.With(alu.Add, x, -c)
	case alu.Multiply, alu.And:
		if c == 0 {
			return g.Constant(x.Size, 0)
		}
		return valueIf(c == 1 && (f.Name == alu.Multiply || isTruth(x, truthDepth)) || f.Name == alu.And && c == f.Type.Ones(), x)
	case alu.Divide, alu.Remainder:
		return g.foldDivision(f, x, c)
	default:
		return g.foldComparison(f, x, c)
	}
}

func valueIf(condition bool, v *Value) *Value {
	if condition {
		return v
	}
	return nil
}

func (g *Graph) foldDivision(f *alu.Function, x *Value, divisor uint64) *Value {
	if bits.OnesCount64(divisor) != 1 || divisor == f.Type.SignBit() {
		return nil
	}
	shift := uint64(bits.TrailingZeros64(divisor))
	switch {
	case !f.Type.IsSigned() && f.Name == alu.Divide:
		return g.With(alu.ShiftRight, x, shift)
	case !f.Type.IsSigned():
		return g.With(alu.And, x, divisor-1)
	}
	quotient := g.Apply(alu.DivideByShift, f.Type, x, g.Constant(x.Size, shift))
	if f.Name == alu.Divide {
		return quotient
	}
	return g.Integer("mad", quotient, g.Constant(x.Size, -divisor), x)
}

// foldComparison sees through the ways in which C widens a truth value and then tests it.
func (g *Graph) foldComparison(f *alu.Function, x *Value, c uint64) *Value {
	if c != 0 {
		return nil
	}
	switch truth := truthOf(x); {
	case f.Name == alu.Unequal:
		return truth
	case f.Name == alu.Equal && truth != nil:
		return g.With(alu.Xor, truth, 1)
	case f.Name == alu.Less && f.Type.IsSigned() && x.Is(alu.Subtract) && x.Args[0].IsConstant(0):
		return truthOf(x.Args[1])
	}
	return nil
}

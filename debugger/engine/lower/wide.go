package lower

import (
	"slices"

	"clscope/debugger/engine/alu"
	"clscope/debugger/engine/ssa"
	"clscope/opencl/ir"
)

// OpenCL C reserves long long for 128 bits, and clang gives it those. So a constant that ends in ULL makes a whole
// expression that wide.

// wide is such an integer.
type wide struct{ low, high *ssa.Value }

const halfBits = 64

func isWide(t *ir.Type) bool { return t.Kind == ir.Integer && t.Bits == 2*halfBits }

func usesWide(in *ir.Instruction) bool {
	return isWide(in.Type) || slices.ContainsFunc(in.Operands, func(v *ir.Value) bool { return isWide(v.Type) })
}

func wideOf(halves values) wide { return wide{halves[0], halves[1]} }

func (w wide) halves() values { return values{w.low, w.high} }

// computeWide translates arithmetic, a comparison or a cast.
func (b *builder) computeWide(in *ir.Instruction, args []values) values {
	signed := slices.Contains([]string{"sext", "sitofp", "fptosi", "sdiv", "srem", "ashr"}, in.Opcode)
	switch in.Opcode {
	case "zext", "sext":
		low := b.Resize(args[0][0], signed, 8)
		if signed && in.Operands[0].Type.Bits == 1 {
			low = b.mask(args[0][0], 8)
		}
		return values{low, b.extension(low, signed)}
	case "trunc":
		return values{b.With(alu.And, b.Resize(args[0][0], false, uint8(in.Type.Size)), 1<<in.Type.Bits-1)}
	case "uitofp", "sitofp":
		return values{b.wideToFloat(wideOf(args[0]), signed, b.scalarType(in.Type))}
	case "fptoui", "fptosi":
		return b.floatToWide(args[0][0], b.scalarType(in.Operands[0].Type)).halves()
	case "and", "or", "xor":
		return b.bitwise(binaryOperations[in.Opcode], args[0], args[1])
	case "icmp":
		return values{b.compareWide(in.Predicate, wideOf(args[0]), wideOf(args[1]))}
	case "add":
		return b.addWide(wideOf(args[0]), wideOf(args[1])).halves()
	case "sub":
		return b.subtractWide(wideOf(args[0]), wideOf(args[1])).halves()
	case "mul":
		return b.multiplyWide(wideOf(args[0]), wideOf(args[1])).halves()
	case "shl":
		return b.shiftWideLeft(wideOf(args[0]), args[1][0]).halves()
	case "lshr", "ashr":
		return b.shiftWideRight(wideOf(args[0]), args[1][0], signed).halves()
	case "udiv", "sdiv":
		return b.divideWide(wideOf(args[0]), wideOf(args[1]), signed).halves()
	case "urem", "srem":
		x, y := wideOf(args[0]), wideOf(args[1])
		return b.subtractWide(x, b.multiplyWide(b.divideWide(x, y, signed), y)).halves()
	}
	b.refuse("the LLVM instruction %s on 128 bits", in.Opcode)
	return nil
}

// extension returns the bits that lie above a half.
func (b *builder) extension(half *ssa.Value, signed bool) *ssa.Value {
	if signed {
		return b.Apply(alu.ShiftRight, alu.Long, half, b.Constant(8, halfBits-1))
	}
	return b.Constant(8, 0)
}

func (b *builder) selectWide(condition *ssa.Value, x, y wide) wide {
	return wide{b.Select(condition, x.low, y.low), b.Select(condition, x.high, y.high)}
}

func (b *builder) compareWide(predicate string, x, y wide) *ssa.Value {
	relation, t := predicate[len(predicate)-2:], alu.ULong
	if predicate[0] == 's' {
		t = alu.Long
	}
	return b.Select(b.Integer(alu.Equal, x.high, y.high), b.compare(relation, alu.ULong, x.low, y.low), b.compare(relation, t, x.high, y.high))
}

func (b *builder) addWide(x, y wide) wide {
	low := b.Integer(alu.Add, x.low, y.low)
	return wide{low, b.Integer(alu.Add, b.Integer(alu.Add, x.high, y.high), b.Resize(b.Integer(alu.Less, low, x.low), false, 8))}
}

func (b *builder) subtractWide(x, y wide) wide {
	borrow := b.Resize(b.Integer(alu.Less, x.low, y.low), false, 8)
	return wide{b.Integer(alu.Subtract, x.low, y.low), b.Integer(alu.Subtract, b.Integer(alu.Subtract, x.high, y.high), borrow)}
}

// negatedBy negates where a mask is all ones.
func (b *builder) negatedBy(x wide, mask *ssa.Value) wide {
	return b.subtractWide(wideOf(b.bitwise(alu.Xor, x.halves(), values{mask})), wide{mask, mask})
}

func (b *builder) multiplyWide(x, y wide) wide {
	return wide{b.Integer(alu.Multiply, x.low, y.low), b.multiplyAdd(x.low, y.high, b.multiplyAdd(x.high, y.low, b.Integer("mul_hi", x.low, y.low)))}
}

// The shifts of halves take their counts modulo 64.
func (b *builder) shiftWideLeft(x wide, count *ssa.Value) wide {
	low := b.Integer(alu.ShiftLeft, x.low, count)
	near := wide{low, integerFormulas["fshl"](arithmetic{b, alu.ULong}, values{x.high, x.low, count})}
	return b.selectWide(b.With(alu.Less, count, halfBits), near, wide{b.Constant(8, 0), low})
}

func (b *builder) shiftWideRight(x wide, count *ssa.Value, signed bool) wide {
	t := alu.ULong
	if signed {
		t = alu.Long
	}
	high := b.Apply(alu.ShiftRight, t, x.high, count)
	near := wide{integerFormulas["fshr"](arithmetic{b, alu.ULong}, values{x.high, x.low, count}), high}
	return b.selectWide(b.With(alu.Less, count, halfBits), near, wide{high, b.extension(x.high, signed)})
}

// divideWide estimates a quotient from the top 64 bits of a large divisor, which is right or one too small.
func (b *builder) divideWide(x, y wide, signed bool) wide {
	xSign, ySign, zero, one := b.extension(x.high, signed), b.extension(y.high, signed), b.Constant(8, 0), b.Constant(8, 1)
	x, y = b.negatedBy(x, xSign), b.negatedBy(y, ySign)
	small := b.With(alu.Equal, y.high, 0)
	bySmall := wide{b.Integer(alu.DivideWide, x.high, x.low, y.low), b.Integer(alu.Divide, x.high, b.Select(small, y.low, one))}

	shift, halved := b.Integer("clz", y.high), b.shiftWideRight(x, one, false)
	estimate := b.Integer(alu.DivideWide, halved.high, halved.low, b.shiftWideLeft(y, shift).high)
	estimate = b.Integer(alu.ShiftRight, estimate, b.With(alu.Xor, shift, halfBits-1))
	estimate = b.With(alu.Subtract, b.Integer("max", estimate, one), 1)
	short := b.compareWide("uge", b.subtractWide(x, b.multiplyWide(wide{estimate, zero}, y)), y)
	byLarge := wide{b.Integer(alu.Add, estimate, b.Resize(short, false, 8)), zero}
	return b.negatedBy(b.selectWide(small, bySmall, byLarge), b.Integer(alu.Xor, xSign, ySign))
}

// wideToFloat rounds the top 64 bits, of which the last stands for all below.
func (b *builder) wideToFloat(x wide, signed bool, t alu.Type) *ssa.Value {
	sign := b.extension(x.high, signed)
	x = b.negatedBy(x, sign)
	shift := b.Integer(alu.Subtract, b.Constant(8, halfBits), b.Integer("clz", x.high))
	top := b.shiftWideRight(x, shift, false)
	inexact := b.compareWide("ne", b.shiftWideLeft(top, shift), x)
	magnitude := b.convert(b.Integer(alu.Or, top.low, b.Resize(inexact, false, 8)), alu.ULong, t, "")
	magnitude = b.apply("ldexp", t, magnitude, b.Resize(shift, false, 4))
	return arithmetic{b, t}.withSignOf(magnitude, b.Resize(sign, false, t.Size()))
}

func (b *builder) floatToWide(x *ssa.Value, t alu.Type) wide {
	a, x := arithmetic{b, alu.Double}, b.convert(x, t, alu.Double, "")
	high := a.do("trunc", a.do(alu.Multiply, a.magnitude(x), a.number(0x1p-64)))
	low := a.do(alu.Subtract, a.magnitude(x), a.do(alu.Multiply, high, a.number(0x1p64)))
	return b.negatedBy(wide{b.convert(low, a.t, alu.ULong, ""), b.convert(high, a.t, alu.ULong, "")}, b.extension(x, true))
}

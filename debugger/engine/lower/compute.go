package lower

import (
	"cmp"
	"slices"
	"strings"

	"clscope/debugger/engine/alu"
	"clscope/debugger/engine/ssa"
	"clscope/opencl/ir"
)

// each applies a function to the components of vectors. A scalar among them stands for all components.
func each(args []values, f func(x values) *ssa.Value) values {
	length := 0
	for _, arg := range args {
		length = max(length, len(arg))
	}
	result := make(values, length)
	for i := range result {
		x := make(values, len(args))
		for n, arg := range args {
			x[n] = arg[min(i, len(arg)-1)]
		}
		result[i] = f(x)
	}
	return result
}

// function finds an operation for a type, or else for the next wider floating-point type that has it.
func function(name string, t alu.Type) *alu.Function {
	f := alu.Find(name, t)
	switch {
	case f != nil || !t.IsFloat() || t == alu.Double:
		return f
	case name == "fma" || name == "mad":
		// A float would round the result before the half does.
		return function(name, alu.Double)
	case t == alu.Float:
		return cmp.Or(alu.Find(alu.Single+name, alu.Double), alu.Find(name, alu.Double))
	}
	return function(name, alu.Float)
}

// apply applies what function finds. A wider type's result, rounded, is far within the error that OpenCL allows.
func (b *builder) apply(name string, t alu.Type, args ...*ssa.Value) *ssa.Value {
	if name == "mad" && b.Unfused {
		return b.apply(alu.Add, t, b.apply(alu.Multiply, t, args[0], args[1]), args[2])
	}
	if b.Flushed && t == alu.Float {
		return b.applyFlushed(name, args)
	}
	return b.applyExactly(name, t, args)
}

func (b *builder) applyFlushed(name string, args values) *ssa.Value {
	f, args := function(name, alu.Float), slices.Clone(args)
	for i, arg := range args {
		if f != nil && (i == 0 || !f.TakesInt) {
			args[i] = b.flush(arg)
		}
	}
	result := b.applyExactly(name, alu.Float, args)
	if f.Result.IsFloat() {
		return b.flush(result)
	}
	return result
}

func (b *builder) flush(x *ssa.Value) *ssa.Value {
	if x.Is(alu.Flush) {
		return x
	}
	return b.Apply(alu.Flush, alu.UInt, x)
}

func (b *builder) applyExactly(name string, t alu.Type, args values) *ssa.Value {
	f := function(name, t)
	switch {
	case f == nil:
		b.refuse("the operation %s on the type %s", name, t)
	case f.Type.Size() == t.Size():
		return b.Compute(f, args...)
	}
	wide := slices.Clone(args)
	for i, arg := range args {
		if i == 0 || !f.TakesInt {
			wide[i] = b.convert(arg, t, f.Type, "")
		}
	}
	if f.Result != f.Type {
		return b.Compute(f, wide...)
	}
	return b.convert(b.Compute(f, wide...), f.Type, t, "")
}

var binaryOperations = map[string]string{
	"add": alu.Add, "sub": alu.Subtract, "mul": alu.Multiply, "udiv": alu.Divide, "sdiv": alu.Divide, "urem": alu.Remainder,
	"srem": alu.Remainder, "shl": alu.ShiftLeft, "lshr": alu.ShiftRight, "ashr": alu.ShiftRight, "and": alu.And, "or": alu.Or,
	"xor": alu.Xor, "fadd": alu.Add, "fsub": alu.Subtract, "fmul": alu.Multiply, "fdiv": alu.Divide, "frem": "fmod",
}

// compute translates an instruction or a constant expression.
func (b *builder) compute(in *ir.Instruction, args []values) values {
	switch in.Opcode {
	case ir.Assembly:
		b.refuse("inline assembly")
	case "freeze", "addrspacecast":
		return args[0]
	case "bitcast":
		return b.reinterpret(args[0], in.Type)
	case "getelementptr":
		return values{b.elementPointer(in, args)}
	case "load", "store", "atomicrmw", "cmpxchg":
		return b.access(in, args)
	case "fence":
		b.Emit(ssa.Fence, 0, nil, b.Constant(4, ssa.LocalFence|ssa.GlobalFence))
		return nil
	case "extractelement", "insertelement", "shufflevector", "extractvalue", "insertvalue":
		return b.rearrange(in, args)
	case "select":
		return each(args, func(x values) *ssa.Value { return b.Select(x[0], x[1], x[2]) })
	}
	if len(args) == 0 {
		b.refuse("the LLVM instruction %s", in.Opcode)
	} else if usesWide(in) {
		return b.computeWide(in, args)
	}
	return each(args, func(x values) *ssa.Value { return b.scalar(in, b.scalarType(in.Operands[0].Type), x) })
}

func (b *builder) scalar(in *ir.Instruction, t alu.Type, x values) *ssa.Value {
	to := b.scalarType(in.Type)
	switch in.Opcode {
	case "sdiv", "srem", "ashr", "sext", "sitofp":
		t = t.Signed()
	case "fptosi":
		to = to.Signed()
	case "fneg":
		return b.With(alu.Xor, x[0], t.SignBit())
	case "icmp":
		if in.Predicate[0] == 's' {
			t = t.Signed()
		}
		return b.compare(in.Predicate[len(in.Predicate)-2:], t, x[0], x[1])
	case "fcmp":
		return b.compareFloats(in.Predicate, t, x[0], x[1])
	}
	var result *ssa.Value
	switch name := binaryOperations[in.Opcode]; {
	case name != "":
		// A product is not rounded at all where the device fuses it with a sum.
		if result = b.apply(name, t, x...); in.Opcode == "fdiv" || in.Opcode == "fmul" {
			return b.nudged(result, t)
		}
	case t.IsSigned() && in.Operands[0].Type.Scalar().Bits == 1:
		return b.convert(b.mask(x[0], to.Size()), to.Signed(), to, "")
	default:
		result = b.convert(x[0], t, to, "")
	}
	if in.Type.Scalar().Bits == 1 && !slices.Contains([]string{"and", "or", "xor"}, in.Opcode) {
		return b.With(alu.And, result, 1)
	}
	return result
}

func (b *builder) not(truth *ssa.Value) *ssa.Value { return b.With(alu.Xor, truth, 1) }

// mask turns a truth value into all ones or all zeros.
func (b *builder) mask(truth *ssa.Value, size uint8) *ssa.Value {
	return b.Integer(alu.Subtract, b.Constant(size, 0), b.Resize(truth, false, size))
}

func (b *builder) compare(relation string, t alu.Type, x, y *ssa.Value) *ssa.Value {
	if relation[0] == 'g' {
		x, y = y, x
	}
	switch relation {
	case "eq":
		return b.apply(alu.Equal, t, x, y)
	case "ne":
		return b.apply(alu.Unequal, t, x, y)
	case "lt", "gt":
		return b.apply(alu.Less, t, x, y)
	}
	return b.apply(alu.LessOrEqual, t, x, y)
}

// opposites pairs each predicate that holds for a NaN with the one that holds just where it does not.
var opposites = map[string]string{"ueq": "one", "ugt": "ole", "uge": "olt", "ult": "oge", "ule": "ogt", "uno": "ord", "true": "false"}

func (b *builder) compareFloats(predicate string, t alu.Type, x, y *ssa.Value) *ssa.Value {
	switch predicate {
	case "false":
		return b.Constant(1, 0)
	case "ord":
		return b.Integer(alu.And, b.compare("eq", t, x, x), b.compare("eq", t, y, y))
	case "one":
		return b.Integer(alu.Or, b.compare("lt", t, x, y), b.compare("gt", t, x, y))
	}
	if opposite := opposites[predicate]; opposite != "" {
		return b.not(b.compareFloats(opposite, t, x, y))
	}
	return b.compare(predicate[1:], t, x, y)
}

// convert converts as the built-in of that suffix does, such as "_sat_rte". With none, it is a cast.
func (b *builder) convert(x *ssa.Value, from, to alu.Type, suffix string) *ssa.Value {
	rounding, saturate := strings.CutPrefix(suffix, "_sat")
	switch {
	case from == to:
		return x
	case from == alu.Half:
		return b.convert(b.Apply("float", from, x), alu.Float, to, suffix)
	case to.IsFloat():
		return b.toFloat(x, from, to, strings.TrimPrefix(rounding, "_rte"))
	case from.IsFloat():
		if name := map[string]string{"_rte": "rint", "_rtp": "ceil", "_rtn": "floor"}[rounding]; name != "" {
			x = b.Apply(name, from, x)
		}
		if saturate {
			return b.Apply(to.String()+"_sat", from, x)
		}
		// Only from an int do all processors narrow a negative number alike.
		through := to
		if to.Size() < alu.Int.Size() {
			through = alu.Int
		}
		return b.Resize(b.Apply(through.String(), from, x), false, to.Size())
	case saturate:
		x = b.saturate(x, from, to)
	}
	return b.Resize(x, from.IsSigned(), to.Size())
}

func (b *builder) toFloat(x *ssa.Value, from, to alu.Type, rounding string) *ssa.Value {
	switch {
	case to == alu.Half && (from != alu.Float || rounding != ""):
		// An integer that a double cannot hold is far beyond a half anyway.
		x, from = b.convert(x, from, alu.Double, ""), alu.Double
	case to.Size() > from.Size():
		rounding = ""
	case rounding != "" && !from.IsFloat():
		x = b.Resize(x, from.IsSigned(), 8)
		from |= alu.ULong
	}
	return b.Apply(to.String()+rounding, from, x)
}

// saturate clamps an integer to what another integer type holds.
func (b *builder) saturate(x *ssa.Value, from, to alu.Type) *ssa.Value {
	lowest, highest := to.Limits()
	if _, own := from.Limits(); highest < own {
		x = b.Apply("min", from, x, b.Constant(x.Size, highest))
	}
	if from.IsSigned() && (!to.IsSigned() || to.Size() < from.Size()) {
		x = b.Apply("max", from, x, b.Constant(x.Size, uint64(to.Extend(lowest))))
	}
	return x
}

func (b *builder) reinterpret(source values, t *ir.Type) (result values) {
	if t.Scalar().Bits == 1 || len(source) > 1 && t.Bits != 0 && t.Bits < 8*len(source) {
		b.refuse("a vector of bool")
	}
	size := b.scalarType(t).Size()
	if size > source[0].Size {
		for parts := range slices.Chunk(source, int(size/source[0].Size)) {
			result = append(result, b.Join(parts, size))
		}
		return result
	}
	for _, whole := range source {
		for offset := uint8(0); offset < whole.Size; offset += size {
			result = append(result, b.Extract(whole, int64(offset), size))
		}
	}
	return result
}

// pick chooses among values by an index, modulo their count.
func (b *builder) pick(index *ssa.Value, choices values) *ssa.Value {
	if index.Op == ssa.Constant {
		return choices[index.Bits%uint64(len(choices))]
	}
	return b.Emit(ssa.Pick, choices[0].Size, nil, append(values{b.Resize(index, false, 4)}, choices...)...)
}

func (b *builder) rearrange(in *ir.Instruction, args []values) values {
	switch in.Opcode {
	case "extractelement":
		return values{b.pick(args[1][0], args[0])}
	case "shufflevector":
		both := slices.Concat(args[0], args[1])
		result := each(args[2:], func(x values) *ssa.Value { return b.pick(x[0], both) })
		// What pads a vector of three must not be a copy of a component, or storing it would use that.
		for i, choice := range in.Operands[2].Elements {
			if choice.Form == ir.Undefined {
				result[i] = b.Constant(both[0].Size, 0)
			}
		}
		return result
	case "insertelement":
		result := make(values, len(args[0]))
		for i, old := range args[0] {
			result[i] = b.Select(b.With(alu.Equal, args[2][0], uint64(i)), args[1][0], old)
		}
		return result
	}
	t, offset := in.Operands[0].Type, int64(0)
	for _, index := range in.Indices {
		t, offset = t.Member(index).Type, offset+t.Member(index).Offset
	}
	first := max(slices.IndexFunc(b.leaves(in.Operands[0].Type), func(l leaf) bool { return l.offset >= offset }), 0)
	if in.Opcode == "extractvalue" {
		return args[0][first:][:len(b.leaves(t))]
	}
	return slices.Concat(args[0][:first], args[1], args[0][first+len(args[1]):])
}

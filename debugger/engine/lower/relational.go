package lower

import (
	"math"

	"clscope/debugger/engine/alu"
	"clscope/debugger/engine/ssa"
)

func comparing(predicate string) formula {
	return func(a arithmetic, x values) *ssa.Value { return a.compareFloats(predicate, a.t, x[0], x[1]) }
}

// relations give truth values.
var relations = map[string]formula{
	"isequal": comparing("oeq"), "isnotequal": comparing("une"), "isgreater": comparing("ogt"),
	"isgreaterequal": comparing("oge"), "isless": comparing("olt"), "islessequal": comparing("ole"),
	"islessgreater": comparing("one"), "isordered": comparing("ord"), "isunordered": comparing("uno"),
	"isinf":    func(a arithmetic, x values) *ssa.Value { return a.isInfinite(x[0]) },
	"isnan":    func(a arithmetic, x values) *ssa.Value { return a.isNaN(x[0]) },
	"isfinite": func(a arithmetic, x values) *ssa.Value { return a.isFinite(x[0]) },
	"signbit":  func(a arithmetic, x values) *ssa.Value { return a.topBit(x[0]) },
	"isnormal": func(a arithmetic, x values) *ssa.Value {
		return a.Integer(alu.And, a.isFinite(x[0]), a.With(alu.Unequal, a.Integer(alu.And, x[0], a.number(math.Inf(1))), 0))
	},
}

func (a arithmetic) isFinite(x *ssa.Value) *ssa.Value {
	return a.Integer(alu.Less, a.magnitude(x), a.number(math.Inf(1)))
}

func (b *builder) topBit(x *ssa.Value) *ssa.Value {
	return b.Apply(alu.Less, alu.UnsignedOf(x.Size).Signed(), x, b.Constant(x.Size, 0))
}

func reduce(list values, combine func(x, y *ssa.Value) *ssa.Value) *ssa.Value {
	total := list[0]
	for _, next := range list[1:] {
		total = combine(total, next)
	}
	return total
}

func (c *call) relation() (values, bool) {
	switch c.name {
	case "any", "all":
		name := map[string]string{"any": alu.Or, "all": alu.And}[c.name]
		merged := reduce(c.args[0], func(x, y *ssa.Value) *ssa.Value { return c.Integer(name, x, y) })
		return values{c.Resize(c.topBit(merged), false, 4)}, true
	case "select":
		return each(c.args, func(x values) *ssa.Value {
			if len(c.args[2]) == 1 {
				return c.Select(c.With(alu.Unequal, x[2], 0), x[1], x[0])
			}
			return c.Select(c.topBit(x[2]), x[1], x[0])
		}), true
	}
	f := relations[c.name]
	if f == nil {
		return nil, false
	}
	return each(c.args, func(x values) *ssa.Value {
		truth := f(arithmetic{c.builder, c.t}, x)
		if len(c.args[0]) == 1 {
			return c.Resize(truth, false, 4)
		}
		return c.mask(truth, c.t.Size())
	}), true
}

package lower

import (
	"strings"

	"clscope/debugger/engine/alu"
	"clscope/debugger/engine/ssa"
)

func (c *call) geometric() (values, bool) {
	a := arithmetic{c.builder, c.t}
	switch name := strings.TrimPrefix(c.name, "fast_"); {
	case !c.t.IsFloat():
	case name == "dot":
		return values{a.dot(c.args[0], c.args[1])}, true
	case name == "cross":
		return a.cross(c.args[0], c.args[1]), true
	case name == "length":
		return values{a.length(c.args[0])}, true
	case name == "distance":
		return values{a.length(each(c.args, func(x values) *ssa.Value { return a.do(alu.Subtract, x...) }))}, true
	case name == "normalize":
		return a.normalize(c.args[0], name == c.name), true
	}
	return nil, false
}

func (a arithmetic) dot(p, q values) *ssa.Value {
	sum := a.do(alu.Multiply, p[0], q[0])
	for i := 1; i < len(p); i++ {
		sum = a.do("mad", p[i], q[i], sum)
	}
	return sum
}

func (a arithmetic) cross(p, q values) values {
	component := func(i, j int) *ssa.Value {
		return a.do("mad", p[i], q[j], a.With(alu.Xor, a.do(alu.Multiply, p[j], q[i]), a.t.SignBit()))
	}
	return values{component(1, 2), component(2, 0), component(0, 1), a.number(0)}[:len(p)]
}

func mapped(list values, f func(*ssa.Value) *ssa.Value) values {
	return each([]values{list}, func(x values) *ssa.Value { return f(x[0]) })
}

// widened returns doubles, in which the squares of narrower numbers neither overflow nor vanish.
func (a arithmetic) widened(p values) (arithmetic, values) {
	return arithmetic{a.builder, alu.Double}, mapped(p, func(x *ssa.Value) *ssa.Value { return a.convert(x, a.t, alu.Double, "") })
}

func (a arithmetic) length(p values) *ssa.Value {
	if a.t == alu.Double {
		return a.magnitude(reduce(p, func(x, y *ssa.Value) *ssa.Value { return a.do("hypot", x, y) }))
	}
	wide, p := a.widened(p)
	return a.convert(wide.do("sqrt", wide.dot(p, p)), wide.t, a.t, "")
}

// normalize leaves a vector of zeros as it is. With care, it takes infinite components as 1 and the others as 0.
func (a arithmetic) normalize(p values, careful bool) values {
	if careful {
		infinite := reduce(mapped(p, a.isInfinite), func(x, y *ssa.Value) *ssa.Value { return a.Integer(alu.Or, x, y) })
		p = mapped(p, func(x *ssa.Value) *ssa.Value {
			return a.Select(infinite, a.Select(a.isInfinite(x), a.withSignOf(a.number(1), x), a.do(alu.Multiply, x, a.number(0))), x)
		})
	}
	wide, p := a.widened(p)
	divided := func(p values, by *ssa.Value) values {
		by = a.Select(wide.do(alu.Equal, by, wide.number(0)), wide.number(1), by)
		return mapped(p, func(x *ssa.Value) *ssa.Value { return wide.do(alu.Divide, x, by) })
	}
	if a.t == alu.Double {
		p = divided(p, reduce(mapped(p, a.magnitude), func(x, y *ssa.Value) *ssa.Value { return a.do("fmax", x, y) }))
	}
	return mapped(divided(p, wide.do("sqrt", wide.dot(p, p))), func(x *ssa.Value) *ssa.Value { return a.convert(x, wide.t, a.t, "") })
}

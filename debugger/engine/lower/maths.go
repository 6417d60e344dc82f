package lower

import (
	"math"
	"strings"

	"clscope/debugger/engine/alu"
	"clscope/debugger/engine/ssa"
)

// arithmetic builds values of one type.
type arithmetic struct {
	*builder
	t alu.Type
}

func (a arithmetic) do(name string, args ...*ssa.Value) *ssa.Value {
	return a.apply(name, a.t, args...)
}

func (a arithmetic) number(x float64) *ssa.Value { return a.Constant(a.t.Size(), a.t.Encode(x)) }

func (a arithmetic) magnitude(x *ssa.Value) *ssa.Value { return a.With(alu.And, x, a.t.SignBit()-1) }

func (a arithmetic) withSignOf(x, sign *ssa.Value) *ssa.Value {
	return a.Integer(alu.Or, a.magnitude(x), a.With(alu.And, sign, a.t.SignBit()))
}

func (a arithmetic) isInfinite(x *ssa.Value) *ssa.Value {
	return a.Integer(alu.Equal, a.magnitude(x), a.number(math.Inf(1)))
}

func (a arithmetic) isNaN(x *ssa.Value) *ssa.Value {
	return a.Integer(alu.Less, a.number(math.Inf(1)), a.magnitude(x))
}

// extreme is "min" or "max", of any type.
func (a arithmetic) extreme(name string, x, y *ssa.Value) *ssa.Value {
	if a.t.IsFloat() {
		name = "f" + name
	}
	return a.do(name, x, y)
}

func (a arithmetic) clamp(x, low, high *ssa.Value) *ssa.Value {
	return a.extreme("min", a.extreme("max", x, low), high)
}

// formula is a built-in that is made of other operations, for one component.
type formula func(a arithmetic, x values) *ssa.Value

var generalFormulas = map[string]formula{
	"min":   func(a arithmetic, x values) *ssa.Value { return a.extreme("min", x[0], x[1]) },
	"max":   func(a arithmetic, x values) *ssa.Value { return a.extreme("max", x[0], x[1]) },
	"clamp": func(a arithmetic, x values) *ssa.Value { return a.clamp(x[0], x[1], x[2]) },
	"bitselect": func(a arithmetic, x values) *ssa.Value {
		// Only the longer form shows that the bits which are not chosen may be undefined.
		if a.Traced {
			return a.Integer(alu.Or, a.Integer(alu.And, x[0], a.With(alu.Xor, x[2], a.t.Ones())), a.Integer(alu.And, x[1], x[2]))
		}
		return a.Integer(alu.Xor, x[0], a.Integer(alu.And, a.Integer(alu.Xor, x[0], x[1]), x[2]))
	},
}

var floatFormulas = map[string]formula{
	"fabs":     func(a arithmetic, x values) *ssa.Value { return a.magnitude(x[0]) },
	"mad":      func(a arithmetic, x values) *ssa.Value { return a.do("mad", a.nudged(x[0], a.t), x[1], x[2]) },
	"copysign": func(a arithmetic, x values) *ssa.Value { return a.withSignOf(x[0], x[1]) },
	"divide":   func(a arithmetic, x values) *ssa.Value { return a.do(alu.Divide, x[0], x[1]) },
	"recip":    func(a arithmetic, x values) *ssa.Value { return a.do(alu.Divide, a.number(1), x[0]) },
	"rsqrt":    func(a arithmetic, x values) *ssa.Value { return a.do(alu.Divide, a.number(1), a.do("sqrt", x[0])) },
	"exp":      power("exp", math.Log2E), "exp10": power("exp10", math.Ln10/math.Ln2),
	"log": logarithm("log", math.Ln2), "log10": logarithm("log10", math.Ln2/math.Ln10),
	"pown": func(a arithmetic, x values) *ssa.Value {
		return a.viaSingle("pown", x, func(wide arithmetic, base *ssa.Value) *ssa.Value {
			return wide.do(alu.Single+"pow", base, a.convert(x[1], alu.Int, wide.t, ""))
		})
	},
	"round": func(a arithmetic, x values) *ssa.Value {
		// A whole half would carry the number just below it up to 1.
		nearlyHalf := a.With(alu.Subtract, a.number(0.5), 1)
		return a.do("trunc", a.do(alu.Add, x[0], a.withSignOf(nearlyHalf, x[0])))
	},
	"degrees": func(a arithmetic, x values) *ssa.Value { return a.do(alu.Multiply, x[0], a.number(180/math.Pi)) },
	"radians": func(a arithmetic, x values) *ssa.Value { return a.do(alu.Multiply, x[0], a.number(math.Pi/180)) },
	"mix": func(a arithmetic, x values) *ssa.Value {
		return a.do("mad", a.do(alu.Subtract, x[1], x[0]), x[2], x[0])
	},
	"step": func(a arithmetic, x values) *ssa.Value {
		return a.Select(a.do(alu.Less, x[1], x[0]), a.number(0), a.number(1))
	},
	"smoothstep": func(a arithmetic, x values) *ssa.Value {
		t := a.clamp(a.do(alu.Divide, a.do(alu.Subtract, x[2], x[0]), a.do(alu.Subtract, x[1], x[0])), a.number(0), a.number(1))
		return a.do(alu.Multiply, a.do(alu.Multiply, t, t), a.do("mad", t, a.number(-2), a.number(3)))
	},
	"nextafter": func(a arithmetic, x values) *ssa.Value {
		from, to := x[0], x[1]
		outwards := a.Integer(alu.Equal, a.do(alu.Less, from, to), a.do(alu.Less, a.number(0), from))
		next := a.Select(outwards, a.With(alu.Add, from, 1), a.With(alu.Subtract, from, 1))
		next = a.Select(a.do(alu.Equal, from, a.number(0)), a.withSignOf(a.Constant(from.Size, 1), to), next)
		next = a.Select(a.Integer(alu.Or, a.do(alu.Equal, from, to), a.isNaN(to)), to, next)
		return a.Select(a.isNaN(from), from, next)
	},
}

// viaSingle applies the function of that name to doubles. For narrower types it takes a quicker way through doubles.
func (a arithmetic) viaSingle(name string, x values, quicker func(wide arithmetic, first *ssa.Value) *ssa.Value) *ssa.Value {
	if a.t == alu.Double {
		return a.do(name, x...)
	}
	wide, first := a.widened(x[:1])
	return a.convert(quicker(wide, first[0]), wide.t, a.t, "")
}

func power(name string, log2OfBase float64) formula {
	return func(a arithmetic, x values) *ssa.Value {
		return a.viaSingle(name, x, func(wide arithmetic, x *ssa.Value) *ssa.Value {
			return wide.do(alu.Single+"exp2", wide.do(alu.Multiply, x, wide.number(log2OfBase)))
		})
	}
}

func logarithm(name string, logOf2 float64) formula {
	return func(a arithmetic, x values) *ssa.Value {
		return a.viaSingle(name, x, func(wide arithmetic, x *ssa.Value) *ssa.Value {
			return wide.do(alu.Multiply, wide.do(alu.Single+"log2", x), wide.number(logOf2))
		})
	}
}

var integerFormulas = map[string]formula{
	"abs":      func(a arithmetic, x values) *ssa.Value { return a.difference(x[0], a.Constant(x[0].Size, 0)) },
	"abs_diff": func(a arithmetic, x values) *ssa.Value { return a.difference(x[0], x[1]) },
	"hadd": func(a arithmetic, x values) *ssa.Value {
		return a.do(alu.Add, a.do(alu.And, x...), a.halfOfUnshared(x))
	},
	"rhadd": func(a arithmetic, x values) *ssa.Value {
		return a.do(alu.Subtract, a.do(alu.Or, x...), a.halfOfUnshared(x))
	},
	"add_sat": func(a arithmetic, x values) *ssa.Value {
		if !a.t.IsSigned() {
			return a.do(alu.Add, x[0], a.do("min", x[1], a.With(alu.Xor, x[0], a.t.Ones())))
		}
		lowest, highest, zero := a.limits()
		return a.do(alu.Add, x[0], a.clamp(x[1], a.do(alu.Subtract, lowest, a.do("min", x[0], zero)), a.do(alu.Subtract, highest, a.do("max", x[0], zero))))
	},
	"sub_sat": func(a arithmetic, x values) *ssa.Value {
		if !a.t.IsSigned() {
			return a.do(alu.Subtract, x[0], a.do("min", x...))
		}
		lowest, highest, zero := a.limits()
		minusOne := a.With(alu.Subtract, zero, 1)
		return a.do(alu.Subtract, x[0], a.clamp(x[1], a.do(alu.Subtract, a.do("max", x[0], minusOne), highest), a.do(alu.Subtract, a.do("min", x[0], minusOne), lowest)))
	},
	"mad_hi":   func(a arithmetic, x values) *ssa.Value { return a.do(alu.Add, a.do("mul_hi", x[0], x[1]), x[2]) },
	"mul24":    func(a arithmetic, x values) *ssa.Value { return a.do(alu.Multiply, x...) },
	"mad24":    func(a arithmetic, x values) *ssa.Value { return a.do(alu.Add, a.do(alu.Multiply, x[0], x[1]), x[2]) },
	"upsample": func(a arithmetic, x values) *ssa.Value { return a.Join(values{x[1], x[0]}, 2*x[0].Size) },
	"nan": func(a arithmetic, x values) *ssa.Value {
		return a.With(alu.Or, a.magnitude(x[0]), a.t.Floating().Encode(math.NaN())&^1)
	},
	"bswap": func(a arithmetic, x values) *ssa.Value {
		bytes := make(values, x[0].Size)
		for i := range bytes {
			bytes[len(bytes)-1-i] = a.Extract(x[0], int64(i), 1)
		}
		return a.Join(bytes, x[0].Size)
	},
	"fshl": func(a arithmetic, x values) *ssa.Value {
		low := a.do(alu.ShiftRight, a.With(alu.ShiftRight, x[1], 1), a.With(alu.Xor, x[2], a.t.Ones()))
		return a.do(alu.Or, a.do(alu.ShiftLeft, x[0], x[2]), low)
	},
	"fshr": func(a arithmetic, x values) *ssa.Value {
		high := a.do(alu.ShiftLeft, a.With(alu.ShiftLeft, x[0], 1), a.With(alu.Xor, x[2], a.t.Ones()))
		return a.do(alu.Or, high, a.do(alu.ShiftRight, x[1], x[2]))
	},
	"bitfield_extract_signed":   func(a arithmetic, x values) *ssa.Value { return a.bitField(a.t.Signed(), x[0], x[1], x[2]) },
	"bitfield_extract_unsigned": func(a arithmetic, x values) *ssa.Value { return a.bitField(a.t.Unsigned(), x[0], x[1], x[2]) },
	"bitfield_insert": func(a arithmetic, x values) *ssa.Value {
		size := x[0].Size
		offset, ones := a.Resize(x[2], false, size), a.bitField(a.t.Unsigned(), a.Constant(size, a.t.Ones()), a.Constant(4, 0), x[3])
		return generalFormulas["bitselect"](a, values{x[0], a.do(alu.ShiftLeft, x[1], offset), a.do(alu.ShiftLeft, ones, offset)})
	},
}

func (a arithmetic) limits() (lowest, highest, zero *ssa.Value) {
	low, high := a.t.Limits()
	return a.Constant(a.t.Size(), low), a.Constant(a.t.Size(), high), a.Constant(a.t.Size(), 0)
}

func (a arithmetic) difference(x, y *ssa.Value) *ssa.Value {
	return a.do(alu.Subtract, a.do("max", x, y), a.do("min", x, y))
}

func (a arithmetic) halfOfUnshared(x values) *ssa.Value {
	return a.do(alu.ShiftRight, a.do(alu.Xor, x...), a.Constant(x[0].Size, 1))
}

func (b *builder) bitField(t alu.Type, x, offset, count *ssa.Value) *ssa.Value {
	zero := b.Constant(x.Size, 0)
	excess := b.Integer(alu.Subtract, zero, b.Resize(count, false, x.Size))
	top := b.Integer(alu.ShiftLeft, x, b.Integer(alu.Subtract, excess, b.Resize(offset, false, x.Size)))
	return b.Select(b.With(alu.Equal, count, 0), zero, b.Apply(alu.ShiftRight, t, top, excess))
}

// elementwise translates the maths, integer and common functions that have one result.
func (c *call) elementwise() (values, bool) {
	name := strings.TrimPrefix(strings.TrimPrefix(c.name, "native_"), "half_")
	c.NativeMaths = c.NativeMaths || name != c.name
	f := generalFormulas[name]
	switch {
	case f != nil:
	case c.t.IsFloat() && floatFormulas[name] != nil:
		f = floatFormulas[name]
	case !c.t.IsFloat() && integerFormulas[name] != nil:
		f = integerFormulas[name]
	case name != "frexp" && function(name, c.t) != nil:
		f = named(name)
	default:
		return nil, false
	}
	return each(c.args, func(x values) *ssa.Value { return f(arithmetic{c.builder, c.t}, x) }), true
}

func named(name string) formula {
	return func(a arithmetic, x values) *ssa.Value { return a.do(name, x...) }
}

// twoResults holds the formulas of what a built-in returns, and of what it stores.
var twoResults = map[string][2]formula{
	"sincos":   {named("sin"), named("cos")},
	"frexp":    {named("frexp"), named("frexp exponent")},
	"lgamma_r": {named("lgamma"), named("lgamma sign")},
	"remquo":   {named("remainder"), named("remquo quotient")},
	"modf": {func(a arithmetic, x values) *ssa.Value {
		return a.withSignOf(a.Select(a.isInfinite(x[0]), a.number(0), a.do(alu.Subtract, x[0], a.do("trunc", x[0]))), x[0])
	}, named("trunc")},
	"fract": {func(a arithmetic, x values) *ssa.Value {
		fraction := a.do("fmin", a.do(alu.Subtract, x[0], a.do("floor", x[0])), a.With(alu.Subtract, a.number(1), 1))
		fraction = a.Select(a.isInfinite(x[0]), a.withSignOf(a.number(0), x[0]), fraction)
		return a.Select(a.do(alu.Less, a.number(0), a.magnitude(x[0])), fraction, x[0])
	}, named("floor")},
}

func (c *call) withSecondResult() (values, bool) {
	formulas, known := twoResults[c.name]
	if !known {
		return nil, false
	}
	result := func(f formula) values {
		return each(c.args[:len(c.args)-1], func(x values) *ssa.Value { return f(arithmetic{c.builder, c.t}, x) })
	}
	c.output(result(formulas[1]))
	return result(formulas[0]), true
}

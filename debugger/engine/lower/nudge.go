package lower

import (
	"math/rand/v2"
	"regexp"

	"clscope/debugger/engine/alu"
	"clscope/debugger/engine/ssa"
)

// inexactName matches the built-ins whose results OpenCL lets be off by more than their rounding.
var inexactName = regexp.MustCompile(`^(native_|half_|fast_|a?(sin|cos|tan)|exp|log(1|2|$)|pow|rootn|r?sqrt|cbrt|erf|[lt]gamma|hypot|dot|cross|length|distance|normalize|smoothstep|mix)`)

// nudged moves a result that a device may round otherwise, if the options say so. Seeds of opposite signs go opposite ways.
func (b *builder) nudged(x *ssa.Value, t alu.Type) *ssa.Value {
	const mostUnits = 4
	if b.Rounds = true; b.Nudge == 0 {
		return x
	}
	b.nudges++
	a := arithmetic{b, t}
	random := rand.New(rand.NewPCG(uint64(max(b.Nudge, -b.Nudge)), b.nudges))
	step := t.Decode(t.Encode(1)+1+random.Uint64N(mostUnits)) - 1
	if down := random.IntN(2) == 0; down != (b.Nudge < 0) {
		step = -step
	}
	return a.do(alu.Multiply, x, a.number(1+step))
}

// nudgedCall translates a built-in with one family.
func (c *call) nudgedCall(family func(*call) (values, bool)) (values, bool) {
	result, known := family(c)
	if known && c.t.IsFloat() && inexactName.MatchString(c.name) {
		result = mapped(result, func(x *ssa.Value) *ssa.Value { return c.nudged(x, c.t) })
	}
	return result, known
}

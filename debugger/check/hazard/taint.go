package hazard

import (
	"math/bits"

	"clscope/debugger/engine/alu"
	"clscope/debugger/engine/ssa"
)

// taint is the bits of a value that are undefined, and the number of the origin of one of them.
type taint struct {
	bits   uint64
	origin uint32
}

func (t taint) with(bits uint64) taint { return taint{bits, t.origin} }

func (t taint) or(other taint) taint {
	if t.bits == 0 {
		return other
	}
	return t.with(t.bits | other.bits)
}

// column is the taints of one slot. Nearly all have none, and then cost one test for each operation.
type column struct {
	lanes   []taint
	tainted int
}

// taints is what is undefined in one wave.
type taints struct {
	// columns are by the offsets of their slots.
	columns []column
	// tainted counts the columns that have any.
	tainted int
}

// slotSpacing is the least distance between slots.
const slotSpacing = alu.UniformSize

func (t *taints) startTaints() {
	for i := 0; t.tainted > 0; i++ {
		if c := &t.columns[i]; c.tainted > 0 {
			clear(c.lanes)
			c.tainted, t.tainted = 0, t.tainted-1
		}
	}
}

func (t *taints) any(slots ...alu.Slot) bool { return t.tainted > 0 && t.anyOf(slots) }

func (t *taints) anyOf(slots []alu.Slot) bool {
	for _, slot := range slots {
		if i := int(slot.Offset / slotSpacing); i < len(t.columns) && t.columns[i].tainted > 0 {
			return true
		}
	}
	return false
}

func (t *taints) get(slot alu.Slot, lane alu.Lane) taint {
	if i := int(slot.Offset / slotSpacing); i < len(t.columns) && int(lane&slot.Mask) < len(t.columns[i].lanes) {
		return t.columns[i].lanes[lane&slot.Mask]
	}
	return taint{}
}

func (t *taints) merged(slots []alu.Slot, lane alu.Lane) (all taint) {
	for _, slot := range slots {
		all = all.or(t.get(slot, lane))
	}
	return all
}

func (t *taints) set(slot alu.Slot, lane alu.Lane, value taint) {
	c := at(&t.columns, int(slot.Offset/slotSpacing))
	old, was := at(&c.lanes, int(lane&slot.Mask)), c.tainted
	c.tainted += int(alu.Truth(value.bits != 0)) - int(alu.Truth(old.bits != 0))
	t.tainted += int(alu.Truth(c.tainted > 0)) - int(alu.Truth(was > 0))
	*old = value
}

// lanesOf returns the lanes in which an operation writes its result.
func (v *wave) lanesOf(result alu.Slot) []alu.Lane {
	if result.Uniform() {
		return v.Lanes()[:1]
	}
	return v.Lanes()
}

// define clears the taints of the operation's result.
func (v *wave) define(result alu.Slot) {
	if result.Size == 0 || !v.any(result) {
		return
	}
	c := &v.columns[result.Offset/slotSpacing]
	for _, lane := range v.lanesOf(result) {
		if i := int(lane & result.Mask); i < len(c.lanes) && c.lanes[i].bits != 0 {
			c.lanes[i].bits, c.tainted = 0, c.tainted-1
		}
	}
	v.tainted -= int(alu.Truth(c.tainted == 0))
}

// propagate gives the result of a Compute, a Phi, a Pick or a Texel its taints.
func (v *wave) propagate(result alu.Slot, args []alu.Slot) {
	rule, ones := ruleOf(v.Value()), alu.UnsignedOf(result.Size).Ones()
	for _, lane := range v.lanesOf(result) {
		merged := v.merged(args, lane)
		if merged.bits != 0 {
			merged = rule(operands{v, args, lane, merged})
		}
		v.set(result, lane, merged.with(merged.bits&ones))
	}
}

// operands are one lane's, of which some are tainted.
type operands struct {
	wave   *wave
	slots  []alu.Slot
	lane   alu.Lane
	merged taint
}

func (o operands) taint(i int) taint  { return o.wave.get(o.slots[i], o.lane) }
func (o operands) value(i int) uint64 { return o.wave.Frame().Get(o.slots[i], o.lane) }
func (o operands) whole() taint       { return o.merged.with(^uint64(0)) }
func (o operands) same() taint        { return o.merged }

// upwards is for sums, in which a bit depends only on those below it.
func (o operands) upwards() taint { return o.merged.with(o.merged.bits | -o.merged.bits) }

// product has as many defined zeros at its end as its factors have together.
func (o operands) product() taint {
	zeros := func(i int) int { return bits.TrailingZeros64(o.value(i) | o.taint(i).bits) }
	defined := min(bits.TrailingZeros64(o.taint(0).bits)+zeros(1), bits.TrailingZeros64(o.taint(1).bits)+zeros(0))
	result := o.taint(0).or(o.taint(1)).with(^uint64(0) << defined)
	if len(o.slots) > 2 {
		result = result.or(o.taint(2))
	}
	return result.with(result.bits | -result.bits)
}

func (o operands) rotated() taint {
	if o.taint(1).bits != 0 {
		return o.whole()
	}
	width := o.wave.Value().Function.Type.Bits()
	count := o.value(1) % width
	return o.merged.with(o.merged.bits<<count | o.merged.bits>>(width-count))
}

// compared is defined where the defined bits of two integers decide the result.
func (o operands) compared() taint {
	f := o.wave.Value().Function
	// With the lowest value moved to 0, signed numbers compare as unsigned ones.
	lowest, _ := f.Type.Limits()
	x, y, a, b := o.value(0)^lowest, o.value(1)^lowest, o.taint(0).bits, o.taint(1).bits
	var decided bool
	switch {
	case f.Type.IsFloat():
	case f.Name == alu.Less:
		decided = x|a < y&^b || x&^a >= y|b
	case f.Name == alu.LessOrEqual:
		decided = x|a <= y&^b || x&^a > y|b
	default:
		decided = (x^y)&^(a|b) != 0
	}
	return o.merged.with(uint64(alu.Truth(!decided)))
}

// choice gives the taint of the argument that the first one chooses.
func (o operands) choice(index int) taint {
	if o.taint(0).bits != 0 {
		return o.taint(0).with(^uint64(0))
	}
	return o.taint(index)
}

// masked is for And and Or, where a defined bit can decide the result alone: if it equals that of decisive.
func (o operands) masked(decisive uint64) taint {
	a, b := o.taint(0).bits, o.taint(1).bits
	return o.merged.with((a | b) & (a | (o.value(0) ^ decisive)) & (b | (o.value(1) ^ decisive)))
}

func (o operands) shifted() taint {
	f := o.wave.Value().Function
	bits, count := o.taint(0).bits, o.value(1)%f.Type.Bits()
	switch {
	case o.taint(1).bits != 0:
		return o.whole()
	case f.Name == alu.ShiftLeft:
		return o.merged.with(bits << count)
	case f.Type.IsSigned():
		return o.merged.with(uint64(f.Type.Extend(bits) >> count))
	}
	return o.merged.with(bits >> count)
}

// rules follow single bits where code can set a value a part at a time.
var rules = map[string]func(operands) taint{
	alu.Copy: operands.same, alu.Xor: operands.same, alu.ShiftLeft: operands.shifted, alu.ShiftRight: operands.shifted,
	alu.Add: operands.upwards, alu.Subtract: operands.upwards, alu.Multiply: operands.product, "mad": operands.product, "rotate": operands.rotated,
	alu.And: func(o operands) taint { return o.masked(0) },
	alu.Or:  func(o operands) taint { return o.masked(^uint64(0)) },
}

func ruleOf(v *ssa.Value) func(operands) taint {
	switch f := v.Function; {
	case v.Op == ssa.Phi:
		return operands.same
	case v.Op == ssa.Texel:
		return operands.whole
	case v.Op == ssa.Pick:
		return func(o operands) taint { return o.choice(1 + int(o.value(0))%(len(o.slots)-1)) }
	case f.Name == alu.Select:
		return func(o operands) taint { return o.choice(2 - int(o.value(0)&1)) }
	case f.Compares():
		return operands.compared
	case f.Resizes() && f.Type.IsSigned():
		return func(o operands) taint { return o.merged.with(uint64(f.Type.Extend(o.merged.bits))) }
	case f.Resizes():
		return operands.same
	case !f.Type.IsFloat() && rules[f.Name] != nil:
		return rules[f.Name]
	}
	return operands.whole
}

package lower

import (
	"regexp"
	"strings"

	"clscope/debugger/engine/alu"
	"clscope/debugger/engine/ssa"
)

var combiners = map[string]ssa.Combiner{
	"add": ssa.Sum, "sub": ssa.Difference, "mul": ssa.Product, "min": ssa.Minimum, "max": ssa.Maximum,
	"and": ssa.BitAnd, "or": ssa.BitOr, "xor": ssa.BitXor,
	"xchg": ssa.Exchange, "exchange": ssa.Exchange, "store": ssa.Exchange,
}

var atomicName = regexp.MustCompile(`^atom(?:ic)?_(?:fetch_)?(\w+?)(?:_explicit)?$`)

// atomicFunction translates both generations of atomics. All are sequentially consistent, whatever order they ask for.
func (c *call) atomicFunction() (values, bool) {
	parts := atomicName.FindStringSubmatch(c.name)
	if parts == nil || parts[1] == "work_item_fence" {
		return nil, false
	}
	p, size := c.place(0), c.t.Size()
	c.release(parts[1])
	var old *ssa.Value
	switch operation := parts[1]; operation {
	case "init":
		c.store(p, packed(1, size), c.args[1])
	case "load":
		old = c.atomic(p, ssa.Keep, c.t)
	case "inc":
		old = c.atomic(p, ssa.Sum, c.t, c.Constant(size, 1))
	case "dec":
		old = c.atomic(p, ssa.Difference, c.t, c.Constant(size, 1))
	case "cmpxchg":
		old = c.atomic(p, ssa.CompareExchange, c.t, c.args[2][0], c.args[1][0])
	case "flag_clear":
		c.atomic(p, ssa.Exchange, c.t, c.Constant(size, 0))
	case "flag_test_and_set":
		old = c.With(alu.Unequal, c.atomic(p, ssa.Exchange, c.t, c.Constant(size, 1)), 0)
	case "compare_exchange_strong", "compare_exchange_weak":
		old = c.compareExchange(p, c.place(1), c.args[2][0])
	default:
		combiner, known := combiners[operation]
		if !known {
			return nil, false
		}
		old = c.atomic(p, combiner, c.t, c.Resize(c.args[1][0], true, size))
	}
	return values{old}, true
}

// release adds the fence that an atomic's memory order implies, for the race check to see.
func (c *call) release(operation string) {
	const orderRelease = 3
	if !c.c11 || operation == "load" || operation == "init" {
		return
	}
	flags, order := c.Constant(4, ssa.LocalFence|ssa.GlobalFence), 2
	if strings.HasPrefix(operation, "flag") {
		order = 1
	} else if strings.HasPrefix(operation, "compare") {
		order = 3
	}
	if order < len(c.args) {
		flags = c.Select(c.With(alu.Less, c.args[order][0], orderRelease), c.Constant(4, 0), flags)
	}
	if !flags.IsConstant(0) {
		c.Emit(ssa.Fence, 0, nil, flags)
	}
}

func (c *call) compareExchange(object, expectation place, desired *ssa.Value) (succeeded *ssa.Value) {
	l := packed(1, desired.Size)
	expected := c.load(expectation, l)[0]
	old := c.atomic(object, ssa.CompareExchange, c.t, desired, expected)
	succeeded = c.Integer(alu.Equal, old, expected)
	failure, after := c.NewBlock(), c.NewBlock()
	c.End(ssa.Branch, succeeded, after, failure)
	c.Current = failure
	c.store(expectation, l, values{old})
	c.End(ssa.Jump, nil, after)
	c.Current = after
	return succeeded
}

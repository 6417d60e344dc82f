package ssa

import (
	"slices"

	"clscope/debugger/engine/alu"
)

type constantKey struct {
	size uint8
	bits uint64
}

type computeKey struct {
	function *alu.Function
	args     [3]*Value
}

// New returns a graph with an entry block.
func New(options Options) *Graph {
	g := &Graph{Options: options, Inputs: map[Source]*Value{}, constants: map[constantKey]*Value{}, calculator: alu.NewCalculator()}
	g.Current = g.NewBlock()
	return g
}

// NewBlock adds an empty block that returns.
func (g *Graph) NewBlock() *Block {
	b := &Block{Index: len(g.Blocks)}
	g.Blocks = append(g.Blocks, b)
	return b
}

// End ends the current block.
func (g *Graph) End(exit Exit, control *Value, successors ...*Block) {
	b := g.Current
	b.Exit, b.Control, b.Successors, b.Site = exit, control, successors, g.Site
	for _, successor := range successors {
		successor.Predecessors = append(successor.Predecessors, b)
	}
}

func (g *Graph) newValue(op Op, size uint8, detail any, args ...*Value) *Value {
	g.Values++
	varying := slices.ContainsFunc(args, func(arg *Value) bool { return arg.Varying })
	return &Value{ID: g.Values - 1, Op: op, Size: size, Detail: detail, Args: args, Varying: varying, Site: g.Site}
}

// Emit adds a value to the current block.
func (g *Graph) Emit(op Op, size uint8, detail any, args ...*Value) *Value {
	return g.Current.add(g.newValue(op, size, detail, args...))
}

func (b *Block) add(v *Value) *Value {
	v.Block, b.Values = b, append(b.Values, v)
	return v
}

// Phi adds a phi with no arguments yet.
func (g *Graph) Phi(b *Block, size uint8) *Value {
	phi := g.newValue(Phi, size, nil)
	phi.Block, b.Phis = b, append(b.Phis, phi)
	return phi
}

// Constant returns the constant with the low bytes of bits.
func (g *Graph) Constant(size uint8, bits uint64) *Value {
	key := constantKey{size, bits & alu.UnsignedOf(size).Ones()}
	v := g.constants[key]
	if v == nil {
		v = g.newValue(Constant, size, nil)
		v.Bits, g.constants[key] = key.bits, v
	}
	return v
}

// Input returns an input.
func (g *Graph) Input(source Source) *Value {
	if g.Alone && source.Quantity == LocalID {
		return g.Constant(source.Size, 0)
	}
	v := g.Inputs[source]
	if v == nil {
		v = g.newValue(Input, source.Size, source)
		v.Varying = source.Quantity == LocalID || source.Quantity == GroupID && g.Batched
		g.Inputs[source] = v
	}
	return v
}

// Address returns a pointer to a region, and makes the region one of the graph's.
func (g *Graph) Address(r *Region) *Value {
	if r.address == nil {
		r.address = g.newValue(Address, 8, r)
		g.Regions = append(g.Regions, r)
	}
	return r.address
}

// Memory adds a Load, Store or Atomic.
func (g *Graph) Memory(op Op, size uint8, access Access, pointer *Value, data ...*Value) *Value {
	access.Index, access.Scale = alu.ULong, 1
	return g.Emit(op, size, &access, append([]*Value{pointer, g.Constant(8, 0)}, data...)...)
}

// Apply applies the function of that name, which the type must have.
func (g *Graph) Apply(name string, t alu.Type, args ...*Value) *Value {
	return g.Compute(alu.Find(name, t), args...)
}

// Integer applies a function to integers of the first one's size, as unsigned.
func (g *Graph) Integer(name string, args ...*Value) *Value {
	return g.Apply(name, alu.UnsignedOf(args[0].Size), args...)
}

// With applies a function to an unsigned integer and a constant.
func (g *Graph) With(name string, x *Value, bits uint64) *Value {
	return g.Integer(name, x, g.Constant(x.Size, bits))
}

// Select gives x if the condition is true, and else y.
func (g *Graph) Select(condition, x, y *Value) *Value {
	return g.Apply(alu.Select, alu.UnsignedOf(x.Size), condition, x, y)
}

// Resize truncates or extends an integer.
func (g *Graph) Resize(x *Value, signed bool, size uint8) *Value {
	from := alu.UnsignedOf(x.Size)
	switch {
	case size == x.Size:
		return x
	case signed && size > x.Size:
		from = from.Signed()
	}
	return g.Apply(alu.UnsignedOf(size).String(), from, x)
}

// Extract returns some bytes of a value.
func (g *Graph) Extract(x *Value, offset int64, size uint8) *Value {
	return g.Resize(g.With(alu.ShiftRight, x, uint64(8*offset)), false, size)
}

// Join puts values side by side, the first in the lowest bytes.
func (g *Graph) Join(parts []*Value, size uint8) *Value {
	whole, shift := g.Constant(size, 0), uint64(0)
	for _, part := range parts {
		whole = g.Integer(alu.Or, whole, g.With(alu.ShiftLeft, g.Resize(part, false, size), shift))
		shift += 8 * uint64(part.Size)
	}
	return whole
}

// Compute applies a function, or finds the result without that.
func (g *Graph) Compute(f *alu.Function, args ...*Value) *Value {
	if v := g.find(f, args); v != nil {
		return v
	}
	v := g.Emit(Compute, f.Result.Size(), nil, args...)
	v.Function = f
	g.remember(v)
	return v
}

func keyOf(f *alu.Function, args []*Value) computeKey {
	key := computeKey{function: f}
	copy(key.args[:], args)
	return key
}

// find returns a simpler or an earlier value for a computation, or nil. It may reorder the arguments.
func (g *Graph) find(f *alu.Function, args []*Value) *Value {
	if v := g.fold(f, args); v != nil {
		return v
	}
	// A value from a loop that has ended would no longer be uniform.
	if v := g.known[keyOf(f, args)]; v != nil && v.Block.dominates(g.Current) && v.Block.Loop.Contains(g.Current) {
		return v
	}
	return nil
}

func (g *Graph) remember(v *Value) {
	if g.known != nil && g.movable(v) {
		g.known[keyOf(v.Function, v.Args)] = v
	}
}

// movable reports whether a value may be computed earlier, or in lanes that do not need it.
func (g *Graph) movable(v *Value) bool {
	return v.Op == Compute && (!g.Traced || !v.Divides())
}

// Divides reports whether a value is an integer division or remainder whose divisor may be zero.
func (v *Value) Divides() bool {
	return (v.Is(alu.Divide) || v.Is(alu.Remainder)) && !v.Function.Type.IsFloat() && (v.Args[1].Op != Constant || v.Args[1].Bits == 0)
}

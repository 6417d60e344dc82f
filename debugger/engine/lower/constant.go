package lower

import (
	"slices"
	"strings"

	"clscope/debugger/engine/alu"
	"clscope/debugger/engine/ssa"
	"clscope/opencl/ir"
)

func (b *builder) zero(t *ir.Type) (scalars values) {
	for _, l := range b.leaves(t) {
		scalars = append(scalars, b.Constant(l.size, 0))
	}
	return scalars
}

func (b *builder) constant(v *ir.Value) (scalars values) {
	switch v.Form {
	case ir.Number:
		if isWide(v.Type) {
			return values{b.Constant(8, v.Bits), b.Constant(8, v.HighBits)}
		}
		return values{b.Constant(b.scalarType(v.Type).Size(), v.Bits)}
	case ir.Symbol:
		return values{b.Address(b.global(v.Text))}
	case ir.Splat:
		return slices.Repeat(b.constant(v.Elements[0]), len(b.leaves(v.Type)))
	case ir.Expression:
		args := make([]values, len(v.Expression.Operands))
		for i, operand := range v.Expression.Operands {
			args[i] = b.constant(operand)
		}
		return b.compute(v.Expression, args)
	case ir.Bytes:
		for _, c := range []byte(v.Text) {
			scalars = append(scalars, b.Constant(1, uint64(c)))
		}
	case ir.Aggregate:
		for _, element := range v.Elements {
			scalars = append(scalars, b.constant(element)...)
		}
	default:
		return b.zero(v.Type)
	}
	return scalars
}

// global returns the region of a variable outside functions.
func (b *builder) global(name string) *ssa.Region {
	if region := b.globals[name]; region != nil {
		return region
	}
	g := must(b.module.Global(name))
	switch {
	case g == nil && strings.Contains(name, "_block_invoke"):
		// A block that is only called is called directly.
		g = &ir.Global{Type: &ir.Type{}, Space: ir.ConstantSpace, Initial: &ir.Value{}}
		b.numbers[name] = b.FirstFreeRegion
		b.FirstFreeRegion++
	case g == nil:
		b.refuse("the address of the function %s", name)
	case g.Initial == nil:
		b.refuse("the variable %s, which the program does not define", name)
	case g.Type.Size > MaxVariableSize:
		b.refuse("a variable of more than %d bytes", MaxVariableSize)
	}
	region := &ssa.Region{Name: name, Space: g.Space, Parameter: -1, Size: g.Type.Size, Variable: g.Variable}
	if g.Space != ir.Local && g.Space != ir.GlobalSpace {
		region.Space = ir.ConstantSpace
	}
	region.Pointer, b.globals[name] = ssa.RegionPointer(region.Space, b.numbers[name]), region
	b.Address(region)
	if region.Space == ir.Local {
		b.Groups = true
		return region
	}
	region.Initial = make([]byte, region.Size)
	b.encode(g.Initial, region.Initial)
	if region.Space == ir.GlobalSpace && holdsPointers(g.Type, map[*ir.Type]bool{}) {
		b.includeProgramScope()
	}
	return region
}

func holdsPointers(t *ir.Type, seen map[*ir.Type]bool) bool {
	if seen[t] {
		return false
	}
	seen[t] = true
	return t.Kind == ir.Pointer || t.Element != nil && holdsPointers(t.Element, seen) ||
		slices.ContainsFunc(t.Fields, func(f ir.Field) bool { return holdsPointers(f.Type, seen) })
}

// includeProgramScope adds every variable to which another kernel may have left a pointer.
func (b *builder) includeProgramScope() {
	if b.wholeProgram {
		return
	}
	b.wholeProgram = true
	for _, name := range b.module.Globals() {
		if g := must(b.module.Global(name)); g.Space != ir.Local && g.Initial != nil && !strings.HasPrefix(name, "llvm.") {
			b.global(name)
		}
	}
}

func (b *builder) encode(v *ir.Value, memory []byte) {
	switch v.Form {
	case ir.Zero, ir.Undefined:
	case ir.Bytes:
		copy(memory, v.Text)
	case ir.Aggregate:
		for i, element := range v.Elements {
			b.encode(element, memory[v.Type.Member(int64(i)).Offset:])
		}
	case ir.Number:
		if isWide(v.Type) {
			alu.Encode(memory[:8], v.Bits)
			alu.Encode(memory[8:16], v.HighBits)
		} else {
			alu.Encode(memory[:b.scalarType(v.Type).Size()], v.Bits)
		}
	default:
		leaves := b.leaves(v.Type)
		for i, scalar := range b.constant(v) {
			bits := scalar.Bits
			if region, offset := ssa.ConstantAddress(scalar); region != nil {
				bits = region.Pointer + uint64(offset)
			} else if scalar.Op != ssa.Constant {
				b.refuse("an initial value that is computed from an address")
			}
			alu.Encode(memory[leaves[i].offset:][:scalar.Size], bits)
		}
	}
}

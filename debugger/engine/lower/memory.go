package lower

import (
	"slices"
	"strings"

	"clscope/debugger/engine/alu"
	"clscope/debugger/engine/ssa"
	"clscope/opencl/ir"
)

// maxUnrolledCopy is the most bytes that are copied or filled without a loop, so that they can stay in registers.
const maxUnrolledCopy = 512

// place is a pointer, with the address space of its type.
type place struct {
	pointer *ssa.Value
	space   ir.Space
}

// advance moves a place by a signed number of elements.
func (b *builder) advance(p place, count *ssa.Value, size int64) place {
	return place{b.Integer(alu.Advance, p.pointer, b.With(alu.Multiply, b.Resize(count, true, 8), uint64(size))), p.space}
}

// step follows one index of a getelementptr. The offset is that of a struct's field.
func step(t *ir.Type, index *ir.Value) ir.Field {
	if t.Kind == ir.Struct {
		return t.Member(int64(index.Bits))
	}
	return ir.Field{Type: t.Element}
}

func (b *builder) elementPointer(in *ir.Instruction, args []values) *ssa.Value {
	p, t := place{pointer: args[0][0]}, &ir.Type{Element: in.Element}
	for i, index := range in.Operands[1:] {
		field := step(t, index)
		if t.Kind == ir.Struct {
			p = b.advance(p, b.Constant(8, 1), field.Offset)
		} else {
			p = b.advance(p, args[i+1][0], field.Type.Size)
		}
		t = field.Type
	}
	return p.pointer
}

// layout is the scalars that one access covers.
type layout struct {
	leaves []leaf
	ssa.Access
}

// packed is the layout of scalars that lie side by side.
func packed(count int, size uint8) layout {
	l := layout{Access: ssa.Access{Align: int64(size)}}
	for i := range count {
		l.leaves = append(l.leaves, leaf{int64(i) * int64(size), size})
	}
	return l
}

func (l layout) part(p place, i int) ssa.Access {
	access, last := l.Access, l.leaves[len(l.leaves)-1]
	access.Space, access.Part, access.Extent, access.Reports = p.space, l.leaves[i].offset, last.offset+int64(last.size), i == 0
	return access
}

func (b *builder) load(p place, l layout) values {
	loaded := make(values, len(l.leaves))
	for i, scalar := range l.leaves {
		loaded[i] = b.Memory(ssa.Load, scalar.size, l.part(p, i), p.pointer)
	}
	return loaded
}

// store leaves out the components that were just loaded from the same place. That is how clang assigns to a part of a
// vector, and writing them back would undo what other work-items wrote there.
func (b *builder) store(p place, l layout, scalars values) {
	reloads := func(v *ssa.Value) bool {
		return v.Op == ssa.Load && v.Args[0] == p.pointer && v.Block == b.Current && v.ID > b.lastWrite
	}
	var changed []int
	for i, scalar := range scalars {
		if len(scalars) == 1 || !reloads(scalar) || scalar.Access().Part != l.leaves[i].offset {
			changed = append(changed, i)
		}
	}
	if len(changed) > 0 && len(changed) < len(scalars) {
		// The source has no read here to report.
		for _, v := range slices.Backward(b.Current.Values) {
			if reloads(v) && v.Access().Reports {
				v.Access().Reports = false
				break
			}
		}
	}
	for _, i := range changed {
		access := l.part(p, i)
		access.Reports = i == changed[0]
		b.write(ssa.Store, 0, access, p.pointer, scalars[i])
	}
}

func (b *builder) write(op ssa.Op, size uint8, access ssa.Access, pointer *ssa.Value, data ...*ssa.Value) *ssa.Value {
	v := b.Memory(op, size, access, pointer, data...)
	b.lastWrite = v.ID
	return v
}

// atomic returns the old value. The data are the operand, and what a compare-and-exchange expects.
func (b *builder) atomic(p place, combiner ssa.Combiner, t alu.Type, data ...*ssa.Value) *ssa.Value {
	access := packed(1, t.Size()).part(p, 0)
	access.Combiner, access.Type = combiner, t
	zero := b.Constant(t.Size(), 0)
	return b.write(ssa.Atomic, t.Size(), access, p.pointer, append(data, zero, zero)[:2]...)
}

func (b *builder) access(in *ir.Instruction, args []values) values {
	address, data := 0, len(args)-1
	if in.Opcode == "store" {
		address, data = 1, 0
	}
	p := place{args[address][0], in.Operands[address].Type.Space}
	switch {
	case in.Opcode == "cmpxchg":
		old := b.atomic(p, ssa.CompareExchange, b.scalarType(in.Operands[data].Type), args[2][0], args[1][0])
		return values{old, b.Integer(alu.Equal, old, args[1][0])}
	case in.Opcode == "atomicrmw":
		t, operation := b.scalarType(in.Type), in.Predicate
		if t.IsFloat() {
			operation = strings.TrimPrefix(operation, "f")
		} else if operation == "min" || operation == "max" {
			t = t.Signed()
		}
		combiner, known := combiners[strings.TrimPrefix(operation, "u")]
		if !known {
			b.refuse("the atomic operation %s", in.Predicate)
		}
		return values{b.atomic(p, combiner, t, args[data][0])}
	case in.Opcode == "load" && in.Atomic:
		return values{b.atomic(p, ssa.Keep, b.scalarType(in.Type))}
	case in.Opcode == "load":
		return b.load(p, layout{b.leaves(in.Type), ssa.Access{Align: in.Align, Volatile: in.Volatile}})
	case in.Atomic:
		b.atomic(p, ssa.Exchange, b.scalarType(in.Operands[data].Type), args[data][0])
	default:
		b.store(p, layout{b.leaves(in.Operands[data].Type), ssa.Access{Align: in.Align, Volatile: in.Volatile}}, args[data])
	}
	return nil
}

// loop runs the body for indices from start, by a step, while they are below the end.
func (b *builder) loop(start, end, step *ssa.Value, body func(index *ssa.Value)) {
	header, inside, after := b.NewBlock(), b.NewBlock(), b.NewBlock()
	b.End(ssa.Jump, nil, header)
	b.Current = header
	index := b.Phi(header, start.Size)
	b.End(ssa.Branch, b.Integer(alu.Less, index, end), inside, after)
	b.Current = inside
	body(index)
	index.Args = values{start, b.Integer(alu.Add, index, step)}
	b.End(ssa.Jump, nil, header)
	b.Current = after
}

// bulk passes a function the offsets and the layouts that make up some bytes. Following the members of their type, if
// that is known, lets those stay whole in registers.
func (b *builder) bulk(length *ssa.Value, t *ir.Type, do func(offset *ssa.Value, l layout)) {
	l, zero := layout{Access: ssa.Access{Align: 1, Bulk: true}}, b.Constant(8, 0)
	if length.Op != ssa.Constant || length.Bits > maxUnrolledCopy {
		size := uint8(1)
		if length.Op == ssa.Constant {
			size = uint8(min(length.Bits&-length.Bits, 8))
		}
		l.leaves = []leaf{{0, size}}
		b.loop(zero, b.Resize(length, false, 8), b.Constant(8, uint64(size)), func(offset *ssa.Value) { do(offset, l) })
		return
	}
	var members []leaf
	if t != nil && uint64(t.Size) == length.Bits {
		members = b.leaves(t)
	}
	offset := int64(0)
	for _, member := range append(members, leaf{offset: int64(length.Bits)}) {
		for offset < member.offset {
			size := uint8(1)
			if offset%4 == 0 && member.offset-offset >= 4 {
				size = 4
			}
			l.leaves, offset = append(l.leaves, leaf{offset, size}), offset+int64(size)
		}
		l.leaves, offset = append(l.leaves, member), offset+int64(member.size)
	}
	l.leaves = slices.Clip(l.leaves[:len(l.leaves)-1])
	do(zero, l)
}

// asBlock reports whether some bytes are too many to unroll, and can be stored in one operation.
func (b *builder) asBlock(to place, source, length *ssa.Value) (access ssa.Access, fits bool) {
	access = ssa.Access{Extent: int64(length.Bits), Align: 1, Bulk: true, Reports: true}
	return access, length.Op == ssa.Constant && length.Bits > maxUnrolledCopy && length.Bits <= MaxVariableSize && b.MayStoreBlock(to.pointer, source, access.Extent)
}

func (b *builder) storeBlock(to place, access ssa.Access, source *ssa.Value) {
	access.Space, access.Block = to.space, true
	b.write(ssa.Store, 0, access, to.pointer, source)
}

func (b *builder) copyMemory(to, from place, length *ssa.Value, t *ir.Type) {
	if access, fits := b.asBlock(to, from.pointer, length); fits {
		access.Space = from.space
		b.Memory(ssa.Load, 1, access, from.pointer)
		b.storeBlock(to, access, from.pointer)
		return
	}
	b.bulk(length, t, func(offset *ssa.Value, l layout) {
		b.store(b.advance(to, offset, 1), l, b.load(b.advance(from, offset, 1), l))
	})
}

// moveMemory copies from the end if it would else overwrite what it has yet to read.
func (b *builder) moveMemory(to, from place, length *ssa.Value) {
	backwards, size := b.Integer(alu.Less, from.pointer, to.pointer), b.Resize(length, false, 8)
	b.bulk(length, nil, func(offset *ssa.Value, l layout) {
		if len(l.leaves) > 0 {
			last := b.With(alu.Subtract, size, uint64(l.part(to, 0).Extent))
			offset = b.Select(backwards, b.Integer(alu.Subtract, last, offset), offset)
			b.store(b.advance(to, offset, 1), l, b.load(b.advance(from, offset, 1), l))
		}
	})
}

func (b *builder) fillMemory(to place, filling, length *ssa.Value, t *ir.Type) {
	if access, fits := b.asBlock(to, b.Constant(8, 0), length); fits && filling.IsConstant(0) {
		b.storeBlock(to, access, b.Constant(8, 0))
		return
	}
	b.bulk(length, t, func(offset *ssa.Value, l layout) {
		scalars := make(values, len(l.leaves))
		for i, scalar := range l.leaves {
			scalars[i] = b.With(alu.Multiply, b.Resize(filling, false, scalar.size), 0x0101010101010101)
		}
		b.store(b.advance(to, offset, 1), l, scalars)
	})
}

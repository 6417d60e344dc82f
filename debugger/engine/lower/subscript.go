package lower

import (
	"slices"

	"clscope/debugger/engine/alu"
	"clscope/debugger/engine/ssa"
	"clscope/opencl/ir"
)

// An index can leave a row or a member, and still lie in its variable or buffer. That is a fault only where the source
// accesses the element then and there, since a pointer may go on through all of the memory.

// path is the subscripts by which a pointer was reached.
type path struct {
	subscripts []subscript
	// region is nil if it is not known yet.
	region *ssa.Region
}

type subscript struct {
	index  *ssa.Value
	length int64
}

func (fr *frame) pathTo(pointer *ir.Value) path {
	if pointer.Form != ir.Register {
		return path{}
	}
	return fr.paths[pointer.Index]
}

// notePath follows an instruction that gives a pointer.
func (fr *frame) notePath(in *ir.Instruction, args []values) {
	if in.Opcode != "getelementptr" && in.Opcode != "bitcast" && in.Opcode != "addrspacecast" {
		return
	}
	p := fr.pathTo(in.Operands[0])
	if region, _ := ssa.ConstantAddress(args[0][0]); region != nil {
		p.region = region
	}
	if len(args) > 1 && !args[1][0].IsConstant(0) {
		p.subscripts = nil
	}
	for i, t := 2, in.Element; i < len(args); i, t = i+1, step(t, in.Operands[i]).Type {
		// An array of one element may stand for a longer one. The bounds of a whole variable are checked anyway.
		if t.Kind == ir.Array && t.Length > 1 && (p.region == nil || t.Size != p.region.Size) {
			p.subscripts = append(slices.Clip(p.subscripts), subscript{args[i][0], t.Length})
		}
	}
	if len(p.subscripts) > 0 || p.region != nil {
		fr.paths[in.Result] = p
	}
}

// checkPath is for a load or a store, whose values start at that position in the block.
func (fr *frame) checkPath(pointer *ir.Value, start int) {
	p, b := fr.pathTo(pointer), fr.Current
	first := slices.IndexFunc(b.Values[start:], func(v *ssa.Value) bool { return v.Access() != nil })
	if len(p.subscripts) == 0 || first < 0 {
		return
	}
	access, end := b.Values[start+first], len(b.Values)
	for _, s := range p.subscripts {
		bound, index := &ssa.Bound{Length: s.length, Index: alu.UnsignedOf(s.index.Size).Signed(), Access: access.Access(), Region: p.region, Writes: access.Writes()}, s.index
		if index.Op == ssa.Compute && index.Function.Resizes() && index.Args[0].Size == 4 && s.length < 1<<31 {
			bound.Index, index = index.Function.Type, index.Args[0]
		}
		fr.Emit(ssa.Subscript, 0, bound, fr.With(alu.Less, index, uint64(s.length)), index)
	}
	// The checks go first.
	copy(b.Values[start:], slices.Concat(b.Values[end:], b.Values[start:end]))
}

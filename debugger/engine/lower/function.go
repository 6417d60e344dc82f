package lower

import (
	"slices"

	"clscope/debugger/engine/ssa"
	"clscope/opencl/ir"
)

// largestResult is the size of the largest vector. A function's result is in a variable that has no declaration.
const largestResult = 128

// frame is one call that is being inlined.
type frame struct {
	*builder
	call      *ssa.Call
	registers []values
	// pointees holds the types that pointers are known to point to.
	pointees []*ir.Type
	paths    map[int]path
	// A block of the IR starts in its head and, after calls and loops, ends in its tail.
	heads, tails []*ssa.Block
	phis         []pendingPhi
	exit         *ssa.Block
	results      []values
	// marked is the line that the last Line marked in this block.
	marked *ir.Location
	// covered is that Line's Detail: the instructions up to the next, without the calls that are inlined.
	covered *[]*ir.Instruction
}

type pendingPhi struct {
	in    *ir.Instruction
	block *ssa.Block
}

func (b *builder) inline(f *ir.Function, args []values) values {
	switch {
	case slices.Contains(b.active, f):
		b.refuse("recursion, which OpenCL C forbids, in %s", f.Name)
	case len(b.active) == MaxCallDepth:
		b.refuse("calls nested more than %d deep", MaxCallDepth)
	}
	caller := b.Site
	fr := &frame{
		builder: b, call: &ssa.Call{Function: f, Caller: caller}, exit: b.NewBlock(),
		registers: make([]values, f.Registers), pointees: make([]*ir.Type, f.Registers), paths: map[int]path{},
		heads: make([]*ssa.Block, len(f.Blocks)), tails: make([]*ssa.Block, len(f.Blocks)),
	}
	b.active, b.Calls = append(b.active, f), append(b.Calls, fr.call)
	if b.Site = (&ssa.Site{Call: fr.call}); f.Scope != nil {
		b.Site.Location = &ir.Location{Line: f.Scope.Line, Scope: f.Scope}
	}
	for i, p := range f.Parameters {
		if fr.registers[i], fr.pointees[i] = args[i], p.ByValue; p.ByValue != nil {
			fr.registers[i] = values{fr.allocate(p.ByValue.Size)}
			b.copyMemory(place{fr.registers[i][0], ir.Private}, place{args[i][0], ir.Generic}, b.Constant(8, uint64(p.ByValue.Size)), p.ByValue)
		}
	}
	fr.heads[0] = b.Current
	// In this order every value is defined before it is used, except by a phi.
	for work := []int{0}; len(work) > 0; {
		index := work[len(work)-1]
		work = append(work[:len(work)-1], fr.block(index)...)
	}
	fr.completePhis()
	b.active, b.Current, b.Site = b.active[:len(b.active)-1], fr.exit, caller
	return fr.result()
}

func (fr *frame) allocate(size int64) *ssa.Value {
	if size > MaxVariableSize {
		fr.refuse("a variable of more than %d bytes", MaxVariableSize)
	}
	return fr.Address(&ssa.Region{Name: "a temporary", Space: ir.Private, Parameter: -1, Size: size, Call: fr.call})
}

// block translates a block, and returns those of its successors that nothing led to before.
func (fr *frame) block(index int) (found []int) {
	source := fr.call.Function.Blocks[index]
	fr.Current, fr.marked = fr.heads[index], nil
	for _, target := range source.Terminator().Blocks {
		if fr.heads[target] == nil {
			fr.heads[target], found = fr.NewBlock(), append(found, target)
		}
	}
	for _, in := range source.Instructions {
		if fr.instructions++; max(fr.instructions, fr.Values) > MaxOperations {
			fr.refuse("a kernel of more than %d operations with its calls inlined", MaxOperations)
		}
		fr.locate(in)
		if result := fr.instruction(in); in.Result != ir.NoResult {
			fr.registers[in.Result] = result
		}
	}
	fr.tails[index] = fr.Current
	return found
}

func (fr *frame) locate(in *ir.Instruction) {
	at := in.Location
	if at == nil || at.Line == 0 || in.Opcode == ir.Declare || in.Opcode == "phi" {
		return
	}
	// clang puts each use of a program-scope sampler on the line of its declaration, which no step should visit.
	if in.Opcode == "call" && in.Operands[0].Text == samplerInitializer {
		return
	}
	if at != fr.Site.Location {
		fr.Site = &ssa.Site{Location: at, Call: fr.call}
	}
	if fr.Traced && (fr.marked == nil || fr.marked.Line != at.Line || fr.marked.Scope.File != at.Scope.File) {
		fr.marked, fr.covered = at, new([]*ir.Instruction)
		fr.Emit(ssa.Line, 0, fr.covered)
	}
	if fr.Traced {
		*fr.covered = append(*fr.covered, in)
	}
}

func (fr *frame) operand(v *ir.Value) values {
	if v.Form != ir.Register {
		return fr.constant(v)
	}
	return fr.registers[v.Index]
}

func (fr *frame) operands(in *ir.Instruction) []values {
	args := make([]values, len(in.Operands))
	for i, v := range in.Operands {
		args[i] = fr.operand(v)
	}
	return args
}

// instruction translates what needs the frame, and leaves the rest to compute.
func (fr *frame) instruction(in *ir.Instruction) (result values) {
	switch in.Opcode {
	case "alloca":
		if len(in.Operands) > 0 && in.Operands[0].Bits != 1 {
			fr.refuse("memory that is allocated while the kernel runs")
		}
		fr.pointees[in.Result] = in.Element
		address := fr.allocate(in.Element.Size)
		if fr.Traced && in.Element.Size <= largestResult {
			fr.Emit(ssa.Declare, 0, address.Detail)
		}
		return values{address}
	case ir.Declare:
		fr.declare(in)
	case "phi":
		fr.phis = append(fr.phis, pendingPhi{in, fr.Current})
		for _, l := range fr.leaves(in.Type) {
			result = append(result, fr.Phi(fr.Current, l.size))
		}
	case "call":
		return fr.invoke(in)
	case "ret":
		fr.results = append(fr.results, slices.Concat(fr.operands(in)...))
		fr.End(ssa.Jump, nil, fr.exit)
	case "unreachable":
		fr.End(ssa.Return, nil)
	case "br", "switch":
		fr.branch(in)
	default:
		args, start := fr.operands(in), len(fr.Current.Values)
		if in.Type.Kind == ir.Pointer && in.Result != ir.NoResult {
			fr.pointees[in.Result] = fr.pointeeOfResult(in)
			fr.notePath(in, args)
		}
		if result = fr.compute(in, args); in.Opcode == "load" || in.Opcode == "store" {
			fr.checkPath(in.Operands[len(args)-1], start)
		}
	}
	return result
}

func (fr *frame) declare(in *ir.Instruction) {
	region, offset := ssa.ConstantAddress(fr.operand(in.Operands[0])[0])
	if region == nil {
		return
	}
	if region.Variable == nil && region.Space == ir.Private {
		region.Name, region.Variable = in.Variable.Name, in.Variable
	}
	if fr.Traced && in.Variable.Parameter == 0 && region.Call == fr.call && region.Variable == in.Variable {
		fr.Emit(ssa.Declare, 0, region)
	}
	fr.call.Variables = append(fr.call.Variables, ssa.Variable{Variable: in.Variable, Region: region, Offset: offset})
}

func (fr *frame) branch(in *ir.Instruction) {
	var successors []*ssa.Block
	positions := map[int]int{}
	for _, target := range in.Blocks {
		if _, met := positions[target]; !met {
			positions[target], successors = len(successors), append(successors, fr.heads[target])
		}
	}
	switch {
	case len(successors) == 1:
		fr.End(ssa.Jump, nil, successors...)
	case in.Opcode == "br":
		fr.End(ssa.Branch, fr.operand(in.Operands[0])[0], successors...)
	case isWide(in.Operands[0].Type):
		fr.refuse("a switch on 128 bits")
	default:
		fr.Current.Cases = map[uint64]int{}
		for i, target := range in.Blocks[1:] {
			fr.Current.Cases[in.Operands[i+1].Bits] = positions[target]
		}
		fr.End(ssa.Switch, fr.operand(in.Operands[0])[0], successors...)
	}
}

func (fr *frame) completePhis() {
	for _, pending := range fr.phis {
		for _, predecessor := range pending.block.Predecessors {
			edge := slices.IndexFunc(pending.in.Blocks, func(from int) bool { return fr.tails[from] == predecessor })
			for i, arg := range fr.operand(pending.in.Operands[edge]) {
				phi := fr.registers[pending.in.Result][i]
				phi.Args = append(phi.Args, arg)
			}
		}
	}
}

// result merges what the returns give. It is nil if there is none.
func (fr *frame) result() (merged values) {
	if len(fr.results) <= 1 {
		return slices.Concat(fr.results...)
	}
	for i, first := range fr.results[0] {
		phi := fr.Phi(fr.exit, first.Size)
		for _, result := range fr.results {
			phi.Args = append(phi.Args, result[i])
		}
		merged = append(merged, phi)
	}
	return merged
}

func (fr *frame) invoke(in *ir.Instruction) values {
	callee := in.Operands[0]
	for callee.Form == ir.Expression {
		callee = callee.Expression.Operands[0]
	}
	if callee.Form != ir.Symbol {
		fr.refuse("a call through a block or a function pointer")
	}
	arguments := *in
	arguments.Operands = in.Operands[1:]
	f := must(fr.module.Function(callee.Text))
	if f == nil {
		return fr.builtin(callee.Text, &arguments)
	}
	if fr.marked != nil {
		*fr.covered = slices.DeleteFunc(*fr.covered, func(other *ir.Instruction) bool { return other == in })
	}
	result := fr.inline(f, fr.operands(&arguments))
	if fr.Traced {
		fr.Emit(ssa.Line, 0, nil).Bits = 1
	}
	if result == nil {
		return fr.zero(in.Type)
	}
	return result
}

// pointee returns the type that a pointer is known to point to, or nil.
func (fr *frame) pointee(v *ir.Value) *ir.Type {
	switch v.Form {
	case ir.Register:
		return fr.pointees[v.Index]
	case ir.Expression:
		return fr.pointeeOfResult(v.Expression)
	default:
		return nil
	}
}

func (fr *frame) pointeeOfResult(in *ir.Instruction) *ir.Type {
	switch in.Opcode {
	case "bitcast", "addrspacecast":
		return fr.pointee(in.Operands[0])
	case "getelementptr":
		t := in.Element
		for _, index := range in.Operands[min(2, len(in.Operands)):] {
			t = step(t, index).Type
		}
		return t
	}
	return nil
}

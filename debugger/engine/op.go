package engine

import (
	"clscope/debugger/engine/alu"
	"clscope/debugger/engine/linear"
	"clscope/debugger/engine/ssa"
)

// op is an instruction with its slots placed and its code chosen.
type op struct {
	alu.Operands
	// An op has either a kernel or, if it needs more than its slots, a run.
	kernel alu.Kernel
	run    func(*wave, *op)
	kind   OpSet
	// once is 1 if one lane can do the work of all, and indexes the wave's frames.
	once   uint8
	writes bool
	// together marks a jump, or a branch that all lanes take alike.
	together bool
	pc       int
	// straight holds the ops from this one on that have kernels, up to a division.
	straight []op
	// next follows those, or else this one. It is nil if other lanes may go on.
	next *op
	// ways holds the targets of a jump or a branch, by the truth of A.
	ways [2]*op
	// area is the index of the access's region, or -1 if its pointers say where they point.
	area int32
	// These are the access's, and nearer at hand here.
	scale, extent, part uint64
	access              *ssa.Access
	args                []alu.Slot
	cases               *cases
	*linear.Instruction
}

var (
	runs = map[ssa.Op]func(*wave, *op){
		ssa.Undefined: (*wave).zero, ssa.Pick: (*wave).pick, ssa.Barrier: (*wave).barrier,
		ssa.Collective: (*wave).collective, ssa.ImageRead: (*wave).readImage, ssa.Texel: (*wave).texel,
		ssa.ImageWrite: (*wave).writeImage, ssa.ImageQuery: (*wave).queryImage, ssa.Print: (*wave).print,
		ssa.Subscript: (*wave).checkSubscript, ssa.Fence: (*wave).fence, ssa.Line: func(*wave, *op) {}, ssa.Declare: func(*wave, *op) {},
	}
	exits = map[ssa.Exit]func(*wave, *op){
		ssa.Return: (*wave).finish, ssa.Jump: (*wave).jump, ssa.Branch: (*wave).branch, ssa.Switch: (*wave).choose,
	}
)

func (v *variant) assemble(p *plan, in *linear.Instruction) op {
	o := op{Instruction: in, kind: Exits, area: -1}
	o.Result = p.slot(in.Output)
	for i, arg := range in.Args {
		if o.args = append(o.args, p.slot(arg)); i < 3 {
			*[]*alu.Slot{&o.A, &o.B, &o.C}[i] = o.args[i]
		}
	}
	if in.Value != nil {
		o.kind, o.once, o.writes = Ops(in.Value.Op), alu.Truth(!in.Value.Varying), in.Value.Writes()
	}
	switch {
	case in.Kind == linear.Leave:
		o.run = exits[in.Block.Exit]
		if in.Block.Exit == ssa.Switch {
			o.cases = newCases(in.Block.Cases)
		} else if in.Block.Exit != ssa.Return {
			o.together, o.ways = o.A.Uniform(), [2]*op{&p.code[in.Targets[len(in.Targets)-1]], &p.code[in.Targets[0]]}
		}
	case in.Kind == linear.Repeat:
		o.run = (*wave).repeat
	case in.Kind == linear.Move:
		o.apply(alu.Find(alu.Copy, alu.UnsignedOf(in.Output.Size)))
	case in.Value.Op == ssa.Compute:
		if o.apply(in.Value.Function); v.Traced && in.Value.Divides() {
			o.kind |= Divisions
		}
	default:
		o.run, o.access = runs[in.Value.Op], in.Value.Access()
	}
	if a := o.access; a != nil {
		if o.scale, o.extent, o.part = a.Scale, uint64(a.Extent), uint64(a.Part); a.Region != nil {
			o.area = int32(v.indices[a.Region])
		}
	}
	if o.kernel == nil && o.run == nil {
		o.run = transfer(&o)
	}
	return o
}

// link joins an op to those after it, which are linked already.
func (p *plan) link(pc int) {
	o := &p.code[pc]
	if o.pc = pc; o.Value == nil || o.Value.Op == ssa.Barrier {
		return
	}
	if o.next = &p.code[pc+1]; o.kernel != nil && o.kind&Divisions == 0 {
		o.straight = p.code[pc:][:1+len(o.next.straight)]
		o.next = &p.code[pc+len(o.straight)]
	}
}

func (o *op) apply(f *alu.Function) {
	if o.kernel = f.Run; o.once == 1 {
		o.kernel = f.Once
	}
}

// lanesOf returns the lanes that do an op's work.
func (w *wave) lanesOf(o *op) []alu.Lane { return w.frames[o.once&1].Lanes }

func (w *wave) zero(o *op) {
	for _, lane := range w.lanesOf(o) {
		w.Set(o.Result, lane, 0)
	}
}

func (w *wave) pick(o *op) {
	choices := o.args[1:]
	for _, lane := range w.lanesOf(o) {
		w.Set(o.Result, lane, w.Get(choices[uint32(w.Get(o.A, lane))%uint32(len(choices))], lane))
	}
}

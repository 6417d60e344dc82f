// Package linear lays a graph out as a flat list of instructions on numbered registers.
package linear

import (
	"slices"

	"clscope/debugger/engine/ssa"
)

// Register is a place for a value. Varying registers of each size are numbered apart, and uniform ones together.
type Register struct {
	Index int32
	// Size is 0 for no register.
	Size    uint8
	Varying bool
}

// Kind is what an Instruction does.
type Kind uint8

// The kinds of instruction.
const (
	// Operate does what Value says.
	Operate Kind = iota
	// Move copies its argument, for a phi.
	Move
	// Leave ends Block as its Exit says, with Targets for its successors.
	Leave
	// Repeat is the jump back in a loop that waits, at which lanes can be held.
	Repeat
)

// Instruction is one step of a Program.
type Instruction struct {
	Kind    Kind
	Value   *ssa.Value
	Block   *ssa.Block
	Output  Register
	Args    []Register
	Targets []int
}

// Preset is a register that holds a constant, an input or an address from the start.
type Preset struct {
	Register
	Value *ssa.Value
}

// Program is a kernel that is ready to run. Lanes that are to go on together meet at the same index in Code.
type Program struct {
	Code    []Instruction
	Presets []Preset
	// Uniforms and Columns count the uniform registers, and the varying ones by size.
	Uniforms int32
	Columns  [9]int32

	registers []Register
}

// Layout makes a program of an optimised graph.
func Layout(g *ssa.Graph) *Program {
	p := &Program{registers: make([]Register, g.Values)}
	p.allocate(g)
	bodies := make([][]Instruction, len(g.Blocks))
	for i, b := range g.Blocks {
		bodies[i] = p.body(b)
	}
	// A block that only leads on is passed by, unless it leads back: lanes must meet before that.
	destinations := slices.Clone(g.Blocks)
	for i, b := range slices.Backward(g.Blocks) {
		if i > 0 && len(bodies[i]) == 0 && b.Exit == ssa.Jump && b.Successors[0].Index > i {
			destinations[i] = destinations[b.Successors[0].Index]
		}
	}
	starts := make([]int, len(g.Blocks))
	for i, b := range g.Blocks {
		if starts[i] = len(p.Code); destinations[i] == b {
			p.Code = append(p.Code, bodies[i]...)
			p.Code = append(p.Code, p.exit(b))
		}
	}
	for i, in := range p.Code {
		if in.Kind == Leave || in.Kind == Repeat {
			for _, successor := range in.Block.Successors {
				p.Code[i].Targets = append(p.Code[i].Targets, starts[destinations[successor.Index].Index])
			}
		}
	}
	p.registers = nil
	return p
}

// newRegister makes one that nothing else uses.
func (p *Program) newRegister(size uint8, varying bool) Register {
	counter := &p.Uniforms
	if varying {
		counter = &p.Columns[size]
	}
	*counter++
	return Register{*counter - 1, size, varying}
}

// register returns that of a value. Those that allocate left out get one of their own.
func (p *Program) register(v *ssa.Value) Register {
	r := &p.registers[v.ID]
	if r.Size == 0 && v.Size != 0 {
		if *r = p.newRegister(v.Size, v.Varying); v.Block == nil {
			p.Presets = append(p.Presets, Preset{*r, v})
		}
	}
	return *r
}

func (p *Program) body(b *ssa.Block) (code []Instruction) {
	for _, v := range b.Values {
		args := make([]Register, len(v.Args))
		for i, arg := range v.Args {
			args[i] = p.register(arg)
		}
		code = append(code, Instruction{Kind: Operate, Value: v, Block: b, Output: p.register(v), Args: args})
	}
	if b.Exit == ssa.Jump {
		code = append(code, p.moves(b, b.Successors[0])...)
	}
	return code
}

func (p *Program) exit(b *ssa.Block) Instruction {
	in := Instruction{Kind: Leave, Block: b}
	if b.Control != nil {
		in.Args = []Register{p.register(b.Control)}
	}
	if b.Loop != nil && b.Loop.Latch == b && b.Loop.Waits {
		in.Kind = Repeat
	}
	return in
}

// moves orders the moves for the phis of a block, so that none overwrites what another still has to read.
func (p *Program) moves(from, to *ssa.Block) (code []Instruction) {
	if len(to.Phis) == 0 {
		return nil
	}
	edge := slices.Index(to.Predecessors, from)
	// readers lists, for each register, the phis that are yet to read it.
	readers := map[Register][]*ssa.Value{}
	for _, phi := range to.Phis {
		source := p.register(phi.Args[edge])
		readers[source] = append(readers[source], phi)
	}
	move := func(phi *ssa.Value, result, source Register) {
		code = append(code, Instruction{Kind: Move, Value: phi, Block: from, Output: result, Args: []Register{source}})
	}
	started, saved := map[*ssa.Value]bool{}, map[*ssa.Value]Register{}
	done := map[*ssa.Value]bool{}
	var visit func(phi *ssa.Value)
	visit = func(phi *ssa.Value) {
		result, source := p.register(phi), p.register(phi.Args[edge])
		if started[phi] || result == source {
			return
		}
		started[phi] = true
		for _, reader := range readers[result] {
			if started[reader] && !done[reader] {
				saved[reader] = p.newRegister(result.Size, result.Varying)
				move(reader, saved[reader], result)
			}
			visit(reader)
		}
		if spare, cyclic := saved[phi]; cyclic {
			source = spare
		}
		move(phi, result, source)
		done[phi] = true
	}
	for _, phi := range to.Phis {
		visit(phi)
	}
	return code
}

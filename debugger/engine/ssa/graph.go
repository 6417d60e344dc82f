// Package ssa is the form in which the engine optimises a kernel: one graph of scalar values, with every call inlined.
// The graph describes one work-item. Analysis then finds the values that are the same in all that run together.
package ssa

import (
	"slices"

	"clscope/debugger/engine/alu"
	"clscope/opencl/ir"
)

// Op is what a Value does.
type Op uint8

// The operations. The first three belong to no block.
const (
	// Constant has Bits.
	Constant Op = iota
	// Input is the part of the dispatch that its Detail, a Source, names.
	Input
	// Address points to its Detail, a *Region.
	Address
	// Undefined is zero, and is what its Detail, a *Region, holds before the first store. Only a traced graph has it.
	Undefined
	// Phi has an argument for each predecessor of its block.
	Phi
	// Compute applies Function.
	Compute
	// Pick gives the later argument that its first one, a UInt, numbers from 0, modulo their count.
	Pick
	// Load reads memory. Its arguments are an index and an offset, and its Detail is an *Access.
	Load
	// Store writes a third argument where Load would read.
	Store
	// Atomic combines memory with a third argument, and gives what was there. CompareExchange expects a fourth.
	Atomic
	// Barrier takes the fence flags, and whatever else all work-items must agree on. Its Detail is a Meeting.
	Barrier
	// Fence takes the fence flags.
	Fence
	// Collective combines its first argument across lanes as its Detail, a *Collection, says.
	Collective
	// ImageRead takes an image, a sampler and coordinates. Its Detail is a *Sampling, and Texels follow it.
	ImageRead
	// Texel is channel Bits of what its argument, the last ImageRead, read.
	Texel
	// ImageWrite takes an image, four channels and coordinates. Its Detail is a *Sampling.
	ImageWrite
	// ImageQuery takes an image. Its Detail is the name of the built-in.
	ImageQuery
	// Print takes a format and the components of further arguments, which its Detail, a []Printed, describes.
	Print
	// Line marks the start of code for a line, or with Bits set the return to it from a call. Only a traced graph has it.
	Line
	// Declare makes its Detail, a *Region in memory, undefined again in each round of a loop. Only a traced graph has it.
	Declare
	// Subscript is a fault unless its first argument is true. The second is the index, and its Detail is a *Bound.
	Subscript
)

// Value is an operation and its result.
type Value struct {
	ID int
	Op Op
	// Size is the result's size in bytes, or 0.
	Size uint8
	// Varying is set if the value may differ between lanes that run together.
	Varying  bool
	Function *alu.Function
	Args     []*Value
	Bits     uint64
	Detail   any
	Block    *Block
	Site     *Site

	// replacement takes the value's place wherever it is used, once a pass has resolved its users.
	replacement *Value
}

// Access returns the Detail of a Load, Store or Atomic, and nil for other values.
func (v *Value) Access() *Access {
	access, _ := v.Detail.(*Access)
	return access
}

// Is reports whether the value applies the function of that name.
func (v *Value) Is(name string) bool { return v.Op == Compute && v.Function.Name == name }

// IsConstant reports whether the value is a constant with these bits.
func (v *Value) IsConstant(bits uint64) bool { return v.Op == Constant && v.Bits == bits }

// Exit is how a Block ends.
type Exit uint8

// The ways to end a block.
const (
	// Return ends the work-item.
	Return Exit = iota
	Jump
	// Branch goes to the first successor if Control is true, and else to the second.
	Branch
	// Switch goes to the successor that Cases gives for Control, or else to the first.
	Switch
)

// Block is a run of values. No block is twice among another's successors.
type Block struct {
	// Index is the position in Graph.Blocks.
	Index                    int
	Phis, Values             []*Value
	Exit                     Exit
	Control                  *Value
	Cases                    map[uint64]int
	Site                     *Site
	Predecessors, Successors []*Block
	// Loop is the innermost loop that holds the block, or nil.
	Loop *Loop

	dominator *Block
	dominated []*Block
	// A block dominates those whose interval lies within its own.
	enter, leave int
}

// Loop is a natural loop. Its blocks are together in the graph, from its header to the only one that jumps back there.
type Loop struct {
	Header, Latch *Block
	Parent        *Loop
	// Waits is set if what other work-items write may decide when the loop ends.
	Waits bool
	// Retries is set if it is, besides, a short loop around a compare-and-exchange.
	Retries bool

	depth int
	// divergent is set if lanes may leave in different iterations.
	divergent bool
}

// Site is a place in the source, in one inlined call.
type Site struct {
	// Location is nil without debug information.
	*ir.Location
	Call *Call
}

// Call is one inlined call, or the kernel itself.
type Call struct {
	Function *ir.Function
	// Caller is nil for the kernel.
	Caller *Site
	// Variables are the source's parameters and variables.
	Variables []Variable
}

// Variable says where a variable of the source is kept.
type Variable struct {
	*ir.Variable
	Region *Region
	Offset int64
}

// Region is memory that pointers point into and do not leave: a variable, or what an argument points to.
type Region struct {
	Name  string
	Space ir.Space
	// Parameter is the index of the kernel's parameter that points here, or -1.
	Parameter int
	// Size is unknown, and 0, where a parameter points.
	Size int64
	// Call holds a private region.
	Call *Call
	// Variable is nil for temporaries and for where a parameter points.
	Variable *ir.Variable
	// Initial is the contents of a variable at program scope.
	Initial []byte
	// Pointer points to the start of the region, unless a parameter does.
	Pointer uint64
	// Written is set if the kernel may write here.
	Written bool

	address *Value
}

// Graph is a kernel.
type Graph struct {
	// Blocks start with the entry. After Optimize only jumps back to the start of a loop go backwards.
	Blocks  []*Block
	Regions []*Region
	// Inputs are the values of Op Input.
	Inputs map[Source]*Value
	// Loose is set if lanes may meet after different numbers of iterations, as where a loop has a second entry.
	Loose bool
	// Waits is set if a loop waits.
	Waits bool
	// WritesAnywhere is set if the kernel writes global memory through a pointer whose region is not known.
	WritesAnywhere bool
	// Copies counts the asynchronous ones in the code.
	Copies int
	// Values counts the IDs in use.
	Values int
	Options

	// Current and Site are where new values go.
	Current *Block
	Site    *Site

	constants map[constantKey]*Value
	// known holds the computed values that a pass may use again.
	known      map[computeKey]*Value
	loops      []*Loop
	calculator *alu.Calculator
}

// UsedAtomics returns the set of the atomics whose results are used.
func (g *Graph) UsedAtomics() map[*Value]bool {
	used := map[*Value]bool{}
	note := func(values ...*Value) {
		for _, v := range values {
			if v != nil && v.Op == Atomic {
				used[v] = true
			}
		}
	}
	for _, b := range g.Blocks {
		for _, v := range slices.Concat(b.Phis, b.Values) {
			note(v.Args...)
		}
		note(b.Control)
	}
	return used
}

// Options say how a graph will be run.
type Options struct {
	// Batched is set if lanes of several work-groups run together.
	Batched bool
	// Alone is set if a work-group has one work-item and runs by itself, so that nearly every value is uniform.
	Alone bool
	// Unfused rounds the product in a multiply-add that a device may choose to fuse.
	Unfused bool
	// Flushed makes zeros of the denormal floats that go into arithmetic or come out of it.
	Flushed bool
	// Nudge, unless it is 0, seeds small errors in the operations that a device may round otherwise.
	Nudge int
	// Traced keeps what observers need: lines, branches, undefined values and divisions where the source has them.
	Traced bool
	// Mirrored keeps every store to a variable of the source, so that its region always holds its value.
	Mirrored bool
}

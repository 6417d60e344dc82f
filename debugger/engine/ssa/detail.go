package ssa

import (
	"clscope/debugger/engine/alu"
	"clscope/opencl/ir"
)

// Quantity is a kind of input.
type Quantity uint8

// The inputs. Those from LocalID to Offset have a dimension.
const (
	LocalID Quantity = iota
	GroupID
	LocalSize
	EnqueuedSize
	GlobalSize
	GroupCount
	Offset
	Dimensions
	SubGroupSize
	// Argument is some bytes of a parameter that is passed by value, or the bits of a sampler.
	Argument
)

// Source names an input.
type Source struct {
	Quantity Quantity
	// Index is the dimension or the parameter.
	Index int
	// Offset and Size pick the bytes of an Argument. Other inputs have 8.
	Offset int64
	Size   uint8
}

// Combiner is how an atomic or a collective makes one value from two.
type Combiner uint8

// The combiners.
const (
	// Keep gives the first value, so an atomic only loads.
	Keep Combiner = iota
	Exchange
	CompareExchange
	Sum
	Difference
	Product
	Minimum
	Maximum
	BitAnd
	BitOr
	BitXor
)

// Access describes a Load, Store or Atomic. Its address is index*Scale + offset, in Region if that is known.
// If it is not, the index is the pointer.
//
// A vector is accessed a component at a time. Each is checked against the bounds of the whole, and only one reports.
type Access struct {
	// Space is that of the pointer's type.
	Space  ir.Space
	Region *Region
	// Index is the type of the index: Int, UInt or ULong.
	Index alu.Type
	Scale uint64
	// Extent is the size of the whole, and Part the offset in it of this component.
	Extent, Part int64
	// Align is what the source promises of the address.
	Align int64
	// LowBits has those that may be set in the offset in Region, from the lowest up.
	LowBits uint64
	// Reports is set on one component of the whole.
	Reports  bool
	Volatile bool
	// Bulk marks the copy or the filling of a whole struct or array, padding included.
	Bulk bool
	// Block marks a Store of the whole Extent, from where its data points or else of zeros.
	Block bool
	// Copy numbers from 1 the asynchronous copy that this is part of, which the group makes and not the work-item.
	Copy int
	// Mirror marks a store that is kept only for whoever looks at the variable.
	Mirror bool
	// Combiner and Type describe an Atomic.
	Combiner Combiner
	Type     alu.Type
}

// Bound describes a Subscript: that of an array which is only a part of its region, such as a row or a member.
type Bound struct {
	Length int64
	// Index is the type of the index.
	Index alu.Type
	// Access is the one that follows. Region is nil unless it was known before Access's could be.
	Access *Access
	Region *Region
	Writes bool
}

// Scope is the set of work-items that a barrier or a collective spans.
type Scope uint8

// The scopes.
const (
	WorkGroup Scope = iota
	SubGroup
)

// The fence flags.
const (
	LocalFence  = 1
	GlobalFence = 2
)

// Purpose is why work-items meet.
type Purpose uint8

// The purposes.
const (
	Synchronise Purpose = iota
	StartCopy
	AwaitCopies
	Collect
)

// Meeting describes a Barrier.
type Meeting struct {
	Scope   Scope
	Purpose Purpose
	// Function is the built-in's name.
	Function string
	// Copy is the number of the one that starts. Its event is the last argument, as is the one that is awaited.
	Copy int
}

// Pattern is what each lane gets from a collective.
type Pattern uint8

// The patterns. A second argument is the size of the clusters that Reduce works on, or the member that Shuffle reads.
const (
	Reduce Pattern = iota
	InclusiveScan
	ExclusiveScan
	Shuffle
)

// Collection describes a Collective.
type Collection struct {
	Scope    Scope
	Pattern  Pattern
	Combiner Combiner
	Type     alu.Type
}

// Sampling describes an ImageRead or an ImageWrite.
type Sampling struct {
	// Coordinate is Int or Float, and Channel is Int, UInt or Float.
	Coordinate, Channel alu.Type
}

// Printed describes an argument of printf.
type Printed struct {
	Type       alu.Type
	Components int
}

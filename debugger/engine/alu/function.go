package alu

import (
	"slices"
	"sync"
)

//go:generate go run ./kernelgen

// Function is an operation on one type. There is one of each, so pointers to them can be compared.
type Function struct {
	Name string
	// Type is that of the first argument, or for Select that of the others.
	Type, Result Type
	// Once is for slots that are all uniform, in a frame in which only lane 0 is active.
	Run, Once Kernel
	// Cheap functions cost about as much as an addition.
	Cheap bool
	// TakesInt is set if the second argument is an Int.
	TakesInt bool
}

// The names of the operations that are not built-in functions of OpenCL C. The others have their names from there,
// and conversions are named like convert_int_sat, without the first word.
const (
	Add         = "+"
	Subtract    = "-"
	Multiply    = "*"
	Divide      = "/"
	Remainder   = "%"
	And         = "&"
	Or          = "|"
	Xor         = "^"
	ShiftLeft   = "<<"
	ShiftRight  = ">>"
	Equal       = "=="
	Unequal     = "!="
	Less        = "<"
	LessOrEqual = "<="
	// Select takes a truth value, the result if that is true, and the result if not.
	Select = "?:"
	// DivideByShift is a signed division by the power of two whose exponent is given.
	DivideByShift = "/<<"
	// DivideWide gives the low half of the quotient of a high and a low ULong by a third.
	DivideWide = "wide /"
	// Advance adds bytes to a pointer, which never thereby comes to point into another region.
	Advance = "advance"
	// Flush gives the bits of a float, or of a zero if that is denormal.
	Flush = "flush"
	// Copy is not folded away, so it can give each lane its own copy of a uniform value.
	Copy = "copy"
	// Single before a name gives a quicker function of doubles that has the accuracy of floats.
	Single = "single "
)

type functionKey struct {
	name string
	t    Type
}

type table map[functionKey]*Function

var functions = sync.OnceValue(func() table {
	t := table{}
	defineIntegers[uint8, int8](t)
	defineIntegers[uint16, int16](t)
	defineIntegers[uint32, int32](t)
	defineIntegers[uint64, int64](t)
	t.cheap(Advance, ULong, ULong, advance())
	t.define(DivideWide, ULong, ULong, ternary(wideQuotient))
	t.cheap(Flush, UInt, UInt, flush())
	defineFloats[float32](t)
	defineFloats[float64](t)
	definePrecisions(t)
	defineMaths(t)
	defineRoundings(t)
	return t
})

func (t table) define(name string, of, result Type, run kernels) *Function {
	f := &Function{Name: name, Type: of, Result: result, Run: run.lanes, Once: run.once}
	t[functionKey{name, of}] = f
	return f
}

func (t table) cheap(name string, of, result Type, run kernels) {
	t.define(name, of, result, run).Cheap = true
}

// Find returns an operation, or nil if the type has none of that name. Half has only conversions.
func Find(name string, t Type) *Function { return functions()[functionKey{name, t}] }

// Commutes reports whether the first two arguments may change places.
func (f *Function) Commutes() bool {
	return slices.Contains([]string{Add, Multiply, And, Or, Xor, Equal, Unequal, "mad"}, f.Name)
}

// Compares reports whether the result is a truth value.
func (f *Function) Compares() bool {
	return f.Name == Equal || f.Name == Unequal || f.Name == Less || f.Name == LessOrEqual
}

// Resizes reports whether the function converts an integer to another size.
func (f *Function) Resizes() bool {
	return !f.Type.IsFloat() && !f.Result.IsFloat() && f.Name == f.Result.String()
}

// Calculator applies functions to single values. It is for one goroutine at a time.
type Calculator struct {
	frame    Frame
	operands Operands
}

// NewCalculator returns a Calculator.
func NewCalculator() *Calculator {
	c := &Calculator{frame: NewFrame(4 * UniformSize)}
	c.frame.Activate([]Lane{0})
	for i, slot := range []*Slot{&c.operands.Result, &c.operands.A, &c.operands.B, &c.operands.C} {
		*slot = Slot{Offset: uint32(i * UniformSize), Size: 8}
	}
	return c
}

// Apply returns the bits of a function's result. Narrow values lie in the low bits, as on every host that is supported.
func (c *Calculator) Apply(f *Function, x, y, z uint64) uint64 {
	c.frame.Set(c.operands.A, 0, x)
	c.frame.Set(c.operands.B, 0, y)
	c.frame.Set(c.operands.C, 0, z)
	f.Once(&c.frame, &c.operands)
	return c.frame.Get(Slot{Size: f.Result.Size()}, 0)
}

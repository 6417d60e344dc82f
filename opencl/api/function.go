// Package api describes the OpenCL API: its functions, their parameters and its named constants.
// The agent's wrappers and the trace decoder are both driven by this one table.
package api

import (
	"slices"
	"strings"
)

//go:generate go run ./tablegen -headers /usr/include/CL -o table.go

// FunctionID numbers a function in traces, so a number never changes its meaning.
// A core function's number is its place in the loader's dispatch table; extensions start at FirstExtension.
type FunctionID uint16

// Bounds of the function numbers.
const (
	FirstExtension FunctionID = 200
	FunctionLimit  FunctionID = 256
)

// Width is the size class of a C value.
type Width uint8

// The widths. A word is a pointer or size_t, whose size depends on the traced process.
const (
	Void Width = iota
	Bits32
	Bits64
	Word
)

// Bytes returns the width's size in a process whose pointers have wordSize bytes.
func (w Width) Bytes(wordSize int) int {
	return [...]int{Void: 0, Bits32: 4, Bits64: 8, Word: wordSize}[w]
}

// Shape says what a parameter points to, and so what is recorded beside its own value.
type Shape uint8

// The shapes.
const (
	Scalar     Shape = iota // nothing: a number, a handle or an address that is not followed
	Array                   // Count elements
	Triple                  // three elements
	Single                  // one element
	Blob                    // Count bytes
	Text                    // a C string
	Properties              // keys and values that end with a zero key
	OutSingle               // one element, written by the call
	OutArray                // up to Count elements; Filled tells how many
	OutBlob                 // up to Count bytes; Filled tells how many
	OutStatus               // errcode_ret, recorded as the call's status
)

// IsRecorded reports whether the memory behind such a parameter is in the trace.
func (s Shape) IsRecorded() bool { return s != Scalar && s != OutStatus }

// IsOutput reports whether the call writes through such a parameter.
func (s Shape) IsOutput() bool { return s >= OutSingle }

// Param is one parameter of a function.
type Param struct {
	Name   string
	Type   string // the C type of the value, or of the elements pointed to
	Width  Width  // of Type; Void for a struct or raw bytes
	Shape  Shape
	Count  string // the parameter that holds the length
	Filled string // the output parameter that tells how much was written
}

// IsPointer reports whether the parameter itself is a pointer or a handle.
func (p *Param) IsPointer() bool { return p.Shape != Scalar || (p.Width == Word && p.Type != "size_t") }

// ElementSize returns the size of one of the elements that the parameter points to.
func (p *Param) ElementSize(wordSize int) int {
	switch p.Type {
	case "void", "char":
		return 1
	case "cl_image_format":
		return 8
	case "cl_buffer_region":
		return 2 * wordSize
	case "cl_image_desc":
		return 8*wordSize + 8
	}
	return p.Width.Bytes(wordSize)
}

// Function is one OpenCL entry point.
type Function struct {
	ID      FunctionID
	Name    string
	Returns string // "cl_int", "void", "pointer" or a handle type
	Params  []Param
}

// Index returns the position of the first parameter that has one of the names, or -1.
func (f *Function) Index(names ...string) int {
	for i := range f.Params {
		if slices.Contains(names, f.Params[i].Name) {
			return i
		}
	}
	return -1
}

// ReturnsValue reports whether the function returns a handle or pointer instead of a status.
func (f *Function) ReturnsValue() bool { return f.Returns != "cl_int" && f.Returns != "void" }

// EnqueuesCommand reports whether a successful call gives a command whose event can be timed.
func (f *Function) EnqueuesCommand() bool { return enqueues[f.ID] }

// ShapesObjects reports whether later records make no sense without this call, which is then kept
// in the trace even when the user leaves it out.
func (f *Function) ShapesObjects() bool {
	return strings.HasPrefix(f.Name, "clCreate") || slices.Contains([]string{"clBuildProgram", "clCompileProgram", "clLinkProgram", "clCloneKernel"}, f.Name)
}

var (
	byID     [FunctionLimit]*Function
	byName   = map[string]*Function{}
	enqueues [FunctionLimit]bool
)

func init() {
	for i := range Functions {
		f := &Functions[i]
		byID[f.ID], byName[f.Name] = f, f
		enqueues[f.ID] = strings.HasPrefix(f.Name, "clEnqueue") && f.Index("event") >= 0
	}
}

// ByID returns the function with that number, or nil.
func ByID(id FunctionID) *Function {
	if id >= FunctionLimit {
		return nil
	}
	return byID[id]
}

// ByName returns the function with that name, or nil.
func ByName(name string) *Function { return byName[name] }

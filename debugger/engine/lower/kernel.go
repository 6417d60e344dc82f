// Package lower turns a kernel in clang's IR into an optimised graph. It inlines every call, splits vectors and structs
// into scalars, and spells out OpenCL's built-in functions.
package lower

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"clscope/debugger/engine/alu"
	"clscope/debugger/engine/ssa"
	"clscope/opencl/ir"
)

// The limits of a kernel.
const (
	// MaxOperations bounds its size with all calls inlined.
	MaxOperations = 3_000_000
	MaxCallDepth  = 256
	// MaxVariableSize bounds one variable, in bytes.
	MaxVariableSize = 256 << 20
	// maxComponents bounds the scalars in a value that is not in memory.
	maxComponents = 4096
)

// Unsupported says why a kernel cannot be run.
type Unsupported struct {
	// Construct is a noun phrase, such as "inline assembly".
	Construct string
	// File and Line are empty if no one place is at fault.
	File ir.File
	Line int
}

func (u *Unsupported) Error() string {
	if u.Line == 0 {
		return "the engine cannot run " + u.Construct
	}
	return fmt.Sprintf("the engine cannot run %s (%s:%d)", u.Construct, u.File.Name, u.Line)
}

// ParameterKind is what a kernel's parameter takes.
type ParameterKind uint8

// The kinds of parameter.
const (
	ByValue ParameterKind = iota
	// Pointer is one to global, constant or local memory.
	Pointer
	Image
	Sampler
)

// Parameter is a kernel's parameter.
type Parameter struct {
	Name string
	Kind ParameterKind
	// Type is nil if the source gives the parameter no name.
	Type *ir.SourceType
	// Size is that of a value.
	Size int64
	// Region is where a pointer or an image points.
	Region *ssa.Region
}

// Traits are what a kernel uses.
type Traits struct {
	// Groups is set if the size of a work-group can make a difference.
	Groups bool
	// Barriers includes work-group and sub-group functions.
	Barriers bool
	// NativeMaths is set by the native_ and half_ functions, whose accuracy is the device's own affair.
	NativeMaths bool
	// Rounds is set if a device may round one of its operations otherwise than the engine.
	Rounds bool
}

// Kernel is a lowered kernel.
type Kernel struct {
	*ssa.Graph
	Traits
	Parameters []Parameter
	// Calls start with the kernel itself, and each comes after its caller.
	Calls []*ssa.Call
	// FirstFreeRegion is above the numbers of all regions that are not private.
	FirstFreeRegion int
}

// builder reports failure by panicking with a refusal.
type builder struct {
	*Kernel
	module  *ir.Module
	numbers map[string]int
	globals map[string]*ssa.Region
	// active holds the functions that are being inlined.
	active       []*ir.Function
	instructions int
	wholeProgram bool
	// lastWrite is the ID of the latest value that may have changed memory.
	lastWrite int
	nudges    uint64
}

type refusal struct{ error }

// values are the scalars of a value of the IR, in the order of memory.
type values = []*ssa.Value

// Lower lowers the kernel of that name. What it cannot run is an *Unsupported. The lock is held while the module
// is read, which is a small part of the time.
func Lower(module *ir.Module, reading sync.Locker, name string, options ssa.Options) (k *Kernel, err error) {
	if !slices.Contains(module.Kernels(), name) {
		return nil, fmt.Errorf("the program has no kernel called %s", name)
	}
	defer func() {
		switch failure := recover().(type) {
		case nil:
		case refusal:
			k, err = nil, failure.error
		default:
			// The reader checks the IR's syntax, but not its types.
			k, err = nil, fmt.Errorf("the engine failed to translate kernel %s: %v", name, failure)
		}
	}()
	k = translate(module, reading, name, options)
	k.Optimize()
	return k, nil
}

func translate(module *ir.Module, reading sync.Locker, name string, options ssa.Options) *Kernel {
	reading.Lock()
	defer reading.Unlock()
	b := &builder{Kernel: &Kernel{Graph: ssa.New(options)}, module: module, numbers: map[string]int{}, globals: map[string]*ssa.Region{}}
	for i, global := range module.Globals() {
		b.numbers[global] = i
	}
	b.FirstFreeRegion = len(module.Globals())
	// From clang 21 the kernel is a stub that calls its body.
	f := cmp.Or(must(module.Function("__clang_ocl_kern_imp_"+name)), must(module.Function(name)))
	b.inline(f, b.arguments(f))
	if b.FirstFreeRegion >= ssa.MaxRegions {
		b.refuse("a program with more than %d variables", ssa.MaxRegions)
	}
	return b.Kernel
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(refusal{err})
	}
	return value
}

func (b *builder) refuse(format string, arguments ...any) {
	failure := &Unsupported{Construct: fmt.Sprintf(format, arguments...)}
	if b.Site != nil && b.Site.Location != nil {
		failure.File, failure.Line = b.Site.Scope.File, b.Site.Line
	}
	panic(refusal{failure})
}

func (b *builder) arguments(f *ir.Function) (args []values) {
	b.Parameters = make([]Parameter, len(f.Parameters))
	for _, in := range f.Blocks[0].Instructions {
		if v := in.Variable; v != nil && v.Parameter > 0 && v.Parameter <= len(f.Parameters) {
			b.Parameters[v.Parameter-1] = Parameter{Name: v.Name, Type: v.Type}
		}
	}
	for i, declared := range f.Parameters {
		args = append(args, b.argument(i, declared))
	}
	return args
}

func (b *builder) argument(index int, declared ir.Parameter) (scalars values) {
	p := &b.Parameters[index]
	p.Name = cmp.Or(p.Name, fmt.Sprintf("argument %d", index))
	input := func(l leaf) *ssa.Value {
		return b.Input(ssa.Source{Quantity: ssa.Argument, Index: index, Offset: l.offset, Size: l.size})
	}
	handle := handleName(p.Type)
	switch {
	case declared.ByValue != nil:
		// The struct lies in the constant memory of the dispatch, from which each work-item copies it.
		p.Size, p.Region = declared.ByValue.Size, b.parameterRegion(index, ir.ConstantSpace)
		return values{b.Address(p.Region)}
	case handle == "opencl_sampler_t":
		p.Kind = Sampler
		return values{input(leaf{0, 8})}
	case strings.HasPrefix(handle, "opencl_image"):
		p.Kind, p.Region = Image, b.parameterRegion(index, ir.GlobalSpace)
		return values{b.Address(p.Region)}
	case declared.Type.Kind == ir.Pointer:
		p.Kind, p.Region = Pointer, b.parameterRegion(index, declared.Type.Space)
		if p.Region.Space != ir.ConstantSpace && p.Region.Space != ir.Local {
			p.Region.Space = ir.GlobalSpace
		}
		return values{b.Address(p.Region)}
	}
	p.Size = declared.Type.Size
	for _, l := range b.leaves(declared.Type) {
		scalars = append(scalars, input(l))
	}
	return scalars
}

// handleName returns the name of the struct that an opaque type points to.
func handleName(t *ir.SourceType) string {
	if t == nil || t.Underlying().Kind != ir.SourcePointer {
		return ""
	}
	return t.Underlying().Element.Name
}

func (b *builder) parameterRegion(index int, space ir.Space) *ssa.Region {
	b.Groups = b.Groups || space == ir.Local
	b.FirstFreeRegion++
	return &ssa.Region{Name: b.Parameters[index].Name, Space: space, Parameter: index, Pointer: ssa.RegionPointer(space, b.FirstFreeRegion-1)}
}

// leaf is a scalar in a larger value.
type leaf struct {
	offset int64
	size   uint8
}

func (b *builder) leaves(t *ir.Type) (leaves []leaf) {
	visits := 0
	var walk func(t *ir.Type, offset int64)
	walk = func(t *ir.Type, offset int64) {
		if visits++; visits > 2*maxComponents {
			b.refuse("a value of more than %d components", maxComponents)
		}
		if isWide(t) {
			leaves = append(leaves, leaf{offset, 8}, leaf{offset + 8, 8})
		} else if t.Bits != 0 {
			leaves = append(leaves, leaf{offset, b.scalarType(t).Size()})
		}
		for i := range t.Members() {
			walk(t.Member(i).Type, offset+t.Member(i).Offset)
		}
	}
	walk(t, 0)
	return leaves
}

// scalarType returns the type of a scalar or of a vector's elements. Integers are unsigned.
func (b *builder) scalarType(t *ir.Type) alu.Type {
	t = t.Scalar()
	if t.Size > 8 || t.Bits != 1 && int64(t.Bits) != 8*t.Size || t.Bits == 0 {
		b.refuse("a number of %d bits", t.Bits)
	}
	if t.Kind == ir.Float {
		return alu.UnsignedOf(uint8(t.Size)).Floating()
	}
	return alu.UnsignedOf(uint8(t.Size))
}

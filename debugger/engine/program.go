// Package engine runs OpenCL kernels from clang's IR, one operation at a time over all the work-items of a group.
// docs/engine.md says what it runs and why it is built as it is.
package engine

import (
	"context"
	"sync"

	"clscope/debugger/engine/lower"
	"clscope/debugger/engine/ssa"
	"clscope/opencl/capture"
	"clscope/opencl/ir"
)

// Unsupported is the error for what the engine cannot run. It names the construct and its line.
type Unsupported = lower.Unsupported

// Program is a module of IR. Any goroutine may use it and its kernels.
type Program struct {
	// mutex guards the module, which is read lazily.
	mutex    sync.Mutex
	module   *ir.Module
	variants sync.Map // of func() (*variant, error), by variantKey
}

type variantKey struct {
	kernel string
	ssa.Options
}

// Load takes clang's IR. It reads a function only when a kernel needs it.
func Load(text []byte) (*Program, error) {
	module, err := ir.Parse(string(text))
	if err != nil {
		return nil, err
	}
	return &Program{module: module}, nil
}

// Kernels lists the names of the kernels.
func (p *Program) Kernels() []string { return p.module.Kernels() }

func (p *Program) variant(kernel string, options ssa.Options) (*variant, error) {
	once, _ := p.variants.LoadOrStore(variantKey{kernel, options}, sync.OnceValues(func() (*variant, error) {
		lowered, err := lower.Lower(p.module, &p.mutex, kernel, options)
		if err != nil {
			return nil, err
		}
		return newVariant(lowered)
	}))
	return once.(func() (*variant, error))()
}

// Kernel is a kernel that can be run, any number of times.
type Kernel struct {
	Name       string
	Parameters []Parameter
	lower.Traits
	// WritesAnywhere is set if the kernel may write shared virtual memory that no argument points to.
	WritesAnywhere bool
	// OrderMatters is set if the order of its atomics can show in the results.
	OrderMatters bool

	program *Program
	plain   *variant
}

// Parameter is a kernel's parameter.
type Parameter struct {
	lower.Parameter
	// Space is where a pointer points.
	Space ir.Space
	// MayWrite is false if the engine never writes through the parameter, whatever the kernel does.
	MayWrite bool
	// Unused is set for a pointer whose value makes no difference, so that it needs no memory.
	Unused bool
}

// Kernel prepares a kernel. If it holds what the engine cannot run, the error is an *Unsupported.
func (p *Program) Kernel(name string) (*Kernel, error) {
	v, err := p.variant(name, ssa.Options{})
	if err != nil {
		return nil, err
	}
	k := &Kernel{
		Name: name, Traits: v.Traits, WritesAnywhere: v.WritesAnywhere,
		OrderMatters: v.orderMatters, program: p, plain: v,
	}
	for _, lowered := range v.Parameters {
		parameter := Parameter{Parameter: lowered}
		if lowered.Kind == lower.Pointer || lowered.Kind == lower.Image {
			parameter.Space, parameter.MayWrite = lowered.Region.Space, lowered.Region.Written
			parameter.Unused = lowered.Kind == lower.Pointer && !v.used[lowered.Region]
		}
		k.Parameters = append(k.Parameters, parameter)
	}
	return k, nil
}

// Graph returns the kernel as the Fast mode runs it.
func (k *Kernel) Graph() *ssa.Graph { return k.plain.Graph }

// Mode trades speed for what can be seen of a run.
type Mode uint8

// The modes. All give the same results.
const (
	// Fast optimises freely.
	Fast Mode = iota
	// Traced marks lines, and keeps branches, divisions and undefined values where the source has them.
	Traced
	// Stepped is Traced and Ordered. Besides, it runs one group at a time and keeps variables where they can be read.
	Stepped
)

// Options say how to run a dispatch.
type Options struct {
	Mode Mode
	// Ordered runs groups on one thread by rising id, so that every run takes the same steps. A group that waits for a
	// later one lets that start.
	Ordered bool
	// Unfused rounds the product in a*b+c and mad, as some devices do.
	Unfused bool
	// Flushed takes denormal numbers in single precision for zeros, as some devices and -cl-denorms-are-zero do.
	Flushed bool
	// Nudge, unless it is 0, seeds errors of a few units in the last place in the operations that a device may round
	// otherwise. Its negative gives the opposite errors.
	Nudge     int
	Observers []Observer
}

// Run runs a dispatch to its end. See Start.
func (k *Kernel) Run(ctx context.Context, d *capture.Dispatch, memory [][]byte, options Options) (*Result, error) {
	e, err := k.Start(d, memory, options)
	for done := false; err == nil && !done; {
		done, err = e.Continue(ctx)
	}
	if err != nil {
		return nil, err
	}
	return e.Result(), nil
}

package check

import (
	"errors"
	"fmt"
	"slices"

	"clscope/debugger/engine"
	"clscope/opencl/capture"
	"clscope/opencl/ir"
)

// kernel is one of the engine's, with what a check derives from it.
type kernel struct{ *engine.Kernel }

func (c *Checker) kernelFor(program *engine.Program, d *capture.Dispatch) (kernel, error) {
	k, err := program.Kernel(d.Kernel)
	if err == nil {
		err = kernel{k}.fits(d)
	}
	return kernel{k}, c.inUsersTerms(d, err)
}

func (k kernel) fits(d *capture.Dispatch) error {
	if len(k.Parameters) != len(d.Arguments) {
		return fmt.Errorf("clang finds %d parameters, and the driver %d", len(k.Parameters), len(d.Arguments))
	}
	return nil
}

// PlanCapture tells, for each allocation of a dispatch, whether the kernel may write to it. Where the program left the
// size of a group to the driver, it sets the likeliest.
func PlanCapture(k *engine.Kernel, d *capture.Dispatch) (written []bool, err error) {
	if err := (kernel{k}).fits(d); err != nil {
		return nil, err
	}
	if d.Range.LocalGuessed && k.Groups {
		d.Range.Local = groupGuesses(d.Range.Global, d.Device)[0]
	} else if d.Range.LocalGuessed {
		d.Range.Local = anyGroup(d.Range.Global)
	}
	return kernel{k}.written(d), nil
}

// inUsersTerms names the user's own file where the engine refuses something.
func (c *Checker) inUsersTerms(d *capture.Dispatch, err error) error {
	unsupported, ok := errors.AsType[*engine.Unsupported](err)
	if !ok {
		return err
	}
	named := *unsupported
	place := c.places.find(d.Program, named.File, named.Line)
	named.File.Name, named.Line = place.File, place.Line
	return &named
}

// written tells, for each allocation, whether the kernel may write to it.
func (k kernel) written(d *capture.Dispatch) []bool {
	written := make([]bool, len(d.Allocations))
	for i, allocation := range d.Allocations {
		written[i] = k.WritesAnywhere && allocation.Address != 0
	}
	for i, argument := range d.Arguments {
		if argument.Memory != nil && k.Parameters[i].MayWrite {
			written[argument.Memory.Allocation] = true
		}
	}
	return written
}

// layouts returns the views of each allocation that the kernel may write through, and last the whole as bytes.
func (k kernel) layouts(d *capture.Dispatch) [][]layout {
	layouts := make([][]layout, len(d.Allocations))
	for i, argument := range d.Arguments {
		if p, view := k.Parameters[i], argument.Memory; view != nil && p.MayWrite {
			var pointee *ir.SourceType
			if p.Type != nil {
				pointee = p.Type.Underlying().Element
			}
			layouts[view.Allocation] = append(layouts[view.Allocation], newLayout(p.Name, i, view, pointee))
		}
	}
	for i, allocation := range d.Allocations {
		name := fmt.Sprintf("the memory at %#x", allocation.Address)
		if j := slices.IndexFunc(d.Arguments, func(a capture.Argument) bool { return a.Memory != nil && a.Memory.Allocation == i }); allocation.Address == 0 && j >= 0 {
			name = "the memory of " + k.Parameters[j].Name
		}
		layouts[i] = append(layouts[i], newLayout(name, -1, &capture.View{Size: allocation.Size}, nil))
	}
	return layouts
}

package check

import (
	"fmt"
	"math"
	"slices"

	"github.com/dustin/go-humanize/english"

	"clscope/debugger/engine"
	"clscope/opencl/capture"
	"clscope/opencl/ir"
	"clscope/session"
)

// The kinds of finding.
const (
	outOfBounds   = "out-of-bounds"
	readOnlyWrite = "read-only"
)

var spaceNames = map[ir.Space]string{ir.Private: "private", ir.Local: "local", ir.ConstantSpace: "constant", ir.GlobalSpace: "global"}

// findingsOf makes one finding of a line's faults on one piece of memory, such as the read and the write of a[i] += 1.
func (c *Checker) findingsOf(d *capture.Dispatch, faults []engine.Fault) (findings []finding) {
	for _, fault := range faults {
		f := finding{subject: fault.Name, Finding: session.Finding{
			Kind: outOfBounds, Kernel: d.Kernel, WorkItem: fault.WorkItem.Global, Count: int64(min(fault.Count, math.MaxInt64)), Message: describe(d, fault),
		}}
		if fault.Kind == engine.ReadOnly {
			f.Kind = readOnlyWrite
		}
		f.File, f.Line = c.locate(d, fault.File, fault.Line)
		if i := slices.IndexFunc(findings, func(other finding) bool { return other.key() == f.key() }); i < 0 {
			findings = append(findings, f)
		} else if f.Count += findings[i].Count; fault.Write {
			findings[i] = f
		} else {
			findings[i].Count = f.Count
		}
	}
	return findings
}

func describe(d *capture.Dispatch, f engine.Fault) string {
	verb := "read"
	if f.Write {
		verb = "write"
	}
	access := fmt.Sprintf("%s of %s", verb, english.Plural(int(f.Size), "byte", ""))
	owner := fmt.Sprintf("the %s variable", spaceNames[f.Space])
	var view *capture.View
	if f.Parameter >= 0 {
		owner, view = fmt.Sprintf("argument %d", f.Parameter), d.Arguments[f.Parameter].Memory
	}
	switch {
	case f.Kind == engine.OutsideImage && view != nil && view.Image != nil:
		image := view.Image
		return fmt.Sprintf("%s of %s at (%g, %g, %g), but %s is an image of %d x %d x %d",
			verb, f.Name, f.Coordinates[0], f.Coordinates[1], f.Coordinates[2], owner, image.Width, image.Height, image.Depth*image.Layers)
	case f.Kind == engine.InvalidPointer && f.Parameter >= 0 && view == nil:
		return fmt.Sprintf("%s through %s, but %s is a null pointer", access, f.Name, owner)
	case f.Kind == engine.InvalidPointer:
		return fmt.Sprintf("%s at the address %#x, which is in none of the kernel's memory", access, uint64(f.Offset))
	case f.Kind == engine.ReadOnly:
		return fmt.Sprintf("%s to %s, which is read-only", access, f.Name)
	}
	size := english.Plural(int(f.RegionSize), "byte", "")
	if view != nil && view.Pointer != 0 {
		f.Offset -= int64(view.Pointer)
		return fmt.Sprintf("%s at %s[%d], but %s points to byte %d of a block of %s", access, f.Name, f.Index(), owner, view.Pointer, size)
	}
	return fmt.Sprintf("%s at %s[%d], but %s has %s (%s)", access, f.Name, f.Index(), owner, english.Plural(int(f.RegionSize/f.ElementSize), "element", ""), size)
}

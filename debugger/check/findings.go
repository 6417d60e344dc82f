package check

import (
	"cmp"
	"fmt"
	"math"

	"github.com/dustin/go-humanize/english"

	"clscope/debugger/check/hazard"
	"clscope/debugger/engine"
	"clscope/opencl/capture"
	"clscope/opencl/ir"
	"clscope/session"
)

// The kinds of finding, beside those of hazards.
const (
	outOfBounds    = "out-of-bounds"
	releasedBuffer = "released-buffer"
	mappedBuffer   = "mapped-buffer"
)

var kinds = []string{
	outOfBounds, hazard.Race, hazard.Uninitialized, hazard.BarrierDivergence, hazard.Misaligned, hazard.ReadOnly, hazard.WriteOnly,
	hazard.DivisionByZero, releasedBuffer, mappedBuffer,
}

// findingKey is what the repeats of a fault have in common.
type findingKey struct {
	kind, kernel, name string
	at, other          session.Position
}

func keyOfFinding(f session.Finding) findingKey {
	key := findingKey{kind: f.Kind, kernel: f.Kernel, name: f.Name, at: f.Position}
	if f.Kind == hazard.Race && f.Other != nil {
		// Which of the two comes first is chance.
		if key.other = f.Other.Position; cmp.Or(cmp.Compare(key.at.File, key.other.File), cmp.Compare(key.at.Line, key.other.Line)) > 0 {
			key.at, key.other = key.other, key.at
		}
	}
	return key
}

func countOf(count uint64) int64 { return int64(min(count, math.MaxInt64)) }

// faultFindings makes one finding of a line's faults on one piece of memory, such as the read and the write of a[i] += 1.
func (c *Checker) faultFindings(d *capture.Dispatch, faults []engine.Fault) (findings []session.Finding) {
	positions := map[findingKey]int{}
	for _, fault := range faults {
		f := session.Finding{
			Kind: outOfBounds, Kernel: d.Kernel, Name: fault.Name, Count: countOf(fault.Count), Message: describe(d, fault),
			Moment: c.places.moment(d.Program, fault.File, fault.Line, fault.WorkItem.Global), Instant: hazard.FaultInstant(fault),
		}
		if fault.Kind == engine.ReadOnly {
			f.Kind = hazard.ReadOnly
		}
		if i, seen := positions[keyOfFinding(f)]; !seen {
			positions[keyOfFinding(f)], findings = len(findings), append(findings, f)
		} else if f.Count += findings[i].Count; fault.Write && fault.Kind != engine.OutsideArray {
			findings[i] = f
		} else {
			findings[i].Count = f.Count
		}
	}
	return findings
}

func (c *Checker) hazardFindings(d *capture.Dispatch, watch *hazard.Watch) (findings []session.Finding) {
	moment := func(p hazard.Place) session.Moment {
		return c.places.moment(d.Program, p.File, p.Line, p.WorkItem.Global)
	}
	for _, h := range watch.Findings(func(file ir.File, line int) string { return c.places.find(d.Program, file, line).String() }) {
		f := session.Finding{Kind: h.Kind, Kernel: d.Kernel, Moment: moment(h.Place), Name: h.Subject, Count: countOf(h.Count), Message: h.Message, Instant: h.Instant}
		if h.Other != nil {
			f.Other = new(moment(*h.Other))
		}
		findings = append(findings, f)
	}
	return findings
}

func describe(d *capture.Dispatch, f engine.Fault) string {
	verb := "read"
	if f.Write {
		verb = "write"
	}
	access := fmt.Sprintf("%s of %s", verb, english.Plural(int(f.Size), "byte", ""))
	owner := fmt.Sprintf("the %s variable", f.Space)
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
	case f.Kind == engine.OutsideArray:
		return fmt.Sprintf("%s at index %d of an array within %s, but that array has %d elements", verb, f.Index(), cmp.Or(f.Name, "a struct or another array"), f.RegionSize)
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

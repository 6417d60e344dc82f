package engine

import (
	"bytes"
	"cmp"
	"maps"
	"slices"

	"clscope/debugger/engine/alu"
	"clscope/debugger/engine/ssa"
	"clscope/opencl/ir"
)

// FaultKind is what is wrong with an access.
type FaultKind uint8

// The kinds of fault.
const (
	// OutOfBounds is an access that does not lie wholly in its region.
	OutOfBounds FaultKind = iota
	// OutsideImage has Coordinates in place of Offset and Size.
	OutsideImage
	// InvalidPointer points into no region, and its value is the Offset. It is null if that is small.
	InvalidPointer
	// ReadOnly is a write to constant memory.
	ReadOnly
	// OutsideArray is an index beyond a row or a member, which is its Offset. RegionSize is the array's length.
	// The access takes place all the same, and Name is empty if its region is not known beforehand.
	OutsideArray
)

// Fault is the accesses at one place in the source that went wrong in one way.
// What is out of bounds reads as 0 and is not written.
type Fault struct {
	Kind         FaultKind
	File         ir.File
	Line, Column int
	Write        bool
	// Name is that of the parameter or the variable. Parameter is its index, or -1.
	Name      string
	Parameter int
	Space     ir.Space
	// RegionSize is in bytes. So is ElementSize, that of what the parameter points to or the array holds, or else Size.
	RegionSize, ElementSize int64
	Count                   uint64

	// The rest describes the first of them in the group with the lowest id.
	WorkItem WorkItem
	// Site gives the calls that led there.
	Site *ssa.Site
	// Offset is from the start of the region. It and Size are in bytes.
	Offset, Size int64
	Coordinates  [3]float64

	group uint64
}

// Index returns the element that the access starts in.
func (f *Fault) Index() int64 {
	return (f.Offset - (f.Offset%f.ElementSize+f.ElementSize)%f.ElementSize) / f.ElementSize
}

// faultKey is the same for all calls of a helper.
type faultKey struct {
	location *ir.Location
	name     string
	kind     FaultKind
	write    bool
}

func (w *wave) fault(o *op, lane alu.Lane, a *area, offset int64) {
	const nullPage = 1 << 32
	key := faultKey{o.Value.Site.Location, a.Name, OutOfBounds, o.writes}
	switch pointer := int64(a.origin) + offset; {
	case a.origin == 0, o.access != nil && uint64(pointer) < nullPage && a.origin >= nullPage<<16:
		key.kind, offset = InvalidPointer, pointer
	case o.access == nil:
		key.kind = OutsideImage
	case o.writes && !a.writable:
		key.kind = ReadOnly
	}
	w.countFault(key, o, lane, a, offset)
}

func (w *wave) checkSubscript(o *op) {
	truths, lanes := alu.Column[uint8](w.Frame, o.A), w.lanesOf(o)
	if first, last := lanes[0], int(lanes[len(lanes)-1]); len(lanes) > fewLanes && bytes.IndexByte(truths[first:last+1], 0) < 0 {
		return
	}
	for _, lane := range lanes {
		if truths[lane&o.A.Mask] != 0 {
			continue
		}
		bound, index := o.Value.Detail.(*ssa.Bound), int64(w.Get(o.B, lane))
		if bound.Index.IsSigned() {
			index = bound.Index.Extend(uint64(index))
		}
		a := area{Region: cmp.Or(bound.Region, bound.Access.Region, &ssa.Region{Parameter: -1, Space: ir.Generic}), size: uint64(bound.Length)}
		w.countFault(faultKey{o.Value.Site.Location, a.Name, OutsideArray, bound.Writes}, o, lane, &a, index)
	}
}

func (w *wave) countFault(key faultKey, o *op, lane alu.Lane, a *area, offset int64) {
	count := uint64(1)
	if o.once == 1 {
		lane, count = w.Lanes[0], uint64(len(w.Lanes))
	}
	f := w.worker.faults[key]
	if f == nil || w.group(lane) < f.group {
		if w.worker.faults == nil {
			w.worker.faults = map[faultKey]*Fault{}
		} else if f != nil {
			count += f.Count
		}
		f = w.describeFault(key, o, lane, a, offset)
		w.worker.faults[key] = f
	}
	f.Count += count
}

func (w *wave) describeFault(key faultKey, o *op, lane alu.Lane, a *area, offset int64) *Fault {
	f := &Fault{
		Kind: key.kind, Write: key.write, Name: a.Name, Parameter: a.Parameter, Space: a.Space, RegionSize: int64(a.size),
		WorkItem: w.workItem(lane), Site: o.Value.Site, Offset: offset, Size: 1, group: w.group(lane),
	}
	if at := key.location; at != nil {
		f.File, f.Line, f.Column = at.Scope.File, at.Line, at.Column
	}
	name, element := w.execution.Describe(a.Region)
	f.Name, f.ElementSize = name, 1
	if o.access != nil {
		f.Size, f.ElementSize = o.access.Extent, cmp.Or(max(element.Size, 0), o.access.Extent)
	} else if key.kind != OutsideArray {
		f.Coordinates = w.coordinatesOf(o, lane)
	}
	return f
}

// Describe returns a region's name in the source, and the type that its parameter points to or that its array holds in
// the end. That is void if it is not known.
func (e *Execution) Describe(region *ssa.Region) (name string, element *ir.SourceType) {
	name, element = region.Name, &ir.SourceType{}
	if region.Variable != nil {
		name, element = region.Variable.Name, region.Variable.Type.Underlying()
	} else if region.Parameter >= 0 && e.Parameters[region.Parameter].Type != nil {
		if element = e.Parameters[region.Parameter].Type.Underlying(); element.Kind == ir.SourcePointer {
			element = element.Element.Underlying()
		}
	}
	for element.Kind == ir.SourceArray {
		element = element.Element.Underlying()
	}
	return name, element
}

func (e *Execution) faults() []Fault {
	merged := map[faultKey]Fault{}
	for _, k := range e.workers {
		for key, f := range k.faults {
			first, known := merged[key]
			count := first.Count + f.Count
			if !known || f.group < first.group {
				first = *f
			}
			first.Count = count
			merged[key] = first
		}
	}
	return slices.SortedFunc(maps.Values(merged), func(a, b Fault) int {
		return cmp.Or(
			cmp.Compare(a.File.Name, b.File.Name), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column),
			cmp.Compare(alu.Truth(a.Write), alu.Truth(b.Write)), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind),
		)
	})
}

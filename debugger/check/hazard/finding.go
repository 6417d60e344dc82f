package hazard

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"clscope/debugger/engine"
	"clscope/debugger/engine/alu"
	"clscope/debugger/engine/ssa"
	"clscope/opencl/ir"
)

// The kinds of finding.
const (
	Race              = "race"
	Uninitialized     = "uninitialized"
	BarrierDivergence = "barrier-divergence"
	Misaligned        = "misaligned"
	ReadOnly          = "read-only"
	WriteOnly         = "write-only"
	DivisionByZero    = "division-by-zero"
)

// Place is a line of the source, as one work-item ran it.
type Place struct {
	File     ir.File
	Line     int
	WorkItem engine.WorkItem
}

// Finding is one fault, however often it showed. Its place and message describe the first time.
type Finding struct {
	Kind string
	Place
	// Subject names the argument or variable, if there is one.
	Subject string
	Count   uint64
	Message string
	// Other is the other access of a race, or where an uninitialised value came from.
	Other *Place
	// Instant is for Seek.
	Instant string
}

// otherPlace stands in a message for the name of Other's line.
const otherPlace = "\x00"

// finding is what one wave has seen of a fault.
type finding struct {
	Finding
	findingKey
	instant instant
	// It was found in that group, after so many others of its wave.
	group  uint64
	serial int
	// gap is where a barrier would end a race, if anywhere.
	gap gap
	// copying marks a race or a divergence of an asynchronous copy.
	copying bool
	// alike names the other subjects of the same fault.
	alike []string
}

type line struct {
	file   ir.File
	number int
}

type findingKey struct {
	kind string
	// region is what was accessed, or what an uninitialised value came from.
	region    *ssa.Region
	at, other line
}

func lineOf(site *ssa.Site) line {
	if site == nil || site.Location == nil {
		return line{}
	}
	return line{site.Scope.File, site.Line}
}

func (l line) by(item engine.WorkItem) Place { return Place{l.file, l.number, item} }

// report counts a fault. The first time, it places it at the lane's present line and has the rest described.
func (v *wave) report(key findingKey, lane alu.Lane, count uint64, describe func(*finding)) *finding {
	f := v.findings[key]
	if f == nil {
		f = &finding{findingKey: key, group: v.Group(lane), serial: len(v.findings)}
		f.Kind, f.Place, f.instant.Kind = key.kind, lineOf(v.Site()).by(v.WorkItem(lane)), key.kind
		if key.region != nil {
			f.Subject = v.nameOf(key.region)
		}
		describe(f)
		v.findings[key] = f
	}
	f.Count += count
	v.pass(key.kind, lane)
	return f
}

// Findings returns those so far, in the order of the source. Messages call lines what name does.
func (w *Watch) Findings(name func(file ir.File, line int) string) (findings []Finding) {
	var all []finding
	for _, v := range w.waves {
		for _, f := range v.findings {
			if !v.repeats || f.kind == Race && isShared(f.region.Space) {
				all = append(all, *f)
			}
		}
	}
	slices.SortFunc(all, func(a, b finding) int { return cmp.Or(cmp.Compare(a.group, b.group), cmp.Compare(a.serial, b.serial)) })
	for _, f := range w.faults(all) {
		if f.Other != nil {
			f.Message = strings.Replace(f.Message, otherPlace, name(f.Other.File, f.Other.Line), 1)
		}
		if len(f.alike) > 0 {
			f.Message += "; likewise on " + strings.Join(f.alike, ", ")
		}
		f.instant.Place = f.Place
		f.Instant = f.instant.String()
		findings = append(findings, f.Finding)
	}
	slices.SortFunc(findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.File.Name, b.File.Name), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Message, b.Message))
	})
	return findings
}

// element spells the element of a region in which an offset lies.
func (w *Watch) element(region *ssa.Region, offset uint64) string {
	name, t := w.execution.Describe(region)
	view, index := w.viewOf(region), int64(offset)
	if view != nil {
		index -= int64(view.Pointer)
	}
	switch {
	case view != nil && view.Image != nil:
		image := view.Image
		inSlice := offset % max(image.SlicePitch, image.RowPitch*image.Height, 1)
		return fmt.Sprintf("pixel (%d, %d, %d) of %s", inSlice%max(image.RowPitch, 1)/image.PixelSize, inSlice/max(image.RowPitch, 1), offset/max(image.SlicePitch, inSlice+1), name)
	case t.Size <= 0:
		return fmt.Sprintf("byte %d of %s", index, name)
	case region.Variable != nil && region.Parameter < 0:
		return name + pathIn(region.Variable.Type, index)
	}
	within := (index%t.Size + t.Size) % t.Size
	return fmt.Sprintf("%s[%d]%s", name, (index-within)/t.Size, pathIn(t, within))
}

// pathIn spells the way to an offset through arrays and structs.
func pathIn(t *ir.SourceType, offset int64) string {
	if t = t.Underlying(); t.Kind == ir.SourceArray && t.Element.Size > 0 {
		return fmt.Sprintf("[%d]%s", offset/t.Element.Size, pathIn(t.Element, offset%t.Element.Size))
	}
	for _, m := range t.Members {
		if t.Kind == ir.SourceStruct && m.Name != "" && offset >= m.Value && offset < m.Value+m.Type.Size {
			return "." + m.Name + pathIn(m.Type, offset-m.Value)
		}
	}
	return ""
}

func (w *Watch) nameOf(region *ssa.Region) string {
	name, _ := w.execution.Describe(region)
	return name
}

func spell(item engine.WorkItem) string {
	return fmt.Sprintf("work-item (%d, %d, %d)", item.Global[0], item.Global[1], item.Global[2])
}

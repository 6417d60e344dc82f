package hazard

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"clscope/debugger/engine"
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
}

// otherPlace stands in a message for the name of Other's line.
const otherPlace = "\x00"

type finding struct {
	Finding
	// region is what raced, or what an uninitialised value came from.
	region *ssa.Region
}

type line struct {
	file   ir.File
	number int
}

type findingKey struct {
	kind, subject string
	at, other     line
}

func lineOf(site *ssa.Site) line {
	if site == nil || site.Location == nil {
		return line{}
	}
	return line{site.Scope.File, site.Line}
}

func (l line) by(item engine.WorkItem) Place { return Place{l.file, l.number, item} }

// report counts a fault. The first time, it has the finding described.
func (w *Watch) report(key findingKey, count uint64, describe func(*finding)) *finding {
	f := w.findings[key]
	if f == nil {
		f = &finding{Finding: Finding{Kind: key.kind, Subject: key.subject}}
		describe(f)
		w.findings[key] = f
	}
	f.Count += count
	return f
}

// Findings returns those so far, in the order of the source. Messages call lines what name does.
func (w *Watch) Findings(name func(file ir.File, line int) string) (findings []Finding) {
	raced := map[*ssa.Region]bool{}
	for _, f := range w.findings {
		raced[f.region] = raced[f.region] || f.Kind == Race
	}
	for f := range maps.Values(w.findings) {
		// What is read too early may well not be written yet, and that is no second fault.
		if f.Kind == Uninitialized && raced[f.region] {
			continue
		}
		public := f.Finding
		if f.Other != nil {
			public.Message = strings.Replace(f.Message, otherPlace, name(f.Other.File, f.Other.Line), 1)
		}
		findings = append(findings, public)
	}
	slices.SortFunc(findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.File.Name, b.File.Name), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Message, b.Message))
	})
	return findings
}

// element spells the element of a region in which an offset lies.
func (w *Watch) element(region *ssa.Region, offset uint64) string {
	name, t := w.execution.Describe(region)
	index := int64(offset)
	if region.Parameter >= 0 && w.dispatch.Arguments[region.Parameter].Memory != nil {
		index -= int64(w.dispatch.Arguments[region.Parameter].Memory.Pointer)
	}
	switch {
	case t.Size <= 0:
		return fmt.Sprintf("byte %d of %s", index, name)
	case t.Size == region.Size:
		return name
	}
	return fmt.Sprintf("%s[%d]", name, index/t.Size)
}

func (w *Watch) nameOf(region *ssa.Region) string {
	name, _ := w.execution.Describe(region)
	return name
}

func spell(item engine.WorkItem) string {
	return fmt.Sprintf("work-item (%d, %d, %d)", item.Global[0], item.Global[1], item.Global[2])
}

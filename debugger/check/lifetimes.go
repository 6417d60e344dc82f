package check

import (
	"fmt"
	"slices"

	"clscope/debugger/check/hazard"
	"clscope/debugger/engine"
	"clscope/debugger/engine/lower"
	"clscope/debugger/engine/ssa"
	"clscope/opencl/capture"
	"clscope/opencl/ir"
	"clscope/session"
)

var memoryOps = engine.Ops(ssa.Load, ssa.Store, ssa.Atomic, ssa.ImageRead, ssa.ImageWrite)

func lineOf(site *ssa.Site) (ir.File, int) {
	if site == nil || site.Location == nil {
		return ir.File{}, 0
	}
	return site.Scope.File, site.Line
}

// releasedFindings needs no replay, which is as well, since the driver may not survive such a dispatch.
func (c *Checker) releasedFindings(k kernel, d *capture.Dispatch) (findings []session.Finding) {
	for i, argument := range d.Arguments {
		if p := k.Parameters[i]; argument.Released && (p.Kind == lower.Pointer || p.Kind == lower.Image) {
			file, line := lineOf(firstUse(k.Graph(), p.Region))
			findings = append(findings, session.Finding{
				Kind: releasedBuffer, Kernel: d.Kernel, Moment: c.places.moment(d.Program, file, line, d.Range.Offset), Name: p.Name, Count: 1,
				Message: fmt.Sprintf("argument %d (%s) is memory that the program released before it enqueued the kernel", i, p.Name),
			})
		}
	}
	return findings
}

// firstUse returns the first access to a region, or else the kernel's heading.
func firstUse(g *ssa.Graph, region *ssa.Region) (site *ssa.Site) {
	for _, b := range g.Blocks {
		for _, v := range b.Values {
			if a := v.Access(); a != nil && a.Region == region || len(v.Args) > 0 && v.Args[0].Detail == any(region) {
				return v.Site
			}
		}
	}
	for site = g.Blocks[0].Site; site != nil && site.Call.Caller != nil; {
		site = site.Call.Caller
	}
	if site == nil || site.Call.Function.Scope == nil {
		return site
	}
	return &ssa.Site{Location: &ir.Location{Line: site.Call.Function.Scope.Line, Scope: site.Call.Function.Scope}}
}

func hasMappings(d *capture.Dispatch) bool {
	return slices.ContainsFunc(d.Allocations, func(a capture.Allocation) bool { return len(a.Mapped) > 0 })
}

// mappedWatch finds the accesses to memory that the host has mapped, in an ordered run.
type mappedWatch struct {
	*Checker
	dispatch  *capture.Dispatch
	execution *engine.Execution
	findings  []session.Finding
	positions map[mappedUse]int
}

type mappedUse struct {
	file   ir.File
	line   int
	region *ssa.Region
}

func (m *mappedWatch) observer() engine.Observer {
	m.positions = map[mappedUse]int{}
	return engine.Observer{Ops: memoryOps, Before: m.before}
}

func (m *mappedWatch) before(s *engine.Step) bool {
	v := s.Value()
	if v.Access() == nil {
		_, args := s.Slots()
		if region, _ := s.Follow(s.Frame().Get(args[0], s.Lanes()[0])); region != nil && region.Parameter >= 0 && m.dispatch.Arguments[region.Parameter].Memory != nil {
			view := m.dispatch.Arguments[region.Parameter].Memory
			m.look(s, engine.Reach{Region: region, Store: view.Allocation, StoreOffset: view.Offset, Lanes: s.Lanes()[:1], Offsets: []uint64{0}}, view.Size, len(s.Lanes()))
		}
	} else if v.Access().Reports {
		each := 1
		if !v.Varying {
			each = len(s.Lanes())
		}
		for _, r := range s.Reaches() {
			m.look(s, r, uint64(v.Access().Extent-v.Access().Part), each)
		}
	}
	return false
}

// look takes the size of each lane's access, and how many work-items the lane stands for.
func (m *mappedWatch) look(s *engine.Step, r engine.Reach, size uint64, each int) {
	if r.Region.Space == ir.Local || r.Region.Space == ir.Private || r.Store >= len(m.dispatch.Allocations) {
		return
	}
	mappings := m.dispatch.Allocations[r.Store].Mapped
	for i := 0; i < len(r.Offsets) && len(mappings) > 0; i++ {
		at := r.StoreOffset + r.Offsets[i]
		j := slices.IndexFunc(mappings, func(h capture.Mapping) bool {
			return at < h.End && h.Start < at+size && (h.ForWriting || s.Value().Writes())
		})
		if j < 0 {
			continue
		}
		use := mappedUse{region: r.Region}
		use.file, use.line = lineOf(s.Site())
		if _, seen := m.positions[use]; !seen {
			m.positions[use] = len(m.findings)
			m.findings = append(m.findings, m.describe(s, use, s.WorkItem(r.Lanes[i]), r.Offsets[i], mappings[j]))
		}
		m.findings[m.positions[use]].Count += int64(each)
	}
}

func (m *mappedWatch) describe(s *engine.Step, use mappedUse, item engine.WorkItem, offset uint64, mapping capture.Mapping) session.Finding {
	name, element := m.execution.Describe(use.region)
	verb, target, purpose := "read of", name, "reading"
	if s.Value().Writes() {
		verb = "write to"
	}
	if s.Value().Access() != nil && element.Size > 0 && use.region.Parameter >= 0 {
		target = fmt.Sprintf("%s[%d]", name, int64(offset-m.dispatch.Arguments[use.region.Parameter].Memory.Pointer)/element.Size)
	}
	if mapping.ForWriting {
		purpose = "writing"
	}
	return session.Finding{
		Instant: hazard.LineInstant(hazard.Place{File: use.file, Line: use.line, WorkItem: item}),
		Kind:    mappedBuffer, Kernel: m.dispatch.Kernel, Moment: m.places.moment(m.dispatch.Program, use.file, use.line, item.Global), Name: name,
		Message: fmt.Sprintf("%s %s, which the host has mapped for %s; it must be unmapped before the kernel is enqueued", verb, target, purpose),
	}
}

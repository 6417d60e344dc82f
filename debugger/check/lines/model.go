// Package lines counts what each line of a kernel costs, by observing a traced run of the engine.
//
// Arithmetic is counted in the source's own instructions, since the engine shares, hoists and spells out operations in
// ways that no device does. All of a block runs with the same lanes, so a run only has to count those once for each block.
package lines

import (
	"clscope/debugger/engine/ssa"
	"clscope/opencl/ir"
	"clscope/session"
)

// Line is a line that has code.
type Line struct {
	File ir.File
	Line int
}

// Model is what is known of a traced graph without running it. It is not changed once it is made.
type Model struct {
	Lines []Line

	// roles are by the IDs of values.
	roles    []role
	marks    []mark
	accesses []access
	// copies holds the line of each inlined copy of a line.
	copies []int
	blocks int
}

// role says what a run does at a value. The indices count from 1.
type role struct{ block, access int32 }

// mark is a stretch of one line in one block.
type mark struct {
	block, line, copy int
	arithmetic
}

type access struct {
	*ssa.Value
	block, line int
	// size is in bytes, of the whole vector or struct.
	size uint64
}

// NewModel reads a traced graph.
func NewModel(g *ssa.Graph) *Model {
	m := &Model{roles: make([]role, g.Values), blocks: len(g.Blocks)}
	lines, copies := map[Line]int{}, map[inlinedLine]int{}
	for i, b := range g.Blocks {
		counted := false
		for _, v := range b.Values {
			if v.Site == nil || v.Site.Location == nil || observed&(1<<v.Op) == 0 {
				continue
			}
			at := Line{v.Site.Scope.File, v.Site.Line}
			line := number(lines, at, &m.Lines, at)
			if instructions, starts := v.Detail.(*[]*ir.Instruction); starts {
				m.marks = append(m.marks, mark{i, line, number(copies, inlinedLine{v.Site.Call, line}, &m.copies, line), arithmeticOf(*instructions)})
			} else if v.Op != ssa.Line {
				m.addAccess(access{Value: v, block: i, line: line})
			}
			if !counted {
				m.roles[v.ID].block, counted = int32(i+1), true
			}
		}
	}
	return m
}

type inlinedLine struct {
	call *ssa.Call
	line int
}

// number returns a key's position in a list, to which it adds an entry if the key is new.
func number[K comparable, E any](known map[K]int, key K, list *[]E, entry E) int {
	if _, seen := known[key]; !seen {
		known[key], *list = len(*list), append(*list, entry)
	}
	return known[key]
}

// addAccess joins the components into which the engine splits an access.
func (m *Model) addAccess(a access) {
	detail := a.Access()
	switch {
	case detail == nil:
	case a.Op == ssa.Store && !detail.Reports && len(m.accesses) > 0:
		// Only the components that change are stored.
		m.accesses[len(m.accesses)-1].size += uint64(a.Args[2].Size)
		return
	case !detail.Reports:
		return
	case a.Op == ssa.Store && !detail.Block:
		a.size = uint64(a.Args[2].Size)
	default:
		a.size = uint64(detail.Extent)
	}
	m.accesses = append(m.accesses, a)
	m.roles[a.ID].access = int32(len(m.accesses))
}

// Counts returns those of each line so far, and of the whole. The whole has no executions.
func (c *Counter) Counts() (lines []session.Counts, total session.Counts) {
	m, sum := c.model, c.sum()
	lines = make([]session.Counts, len(m.Lines))
	// A line has run as often as its most frequent part, in each call that it is in.
	busiest := make([]session.Share, len(m.copies))
	work := func(line int, lanes session.Share, operations uint64) {
		lines[line].Lanes = lines[line].Lanes.Plus(session.Share{Needed: lanes.Needed * operations, Taken: lanes.Taken * operations})
	}
	for _, k := range m.marks {
		lanes := sum.blocks[k.block]
		lines[k.line].FloatOps += k.float * lanes.Needed
		lines[k.line].IntegerOps += k.integer * lanes.Needed
		if work(k.line, lanes, k.float+k.integer); lanes.Needed > busiest[k.copy].Needed {
			busiest[k.copy] = lanes
		}
	}
	for i, a := range m.accesses {
		lanes := sum.blocks[a.block]
		lines[a.line].Add(sum.tallies[i].counts(a, lanes.Needed))
		work(a.line, lanes, 1)
	}
	for _, line := range lines {
		total.Add(line)
	}
	for i, line := range m.copies {
		// A line without operations still shows how full its wavefronts were.
		if lines[line].Executions += busiest[i].Needed; lines[line].Operations() == 0 {
			work(line, busiest[i], 1)
		}
	}
	return lines, total
}

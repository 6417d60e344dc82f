package summary

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"clscope/profiler/trace"
	"clscope/profiler/units"
	"clscope/session"
)

// A short report lists so many kernels, lines of each, and dispatches.
const shortProfile = 10

// LineProfileLabel goes with every view of a line profile.
func LineProfileLabel(p *session.LineProfile) string {
	return fmt.Sprintf("Modelled from the source for wavefronts of %d work-items, and not read from hardware", p.Wavefront)
}

func amount(value uint64) Cell {
	if value == 0 {
		return absent
	}
	return count(value)
}

func figure(value float64, decimals int, estimated bool) Cell {
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return absent
	} else if estimated {
		return Cell{"~" + units.Decimal(value, decimals), value}
	}
	return Cell{units.Decimal(value, decimals), value}
}

var countColumns = []Column{
	{"Float", "ops"}, {"Integer", "ops"}, {"Loads", "count"}, {"Stores", "count"}, {"Atomics", "count"},
	{"Global", "B"}, {"Image", "B"}, {"Constant", "B"}, {"Local", "B"}, {"Private", "B"},
	{"Lanes", "%"}, {"Coalesced", "%"}, {"Banks", "ways"},
}

func countCells(c session.Counts) []Cell {
	bytes := c.Read.Plus(c.Written)
	return []Cell{
		amount(c.FloatOps), amount(c.IntegerOps), amount(c.Loads), amount(c.Stores), amount(c.Atomics),
		amount(bytes.Global), amount(bytes.Image), amount(bytes.Constant), amount(bytes.Local), amount(bytes.Private),
		figure(100*c.Lanes.Efficiency(), 1, false), figure(100*c.Segments.Efficiency(), 1, c.Sampled), figure(1/c.Passes.Efficiency(), 1, c.Sampled),
	}
}

// CountsText gives the figures of one line in a few words.
func CountsText(c session.Counts) string {
	parts := []string{plural(int64(c.Executions), "execution", "executions")}
	for i, cell := range countCells(c) {
		if cell != absent {
			parts = append(parts, countColumns[i].Heading()+": "+cell.Text)
		}
	}
	return strings.Join(parts, "; ")
}

// DispatchCosts returns the line profile's table of dispatches, in its order.
func DispatchCosts(p *session.LineProfile) Table {
	t := Table{Title: "Cost of each dispatch", Columns: slices.Concat([]Column{{"Dispatch", "no."}, {Name: "Kernel"}, {"Work-items", "count"}}, countColumns,
		[]Column{{"Intensity", "FLOP/B"}, {"Device", "µs"}, {"Bandwidth", "GB/s"}, {"Float", "Gop/s"}, {"Integer", "Gop/s"}})}
	for _, d := range p.Dispatches {
		timed := slices.Repeat([]Cell{absent}, 4)
		if d.DeviceTime > 0 {
			giga := func(rate float64) Cell { return figure(rate/1e9, 2, false) }
			timed = []Cell{timeIn(units.Microsecond, d.DeviceTime), giga(d.BytesPerSecond), giga(d.FloatOpsPerSecond), giga(d.IntegerOpsPerSecond)}
		}
		row := Row{Cells: slices.Concat([]Cell{count(d.Dispatch), text(d.Kernel), count(d.Executions)}, countCells(d.Counts), []Cell{figure(d.Intensity(), 2, false)}, timed)}
		if d.Command != nil {
			row.Event = trace.CommandID(*d.Command).Event()
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}

// HottestLine returns the heat against which the bars of a kernel's lines are drawn.
func HottestLine(k session.KernelProfile) (heat uint64) {
	for _, file := range k.Files {
		for _, line := range file.Lines {
			heat = max(heat, line.Heat())
		}
	}
	return heat
}

func heatBar(heat, hottest uint64) Cell {
	const width = 8
	eighths := int(math.Ceil(8 * width * float64(heat) / float64(max(hottest, 1))))
	return Cell{strings.Repeat("█", eighths/8) + []string{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"}[eighths%8], float64(heat)}
}

const heatColumn = 1

// LineCosts returns a kernel's lines, in the order of its source.
func LineCosts(dir session.Dir, k session.KernelProfile) Table {
	t := Table{
		Title:   fmt.Sprintf("Lines of %s, in %s", k.Kernel, plural(k.Dispatches, "dispatch", "dispatches")),
		Columns: slices.Concat([]Column{{Name: "Line"}, {Name: "Heat"}, {"Executions", "count"}}, countColumns, []Column{{Name: "Source"}}),
	}
	hottest := HottestLine(k)
	for _, file := range k.Files {
		texts := sourceLines(dir, file.Place)
		for _, line := range file.Lines {
			code := lineText(texts, line.Line, maxQuoted/2)
			place := Cell{session.Position{File: file.File, Line: line.Line}.String(), float64(len(t.Rows))}
			t.Rows = append(t.Rows, Row{Cells: slices.Concat([]Cell{place, heatBar(line.Heat(), hottest), count(line.Executions)}, countCells(line.Counts), []Cell{text(code)})})
		}
	}
	return t
}

// WithoutEmptyColumns narrows a table to what it has to show.
func WithoutEmptyColumns(t Table) Table {
	narrow := Table{Title: t.Title, Rows: make([]Row, len(t.Rows))}
	for i, column := range t.Columns {
		if slices.ContainsFunc(t.Rows, func(row Row) bool { return row.Cells[i] != absent }) {
			narrow.Columns = append(narrow.Columns, column)
			for j, row := range t.Rows {
				narrow.Rows[j].Cells = append(narrow.Rows[j].Cells, row.Cells[i])
			}
		}
	}
	return narrow
}

// LineProfileText returns a session's line profile: the whole, or else what costs most. It is empty if there is none.
func LineProfileText(dir session.Dir, whole bool) string {
	p, _ := dir.ReadLineProfile() // Notices tells of that
	if p == nil {
		return ""
	}
	shortened := false
	if !whole {
		slices.SortStableFunc(p.Kernels, func(a, b session.KernelProfile) int { return cmp.Compare(b.Heat(), a.Heat()) })
		slices.SortStableFunc(p.Dispatches, func(a, b session.DispatchProfile) int { return cmp.Compare(b.Heat(), a.Heat()) })
		shortened = len(p.Kernels) > shortProfile || len(p.Dispatches) > shortProfile
		p.Kernels, p.Dispatches = p.Kernels[:min(len(p.Kernels), shortProfile)], p.Dispatches[:min(len(p.Dispatches), shortProfile)]
	}
	tables := []Table{DispatchCosts(p)}
	for _, k := range p.Kernels {
		t := LineCosts(dir, k)
		if !whole && len(t.Rows) > shortProfile {
			t.Sort(heatColumn, true)
			t.Rows, shortened = t.Rows[:shortProfile], true
			t.Sort(0, false)
		}
		tables = append(tables, t)
	}
	var out strings.Builder
	fmt.Fprintf(&out, "\nLine profile\n%s.\n", LineProfileLabel(p))
	for _, t := range tables {
		t = WithoutEmptyColumns(t)
		fmt.Fprintf(&out, "\n%s\n%s", t.Title, t.Text(len(t.Rows)))
	}
	if shortened {
		fmt.Fprintf(&out, "\nThese cost most. For all: clscope lines %s\n", shellquote.Join(string(dir)))
	}
	return Printable(out.String())
}

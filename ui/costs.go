package ui

import (
	"cmp"
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/widget"

	"clscope/profiler/summary"
	"clscope/session"
	"clscope/ui/lines"
	"clscope/ui/look"
)

// costTables are a check's line profile: a kernel's lines, and the dispatches.
type costTables struct {
	check                 *checkView
	ofLines, ofDispatches fyne.CanvasObject
	chooser               *widget.Select
	labels                [2]look.Hint
	lines, dispatches     *sortedTable
	kernels               []session.KernelProfile
}

// sortedTable is a table that a click on a heading sorts.
type sortedTable struct {
	*lines.View
	table      summary.Table
	order      []int
	by         int
	descending bool
}

// newSortedTable gives chosen the index that a row had before any sorting.
func newSortedTable(chosen func(index int)) *sortedTable {
	t := &sortedTable{View: lines.NewView(), by: -1}
	t.Empty, t.OnSelected = "This check has no line profile.", func(row int) { chosen(t.order[row]) }
	t.OnHeader = func(position int) {
		column := columnsOf(t.table).At(position)
		t.by, t.descending = column, column != t.by || !t.descending
		t.set(t.table)
	}
	return t
}

func (t *sortedTable) set(table summary.Table) {
	t.table, t.order = table, nil
	sorted := summary.Table{Columns: table.Columns}
	for i, row := range table.Rows {
		row.Cells = append(slices.Clip(row.Cells), summary.Cell{Number: float64(i)})
		sorted.Rows = append(sorted.Rows, row)
	}
	if t.by >= 0 && t.by < len(table.Columns) {
		sorted.Sort(t.by, t.descending)
	}
	for _, row := range sorted.Rows {
		t.order = append(t.order, int(row.Cells[len(table.Columns)].Number))
	}
	showTable(t.View, sorted)
}

func newCostTables(c *checkView) *costTables {
	t := &costTables{check: c, labels: [2]look.Hint{look.NewHint("", false), look.NewHint("", false)}}
	t.lines, t.dispatches = newSortedTable(t.showLine), newSortedTable(func(index int) {
		t.selectKernel(c.profile.Dispatches[index].Kernel)
		t.showHottest()
	})
	t.chooser = newChoice([]string{"the name of a kernel"}, func() {
		t.listLines()
		t.showHottest()
	})
	t.ofLines = container.NewBorder(container.NewPadded(container.NewBorder(nil, nil, t.chooser, nil, t.labels[0].RichText)), nil, nil, nil, t.lines.View)
	t.ofDispatches = container.NewBorder(t.labels[1].RichText, nil, nil, nil, t.dispatches.View)
	return t
}

func (t *costTables) update() {
	p := t.check.profile
	if p == nil || len(p.Kernels) == 0 {
		setOptions(t.chooser, nil, "none")
		return
	}
	t.kernels = slices.SortedStableFunc(slices.Values(p.Kernels), func(a, b session.KernelProfile) int { return cmp.Compare(b.Heat(), a.Heat()) })
	var names []string
	for _, k := range t.kernels {
		// Generated kernels share their names.
		name := k.Kernel
		for slices.Contains(names, name) {
			name += "′"
		}
		names = append(names, name)
	}
	setOptions(t.chooser, names, names[max(0, slices.Index(names, t.chooser.Selected))])
	for _, label := range t.labels {
		label.Set(summary.LineProfileLabel(p))
	}
	t.dispatches.set(summary.WithoutEmptyColumns(summary.DispatchCosts(p)))
	t.listLines()
}

func (t *costTables) kernel() session.KernelProfile {
	if i := t.chooser.SelectedIndex(); i >= 0 && i < len(t.kernels) {
		return t.kernels[i]
	}
	return session.KernelProfile{}
}

func (t *costTables) selectKernel(name string) {
	if name != t.kernel().Kernel && slices.Contains(t.chooser.Options, name) {
		setOptions(t.chooser, t.chooser.Options, name)
		t.listLines()
	}
}

func (t *costTables) listLines() {
	t.lines.set(summary.WithoutEmptyColumns(summary.LineCosts(t.check.dir, t.kernel())))
}

// places returns the kernel's lines with their heat, in the order of its table.
func (t *costTables) places() (places []session.Place, heat []uint64) {
	for _, file := range t.kernel().Files {
		for _, line := range file.Lines {
			file.Line = line.Line
			places, heat = append(places, file.Place), append(heat, line.Heat())
		}
	}
	return places, heat
}

func (t *costTables) showLine(index int) {
	places, _ := t.places()
	t.check.showPlace(places[index], t.kernel().Kernel)
}

func (t *costTables) showHottest() {
	if _, heat := t.places(); len(heat) > 0 {
		t.showLine(slices.Index(heat, slices.Max(heat)))
	}
}

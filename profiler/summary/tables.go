package summary

import (
	"fmt"
	"slices"

	"clscope/opencl/api"
	"clscope/profiler/describe"
	"clscope/profiler/query"
	"clscope/profiler/trace"
	"clscope/profiler/units"
)

// Tables returns every summary of a trace or a part of one.
func Tables(totals *trace.Totals) []Table {
	return []Table{
		Kernels(totals), transfers(totals), calls(totals), contexts(totals),
		longest("Longest kernels", "Kernel", totals.LongestKernels), longest("Longest transfers", "Transfer", totals.LongestTransfers),
		figures(totals), ranksTable(totals), acrossRanksTable(totals),
	}
}

// Titles returns the titles of what Tables returns.
func Titles() (titles []string) {
	for _, table := range Tables(new(trace.Totals)) {
		titles = append(titles, table.Title)
	}
	return titles
}

func sorted(table Table) Table {
	table.Sort(table.SortedBy, true)
	return table
}

func calls(totals *trace.Totals) Table {
	table := Table{Title: "Calls", SortedBy: 3}
	table.Columns = append([]Column{{"Function", ""}, {"Calls", "count"}, {"Errors", "count"}}, durationColumns...)
	var whole int64
	for _, total := range totals.API {
		whole += total.Total
	}
	for id, total := range totals.API {
		if f := api.ByID(api.FunctionID(id)); total.Calls > 0 {
			cells := append([]Cell{text(f.Name), count(total.Calls), count(total.Errors)}, durationCells(total.Durations, whole)...)
			table.Rows = append(table.Rows, Row{cells, query.Scope{Label: f.Name, Function: f}, total.Longest})
		}
	}
	return sorted(table)
}

func isDispatch(kind trace.CommandKind) bool { return kind == trace.Dispatch }

// groups returns the groups of some kinds, and their time together.
func groups(totals *trace.Totals, wanted func(trace.CommandKind) bool) (found []*trace.Group, whole int64) {
	for _, group := range totals.Groups {
		if wanted(group.Kind) && group.Calls > 0 {
			found, whole = append(found, group), whole+group.Total
		}
	}
	return found, whole
}

func groupRow(group *trace.Group, cells ...[]Cell) Row {
	return Row{slices.Concat(cells...), query.Scope{Label: group.Name, Group: group}, group.Longest}
}

// Kernels returns the summary of the kernels.
func Kernels(totals *trace.Totals) Table {
	table := Table{Title: "Kernels", SortedBy: 2}
	table.Columns = slices.Concat([]Column{{"Kernel", ""}, {"Dispatches", "count"}}, durationColumns, []Column{{"Device", ""}})
	found, whole := groups(totals, isDispatch)
	for _, g := range found {
		table.Rows = append(table.Rows, groupRow(g, []Cell{text(g.Name), count(g.Calls)}, durationCells(g.Durations, whole), []Cell{text(g.Device)}))
	}
	return sorted(table)
}

func transfers(totals *trace.Totals) Table {
	table := Table{Title: "Transfers", SortedBy: 4}
	table.Columns = append([]Column{{"Transfer", ""}, {"Commands", "count"}, {"Size", "bytes"}, {"Bandwidth", "GB/s"}}, durationColumns...)
	found, whole := groups(totals, trace.CommandKind.IsTransfer)
	for _, g := range found {
		cells := []Cell{text(g.Name), count(g.Calls), count(g.Bytes), bandwidth(g.TimedBytes, g.Total)}
		table.Rows = append(table.Rows, groupRow(g, cells, durationCells(g.Durations, whole)))
	}
	return sorted(table)
}

func contexts(totals *trace.Totals) Table {
	table := Table{Title: "Contexts", SortedBy: 5, Columns: []Column{
		{"Context", ""}, {"Queues", "count"}, {"Buffers", "count"}, {"Allocated", "bytes"}, {"Dispatches", "count"}, {"Kernel time", "ms"},
		{"Transfers", "count"}, {"Transferred", "bytes"}, {"Transfer time", "ms"}, {"Process", ""},
	}}
	for _, c := range totals.Contexts {
		name := fmt.Sprintf("context %d", c.Number)
		table.Rows = append(table.Rows, Row{[]Cell{
			{name, float64(c.Number)}, count(len(c.Queues)), count(c.Buffers), count(c.BufferBytes), count(c.Kernels.Calls), totalTime(c.Kernels.Durations),
			count(c.Transfers.Calls), count(c.Transfers.Bytes), totalTime(c.Transfers.Durations), text(describe.ProcessName(c.Process)),
		}, query.Scope{Label: name, Context: c}, c.Kernels.Longest})
	}
	return sorted(table)
}

func longest(title, what string, commands []trace.LongCommand) Table {
	table := Table{Title: title, SortedBy: 1, Columns: []Column{{what, ""}, {"Duration", "µs"}, {"Start", "ms"}}}
	moves := what == "Transfer"
	if moves {
		table.Columns = append(table.Columns, Column{"Size", "bytes"}, Column{"Bandwidth", "GB/s"})
	}
	table.Columns = append(table.Columns, Column{"Queue", ""})
	for _, c := range commands {
		cells := []Cell{text(c.Group.Name), timeIn(units.Microsecond, c.Duration()), timeIn(units.Millisecond, c.Start)}
		if moves {
			cells = append(cells, count(c.Bytes), bandwidth(c.Bytes, c.Duration()))
		}
		cells = append(cells, Cell{fmt.Sprintf("queue %d on %s", c.Queue.Number, c.Queue.Device.Name), float64(c.Queue.Number)})
		table.Rows = append(table.Rows, Row{Cells: cells, Event: c.ID.Event()})
	}
	return sorted(table)
}

// figures has the counters and occupancy that an imported file gives.
func figures(totals *trace.Totals) Table {
	table := Table{Title: "Imported figures", SortedBy: -1, Columns: []Column{{"Kernel", ""}, {"Figure", ""}, {"Dispatches", "count"}, {"Mean", Plain}, {"Min", Plain}, {"Max", Plain}}}
	for _, g := range totals.Groups {
		for _, f := range g.Figures {
			table.Rows = append(table.Rows, groupRow(g, []Cell{text(g.Name), text(f.Name), count(f.Count), Number(f.Sum / float64(f.Count)), Number(f.Min), Number(f.Max)}))
		}
	}
	return table
}

package summary

import (
	"fmt"
	"strings"

	"clscope/profiler/advice"
	"clscope/profiler/trace"
	"clscope/profiler/units"
)

// idleRows is how many of the host's activities the table of time lists.
const idleRows = 6

// TimeTable returns where the wall time went.
func TimeTable(t *advice.Time) Table {
	table := Table{Title: "Where the time went", SortedBy: -1, Columns: []Column{{"Part", ""}, {"Time", "ms"}, {"Share", "%"}}}
	add := func(name string, time int64) {
		share := 100 * float64(time) / float64(max(t.Wall, 1))
		table.Rows = append(table.Rows, Row{Cells: []Cell{text(name), timeIn(units.Millisecond, time), {units.Decimal(share, 1), share}}})
	}
	add("Kernels", t.Kernel)
	add("Transfers alone", t.Transfer)
	add("Builds", t.Build)
	add("Device idle, with the host in", t.Idle)
	rest := t.Idle
	for _, activity := range t.Host[:min(len(t.Host), idleRows)] {
		add("  "+activity.Name, activity.Time)
		rest -= activity.Time
	}
	if rest > 0 {
		add("  other calls and ranges", rest)
	}
	return table
}

// CallsText says where the first calls of an item are.
func CallsText(item advice.Item) string {
	var places []string
	for _, call := range item.Calls {
		place := fmt.Sprintf("%s on thread %d at %s ms", call.Function, call.Thread, units.Millisecond.Number(call.Time, 3))
		if call.Caller != (trace.Caller{}) {
			place += ", from " + call.Caller.Text()
		}
		places = append(places, place)
	}
	if more := item.Count - int64(len(item.Calls)); more > 0 {
		places = append(places, "and "+plural(more, "more", "more"))
	}
	return strings.Join(places, "; ")
}

// AdviceTable returns the advice in the order of its rank.
func AdviceTable(items []advice.Item) Table {
	table := Table{Title: "Advice", SortedBy: -1, Columns: []Column{{"Rule", ""}, {"At stake", ""}, {"Finding", ""}, {"Remedy", ""}, {"Calls", ""}}}
	for _, item := range items {
		table.Rows = append(table.Rows, Row{Cells: []Cell{text(item.Rule), text(item.Stake()), text(item.Message), text(item.Remedy), text(CallsText(item))}})
	}
	return table
}

// advicePrinted is how many items a text report lists.
const advicePrinted = 20

func adviceText(adviser *advice.Adviser) string {
	var out strings.Builder
	items := adviser.Items()
	if out.WriteString("\nAdvice\n"); len(items) == 0 {
		out.WriteString("  None.\n")
	}
	for i, item := range items[:min(len(items), advicePrinted)] {
		label := item.Rule
		if item.Stake() != "" {
			label += ", " + item.Stake()
		}
		fmt.Fprintf(&out, "  %2d. [%s] %s\n      %s\n      Calls: %s\n", i+1, label, item.Message, item.Remedy, CallsText(item))
	}
	if len(items) > advicePrinted {
		fmt.Fprintf(&out, "  --json has %d more.\n", len(items)-advicePrinted)
	}
	if t := adviser.Time(); t != nil {
		table := TimeTable(t)
		fmt.Fprintf(&out, "\n%s\n%s", table.Title, table.Text(len(table.Rows)))
	}
	return out.String()
}

// SpreadText sums up the durations of a group that has some.
func SpreadText(g *trace.Group) string {
	return fmt.Sprintf("median %s, 95%% within %s, deviation %s", units.Duration(g.Quantile(0.5)), units.Duration(g.Quantile(0.95)), units.Duration(int64(g.Deviation())))
}

// HistogramsText draws the durations of each kernel.
func HistogramsText(totals *trace.Totals) string {
	const width = 40
	var out strings.Builder
	for _, row := range Kernels(totals).Rows {
		g := row.Scope.Group
		if g.Timed == 0 {
			continue
		}
		fmt.Fprintf(&out, "\nDurations of %s: %s\n", g.Name, SpreadText(g))
		bars, highest := g.Histogram.Bars(HistogramBars), int64(0)
		for _, bar := range bars {
			highest = max(highest, bar.Count)
		}
		for _, bar := range bars {
			line := fmt.Sprintf("  %10s to %-10s %9s %s", units.Duration(bar.From), units.Duration(bar.To), count(bar.Count).Text, strings.Repeat("█", int((bar.Count*width+highest-1)/highest)))
			out.WriteString(strings.TrimRight(line, " ") + "\n")
		}
	}
	return Printable(out.String())
}

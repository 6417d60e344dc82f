package summary

import (
	"fmt"
	"slices"
	"strings"

	"clscope/profiler/compare"
	"clscope/profiler/units"
)

// ChangeText writes a change with its margin, such as "+12.0% ± 3.1".
func ChangeText(c compare.Change) string {
	switch {
	case c.Percent == nil:
		return absent.Text
	case c.Margin == nil:
		return fmt.Sprintf("%+.1f%%", *c.Percent)
	}
	return fmt.Sprintf("%+.1f%% ± %.1f", *c.Percent, *c.Margin)
}

func meanCell(s compare.Side) Cell {
	switch {
	case s.Timed == 0:
		return absent
	case s.Deviation == 0:
		return Cell{units.Duration(s.Mean), float64(s.Mean)}
	}
	return Cell{units.Duration(s.Mean) + " ± " + units.Duration(s.Deviation), float64(s.Mean)}
}

// ComparisonTable returns one of compare.Sections, with its total last.
func ComparisonTable(c *compare.Comparison, section string) Table {
	table := Table{Title: strings.ToUpper(section[:1]) + section[1:], SortedBy: -1, Columns: []Column{
		{"Name", ""}, {"Verdict", ""}, {"Change", Plain}, {"Before", "ms"}, {"After", "ms"}, {"Count", Plain}, {"Mean before", Plain}, {"Mean after", Plain},
	}}
	changes := c.Section(section)
	if len(changes) > 1 {
		changes = append(slices.Clone(changes), c.Totals[slices.Index(compare.Sections, section)])
	}
	for _, change := range changes {
		percent, verdict, counts := absent, change.Verdict, count(change.After.Calls)
		if change.Percent != nil {
			percent = Cell{ChangeText(change), *change.Percent}
		}
		if change.Fails {
			verdict = strings.ToUpper(compare.Slower)
		}
		if change.Before.Calls != change.After.Calls {
			counts.Text = count(change.Before.Calls).Text + " to " + counts.Text
		}
		table.Rows = append(table.Rows, Row{Cells: []Cell{
			text(change.Name), text(verdict), percent, timeIn(units.Millisecond, change.Before.Total), timeIn(units.Millisecond, change.After.Total),
			counts, meanCell(change.Before), meanCell(change.After),
		}})
	}
	return table
}

// ComparisonLegend explains the two kinds of spread.
const ComparisonLegend = "A change is that of the total, ± its 95% interval. A mean has its standard deviation."

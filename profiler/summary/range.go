package summary

import (
	"fmt"

	"clscope/profiler/describe"
	"clscope/profiler/trace"
	"clscope/profiler/units"
)

// rangeRows is how many kernels, transfers and functions the details of a range list.
const rangeRows = 5

// RangeDetails sums up a range from its totals.
func RangeDetails(totals *trace.Totals, span trace.Span) describe.Details {
	details := describe.Details{Title: "Range of " + units.Duration(span.Duration()), Subtitle: HeadlineOf(totals), Sections: []describe.Section{{Title: "Time", Fields: []describe.Field{
		{Name: "Start", Value: units.Time(span.Start)}, {Name: "End", Value: units.Time(span.End)}, {Name: "Device memory", Value: "up to " + units.Bytes(uint64(totals.PeakMemory))},
	}}}}
	for _, table := range []Table{Kernels(totals), transfers(totals), calls(totals)} {
		section := describe.Section{Title: table.Title}
		for _, row := range table.Rows[:min(len(table.Rows), rangeRows)] {
			time := int64(max(0, row.Cells[table.SortedBy].Number))
			value := fmt.Sprintf("%s in %s (%.0f%%)", row.Cells[1].Text, units.Duration(time), 100*float64(time)/float64(span.Duration()))
			section.Fields = append(section.Fields, describe.Field{Name: row.Cells[0].Text, Value: value, Link: row.Event})
		}
		if len(section.Fields) > 0 {
			details.Sections = append(details.Sections, section)
		}
	}
	return details
}

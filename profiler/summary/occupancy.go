package summary

import (
	"cmp"
	"fmt"
	"strings"

	"clscope/profiler/dispatch"
	"clscope/profiler/occupancy"
	"clscope/profiler/units"
)

func known[N int | uint64](value N) Cell {
	if value == 0 {
		return absent
	}
	return count(value)
}

func limitsText(limits []string) string { return cmp.Or(strings.Join(limits, ", "), "nothing") }

// LaunchesTable returns the occupancy of a session's dispatches, with a row for each launch.
func LaunchesTable(launches []*dispatch.Launch) Table {
	table := Table{Title: "Occupancy", SortedBy: -1, Columns: []Column{
		{"Kernel", ""}, {"Occupancy", "%"}, {"Limited by", ""}, {"Dispatches", Plain}, {"Total", "ms"}, {"Group size", Plain}, {"VGPRs", Plain}, {"SGPRs", Plain}, {"Local", "bytes"}, {"Device", ""},
	}}
	for _, l := range launches {
		percent, limits := absent, "no estimate"
		if l.Result != nil {
			percent, limits = Number(l.Percent), limitsText(l.Limits)
		}
		table.Rows = append(table.Rows, Row{Cells: []Cell{
			text(l.Kernel), percent, text(limits), count(l.Count), timeIn(units.Millisecond, l.Total), known(l.Usage.GroupSize), known(l.Usage.VGPRs), known(l.Usage.SGPRs), count(l.Usage.LDS), text(l.Device),
		}})
	}
	return table
}

// LaunchNotes says where the figures of that table come from, and what the driver reports where there are none.
func LaunchNotes(launches []*dispatch.Launch) string {
	var out strings.Builder
	said := map[string]bool{}
	say := func(note string) {
		if !said[note] {
			said[note] = true
			out.WriteString(note + "\n")
		}
	}
	for _, l := range launches {
		if say(l.Basis); l.Result == nil {
			say(l.Kernel + ": " + ReportedText(l.Driver))
		}
	}
	return out.String()
}

// OccupancyText sums up an estimate.
func OccupancyText(m occupancy.Model, r occupancy.Result) string {
	if r.Waves == 0 {
		return fmt.Sprintf("Not even one work-group fits on a compute unit, because of its %s.", limitsText(r.Limits))
	}
	return fmt.Sprintf("%d of %d wavefronts on each compute unit: %s%%, limited by %s.", r.Waves, m.Slots, Number(r.Percent).Text, limitsText(r.Limits))
}

// ReportedText says what a driver reports of a kernel.
func ReportedText(r dispatch.Reported) string {
	var facts []string
	for _, fact := range []struct {
		format string
		value  uint64
	}{
		{"%s compute units", r.ComputeUnits}, {"work-groups of up to %s", r.MaxGroupSize}, {"best in multiples of %s", r.Multiple},
		{"%s bytes of local memory in use", r.LocalBytes}, {"%s on the device", r.DeviceLocal}, {"%s bytes of private memory", r.PrivateBytes},
	} {
		if fact.value != 0 || strings.HasSuffix(fact.format, "in use") && r.DeviceLocal != 0 {
			facts = append(facts, fmt.Sprintf(fact.format, count(fact.value).Text))
		}
	}
	return "The driver reports " + cmp.Or(strings.Join(facts, ", "), "nothing that was recorded") + "."
}

// ChartsText draws the wavefronts against each resource. Values with the same outcome share a line.
func ChartsText(m occupancy.Model, u occupancy.Usage) string {
	const width = 40
	var out strings.Builder
	for _, resource := range occupancy.Resources {
		points, now, from := m.Chart(u, resource), *resource.In(&u), 0
		for i, p := range points {
			if i == 0 {
				fmt.Fprintf(&out, "\nWavefronts by %s\n", resource.Name)
			}
			if i+1 < len(points) && points[i+1].Waves == p.Waves {
				continue
			}
			line := fmt.Sprintf("  up to %6d  %3d %s", p.Value, p.Waves, strings.Repeat("█", p.Waves*width/m.Slots))
			if now <= p.Value && (now > from || from == 0) {
				line += " ← " + fmt.Sprint(now)
			}
			out.WriteString(strings.TrimRight(line, " ") + "\n")
			from = p.Value
		}
	}
	return out.String()
}

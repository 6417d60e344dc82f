package summary

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"clscope/opencl/probe"
	"clscope/profiler/analyzer"
)

func optional(value *int) Cell {
	if value == nil {
		return absent
	}
	return count(*value)
}

// KernelNames returns the kernels that any of the builds has.
func KernelNames(builds []*analyzer.Build) (names []string) {
	for _, build := range builds {
		for _, k := range build.Kernels {
			if !slices.Contains(names, k.Name) {
				names = append(names, k.Name)
			}
		}
	}
	return names
}

// AnalysisTable returns a kernel's figures, with a column for each build that has it.
func AnalysisTable(builds []*analyzer.Build, kernel string) Table {
	table := Table{Title: kernel, SortedBy: -1, Columns: []Column{{kernel, ""}}}
	var kernels []analyzer.Kernel
	for _, build := range builds {
		if i := slices.IndexFunc(build.Kernels, func(k analyzer.Kernel) bool { return k.Name == kernel }); i >= 0 {
			table.Columns, kernels = append(table.Columns, Column{build.Target, Plain}), append(kernels, build.Kernels[i])
		}
	}
	add := func(name string, cell func(analyzer.Kernel) Cell) {
		cells := []Cell{text(name)}
		for _, k := range kernels {
			cells = append(cells, cell(k))
		}
		if slices.ContainsFunc(cells[1:], func(c Cell) bool { return c != absent }) {
			table.Rows = append(table.Rows, Row{Cells: cells})
		}
	}
	add("Vector registers", func(k analyzer.Kernel) Cell { return optional(k.VGPRs) })
	add("Scalar registers", func(k analyzer.Kernel) Cell { return optional(k.SGPRs) })
	add("Virtual registers", func(k analyzer.Kernel) Cell { return optional(k.VirtualRegisters) })
	add("Local memory (bytes)", func(k analyzer.Kernel) Cell { return optional(k.LDS) })
	add("Scratch (bytes)", func(k analyzer.Kernel) Cell { return optional(k.Scratch) })
	add("Code (bytes)", func(k analyzer.Kernel) Cell { return optional(k.Code) })
	ifEstimated := func(name string, cell func(analyzer.Kernel) Cell) {
		add(name, func(k analyzer.Kernel) Cell {
			if k.Percent == nil {
				return absent
			}
			return cell(k)
		})
	}
	ifEstimated("Occupancy (%)", func(k analyzer.Kernel) Cell { return Number(*k.Percent) })
	ifEstimated("  wavefronts", func(k analyzer.Kernel) Cell { return optional(k.Waves) })
	ifEstimated("  work-group size", func(k analyzer.Kernel) Cell { return count(k.GroupSize) })
	ifEstimated("  limited by", func(k analyzer.Kernel) Cell { return text(limitsText(k.Limits)) })
	add("Instructions", func(k analyzer.Kernel) Cell { return count(k.Instructions) })
	for _, kind := range analyzer.Kinds {
		add("  "+kind, func(k analyzer.Kernel) Cell { return known(k.Mix[kind]) })
	}
	return table
}

// BuildNotes says where the figures come from.
func BuildNotes(builds []*analyzer.Build) (notes string) {
	for _, build := range builds {
		if !build.Failed {
			notes += fmt.Sprintf("%s: %s, by %s.%s\n", build.Target, build.Chip, build.Compiler, strings.TrimPrefix(build.Note, analyzer.Caveat))
		}
	}
	if notes != "" {
		notes += analyzer.Caveat + "\n"
	}
	return notes
}

// DriversText says what each driver made of a source.
func DriversText(all []probe.Built) string {
	var out strings.Builder
	for _, built := range all {
		fmt.Fprintf(&out, "\n%s\n  %s\n", built.Title(), cmp.Or(built.Failure, fmt.Sprintf("Built, to a binary of %s bytes.", count(built.Size).Text)))
		for line := range strings.Lines(strings.TrimSpace(built.Log)) {
			out.WriteString("  " + strings.TrimSuffix(line, "\n") + "\n")
		}
		table := Table{Columns: []Column{{"Kernel", ""}, {"Largest group", Plain}, {"Preferred multiple", Plain}, {"Local", "bytes"}, {"Private", "bytes"}}}
		for _, k := range built.Kernels {
			table.Rows = append(table.Rows, Row{Cells: []Cell{text(k.Name), count(k.GroupSize), count(k.Multiple), count(k.Local), count(k.Private)}})
		}
		if len(table.Rows) > 0 {
			out.WriteString(table.Text(len(table.Rows)))
		}
	}
	return out.String()
}

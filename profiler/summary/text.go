package summary

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"clscope/profiler/advice"
	"clscope/profiler/trace"
)

// longestPrinted is how many of the longest kernels and transfers a text report lists.
const longestPrinted = 10

// Printable replaces control characters, so that a name from the program cannot command a terminal.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// Text writes the table's first rows, with names to the left and numbers to the right.
func (t *Table) Text(maxRows int) string {
	lines := [][]string{nil}
	for _, column := range t.Columns {
		lines[0] = append(lines[0], column.Heading())
	}
	for _, row := range t.Rows[:min(len(t.Rows), maxRows)] {
		var line []string
		for _, cell := range row.Cells {
			line = append(line, cell.Text)
		}
		lines = append(lines, line)
	}
	widths := make([]int, len(t.Columns))
	for _, line := range lines {
		for i, cell := range line {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	var out strings.Builder
	for _, line := range lines {
		text := ""
		for i, cell := range line {
			if t.Columns[i].Unit == "" {
				text += fmt.Sprintf("  %-*s", widths[i], cell)
			} else {
				text += fmt.Sprintf("  %*s", widths[i], cell)
			}
		}
		out.WriteString(strings.TrimRight(text, " ") + "\n")
	}
	return Printable(out.String())
}

// TablesText returns the summaries that have rows.
func TablesText(totals *trace.Totals) string {
	var out strings.Builder
	for _, table := range Tables(totals) {
		rows := len(table.Rows)
		if strings.HasPrefix(table.Title, "Longest") {
			rows = min(rows, longestPrinted)
		}
		if rows > 0 {
			fmt.Fprintf(&out, "\n%s\n%s", table.Title, table.Text(rows))
		}
	}
	return out.String()
}

// Text returns the full report on a trace. The adviser may be nil.
func Text(t *trace.Trace, adviser *advice.Adviser) string {
	var out strings.Builder
	for _, field := range Overview(t) {
		fmt.Fprintf(&out, "%-18s %s\n", field.Name+":", field.Value)
	}
	for _, notice := range Notices(t) {
		fmt.Fprintf(&out, "\nNote: %s\n", strings.ReplaceAll(notice.String(), "\n", "\n      "))
	}
	if adviser != nil {
		out.WriteString(adviceText(adviser))
	}
	out.WriteString(TablesText(&t.Totals))
	out.WriteString(checksText(t.Dir))
	if crashes, _ := t.Dir.Crashes(); len(crashes) > 0 { // Notices tells of a report that cannot be read
		out.WriteString("\nCrash report\n" + CrashText(t.Manifest, crashes))
	}
	return Printable(out.String())
}

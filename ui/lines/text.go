package lines

import (
	"strings"
	"unicode"
)

const tabWidth = 4

// ExpandTabs replaces the tabs of a text that starts at a column.
func ExpandTabs(text string, column int) string {
	parts := strings.Split(text, "\t")
	for i := range len(parts) - 1 {
		column += width(parts[i])
		spaces := tabWidth - column%tabWidth
		parts[i], column = parts[i]+strings.Repeat(" ", spaces), column+spaces
	}
	return printable(strings.Join(parts, ""))
}

func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

// SetText makes the view show plain lines.
func (v *View) SetText(lines []string) {
	v.Load = func(first, count int) (rows []Row) {
		for _, line := range lines[first : first+count] {
			rows = append(rows, Row{[]Span{{Text: ExpandTabs(line, 0)}}, line + "\n"})
		}
		return rows
	}
	v.SetLen(len(lines))
}

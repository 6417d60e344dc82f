package lines

import (
	"strings"
	"unicode"

	"fyne.io/fyne/v2"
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

// TextRow returns a row of one colour, which may be empty.
func TextRow(text string, colour fyne.ThemeColorName) Row {
	return Row{Spans: []Span{{Text: ExpandTabs(text, 0), Colour: colour}}, Copy: text + "\n"}
}

// SetRows makes the view show rows that are all at hand.
func (v *View) SetRows(rows []Row) {
	v.Load = func(first, count int) []Row { return rows[first : first+count] }
	v.SetLen(len(rows))
}

// SetText makes the view show plain lines.
func (v *View) SetText(lines []string) {
	v.Load = func(first, count int) (rows []Row) {
		for _, line := range lines[first : first+count] {
			rows = append(rows, TextRow(line, ""))
		}
		return rows
	}
	v.SetLen(len(lines))
}

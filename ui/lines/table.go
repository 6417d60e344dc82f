package lines

import (
	"fmt"
	"strings"

	"fyne.io/fyne/v2"

	"clscope/ui/look"
)

const columnGap = 2

// Column is a column of a table.
type Column struct {
	Title string
	Width int // in characters; 0, in the last column, for no limit
	Right bool
}

// Columns lays cells out as a table.
type Columns []Column

// HeadingWidth returns the characters that a title needs, with room for the mark of the sort order.
// The headings' font is narrower than the cells'.
func HeadingWidth(title string) int {
	return int(fyne.MeasureText(title+" ↓", look.MonoSize, fyne.TextStyle{Bold: true}).Width/charWidth()) + 1
}

// Header returns the heading row.
func (columns Columns) Header() (spans []Span) {
	at := 0
	for _, c := range columns {
		spans = append(spans, Span{Text: c.Title, Column: at, Colour: look.Muted, Heading: true, Room: c.Width, Right: c.Right})
		at += c.Width + columnGap
	}
	return spans
}

// At returns the column at a character position.
func (columns Columns) At(position int) int {
	for i, c := range columns {
		if position -= c.Width + columnGap; position < 0 {
			return i
		}
	}
	return len(columns) - 1
}

// Row lays out one row. Its spans are in the order of the cells, for the caller to colour.
func (columns Columns) Row(cells ...string) Row {
	row, at := Row{Copy: strings.Join(cells, "\t") + "\n"}, 0
	for i, c := range columns {
		span := Span{Text: printable(cells[i]), Column: at}
		switch over := width(span.Text) - c.Width; {
		case c.Width > 0 && over > 0 && span.Text[0] == '/': // a path's end says most
			span.Text = "…" + string([]rune(span.Text)[over+1:])
		case c.Width > 0 && over > 0:
			span.Text = fmt.Sprintf("%.*s…", c.Width-1, span.Text)
		case c.Right:
			span.Column += c.Width - width(span.Text)
		}
		row.Spans, at = append(row.Spans, span), at+c.Width+columnGap
	}
	return row
}

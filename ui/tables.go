package ui

import (
	"unicode/utf8"

	"clscope/profiler/summary"
	"clscope/ui/lines"
	"clscope/ui/look"
)

// maxNameWidth keeps one long name from pushing the numbers out of sight.
const maxNameWidth = 46

// columnsOf makes each column as wide as the tables need. They have the same columns.
func columnsOf(tables ...summary.Table) (columns lines.Columns) {
	for i, c := range tables[0].Columns {
		column := lines.Column{Title: c.Heading(), Width: lines.HeadingWidth(c.Heading()), Right: c.Unit != ""}
		for _, table := range tables {
			for _, row := range table.Rows {
				column.Width = max(column.Width, min(maxNameWidth, utf8.RuneCountInString(row.Cells[i].Text)))
			}
		}
		columns = append(columns, column)
	}
	return columns
}

func rowsOf(columns lines.Columns, table []summary.Row) (rows []lines.Row) {
	for _, row := range table {
		var cells []string
		for _, cell := range row.Cells {
			cells = append(cells, cell.Text)
		}
		rows = append(rows, columns.Row(cells...))
	}
	return rows
}

func showTable(view *lines.View, table summary.Table) {
	columns := columnsOf(table)
	view.Header, view.Striped = columns.Header(), true
	view.SetRows(rowsOf(columns, table.Rows))
}

// widen gives a document the room of the details and the output for as long as it is in front.
func (w *Window) widen(doc *document) *document {
	set := func(wide bool) {
		if wide && w.debug.state == idle {
			w.arrange(false)
		}
		if !w.debugLayout {
			look.Show(w.details.content, !wide)
			look.Show(w.output.content, !wide)
			w.middle.Refresh()
		}
	}
	doc.shown, doc.hidden = func() { set(true) }, func() { set(false) }
	return doc
}

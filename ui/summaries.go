package ui

import (
	"slices"
	"unicode/utf8"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"

	"clscope/profiler/summary"
	"clscope/ui/lines"
	"clscope/ui/look"
)

// maxNameWidth keeps one long name from pushing the numbers out of sight.
const maxNameWidth = 44

// summaries shows one of the summary tables.
type summaries struct {
	session *sessionView
	content fyne.CanvasObject
	chooser *widget.Select
	list    *widget.Button
	view    *lines.View

	table      summary.Table
	columns    lines.Columns
	sortedBy   int
	descending bool
}

func newSummaries(s *sessionView) *summaries {
	m := &summaries{session: s, view: lines.NewView()}
	m.chooser = widget.NewSelect(summary.Titles(), func(string) {
		m.view.Select(-1)
		m.sortedBy = -1
		m.update()
		m.view.ScrollToTop()
	})
	m.list = look.FlatButton("List calls", theme.ListIcon(), func() { m.listCalls(m.view.Selected()) })
	m.view.Striped, m.view.Empty = true, "There are none in this session."
	m.view.Load, m.view.OnHeader, m.view.OnSelected, m.view.OnActivated = m.rows, m.sortBy, m.showLongest, m.listCalls
	m.chooser.SetSelectedIndex(0)
	hint := look.NewHint("Click a row to go to its longest event, or a heading to sort", false)
	bar := container.NewBorder(nil, nil, look.Width(170, m.chooser), m.list, hint.RichText)
	m.content = container.NewBorder(container.NewHScroll(container.NewPadded(bar)), nil, nil, nil, m.view)
	return m
}

func (m *summaries) update() {
	var selected *summary.Row
	if row := m.view.Selected(); row >= 0 {
		selected = &m.table.Rows[row]
	}
	t := m.session.trace
	t.RLock()
	m.table = summary.Tables(&t.Totals)[m.chooser.SelectedIndex()]
	t.RUnlock()
	if m.sortedBy < 0 {
		m.sortedBy, m.descending = m.table.SortedBy, true
	}
	m.table.Sort(m.sortedBy, m.descending)
	m.setColumns()
	m.view.SetLen(len(m.table.Rows))
	if selected != nil {
		m.view.Select(slices.IndexFunc(m.table.Rows, func(r summary.Row) bool {
			return r.Scope == selected.Scope && (r.Scope.Label != "" || r.Event == selected.Event)
		}))
	}
	m.updateButton()
}

func (m *summaries) setColumns() {
	m.columns = nil
	for i, c := range m.table.Columns {
		column := lines.Column{Title: c.Heading(), Width: lines.HeadingWidth(c.Heading()), Right: c.Unit != ""}
		for _, row := range m.table.Rows {
			column.Width = max(column.Width, min(maxNameWidth, utf8.RuneCountInString(row.Cells[i].Text)))
		}
		if i == m.sortedBy {
			column.Title += map[bool]string{true: " ↓", false: " ↑"}[m.descending]
		}
		m.columns = append(m.columns, column)
	}
	m.view.Header = m.columns.Header()
}

func (m *summaries) rows(first, count int) (rows []lines.Row) {
	for _, row := range m.table.Rows[first : first+count] {
		var cells []string
		for _, cell := range row.Cells {
			cells = append(cells, cell.Text)
		}
		rows = append(rows, m.columns.Row(cells...))
	}
	return rows
}

func (m *summaries) sortBy(position int) {
	column := m.columns.At(position)
	if column == m.sortedBy {
		m.descending = !m.descending
	} else {
		m.sortedBy, m.descending = column, m.columns[column].Right
	}
	m.update()
}

func (m *summaries) updateButton() {
	row := m.view.Selected()
	look.Enable(m.list, row >= 0 && m.table.Rows[row].Scope.Label != "")
}

func (m *summaries) showLongest(row int) {
	if m.updateButton(); m.table.Rows[row].Event.Kind != 0 {
		m.session.goTo(m.table.Rows[row].Event)
	}
}

func (m *summaries) listCalls(row int) {
	s := m.session
	s.calls.text.SetText("")
	s.calls.setScope(m.table.Rows[row].Scope)
	s.tabs.SelectIndex(0)
	look.Focus(s.calls.view)
}

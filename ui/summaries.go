package ui

import (
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"

	"clscope/profiler/summary"
	"clscope/profiler/trace"
	"clscope/ui/lines"
	"clscope/ui/look"
)

// summaries shows one of the summary tables.
type summaries struct {
	session *sessionView
	content fyne.CanvasObject
	chooser *widget.Select
	hint    look.Hint
	list    *widget.Button
	view    *lines.View

	table      summary.Table
	columns    lines.Columns
	sortedBy   int
	descending bool
}

func newSummaries(s *sessionView) *summaries {
	m := &summaries{session: s, view: lines.NewView(), hint: look.NewHint("", false)}
	m.chooser = widget.NewSelect(append(summary.Titles(), s.advice.timeTable().Title), func(string) {
		m.view.Select(-1)
		m.sortedBy = -1
		m.update()
		m.view.ScrollToTop()
	})
	m.list = look.FlatButton("List calls", theme.ListIcon(), func() { m.listCalls(m.view.Selected()) })
	m.view.Striped, m.view.Empty = true, "There are none in this session."
	m.view.Load, m.view.OnHeader, m.view.OnSelected, m.view.OnActivated = m.rows, m.sortBy, m.showLongest, m.listCalls
	m.chooser.SetSelectedIndex(0)
	bar := container.NewBorder(nil, nil, look.Width(190, m.chooser), m.list, m.hint.RichText)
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
	tables := append(summary.Tables(m.session.totals()), m.session.advice.timeTable())
	t.RUnlock()
	hint := "Click a row to go to its longest event, or a heading to sort"
	if m.table = tables[m.chooser.SelectedIndex()]; m.chooser.SelectedIndex() == len(tables)-1 {
		hint = "Of the whole run, where its commands have times"
	} else if m.session.within != nil {
		hint = m.table.Title + m.session.rangeNote() + "; Esc on the timeline shows all"
	}
	m.hint.Set(hint)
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
	if m.columns = columnsOf(m.table); m.sortedBy >= 0 {
		m.columns[m.sortedBy].Title += map[bool]string{true: " ↓", false: " ↑"}[m.descending]
	}
	m.view.Header = m.columns.Header()
}

func (m *summaries) rows(first, count int) []lines.Row {
	return rowsOf(m.columns, m.table.Rows[first:first+count])
}

func (m *summaries) showTime() {
	m.chooser.SetSelectedIndex(len(m.chooser.Options) - 1)
	m.session.tabs.SelectIndex(1)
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
	if scope := m.table.Rows[row].Scope; scope.Label != "" {
		m.session.listCalls(m.session.inRange(scope), trace.Event{})
	}
}

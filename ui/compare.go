package ui

import (
	"context"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"

	"clscope/app"
	"clscope/profiler/compare"
	"clscope/profiler/summary"
	"clscope/profiler/units"
	"clscope/ui/lines"
	"clscope/ui/look"
)

// comparisonView shows what has changed between two sessions.
type comparisonView struct {
	window        *Window
	before, after string
	comparison    *app.Comparison // nil while the sessions are read
	names, note   look.Hint
	threshold     *keyedEntry
	view          *lines.View
	reading       latest
}

func (w *Window) askCompare() {
	before, after := newEntry("A session's folder, or a file from CodeXL"), newEntry("")
	if older, newer, found := w.explorer.pair(); found {
		before.SetText(string(older))
		after.SetText(string(newer))
	} else if s := w.frontSession(); s != nil {
		after.SetText(s.path())
	}
	field := func(label string, entry *keyedEntry) *widget.FormItem {
		start := func() string { return w.typedPath(entry.Text) }
		return widget.NewFormItem(label, withButtons(entry, w.browse("Session", true, start, entry.SetText), w.browse("File", false, start, entry.SetText)))
	}
	w.ask("Compare", widget.NewForm(field("Before", before), field("After", after)), []*keyedEntry{before, after}, choice{label: "Cancel"}, choice{
		label: "Compare", try: func() bool { return w.typedPath(before.Text) != "" && w.typedPath(after.Text) != "" },
		then: func() { w.compare(w.typedPath(before.Text), w.typedPath(after.Text)) },
	})
}

func (w *Window) compare(before, after string) {
	key := "compare\x00" + before + "\x00" + after
	w.documents.close(key) // either may have grown
	w.documents.show(key, false, func() *document {
		c := &comparisonView{window: w, before: before, after: after, names: look.NewHint("", false), note: look.NewHint("", true), threshold: newEntry("%"), view: lines.NewView()}
		c.threshold.SetText("10")
		c.threshold.OnChanged = func(string) { c.show() }
		swap := look.FlatButton("Swap", theme.ViewRefreshIcon(), func() {
			c.before, c.after = c.after, c.before
			c.read()
		})
		bar := withButtons(c.names.RichText, widget.NewLabel("Threshold (%)"), look.Width(56, c.threshold), swap)
		c.read()
		look.Focus(c.view)
		return w.widen(&document{
			title: "Comparison", icon: theme.GridIcon(), closed: c.reading.stop,
			content: container.NewBorder(look.On(look.Panel, container.NewPadded(bar)), c.note.RichText, nil, nil, c.view),
		})
	})
	w.documents.close(welcomeKey)
}

func (c *comparisonView) read() {
	before, after := c.before, c.after
	c.names.Set(fmt.Sprintf("Before: %s     After: %s", filepath.Base(before), filepath.Base(after)))
	c.comparison, c.view.Empty = nil, "Reading the sessions…"
	c.view.SetRows(nil)
	c.reading.start(func(ctx context.Context) func() {
		comparison, err := c.window.app.Compare(ctx, before, after)
		return func() {
			if c.comparison, c.view.Empty = comparison, "There is nothing to compare."; err != nil {
				c.window.fail("Cannot compare the sessions", err)
			}
			c.show()
			c.window.app.Log.Info("showed the comparison")
		}
	})
}

// verdictColumn is that of summary.ComparisonTable.
const verdictColumn = 1

func (c *comparisonView) show() {
	if c.comparison == nil {
		c.view.SetRows(nil)
		return
	}
	notes := []string{summary.ComparisonLegend}
	threshold := compare.DefaultThreshold()
	percent, err := strconv.ParseFloat(strings.TrimSpace(c.threshold.Text), 64)
	if threshold.Percent = percent; err != nil {
		threshold.Sections = nil
	}
	if failed := c.comparison.Apply(threshold); c.comparison.CanJudge(threshold.Sections) {
		notes = append(notes, units.Plural(int64(len(failed)), "row is", "rows are")+" past the threshold.")
	}
	for _, notice := range c.comparison.Notices {
		notes = append(notes, notice.Cause)
	}
	c.note.Set(strings.Join(notes, " "))
	var tables []summary.Table
	for _, section := range compare.Sections {
		tables = append(tables, summary.ComparisonTable(&c.comparison.Comparison, section))
	}
	columns, rows := columnsOf(tables...), []lines.Row(nil)
	for _, table := range tables {
		if len(table.Rows) > 0 {
			rows = append(rows, lines.Row{Spans: []lines.Span{{Text: table.Title, Heading: true}}, Copy: table.Title + "\n", Background: look.Panel})
		}
		for _, row := range rowsOf(columns, table.Rows) {
			verdict := row.Spans[verdictColumn].Text
			colour := map[string]fyne.ThemeColorName{compare.Slower: theme.ColorNameError, compare.Faster: look.Type, compare.Same: look.Muted, compare.Unsure: look.Muted}[strings.ToLower(verdict)]
			if row.Spans[verdictColumn].Colour, row.Spans[verdictColumn+1].Colour = colour, colour; verdict != strings.ToLower(verdict) {
				row.Background = look.Notice
			}
			rows = append(rows, row)
		}
	}
	c.view.Header = columns.Header()
	c.view.SetRows(rows)
}

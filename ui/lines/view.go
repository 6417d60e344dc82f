// Package lines shows any number of rows of fixed-width text: tables, source, output and lists of fields.
// It scrolls by whole rows, because Fyne's lists keep their offset in a float32 and lose rows from 10,000 up.
// Everything here belongs to the UI goroutine.
package lines

import (
	"image/color"
	"strings"
	"sync"
	"unicode/utf8"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/widget"

	"clscope/ui/look"
)

const (
	rowHeight = 19
	margin    = 8
	barWidth  = 10
	// maxCopied bounds a copy from a table of millions of rows.
	maxCopied = 100_000
)

// Span is a piece of a row.
type Span struct {
	Text   string
	Column int // in characters
	Colour fyne.ThemeColorName
	// A heading is bold and proportional. It lies in Room characters, if that is set, at their left or Right.
	Heading, Right bool
	Room           int
	// Fill, if set, is a colour behind the text. With Bar set it covers only that many characters.
	Fill color.Color
	Bar  float32
}

// Row is one line.
type Row struct {
	Spans []Span
	// Copy is the row's text for the clipboard, with its line end.
	Copy string
	// Background, if set, marks the row.
	Background fyne.ThemeColorName
}

// View is the scrolling widget.
type View struct {
	widget.BaseWidget
	// Load returns the rows from first on; it is asked only for those in sight.
	Load func(first, count int) []Row
	// Header stays above the rows. OnHeader gets the character column that was clicked.
	Header   []Span
	OnHeader func(column int)
	// OnSelected follows the user's choice of a row. OnActivated follows a double click or Enter.
	OnSelected, OnActivated func(row int)
	// OnClicked follows a single click alone.
	OnClicked func(row int)
	// OnPressed comes before a click's usual effect, and prevents that by returning true.
	OnPressed func(row, column int) bool
	// OnHover follows the pointer from character to character. The row is -1 where there is none.
	OnHover func(row, column int)
	// OnKey gets the keys that the view has no use for.
	OnKey func(key fyne.KeyName, row int)
	// OnAcross, if set, gets Left and Right as -1 and 1, and OnAimed the place of a right click, in place of their usual effects.
	OnAcross func(by int)
	OnAimed  func(row, column int)
	// Menu gives more entries for a row's context menu.
	Menu func(row int) []*fyne.MenuItem
	// OnColumns is called when the number of characters that fit has changed.
	OnColumns func(columns int)
	Striped   bool
	// Context is how many rows Select keeps in sight on each side.
	Context int
	// Empty is shown when there are no rows.
	Empty string

	length         int
	top, left      int
	widest         int // of the rows in sight, in characters
	cursor, anchor int // the selection runs between them; -1 for none
	columns        int
	wheel          fyne.Delta // what is left over from scrolling by whole rows
	focused        bool
	dragging       dragKind
	clicks         look.Clicks
	hovered        cell
	tip            []string // shown beside the hovered cell
}

// NewView returns an empty view.
func NewView() *View {
	v := &View{cursor: -1, anchor: -1}
	v.ExtendBaseWidget(v)
	return v
}

var charWidth = sync.OnceValue(func() float32 {
	const sample = 100
	return fyne.MeasureText(strings.Repeat("0", sample), look.MonoSize, fyne.TextStyle{Monospace: true}).Width / sample
})

func width(text string) int { return utf8.RuneCountInString(text) }

// Len returns the number of rows.
func (v *View) Len() int { return v.length }

// SetLen changes the number of rows, and redraws.
func (v *View) SetLen(length int) {
	if v.length = length; max(v.cursor, v.anchor) >= length {
		v.cursor, v.anchor = -1, -1
	}
	v.scrollTo(v.top)
}

// Resize tells the owner of a change in width before the rows are drawn.
func (v *View) Resize(size fyne.Size) {
	if columns := max(1, int((size.Width-margin-barWidth)/charWidth())); columns != v.columns {
		if v.columns = columns; v.OnColumns != nil {
			v.OnColumns(columns)
		}
	}
	v.BaseWidget.Resize(size)
}

func (v *View) headerHeight() float32 {
	if v.Header == nil {
		return 0
	}
	return rowHeight + 4
}

// page returns how many whole rows fit.
func (v *View) page() int {
	return max(1, int((v.Size().Height-v.headerHeight()-barWidth/2)/rowHeight))
}

func (v *View) lastTop() int { return max(0, v.length-v.page()) }

func (v *View) scrollTo(top int) {
	v.top, v.tip = max(0, min(top, v.lastTop())), nil
	v.Refresh()
}

// InSight returns the first character column that is in sight, and how many are.
func (v *View) InSight() (first, count int) { return v.left, v.columns }

// ShowColumns scrolls sideways until some character columns are in sight, beyond a margin at the left.
func (v *View) ShowColumns(first, count, margin int) {
	v.left = max(0, min(max(v.left, first+count-v.columns), first-margin))
	v.Refresh()
}

// AtEnd reports whether the last row is in sight.
func (v *View) AtEnd() bool { return v.top >= v.lastTop() }

// ScrollToEnd brings the last row into sight.
func (v *View) ScrollToEnd() { v.scrollTo(v.length) }

// ScrollToTop brings the first row into sight.
func (v *View) ScrollToTop() {
	v.left = 0
	v.scrollTo(0)
}

// Selected returns the selected row, or -1.
func (v *View) Selected() int { return v.cursor }

// Select selects a row, or none for -1, and brings it into sight. It does not call OnSelected.
func (v *View) Select(row int) {
	v.cursor, v.anchor = row, row
	if margin := min(v.Context, v.page()/4); row >= 0 && (row < v.top+margin || row >= v.top+v.page()-margin) {
		v.scrollTo(row - v.page()/3)
	} else {
		v.Refresh()
	}
}

// moveCursor is the user's way of selecting.
func (v *View) moveCursor(row int, extend bool) {
	if v.length == 0 {
		return
	}
	if v.cursor = max(0, min(row, v.length-1)); !extend || v.anchor < 0 {
		v.anchor = v.cursor
	}
	v.scrollTo(max(min(v.top, v.cursor), v.cursor-v.page()+1))
	if v.OnSelected != nil && !extend {
		v.OnSelected(v.cursor)
	}
}

// Text returns the text of some rows.
func (v *View) Text(first, count int) string {
	var text strings.Builder
	for _, row := range v.Load(first, min(count, maxCopied)) {
		text.WriteString(row.Copy)
	}
	return text.String()
}

func (v *View) copySelection() {
	if first, last := min(v.cursor, v.anchor), max(v.cursor, v.anchor); first >= 0 {
		fyne.CurrentApp().Clipboard().SetContent(v.Text(first, last-first+1))
	}
}

// CopyAll puts the rows on the clipboard.
func (v *View) CopyAll() { fyne.CurrentApp().Clipboard().SetContent(v.Text(0, v.length)) }

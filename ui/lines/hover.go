package lines

import (
	"fyne.io/fyne/v2/driver/desktop"
	"fyne.io/fyne/v2/theme"

	"clscope/ui/look"
)

const maxTipRows = 6

type cell struct{ row, column int }

// MouseIn implements desktop.Hoverable.
func (v *View) MouseIn(e *desktop.MouseEvent) { v.MouseMoved(e) }

// MouseMoved implements desktop.Hoverable.
func (v *View) MouseMoved(e *desktop.MouseEvent) {
	if row := v.rowAt(e.Position.Y); row >= 0 && row < v.length {
		v.hover(cell{row, v.columnAt(e.Position.X)})
	} else {
		v.MouseOut()
	}
}

// MouseOut implements desktop.Hoverable.
func (v *View) MouseOut() { v.hover(cell{row: -1}) }

func (v *View) hover(at cell) {
	if at != v.hovered && v.OnHover != nil {
		v.hovered = at
		v.OnHover(at.row, at.column)
	}
}

// SetTip shows a text beside the pointer until the view scrolls. An empty one takes it away. It is drawn within
// the view, since a pop-up of Fyne's would take the keyboard and the next click.
func (v *View) SetTip(text string) {
	if text == "" && v.tip == nil {
		return
	}
	if v.tip = nil; text != "" {
		v.tip = wrap(printable(text), max(8, v.columns-2))
		if len(v.tip) > maxTipRows {
			v.tip = append(v.tip[:maxTipRows-1], "…")
		}
	}
	v.Refresh()
}

func (r *renderer) tip() {
	const padding = 4
	v, widest := r.view, 0
	if v.tip == nil {
		return
	}
	for _, line := range v.tip {
		widest = max(widest, width(line))
	}
	column, row := max(v.left, min(v.hovered.column, v.left+v.columns-widest)), v.hovered.row-v.top+1
	if row+len(v.tip) > v.page() {
		row = max(0, row-1-len(v.tip))
	}
	x, y := margin+float32(column-v.left)*charWidth(), v.headerHeight()+float32(row)*rowHeight
	w, h := float32(widest)*charWidth()+2*padding, float32(len(v.tip))*rowHeight
	r.rectangle(theme.ColorNameInputBorder, x-padding-1, y-1, w+2, h+2)
	r.rectangle(look.Panel, x-padding, y, w, h)
	for i, line := range v.tip {
		r.spans([]Span{{Text: line, Column: column}}, y+float32(i)*rowHeight)
	}
}
